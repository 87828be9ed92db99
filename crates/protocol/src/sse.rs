//! Server-sent events: a push parser that keeps bytes as they are, and a writer.

use crate::BOM;
use crate::lines::Capped;

/// The longest field name, event name, id or retry time that is kept.
const FIELD_LIMIT: usize = 4096;

/// One event. It may have no data: a priming event carries only an id.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SseEvent {
    /// The event's type, unless it is the default, `message`.
    pub name: Option<String>,
    pub id: Option<String>,
    pub retry_ms: Option<u64>,
    pub data: Capped,
}

impl SseEvent {
    /// Whether this event is where a JSON-RPC message belongs.
    pub fn is_message(&self) -> bool {
        self.name.is_none() && self.data != Capped::default()
    }

    /// The URL that an HTTP+SSE server wants its messages posted to.
    pub fn endpoint(&self) -> Option<&str> {
        match self.name.as_deref() {
            Some("endpoint") => str::from_utf8(&self.data.bytes).ok().map(str::trim),
            _ => None,
        }
    }
}

/// Whether a `Content-Type` names an event stream.
pub fn is_event_stream(content_type: &[u8]) -> bool {
    let essence = content_type.split(|byte| *byte == b';').next().unwrap_or_default();
    essence.trim_ascii().eq_ignore_ascii_case(b"text/event-stream")
}

/// The event that carries a message of one line.
pub fn frame(message: &str) -> String {
    format!("event: message\ndata: {message}\n\n")
}

/// Where in a line the parser stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Position {
    Name,
    /// Just past the colon, where one space is skipped.
    ValueStart,
    Value,
}

/// Splits a byte stream into events, wherever its chunks happen to end.
#[derive(Debug)]
pub struct SseParser {
    limit: usize,
    event: SseEvent,
    has_data: bool,
    position: Position,
    name: Capped,
    /// The value of any field but `data`, whose bytes go straight into the event.
    value: Capped,
    first_line: bool,
    after_carriage_return: bool,
}

impl SseParser {
    /// Data longer than `limit` bytes is cut there.
    pub fn new(limit: usize) -> Self {
        Self {
            limit,
            event: SseEvent::default(),
            has_data: false,
            position: Position::Name,
            name: Capped::default(),
            value: Capped::default(),
            first_line: true,
            after_carriage_return: false,
        }
    }

    pub fn push(&mut self, mut chunk: &[u8], mut each: impl FnMut(SseEvent)) {
        while let Some((&first, rest)) = chunk.split_first() {
            let follows_return = std::mem::replace(&mut self.after_carriage_return, first == b'\r');
            match first {
                b'\n' if follows_return => chunk = rest,
                b'\n' | b'\r' => {
                    self.end_line(&mut each);
                    chunk = rest;
                }
                _ => {
                    let end = memchr::memchr2(b'\n', b'\r', chunk).unwrap_or(chunk.len());
                    self.continue_line(&chunk[..end]);
                    chunk = &chunk[end..];
                }
            }
        }
    }

    /// How many bytes of an unfinished event are held.
    pub fn held(&self) -> usize {
        self.event.data.bytes.len()
    }

    /// Gives up the data of the unfinished event, which then comes out empty and cut.
    pub fn shed(&mut self) {
        self.event.data.shed();
    }

    /// The event that the stream ended in the middle of. Clients never see such an event.
    pub fn finish(&mut self) -> Option<SseEvent> {
        Some(std::mem::take(&mut self.event)).filter(SseEvent::is_message)
    }

    fn continue_line(&mut self, mut piece: &[u8]) {
        if self.position == Position::Name {
            let Some(colon) = memchr::memchr(b':', piece) else {
                return self.name.extend(piece, FIELD_LIMIT);
            };
            self.name.extend(&piece[..colon], FIELD_LIMIT);
            self.start_value();
            piece = &piece[colon + 1..];
        }
        if self.position == Position::ValueStart && !piece.is_empty() {
            piece = piece.strip_prefix(b" ").unwrap_or(piece);
            self.position = Position::Value;
        }
        if self.field() == b"data" {
            self.event.data.extend(piece, self.limit);
        } else {
            self.value.extend(piece, FIELD_LIMIT);
        }
    }

    fn field(&self) -> &[u8] {
        let name = self.name.bytes.as_slice();
        if self.first_line { name.strip_prefix(BOM).unwrap_or(name) } else { name }
    }

    fn start_value(&mut self) {
        self.position = Position::ValueStart;
        if self.field() == b"data" && std::mem::replace(&mut self.has_data, true) {
            self.event.data.extend(b"\n", self.limit);
        }
    }

    fn end_line(&mut self, each: &mut impl FnMut(SseEvent)) {
        if self.position == Position::Name && self.field().is_empty() {
            self.has_data = false;
            let event = std::mem::take(&mut self.event);
            if event != SseEvent::default() {
                each(event);
            }
        } else if self.position == Position::Name {
            self.start_value();
        }
        let value = String::from_utf8_lossy(&self.value.bytes);
        match self.field() {
            b"event" if value.is_empty() || value == "message" => self.event.name = None,
            b"event" => self.event.name = Some(value.into()),
            b"id" => self.event.id = Some(value.into()),
            b"retry" => self.event.retry_ms = value.parse().ok(),
            _ => {}
        }
        for part in [&mut self.name, &mut self.value] {
            part.bytes.clear();
            part.cut = false;
        }
        self.position = Position::Name;
        self.first_line = false;
    }
}
