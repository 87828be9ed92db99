//! Requests and notifications: each begins a row, or joins the row of the call it belongs to.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use smol_str::SmolStr;
use staple_protocol::revision::META_VERSION;
use staple_protocol::{Json, Message, RequestId};

use super::callers::Caller;
use super::exchanges::Stake;
use super::rows::{Key, Link, Role, Row};
use super::{At, Reducer};
use crate::{Direction, Outcome, RowKind, State, excerpt};

const MAX_NAME_CHARS: usize = 200;

impl Reducer {
    pub(super) fn request(&mut self, at: At<'_>, part: u32, message: &Message, caller: &Caller) {
        let Some(id) = message.request_id() else { return };
        let [name, arguments, meta, task, state, responses, cursor] = message.params().pick([
            "name",
            "arguments",
            "_meta",
            "taskId",
            "requestState",
            "inputResponses",
            "cursor",
        ]);
        let mut row = Self::new_row(at, part, caller, RowKind::Request, State::Waiting);
        row.attempt.method = message.method().map(shortened);
        if row.attempt.calls("tools/call") {
            row.attempt.tool = name.and_then(Json::as_str).as_deref().map(shortened);
        }
        row.attempt.opened = row.scope.clone().filter(|_| row.attempt.calls("initialize"));
        row.arguments = FixedState::default().hash_one(arguments.map(Json::text));
        row.round_state = state.map(round_state);
        row.cursor = cursor.and_then(Json::as_str).map(Into::into);
        let [token, version] =
            meta.map_or([None; 2], |meta| meta.pick(["progressToken", META_VERSION]));
        (row.progress_token, row.is_modern) = (token.map(RequestId::new), version.is_some());

        let earlier_round = state.or(responses).and_then(|_| self.earlier_round(&row));
        let (key, role) = if let Some(poll) = self.task_polled(at, message, task) {
            poll
        } else if let Some((key, mut first)) =
            earlier_round.and_then(|key| Some((key, self.rows.edit(key, at)?)))
        {
            first.give_up(at, State::Waiting, None);
            first.progress_token = row.progress_token;
            (key, Role::Main)
        } else {
            self.inspect_request(at, &mut row, message, arguments);
            (self.begin_request(at, row), Role::Main)
        };
        self.await_response(at, key, id, role);
    }

    fn begin_request(&mut self, at: At<'_>, mut row: Row) -> Key {
        if row.attempt.calls("initialize") {
            // The client has tried another way, and this row will tell how that went.
            let rows = &self.rows;
            self.fallbacks.retain(|fallback| {
                rows.get(fallback.row).is_some_and(|row| row.attempt.outcome() == Outcome::Failed)
            });
        }
        if at.event.direction == Direction::ToClient {
            row.parent = self.call_in_flight(at);
            if let Some(parent) = row.parent {
                self.rows.attach(parent, at);
            }
        } else if row.attempt.calls("initialize")
            && let Some(opener) = row.scope.as_ref().and_then(|scope| self.callers.opener(scope))
            && let Some(mut opener) = self.rows.edit(opener, at)
        {
            opener.attempt.client.clone_from(&row.attempt.client);
        }
        self.rows.add(row)
    }

    fn await_response(&mut self, at: At<'_>, key: Key, id: RequestId, role: Role) {
        let event = at.event;
        // Without a scope, the answer to a client's request can only come in the same exchange.
        if event.scope.is_some() || event.direction == Direction::ToClient {
            self.rows.link(key, Link::Request(event.scope.clone(), event.direction, id.clone()));
        }
        if let Some(mut row) = self.rows.edit(key, at) {
            row.awaited.push((id, role));
        }
        if event.direction == Direction::ToServer {
            self.stake(at, key, if role == Role::Main { Stake::Answer } else { Stake::Aside });
        }
    }

    /// The call that asked for input, of which this request is the next round.
    fn earlier_round(&self, next: &Row) -> Option<Key> {
        let candidates = || {
            self.rows.pending().filter(|(_, row)| {
                row.state() == State::AwaitingInput
                    && row.round_state == next.round_state
                    && row.attempt.origin == next.attempt.origin
                    && row.attempt.client == next.attempt.client
                    && (&row.attempt.method, &row.attempt.tool)
                        == (&next.attempt.method, &next.attempt.tool)
            })
        };
        let same_arguments = candidates().rfind(|(_, row)| row.arguments == next.arguments);
        let same_state = || candidates().next_back().filter(|_| next.round_state.is_some());
        same_arguments.or_else(same_state).map(|(key, _)| key)
    }

