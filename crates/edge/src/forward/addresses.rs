//! A server's two addresses, its own and the edge's, and turning the one into the other.

use http::header::{HOST, LOCATION};
use http::{HeaderMap, HeaderName, HeaderValue};
use url::{Position, Url};

use crate::BoxError;
use crate::policy::{host_name, is_loopback};

pub const FORWARDED_FOR: HeaderName = HeaderName::from_static("x-forwarded-for");
const FORWARDED_HOST: HeaderName = HeaderName::from_static("x-forwarded-host");
const FORWARDED_PROTO: HeaderName = HeaderName::from_static("x-forwarded-proto");

/// The address that a client dialled.
#[derive(Clone, Debug)]
pub struct Front {
    pub scheme: &'static str,
    pub host: HeaderValue,
}

impl Front {
    pub fn of_url(url: &Url) -> Result<Self, BoxError> {
        let scheme = if url.scheme() == "https" { "https" } else { "http" };
        Ok(Self { scheme, host: url[Position::BeforeHost..Position::AfterPort].parse()? })
    }

    /// `None` for Staple's own requests, which dial nothing.
    pub fn of_request(headers: &HeaderMap, external: Option<&Self>) -> Option<Self> {
        let host = headers.get(HOST)?;
        // A tunnel either keeps its public `Host`, or replaces it and says that it forwarded.
        let came_by = |tunnel: &&Self| {
            tunnel.host == host
                || !is_loopback(host_name(host.to_str().unwrap_or_default()))
                || headers.contains_key(FORWARDED_HOST)
                || headers.contains_key(FORWARDED_FOR)
        };
        Some(
            external
                .filter(came_by)
                .cloned()
                .unwrap_or(Self { scheme: "http", host: host.clone() }),
        )
    }

    /// What [`Self::declare`] has written.
    pub fn declared_in(headers: &HeaderMap) -> Option<Self> {
        let scheme = if headers.get(FORWARDED_PROTO)? == "https" { "https" } else { "http" };
        Some(Self { scheme, host: headers.get(FORWARDED_HOST)?.clone() })
    }

    /// Tells the upstream that this is what was dialled.
    pub fn declare(&self, headers: &mut HeaderMap) {
        headers.insert(FORWARDED_HOST, self.host.clone());
        headers.insert(FORWARDED_PROTO, HeaderValue::from_static(self.scheme));
    }

    fn origin(&self) -> String {
        format!("{}://{}", self.scheme, String::from_utf8_lossy(self.host.as_bytes()))
    }
}

pub struct Addresses {
    pub upstream: Url,
    pub front: Option<Front>,
}

impl Addresses {
    /// A URL or a relative reference, resolved, if it leads to the server by either address.
    pub fn own(&self, reference: &str) -> Option<Url> {
        let url = self.upstream.join(reference).ok()?;
        let front = self.front.as_ref().and_then(|front| Url::parse(&front.origin()).ok());
        (same_place(&url, &self.upstream) || front.is_some_and(|f| same_place(&url, &f)))
            .then_some(url)
    }

    /// An absolute URL on the upstream, with the edge's origin put in and all else as it was.
    pub fn through_edge(&self, absolute: &str) -> Option<String> {
        let (scheme, rest) = absolute.split_once("//")?;
        let is_absolute = matches!(&*scheme.to_ascii_lowercase(), "" | "http:" | "https:");
        let url = self.upstream.join(absolute).ok()?;
        let path = &rest[rest.find(['/', '?', '#']).unwrap_or(rest.len())..];
        if !is_absolute || !same_place(&url, &self.upstream) {
            return None;
        }
        Some(self.front.as_ref()?.origin() + path)
    }

    pub fn redirect_through_edge(&self, headers: &mut HeaderMap) {
        let location =
            headers.get(LOCATION).and_then(|value| self.through_edge(value.to_str().ok()?));
        if let Some(location) = location.and_then(|location| location.parse().ok()) {
            headers.insert(LOCATION, location);
        }
    }
}

/// Servers call their own machine by any of its names, or by the address that they listen on.
pub fn same_place(left: &Url, right: &Url) -> bool {
    let is_here = |url: &Url| {
        url.host_str().is_some_and(|host| is_loopback(host) || matches!(host, "0.0.0.0" | "[::]"))
    };
    left.port_or_known_default() == right.port_or_known_default()
        && (left.host() == right.host() || is_here(left) && is_here(right))
}
