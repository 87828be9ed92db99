//! Passing work on to the node that holds what it needs.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::Duration;

use axum::body::Body;
use axum::extract::{OriginalUri, Request};
use axum::response::Response;
use http::HeaderMap;
use http::header::{CONTENT_TYPE, HOST, ORIGIN};
use http_body_util::BodyExt;
use hyper::client::conn::http1;
use hyper_util::rt::TokioIo;
use secrecy::ExposeSecret;
use serde::Serialize;
use serde::de::DeserializeOwned;
use staple_edge::BoxError;
use staple_store::{InstanceId, Peer, UserId};
use subtle::ConstantTimeEq;
use tokio::net::TcpStream;

use crate::api::ErrorBody;
use crate::{Error, ErrorKind, Node, Result};

/// It holds the token of the node that is called.
pub const NODE_HEADER: &str = "staple-node";
/// Whom a node acts for. It counts only beside that token.
pub const USER_HEADER: &str = "staple-user";

const CONNECT_TIME: Duration = Duration::from_secs(2);

/// Another node, as one user calls on it.
#[derive(Clone)]
pub struct Contact {
    pub peer: Peer,
    user: UserId,
}

impl Node {
    pub(crate) fn contact(&self, peer: Peer) -> Contact {
        Contact { peer, user: self.store.user().clone() }
    }

    pub(crate) fn is_called_by_peer(&self, headers: &HeaderMap) -> bool {
        let own = self.token.expose_secret().as_bytes();
        headers.get(NODE_HEADER).is_some_and(|given| given.as_bytes().ct_eq(own).into())
    }

    /// The node that an instance's calls go to, unless they are for this one to make.
    ///
    /// It stays the same while others come and go, so that a call's answers find their way to it:
    /// the oldest with a lease, and failing that, on a relay, the one that hashes highest.
    pub(crate) async fn home_of(&self, instance: &InstanceId) -> Result<Option<Contact>> {
        if self.is_forwarded {
            return Ok(None);
        }
        let holders: Vec<_> =
            self.store.leases_of(instance).await?.into_iter().map(|lease| lease.holder).collect();
        let home = match holders.last() {
            _ if holders.iter().any(|holder| self.is(&holder.node)) => None,
            None if self.relay().is_some() => {
                let rank = |peer: &Peer| {
                    BuildHasherDefault::<DefaultHasher>::new().hash_one((&peer.node, instance))
                };
                self.store.peers().await?.into_iter().filter(|peer| peer.is_relay).max_by_key(rank)
            }
            oldest => oldest.cloned(),
        };
        Ok(home.filter(|home| !self.is(&home.node)).map(|home| self.contact(home)))
    }
}

impl Contact {
    /// Posts to a route of its API. `None` means that it was not there, and so did nothing.
    pub async fn post<T: DeserializeOwned>(
        &self,
        route: &str,
        request: &impl Serialize,
    ) -> Option<Result<T>> {
        let stream = connect(&self.peer).await.ok()?;
        let answer = async {
            let request = http::Request::post(format!("/api/v1/{route}"))
                .header(CONTENT_TYPE, "application/json")
                .body(serde_json::to_vec(request)?.into())?;
            let (head, body) = self.send(stream, request).await?.into_parts();
            let body = body.collect().await?.to_bytes();
            Ok(match head.status.is_success() {
                true => Ok(serde_json::from_slice(if body.is_empty() { b"null" } else { &body })?),
                false => Err(serde_json::from_slice::<ErrorBody>(&body)?.error),
            })
        };
        Some(answer.await.unwrap_or_else(|cause| Err(stopped(cause))))
    }

    /// Passes a request of this node's API on, and its response back as it comes.
    pub async fn forward(&self, mut request: Request) -> Result<Response> {
        if let Some(OriginalUri(uri)) = request.extensions_mut().remove() {
            *request.uri_mut() = uri;
        }
        async { self.send(connect(&self.peer).await?, request).await }.await.map_err(stopped)
    }

    async fn send(
        &self,
        stream: TcpStream,
        mut request: Request,
    ) -> std::result::Result<Response, BoxError> {
        let (mut sender, connection) = http1::handshake(TokioIo::new(stream)).await?;
        tokio::spawn(connection);
        let headers = request.headers_mut();
        headers.remove(ORIGIN);
        headers.insert(HOST, address(&self.peer).parse()?);
        headers.insert(NODE_HEADER, self.peer.token.expose_secret().parse()?);
        headers.insert(USER_HEADER, self.user.as_str().parse()?);
        Ok(sender.send_request(request).await?.map(Body::new))
    }
}

pub async fn connect(peer: &Peer) -> std::io::Result<TcpStream> {
    let stream = tokio::time::timeout(CONNECT_TIME, TcpStream::connect(address(peer))).await??;
    stream.set_nodelay(true).map(|()| stream)
}

fn address(peer: &Peer) -> &str {
    peer.api_url.trim_start_matches("http://")
}

fn stopped(cause: BoxError) -> Error {
    let why = format!("The Staple process in front of this server stopped answering: {cause}.");
    ErrorKind::Unreachable.because(why)
}
