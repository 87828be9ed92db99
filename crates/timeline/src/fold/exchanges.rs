//! HTTP exchanges and their streams: which rows ride on each, and how a stream is resumed.

use smol_str::SmolStr;

use staple_protocol::revision::RESUME_HEADER;

use super::callers::Caller;
use super::rows::{Key, Link, Row};
use super::{At, Reducer};
use crate::{Event, EventKind, Reason, RowKind, Scope, SignInStep, State, excerpt};

const MAX_CAPTION_CHARS: usize = 300;

/// What a row has riding on an exchange.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stake {
    /// Its answer is to come back in it.
    Answer,
    /// It only has to be accepted.
    Delivery,
    /// Its outcome does not depend on it, as with a task's poll.
    Aside,
}

#[derive(Clone, Debug)]
pub struct Exchange {
    pub caller: Caller,
    pub http_method: SmolStr,
    pub path: SmolStr,
    pub in_mcp_session: bool,
    /// It asks for the rest of an interrupted stream.
    pub resumes: bool,
    /// Kept for replays only, whose notes depend on it.
    pub has_credentials: bool,
    /// The scheme and host that the client dialled, kept for OAuth discovery only.
    pub dialled: Option<String>,
    pub rows: Vec<(Key, Stake)>,
    /// Its stream has had an event with an id, so the client can ask for the rest.
    pub resumable: bool,
    pub retry_ms: u64,
}

impl Exchange {
    /// The rows whose outcome depends on it.
    pub fn at_stake(&self) -> impl Iterator<Item = Key> {
        self.rows.iter().filter(|(_, stake)| *stake != Stake::Aside).map(|(key, _)| *key)
    }
}

impl Reducer {
    pub(super) fn exchange_opens(&mut self, at: At<'_>, caller: Caller) {
        let event = at.event;
        let Some(number) = event.exchange else { return };
        let path = event.path.clone().unwrap_or_default();

        let exchange = Exchange {
            caller,
            http_method: event.http_method.clone().unwrap_or_default(),
            in_mcp_session: event.scope.as_ref().is_some_and(Scope::is_mcp_session),
            resumes: event.kind == EventKind::Http && event.headers.get(RESUME_HEADER).is_some(),
            has_credentials: event.replay.is_some() && event.had_credentials(),
            dialled: path.starts_with("/.well-known/oauth-protected").then(|| dialled(event)),
            path,
            rows: Vec::new(),
            resumable: false,
            retry_ms: 0,
        };
        self.exchanges.insert(number, exchange);
    }

    pub(super) fn stake(&mut self, at: At<'_>, key: Key, stake: Stake) {
        if let Some(exchange) = at.event.exchange.and_then(|n| self.exchanges.get_mut(&n)) {
            exchange.rows.push((key, stake));
        }
        self.mind_the_gap(at, key);
    }

    /// Every row that has a part in this event's exchange.
    pub(super) fn staked(&self, at: At<'_>) -> impl Iterator<Item = Key> {
        self.exchange(at).into_iter().flat_map(|exchange| &exchange.rows).map(|(key, _)| *key)
    }

    pub(super) fn pending_in_exchange(&self, at: At<'_>) -> impl Iterator<Item = (Key, &Row)> {
        let rows = self.staked(at).filter_map(|key| Some((key, self.rows.get(key)?)));
        rows.filter(|(_, row)| row.attempt.is_pending())
    }

