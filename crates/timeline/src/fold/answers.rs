//! Responses: finding the request that each one answers, and what it says of the outcome.

use staple_protocol::revision::Progress;
use staple_protocol::{Json, Message, RequestId, Shape};

use super::callers::Caller;
use super::calls::round_state;
use super::exchanges::Stake;
use super::lifetime::{FALLBACK_WAIT_US, USER_WAIT_US};
use super::rows::{Key, Link, Role};
use super::{At, Fallback, Reducer};
use crate::judge::Rejection;
use crate::{Direction, Note, Reason, RowKind, State};

impl Reducer {
    pub(super) fn answer(&mut self, at: At<'_>, part: u32, message: &Message, caller: &Caller) {
        if self.answer_awaited(at, message) {
            return;
        }
        if let Some(key) = message.request_id().and_then(|id| self.repeated(at, id)) {
            self.rows.attach(key, at);
        } else if !self.rejects_unnamed(at, message) {
            let state =
                if self.has_gaps { State::Handled(Reason::NotRecorded) } else { State::Unmatched };
            let mut row = Self::new_row(at, part, caller, RowKind::Orphan, state);
            if let Shape::Error(error) = message.shape {
                row.set_error(&error_text(error));
            }
            self.rows.add(row);
            if let Some(id) = message.id.filter(|_| !self.has_gaps) {
                self.suspect_wrong_id(at, id);
            }
        }
    }

    /// Gives a response to the row that awaits it, and says whether there was one.
    pub(super) fn answer_awaited(&mut self, at: At<'_>, message: &Message) -> bool {
        let claimed = message.request_id().and_then(|id| self.claim(at, &id));
        let Some((key, role)) = claimed else { return false };
        self.answer_row(at, key, role, message);
        true
    }

    /// Finds the row that awaits this id, and takes the id off its list.
    fn claim(&mut self, at: At<'_>, id: &RequestId) -> Option<(Key, Role)> {
        let event = at.event;
        let asked = event.direction.reverse();
        let awaits = |key: &Key| {
            let row = self.rows.get(*key);
            row.is_some_and(|row| row.awaits(id) && row.attempt.detail.direction == asked)
        };
        let in_closed_exchange = || {
            let closed = event.exchange.filter(|_| self.exchange(at).is_none())?;
            let mut finished = self.rows.recently_finished();
            finished
                .find(|(key, row)| row.attempt.detail.exchange == Some(closed) && awaits(key))
                .map(|(key, _)| key)
        };
        let key = self.staked(at).find(awaits).or_else(in_closed_exchange).or_else(|| {
            let linked = self.rows.linked(&Link::Request(event.scope.clone(), asked, id.clone()));
            let candidates = linked.iter().copied().filter(awaits);
            // An id that is used again is more likely answered for its new use than its cancelled
            // one.
            candidates.min_by_key(|key| self.rows.get(*key).map(|row| !row.attempt.is_pending()))
        })?;
        let mut row = self.rows.edit(key, at)?;
        let place = row.awaited.iter().position(|(awaited, _)| awaited == id)?;
        Some((key, row.awaited.remove(place).1))
    }

    /// The row whose answer a resumed stream delivers a second time.
    fn repeated(&self, at: At<'_>, id: RequestId) -> Option<Key> {
        self.exchange(at).filter(|exchange| exchange.resumes)?;
        let link = Link::Request(at.event.scope.clone(), Direction::ToServer, id);
        self.rows.linked(&link).last().copied()
    }

    /// Files an error that names no request, or the wrong one, under whatever drew it.
    fn rejects_unnamed(&mut self, at: At<'_>, message: &Message) -> bool {
        let Shape::Error(error) = message.shape else { return self.answers_unread(at) };
        let refused = at.event.status.is_some_and(|status| status >= 400);
        let mut drew_it: Vec<_> = match self.exchange(at) {
            Some(_) if at.event.direction == Direction::ToServer => Vec::new(),
            Some(exchange) if refused || message.id.is_none() => exchange.at_stake().collect(),
            _ => Vec::new(),
        };
        if drew_it.is_empty() && message.id.is_none() {
            let latest = self.rows.latest().filter(|(_, row)| {
                let detail = &row.attempt.detail;
                detail.kind == RowKind::Opaque && detail.direction != at.event.direction
            });
            drew_it.extend(latest.map(|(key, _)| key));
        }
        for key in &drew_it {
            self.reject(at, *key, Some(error));
        }
        // A rejection of an exchange that has no row of its own, such as a task's poll.
        let aside = self.staked(at).next().filter(|_| drew_it.is_empty() && refused);
        aside.inspect(|key| self.rows.attach(*key, at)).is_some() || !drew_it.is_empty()
    }

    /// A result in the exchange of a request that could not be read is that request's.
    fn answers_unread(&self, at: At<'_>) -> bool {
        let mut pending = self.pending_in_exchange(at);
        at.event.status.is_some()
            && pending.any(|(_, row)| row.attempt.detail.kind != RowKind::Request)
    }

