//! Copying a stdio stream: an event for each of its lines, as they pass.

use staple_protocol::lines::LineParser;
use staple_timeline::{Direction, EventKind};

use super::Tap;
use crate::sink::Reservation;

pub struct LineCopy {
    tap: Tap,
    direction: Direction,
    parser: LineParser,
    /// Room for the line that is part of the way in.
    reservation: Reservation,
}

impl LineCopy {
    pub fn new(tap: Tap, direction: Direction) -> Self {
        let parser = LineParser::new(tap.sink.limits().message);
        Self { reservation: tap.sink.reservation(), tap, direction, parser }
    }

    /// Empty `bytes` mean that the stream has ended.
    pub fn extend(&mut self, bytes: &[u8]) {
        let Self { tap, direction, parser, reservation } = self;
        let record = |line| tap.record(tap.event(EventKind::Message, *direction), line);
        reservation.resize(0);
        match bytes {
            [] => parser.finish().into_iter().for_each(record),
            _ => parser.push(bytes, record),
        }
        if !reservation.resize(parser.held()) {
            parser.shed();
        }
    }
}
