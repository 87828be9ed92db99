//! The recorder: from the edge's buffer, through redaction and folding, into the store.
//!
//! It has a thread of its own and works in batches. While the store fails it keeps its batch and
//! tries again; the buffer behind it fills, and what does not fit there is counted.

mod credentials;
mod redaction;
mod writer;

use std::sync::Arc;
use std::time::Duration;

use staple_edge::{Captured, Sink};
use staple_protocol::redact::Redactor;
use staple_store::{Error, InstanceId};
use staple_timeline::{Direction, Event, EventKind};
use tokio::sync::{oneshot, watch};
use tokio::time::sleep;

use crate::Node;
pub use credentials::{HeldCredentials, credentials_in};
pub use redaction::redact;
pub use writer::end_abandoned;
use writer::{Entry, Writer};

/// How long a batch is left to grow. It bounds what a `kill -9` can lose.
const BATCH_TIME: Duration = Duration::from_millis(40);
/// An errand has little traffic, and somebody is waiting for its rows.
const ERRAND_BATCH_TIME: Duration = Duration::from_millis(2);
const RETRY_TIME: Duration = Duration::from_millis(250);

/// Records one run into its instance's current session.
pub struct Recorder {
    finishing: watch::Sender<bool>,
    finished: oneshot::Receiver<()>,
}

struct Work {
    sink: Sink,
    redactor: Redactor,
    writer: Writer,
    batch_time: Duration,
    finishing: watch::Receiver<bool>,
}

impl Recorder {
    /// `held` is where agents' credentials go. A run that has no agents is an errand's.
    pub fn start(
        node: &Node,
        instance: InstanceId,
        sink: Sink,
        redactor: Redactor,
        held: Option<Arc<HeldCredentials>>,
    ) -> Self {
        let ((finishing, asked), (done, finished)) = (watch::channel(false), oneshot::channel());
        let (node, runtime) = (node.clone(), tokio::runtime::Handle::current());
        std::thread::spawn(move || {
            let batch_time = if held.is_some() { BATCH_TIME } else { ERRAND_BATCH_TIME };
            let writer = Writer::new(node, instance, sink.clone(), held.unwrap_or_default());
            runtime.block_on(Work { sink, redactor, writer, batch_time, finishing: asked }.run());
            done.send(()).ok();
        });
        Self { finishing, finished }
    }

    /// Stores all that is in the buffer, and ends the run.
    pub async fn finish(self) {
        self.finishing.send_replace(true);
        self.finished.await.ok();
    }
}

impl Work {
    async fn run(mut self) {
        loop {
            let is_last = self.wait().await;
            let mut batch: Vec<_> =
                self.sink.take().into_iter().map(|raw| self.prepare(raw)).collect();
            let is_overdue =
                self.writer.next_deadline_us().is_some_and(|at| at <= self.sink.offset_us());
            let has_run = self.writer.has_written() || !batch.is_empty();
            let marks = [(is_overdue, EventKind::Timeout), (is_last && has_run, EventKind::RunEnd)];
            for (_, kind) in marks.into_iter().filter(|(applies, _)| *applies) {
                batch.push(self.sink.own(self.sink.event(kind, Direction::ToClient)).into());
            }
            if let Err(error) = self.store(&mut batch).await {
                return self.give_up(&error, batch).await;
            }
            if is_last {
                return;
            }
        }
    }

    /// Waits until there is a batch worth storing, and says whether it is the last.
    async fn wait(&mut self) -> bool {
        let deadline_us = self.writer.next_deadline_us();
        let overdue = async {
            match deadline_us.map(|at| at.saturating_sub(self.sink.offset_us())) {
                Some(left) => sleep(Duration::from_micros(left)).await,
                None => std::future::pending().await,
            }
        };
        let gathered = async {
            self.sink.has_events().await;
            tokio::time::timeout(self.batch_time, self.sink.has_full_batch()).await.ok();
        };
        tokio::select! {
            biased;
            _ = self.finishing.wait_for(|finishing| *finishing) => true,
            () = gathered => false,
            () = overdue => false,
        }
    }

    fn prepare(&mut self, mut captured: Captured) -> Entry {
        captured.decode();
        let Event { headers, path, .. } = &captured.event;
        let sent =
            path.as_ref().filter(|_| captured.admitted).map(|path| credentials_in(headers, path));
        let credentials = sent.filter(|credentials| !credentials.is_empty());
        redact(&mut self.redactor, &mut captured.event);
        Entry { captured, credentials }
    }

    async fn store(&mut self, batch: &mut Vec<Entry>) -> Result<(), Error> {
        let mut has_warned = false;
        while !batch.is_empty() {
            match self.writer.write(batch).await {
                Ok(()) => batch.clear(),
                // The next try begins the instance's next session.
                Err(Error::SessionGone) => {}
                Err(error @ Error::Newer { .. }) => return Err(error),
                Err(error) if *self.finishing.borrow() => return Err(error),
                Err(error) => {
                    if !std::mem::replace(&mut has_warned, true) {
                        tracing::warn!(
                            "{error} Traffic flows on, and is held until it can be stored."
                        );
                    }
                    sleep(RETRY_TIME).await;
                }
            }
        }
        if has_warned {
            tracing::warn!("The store works again.");
        }
        Ok(())
    }

    /// Empties the buffer for the rest of the run, and then says how much that lost.
    async fn give_up(mut self, error: &Error, batch: Vec<Entry>) {
        tracing::warn!("{error} Recording has stopped; traffic flows on.");
        let mut lost = count_traffic(batch.into_iter().map(|entry| entry.captured));
        loop {
            tokio::select! {
                _ = self.finishing.wait_for(|finishing| *finishing) => break,
                () = sleep(RETRY_TIME) => lost += count_traffic(self.sink.take()),
            }
        }
        report_lost(lost + count_traffic(self.sink.take()));
    }
}

/// How many events of the traffic these stand for.
pub fn count_traffic(events: impl IntoIterator<Item = Captured>) -> u64 {
    let count = |captured: Captured| match captured.event.kind {
        EventKind::Timeout | EventKind::RunEnd | EventKind::Handshake | EventKind::ToolList => 0,
        _ => captured.event.dropped.unwrap_or(1),
    };
    events.into_iter().map(count).sum()
}

/// The last resort, for when not even a DROP row can be stored.
pub fn report_lost(events: u64) {
    tracing::warn!("Events that were forwarded but not recorded: {events}.");
}
