//! Replacing a session's rows with ones that have been worked out again from its events.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use staple_timeline::{Attempt, Origin, RowChange};

use crate::database::Row;
use crate::{Error, Result, SessionKey, Store, regrouping, rows, sessions};

/// Rows that are this close together are read by one statement.
const NEAR_SEQS: u64 = 64;
const BEGUN_BY: &str = "SELECT * FROM attempts WHERE session_key = $1 AND seq >= $2 AND seq <= $3";

impl Store {
    /// The rows whose first event has one of these seqs.
    pub async fn rows_begun_by(
        &self,
        session: SessionKey,
        seqs: RangeInclusive<u64>,
    ) -> Result<Vec<Attempt>> {
        self.fetch(sql!(BEGUN_BY, session, *seqs.start(), *seqs.end())).await
    }

    /// Writes each of `fresh` that differs from the stored row, and removes each of `stale` that has no
    /// mark, in one transaction. Returns how many rows that changed.
    pub async fn replace_rows(
        &self,
        key: SessionKey,
        mut fresh: Vec<Attempt>,
        stale: &[Attempt],
    ) -> Result<usize> {
        let mut write = self.database.write(None).await?;
        let session = sessions::lock(&mut write, key).await?.ok_or(Error::SessionGone)?;
        fresh.retain(|row| row.seq >= session.first_seq);
        fresh.sort_by_key(|row| (row.seq, row.part));

        let mut stored = HashMap::new();
        for near in fresh.chunk_by(|left, right| right.seq - left.seq <= NEAR_SEQS) {
            let (Some(first), Some(last)) = (near.first(), near.last()) else { continue };
            for row in sql!(BEGUN_BY, key, first.seq, last.seq).all::<Row>(&mut write).await? {
                let row = rows::attempt(&row)?;
                stored.insert((row.seq, row.part), row);
            }
        }

        let mut counts = Counts::default();
        let mut changes = Vec::new();
        for attempt in fresh {
            let before = stored.get(&(attempt.seq, attempt.part));
            if before != Some(&attempt) {
                if let Some(before) = before {
                    counts.add(before, -1);
                }
                counts.add(&attempt, 1);
                changes.push(RowChange {
                    attempt,
                    is_new: before.is_none(),
                    ..RowChange::default()
                });
            }
        }
        rows::upsert(&mut write, &session, &changes).await?;

        let mut changed = changes.len();
        for row in stale {
            let text = "DELETE FROM attempts WHERE session_key = $1 AND seq = $2 AND part = $3
                        AND (seq, part) NOT IN (SELECT seq, part FROM marks WHERE session_key = $1)";
            if sql!(text, key, row.seq, row.part).run(&mut write).await? > 0 {
                counts.add(row, -1);
                changed += 1;
            }
        }
        let text =
            "UPDATE sessions SET attempts = attempts + $2, problems = problems + $3 WHERE key = $1";
        sql!(text, key, counts.attempts, counts.problems).run(&mut write).await?;
        if changed > 0 {
            regrouping::start_over(&mut write, key).await?;
        }
        write.commit().await?;
        Ok(changed)
    }
}

/// A change in a session's counts.
#[derive(Default)]
struct Counts {
    attempts: i64,
    problems: i64,
}

impl Counts {
    fn add(&mut self, row: &Attempt, count: i64) {
        if row.origin != Origin::Probe {
            self.attempts += count;
        }
        if row.is_problem() {
            self.problems += count;
        }
    }
}
