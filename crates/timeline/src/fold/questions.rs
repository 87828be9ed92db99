//! The requests that a server makes of its client, which may leave without answering them.

use std::collections::VecDeque;

use super::at::At;
use super::lifetime::{RESUME_WAIT_US, USER_WAIT_US};
use super::rows::{Key, Rows};
use crate::State;

/// How many may wait at once. Each that does adds to the cost of recording every other call.
const MAX_WAITING: usize = 200;

/// The newest requests, the oldest first. One that is given up on still takes a late answer.
#[derive(Clone, Default)]
pub struct Questions(VecDeque<Key>);

impl Questions {
    pub fn add(&mut self, rows: &mut Rows, at: At<'_>, key: Key) {
        if let Some(mut row) = rows.edit(key, at) {
            // No person has to think about a ping.
            let wait_us = if row.attempt.calls("ping") { RESUME_WAIT_US } else { USER_WAIT_US };
            row.deadline_us = Some(at.event.offset_us.saturating_add(wait_us));
        }
        self.0.retain(|key| rows.get(*key).is_some_and(|row| row.attempt.is_pending()));
        self.0.push_back(key);
        if self.0.len() > MAX_WAITING
            && let Some(oldest) = self.0.pop_front()
        {
            rows.move_to(oldest, at, State::Abandoned, None);
        }
    }

    /// Gives up on those that went down this event's exchange, which the client has left.
    pub fn client_left(&mut self, rows: &mut Rows, at: At<'_>) {
        for key in &self.0 {
            let was_asked_here = rows.get(*key).is_some_and(|row| {
                row.attempt.is_pending() && row.attempt.detail.exchange == at.event.exchange
            });
            if was_asked_here {
                rows.move_to(*key, at, State::Abandoned, None);
            }
        }
    }
}
