//! Seeing to it that nothing waits for ever: deadlines, gaps in the recording, and its end.

use super::callers::Caller;
use super::rows::{Key, Row};
use super::{At, Fallback, Reducer};
use crate::{Attempt, Event, Note, Outcome, RowKind, State};

const SECOND_US: u64 = 1_000_000;
/// How long a client has to resume a stream, on top of the server's `retry` time.
pub const RESUME_WAIT_US: u64 = 30 * SECOND_US;
/// How long a client has to get in some other way after its first try was refused.
pub const FALLBACK_WAIT_US: u64 = 30 * SECOND_US;
/// How long a call may wait on its user: for the next round, or a task for its next poll.
pub const USER_WAIT_US: u64 = 30 * 60 * SECOND_US;
/// How long a call waits once its answer may have been dropped.
const GAP_WAIT_US: u64 = 30 * SECOND_US;
/// How many such calls go on waiting through another gap. An overload that lasts strands ever more.
const MAX_STRANDED: usize = 1_000;

impl Reducer {
    /// A folder for a run whose earlier events it has not seen, and which left these rows pending.
    pub fn resuming(pending: Vec<Attempt>) -> Self {
        let mut folder = Self { has_gaps: true, ..Self::default() };
        for attempt in pending {
            folder.rows.add(Row::stored(attempt));
        }
        folder
    }

    pub fn has_pending(&self) -> bool {
        self.rows.pending().next().is_some()
    }

    /// The offset at which a `timeout` event would first change something.
    pub fn next_deadline_us(&self) -> Option<u64> {
        let rows = self.rows.pending().filter_map(|(_, row)| row.deadline_us);
        rows.chain(self.fallbacks.iter().map(|fallback| fallback.deadline_us)).min()
    }

    /// Fails what is pending, for a recording that stops at event `seq` before its run did.
    pub fn cut_short(&mut self, seq: u64) {
        let at = At { seq, event: &Event::default() };
        for key in self.rows.pending_where(|_| true) {
            if let Some(mut row) = self.rows.edit(key, at) {
                row.attempt.detail.state = State::Unanswered;
                row.note(Note::recording_ended());
            }
        }
    }

    pub(super) fn expire(&mut self, at: At<'_>) {
        let is_given_up = |row: &Row| {
            at.event.exchange.is_some()
                && row.attempt.detail.exchange == at.event.exchange
                && matches!(row.state(), State::AwaitingInput | State::RunningAsTask)
        };
        for key in self.rows.pending_where(is_given_up) {
            if let Some(mut row) = self.rows.edit(key, at) {
                row.give_up(at, State::Cancelled, None);
            }
        }
        let is_due = |deadline: u64| deadline <= at.event.offset_us;
        for key in self.rows.pending_where(|row| row.deadline_us.is_some_and(is_due)) {
            let Some(mut row) = self.rows.edit(key, at) else { continue };
            match row.state() {
                State::AwaitingInput | State::RunningAsTask if !row.maybe_missed => {
                    row.give_up(at, State::Abandoned, None);
                }
                State::AwaitingResume if !row.maybe_missed => {
                    let note = (!row.has_note("connection_lost")).then(Note::never_resumed);
                    row.give_up(at, State::Unanswered, note);
                }
                _ => row.give_up(at, State::Unanswered, Some(Note::answer_not_recorded())),
            }
        }
        for Fallback { row: key, .. } in
            self.fallbacks.extract_if(.., |fallback| is_due(fallback.deadline_us))
        {
            let benign = self.rows.get(key).is_some_and(|r| r.attempt.outcome() == Outcome::Benign);
            if benign && let Some(mut row) = self.rows.edit(key, at) {
                row.give_up(at, State::RpcError, Some(Note::fallback_failed()));
            }
        }
        self.forget_ended_exchanges();
    }

    /// An exchange whose end was dropped would otherwise be held for the rest of the run.
    fn forget_ended_exchanges(&mut self) {
        let rows = &self.rows;
        self.exchanges.retain(|_, exchange| {
            exchange.http_method == "GET"
                || exchange.rows.iter().any(|(k, _)| rows.get(*k).is_some())
        });
    }

    pub(super) fn events_dropped(&mut self, at: At<'_>) {
        (self.has_gaps, self.gap_ends_us) = (true, Some(at.event.offset_us));
        self.give_up_oldest_stranded(at);
        for key in self.rows.pending_where(|row| !row.maybe_missed) {
            if let Some(mut row) = self.rows.edit(key, at) {
                row.may_miss_its_answer(at.event.offset_us);
            }
        }
        let count = at.event.dropped.unwrap_or_default();
        let mut row = Self::new_row(at, 0, &Caller::default(), RowKind::Drop, State::Lost);
        row.attempt.detail.count = Some(count);
        row.note(Note::dropped(count));
        self.rows.add(row);
    }

    fn give_up_oldest_stranded(&mut self, at: At<'_>) {
        let stranded = self.rows.pending_where(|row| row.maybe_missed);
        let Some(excess) = stranded.len().checked_sub(MAX_STRANDED) else { return };
        for &key in &stranded[..excess] {
            if let Some(mut row) = self.rows.edit(key, at) {
                row.give_up(at, State::Unanswered, Some(Note::answer_not_recorded()));
            }
        }
        self.forget_ended_exchanges();
    }

    /// A row that begins while events are still being dropped may have lost its answer too.
    pub(super) fn mind_the_gap(&mut self, at: At<'_>, key: Key) {
        if let Some(ends_us) = self.gap_ends_us.filter(|ends_us| at.event.offset_us <= *ends_us)
            && let Some(mut row) = self.rows.edit(key, at).filter(|row| row.attempt.is_pending())
        {
            row.may_miss_its_answer(ends_us);
        }
    }

    pub(super) fn run_ends(&mut self, at: At<'_>) {
        for key in self.rows.pending_where(|_| true) {
            if let Some(mut row) = self.rows.edit(key, at) {
                row.give_up(at, State::Unanswered, Some(Note::recording_ended()));
            }
        }
        if let Some(fault) = &at.event.fault {
            let mut row =
                Self::new_row(at, 0, &Caller::default(), RowKind::Interruption, State::Lost);
            row.note(Note::for_fault(fault));
            self.rows.add(row);
        }
    }
}

impl Row {
    /// Gives a deadline to a row that was waiting when events were dropped.
    pub(super) fn may_miss_its_answer(&mut self, gap_ends_us: u64) {
        self.maybe_missed = true;
        self.deadline_us.get_or_insert(gap_ends_us.saturating_add(GAP_WAIT_US));
    }
}
