//! Folding one run's events into attempts.
//!
//! A response is looked for among the requests of its own HTTP exchange first, and only then by
//! id within its scope, because real clients reuse ids. The modules each take one kind of event.

mod answers;
mod callers;
mod calls;
mod endings;
mod exchanges;
mod inspection;
mod lifetime;
mod output;
mod rows;
mod tasks;

use foldhash::HashMap;
use smol_str::SmolStr;
use staple_protocol::{Json, Message, Payload};

use crate::inspect::catalog::Catalogs;
use crate::{Attempt, Event, EventKind, Note, RowKind, Scope, State};
use callers::{Caller, Callers};
use exchanges::Exchange;
use rows::{Key, Row, Rows};

pub use rows::RowChange;

/// Pairing within one exchange takes quadratic time, so a longer batch ends in one opaque row.
const MAX_BATCH_ROWS: u32 = 1_000;

/// Takes the events of one run, in order, and gives the attempts that they change.
///
/// It holds the attempts that are pending and a fixed number of finished ones, however long the
/// run is.
#[derive(Clone, Default)]
pub struct Reducer {
    rows: Rows,
    callers: Callers,
    catalogs: Catalogs,
    exchanges: HashMap<u64, Exchange>,
    /// The capabilities that the server last advertised.
    advertised: Vec<String>,
    /// Refusals that are benign only if the client then finds another way in.
    fallbacks: Vec<Fallback>,
    /// Some requests went unrecorded or unread, so an unmatched answer is no surprise.
    has_gaps: bool,
    /// The offset of the last event that was dropped.
    gap_ends_us: Option<u64>,
}

#[derive(Clone)]
struct Fallback {
    row: Key,
    path: SmolStr,
    /// The offset by which the client should have.
    deadline_us: u64,
}

/// The event being folded.
#[derive(Clone, Copy)]
struct At<'a> {
    seq: u64,
    event: &'a Event,
}

impl Reducer {
    pub fn push(&mut self, seq: u64, event: &Event) {
        let at = At { seq, event };
        if event.status.is_some() {
            self.response_begins(at);
        }
        match event.kind {
            EventKind::Message | EventKind::Http => self.payload(at),
            EventKind::StreamStart => self.stream_starts(at),
            EventKind::StreamEvent => self.stream_event(at),
            EventKind::End => self.exchange_ends(at),
            EventKind::Stderr => self.stderr(at),
            EventKind::Exit => self.process_exits(at),
            EventKind::Drop => self.events_dropped(at),
            EventKind::Handshake => self.callers.recall(at),
            EventKind::ToolList => Json::parse(&event.body)
                .into_iter()
                .for_each(|listing| self.catalogs.recall(listing)),
            EventKind::Timeout => self.expire(at),
            EventKind::RunEnd => self.run_ends(at),
        }
        self.rows.forget_old();
    }

    /// The attempts that have changed since the last call, in timeline order.
    pub fn take_changes(&mut self) -> Vec<RowChange> {
        self.rows.take_changes()
    }

    /// Whether the client of this scope is known. If not, a `handshake` event can introduce it.
    pub fn knows(&self, scope: &Scope) -> bool {
        self.callers.knows(scope)
    }

    /// The name of the client that opened the latest exchange.
    pub fn latest_client(&self) -> Option<&SmolStr> {
        self.callers.latest()
    }

    fn payload(&mut self, at: At<'_>) {
        let event = at.event;
        let is_message = event.kind == EventKind::Message;
        let payload = if is_message { Payload::parse(&event.body) } else { Payload::Opaque };
        let messages = payload.messages();
        let caller = self.caller(at, messages);
        if event.http_method.is_some() {
            self.exchange_opens(at, caller.clone());
        }
        self.note_stream_position(at);
        let mut has_overflowed = false;
        for (part, message) in (0..).zip(messages) {
            if part >= MAX_BATCH_ROWS {
                // Answers come in any order, so one this far down may still be a row's.
                let is_paired = message.is_response() && self.answer_awaited(at, message);
                if !is_paired && !std::mem::replace(&mut has_overflowed, true) {
                    self.unreadable(at, part, &caller, Note::long_batch(MAX_BATCH_ROWS));
                }
            } else if message.is_response() {
                self.answer(at, part, message, &caller);
            } else if message.json.is_too_deep() {
                self.unreadable(at, part, &caller, Note::too_deep());
            } else if message.is_request() {
                self.request(at, part, message, &caller);
            } else {
                self.notification(at, part, message, &caller);
            }
        }
        if event.status.is_some() {
            self.exchange_ends(at);
        } else if let Some(fault) = event.fault.as_deref().filter(|_| event.exchange.is_none()) {
            self.refused_without_exchange(at, fault);
        } else if !is_message {
            self.plain_request(at, &caller);
        } else if messages.is_empty() {
            self.not_mcp(at, &caller);
        }
    }

    /// The client at the other end of this event.
    fn caller(&mut self, at: At<'_>, messages: &[Message<'_>]) -> Caller {
        // An HTTP+SSE stream is opened before its client has given a name.
        let is_named_later = at
            .event
            .scope
            .as_ref()
            .is_some_and(|scope| scope.is_legacy_stream() && self.knows(scope));
        match self.exchange(at) {
            Some(exchange) if at.event.http_method.is_none() && !is_named_later => {
                exchange.caller.clone()
            }
            _ => self.callers.identify(at, messages.first()),
        }
    }

    fn exchange(&self, at: At<'_>) -> Option<&Exchange> {
        self.exchanges.get(&at.event.exchange?)
    }

    /// A row that begins with this event.
    fn new_row(at: At<'_>, part: u32, caller: &Caller, kind: RowKind, state: State) -> Row {
        let event = at.event;
        let mut attempt = Attempt {
            seq: at.seq,
            part,
            revision: at.seq,
            time: event.time,
            run: event.run.clone(),
            origin: event.origin,
            client: caller.name.clone(),
            ..Attempt::default()
        };
        let detail = &mut attempt.detail;
        (detail.kind, detail.state, detail.direction) = (kind, state, event.direction);
        (detail.exchange, detail.handshake) = (event.exchange, caller.handshake);
        (detail.replay, detail.cut) = (event.replay.clone(), event.cut);
        if let Some(replay) = &event.replay {
            detail.notes.extend(replay.missing_credentials.then(Note::no_credentials));
            detail.notes.extend(replay.other_caller.map(Note::other_caller));
        }
        Row::new(attempt, event)
    }
}