    pub(super) fn notification(&mut self, at: At<'_>, part: u32, message: &Message, by: &Caller) {
        let params = message.params();
        let from_server = at.event.direction == Direction::ToClient;
        let owner = match message.method().unwrap_or_default() {
            "notifications/progress" => self.progress_owner(at, params),
            "notifications/message" if from_server => self.call_in_flight(at),
            "notifications/cancelled" => self.cancel(at, params, by),
            "notifications/subscriptions/acknowledged" => self.subscription_begins(at),
            "notifications/tasks" | "notifications/tasks/status" => self.task_pushed(at, params),
            "notifications/tools/list_changed" => {
                self.catalogs.forget();
                None
            }
            _ => None,
        };
        if let Some(owner) = owner {
            return self.rows.attach(owner, at);
        }
        // Over HTTP a client's notification can still be rejected.
        let posted = at.event.http_method.is_some();
        let state = if posted { State::Waiting } else { State::Delivered };
        let mut row = Self::new_row(at, part, by, RowKind::Notification, state);
        row.attempt.method = message.method().map(shortened);
        let key = self.rows.add(row);
        if posted {
            self.stake(at, key, Stake::Delivery);
        }
    }

    /// The client's call that output from the server most likely belongs to.
    pub(super) fn call_in_flight(&self, at: At<'_>) -> Option<Key> {
        let in_exchange = self.pending_in_exchange(at).next().map(|(key, _)| key);
        in_exchange.or_else(|| {
            let scope = at.event.scope.as_ref()?;
            let mut pending = self.rows.pending();
            let found = pending.rfind(|(_, row)| {
                row.scope.as_ref() == Some(scope) && row.attempt.is_client_request()
            });
            found.map(|(key, _)| key)
        })
    }

    fn progress_owner(&self, at: At<'_>, params: Json<'_>) -> Option<Key> {
        let token = Some(RequestId::new(params.get("progressToken")?));
        let event = at.event;
        let reports_on = |row: &Row| {
            row.progress_token == token && row.attempt.detail.direction != event.direction
        };
        let in_exchange = self.pending_in_exchange(at).find(|(_, row)| reports_on(row));
        // Progress can trail the result by a moment, or go on after a cancellation.
        let mut in_scope = self.rows.pending().chain(self.rows.recently_finished());
        let found = in_exchange.or_else(|| {
            in_scope
                .find(|(_, row)| row.scope.is_some() && row.scope == event.scope && reports_on(row))
        });
        found.map(|(key, _)| key)
    }

    fn cancel(&mut self, at: At<'_>, params: Json<'_>, by: &Caller) -> Option<Key> {
        let id = RequestId::new(params.get("requestId")?);
        let event = at.event;
        let names = |row: &Row| {
            row.awaits(&id)
                && row.scope == event.scope
                && row.attempt.detail.direction == event.direction
                && (row.scope.is_some() || row.attempt.client == by.name)
        };
        // A client may hang up first and say why afterwards.
        let hung_up = self.rows.recently_finished().filter(|(_, row)| row.state() == State::HungUp);
        let (key, _) = self.rows.pending().chain(hung_up).find(|(_, row)| names(row))?;
        let mut row = self.rows.edit(key, at)?;
        row.give_up(at, State::Cancelled, None);
        row.set_error(&params.get("reason").and_then(Json::as_str).unwrap_or_default());
        Some(key)
    }

    /// A subscription has done its job once it is acknowledged, although it stays open.
    fn subscription_begins(&mut self, at: At<'_>) -> Option<Key> {
        let listens = |(_, row): &(Key, &Row)| row.attempt.calls("subscriptions/listen");
        let in_exchange = self.pending_in_exchange(at).find(listens);
        let in_scope =
            || self.rows.pending().filter(listens).find(|(_, row)| row.scope == at.event.scope);
        let (key, _) = in_exchange.or_else(in_scope)?;
        self.rows.edit(key, at)?.conclude(at, State::Streaming);
        Some(key)
    }
}

/// A `requestState` by its value, however it was escaped.
pub(super) fn round_state(state: Json<'_>) -> u64 {
    FixedState::default().hash_one(state.as_str().unwrap_or(state.text().into()))
}

pub(super) fn shortened(name: &str) -> SmolStr {
    if name.len() <= MAX_NAME_CHARS { name.into() } else { excerpt(name, MAX_NAME_CHARS).into() }
}
