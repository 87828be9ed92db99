//! The copy of a body that is recorded as one event.

use staple_protocol::lines::Capped;
use staple_timeline::{Event, EventKind};

use crate::sink::Reservation;
use crate::{Captured, Sink};

/// A declared length is believed only this far before the bytes have come.
const MAX_PREALLOCATION: u64 = 4 << 20;

pub struct BodyCopy {
    pub sink: Sink,
    pub event: Event,
    pub body: Capped,
    reservation: Reservation,
    admitted: bool,
}

impl BodyCopy {
    pub fn new(sink: &Sink, event: Event, expected_bytes: u64, admitted: bool) -> Self {
        let bytes = Vec::with_capacity(expected_bytes.min(MAX_PREALLOCATION) as usize);
        let body = Capped { bytes, cut: false };
        Self { sink: sink.clone(), event, body, reservation: sink.reservation(), admitted }
    }

    /// Copies bytes out, since holding on to them would pin the connection's whole read buffer.
    pub fn extend(&mut self, bytes: &[u8]) {
        self.body.extend(bytes, self.sink.limits().message);
        if !self.reservation.resize(self.body.bytes.len()) {
            self.body.shed();
            self.reservation.resize(0);
        }
    }

    pub fn finish(mut self) -> Option<Captured> {
        if self.body.bytes.is_empty() {
            self.event.kind = EventKind::Http;
        }
        let mut captured = self.sink.capture(self.event, self.body, self.reservation)?;
        captured.admitted = self.admitted;
        Some(captured)
    }
}
