//! A command's own lines, for the probe, from which the bridge would otherwise hide its faults.
//!
//! It takes the form of HTTP+SSE. A GET starts a child and streams each line of its stdout, a POST
//! to the endpoint writes a line to its stdin, and a DELETE there closes that.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use http::{Method, StatusCode};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use staple_protocol::Payload;
use staple_protocol::sse::SseEvent;
use staple_timeline::Exit;
use tokio::sync::mpsc;

use super::children::Children;
use super::connection::{Connection, Role};
use super::reply::sse_response;
use crate::policy::Paths;
use crate::{Request, Response, respond};

/// Lines past this many are not passed on, while the probe is not reading.
const BACKLOG_LINES: usize = 4_096;
/// Each line that is no message is a row, and this many make the point.
const MAX_NOISE_LINES: usize = 50;
const FAREWELL: &str = "exit";

/// On the GET, it has the child started with only the variables that clients pass on.
#[derive(Clone, Copy)]
pub struct BareEnvironment;

/// The stream's last event.
#[derive(Serialize, Deserialize)]
pub struct Farewell {
    pub exit: Exit,
    /// The last of it.
    pub stderr: String,
}

impl Farewell {
    pub fn read(event: &SseEvent) -> Option<Self> {
        let is_farewell = event.name.as_deref() == Some(FAREWELL);
        is_farewell.then(|| serde_json::from_slice(&event.data.bytes).ok())?
    }
}

/// Where a child's output goes, and how many of its lines have been no message.
pub struct Lines(mpsc::Sender<Bytes>, AtomicUsize);

impl Lines {
    pub fn line(&self, line: &[u8]) {
        let is_noise = Payload::parse(line).messages().is_empty();
        if is_noise && self.1.fetch_add(1, Relaxed) >= MAX_NOISE_LINES {
            return;
        }
        // One place is always kept for the farewell.
        if self.0.capacity() > 1 && !line.trim_ascii().is_empty() {
            self.0.try_send(frame("message", line.strip_suffix(b"\r").unwrap_or(line))).ok();
        }
    }

    pub fn farewell(&self, exit: Exit, stderr: &[u8]) {
        let farewell = Farewell { exit, stderr: String::from_utf8_lossy(stderr).into() };
        self.0.try_send(frame(FAREWELL, &serde_json::to_vec(&farewell).unwrap_or_default())).ok();
    }
}

/// The children, each by the exchange of its stream.
#[derive(Default)]
pub struct Verbatim(Mutex<HashMap<u64, Weak<Connection>>>);

/// Ends a child when the probe hangs up.
struct Held(Arc<Connection>);

impl Drop for Held {
    fn drop(&mut self) {
        self.0.ask_to_stop();
    }
}

impl Verbatim {
    pub fn open(
        &self,
        request: &Request,
        exchange: u64,
        children: &Children,
        paths: &Arc<Paths>,
    ) -> Response {
        let (sender, lines) = mpsc::channel(BACKLOG_LINES);
        let is_bare = request.extensions().get::<BareEnvironment>().is_some();
        let child = match children.verbatim(
            Role::Verbatim { stream: exchange, lines: Lines(sender, AtomicUsize::new(0)) },
            is_bare,
        ) {
            Ok(child) => child,
            Err(refusal) => return *refusal,
        };
        self.0.lock().insert(exchange, Arc::downgrade(&child));
        let endpoint = format!("{}?stdin={exchange}", request.uri().path());
        let held = (Held(child), paths.announce(&endpoint, exchange));
        let rest = stream::unfold((lines, held), async |(mut lines, held)| {
            Some((lines.recv().await?, (lines, held)))
        });
        sse_response(stream::iter([frame("endpoint", endpoint.as_bytes())]).chain(rest))
    }

    pub async fn write(&self, request: Request, stream: u64) -> Response {
        let Some(child) = self.0.lock().get(&stream).and_then(Weak::upgrade) else {
            return respond::empty(StatusCode::NOT_FOUND);
        };
        let (head, body) = request.into_parts();
        match crate::reading::decoded(&head.headers, body, super::MAX_MESSAGE_BYTES).await {
            Ok(_) if head.method == Method::DELETE => child.ask_to_stop(),
            Ok(line) => child.write_line(String::from_utf8_lossy(&line).into()).await,
            Err((status, _)) => return respond::empty(status),
        }
        respond::empty(StatusCode::ACCEPTED)
    }
}

fn frame(name: &str, data: &[u8]) -> Bytes {
    let mut frame = format!("event: {name}\n").into_bytes();
    for line in data.split(|byte| *byte == b'\r') {
        frame.extend([b"data: ", line, b"\n"].concat());
    }
    frame.push(b'\n');
    frame.into()
}
