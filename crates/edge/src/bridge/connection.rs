//! One child of the bridge: its pipes, and its life from start to exit.

use std::process::Stdio;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use staple_protocol::lines::{Capped, LineParser};
use staple_protocol::{Message, Payload};
use staple_timeline::{Direction, Event, EventKind, Exit, Origin, Scope};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::{mpsc, watch};

use super::MAX_MESSAGE_BYTES;
use super::outlet::{self, Inlet};
use super::router::Router;
use super::verbatim::Lines;
use crate::Sink;
use crate::process::{Child, Launch, StartError, Stderr};

/// How many bodies may queue for a child that is slow to read, before their senders wait.
const STDIN_QUEUE: usize = 64;
/// How long a dead child's pipes are read for, should something else be holding them open.
const LINGER: Duration = Duration::from_millis(300);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Phase {
    Serving,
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
    stdin: mpsc::Sender<String>,
    phase: watch::Sender<Phase>,
}

impl Connection {
    pub fn start(
        launch: &Launch,
        sink: &Sink,
        role: Role,
        origin: Origin,
    ) -> Result<Arc<Self>, StartError> {
        let child = Child::start(launch, [Stdio::piped(), Stdio::piped(), Stdio::piped()])?;
        let (stdin, lines) = mpsc::channel(STDIN_QUEUE);
        let is_shared = matches!(role, Role::Shared { .. });
        // Staple's own clients each have an edge to themselves, so a request goes in byte for byte.
        let router = Mutex::new(Router::new(is_shared, is_shared && !origin.is_own()));
        let phase = watch::Sender::new(Phase::Serving);
        let connection = Arc::new(Self {
            role,
            agreed: OnceLock::new(),
            origin,
            sink: sink.clone(),
            router,
            stdin,
            phase,
        });
        tokio::spawn(connection.clone().supervise(child, lines));
        Ok(connection)
    }

    pub fn session(&self) -> Option<&str> {
        match &self.role {
            Role::Session(id) => Some(id),
            _ => None,
        }
    }

    pub fn is_serving(&self) -> bool {
        *self.phase.borrow() == Phase::Serving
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
        self.end(Phase::Stopping);
    }

    fn end(&self, ending: Phase) {
        self.phase.send_if_modified(|phase| {
            let serving = *phase == Phase::Serving;
            *phase = if serving { ending } else { *phase };
            serving
        });
    }

    /// Passes a POST's messages to the child, and gives the way by which its answers come back.
    pub async fn send(&self, messages: &[Message<'_>], exchange: u64) -> Inlet {
        let room = self.stdin.reserve().await;
        let (outlet, inlet) = outlet::channel();
        let lines = self.router.lock().outgoing(messages, exchange, outlet);
        room.map(|room| room.send(lines)).ok();
        inlet
    }

    pub async fn write_line(&self, line: String) {
        self.stdin.send(line + "\n").await.ok();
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
            runtime.spawn(async move { stdin.send(cancellations).await.ok() });
        }
    }

    async fn supervise(self: Arc<Self>, mut child: Child, lines: mpsc::Receiver<String>) {
        let Some((stdin, stdout, stderr)) = child.pipes() else { return };
        let writer = tokio::spawn(write(stdin, lines));
        let mut tail = Stderr::default();
        let exit = {
            let mut reading = std::pin::pin!(self.read(stdout, stderr, &mut tail));
            let mut living = std::pin::pin!(async {
                let mut phase = self.phase.subscribe();
                let stopping =
                    async { phase.wait_for(|phase| *phase != Phase::Serving).await.is_ok() };
                let exit = tokio::select! {
                    exit = child.exited() => Some(exit),
                    _ = stopping => None,
                };
                let was_asked = *self.phase.borrow() == Phase::Stopping;
                self.ask_to_stop();
                writer.abort();
                let exit = match exit {
                    Some(exit) => exit,
                    None => child.stop().await,
                };
                child.sweep().await;
                Exit { expected: was_asked, ..exit }
            });
            tokio::select! {
                () = &mut reading => living.await,
                exit = &mut living => {
                    tokio::time::timeout(LINGER, reading).await.ok();
                    exit
                }
            }
        };
        self.close(exit, &tail);
    }

