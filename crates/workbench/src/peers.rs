//! Forwarding to the node that holds a lease.

use bytes::Bytes;
use http::header::{AUTHORIZATION, CONTENT_TYPE, HOST};
use http_body_util::{BodyExt, Full};
use hyper::client::conn::http1;
use hyper_util::rt::TokioIo;
use secrecy::ExposeSecret;
use staple_edge::BoxError;
use staple_store::Lease;
use staple_timeline::AttemptId;
use tokio::net::TcpStream;

use crate::api::ErrorBody;
use crate::{Attempt, ErrorKind, ReplayRequest, Result};

/// Has another node run a replay. `None` means that it was not there, and so ran nothing.
pub async fn replay(
    lease: &Lease,
    id: &AttemptId,
    request: &ReplayRequest,
) -> Option<Result<Attempt>> {
    let address = lease.api_url.strip_prefix("http://")?;
    let stream = TcpStream::connect(address).await.ok()?;
    let answer = async {
        let (mut sender, connection) = http1::handshake(TokioIo::new(stream)).await?;
        tokio::spawn(connection);
        let request = http::Request::post(format!("/api/v1/attempts/{id}/replay"))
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
        let why =
            format!("The Staple process that was running the replay stopped answering: {cause}.");
        Err(ErrorKind::Unreachable.because(why))
    }))
}
