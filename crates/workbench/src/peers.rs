//! Forwarding to the node that holds a lease.

use bytes::Bytes;
use http::header::{AUTHORIZATION, CONTENT_TYPE, HOST};
use http_body_util::{BodyExt, Full};
use hyper::client::conn::http1;
use hyper_util::rt::TokioIo;
use secrecy::ExposeSecret;
use serde::Serialize;
use serde::de::DeserializeOwned;
use staple_edge::BoxError;
use staple_store::Lease;
use tokio::net::TcpStream;

use crate::api::ErrorBody;
use crate::{ErrorKind, Result};

/// Posts to a route of another node's API. `None` means that it was not there, and so did nothing.
pub async fn post<T: DeserializeOwned>(
    lease: &Lease,
    route: &str,
    request: &impl Serialize,
) -> Option<Result<T>> {
    let address = lease.api_url.strip_prefix("http://")?;
    let stream = TcpStream::connect(address).await.ok()?;
    let answer = async {
        let (mut sender, connection) = http1::handshake(TokioIo::new(stream)).await?;
        tokio::spawn(connection);
        let request = http::Request::post(format!("/api/v1/{route}"))
            .header(HOST, address)
            .header(AUTHORIZATION, format!("Bearer {}", lease.token.expose_secret()))
            .header(CONTENT_TYPE, "application/json")
            .body(Full::new(Bytes::from(serde_json::to_vec(request)?)))?;
        let (head, body) = sender.send_request(request).await?.into_parts();
        let body = body.collect().await?.to_bytes();
        Ok::<_, BoxError>(match head.status.is_success() {
            true => Ok(serde_json::from_slice(&body)?),
            false => Err(serde_json::from_slice::<ErrorBody>(&body)?.error),
        })
    };
    Some(answer.await.unwrap_or_else(|cause| {
        let why = format!("The Staple process in front of this server stopped answering: {cause}.");
        Err(ErrorKind::Unreachable.because(why))
    }))
}
