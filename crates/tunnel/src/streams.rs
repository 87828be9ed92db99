//! HTTP/2 that is set up so that no request can hold up another.
//!
//! A stream that is not being read uses up part of the connection's flow-control window. With
//! hyper's own sizes a few such streams would use all of it, so here it has room for every stream.

use std::time::Duration;

use bytes::Bytes;
use http_body_util::combinators::UnsyncBoxBody;
use hyper::client::conn::http2::{self, SendRequest};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use hyper_util::server::conn::auto;
use tokio_util::sync::CancellationToken;

use crate::socket::Transport;

const STREAM_WINDOW: u32 = 256 * 1024;
const MAX_STREAMS: u32 = 8_000;
const CONNECTION_WINDOW: u32 = STREAM_WINDOW * MAX_STREAMS;
const MAX_HEADER_BYTES: u32 = 512 * 1024;

type Body = UnsyncBoxBody<Bytes, Box<dyn std::error::Error + Send + Sync>>;

/// Clones send over the same connection.
pub type Requester = SendRequest<Body>;

/// Gives the means to send requests, and the connection, which closes when it is dropped.
///
/// A transport with no heartbeat of its own needs a `ping_timeout`, to notice a dead peer.
pub async fn request_over(
    transport: impl Transport + 'static,
    ping_timeout: Option<Duration>,
) -> hyper::Result<(Requester, impl Future<Output = hyper::Result<()>> + Send)> {
    let ended = CancellationToken::new();
    let (requester, connection) = http2::Builder::new(Scoped(ended.clone()))
        .timer(TokioTimer::new())
        .initial_stream_window_size(STREAM_WINDOW)
        .initial_connection_window_size(CONNECTION_WINDOW)
        .max_send_buf_size(STREAM_WINDOW as usize)
        .max_header_list_size(MAX_HEADER_BYTES)
        .max_concurrent_reset_streams(MAX_STREAMS as usize)
        .max_local_error_reset_streams(None)
        .keep_alive_interval(ping_timeout)
        .keep_alive_timeout(ping_timeout.unwrap_or_default())
        .handshake(TokioIo::new(transport))
        .await?;
    let guard = ended.drop_guard();
    Ok((requester, async move {
        let _guard = guard;
        connection.await
    }))
}

/// Whether the other side ended one stream, while the connection is sound.
pub fn was_reset(error: &hyper::Error) -> bool {
    let cause =
        std::error::Error::source(error).and_then(|cause| cause.downcast_ref::<h2::Error>());
    cause.is_some_and(h2::Error::is_reset)
}

/// Runs hyper's tasks until the token is cancelled. Otherwise hyper would keep a connection open
/// for as long as any of its streams.
#[derive(Clone)]
struct Scoped(CancellationToken);

impl<F: Future<Output: Send> + Send + 'static> hyper::rt::Executor<F> for Scoped {
    fn execute(&self, task: F) {
        tokio::spawn(self.0.clone().run_until_cancelled_owned(task));
    }
}

/// The other end of [`request_over`]. It takes HTTP/1 too, and adds no header of its own.
pub fn server() -> auto::Builder<TokioExecutor> {
    let mut builder = auto::Builder::new(TokioExecutor::new());
    builder
        .http2()
        .initial_stream_window_size(STREAM_WINDOW)
        .initial_connection_window_size(CONNECTION_WINDOW)
        .max_send_buf_size(STREAM_WINDOW as usize)
        .max_header_list_size(MAX_HEADER_BYTES)
        .max_concurrent_streams(MAX_STREAMS)
        // Agents that hang up are resets, and however many there are, they are not an attack.
        .max_pending_accept_reset_streams(MAX_STREAMS as usize)
        .max_local_error_reset_streams(None)
        .auto_date_header(false);
    builder
}
