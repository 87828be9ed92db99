//! What a server that Staple runs prints: passing it on to the recording, and reading in it whether a
//! reloader has restarted the server, or has outlived it.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use staple_edge::port_check::is_listening;
use staple_edge::{Output, Stderr, Target};
use staple_protocol::lines::Capped;
use staple_recorder::Runs;
use staple_store::InstanceId;
use staple_timeline::reloaders::Sign;
use staple_timeline::{Direction, Event, EventKind, Exit, Scope};
use tokio::sync::watch;

/// Early lines past this many go only to Staple's stderr.
const MAX_EARLY_LINES: usize = 2_000;
/// How long after a fatal line the rest of its trace may take to come.
const TRACE_TIME: Duration = Duration::from_millis(250);
/// Where no reloader is known, a fatal line most likely leads to an exit, which has more to say.
const EXIT_TIME: Duration = Duration::from_secs(1);

/// How the server stands, as far as its output and its exit tell.
#[derive(Clone, Default)]
pub struct Health {
    pub has_reloader: bool,
    /// When a reloader last said that it was replacing the server.
    pub reloaded_at: Option<SystemTime>,
    /// The reloader keeps the port open meanwhile, so that it shows nothing.
    pub holds_port: bool,
    /// Such a reloader's last worker has said that it is ready. `None` if none ever has.
    pub is_worker_ready: Option<bool>,
    pub crash: Option<Crash>,
    /// Counts the processes, so that a late verdict on one is not taken for the next one's.
    generation: u64,
}

#[derive(Clone)]
pub struct Crash {
    pub at: SystemTime,
    pub exit: Exit,
    pub last_words: Vec<u8>,
}

/// Clones share everything.
#[derive(Clone)]
pub struct OutputReader {
    target: Target,
    pub health: watch::Sender<Health>,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// What was printed before there was a run to record it in.
    early: Vec<Output>,
    destination: Option<(Runs, InstanceId)>,
    /// The last lines of the present process.
    tail: Stderr,
    is_judging: bool,
}

impl OutputReader {
    pub fn new(target: Target, has_reloader: bool) -> Self {
        let health = watch::Sender::new(Health { has_reloader, ..Health::default() });
        Self { target, health, state: Arc::default() }
    }

    pub fn record_into(&self, runs: &Runs, instance: &InstanceId) {
        let mut state = self.state.lock();
        state.destination = Some((runs.clone(), instance.clone()));
        std::mem::take(&mut state.early).into_iter().for_each(|output| state.record(output));
    }

    pub fn take(&self, output: Output) {
        match &output {
            Output::Line { text, .. } => self.read(&text.bytes),
            Output::Exit(exit, tail) => {
                let crash =
                    Crash { at: SystemTime::now(), exit: *exit, last_words: tail.bytes.clone() };
                self.health.send_modify(|health| health.crash = Some(crash));
            }
        }
        self.state.lock().record(output);
    }

    /// Notes that the process is about to be replaced, by Staple if `restarted` and else by a reloader.
    pub fn begin_anew(&self, restarted: bool) {
        self.health.send_modify(|health| {
            health.crash = None;
            health.generation += 1;
            health.is_worker_ready = health.is_worker_ready.and(Some(false));
        });
        let mut state = self.state.lock();
        state.tail = Stderr::default();
        state.is_judging = false;
        state.record(Output::Exit(
            Exit { expected: true, restarted, ..Exit::default() },
            Capped::default(),
        ));
    }

    fn read(&self, line: &[u8]) {
        let sign = Sign::of(line);
        match sign {
            Some(Sign::Watching) => self.health.send_modify(|health| health.has_reloader = true),
            Some(Sign::WorkerReady) => {
                self.health.send_modify(|health| health.is_worker_ready = Some(true))
            }
            Some(sign @ (Sign::Restarting | Sign::ReplacingWorker)) => {
                self.begin_anew(false);
                self.health.send_modify(|health| {
                    health.has_reloader = true;
                    health.holds_port = sign == Sign::ReplacingWorker;
                    health.reloaded_at = Some(SystemTime::now());
                });
                return;
            }
            Some(Sign::Died | Sign::Thrown | Sign::WorkerDied) | None => {}
        }
        let mut state = self.state.lock();
        state.tail.push(&[line, b"\n"].concat(), drop);
        let is_sure = sign == Some(Sign::WorkerDied);
        if is_sure || matches!(sign, Some(Sign::Died | Sign::Thrown)) && !state.is_judging {
            state.is_judging = true;
            tokio::spawn(self.clone().judge(self.health.borrow().clone(), is_sure));
        }
    }

    /// Records a crash if the server is gone after a line that may have been its last.
    async fn judge(self, then: Health, is_sure: bool) {
        tokio::time::sleep(if then.has_reloader { TRACE_TIME } else { EXIT_TIME }).await;
        self.state.lock().is_judging = false;
        let is_gone = is_sure || !is_listening(&self.target).await;
        let now = self.health.borrow().clone();
        if is_gone && now.generation == then.generation && now.crash.is_none() {
            let tail = self.state.lock().tail.tail();
            self.take(Output::Exit(Exit::default(), tail));
        }
    }
}

impl State {
    fn record(&mut self, output: Output) {
        let Some((runs, instance)) = &self.destination else {
            let has_room = self.early.len() < MAX_EARLY_LINES || matches!(output, Output::Exit(..));
            return self.early.extend(has_room.then_some(output));
        };
        match (output, runs.busiest(instance)) {
            (Output::Exit(exit, tail), _) => runs.server_ended(instance, exit, tail),
            (Output::Line { text, is_stdout }, Some(sink)) => {
                let event = sink.event(EventKind::Stderr, Direction::ToClient);
                sink.record(
                    Event { scope: Some(Scope::whole_server()), stdout: is_stdout, ..event },
                    text,
                );
            }
            (Output::Line { .. }, None) => {}
        }
    }
}