    /// A request with no MCP payload: a row of its own, unless it resumes a call's stream.
    pub(super) fn plain_request(&mut self, at: At<'_>, caller: &Caller) {
        let event = at.event;
        let resumed = event.headers.get(RESUME_HEADER).map(|id| {
            self.rows.linked(&Link::StreamEvent(event.scope.clone(), id.into())).to_vec()
        });
        let Some(resumed) = resumed.filter(|rows| !rows.is_empty()) else {
            let mut row = Self::new_row(at, 0, caller, RowKind::Http, State::Waiting);
            let (method, path) = (event.http_method.as_deref(), event.path.as_deref());
            row.attempt.detail.sign_in = SignInStep::of(event);
            let caption = match (row.attempt.detail.sign_in, path.unwrap_or("?")) {
                (Some(_), url) => url.split('?').next().unwrap_or(url).into(),
                (None, path) => format!("{} {path}", method.unwrap_or("?")),
            };
            row.attempt.detail.caption = Some(excerpt(&caption, MAX_CAPTION_CHARS));
            let key = self.rows.add(row);
            return self.stake(at, key, Stake::Delivery);
        };
        for key in resumed {
            let Some(mut row) = self.rows.edit(key, at) else { continue };
            let waits = !row.awaited.is_empty() && row.state() != State::Cancelled;
            let state = if waits { State::Waiting } else { row.state() };
            row.give_up(at, state, None);
            drop(row);
            self.stake(at, key, if waits { Stake::Answer } else { Stake::Aside });
        }
        if let Some(exchange) = event.exchange.and_then(|n| self.exchanges.get_mut(&n)) {
            exchange.resumable = true;
        }
    }

    /// Takes in a response's status and headers, before its body.
    pub(super) fn response_begins(&mut self, at: At<'_>) {
        let event = at.event;
        let Some(exchange) = event.exchange.and_then(|n| self.exchanges.get(&n)) else { return };
        for key in exchange.at_stake() {
            let Some(mut row) = self.rows.edit(key, at) else { continue };
            row.attempt.detail.status = event.status;
            if row.attempt.calls("initialize") {
                row.scope.clone_from(&event.scope);
                row.attempt.opened.clone_from(&event.scope);
                self.callers.initialized(at, &exchange.caller);
            }
        }
    }

    pub(super) fn stream_starts(&mut self, at: At<'_>) {
        for key in self.staked(at).collect::<Vec<_>>() {
            match self.rows.edit(key, at) {
                Some(mut row) if row.attempt.detail.kind == RowKind::Http => {
                    row.conclude(at, State::Streaming);
                }
                Some(mut row) => row.attach(at),
                None => {}
            }
        }
    }

    pub(super) fn stream_event(&mut self, at: At<'_>) {
        self.note_stream_position(at);
        let Some(key) = self.staked(at).next() else { return };
        self.rows.attach(key, at);
        let name = at.event.sse.as_ref().and_then(|sse| sse.event.as_deref());
        if let Some(scope) = at.event.scope.clone().filter(|_| name == Some("endpoint")) {
            self.callers.set_opener(scope, key);
            // The POSTs that were refused before this were a client finding its transport.
            let path = self.exchange(at).map(|exchange| exchange.path.clone()).unwrap_or_default();
            for fallback in self.fallbacks.extract_if(.., |fallback| fallback.path == path) {
                if let Some(mut row) = self.rows.edit(fallback.row, at) {
                    row.attempt.detail.state = State::Handled(Reason::LegacyTransport);
                    row.retract(&["wrong_path"]);
                }
            }
        }
    }

    /// Remembers an SSE event's id, by which a client may ask for the rest of the stream.
    pub(super) fn note_stream_position(&mut self, at: At<'_>) {
        let event = at.event;
        let exchange = event.exchange.and_then(|number| self.exchanges.get_mut(&number));
        let Some((exchange, sse)) = exchange.zip(event.sse.as_ref()) else { return };
        exchange.retry_ms = sse.retry_ms.unwrap_or(exchange.retry_ms);
        let Some(id) = &sse.id else { return };
        exchange.resumable = true;
        for (key, _) in exchange.rows.iter().filter(|(_, stake)| *stake != Stake::Delivery) {
            self.rows.link(*key, Link::StreamEvent(event.scope.clone(), id.into()));
        }
    }
}

/// The origin that the client of a request believes it is talking to.
fn dialled(request: &Event) -> String {
    let header = |name| request.headers.get(name);
    let host = header("x-forwarded-host").or(header("host")).unwrap_or_default();
    format!("{}://{host}", header("x-forwarded-proto").unwrap_or("http"))
}
