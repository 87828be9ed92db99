//! One child of the bridge as its clients see it. After a save, another process takes its place.

mod life;

use std::sync::{Arc, OnceLock};
use std::time::Instant;

use parking_lot::Mutex;
use staple_protocol::Message;
use staple_timeline::Origin;
use tokio::sync::{Notify, mpsc, watch};

use super::lines::Lines;
use super::opening::Opening;
use super::outlet::{self, Inlet};
use super::router::Router;
use crate::process::{ChildSpec, StartError};
use crate::{Caller, Sink};

/// How many bodies may queue for a child that is slow to read, before their senders wait.
const STDIN_QUEUE: usize = 64;
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Phase {
    Serving,
    /// The process is on its way out, and another is to follow.
    Restarting,
    Stopping,
    /// It has closed its stdout unasked.
    Mute,
    Gone,
}

/// Whom a child serves.
pub enum Role {
    /// One legacy MCP session, with this id.
    Session(String),
    /// All requests of one era that have no MCP session. A server settles on an era for good.
    Shared { is_modern: bool },
    /// The probe, which reads its very lines from the stream of this exchange.
    Verbatim { stream: u64, lines: Lines },
}

pub struct Connection {
    pub role: Role,
    /// The revision that its handshake came to.
    pub agreed: OnceLock<String>,
    origin: Origin,
    sink: Sink,
    router: Mutex<Router>,
    /// What to repeat to a restarted process. It is kept only if the server's source is watched.
    opening: Option<Mutex<Opening>>,
    /// Lines for the process, each with the count of requests routed so far, its own included.
    stdin: mpsc::Sender<(String, u64)>,
    phase: watch::Sender<Phase>,
    /// Fires when a restarted process has answered a repeated request.
    greeted: Notify,
    /// Fires when its output says that the server has died.
    died: Notify,
}

impl Connection {
    pub fn start(
        spec: &ChildSpec,
        sink: &Sink,
        role: Role,
        caller: &Caller,
    ) -> Result<Arc<Self>, StartError> {
        let child = life::start(spec)?;
        let (stdin, lines) = mpsc::channel(STDIN_QUEUE);
        let is_shared = matches!(role, Role::Shared { .. });
        // Staple's own clients each have an edge to themselves, so a request goes in byte for byte.
        let router = Mutex::new(Router::new(is_shared, is_shared && !caller.access.is_own()));
        let phase = watch::Sender::new(Phase::Serving);
        let connection = Arc::new(Self {
            role,
            agreed: OnceLock::new(),
            origin: caller.origin,
            sink: sink.clone(),
            router,
            opening: spec.is_watched.then(Mutex::default),
            stdin,
            phase,
            greeted: Notify::new(),
            died: Notify::new(),
        });
        tokio::spawn(connection.clone().supervise(spec.clone(), child, lines));
        Ok(connection)
    }

    pub fn session(&self) -> Option<&str> {
        match &self.role {
            Role::Session(id) => Some(id),
            _ => None,
        }
    }

    pub fn is_serving(&self) -> bool {
        matches!(*self.phase.borrow(), Phase::Serving | Phase::Restarting)
    }

    pub fn is_gone(&self) -> bool {
        *self.phase.borrow() == Phase::Gone
    }

    pub async fn gone(&self) {
        self.phase.subscribe().wait_for(|phase| *phase == Phase::Gone).await.ok();
    }

    /// `None` while a client is waiting on it.
    pub fn idle_since(&self) -> Option<Instant> {
        self.router.lock().idle_since()
    }

    pub fn ask_to_stop(&self) {
        self.shift(&[Phase::Serving, Phase::Restarting], Phase::Stopping);
    }

    pub fn restart(&self) {
        if self.opening.is_some() {
            self.shift(&[Phase::Serving], Phase::Restarting);
        }
    }

    pub fn announce_new_tools(&self) {
        self.router.lock().announce_new_tools();
    }

    fn shift(&self, from: &[Phase], to: Phase) {
        self.phase.send_if_modified(|phase| {
            let applies = from.contains(phase);
            if applies {
                *phase = to;
            }
            applies
        });
    }

    /// Passes a POST's messages to the child, and gives the way by which its answers come back.
    pub async fn send(&self, messages: &[Message<'_>], exchange: u64) -> Inlet {
        let room = self.stdin.reserve().await;
        let (outlet, inlet) = outlet::channel();
        if let Some(opening) = &self.opening
            && self.session().is_some()
        {
            messages.iter().for_each(|message| opening.lock().note(message));
        }
        let mut router = self.router.lock();
        let lines = router.outgoing(messages, exchange, outlet);
        if let Ok(room) = room {
            room.send((lines, router.requests()));
        }
        inlet
    }

    pub async fn write_line(&self, line: String) {
        self.stdin.send((line + "\n", 0)).await.ok();
    }

    /// Opens the stream for what the child says outside any call.
    pub fn listen(&self) -> Inlet {
        let (outlet, inlet) = outlet::channel();
        self.router.lock().listen(outlet);
        inlet
    }

    /// The client of an exchange has hung up, which in a modern revision cancels its request.
    pub fn abandon(&self, exchange: u64) {
        let cancellations = self.router.lock().abandon(exchange);
        if let Ok(runtime) = tokio::runtime::Handle::try_current()
            && !cancellations.is_empty()
        {
            let stdin = self.stdin.clone();
            runtime.spawn(async move { stdin.send((cancellations, 0)).await.ok() });
        }
    }
}
