//! Choosing the rows for a session's test file when the user has kept none.

use std::collections::HashMap;

use staple_timeline::{Attempt, Outcome, State};

/// The agents' calls. A failed call that has since been fixed is replaced by its latest successful
/// replay.
#[derive(Default)]
pub struct Choice {
    rows: Vec<Attempt>,
    /// The index in `rows` of each failed call, keyed by the seq and part of the call and of each
    /// of its replays.
    failed: HashMap<(u64, u32), usize>,
}

impl Choice {
    /// Takes a session's rows, oldest first.
    pub fn offer(&mut self, row: Attempt) {
        if !row.is_testable() {
            return;
        }
        if let Some(replay) = &row.detail.replay {
            let is_same_call = replay.session.is_none() && replay.is_same_call();
            if !is_same_call {
                return;
            }
            let Some(&index) = self.failed.get(&(replay.seq, replay.part)) else { return };
            self.failed.insert((row.seq, row.part), index);
            if row.outcome() == Outcome::Ok {
                self.rows[index] = row;
            }
        } else if !row.origin.is_own() && row.outcome() == Outcome::Failed {
            self.failed.insert((row.seq, row.part), self.rows.len());
            self.rows.push(row);
        } else if !row.origin.is_own() && was_answered(&row) {
            self.rows.push(row);
        }
    }

    /// An upper bound on the number of calls in the file.
    pub fn count(&self) -> usize {
        self.rows.len()
    }

    pub fn into_rows(self) -> Vec<Attempt> {
        self.rows.into_iter().filter(was_answered).collect()
    }
}

pub(super) fn was_answered(row: &Attempt) -> bool {
    use State::*;
    matches!(row.detail.state, Answered | ToolError | RpcError | Rejected | Declined)
}
