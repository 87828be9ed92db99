//! The attempts that later events may still change, and the ways of finding them.

use std::collections::{BTreeSet, VecDeque};
use std::hash::BuildHasher;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use foldhash::HashMap;
use foldhash::fast::FixedState;
use smol_str::SmolStr;
use staple_protocol::{Json, RequestId};

use super::at::At;
use crate::cause::echoes;
use crate::trace::TraceReader;
use crate::{Attempt, Bearing, CallId, Direction, Event, Note, Outcome, Scope, State, excerpt};

/// How many finished rows are kept, for late answers and the like.
const KEPT_FINISHED: usize = 512;
/// How many events a row lists. Any more are in the export all the same.
pub const MAX_RELATED: usize = 2_000;
const MAX_ERROR_CHARS: usize = 500;

/// Rows are numbered as they are made, so keys sort in timeline order.
pub type Key = u64;

/// An attempt to store, and what storing it does to its session's tallies.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RowChange {
    pub attempt: Attempt,
    pub is_new: bool,
    /// What the attempt meant for the problems when it was last stored, and what it means now.
    pub was: Bearing,
    pub now: Bearing,
    /// See [`Attempt::call`].
    pub call: CallId,
}

/// What a later event may name a row by.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Alias {
    Request(Option<Scope>, Direction, RequestId),
    Task(Option<Scope>, SmolStr),
    StreamEvent(Option<Scope>, SmolStr),
}

/// Why a row awaits a response.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The request itself, or a later round of it.
    Main,
    TaskStatus,
    TaskResult,
}

#[derive(Clone, Debug, Default)]
pub struct Row {
    pub attempt: Attempt,
    pub scope: Option<Scope>,
    /// The responses that have yet to come.
    pub awaited: Vec<(RequestId, Role)>,
    pub progress_token: Option<RequestId>,
    /// A hash of the arguments, to match rounds that have no state.
    pub arguments: u64,
    /// The arguments' JSON text, if that is short, until the call has worked.
    pub short_arguments: Option<Arc<str>>,
    pub call: CallId,
    /// The offset of the last line of output that was filed under it.
    pub last_output_us: u64,
    /// A hash of the `requestState` that the next round must bring back.
    pub round_state: Option<u64>,
    /// The page of a list that the request asks for.
    pub cursor: Option<SmolStr>,
    pub is_modern: bool,
    /// The call during which the server made this request.
    pub parent: Option<Key>,
    /// The offset at which to stop waiting.
    pub deadline_us: Option<u64>,
    /// Events were dropped while the row waited, perhaps its answer among them.
    pub may_have_missed_answer: bool,
    /// Absent on a row that was read back from the store.
    pub started_us: Option<u64>,
    aliases: Vec<Alias>,
    traces: Option<Box<TraceReader>>,
    stored_as: Option<Bearing>,
    changed: bool,
}

impl Row {
    pub fn new(attempt: Attempt, event: &Event) -> Self {
        let scope = event.scope.clone();
        Self { attempt, scope, started_us: Some(event.offset_us), ..Self::default() }
    }

    pub fn stored(attempt: Attempt) -> Self {
        Self { stored_as: Some(Bearing::of(&attempt)), attempt, ..Self::default() }
    }

    pub fn state(&self) -> State {
        self.attempt.detail.state
    }

    pub fn awaits(&self, id: &RequestId) -> bool {
        self.awaited.iter().any(|(awaited, _)| awaited == id)
    }

    /// Whether the row and the event have a scope, and the same one.
    pub fn is_in_scope_of(&self, event: &Event) -> bool {
        self.scope.is_some() && self.scope == event.scope
    }

    /// How long before this event it was concluded.
    pub fn ended_before_us(&self, at: At<'_>) -> Option<u64> {
        let ended_us = self.started_us?.saturating_add(self.attempt.latency_us?);
        Some(at.event.offset_us.saturating_sub(ended_us))
    }

    /// Lists an event under this row.
    pub fn attach(&mut self, at: At<'_>) {
        let related = &mut self.attempt.detail.related;
        if related.len() < MAX_RELATED && related.last() != Some(&at.seq) {
            related.push(at.seq);
        }
    }

    /// Lists a line of the server's output under this row.
    pub fn attach_output(&mut self, at: At<'_>) {
        if at.seq != self.attempt.seq {
            self.attach(at);
        }
        self.last_output_us = at.event.offset_us;
        let mut trace = self.attempt.detail.trace.take().map(|trace| *trace);
        let line = String::from_utf8_lossy(&at.event.body);
        self.traces.get_or_insert_default().read(&line, &mut trace);
        // A server that is throwing is not merely starting.
        self.attempt.detail.is_banner &= trace.as_ref().is_none_or(|trace| trace.frame.is_none());
        self.attempt.detail.trace = trace.map(Box::new);
    }

