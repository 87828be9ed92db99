//! What a balancer and a monitor ask a relay. These answer under any host name but a tunnel's.

use std::time::Duration;

use axum::extract::State;
use axum::response::IntoResponse;
use http::StatusCode;
use http::header::CONTENT_TYPE;

use crate::{Node, Result};

const PING_TIME: Duration = Duration::from_secs(1);

pub async fn ready(State(node): State<Node>) -> Result<(StatusCode, &'static str)> {
    let is_away =
        async || !matches!(tokio::time::timeout(PING_TIME, node.store.ping()).await, Ok(Ok(())));
    Ok(if node.require_relay()?.is_stopping() {
        (StatusCode::SERVICE_UNAVAILABLE, "stopping")
    } else if node.store.is_away() || is_away().await {
        (StatusCode::SERVICE_UNAVAILABLE, "the database is away")
    } else {
        (StatusCode::OK, "ok")
    })
}

pub async fn metrics(node: Node) -> Result<impl IntoResponse> {
    let kind = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    Ok(([(CONTENT_TYPE, kind)], node.require_relay()?.metrics(&node)))
}
