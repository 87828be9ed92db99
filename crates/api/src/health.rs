//! What a balancer and a monitor ask a relay. These answer under any host name but a tunnel's.

use std::time::Duration;

use axum::extract::State;
use axum::response::IntoResponse;
use http::StatusCode;
use http::header::CONTENT_TYPE;
use staple_error::Result;
use staple_relay::Relay;

use crate::services::{Services, on_a_relay};

const PING_TIME: Duration = Duration::from_secs(1);

pub async fn ready(State(services): State<Services>) -> Result<(StatusCode, &'static str)> {
    let is_away = async || {
        !matches!(tokio::time::timeout(PING_TIME, services.cluster.store.ping()).await, Ok(Ok(())))
    };
    Ok(if on_a_relay(&services.relay)?.is_stopping() {
        (StatusCode::SERVICE_UNAVAILABLE, "stopping")
    } else if services.cluster.store.is_away() || is_away().await {
        (StatusCode::SERVICE_UNAVAILABLE, "the database is away")
    } else {
        (StatusCode::OK, "ok")
    })
}

pub async fn metrics(relay: Relay) -> Result<impl IntoResponse> {
    let kind = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    Ok(([(CONTENT_TYPE, kind)], relay.metrics()))
}
