//! When a server was at work, so that a file which it wrote then is not taken for a save.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;

const MAX_SPANS: usize = 256;
/// A call that takes longer is waiting for something, such as its user.
const LONGEST_SPAN: Duration = Duration::from_secs(10);
/// Files are stamped by a coarser clock than this process reads.
const SLACK: Duration = Duration::from_millis(10);

/// Clones share the record.
#[derive(Clone, Default)]
pub struct Activity(Arc<Mutex<VecDeque<Span>>>);

/// The server is at work until this is dropped.
pub struct Busy(Span);

#[derive(Clone)]
struct Span {
    start: SystemTime,
    end: Arc<Mutex<SystemTime>>,
}

impl Activity {
    pub fn begin(&self) -> Busy {
        let start = SystemTime::now();
        let span = Span { start, end: Arc::new(Mutex::new(start + LONGEST_SPAN)) };
        let mut spans = self.0.lock();
        if spans.len() == MAX_SPANS {
            spans.pop_front();
        }
        spans.push_back(span.clone());
        Busy(span)
    }

    pub fn was_busy_at(&self, time: SystemTime) -> bool {
        self.0.lock().iter().any(|span| span.start <= time + SLACK && time <= *span.end.lock())
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        let mut end = self.0.end.lock();
        *end = SystemTime::now().min(*end);
    }
}
