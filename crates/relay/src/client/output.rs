//! Sending the relay what this side's processes do outside any response.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use futures_util::stream;
use parking_lot::Mutex;
use staple_edge::{Body, Captured, Sink, bodies};
use staple_recorder::redact;
use staple_timeline::RunId;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};

use super::state::ClientState;
use crate::wire::OutputLine;

/// An event keeps its share of its sink's buffer while it waits, and that bounds the queue.
type Queued = (Option<RunId>, Captured);

pub struct Output {
    /// The queue, and how many events have been put in it.
    queue: Mutex<(UnboundedSender<Queued>, u64)>,
    unread: Mutex<Option<UnboundedReceiver<Queued>>>,
}

impl Output {
    /// What is in `agents` already is about an earlier connection's exchanges.
    pub fn new(agents: &Sink) -> Self {
        let (sender, unread) = mpsc::unbounded_channel();
        let output = Self { queue: (sender, 0).into(), unread: Some(unread).into() };
        let mut earlier = agents.take();
        earlier.iter_mut().for_each(|captured| captured.event.exchange = None);
        output.send(None, || earlier);
        output
    }

    /// Sends all that a sink has, and gives how many events have been sent on this connection.
    pub fn flush(&self, errand: Option<&RunId>, sink: &Sink) -> u64 {
        self.send(errand, || sink.take())
    }

    pub async fn keep_flushing(&self, errand: Option<&RunId>, sink: &Sink) {
        loop {
            sink.has_events().await;
            self.flush(errand, sink);
        }
    }

    fn send(&self, errand: Option<&RunId>, events: impl FnOnce() -> Vec<Captured>) -> u64 {
        let (sender, count) = &mut *self.queue.lock();
        for captured in events() {
            *count += u64::from(sender.send((errand.cloned(), captured)).is_ok());
        }
        *count
    }

    /// The queued events, as a body. Only the first caller gets any.
    pub fn body(&self, state: Arc<ClientState>) -> Body {
        let lines =
            stream::unfold((self.unread.lock().take(), state), async |(mut unread, state)| {
                let (errand, Captured { mut event, .. }) = unread.as_mut()?.recv().await?;
                // A relay could not open what this machine sealed, so these secrets are not kept.
                redact(&mut state.server.redactor.lock(), &mut event);
                let body_base64 = BASE64_STANDARD.encode(std::mem::take(&mut event.body));
                Some((OutputLine { errand, event, body_base64 }, (unread, state)))
            });
        bodies::of_lines(lines)
    }
}
