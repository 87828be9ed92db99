//! Adding events, and the attempts that they change, to a session.

use sqlx::{Sqlite, Transaction};
use staple_timeline::{Change, Origin, RunId};

use crate::{
    Block, Error, NodeId, Result, Session, SessionKey, Store, now_us, rows, sessions, signed,
};

/// A write to one session. It holds the session's lock from start to commit, so the seqs that it
/// hands out are final, and a reader who has seen one seq has seen all before it.
pub struct Append {
    transaction: Transaction<'static, Sqlite>,
    session: Session,
}

impl Store {
    pub async fn append(&self, session: SessionKey) -> Result<Append> {
        let mut transaction = self.write().await?;
        let session = sessions::by_key(&mut *transaction, session).await?;
        Ok(Append { transaction, session: session.ok_or(Error::SessionGone)? })
    }
}

impl Append {
    pub fn session(&self) -> &Session {
        &self.session
    }

    /// The seq that the next event gets.
    pub fn next_seq(&self) -> u64 {
        self.session.last_seq + 1
    }

    /// Leaves a gap, as an import must where its file has one.
    pub fn skip_to(&mut self, seq: u64) {
        self.session.last_seq = self.session.last_seq.max(seq.saturating_sub(1));
    }

    pub async fn events(&mut self, blocks: Vec<Block>) -> Result<()> {
        for block in blocks {
            sqlx::query(
                "INSERT INTO blocks (session_key, first_seq, last_seq, data) VALUES ($1, \
                 $2, $3, $4)",
            )
            .bind(self.session.key.0)
            .bind(signed(self.next_seq()))
            .bind(signed(self.session.last_seq + block.events))
            .bind(block.data)
            .execute(&mut *self.transaction)
            .await?;
            self.session.last_seq += block.events;
            self.session.events += block.events;
        }
        Ok(())
    }

    pub async fn attempts(&mut self, mut changes: Vec<Change>) -> Result<()> {
        let session = &mut self.session;
        changes.retain(|change| change.attempt.seq >= session.first_seq);
        for change in &changes {
            session.attempts += u64::from(change.is_new && change.attempt.origin != Origin::Probe);
            session.problems += u64::from(change.attempt.is_problem());
            session.problems = session.problems.saturating_sub(u64::from(change.was_problem));
        }
        rows::upsert(&mut self.transaction, session, &changes).await
    }

    /// Notes that a node is recording here, so that its death can be noticed.
    pub async fn open_run(&mut self, run: &RunId, node: &NodeId) -> Result<()> {
        sqlx::query("INSERT INTO open_runs VALUES ($1, $2, $3) ON CONFLICT DO NOTHING")
            .bind(self.session.key.0)
            .bind(run.as_str())
            .bind(node.as_str())
            .execute(&mut *self.transaction)
            .await?;
        Ok(())
    }

    /// Says whether the run was open, which of several nodes that try only one will find.
    pub async fn close_run(&mut self, run: &RunId) -> Result<bool> {
        let closed = sqlx::query("DELETE FROM open_runs WHERE session_key = $1 AND run = $2")
            .bind(self.session.key.0)
            .bind(run.as_str())
            .execute(&mut *self.transaction)
            .await?;
        Ok(closed.rows_affected() > 0)
    }

    pub async fn commit(mut self) -> Result<()> {
        sqlx::query(
            "UPDATE sessions SET last_seq = $2, events = $3, attempts = $4, problems = $5,
               updated_at_us = $6 WHERE key = $1",
        )
        .bind(self.session.key.0)
        .bind(signed(self.session.last_seq))
        .bind(signed(self.session.events))
        .bind(signed(self.session.attempts))
        .bind(signed(self.session.problems))
        .bind(now_us())
        .execute(&mut *self.transaction)
        .await?;
        Ok(self.transaction.commit().await?)
    }
}
