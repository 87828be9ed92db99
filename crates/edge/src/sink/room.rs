//! Sharing out the buffer's room: among a run's events, and among a node's runs.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use super::{Shared, Sink};

/// What the buffers of all a node's runs may hold together, and how they are faring.
pub struct Budget {
    limit: usize,
    pub reserved: AtomicUsize,
    pub dropped: AtomicU64,
}

impl Budget {
    pub fn of(limit: usize) -> Arc<Self> {
        Arc::new(Self { limit, reserved: AtomicUsize::new(0), dropped: AtomicU64::new(0) })
    }
}

/// A share of the buffer.
pub struct Reservation {
    pub(super) sink: Sink,
    pub(super) bytes: usize,
}

impl Reservation {
    /// Says whether the buffer has room for this share to be so large.
    pub fn resize(&mut self, bytes: usize) -> bool {
        let Shared { reserved, limits, budget, .. } = &*self.sink.0;
        let shift = |total: &AtomicUsize, from: usize, to: usize, limit: usize| {
            let shifted = |all| Some(all - from + to).filter(|all| to < from || *all <= limit);
            from == to || total.fetch_update(Relaxed, Relaxed, shifted).is_ok()
        };
        if !shift(reserved, self.bytes, bytes, limits.buffer) {
            return false;
        }
        if !shift(&budget.reserved, self.bytes, bytes, budget.limit) {
            shift(reserved, bytes, self.bytes, usize::MAX);
            return false;
        }
        self.bytes = bytes;
        true
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.resize(0);
    }
}
