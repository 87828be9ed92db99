//! The runs that this node is recording, for what a server prints to find its way into the right one.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use staple_edge::Sink;
use staple_store::InstanceId;
use staple_timeline::RunId;

/// The open runs of each instance, oldest first.
#[derive(Clone, Default)]
pub struct Runs(Arc<Mutex<HashMap<InstanceId, Vec<Sink>>>>);

/// A run is listed until this is dropped.
pub struct ListedRun {
    runs: Runs,
    instance: InstanceId,
    run: RunId,
}

impl Runs {
    pub fn list(&self, instance: &InstanceId, sink: &Sink) -> ListedRun {
        self.0.lock().entry(instance.clone()).or_default().push(sink.clone());
        ListedRun { runs: self.clone(), instance: instance.clone(), run: sink.run().clone() }
    }

    pub fn find(&self, instance: &InstanceId, run: &RunId) -> Option<Sink> {
        self.0.lock().get(instance)?.iter().find(|sink| sink.run() == run).cloned()
    }

    /// The run that last sent the server a request.
    pub fn busiest(&self, instance: &InstanceId) -> Option<Sink> {
        let quiet = |sink: &&Sink| sink.quiet_for_us().unwrap_or(u64::MAX);
        self.0.lock().get(instance)?.iter().min_by_key(quiet).cloned()
    }
}

impl Drop for ListedRun {
    fn drop(&mut self) {
        let mut runs = self.runs.0.lock();
        let Some(sinks) = runs.get_mut(&self.instance) else { return };
        sinks.retain(|sink| *sink.run() != self.run);
        if sinks.is_empty() {
            runs.remove(&self.instance);
        }
    }
}
