//! Removing recordings: a whole session, or the oldest events once the store is too large.
//!
//! Both go a slice at a time, with a pause between slices for other writers to get in.

use std::time::Duration;

use sqlx::SqliteConnection;
use staple_timeline::{Attempt, Change};

use crate::{Result, Session, SessionKey, Store, rows, sessions, signed};

const SLICE_BLOCKS: i64 = 32;
/// Trimming takes smaller slices, so as not to remove much more than it has to.
const TRIMMED_BLOCKS: i64 = 4;
const PAUSE: Duration = Duration::from_millis(2);

impl Store {
    /// Removes the oldest events, of whichever sessions, until the store holds at most `limit`
    /// bytes. A row at the start of each shortened session says so.
    pub async fn trim(&self, limit: u64) -> Result<()> {
        let size = "SELECT (page_count - freelist_count) * page_size
                    FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
        while sqlx::query_scalar::<_, u64>(size).fetch_one(&self.readers).await? > limit {
            let mut write = self.write().await?;
            let oldest = "SELECT session_key, max(last_seq)
                          FROM (SELECT session_key, last_seq FROM blocks
                                WHERE id < (SELECT max(id) FROM blocks) ORDER BY id LIMIT $1)
                          GROUP BY session_key";
            let slices: Vec<(i64, u64)> =
                sqlx::query_as(oldest).bind(TRIMMED_BLOCKS).fetch_all(&mut *write).await?;
            if slices.is_empty() {
                break;
            }
            for (key, through) in slices {
                let removed = remove_through(&mut write, SessionKey(key), through).await?;
                if let Some(session) = sessions::by_key(&mut *write, SessionKey(key)).await? {
                    mark_trimmed(&mut write, &session, through, removed).await?;
                }
            }
            write.commit().await?;
            tokio::time::sleep(PAUSE).await;
        }
        Ok(())
    }

    /// Removes a hidden session, and gives its space back to the system.
    pub(crate) async fn remove_session(&self, session: SessionKey) -> Result<()> {
        loop {
            let mut write = self.write().await?;
            let sql = "SELECT last_seq FROM blocks WHERE session_key = $1
                       ORDER BY last_seq LIMIT 1 OFFSET $2";
            let query = sqlx::query_scalar(sql).bind(session.0).bind(SLICE_BLOCKS);
            let through: Option<u64> = query.fetch_optional(&mut *write).await?;
            remove_through(&mut write, session, through.unwrap_or(u64::MAX)).await?;
            if through.is_none() {
                let delete = sqlx::query("DELETE FROM sessions WHERE key = $1");
                delete.bind(session.0).execute(&mut *write).await?;
            }
            sqlx::raw_sql("PRAGMA incremental_vacuum").execute(&mut *write).await?;
            write.commit().await?;
            match through {
                Some(_) => tokio::time::sleep(PAUSE).await,
                None => return Ok(()),
            }
        }
    }
}

struct Removed {
    events: i64,
    attempts: i64,
    problems: i64,
    last_time_us: Option<i64>,
}

async fn remove_through(
    database: &mut SqliteConnection,
    of: SessionKey,
    seq: u64,
) -> Result<Removed> {
    let sql = "SELECT count(*) FILTER (WHERE origin <> 'probe'), count(*) FILTER (WHERE problem),
                 max(time_us),
                 (SELECT coalesce(sum(last_seq - first_seq + 1), 0) FROM blocks
                  WHERE session_key = $1 AND last_seq <= $2)
               FROM attempts WHERE session_key = $1 AND seq <= $2";
    let query = sqlx::query_as(sql).bind(of.0).bind(signed(seq));
    let (attempts, problems, last_time_us, events) = query.fetch_one(&mut *database).await?;
    for sql in [
        "DELETE FROM attempts WHERE session_key = $1 AND seq <= $2",
        "DELETE FROM blocks WHERE session_key = $1 AND last_seq <= $2",
    ] {
        sqlx::query(sql).bind(of.0).bind(signed(seq)).execute(&mut *database).await?;
    }
    Ok(Removed { events, attempts, problems, last_time_us })
}

async fn mark_trimmed(
    database: &mut SqliteConnection,
    session: &Session,
    through: u64,
    removed: Removed,
) -> Result<()> {
    let time = removed.last_time_us.map_or(Ok(session.created_at), rows::time)?;
    let marker =
        Change { attempt: Attempt::trimmed(through, time), is_new: true, was_problem: false };
    rows::upsert(database, session, &[marker]).await?;
    sqlx::query(
        "UPDATE sessions SET first_seq = $2 + 1, events = events - $3,
           attempts = attempts - $4 + 1, problems = problems - $5 WHERE key = $1",
    )
    .bind(session.key.0)
    .bind(signed(through))
    .bind(removed.events)
    .bind(removed.attempts)
    .bind(removed.problems)
    .execute(database)
    .await?;
    Ok(())
}
