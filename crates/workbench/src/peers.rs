//! Forwarding to the node that holds a lease.

use axum::body::Body;
use axum::extract::{OriginalUri, Request};
use axum::response::Response;
use http::header::{AUTHORIZATION, CONTENT_TYPE, HOST, ORIGIN};
use http_body_util::BodyExt;
use hyper::client::conn::http1;
use hyper_util::rt::TokioIo;
use secrecy::ExposeSecret;
use serde::Serialize;
use serde::de::DeserializeOwned;
use staple_edge::BoxError;
use staple_store::Lease;
use tokio::net::TcpStream;

use crate::api::ErrorBody;
use crate::{Error, ErrorKind, Result};

/// Posts to a route of another node's API. `None` means that it was not there, and so did nothing.
pub async fn post<T: DeserializeOwned>(
    lease: &Lease,
    route: &str,
    request: &impl Serialize,
) -> Option<Result<T>> {
    let stream = connect(lease).await.ok()?;
    let answer = async {
        let request = http::Request::post(format!("/api/v1/{route}"))
            .header(CONTENT_TYPE, "application/json")
            .body(serde_json::to_vec(request)?.into())?;
        let (head, body) = send(stream, lease, request).await?.into_parts();
        let body = body.collect().await?.to_bytes();
        Ok(match head.status.is_success() {
            true => Ok(serde_json::from_slice(if body.is_empty() { b"null" } else { &body })?),
            false => Err(serde_json::from_slice::<ErrorBody>(&body)?.error),
        })
    };
    Some(answer.await.unwrap_or_else(|cause| Err(stopped(cause))))
}

/// Passes a request of this node's API on, and its response back as it comes.
pub async fn forward(lease: &Lease, mut request: Request) -> Result<Response> {
    if let Some(OriginalUri(uri)) = request.extensions_mut().remove() {
        *request.uri_mut() = uri;
    }
    async { send(connect(lease).await?, lease, request).await }.await.map_err(stopped)
}

async fn connect(lease: &Lease) -> std::io::Result<TcpStream> {
    TcpStream::connect(address(lease)).await
}

fn address(lease: &Lease) -> &str {
    lease.api_url.trim_start_matches("http://")
}

async fn send(
    stream: TcpStream,
    lease: &Lease,
    mut request: Request,
) -> std::result::Result<Response, BoxError> {
    stream.set_nodelay(true)?;
    let (mut sender, connection) = http1::handshake(TokioIo::new(stream)).await?;
    tokio::spawn(connection);
    let headers = request.headers_mut();
    headers.remove(ORIGIN);
    headers.insert(HOST, address(lease).parse()?);
    headers.insert(AUTHORIZATION, format!("Bearer {}", lease.token.expose_secret()).parse()?);
    Ok(sender.send_request(request).await?.map(Body::new))
}

fn stopped(cause: BoxError) -> Error {
    let why = format!("The Staple process in front of this server stopped answering: {cause}.");
    ErrorKind::Unreachable.because(why)
}
