//! The `problems` table: reading it, and what the user and trimming do to it.

use staple_timeline::{Attempt, CallId, Cause, CauseId, Problem};

use crate::database::{On, Transaction};
use crate::{Error, Mark, Result, Session, SessionKey, Store, Topic, rows, sessions};

impl Store {
    /// The open problems and then, if `with_closed`, the others. In each group the newest is first.
    pub async fn problems(
        &self,
        session: SessionKey,
        with_closed: bool,
        skipped: u64,
        limit: u64,
    ) -> Result<Vec<Problem>> {
        let text = "SELECT body FROM problems WHERE session_key = $1 AND is_open >= $2
            ORDER BY is_open DESC, example_seq DESC LIMIT $3 OFFSET $4";
        let query = sql!(text, session, !with_closed, limit, skipped);
        let bodies: Vec<String> = query.all(&self.database).await?;
        bodies.iter().map(|body| Ok(serde_json::from_str(body)?)).collect()
    }

    pub async fn problem(&self, session: SessionKey, cause: CauseId) -> Result<Option<Problem>> {
        find(&self.database, session, cause).await
    }

    /// Says whether the problem of a failed row is expected. A mark on the row keeps that through
    /// trimming, an export and a rebuild.
    pub async fn expect(&self, session: &Session, row: &Attempt, is_expected: bool) -> Result<()> {
        let cause = Cause::of(row).ok_or(Error::RowGone)?.id;
        let mut write = self.database.write(None).await?;
        sessions::lock(&mut write, session.key).await?.ok_or(Error::SessionGone)?;
        let mut problem = find(&mut write, session.key, cause).await?.ok_or(Error::RowGone)?;
        let mark = rows::name(Mark::Expected)?;
        for marked in expected_rows(&mut write, session.key).await? {
            if Cause::of(&marked).is_some_and(|other| other.id == cause) {
                let text = "DELETE FROM marks WHERE session_key = $1 AND mark = $2 AND seq = $3 AND part = $4";
                sql!(text, session.key, &mark, marked.seq, marked.part).run(&mut write).await?;
            }
        }
        if is_expected {
            let text = "INSERT INTO marks VALUES ($1, $2, $3, $4)";
            sql!(text, session.key, &mark, row.seq, row.part).run(&mut write).await?;
        }
        problem.is_expected = is_expected;
        put(&mut write, session.key, &problem).await?;
        recount(&mut write, session.key).await?;
        write.commit().await?;
        if let Some(instance) = &session.instance {
            self.signal(Topic::Recording(instance));
        }
        Ok(())
    }
}

pub async fn find<'a>(
    on: impl Into<On<'a>>,
    session: SessionKey,
    cause: CauseId,
) -> Result<Option<Problem>> {
    let text = "SELECT body FROM problems WHERE session_key = $1 AND cause = $2";
    let body: Option<String> = sql!(text, session, cause).optional(on.into()).await?;
    Ok(body.as_deref().map(serde_json::from_str).transpose()?)
}

/// Stores a problem, or removes one that has no rows left.
pub async fn put(write: &mut Transaction, session: SessionKey, problem: &Problem) -> Result<()> {
    if problem.count == 0 {
        let text = "DELETE FROM problems WHERE session_key = $1 AND cause = $2";
        return sql!(text, session, problem.cause).run(write).await.map(drop);
    }
    let text =
        "INSERT INTO problems VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (session_key, cause)
        DO UPDATE SET is_open = $3, example_seq = $4, calls = $5, body = $6";
    let calls: Vec<u8> = problem.calls.iter().flat_map(|(call, _)| call.0.to_le_bytes()).collect();
    let is_open = problem.state().is_open();
    let body = serde_json::to_string(problem)?;
    sql!(text, session, problem.cause, is_open, problem.example.0, calls, body)
        .run(write)
        .await
        .map(drop)
}

pub fn calls_in(column: &[u8]) -> impl Iterator<Item = CallId> {
    column.as_chunks().0.iter().map(|bytes| CallId(u64::from_le_bytes(*bytes)))
}

/// Has each problem that a marked row belongs to be expected.
pub async fn apply_marks(write: &mut Transaction, session: SessionKey) -> Result<()> {
    let marked = expected_rows(write, session).await?;
    for cause in marked.iter().filter_map(Cause::of) {
        if let Some(mut problem) = find(&mut *write, session, cause.id).await? {
            problem.is_expected = true;
            put(write, session, &problem).await?;
        }
    }
    recount(write, session).await
}

/// Removes the problems whose examples have just been trimmed, up to this seq.
pub async fn forget_through(write: &mut Transaction, session: SessionKey, seq: u64) -> Result<()> {
    let text = "DELETE FROM problems WHERE session_key = $1 AND example_seq <= $2
        AND example_seq NOT IN (SELECT seq FROM marks WHERE session_key = $1)";
    if sql!(text, session, seq).run(&mut *write).await? > 0 {
        recount(write, session).await?;
    }
    Ok(())
}

async fn expected_rows(write: &mut Transaction, session: SessionKey) -> Result<Vec<Attempt>> {
    let text = "SELECT * FROM marks JOIN attempts USING (session_key, seq, part)
        WHERE session_key = $1 AND mark = $2";
    let found = sql!(text, session, rows::name(Mark::Expected)?).all(write).await?;
    found.iter().map(rows::attempt).collect()
}

async fn recount(write: &mut Transaction, session: SessionKey) -> Result<()> {
    let text = "UPDATE sessions SET problems_revision = problems_revision + 1,
        open_problems = (SELECT count(*) FROM problems WHERE session_key = $1 AND is_open = TRUE)
        WHERE key = $1";
    sql!(text, session).run(write).await.map(drop)
}
