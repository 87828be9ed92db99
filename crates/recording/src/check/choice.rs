//! Which rows of a session make its test file, where none is kept.

use std::collections::HashMap;

use staple_timeline::{Attempt, Outcome};

use super::draft::was_answered;

/// The agents' calls, with each that has been fixed since replaced by its latest green replay.
#[derive(Default)]
pub struct Choice {
    rows: Vec<Attempt>,
    /// Where in `rows` each call that failed is, by its own seq and part, and by its replays'.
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
            let place = self.failed.get(&(replay.seq, replay.part)).filter(|_| is_same_call);
            let Some(&place) = place else { return };
            self.failed.insert((row.seq, row.part), place);
            if row.outcome() == Outcome::Ok {
                self.rows[place] = row;
            }
        } else if !row.origin.is_own() && row.outcome() == Outcome::Failed {
            self.failed.insert((row.seq, row.part), self.rows.len());
            self.rows.push(row);
        } else if !row.origin.is_own() && was_answered(&row) {
            self.rows.push(row);
        }
    }

    /// The most calls that the file may come to.
    pub fn count(&self) -> usize {
        self.rows.len()
    }

    pub fn into_rows(self) -> Vec<Attempt> {
        self.rows.into_iter().filter(was_answered).collect()
    }
}