    /// Makes this event the one that decides the outcome.
    pub fn conclude(&mut self, at: At<'_>, state: State) {
        let detail = &mut self.attempt.detail;
        detail.related.extend(detail.answer.replace(at.seq).filter(|seq| *seq != at.seq));
        detail.state = state;
        detail.error = None;
        self.attempt.latency_us =
            self.started_us.map(|started| at.event.offset_us.saturating_sub(started));
        self.deadline_us = None;
        if let Some(delivered) = &at.event.delivered {
            self.note(Note::changed_by_rule(&delivered.rule));
        }
    }

    /// Changes the state and clears the deadline, without taking this event for the answer.
    pub fn move_to(&mut self, at: At<'_>, state: State, note: Option<Note>) {
        self.attach(at);
        self.attempt.detail.state = state;
        self.deadline_us = None;
        self.note(note);
    }

    pub fn note(&mut self, note: impl Into<Option<Note>>) {
        let notes = &mut self.attempt.detail.notes;
        let is_new = |note: &Note| {
            notes.iter().all(|old| (&old.code, &old.path) != (&note.code, &note.path))
        };
        notes.extend(note.into().filter(is_new));
    }

    /// Takes back notes that a later event has proved wrong.
    pub fn retract(&mut self, codes: &[&str]) {
        self.attempt.detail.notes.retain(|note| !codes.contains(&note.code.as_str()));
    }

    pub fn has_note(&self, code: &str) -> bool {
        self.attempt.detail.notes.iter().any(|note| note.code == code)
    }

    pub fn set_error(&mut self, error: &str) {
        let error = Some(error.trim()).filter(|error| !error.is_empty());
        self.attempt.detail.error = error.map(|error| excerpt(error, MAX_ERROR_CHARS));
    }

    /// Once the row has too many aliases, takes the oldest that the outcome does not depend on.
    fn take_spent_alias(&mut self) -> Option<Alias> {
        if self.aliases.len() < MAX_RELATED {
            return None;
        }
        let is_spent = |alias: &Alias| match alias {
            Alias::Task(..) => false,
            Alias::Request(.., id) => {
                self.awaited.iter().all(|(other, role)| other != id || *role == Role::TaskStatus)
            }
            Alias::StreamEvent(..) => true,
        };
        let place = self.aliases.iter().position(is_spent)?;
        Some(self.aliases.remove(place))
    }

    /// All of a change but the attempt, which the caller moves or copies in.
    fn change(&mut self) -> RowChange {
        match self.attempt.outcome() {
            Outcome::Failed => self.note_echoes(),
            Outcome::Ok => self.short_arguments = None,
            _ => {}
        }
        let now = Bearing::of(&self.attempt);
        let was = self.stored_as.replace(now);
        self.changed = false;
        let call = self.attempt.call(self.call);
        RowChange {
            is_new: was.is_none(),
            was: was.unwrap_or_default(),
            now,
            call,
            ..RowChange::default()
        }
    }

    fn note_echoes(&mut self) {
        let arguments = self.short_arguments.as_ref().and_then(|text| Json::parse(text.as_bytes()));
        let detail = &mut self.attempt.detail;
        let errors = [detail.error.as_ref(), detail.trace.as_ref().map(|trace| &trace.error)];
        let leaves = arguments.map(Json::leaves).unwrap_or_default();
        let values = leaves.into_iter().filter_map(|(_, value)| value.as_str());
        let echoed =
            values.filter(|value| errors.iter().flatten().any(|error| echoes(error, value)));
        detail.echoed = echoed.map(Into::into).collect();
    }
}

#[derive(Clone, Default)]
pub struct Rows {
    rows: HashMap<Key, Box<Row>>,
    last_key: Key,
    pending: BTreeSet<Key>,
    finished: VecDeque<Key>,
    aliases: HashMap<Alias, Vec<Key>>,
    changed: Vec<Key>,
    /// Changes of rows that were forgotten before the changes were taken.
    forgotten: Vec<RowChange>,
}

impl Rows {
    pub fn add(&mut self, mut row: Row) -> Key {
        self.last_key += 1;
        let key = self.last_key;
        if row.attempt.is_pending() {
            self.pending.insert(key);
        } else {
            self.finished.push_back(key);
        }
        row.changed = row.stored_as.is_none();
        self.changed.push(key);
        self.rows.insert(key, Box::new(row));
        key
    }

    pub fn get(&self, key: Key) -> Option<&Row> {
        self.rows.get(&key).map(Box::deref)
    }

