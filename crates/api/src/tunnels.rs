//! Opening a tunnel, and changing its label.

use axum::Json;
use axum::extract::{Path, Request};
use axum::response::Response;
use staple_catalog::{Catalog, Mcp};
use staple_error::{ErrorBody, Result};
use staple_relay::Relay;

/// Open a tunnel: a WebSocket with the subprotocol `staple-tunnel.1`.
#[utoipa::path(get, path = "/tunnel", operation_id = "openTunnel",
    responses((status = SWITCHING_PROTOCOLS), (status = "default", body = ErrorBody)))]
pub async fn open(relay: Relay, request: Request) -> Result<Response> {
    relay.accept_tunnel(request)
}

/// Give a tunnel a new label. Its old URL stops working at once.
#[utoipa::path(post, path = "/mcps/{id}/tunnel/rotate", operation_id = "rotateTunnel",
    params(("id" = String, Path)),
    responses((status = OK, body = Mcp), (status = "default", body = ErrorBody)))]
pub async fn rotate(catalog: Catalog, Path(id): Path<String>) -> Result<Json<Mcp>> {
    catalog.relabel(&id, true).await.map(Json)
}

/// Take a tunnel's label away, and end it.
#[utoipa::path(post, path = "/mcps/{id}/tunnel/revoke", operation_id = "revokeTunnel",
    params(("id" = String, Path)),
    responses((status = OK, body = Mcp), (status = "default", body = ErrorBody)))]
pub async fn revoke(catalog: Catalog, Path(id): Path<String>) -> Result<Json<Mcp>> {
    catalog.relabel(&id, false).await.map(Json)
}
