//! What is not a message: stray bytes, stderr and a child's exit.

use super::Reducer;
use super::at::At;
use super::exchanges::Expects;
use super::known_clients::Client;
use super::rows::{Key, MAX_RELATED, Row};
use crate::{Direction, Note, RowKind, Scope, State, excerpt};

/// stdout and stderr are separate pipes, so a line written before a result can be read after it.
const STDERR_LAG_US: u64 = 20_000;
/// An HTTP server may log an error after it has answered, and its output arrives separately.
const OUTPUT_LAG_US: u64 = 250_000;
/// How many of the calls in flight a line of an HTTP server's output is filed under.
const MAX_SHARING: usize = 8;
const MAX_CAPTION_CHARS: usize = 200;

impl Reducer {
    /// Bytes where a message belongs, which are not one.
    pub(super) fn not_mcp(&mut self, at: At<'_>, client: &Client) {
        let event = at.event;
        let from_server = event.direction == Direction::ToClient;
        let posted = event.http_method.is_some();
        if event.cut {
            // The id may be past the cut. So large an answer most likely is to the oldest call.
            let in_scope = || self.rows.pending().find(|(_, row)| row.is_in_scope_of(event));
            let call = self.exchanges.pending(at, &self.rows).next().or_else(in_scope);
            return match call {
                Some((key, _)) if from_server => self.conclude_unread(at, key, Note::cut()),
                _ => self.unreadable(at, 0, client, Note::cut()),
            };
        }
        if !posted && event.body.trim_ascii().is_empty() {
            return;
        }
        let state = match event.exchange {
            None if from_server => State::StrayOutput,
            _ => State::NotMcp,
        };
        let mut row = client.new_row(at, 0, RowKind::Opaque, state);
        row.set_error(&first_line(&event.body));
        row.note((state == State::StrayOutput).then(Note::stray_output));
        let key = self.rows.add(row);
        if posted {
            self.join_exchange(at, key, Expects::Acceptance);
        }
    }

    /// A message that may be fine, but is too large or too deep to read.
    pub(super) fn unreadable(&mut self, at: At<'_>, part: u32, client: &Client, why: Note) {
        self.has_gaps = true;
        let mut row = client.new_row(at, part, RowKind::Opaque, State::Delivered);
        row.note(why);
        self.add_one_way(at, row);
    }

    pub(super) fn stderr(&mut self, at: At<'_>) {
        if at.event.scope == Some(Scope::whole_server()) {
            let calls = self.rows.pending_where(|row| {
                row.attempt.is_client_request() && !row.attempt.calls("subscriptions/listen")
            });
            calls.iter().rev().take(MAX_SHARING).for_each(|key| self.rows.attach(*key, at));
            if !calls.is_empty() {
                return;
            }
        }
        let owner =
            self.exchanges.call_in_flight(at, &self.rows).or_else(|| self.just_answered(at));
        if let Some(key) = owner.or_else(|| self.stderr_row(at)) {
            return self.rows.attach(key, at);
        }
        if !at.event.body.trim_ascii().is_empty() {
            let client = self.client(at, &[]);
            let mut row = client.new_row(at, 0, RowKind::Stderr, State::Delivered);
            row.attempt.detail.caption = Some(first_line(&at.event.body));
            self.rows.add(row);
        }
    }

    /// The call that was answered so recently that this line of output is probably about it.
    fn just_answered(&self, at: At<'_>) -> Option<Key> {
        let (key, row) = self.rows.recently_finished().next()?;
        let answered_us = row.started_us?.saturating_add(row.attempt.latency_us?);
        let since_us = at.event.offset_us.saturating_sub(answered_us);
        let is_its_own = match &at.event.scope {
            scope if *scope == Some(Scope::whole_server()) => since_us <= OUTPUT_LAG_US,
            scope => since_us <= STDERR_LAG_US && row.scope == *scope,
        };
        (is_its_own && row.attempt.is_client_request()).then_some(key)
    }

    /// The row of the lines just before this one, if nothing has come between.
    fn stderr_row(&self, at: At<'_>) -> Option<Key> {
        let (key, row) = self.rows.latest()?;
        let detail = &row.attempt.detail;
        let continues = detail.kind == RowKind::Stderr && detail.related.len() < MAX_RELATED;
        (continues && row.scope == at.event.scope).then_some(key)
    }

    pub(super) fn process_exits(&mut self, at: At<'_>) {
        let event = at.event;
        let Some(exit) = event.exit else { return };
        // A child that serves HTTP exchanges has an exit event for each one in flight.
        let mut stranded: Vec<_> =
            self.exchanges.pending(at, &self.rows).map(|(key, _)| key).collect();
        if event.exchange.is_none() && event.scope.is_some() {
            stranded = self.rows.pending_where(|row| row.scope == event.scope);
        }
        let describe = |row: &mut Row| {
            row.attempt.detail.caption =
                Some(if exit.expected { "was stopped first".into() } else { exit.sentence() });
            row.note(Note::exited(exit, &event.body));
        };
        for key in &stranded {
            if let Some(mut row) = self.rows.edit(*key, at) {
                row.conclude(at, State::Exited);
                describe(&mut row);
            }
        }
        if stranded.is_empty() && !exit.expected {
            let client = self.client(at, &[]);
            let mut row = client.new_row(at, 0, RowKind::Exit, State::Exited);
            describe(&mut row);
            self.rows.add(row);
        }
    }
}

fn first_line(bytes: &[u8]) -> String {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(4 * MAX_CAPTION_CHARS)]);
    excerpt(start.trim().lines().next().unwrap_or_default(), MAX_CAPTION_CHARS)
}
