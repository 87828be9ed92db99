//! Telling the tee what the server had said, wherever a rule changed a message before the tee saw it.

use std::sync::Arc;

use parking_lot::Mutex;
use staple_protocol::lines::Capped;
use staple_timeline::{Delivered, Event};

/// The rewritten messages of one response that have yet to be recorded. Clones share them.
#[derive(Clone, Default)]
pub struct Rewrites(Arc<Mutex<Vec<Rewrite>>>);

struct Rewrite {
    original: Vec<u8>,
    delivered: Delivered,
}

impl Rewrites {
    pub fn add(&self, original: Vec<u8>, delivered: Delivered) {
        self.0.lock().push(Rewrite { original, delivered });
    }

    /// If `body` is a rewritten message, makes it the server's own words again, up to `limit` bytes,
    /// and puts what was delivered in the event.
    pub fn restore(&self, event: &mut Event, body: &mut Capped, limit: usize) {
        let mut waiting = self.0.lock();
        let is_this_one = |rewrite: &Rewrite| {
            let delivered = rewrite.delivered.body.as_bytes();
            delivered == body.bytes || body.cut && delivered.starts_with(&body.bytes)
        };
        let Some(place) = waiting.iter().position(is_this_one) else { return };
        let Rewrite { original, mut delivered } = waiting.remove(place);
        delivered.body.truncate(delivered.body.floor_char_boundary(limit));
        event.delivered = Some(Box::new(delivered));
        *body = Capped::default();
        body.extend(&original, limit);
    }
}