    async fn read(&self, mut stdout: ChildStdout, mut stderr: ChildStderr, tail: &mut Stderr) {
        let (mut output, mut errors) = (vec![0; 64 * 1024], vec![0; 8 * 1024]);
        let (mut stdout_open, mut stderr_open) = (true, true);
        let mut parser = LineParser::new(MAX_MESSAGE_BYTES);
        while stdout_open || stderr_open {
            tokio::select! {
                // What was logged before a result belongs to its call, so it is read first.
                biased;
                count = stderr.read(&mut errors), if stderr_open => {
                    let bytes = &errors[..count.unwrap_or(0)];
                    stderr_open = !bytes.is_empty();
                    let exchange = self.router.lock().latest_exchange();
                    tail.push(bytes, |line| self.record(EventKind::Stderr, exchange, None, line));
                }
                count = stdout.read(&mut output), if stdout_open => {
                    let bytes = &output[..count.unwrap_or(0)];
                    stdout_open = !bytes.is_empty();
                    parser.push(bytes, |line| self.receive(&line.bytes));
                    if !stdout_open {
                        // It can answer nothing more, whether or not it goes on to exit.
                        self.end(Phase::Mute);
                    }
                }
            }
        }
        parser.finish().inspect(|line| self.receive(&line.bytes));
    }

    /// What reaches a client is recorded by the tee. The rest is recorded here.
    fn receive(&self, line: &[u8]) {
        if let Role::Verbatim { lines, .. } = &self.role {
            return lines.line(line);
        }
        let payload = Payload::parse(line);
        if payload.messages().is_empty() {
            self.record_undelivered(line, None);
        }
        for message in payload.messages() {
            let undelivered = self.router.lock().incoming(message);
            undelivered
                .inspect(|(text, exchange)| self.record_undelivered(text.as_bytes(), *exchange));
        }
    }

    fn close(&self, exit: Exit, tail: &Stderr) {
        let mut router = self.router.lock();
        for text in router.take_backlog() {
            self.record_undelivered(text.as_bytes(), None);
        }
        let mut exchanges: Vec<_> = router.exchanges().into_iter().map(Some).collect();
        if exchanges.is_empty() {
            exchanges.push(None);
        }
        for exchange in exchanges {
            self.record(EventKind::Exit, exchange, Some(exit), tail.tail());
        }
        if let Role::Verbatim { lines, .. } = &self.role {
            lines.farewell(exit, &tail.tail().bytes);
        }
        router.close(exit);
        self.phase.send_replace(Phase::Gone);
    }

    fn record_undelivered(&self, bytes: &[u8], exchange: Option<u64>) {
        let mut line = Capped::default();
        line.extend(bytes, self.sink.limits().message);
        self.record(EventKind::Message, exchange, None, line);
    }

    fn record(&self, kind: EventKind, exchange: Option<u64>, exit: Option<Exit>, body: Capped) {
        let scope = match &self.role {
            Role::Session(id) => Some(Scope::mcp_session(id)),
            Role::Shared { .. } => None,
            Role::Verbatim { stream, .. } => Some(Scope::legacy_stream(self.sink.run(), *stream)),
        };
        let origin = self.origin;
        let event = self.sink.event(kind, Direction::ToClient);
        self.sink.record(Event { origin, scope, exchange, exit, ..event }, body);
    }
}

async fn write(mut stdin: ChildStdin, mut lines: mpsc::Receiver<String>) {
    while let Some(lines) = lines.recv().await {
        if stdin.write_all(lines.as_bytes()).await.is_err() {
            break;
        }
    }
}
