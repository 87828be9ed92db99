//! A relay's two ports: the public one, which waits for no slow sender, and the one for its nodes.

use std::convert::Infallible;
use std::net::{IpAddr, SocketAddr};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::Bytes;
use hyper::body::{Body, Frame, Incoming, SizeHint};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use staple_edge::{BoxError, bodies};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{Sleep, sleep, timeout};
use tokio_rustls::TlsAcceptor;

use crate::dispatch::Dispatcher;

pub async fn serve_public(
    socket: TcpListener,
    tls: Option<TlsAcceptor>,
    dispatcher: Arc<Dispatcher>,
    time_limit: Duration,
) {
    loop {
        let (stream, from) = accept(&socket).await;
        let dispatcher = dispatcher.clone();
        match tls.clone() {
            None => drop(tokio::spawn(serve_connection(stream, from.ip(), dispatcher, time_limit))),
            Some(tls) => drop(tokio::spawn(async move {
                if let Ok(Ok(stream)) = timeout(time_limit, tls.accept(stream)).await {
                    serve_connection(stream, from.ip(), dispatcher, time_limit).await;
                }
            })),
        }
    }
}

pub async fn serve_nodes(socket: TcpListener, dispatcher: Arc<Dispatcher>) {
    loop {
        let (stream, _) = accept(&socket).await;
        let dispatcher = dispatcher.clone();
        let service = service_fn(move |request: http::Request<Incoming>| {
            let dispatcher = dispatcher.clone();
            async move { Ok::<_, Infallible>(dispatcher.answer_node(request.map(bodies::boxed)).await) }
        });
        tokio::spawn(async {
            staple_tunnel::server().serve_connection(TokioIo::new(stream), service).await.ok()
        });
    }
}

async fn accept(socket: &TcpListener) -> (TcpStream, SocketAddr) {
    loop {
        match socket.accept().await {
            Ok((stream, from)) => {
                stream.set_nodelay(true).ok();
                return (stream, from);
            }
            Err(error) => {
                tracing::warn!("A connection could not be accepted: {error}.");
                sleep(Duration::from_millis(250)).await;
            }
        }
    }
}

async fn serve_connection(
    stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    from: IpAddr,
    dispatcher: Arc<Dispatcher>,
    time_limit: Duration,
) {
    let dispatcher = &dispatcher;
    let service = service_fn(|request: http::Request<Incoming>| async move {
        let request =
            request.map(|body| bodies::boxed(TimedBody { body, time_limit, waiting: None }));
        Ok::<_, Infallible>(dispatcher.answer_outsider(request, from).await)
    });
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(time_limit).auto_date_header(false);
    builder.serve_connection(TokioIo::new(stream), service).with_upgrades().await.ok();
}

/// A request's body that fails once it has been waited on for too long. Time in which nobody is
/// reading it does not count.
struct TimedBody {
    body: Incoming,
    time_limit: Duration,
    waiting: Option<Pin<Box<Sleep>>>,
}

impl Body for TimedBody {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        if let Poll::Ready(frame) = Pin::new(&mut self.body).poll_frame(context) {
            self.waiting = None;
            return Poll::Ready(frame.map(|frame| Ok(frame?)));
        }
        let time_limit = self.time_limit;
        ready!(
            self.waiting.get_or_insert_with(|| Box::pin(sleep(time_limit))).as_mut().poll(context)
        );
        Poll::Ready(Some(Err("nothing more came within STAPLE_SENDER_SECONDS".into())))
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
