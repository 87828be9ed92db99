//! What outlasts any one of a tunnel client's connections.

use std::sync::Arc;

use parking_lot::Mutex;
use staple_edge::{Edge, Options, Sink, Target, host_name, is_loopback};
use staple_history::Update;
use staple_probe::FOREIGN_HOST;
use staple_recorder::SharedRedactor;
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::remote::Remote;
use crate::wire::Hello;

/// The one server that a tunnel leads to.
pub struct LocalServer {
    pub target: Target,
    pub options: Options,
    /// The far half of the agents' edge.
    pub agents: Arc<Edge>,
    pub sink: Sink,
    pub redactor: SharedRedactor,
    /// Staple may ask the server whether it has a sign-in.
    pub may_ask: bool,
}

pub struct ClientState {
    pub remote: Remote,
    pub server: LocalServer,
    /// It is kept up to date for the next dial.
    pub hello: Mutex<Hello>,
    pub rows: mpsc::Sender<Update>,
    pub stopping: CancellationToken,
    pub sessions: TaskTracker,
}

impl ClientState {
    /// One port may serve several sites, and a relay may ask for none of the others.
    pub fn may_name(&self, host: &str) -> bool {
        let (name, Target::Url(url)) = (host_name(host), &self.server.target) else { return false };
        let is_public = name.split_once('.').is_some_and(|(_, rest)| {
            self.remote.url.host_str().is_some_and(|relay| relay.eq_ignore_ascii_case(rest))
        });
        is_public
            || name == FOREIGN_HOST
            || url
                .host_str()
                .is_some_and(|own| own == name || is_loopback(own) && is_loopback(name))
    }
}
