//! Opening and closing endpoints. On a laptop each is a loopback port, on whichever node binds it first.

use std::hash::{BuildHasher, RandomState};
use std::ops::Range;

use axum::Router;
use axum::body::Body;
use axum::response::IntoResponse;
use axum::serve::ListenerExt;
use http::header::HOST;
use staple_catalog::Mcp;
use staple_cluster::ports;
use staple_edge::{bodies, host_name, is_loopback};
use staple_error::{ErrorKind, Result};
use staple_store::InstanceId;
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::endpoints::Endpoints;
use crate::grants::Asked;

/// Below the ephemeral range, so that the port is still free after a restart.
const SPARE_PORTS: Range<u64> = 20_000..30_000;

fn spare_port() -> Result<u16> {
    let pick = |turn: u8| {
        SPARE_PORTS.start
            + RandomState::new().hash_one(turn) % (SPARE_PORTS.end - SPARE_PORTS.start)
    };
    Ok(ports::port_of(&ports::first_free((0..20).map(|turn| pick(turn) as u16), "--apps")?))
}

impl Endpoints {
    /// Opens an instance's endpoint, or closes it and ends its grants.
    pub async fn set_endpoint(&self, id: &str, is_open: bool) -> Result<Mcp> {
        let instance = self.calling.catalog.instance(id).await?;
        if is_open {
            self.calling.catalog.resolve(instance.clone())?;
            let port = self
                .calling
                .cluster
                .deployment
                .public_url
                .is_none()
                .then(spare_port)
                .transpose()?;
            self.calling.store.open_endpoint(&instance.id, port).await?;
        } else {
            self.calling.store.close_endpoint(&instance.id).await?;
            for grant in self.calling.store.grants().await? {
                if Asked::read(&grant.request)?.instance.as_ref() == Some(&instance.id) {
                    self.calling.store.revoke_grant(&grant.id).await?;
                }
            }
            self.calling.pool.invalidate_endpoint(&instance.id);
        }
        self.listen_for_apps().await?;
        self.calling.catalog.mcp(instance.id.as_str()).await
    }

    /// From now on, this node listens on the endpoints' ports. It needs pages, where users give consent.
    pub async fn serve_on_ports(&self) {
        self.listeners.lock().await.get_or_insert_default();
    }

    /// Listens on the ports of the endpoints that are open, and on no others.
    pub async fn listen_for_apps(&self) -> Result<()> {
        let mut listeners = self.listeners.lock().await;
        let Some(listeners) = &mut *listeners else { return Ok(()) };
        let wanted = self.calling.store.endpoint_ports().await?;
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
        let endpoints = self.clone();
        let closed = CancellationToken::new();
        let handler = async move |request: axum::extract::Request| {
            let host = request.headers().get(HOST).and_then(|host| host.to_str().ok());
            match host.map(host_name).is_some_and(is_loopback) {
                true => endpoints
                    .at_endpoint(&instance, request.map(bodies::boxed))
                    .await
                    .map(Body::new),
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
