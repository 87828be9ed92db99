//! Folding stored events into rows again, each run by itself, as the recorder did when they came.

use std::collections::HashMap;

use staple_timeline::{Event, EventKind, Reducer, RowChange, RunId};

#[derive(Default)]
pub struct Refold {
    reducers: HashMap<RunId, Reducer>,
    last_seq: u64,
}

impl Refold {
    /// Takes the next events, and returns the rows that they begin or change.
    pub fn push(&mut self, events: &[(u64, Event)]) -> Vec<RowChange> {
        let mut changes = Vec::new();
        for (seq, event) in events {
            self.last_seq = *seq;
            self.reducers.entry(event.run.clone()).or_default().push(*seq, event);
            if event.kind == EventKind::RunEnd
                && let Some(mut ended) = self.reducers.remove(&event.run)
            {
                changes.extend(ended.take_changes());
            }
        }
        changes.extend(self.reducers.values_mut().flat_map(Reducer::take_changes));
        changes
    }

    /// Ends the runs whose own end is not among the events.
    pub fn finish(self) -> Vec<RowChange> {
        let cut_short = |mut reducer: Reducer| {
            reducer.cut_short(self.last_seq);
            reducer.take_changes()
        };
        self.reducers.into_values().flat_map(cut_short).collect()
    }
}
