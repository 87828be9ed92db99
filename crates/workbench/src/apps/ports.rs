//! A laptop's endpoints, each a loopback port that whichever node gets to it first listens on.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;

use axum::Router;
use axum::body::Body;
use axum::response::IntoResponse;
use axum::serve::ListenerExt;
use http::header::HOST;
use staple_edge::{host_name, is_loopback};
use staple_store::InstanceId;
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::{ErrorKind, Node, Result, bodies, ports};

/// Below those that systems hand out for a moment, so that one is still free after a restart.
const SPARE_PORTS: Range<u64> = 20_000..30_000;

/// Dropping one closes its port.
pub type Listeners = HashMap<(InstanceId, u16), DropGuard>;

pub fn spare() -> Result<u16> {
    let pick = |turn: u8| {
        SPARE_PORTS.start
            + RandomState::new().hash_one(turn) % (SPARE_PORTS.end - SPARE_PORTS.start)
    };
    Ok(ports::port_of(&ports::first_free((0..20).map(|turn| pick(turn) as u16), "--apps")?))
}

impl Node {
    /// Listens on the ports of the endpoints that are open, and on no others.
    pub(crate) async fn listen_for_apps(&self) -> Result<()> {
        // Without pages it could take nobody's consent.
        if self.relay().is_some() || self.origin.get().is_none() {
            return Ok(());
        }
        let mut listeners = self.endpoints.listeners.lock().await;
        let wanted = self.store.endpoint_ports().await?;
        listeners.retain(|endpoint, _| wanted.contains(endpoint));
        for (instance, port) in wanted {
            if !listeners.contains_key(&(instance.clone(), port))
                && let Ok((socket, _)) =
                    ports::listen(ports::loopback(port), "--apps").and_then(ports::for_tokio)
            {
                listeners.insert((instance.clone(), port), self.serve_endpoint(socket, instance));
            }
        }
        Ok(())
    }

    fn serve_endpoint(&self, socket: tokio::net::TcpListener, instance: InstanceId) -> DropGuard {
        let (node, closed) = (self.clone(), CancellationToken::new());
        let handler = async move |request: axum::extract::Request| {
            let host = request.headers().get(HOST).and_then(|host| host.to_str().ok());
            match host.map(host_name).is_some_and(is_loopback) {
                true => {
                    node.at_endpoint(&instance, request.map(bodies::boxed)).await.map(Body::new)
                }
                false => ErrorKind::Forbidden
                    .because("This endpoint does not answer to this Host.")
                    .into_response(),
            }
        };
        let socket = socket.tap_io(|stream| stream.set_nodelay(true).unwrap_or_default());
        let server = axum::serve(socket, Router::new().fallback(handler));
        tokio::spawn(server.with_graceful_shutdown(closed.clone().cancelled_owned()).into_future());
        closed.drop_guard()
    }
}