    fn answer_row(&mut self, at: At<'_>, key: Key, role: Role, message: &Message) {
        let Some(row) = self.rows.get(key) else { return };
        let (parent, state) = (row.parent, row.state());
        // An answer that went down no stream never reached a client that had hung up.
        let too_late =
            state == State::Cancelled || state == State::HungUp && self.exchange(at).is_none();
        if let Some(parent) = parent {
            self.rows.attach(parent, at);
        }
        if at.event.direction == Direction::ToServer {
            self.stake(at, key, Stake::Delivery);
        }
        match message.shape {
            // This is the error that the edge sends in a dead child's stead.
            _ if state == State::Exited => self.rows.attach(key, at),
            _ if too_late => {
                let Some(mut row) = self.rows.edit(key, at) else { return };
                row.attach(at);
                if role == Role::Main && message.result().is_some() {
                    row.note(Note::late_answer());
                }
            }
            _ if message.json.is_too_deep() => self.conclude_unread(at, key, Note::too_deep()),
            Shape::Result(task) if role == Role::TaskStatus => self.task_status(at, key, task),
            Shape::Error(_) if role == Role::TaskStatus && !self.is_pending(key) => {
                self.rows.attach(key, at);
            }
            Shape::Result(result) => self.succeed(at, key, result, message.has_version),
            Shape::Error(error) => self.reject(at, key, Some(error)),
            Shape::Call { .. } => {}
        }
    }

    pub(super) fn is_pending(&self, key: Key) -> bool {
        self.rows.get(key).is_some_and(|row| row.attempt.is_pending())
    }

    pub(super) fn conclude_unread(&mut self, at: At<'_>, key: Key, why: Note) {
        if let Some(mut row) = self.rows.edit(key, at) {
            row.awaited.clear();
            row.conclude(at, State::Unread);
            row.note(why);
        }
    }

    pub(super) fn succeed(&mut self, at: At<'_>, key: Key, result: Json<'_>, is_json_rpc: bool) {
        self.fallbacks.clear();
        let Some(mut row) = self.rows.edit(key, at) else { return };
        // A wait that was given up on is not, after all, the last word.
        row.retract(&["answer_not_recorded", "connection_lost", "never_resumed", "no_answer"]);
        match Progress::of(result) {
            Progress::Complete { is_error } => {
                row.conclude(at, if is_error { State::ToolError } else { State::Answered });
                if is_error {
                    row.set_error(&tool_error_text(result));
                }
            }
            Progress::InputRequired { state } => {
                row.give_up(at, State::AwaitingInput, None);
                row.round_state = state.map(round_state);
                row.deadline_us = Some(at.event.offset_us.saturating_add(USER_WAIT_US));
                return;
            }
            Progress::Task { id } => {
                let task = Link::Task(row.scope.clone(), id.into());
                drop(row);
                self.rows.link(key, task);
                return self.task_status(at, key, result.get("task").unwrap_or(result));
            }
        }
        match row.attempt.method.as_deref() {
            Some("tools/list") => {
                row.attempt.detail.count =
                    result.get("tools").map(|all| all.elements().len() as u64);
            }
            Some("initialize" | "server/discover") => {
                let capabilities =
                    result.get("capabilities").map(Json::members).unwrap_or_default();
                self.advertised = capabilities.into_iter().map(|(name, _)| name.into()).collect();
            }
            Some("elicitation/create")
                if result.get("action").and_then(Json::as_str).is_some_and(|a| a != "accept") =>
            {
                row.attempt.detail.state = State::Declined;
            }
            _ => {}
        }
        drop(row);
        self.inspect_result(at, key, result, is_json_rpc);
    }

    /// Concludes a row with an error: a JSON-RPC one, or just this event's HTTP status.
    pub(super) fn reject(&mut self, at: At<'_>, key: Key, error: Option<Json<'_>>) {
        let event = at.event;
        let exchange = event.exchange.and_then(|number| self.exchanges.get(&number));
        let said = error.map_or_else(|| page_text(&event.body), error_text);
        let rejection = Rejection {
            said: &said,
            status: event.status,
            code: error.map(|error| error.get("code").and_then(Json::as_i64).unwrap_or_default()),
            challenge: event.headers.get("www-authenticate"),
            http_method: exchange.map_or("", |exchange| &exchange.http_method),
            path: exchange.map_or("", |exchange| &exchange.path),
            in_mcp_session: exchange.is_some_and(|exchange| exchange.in_mcp_session),
            advertised: &self.advertised,
        };
        let Some(mut row) = self.rows.edit(key, at) else { return };
        let (state, note) = rejection.judge(&row.attempt);
        row.conclude(at, state);
        row.awaited.clear();
        row.set_error(&said);
        row.note(note);
        if event.status == Some(401) {
            let replay = row.attempt.detail.replay.as_ref();
            let had_none = replay.is_some() && exchange.is_some_and(|e| !e.has_credentials);
            row.note(had_none.then(Note::no_credentials));
        }
        let falls_back = rejection.invites_legacy_transport(&row.attempt)
            || state == State::Handled(Reason::OtherVersion)
            || state == State::Declined && row.attempt.calls("server/discover");
        // On stdio the next try may be in another process, where this run cannot see it.
        if let Some(exchange) = exchange.filter(|_| falls_back) {
            let deadline_us = event.offset_us.saturating_add(FALLBACK_WAIT_US);
            self.fallbacks.push(Fallback { row: key, path: exchange.path.clone(), deadline_us });
        }
    }
}

pub(super) fn error_text(error: Json<'_>) -> String {
    let [code, message] = error.pick(["code", "message"]);
    let message = message.unwrap_or(error);
    let message = message.as_str().unwrap_or(message.text().into());
    code.map_or_else(|| message.to_string(), |code| format!("{message} ({code})"))
}

fn tool_error_text(result: Json<'_>) -> String {
    let content = result.get("content").map(Json::elements).unwrap_or_default();
    content.into_iter().find_map(|block| block.get("text")?.as_str()).unwrap_or_default().into()
}

/// The start of an error response's body, unless it is markup or not text.
pub(super) fn page_text(body: &[u8]) -> String {
    let start = String::from_utf8_lossy(&body[..body.len().min(2048)]);
    if start.trim_start().starts_with('<') || start.contains('\0') {
        String::new()
    } else {
        start.into()
    }
}