    /// Lets this event change a row, if the row is still held.
    pub fn edit(&mut self, key: Key, at: At<'_>) -> Option<Edit<'_>> {
        let row = self.rows.get_mut(&key)?;
        row.attempt.revision = at.seq;
        if !std::mem::replace(&mut row.changed, true) {
            self.changed.push(key);
        }
        let was_pending = row.attempt.is_pending();
        Some(Edit {
            key,
            row,
            was_pending,
            pending: &mut self.pending,
            finished: &mut self.finished,
        })
    }

    pub fn attach(&mut self, key: Key, at: At<'_>) {
        if let Some(mut row) = self.edit(key, at) {
            row.attach(at);
        }
    }

    pub fn move_to(&mut self, key: Key, at: At<'_>, state: State, note: Option<Note>) {
        if let Some(mut row) = self.edit(key, at) {
            row.move_to(at, state, note);
        }
    }

    /// The pending rows, oldest first.
    pub fn pending(&self) -> impl DoubleEndedIterator<Item = (Key, &Row)> {
        self.pending.iter().filter_map(|key| Some((*key, self.get(*key)?)))
    }

    pub fn pending_where(&self, wanted: impl Fn(&Row) -> bool) -> Vec<Key> {
        self.pending().filter(|(_, row)| wanted(row)).map(|(key, _)| key).collect()
    }

    pub fn latest(&self) -> Option<(Key, &Row)> {
        Some((self.last_key, self.get(self.last_key)?))
    }

    /// The finished rows that are still held, the last to finish first.
    pub fn recently_finished(&self) -> impl Iterator<Item = (Key, &Row)> {
        self.finished.iter().rev().filter_map(|key| Some((*key, self.get(*key)?)))
    }

    pub fn add_alias(&mut self, key: Key, alias: Alias) {
        let Some(row) = self.rows.get_mut(&key) else { return };
        let spent = row.take_spent_alias();
        row.aliases.push(alias.clone());
        self.aliases.entry(alias).or_default().push(key);
        if let Some(spent) = spent {
            self.remove_alias(key, &spent);
        }
    }

    /// Undoes one [`Self::add_alias`]. A client that reuses an id adds the same alias many times.
    fn remove_alias(&mut self, key: Key, alias: &Alias) {
        let Some(keys) = self.aliases.get_mut(alias) else { return };
        if let Some(place) = keys.iter().position(|other| *other == key) {
            keys.remove(place);
        }
        if keys.is_empty() {
            self.aliases.remove(alias);
        }
    }

    /// The rows that have this alias, oldest first.
    pub fn by_alias(&self, alias: &Alias) -> &[Key] {
        self.aliases.get(alias).map_or(&[], Vec::as_slice)
    }

    pub fn forget_old(&mut self) {
        while self.finished.len() > KEPT_FINISHED
            && let Some(key) = self.finished.pop_front()
        {
            // A row can finish, and then go back to waiting.
            let row = if self.pending.contains(&key) { None } else { self.rows.remove(&key) };
            let Some(mut row) = row else { continue };
            for alias in std::mem::take(&mut row.aliases) {
                self.remove_alias(key, &alias);
            }
            if row.changed {
                let change = row.change();
                self.forgotten.push(RowChange { attempt: row.attempt, ..change });
            }
        }
    }

    pub fn take_changes(&mut self) -> Vec<RowChange> {
        let mut changes = std::mem::take(&mut self.forgotten);
        for key in self.changed.drain(..) {
            if let Some(row) = self.rows.get_mut(&key).filter(|row| row.changed) {
                let change = row.change();
                changes.push(RowChange { attempt: row.attempt.clone(), ..change });
            }
        }
        changes.sort_by_cached_key(|change| (change.attempt.seq, change.attempt.part));
        changes
    }
}

/// A row being changed. When it is dropped, the row is filed as pending or finished.
pub struct Edit<'a> {
    key: Key,
    row: &'a mut Row,
    was_pending: bool,
    pending: &'a mut BTreeSet<Key>,
    finished: &'a mut VecDeque<Key>,
}

impl Deref for Edit<'_> {
    type Target = Row;

    fn deref(&self) -> &Row {
        self.row
    }
}

impl DerefMut for Edit<'_> {
    fn deref_mut(&mut self) -> &mut Row {
        self.row
    }
}

impl Drop for Edit<'_> {
    fn drop(&mut self) {
        match (self.was_pending, self.row.attempt.is_pending()) {
            (true, false) => {
                self.pending.remove(&self.key);
                self.finished.push_back(self.key);
            }
            (false, true) => {
                self.pending.insert(self.key);
            }
            _ => {}
        }
    }
}

/// A hash of a `requestState`'s value, however it was escaped.
pub fn round_state(state: Json<'_>) -> u64 {
    FixedState::default().hash_one(state.as_str().unwrap_or(state.text().into()))
}
