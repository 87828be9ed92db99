//! Attempts to and from rows of the `attempts` table.

use jiff::Timestamp;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde::de::value::StrDeserializer;
use sqlx::sqlite::SqliteRow;
use sqlx::{AssertSqlSafe, Row, SqliteConnection};
use staple_timeline::{Attempt, Change, Scope};

use crate::{Error, Result, Session, signed};

/// Rows go in by statements of these sizes only, so that each is prepared once.
const STATEMENT_ROWS: [usize; 3] = [256, 16, 1];

pub async fn upsert(
    database: &mut SqliteConnection,
    session: &Session,
    mut changes: &[Change],
) -> Result<()> {
    for size in STATEMENT_ROWS {
        while let Some((now, later)) = changes.split_at_checked(size) {
            let mut query = sqlx::query(AssertSqlSafe(statement(size)));
            for Change { attempt, is_new, .. } in now {
                let replay = attempt.detail.replay.as_ref();
                query = query
                    .bind(session.key.0)
                    .bind(signed(attempt.seq))
                    .bind(attempt.part)
                    .bind(signed(attempt.revision))
                    .bind(!is_new)
                    .bind(attempt.time.as_microsecond())
                    .bind(attempt.run.as_str())
                    .bind(name(attempt.origin)?)
                    .bind(name(attempt.outcome())?)
                    .bind(attempt.is_problem())
                    .bind(attempt.client.as_deref())
                    .bind(attempt.method.as_deref())
                    .bind(attempt.tool.as_deref())
                    .bind(attempt.latency_us.map(signed))
                    .bind(attempt.opened.as_ref().map(Scope::as_str))
                    .bind(replay.map(|replay| replay.original(&session.id).to_string()))
                    .bind(serde_json::to_string(&attempt.detail)?);
            }
            query.execute(&mut *database).await?;
            changes = later;
        }
    }
    Ok(())
}

/// It has `?` where other statements have `$1`, which takes quadratic time to bind.
fn statement(rows: usize) -> String {
    let values = vec!["(?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)"; rows].join(",");
    format!(
        "INSERT OR REPLACE INTO attempts (session_key, seq, part, revision, rewritten, time_us, run,
           origin, outcome, problem, client, method, tool, latency_us, opened, replay_of, detail)
         VALUES {values}"
    )
}

pub fn attempt(row: &SqliteRow) -> Result<Attempt> {
    let text = |column| row.try_get::<Option<&str>, _>(column);

    Ok(Attempt {
        seq: row.try_get("seq")?,
        part: row.try_get("part")?,
        revision: row.try_get("revision")?,
        time: time(row.try_get("time_us")?)?,
        run: row.try_get::<&str, _>("run")?.into(),
        origin: variant(row.try_get("origin")?)?,
        client: text("client")?.map(Into::into),
        method: text("method")?.map(Into::into),
        tool: text("tool")?.map(Into::into),
        latency_us: row.try_get("latency_us")?,
        opened: text("opened")?.map(Into::into),
        detail: serde_json::from_str(row.try_get("detail")?)?,
    })
}

pub fn time(microseconds: i64) -> Result<Timestamp> {
    Timestamp::from_microsecond(microseconds).map_err(|error| Error::Damaged(error.to_string()))
}

/// An enum's name in a column is its name in JSON.
pub fn name(variant: impl Serialize) -> Result<String> {
    Ok(serde_json::from_value(serde_json::to_value(variant)?)?)
}

pub fn variant<T: DeserializeOwned>(name: &str) -> Result<T> {
    Ok(T::deserialize(StrDeserializer::<serde_json::Error>::new(name))?)
}
