//! The way from a child back to one HTTP response.
//!
//! A child's output is never held up for a slow client, since other clients may share the child.
//! Instead each response has a backlog, and one that outgrows it is closed.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use staple_timeline::Exit;
use tokio::sync::mpsc;

const MAX_BACKLOG_BYTES: usize = 32 << 20;

#[derive(Debug, PartialEq, Eq)]
pub enum Delivery {
    /// The response to one of the POST's requests.
    Answer(String),
    /// A notification or a request of the server's own.
    Message(String),
    /// The child has gone, and left the request with this id unanswered.
    Exited { id: String, exit: Exit },
}

impl Delivery {
    fn size(&self) -> usize {
        match self {
            Self::Answer(text) | Self::Message(text) => text.len(),
            Self::Exited { .. } => 0,
        }
    }
}

/// The response ends when the last clone is dropped.
#[derive(Clone)]
pub struct Outlet {
    sender: mpsc::UnboundedSender<Delivery>,
    backlog: Arc<AtomicUsize>,
}

pub struct Inlet {
    receiver: mpsc::UnboundedReceiver<Delivery>,
    backlog: Arc<AtomicUsize>,
}

pub fn channel() -> (Outlet, Inlet) {
    let (sender, receiver) = mpsc::unbounded_channel();
    let backlog = Arc::<AtomicUsize>::default();
    (Outlet { sender, backlog: backlog.clone() }, Inlet { receiver, backlog })
}

impl Outlet {
    /// Whether its client is still there, and reading.
    pub fn is_open(&self) -> bool {
        !self.sender.is_closed() && self.backlog.load(Relaxed) <= MAX_BACKLOG_BYTES
    }

    pub fn send(&self, delivery: Delivery) {
        self.backlog.fetch_add(delivery.size(), Relaxed);
        self.sender.send(delivery).ok();
    }
}

impl Inlet {
    pub async fn next(&mut self) -> Option<Delivery> {
        let delivery = self.receiver.recv().await?;
        self.backlog.fetch_sub(delivery.size(), Relaxed);
        Some(delivery)
    }
}
