//! The runs that this node is recording, for what a server prints to find its way into the right one.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use staple_edge::Sink;
use staple_protocol::lines::Capped;
use staple_store::InstanceId;
use staple_timeline::{Direction, Event, EventKind, Exit, RunId, Scope};

#[derive(Clone, Default)]
pub struct Runs(Arc<Mutex<HashMap<InstanceId, OpenRuns>>>);

#[derive(Default)]
struct OpenRuns {
    /// Oldest first.
    sinks: Vec<Sink>,
    /// The last crash of an HTTP server and its last output, until the server is started again.
    crash: Option<(Exit, Capped)>,
}

/// A run is listed until this is dropped.
pub struct ListedRun {
    runs: Runs,
    instance: InstanceId,
    run: RunId,
}

impl Runs {
    pub fn list(&self, instance: &InstanceId, sink: &Sink) -> ListedRun {
        let mut all = self.0.lock();
        let open = all.entry(instance.clone()).or_default();
        open.sinks.push(sink.clone());
        if let Some((exit, tail)) = &open.crash {
            record_exit(sink, copy_of(*exit), tail.clone());
        }
        ListedRun { runs: self.clone(), instance: instance.clone(), run: sink.run().clone() }
    }

    pub fn find(&self, instance: &InstanceId, run: &RunId) -> Option<Sink> {
        self.0.lock().get(instance)?.sinks.iter().find(|sink| sink.run() == run).cloned()
    }

    /// The run that last sent the server a request.
    pub fn busiest(&self, instance: &InstanceId) -> Option<Sink> {
        self.0.lock().get(instance)?.busiest().cloned()
    }

    /// Tells each of an instance's runs that its HTTP server has ended. A crash gets a row in one of them.
    pub fn server_ended(&self, instance: &InstanceId, exit: Exit, tail: Capped) {
        let mut all = self.0.lock();
        let Some(open) = all.get_mut(instance) else { return };
        let busiest = open.busiest().map(|sink| sink.run().clone());
        for sink in &open.sinks {
            let is_original = exit.expected || Some(sink.run()) == busiest.as_ref();
            record_exit(sink, if is_original { exit } else { copy_of(exit) }, tail.clone());
        }
        open.crash = (!exit.expected).then_some((exit, tail));
    }
}

impl OpenRuns {
    fn busiest(&self) -> Option<&Sink> {
        self.sinks.iter().min_by_key(|sink| sink.quiet_for_us().unwrap_or(u64::MAX))
    }
}

fn copy_of(crash: Exit) -> Exit {
    Exit { expected: true, copied: true, ..crash }
}

fn record_exit(sink: &Sink, exit: Exit, tail: Capped) {
    let event = sink.event(EventKind::Exit, Direction::ToClient);
    sink.record(Event { scope: Some(Scope::whole_server()), exit: Some(exit), ..event }, tail);
}

impl Drop for ListedRun {
    fn drop(&mut self) {
        let mut runs = self.runs.0.lock();
        let Some(open) = runs.get_mut(&self.instance) else { return };
        open.sinks.retain(|sink| *sink.run() != self.run);
        if open.sinks.is_empty() {
            runs.remove(&self.instance);
        }
    }
}
