//! The loopback port that a browser is sent back to after signing in.
//!
//! It is a port of its own, so that nothing an authorization server sends reaches the pages'
//! origin.

use axum::Router;
use axum::extract::RawQuery;
use axum::routing::get;
use http::StatusCode;
use http::header::{CONNECTION, X_CONTENT_TYPE_OPTIONS};
use subtle::ConstantTimeEq;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;

use crate::{ErrorKind, Result, ports};

/// A client that is registered by hand names one port, so the same one is tried first each time.
const USUAL_PORT: u16 = 7601;

type Answer = oneshot::Sender<(StatusCode, String)>;

pub struct Callback {
    pub uri: String,
    visits: mpsc::Receiver<(String, Answer)>,
    /// The browser that came back, and is waiting to hear how it went.
    waiting: Option<Answer>,
    stop: oneshot::Sender<()>,
    serving: JoinHandle<()>,
}

impl Callback {
    pub fn open(port: Option<u16>) -> Result<Self> {
        let socket = match port {
            Some(port) => ports::listen(ports::loopback(port), "--callback-port")?,
            None => ports::first_free([USUAL_PORT], "--callback-port")?,
        };
        let uri = format!("http://{}/callback", ports::loopback(ports::port_of(&socket)));
        let socket =
            socket.set_nonblocking(true).and_then(|()| tokio::net::TcpListener::from_std(socket));
        let socket = socket.map_err(|cause| {
            ErrorKind::Invalid.because(format!("Staple cannot listen: {cause}."))
        })?;
        let ((visit, visits), (stop, stopped)) = (mpsc::channel(4), oneshot::channel());
        let handler = async move |RawQuery(query): RawQuery| {
            let (answer, answered) = oneshot::channel();
            visit.send((query.unwrap_or_default(), answer)).await.ok();
            let stale = (
                StatusCode::BAD_REQUEST,
                "This is not the sign-in that Staple is waiting for.".into(),
            );
            let (status, text): (_, String) = answered.await.unwrap_or(stale);
            (status, [(CONNECTION, "close"), (X_CONTENT_TYPE_OPTIONS, "nosniff")], text)
        };
        let server = axum::serve(socket, Router::new().route("/callback", get(handler)));
        let server = server.with_graceful_shutdown(async { stopped.await.unwrap_or_default() });
        let serving = tokio::spawn(async { server.await.unwrap_or_default() });
        Ok(Self { uri, visits, waiting: None, stop, serving })
    }

    /// The query of the first visit that brings this `state` back. Any other is turned away.
    pub async fn redirected(&mut self, state: &str) -> Option<String> {
        loop {
            let (query, answer) = self.visits.recv().await?;
            let mut fields = url::form_urlencoded::parse(query.as_bytes());
            if fields.any(|(name, value)| {
                name == "state" && value.as_bytes().ct_eq(state.as_bytes()).into()
            }) {
                self.waiting = Some(answer);
                return Some(query);
            }
        }
    }

    /// Tells the browser how it went, and frees the port.
    pub async fn close(self, outcome: &std::result::Result<(), String>) {
        let answer = match outcome {
            Ok(()) => (StatusCode::OK, "Staple is signed in. You can close this tab.".into()),
            Err(why) => (StatusCode::BAD_REQUEST, format!("Staple could not sign in. {why}")),
        };
        self.waiting.map(|browser| browser.send(answer).ok());
        drop((self.visits, self.stop));
        // A browser may hold a spare connection open, which is not worth waiting for.
        tokio::time::timeout(std::time::Duration::from_millis(250), self.serving).await.ok();
    }
}
