//! Grouping rows that were stored without being grouped: by database format 1 or 2, or by a rebuild.

use std::collections::HashMap;

use staple_timeline::{Attempt, Bearing, CallId, RowChange, RowKind};

use crate::database::Transaction;
use crate::{Error, Result, Session, SessionKey, Store, grouping, problems, sessions};

/// Writers wait for one slice at most.
const SLICE_EVENTS: u64 = 4_000;

impl Store {
    /// The session, once all of its rows are grouped.
    pub async fn grouped(&self, mut session: Session) -> Result<Session> {
        while session.ungrouped_from.is_some() {
            self.group_slice(session.key).await?;
            session = self.session(&session.id).await?.ok_or(Error::SessionGone)?;
        }
        Ok(session)
    }

    async fn group_slice(&self, key: SessionKey) -> Result<()> {
        let mut write = self.database.write(None).await?;
        let mut session = sessions::lock(&mut write, key).await?.ok_or(Error::SessionGone)?;
        let Some(from) = session.ungrouped_from else { return Ok(()) };
        let text = "SELECT min(seq) FROM attempts WHERE session_key = $1 AND seq >= $2";
        let first: Option<u64> = sql!(text, key, from).one(&mut write).await?;
        let next = first.map(|first| first + SLICE_EVENTS);
        if let Some(next) = next {
            let rows = self.rows_begun_by(key, from..=next - 1).await?;
            if session.open_problems > 0 || rows.iter().any(Attempt::is_problem) {
                let changes = self.as_changes(key, rows).await?;
                grouping::group(&mut write, &mut session, changes.iter()).await?;
            }
        }
        let next = next.filter(|next| *next <= session.last_seq);
        sql!("UPDATE sessions SET ungrouped_from = $2 WHERE key = $1", key, next)
            .run(&mut write)
            .await?;
        if next.is_none() {
            problems::apply_marks(&mut write, key).await?;
        }
        write.commit().await
    }

    async fn as_changes(&self, session: SessionKey, rows: Vec<Attempt>) -> Result<Vec<RowChange>> {
        let requests = rows.iter().filter(|row| row.detail.kind == RowKind::Request);
        let mut seqs: Vec<_> = requests.map(|row| row.seq).collect();
        seqs.sort_unstable();
        let events: HashMap<_, _> = self.events(session, &seqs).await?.into_iter().collect();
        let change = |attempt: Attempt| {
            let request =
                events.get(&attempt.seq).map(|event| CallId::of(attempt.seq, event, attempt.part));
            let call = attempt.call(request.unwrap_or_default());
            RowChange { now: Bearing::of(&attempt), call, attempt, ..RowChange::default() }
        };
        Ok(rows.into_iter().map(change).collect())
    }
}

/// Forgets a session's problems, so that they are worked out again when they are next read.
pub async fn start_over(write: &mut Transaction, session: SessionKey) -> Result<()> {
    sql!("DELETE FROM problems WHERE session_key = $1", session).run(&mut *write).await?;
    let text =
        "UPDATE sessions SET ungrouped_from = 0, open_problems = 0, is_down = FALSE WHERE key = $1";
    sql!(text, session).run(write).await.map(drop)
}
