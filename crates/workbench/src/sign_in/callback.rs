//! Where a browser is sent back to after signing in: a loopback port, or on a relay, a host.
//!
//! It is an origin of its own, so that nothing an authorization server sends reaches the pages'.

use std::collections::HashMap;
use std::sync::Arc;

use axum::Router;
use axum::extract::RawQuery;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use http::StatusCode;
use http::header::{CONNECTION, X_CONTENT_TYPE_OPTIONS};
use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

use crate::{Result, ports};

pub const STALE: &str = "This is not the sign-in that Staple is waiting for.";

/// A client that is registered by hand names one port, so the same one is tried first each time.
const USUAL_PORT: u16 = 7601;

type Answer = oneshot::Sender<(StatusCode, String)>;

/// A redirect's query, and the way to tell its browser how it went.
type Visit = (String, Answer);

/// The sign-ins that wait for a browser, by their `state`.
#[derive(Default)]
pub struct Callbacks(Mutex<HashMap<String, oneshot::Sender<Visit>>>);

pub struct Callback {
    pub uri: String,
    callbacks: Arc<Callbacks>,
    visit: Option<oneshot::Receiver<Visit>>,
    /// The browser that came back, and is waiting to hear how it went.
    waiting: Option<Answer>,
    /// Dropping the first closes its port.
    port: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Callbacks {
    /// `None` unless the query brings back a `state` that is waited for.
    pub async fn visit(&self, query: &str) -> Option<Response> {
        let (_, state) =
            url::form_urlencoded::parse(query.as_bytes()).find(|(name, _)| name == "state")?;
        let (waiting, (answer, answered)) = (self.0.lock().remove(&*state)?, oneshot::channel());
        waiting.send((query.into(), answer)).ok()?;
        let (status, text) = answered.await.ok()?;
        Some((status, [(X_CONTENT_TYPE_OPTIONS, "nosniff")], text).into_response())
    }
}

impl Callback {
    pub fn at(uri: String, callbacks: Arc<Callbacks>) -> Self {
        Self { uri, callbacks, visit: None, waiting: None, port: None }
    }

    pub fn open(port: Option<u16>) -> Result<Self> {
        let (socket, address) = ports::for_tokio(match port {
            Some(port) => ports::listen(ports::loopback(port), "--callback-port")?,
            None => ports::first_free([USUAL_PORT], "--callback-port")?,
        })?;
        let callback = Self::at(format!("http://{address}/callback"), Arc::default());
        let (callbacks, (stop, stopped)) = (callback.callbacks.clone(), oneshot::channel());
        let handler = async move |RawQuery(query): RawQuery| {
            let answer = callbacks.visit(&query.unwrap_or_default()).await;
            ([(CONNECTION, "close")], answer.ok_or((StatusCode::BAD_REQUEST, STALE)))
        };
        let server = axum::serve(socket, Router::new().route("/callback", get(handler)));
        let server = server.with_graceful_shutdown(async { stopped.await.unwrap_or_default() });
        let serving = tokio::spawn(async { server.await.unwrap_or_default() });
        Ok(Self { port: Some((stop, serving)), ..callback })
    }

    /// From now on, the first visit that brings this `state` back is taken.
    pub fn expect(&mut self, state: &str) {
        let ((visit, visited), mut waiting) = (oneshot::channel(), self.callbacks.0.lock());
        waiting.retain(|_, other| !other.is_closed());
        waiting.insert(state.into(), visit);
        self.visit = Some(visited);
    }

    /// The query of that visit.
    pub async fn redirected(&mut self) -> Option<String> {
        let (query, answer) = self.visit.take()?.await.ok()?;
        self.waiting = Some(answer);
        Some(query)
    }

    /// Tells the browser how it went, and frees the port.
    pub async fn close(self, outcome: &std::result::Result<(), String>) {
        let answer = match outcome {
            Ok(()) => (StatusCode::OK, "Staple is signed in. You can close this tab.".into()),
            Err(why) => (StatusCode::BAD_REQUEST, format!("Staple could not sign in. {why}")),
        };
        self.waiting.map(|browser| browser.send(answer).ok());
        let Some((stop, serving)) = self.port else { return };
        drop(stop);
        // A browser may hold a spare connection open, which is not worth waiting for.
        tokio::time::timeout(std::time::Duration::from_millis(250), serving).await.ok();
    }
}
