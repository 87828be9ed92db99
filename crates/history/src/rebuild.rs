//! Working a stored session's rows out again from its events, so that today's judgement reaches it.
//!
//! A row's id is the place of its first event, so ids, marks and links stay. A run is left as it is
//! if it is still being recorded, or if its start has been trimmed away.

use std::collections::{BTreeMap, HashMap};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use staple_error::{ErrorKind, Result};
use staple_store::Session;
use staple_timeline::{Attempt, Event, Reason, RowKind, RunId, State};
use utoipa::ToSchema;

use crate::refold::Refold;
use crate::service::History;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Rebuilt {
    pub session: String,
    /// How many rows were added, changed or removed.
    pub changed: usize,
}

pub async fn rebuild(history: &History, id: &str) -> Result<Rebuilt> {
    let store = &history.store;
    let session = history.stored_session(Some(id)).await?;
    let mut runs = RunsToRebuild::default();
    let mut refold = Refold::default();
    // A row that is still waiting is not written, so that no reader sees it go back to that.
    let mut waiting = BTreeMap::new();
    let mut changed = 0;
    let mut cursor = session.first_seq.saturating_sub(1);
    while cursor < session.last_seq {
        let mut events = store.events_after(session.key, cursor).await?;
        events.retain(|(seq, _)| *seq <= session.last_seq);
        let (Some((first, _)), Some((last, _))) = (events.first(), events.last()) else { break };
        // Trimming may overtake the reading, and rows folded across that gap would be wrong.
        if history.stored_session(Some(id)).await?.first_seq > cursor + 1 {
            let why = "Part of the session was trimmed while it was being rebuilt. Try again.";
            return Err(ErrorKind::Store.because(why));
        }
        let seqs = *first..=*last;
        cursor = *last;
        runs.meet(history, &session, &events).await?;
        events.retain(|(_, event)| runs.includes(&event.run));

        let mut rows = BTreeMap::new();
        for change in refold.push(&events) {
            let place = place_of(&change.attempt);
            waiting.remove(&place);
            let list = if change.attempt.is_pending() { &mut waiting } else { &mut rows };
            list.insert(place, change.attempt);
        }
        let mut stale = Vec::new();
        for stored in store.rows_begun_by(session.key, seqs).await? {
            let place = place_of(&stored);
            if stored.detail.kind == RowKind::Orphan
                && stored.detail.state == State::Handled(Reason::NotRecorded)
            {
                // Its request may be in the session before, which only the recorder could know.
                rows.remove(&place);
            } else if runs.includes(&stored.run)
                && !rows.contains_key(&place)
                && !waiting.contains_key(&place)
            {
                stale.push(stored);
            }
        }
        changed += store.replace_rows(session.key, rows.into_values().collect(), &stale).await?;
    }
    let rows = refold.finish().into_iter().map(|change| change.attempt).collect();
    changed += store.replace_rows(session.key, rows, &[]).await?;
    Ok(Rebuilt { session: session.id.to_string(), changed })
}

/// Which of the runs that have been met are whole and over.
#[derive(Default)]
struct RunsToRebuild {
    is_whole: HashMap<RunId, bool>,
    /// The time of the oldest event that trimming has left.
    trimmed_until: Option<Timestamp>,
}

impl RunsToRebuild {
    async fn meet(
        &mut self,
        history: &History,
        session: &Session,
        events: &[(u64, Event)],
    ) -> Result<()> {
        for (_, event) in events {
            if self.is_whole.contains_key(&event.run) {
                continue;
            }
            if session.first_seq > 1 {
                self.trimmed_until.get_or_insert(event.time);
            }
            let age =
                SignedDuration::from_micros(i64::try_from(event.offset_us).unwrap_or(i64::MAX));
            let began = event.time.saturating_sub(age).unwrap_or(Timestamp::MIN);
            let may_be_trimmed = self.trimmed_until.is_some_and(|until| began <= until);
            let is_open = history.store.recorder_of(session.key, &event.run).await?.is_some();
            self.is_whole.insert(event.run.clone(), !may_be_trimmed && !is_open);
        }
        Ok(())
    }

    fn includes(&self, run: &RunId) -> bool {
        self.is_whole.get(run) == Some(&true)
    }
}

fn place_of(row: &Attempt) -> (u64, u32) {
    (row.seq, row.part)
}
