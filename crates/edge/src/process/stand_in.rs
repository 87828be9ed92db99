//! Standing in for a stdio server in a client's configuration.

use std::borrow::Cow;
use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::Mutex;
use staple_protocol::lines::{Capped, LineParser};
use staple_protocol::{Message, code, error_reply};
use staple_timeline::{Direction, Event, EventKind, Exit, Scope};
use tokio::sync::mpsc;

use super::pump::Pump;
use super::{Child, Environment, Launch, StartError, Stderr};
use crate::enforce::LineGate;
use crate::policy::{LivePermit, Objection, Permit, unclear};
use crate::{CommandLine, Sink};

/// How long the client's first message waits for the permit, should the store be slow to give it.
const PERMIT_TIME: Duration = Duration::from_secs(1);
/// The same, where it would be refused without one.
const CLOSED_PERMIT_TIME: Duration = Duration::from_secs(20);

/// A child that is wired to this process's own standard streams.
pub struct StandIn {
    child: Child,
    sink: Sink,
    stdin_closed: Arc<AtomicBool>,
    stderr: Arc<Mutex<Stderr>>,
    outputs: [Pump; 2],
}

impl StandIn {
    /// `permit_known` is hung up on once `permit` has its first real value.
    pub fn start(
        command: CommandLine,
        variables: Vec<(String, String)>,
        sink: Sink,
        permit: LivePermit,
        permit_known: std::sync::mpsc::Receiver<()>,
    ) -> Result<Self, StartError> {
        let pipe =
            || io::pipe().map_err(|cause| StartError::Failed(command.program.clone(), cause));
        let ((its_stdin, stdin), (stdout, its_stdout), (errors, its_stderr)) =
            (pipe()?, pipe()?, pipe()?);
        let streams = [its_stdin.into(), its_stdout.into(), its_stderr.into()];
        let child = Child::start(
            &Launch { command, variables, environment: Environment::Inherited, is_watched: false },
            streams,
        )?;

        let (stdin_closed, stderr) =
            (Arc::<AtomicBool>::default(), Arc::<Mutex<Stderr>>::default());
        let (mut requests, closed) = (messages(&sink, Direction::ToServer), stdin_closed.clone());
        let (mut gate, refusals) = (LineGate::new(permit.clone()), sink.clone());
        let wait = if permit.borrow().is_unknown { CLOSED_PERMIT_TIME } else { PERMIT_TIME };
        let mut permit_known = Some(permit_known);
        Pump::start(io::stdin(), stdin, move |bytes| {
            closed.store(bytes.is_empty(), Relaxed);
            requests(bytes);
            if let Some(known) = permit_known.take() {
                known.recv_timeout(wait).ok();
            }
            gate.pass(bytes, |permit, line| admit(permit, line, &refusals))
        });
        let (mut gate, mut answers) = (LineGate::new(permit), messages(&sink, Direction::ToClient));
        let (lines, recorder) = (stderr.clone(), sink.clone());
        let record = move |line| record(&recorder, EventKind::Stderr, Direction::ToClient, line);
        let outputs = [
            Pump::start(stdout, Stdout(io::stdout()), move |bytes| {
                let passed = gate.pass(bytes, hide_tools);
                if !passed.is_empty() {
                    answers(&passed);
                }
                if bytes.is_empty() {
                    answers(bytes);
                }
                passed
            }),
            Pump::start(errors, io::stderr(), move |bytes| {
                lines.lock().push(bytes, &record);
                Cow::Borrowed(bytes)
            }),
        ];
        Ok(Self { child, sink, stdin_closed, stderr, outputs })
    }

    /// Passes signals on until the child exits, and gives its exit once its output has gone out.
    pub async fn wait(mut self, mut signals: mpsc::Receiver<i32>) -> Exit {
        let mut signalled = false;
        let mut exit = loop {
            tokio::select! {
                exit = self.child.exited() => break exit,
                Some(signal) = signals.recv() => {
                    signalled = true;
                    self.child.signal(signal);
                }
            }
        };
        self.child.sweep().await;
        for output in &self.outputs {
            tokio::select! {
                () = output.drained() => {}
                Some(_) = signals.recv() => break,
            }
        }
        exit.expected = signalled || self.stdin_closed.load(Relaxed) && exit.code == Some(0);
        let event = event(&self.sink, EventKind::Exit, Direction::ToClient);
        self.sink.record(Event { exit: Some(exit), ..event }, self.stderr.lock().tail());
        exit
    }
}

/// The line if it may go to the server. If not, the client is answered in the server's place.
fn admit(permit: &Permit, line: Vec<u8>, sink: &Sink) -> Vec<u8> {
    let message = line.trim_ascii();
    // To a Python server, a carriage return ends a line too.
    let hides_a_line =
        || Objection { fault: unclear("it has a carriage return in it"), reply: None };
    let objection =
        permit.objection(message).or_else(|| message.contains(&b'\r').then(hides_a_line));
    let Some(Objection { fault, reply }) =
        objection.filter(|_| permit.restricts() && !message.is_empty())
    else {
        return line;
    };
    let is_notification =
        Message::parse(&String::from_utf8_lossy(message)).is_some_and(|m| !m.is_request());
    if !is_notification {
        let reply =
            reply.unwrap_or_else(|| error_reply(None, code::INVALID_REQUEST, &fault.message));
        let event = Event {
            fault: Some(Box::new(fault)),
            ..event(sink, EventKind::Message, Direction::ToClient)
        };
        sink.record(event, Capped { bytes: reply.clone().into(), cut: false });
        io::stdout().write_all((reply + "\n").as_bytes()).ok();
    }
    Vec::new()
}

fn hide_tools(permit: &Permit, line: Vec<u8>) -> Vec<u8> {
    permit.without_hidden_tools(&line).map_or(line, |filtered| (filtered + "\n").into())
}

fn event(sink: &Sink, kind: EventKind, direction: Direction) -> Event {
    Event { scope: Some(Scope::process(sink.run())), ..sink.event(kind, direction) }
}

fn record(sink: &Sink, kind: EventKind, direction: Direction, line: Capped) {
    sink.record(event(sink, kind, direction), line);
}

/// Records each line of the bytes that it is given as a message.
fn messages(sink: &Sink, direction: Direction) -> impl FnMut(&[u8]) + Send + use<> {
    let (sink, mut reservation) = (sink.clone(), sink.reservation());
    let mut parser = LineParser::new(sink.limits().message);
    move |bytes| {
        let each = |line| record(&sink, EventKind::Message, direction, line);
        reservation.resize(0);
        match bytes {
            [] => parser.finish().into_iter().for_each(each),
            _ => parser.push(bytes, each),
        }
        if !reservation.resize(parser.held()) {
            parser.shed();
        }
    }
}

/// Standard output that closes when it is dropped, so that the client sees the server's end of
/// file.
struct Stdout(io::Stdout);

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    /// Under one lock, so that no refusal of the edge's lands in the middle of a line.
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.0.write_all(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

#[cfg(unix)]
impl Drop for Stdout {
    fn drop(&mut self) {
        // Its number stays taken, or the next file to be opened would become standard output.
        if let Ok(nothing) = std::fs::File::create("/dev/null") {
            rustix::stdio::dup2_stdout(nothing).ok();
        }
    }
}
