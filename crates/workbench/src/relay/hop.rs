//! Passing an agent's request to the node that holds its tunnel, over one connection to each.

use std::collections::HashMap;
use std::time::Duration;

use http::header::HOST;
use http::{Uri, Version};
use parking_lot::Mutex;
use secrecy::ExposeSecret;
use staple_edge::{BoxError, Request, Response, remove_hop_by_hop};
use staple_store::{NodeId, Peer};
use staple_timeline::FaultCode;
use staple_tunnel::Requester;

use crate::bodies;
use crate::peers::{self, NODE_HEADER};

/// On a request between nodes, the `Host` that the agent dialled.
pub const HOST_HEADER: &str = "staple-host";
/// On the response, that the node does not hold what it was asked for.
pub const NOT_HELD_HEADER: &str = "staple-not-held";

const PATIENCE: Duration = Duration::from_secs(4);

#[derive(Default)]
pub struct Hops(Mutex<HashMap<NodeId, Requester>>);

pub struct Hop<'a>(&'a Peer, Requester);

impl Hops {
    /// `None` if the node is not there.
    pub async fn to<'a>(&self, peer: &'a Peer) -> Option<Hop<'a>> {
        let open =
            self.0.lock().get(&peer.node).filter(|requester| !requester.is_closed()).cloned();
        if let Some(requester) = open {
            return Some(Hop(peer, requester));
        }
        let (requester, connection) =
            staple_tunnel::request_over(peers::connect(peer).await.ok()?, Some(PATIENCE))
                .await
                .ok()?;
        tokio::spawn(connection);
        let mut open = self.0.lock();
        open.retain(|_, requester| !requester.is_closed());
        Some(Hop(peer, open.entry(peer.node.clone()).or_insert(requester).clone()))
    }
}

impl Hop<'_> {
    pub async fn send(mut self, mut request: Request) -> Response {
        let sent = async {
            let path = request.uri().path_and_query().map_or("/", |path| path.as_str());
            *request.uri_mut() =
                Uri::builder().scheme("http").authority("node").path_and_query(path).build()?;
            *request.version_mut() = Version::HTTP_2;
            let headers = request.headers_mut();
            remove_hop_by_hop(headers);
            headers.remove(HOST).map(|host| headers.insert(HOST_HEADER, host));
            headers.insert(NODE_HEADER, self.0.token.expose_secret().parse()?);
            Ok::<_, BoxError>(self.1.send_request(request).await?)
        };
        let mut response = match sent.await {
            Ok(response) => response.map(bodies::boxed),
            Err(_) => staple_edge::fault(
                FaultCode::TunnelDown,
                "The node that held this tunnel stopped answering.",
            ),
        };
        *response.version_mut() = Version::HTTP_11;
        response
    }
}
