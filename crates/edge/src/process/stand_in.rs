//! Standing in for a stdio server in a client's configuration.
//!
//! Each of the three streams has a thread that blocks on it. That is the shortest path for a
//! message, and a stream that is not being read holds up no other.

use std::io::{self, ErrorKind, Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use staple_protocol::lines::{Capped, LineParser};
use staple_timeline::{Direction, Event, EventKind, Exit, Scope};
use tokio::sync::mpsc;

use super::{Child, Launch, StartError, Stderr};
use crate::{CommandLine, Sink};

/// How long an output stream that has gone quiet is waited for after the child's exit. Only a
/// process that left the child's group can keep one open.
const LINGER: Duration = Duration::from_millis(300);

/// A child that is wired to this process's own standard streams.
pub struct StandIn {
    child: Child,
    sink: Sink,
    stdin_closed: Arc<AtomicBool>,
    stderr: Arc<Mutex<Stderr>>,
    outputs: [Pump; 2],
}

impl StandIn {
    pub fn start(
        command: CommandLine,
        variables: Vec<(String, String)>,
        sink: Sink,
    ) -> Result<Self, StartError> {
        let pipe =
            || io::pipe().map_err(|cause| StartError::Failed(command.program.clone(), cause));
        let ((its_stdin, stdin), (stdout, its_stdout), (errors, its_stderr)) =
            (pipe()?, pipe()?, pipe()?);
        let streams = [its_stdin.into(), its_stdout.into(), its_stderr.into()];
        let child = Child::start(&Launch { command, variables, is_bare: false }, streams)?;

        let (stdin_closed, stderr) =
            (Arc::<AtomicBool>::default(), Arc::<Mutex<Stderr>>::default());
        let (mut requests, closed) = (messages(&sink, Direction::ToServer), stdin_closed.clone());
        Pump::start(io::stdin(), stdin, move |bytes| {
            closed.store(bytes.is_empty(), Relaxed);
            requests(bytes);
        });
        let (lines, recorder) = (stderr.clone(), sink.clone());
        let record = move |line| record(&recorder, EventKind::Stderr, Direction::ToClient, line);
        let outputs = [
            Pump::start(stdout, Stdout(io::stdout()), messages(&sink, Direction::ToClient)),
            Pump::start(errors, io::stderr(), move |bytes| lines.lock().push(bytes, &record)),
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

/// Standard output that closes when it is dropped, so that the client sees the server's end of file.
struct Stdout(io::Stdout);

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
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

struct Pump {
    thread: JoinHandle<()>,
    /// It has bytes that the other side has yet to take.
    writing: Arc<AtomicBool>,
}

impl Pump {
    /// Copies until either side closes, and then closes the other. `tap` sees the bytes before they
    /// go on, so that a request is recorded before its answer can be, and no bytes at the end.
    fn start(
        mut from: impl Read + Send + 'static,
        mut to: impl Write + Send + 'static,
        mut tap: impl FnMut(&[u8]) + Send + 'static,
    ) -> Self {
        let writing = Arc::<AtomicBool>::default();
        let flag = writing.clone();
        let thread = std::thread::spawn(move || {
            let mut buffer = vec![0; 64 * 1024];
            loop {
                let bytes = match from.read(&mut buffer) {
                    Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                    Ok(0) | Err(_) => break,
                    Ok(count) => &buffer[..count],
                };
                flag.store(true, Relaxed);
                tap(bytes);
                if to.write_all(bytes).and_then(|()| to.flush()).is_err() {
                    break;
                }
                flag.store(false, Relaxed);
            }
            tap(&[]);
        });
        Self { thread, writing }
    }

    async fn drained(&self) {
        let mut last_busy = Instant::now();
        while !self.thread.is_finished() && last_busy.elapsed() < LINGER {
            tokio::time::sleep(Duration::from_millis(1)).await;
            if self.writing.load(Relaxed) {
                last_busy = Instant::now();
            }
        }
    }
}
