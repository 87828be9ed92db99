//! Reaching another origin for one of Staple's own clients, as signing in needs to.
//!
//! It is the server under test that names these URLs, so they are held to a policy.

use std::net::IpAddr;
use std::time::Duration;

use http::header::HOST;
use http_body_util::BodyExt;
use staple_timeline::FaultCode;
use url::{Host, Url};

use super::connect::{Resolver, client};
use crate::policy::is_loopback;
use crate::respond::{self, root_cause};
use crate::{BoxError, Request, Response};

pub async fn fetch(request: Request, url: &Url, upstream: &Url, timeout: Duration) -> Response {
    match objection(url, upstream) {
        Some(why) => refusal(url, why),
        None => send(request, url, timeout, Resolver::System).await,
    }
}

/// Goes wherever a server on this machine could lead Staple.
pub async fn fetch_anywhere(request: Request, url: &Url, timeout: Duration) -> Response {
    match reach(url) {
        Reach::LinkLocal => refusal(url, "it is a link-local address"),
        _ => send(request, url, timeout, Resolver::System).await,
    }
}

pub fn refusal(url: &Url, why: &str) -> Response {
    let origin = url.origin().ascii_serialization();
    respond::fault(FaultCode::UrlRefused, format!("Staple does not go to {origin}: {why}."))
}

pub async fn send(
    mut request: Request,
    url: &Url,
    timeout: Duration,
    resolver: Resolver,
) -> Response {
    request.headers_mut().remove(HOST);
    let sent = async {
        // It is the URL as it was judged that is dialled, however the request spells it.
        *request.uri_mut() = url.as_str().parse()?;
        Ok::<_, BoxError>(client(url, timeout, resolver)?.request(request).await?)
    };
    match sent.await {
        Ok(response) => response.map(|body| body.map_err(BoxError::from).boxed_unsync()),
        Err(error) => {
            let origin = url.origin().ascii_serialization();
            let cause = root_cause(&*error);
            respond::fault(
                FaultCode::Unreachable,
                format!("Staple could not reach {origin}: {cause}."),
            )
        }
    }
}

/// How near a host is, by its name or address alone. A name that resolves to a nearer address
/// than it seems still has to present a certificate for that name.
#[derive(PartialEq, PartialOrd)]
enum Reach {
    LinkLocal,
    ThisMachine,
    PrivateNetwork,
    Internet,
}

fn reach(url: &Url) -> Reach {
    let address = match url.host() {
        Some(Host::Ipv4(address)) => IpAddr::V4(address),
        Some(Host::Ipv6(address)) => address.to_canonical(),
        _ if url.host_str().is_some_and(is_loopback) => return Reach::ThisMachine,
        _ => return Reach::Internet,
    };
    match address {
        _ if address.is_loopback() || address.is_unspecified() => Reach::ThisMachine,
        IpAddr::V4(address) if address.is_link_local() => Reach::LinkLocal,
        IpAddr::V6(address) if address.is_unicast_link_local() => Reach::LinkLocal,
        IpAddr::V4(address) if address.is_private() => Reach::PrivateNetwork,
        IpAddr::V6(address) if address.is_unique_local() => Reach::PrivateNetwork,
        _ => Reach::Internet,
    }
}

fn objection(url: &Url, upstream: &Url) -> Option<&'static str> {
    match (reach(url), url.scheme()) {
        (Reach::LinkLocal, _) => Some("it is a link-local address"),
        (near, _) if near < reach(upstream) => {
            Some("it is a more private address than the server that named it")
        }
        (_, "https") | (Reach::ThisMachine, "http") => None,
        _ => Some("it is neither https nor on this machine"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_cannot_point_staple_at_what_is_nearer_than_itself() {
        let allows = |upstream: &str, url: &str| {
            objection(&url.parse().unwrap(), &upstream.parse().unwrap()).is_none()
        };
        let (local, remote) = ("http://localhost:3000/mcp", "https://mcp.example/mcp");
        assert!(allows(local, "http://127.0.0.1:9000/") && allows(local, "https://10.0.0.1/"));
        assert!(allows(remote, "https://auth.example/"));
        for url in ["http://127.0.0.1/", "https://[::ffff:127.0.0.1]/", "https://10.0.0.1/"] {
            assert!(!allows(remote, url), "{url}");
        }
        for url in ["http://auth.example/", "https://169.254.1.1/", "https://[fe80::1]/"] {
            assert!(!allows(local, url), "{url}");
        }
    }
}
