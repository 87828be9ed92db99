//! A child's output as the probe reads it: an event for each line, and a last one for the exit.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use staple_protocol::Payload;
use staple_protocol::sse::SseEvent;
use staple_timeline::Exit;
use tokio::sync::mpsc;

/// Each line that is no message is a row, and this many make the point.
const MAX_NOISE_LINES: usize = 50;

const FAREWELL: &str = "exit";

/// The stream's last event.
#[derive(Serialize, Deserialize)]
pub struct Farewell {
    pub exit: Exit,
    /// The last lines only.
    pub stderr: String,
}

impl Farewell {
    pub fn read(event: &SseEvent) -> Option<Self> {
        let is_farewell = event.name.as_deref() == Some(FAREWELL);
        is_farewell.then(|| serde_json::from_slice(&event.data.bytes).ok())?
    }
}

pub struct Lines {
    events: mpsc::Sender<Bytes>,
    /// How many lines have been no message.
    noise: AtomicUsize,
}

impl Lines {
    pub fn new(events: mpsc::Sender<Bytes>) -> Self {
        Self { events, noise: AtomicUsize::new(0) }
    }

    pub fn line(&self, line: &[u8]) {
        let is_noise = Payload::parse(line).messages().is_empty();
        if is_noise && self.noise.fetch_add(1, Relaxed) >= MAX_NOISE_LINES {
            return;
        }
        // One place is always kept for the farewell.
        if self.events.capacity() > 1 && !line.trim_ascii().is_empty() {
            self.events.try_send(frame("message", line.strip_suffix(b"\r").unwrap_or(line))).ok();
        }
    }

    pub fn farewell(&self, exit: Exit, stderr: &[u8]) {
        let farewell = Farewell { exit, stderr: String::from_utf8_lossy(stderr).into() };
        self.events
            .try_send(frame(FAREWELL, &serde_json::to_vec(&farewell).unwrap_or_default()))
            .ok();
    }
}

pub fn frame(name: &str, data: &[u8]) -> Bytes {
    let mut frame = format!("event: {name}\n").into_bytes();
    for line in data.split(|byte| *byte == b'\r') {
        frame.extend([b"data: ", line, b"\n"].concat());
    }
    frame.push(b'\n');
    frame.into()
}
