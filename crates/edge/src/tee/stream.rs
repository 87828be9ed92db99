//! Copying an event stream: an event for each of its events, as they pass.

use std::io::{self, Write};
use std::sync::Arc;

use parking_lot::Mutex;
use staple_protocol::coding::{self, WriteFn};
use staple_protocol::lines::Capped;
use staple_protocol::sse::{SseEvent, SseParser};
use staple_timeline::{Direction, Event, EventKind, Fault, FaultCode, Scope, SseFields};
use tokio::sync::{mpsc, watch};

use super::Tap;
use crate::Sink;
use crate::sink::Reservation;

pub enum StreamCopy {
    Plain(Box<Framer>),
    /// Decoding can be slow, so it happens away from the forwarding path.
    Encoded(Sink, mpsc::UnboundedSender<Queued>),
}

/// The sink is unsettled until the piece has been dealt with.
type Queued = (Piece, watch::Receiver<()>);

pub enum Piece {
    Bytes(Vec<u8>, Reservation),
    /// There was no room for some bytes, and nothing after them can be decoded.
    Gap,
    End(Option<Fault>),
}

impl StreamCopy {
    pub fn begin(head: Event, tap: Tap) -> Self {
        let coding = head.headers.get("content-encoding").filter(|name| coding::is_encoded(name));
        let coding = coding.map(str::to_owned);
        tap.record(Event { kind: EventKind::StreamStart, ..head }, Capped::default());
        let sink = tap.sink.clone();
        let parser = SseParser::new(sink.limits().message);
        let framer = Framer { parser, reservation: sink.reservation(), tap };
        let Some(coding) = coding else { return Self::Plain(Box::new(framer)) };
        let (pieces, received) = mpsc::unbounded_channel();
        tokio::spawn(decode(coding, received, framer));
        Self::Encoded(sink, pieces)
    }

    pub fn extend(&mut self, bytes: &[u8]) {
        match self {
            Self::Plain(framer) => framer.extend(bytes),
            Self::Encoded(sink, pieces) => {
                let mut reservation = sink.reservation();
                let fits = reservation.resize(bytes.len());
                let piece =
                    if fits { Piece::Bytes(bytes.to_vec(), reservation) } else { Piece::Gap };
                // Its events can no longer be told apart, so each piece counts as one.
                if pieces.send((piece, sink.unsettled())).is_err() || !fits {
                    sink.count_dropped();
                }
            }
        }
    }

    pub fn finish(self, fault: Option<Fault>) {
        match self {
            Self::Plain(mut framer) => framer.finish(fault),
            Self::Encoded(sink, pieces) => drop(pieces.send((Piece::End(fault), sink.unsettled()))),
        }
    }
}

pub struct Framer {
    parser: SseParser,
    /// Room for the event that is part of the way in.
    reservation: Reservation,
    tap: Tap,
}

impl Framer {
    fn extend(&mut self, bytes: &[u8]) {
        let Self { parser, reservation, tap } = self;
        reservation.resize(0);
        parser.push(bytes, |event| record(tap, event, false));
        if !reservation.resize(parser.held()) {
            parser.shed();
        }
    }

    fn finish(&mut self, fault: Option<Fault>) {
        self.reservation.resize(0);
        if let Some(event) = self.parser.finish() {
            record(&mut self.tap, event, true);
        }
        self.tap.end(fault);
    }
}

/// An unfinished event is kept, but is no message: clients discard it.
fn record(tap: &mut Tap, sse: SseEvent, unfinished: bool) {
    if sse.endpoint().is_some() && tap.scope.is_none() {
        tap.scope = tap.exchange.map(|exchange| Scope::legacy_stream(tap.sink.run(), exchange));
    }
    let is_message = sse.is_message() && tap.kind == EventKind::Message && !unfinished;
    let kind = if is_message { EventKind::Message } else { EventKind::StreamEvent };
    let fields = SseFields { event: sse.name, id: sse.id, retry_ms: sse.retry_ms };
    let fields = (fields != SseFields::default()).then(|| Box::new(fields));
    tap.record(Event { sse: fields, ..tap.event(kind, Direction::ToClient) }, sse.data);
}

async fn decode(coding: String, mut pieces: mpsc::UnboundedReceiver<Queued>, framer: Framer) {
    let limit = framer.tap.sink.limits().message;
    // The framer, and how much the current piece has decoded to.
    let shared = Arc::new(Mutex::new((framer, 0)));
    let output = WriteFn({
        let shared = shared.clone();
        move |bytes: &[u8]| {
            let (framer, decoded) = &mut *shared.lock();
            framer.extend(bytes);
            *decoded += bytes.len();
            if *decoded > limit { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(()) }
        }
    });
    let mut decoder = coding::decoder(&coding, output);
    let (fault, _unsettled) = loop {
        let (piece, unsettled) = pieces.recv().await.unzip();
        match (piece, decoder) {
            (Some(Piece::Bytes(bytes, _held)), Ok(mut open)) => {
                shared.lock().1 = 0;
                let write =
                    move || open.write_all(&bytes).and_then(|()| open.flush()).map(|()| open);
                decoder =
                    tokio::task::spawn_blocking(write).await.map_err(io::Error::other).flatten();
            }
            (_, Err(cause)) if cause.kind() == io::ErrorKind::FileTooLarge => {
                let (Framer { parser, tap, .. }, _) = &mut *shared.lock();
                let start = parser.finish().unwrap_or_default();
                let data = Capped { cut: true, ..start.data };
                record(tap, SseEvent { data, ..start }, false);
                break (None, unsettled);
            }
            (_, Err(cause)) => {
                let message =
                    format!("The stream is labelled {coding}, but does not decode: {cause}.");
                break (Some(Fault::new(FaultCode::Undecodable, message)), unsettled);
            }
            (Some(Piece::End(fault)), _) => break (fault, unsettled),
            (Some(Piece::Gap) | None, _) => {
                // The stream has not ended, only our view of it.
                shared.lock().0.tap.is_open = false;
                return;
            }
        }
    };
    shared.lock().0.finish(fault);
}
