//! The agent port.
//!
//! It has a thread of its own, so that nothing else that a node does can delay an agent, and a
//! call is forwarded without waking another thread.

use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{oneshot, watch};

use crate::{BoxError, Caller, Edge, Sink};

/// How long calls in flight get to finish when Staple stops. Streams would never do so.
const GRACE: Duration = Duration::from_millis(500);

pub struct Listener {
    stop: oneshot::Sender<()>,
    stopped: oneshot::Receiver<()>,
}

impl Listener {
    pub fn start(socket: std::net::TcpListener, edge: Arc<Edge>, sink: Sink) -> io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        socket.set_nonblocking(true)?;
        let socket = {
            let _inside = runtime.enter();
            TcpListener::from_std(socket)?
        };
        let (stop, asked) = oneshot::channel();
        let (done, stopped) = oneshot::channel();
        std::thread::Builder::new().name("edge".into()).spawn(move || {
            runtime.block_on(async {
                let (closing, _) = watch::channel(());
                tokio::select! {
                    () = accept(socket, &edge, &closing) => {}
                    _ = asked => {}
                }
                closing.send_replace(());
                tokio::time::timeout(GRACE, closing.closed()).await.ok();
                sink.settle().await;
                sink.begin_stopping();
                edge.stop().await;
            });
            runtime.shutdown_timeout(GRACE);
            done.send(()).ok();
        })?;
        Ok(Self { stop, stopped })
    }

    /// Closes the port and its connections, and ends the edge's children.
    pub async fn stop(self) {
        self.stop.send(()).ok();
        self.stopped.await.ok();
    }
}

async fn accept(socket: TcpListener, edge: &Arc<Edge>, closing: &watch::Sender<()>) {
    loop {
        match socket.accept().await {
            Ok((stream, _)) => drop(tokio::spawn(serve(stream, edge.clone(), closing.subscribe()))),
            Err(error) => {
                tracing::warn!("An agent's connection could not be accepted: {error}.");
                tokio::time::sleep(Duration::from_millis(250)).await;
            }
        }
    }
}

async fn serve(stream: TcpStream, edge: Arc<Edge>, mut closing: watch::Receiver<()>) {
    stream.set_nodelay(true).ok();
    let edge = &*edge;
    let service = service_fn(move |request: http::Request<Incoming>| async move {
        let request = request.map(|body| body.map_err(BoxError::from).boxed_unsync());
        Ok::<_, Infallible>(edge.call(request, Caller::default()).await)
    });
    let connection = http1::Builder::new()
        .auto_date_header(false)
        .serve_connection(TokioIo::new(stream), service);
    let mut connection = std::pin::pin!(connection);
    tokio::select! {
        biased;
        _ = &mut connection => return,
        _ = closing.changed() => connection.as_mut().graceful_shutdown(),
    }
    connection.await.ok();
}
