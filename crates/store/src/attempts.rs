//! Reading attempts: one by one, or what has changed since a cursor.

use sqlx::query::Query;
use sqlx::sqlite::SqliteArguments;
use sqlx::{Row, Sqlite};
use staple_timeline::{Attempt, AttemptId, RunId, Scope, SessionId};

use crate::{InstanceId, Result, Session, SessionKey, Store, rows, signed};

#[derive(Debug)]
pub struct Changes {
    pub attempts: Vec<Attempt>,
    /// Where to go on from.
    pub cursor: u64,
}

impl Store {
    pub async fn attempt(
        &self,
        session: SessionKey,
        seq: u64,
        part: u32,
    ) -> Result<Option<Attempt>> {
        let sql = "SELECT * FROM attempts WHERE session_key = $1 AND seq = $2 AND part = $3";
        Ok(self.fetch(sqlx::query(sql).bind(session.0).bind(signed(seq)).bind(part)).await?.pop())
    }

    /// The attempts that up to `events` events after `cursor` began or changed.
    ///
    /// Going on from each answer's cursor gives every change once, whichever node made it.
    pub async fn changes(&self, session: &Session, cursor: u64, events: u64) -> Result<Changes> {
        let end = session.last_seq.min(cursor.saturating_add(events)).max(cursor);
        let sql = "SELECT * FROM attempts
                     WHERE session_key = $1 AND seq > $2 AND seq <= $3 AND NOT rewritten
                   UNION ALL
                   SELECT * FROM attempts INDEXED BY attempts_rewritten
                     WHERE session_key = $1 AND revision > $2 AND revision <= $3 AND rewritten";
        let query = sqlx::query(sql).bind(session.key.0).bind(signed(cursor)).bind(signed(end));
        let mut attempts = self.fetch(query).await?;
        attempts.sort_by_key(|attempt| (attempt.seq, attempt.part));
        Ok(Changes { attempts, cursor: end })
    }

    pub async fn pending(&self, session: SessionKey, run: &RunId) -> Result<Vec<Attempt>> {
        let sql = "SELECT * FROM attempts INDEXED BY attempts_pending
                   WHERE session_key = $1 AND run = $2 AND outcome = 'pending'";
        self.fetch(sqlx::query(sql).bind(session.0).bind(run.as_str())).await
    }

    /// The rows of an attempt's replays in any session, oldest first, supporting ones included.
    pub async fn replays(&self, original: &AttemptId) -> Result<Vec<(SessionId, Attempt)>> {
        let sql = "SELECT attempts.*, sessions.id AS session_id
                   FROM attempts JOIN sessions ON key = session_key
                   WHERE replay_of = $1 AND hidden_by IS NULL ORDER BY time_us, seq";
        let found = sqlx::query(sql).bind(original.to_string()).fetch_all(&self.readers).await?;
        let pair =
            |row| Ok((Row::try_get::<&str, _>(row, "session_id")?.into(), rows::attempt(row)?));
        found.iter().map(pair).collect()
    }

    /// Where the `initialize` that opened an MCP session with this instance is recorded.
    pub async fn opener(
        &self,
        instance: &InstanceId,
        scope: &Scope,
    ) -> Result<Option<(SessionKey, u64)>> {
        let sql = "SELECT session_key, seq FROM attempts INDEXED BY attempts_opened
                   JOIN sessions ON key = session_key
                   WHERE opened = $1 AND instance_id = $2 ORDER BY time_us DESC LIMIT 1";
        let query = sqlx::query_as(sql).bind(scope.as_str()).bind(instance.as_str());
        Ok(query.fetch_optional(&self.readers).await?.map(|(key, seq)| (SessionKey(key), seq)))
    }

    pub(crate) async fn fetch(
        &self,
        query: Query<'_, Sqlite, SqliteArguments>,
    ) -> Result<Vec<Attempt>> {
        query.fetch_all(&self.readers).await?.iter().map(rows::attempt).collect()
    }
}
