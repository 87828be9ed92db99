//! Removing recordings: a whole session, or the oldest events once the store is too large.
//!
//! Both go a slice of one session at a time, with a pause between slices for writers to get in.

use std::collections::HashMap;
use std::time::Duration;

use jiff::Timestamp;
use staple_timeline::{Attempt, Change};

use crate::database::Transaction;
use crate::{Result, SessionKey, Store, rows, sessions};

const SLICE_BLOCKS: i64 = 32;
/// Trimming takes the oldest blocks up to one of these, so as not to remove much more than it must.
const TRIMMED_BLOCKS: i64 = 512;
const TRIMMED_BYTES: u64 = 256 << 10;
const PAUSE: Duration = Duration::from_millis(2);

const FILE_SIZE: &str = "SELECT (page_count - freelist_count) * page_size
                         FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
/// PostgreSQL's files do not shrink, so this counts the blocks, and the usual size of a row.
const RECORDED_SIZE: &str = "SELECT coalesce(sum(bytes + 250 * attempts), 0)::BIGINT FROM sessions";

impl Store {
    /// Removes the oldest events, of whichever sessions, until the store holds at most `limit`
    /// bytes. A row at the start of each shortened session says so.
    pub async fn trim(&self, limit: u64) -> Result<()> {
        let size = if self.database.is_postgres() { RECORDED_SIZE } else { FILE_SIZE };
        while sql!(size).one::<u64>(&self.database).await? > limit {
            let oldest = "SELECT session_key, last_seq, CAST(length(data) AS BIGINT) FROM blocks
                          WHERE id < (SELECT max(id) FROM blocks) ORDER BY id LIMIT $1";
            let oldest: Vec<(SessionKey, u64, u64)> =
                sql!(oldest, TRIMMED_BLOCKS).all(&self.database).await?;
            let (mut slices, mut taken) = (HashMap::new(), 0);
            for (session, through, bytes) in oldest {
                slices.insert(session, through);
                taken += bytes;
                if taken >= TRIMMED_BYTES {
                    break;
                }
            }
            if slices.is_empty() {
                break;
            }
            for (session, through) in slices {
                self.trim_through(session, through).await?;
                tokio::time::sleep(PAUSE).await;
            }
        }
        Ok(())
    }

    async fn trim_through(&self, key: SessionKey, through: u64) -> Result<()> {
        let mut write = self.database.write(None).await?;
        let session = sessions::lock(&mut write, key).await?;
        let count =
            "SELECT count(*) FILTER (WHERE origin <> 'probe'), count(*) FILTER (WHERE problem),
                       max(time_us) FROM attempts WHERE session_key = $1 AND seq <= $2";
        let (attempts, problems, last_time): (i64, i64, Option<Timestamp>) =
            sql!(count, key, through).one(&mut write).await?;
        let count = "SELECT CAST(coalesce(sum(last_seq - first_seq + 1), 0) AS BIGINT),
                       CAST(coalesce(sum(length(data)), 0) AS BIGINT)
                     FROM blocks WHERE session_key = $1 AND last_seq <= $2";
        let (events, bytes): (i64, i64) = sql!(count, key, through).one(&mut write).await?;
        if events == 0 {
            // Another node was quicker.
            return Ok(());
        }
        remove_through(&mut write, key, through).await?;
        if let Some(session) = session {
            let attempt = Attempt::trimmed(through, last_time.unwrap_or(session.created_at));
            rows::upsert(
                &mut write,
                &session,
                &[Change { attempt, is_new: true, was_problem: false }],
            )
            .await?;
            let text = "UPDATE sessions SET first_seq = $2 + 1, events = events - $3,
                          attempts = attempts - $4 + 1, problems = problems - $5, bytes = bytes - $6
                        WHERE key = $1";
            sql!(text, key, through, events, attempts, problems, bytes).run(&mut write).await?;
        }
        write.commit().await
    }

    /// Removes a hidden session, and gives its space back.
    pub(crate) async fn remove_session(&self, session: SessionKey) -> Result<()> {
        loop {
            let mut write = self.database.write(None).await?;
            sessions::lock(&mut write, session).await?;
            let text = "SELECT last_seq FROM blocks WHERE session_key = $1 ORDER BY last_seq LIMIT 1 OFFSET $2";
            let through: Option<u64> =
                sql!(text, session, SLICE_BLOCKS).optional(&mut write).await?;
            remove_through(&mut write, session, through.unwrap_or(u64::MAX)).await?;
            if through.is_none() {
                sql!("DELETE FROM sessions WHERE key = $1", session).run(&mut write).await?;
            }
            if !write.is_postgres() {
                sql!("PRAGMA incremental_vacuum").run(&mut write).await?;
            }
            write.commit().await?;
            match through {
                Some(_) => tokio::time::sleep(PAUSE).await,
                None => return Ok(()),
            }
        }
    }
}

async fn remove_through(write: &mut Transaction, session: SessionKey, seq: u64) -> Result<()> {
    for (table, column) in [("attempts", "seq"), ("marks", "seq"), ("blocks", "last_seq")] {
        let text = format!("DELETE FROM {table} WHERE session_key = $1 AND {column} <= $2");
        sql!(text, session, seq).run(&mut *write).await?;
    }
    Ok(())
}
