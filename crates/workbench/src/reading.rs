//! Reading recordings, for the API and the CLI alike.

use staple_store::{self as store, Filter, Position};
use staple_timeline::{self as timeline, AttemptId, Direction, EventKind, RowKind};

use crate::targets::Reachable;
use crate::{Attempt, AttemptDetail, AttemptPage, ErrorKind, Half, Node, Result, Session};

impl Node {
    /// Every session, the one last written or imported first.
    pub async fn sessions(&self) -> Result<Vec<Session>> {
        self.describe(self.store.sessions().await?).await
    }

    /// The session with this id, or without one, the session last written or imported.
    pub async fn session(&self, id: Option<&str>) -> Result<Session> {
        let described = self.describe(vec![self.stored_session(id).await?]).await?.pop();
        Ok(described.ok_or(store::Error::SessionGone)?)
    }

    pub async fn delete_session(&self, id: &str) -> Result<()> {
        let session = self.stored_session(Some(id)).await?;
        Ok(self.store.delete_session(session.key, self.id().await?).await?)
    }

    pub async fn page(
        &self,
        session: &str,
        filter: Filter,
        position: Position,
        limit: usize,
    ) -> Result<AttemptPage> {
        // The cursor is read first, so a change made meanwhile comes twice rather than never.
        let session = self.stored_session(Some(session)).await?;
        let page = self.store.page(session.key, filter, position, limit).await?;
        let attempts =
            page.attempts.into_iter().map(|attempt| Attempt::new(&session.id, attempt)).collect();
        Ok(AttemptPage {
            attempts,
            more: page.more,
            cursor: session.last_seq,
            problems: session.problems,
        })
    }

    pub async fn detail(&self, id: &AttemptId) -> Result<AttemptDetail> {
        let (session, attempt) = self.stored_attempt(id).await?;
        let events = self.store.events(session.key, &attempt.events()).await?;
        let mut between: Vec<_> = events.into_iter().map(Half::new).collect();
        let mut take = |seq: Option<u64>| {
            Some(between.remove(between.iter().position(|half| Some(half.seq) == seq)?))
        };
        let detail = &attempt.detail;
        let (sent, mut came_back) = match (detail.kind, detail.direction) {
            (RowKind::Drop | RowKind::Interruption | RowKind::Trimmed, _) => {
                (take(Some(attempt.seq)).and(None), None)
            }
            (RowKind::Request, _) | (_, Direction::ToServer) => {
                (take(Some(attempt.seq)), take(detail.answer))
            }
            (_, Direction::ToClient) => (None, take(Some(attempt.seq))),
        };
        // An answer that came on a stream is shown with the headers of that stream.
        if let Some(answer) = came_back.as_mut().filter(|answer| answer.status.is_none())
            && let Some(start) =
                between.iter().rposition(|h| h.kind == EventKind::StreamStart && h.seq < answer.seq)
        {
            let start = between.remove(start);
            (answer.status, answer.headers) = (start.status, start.headers);
            answer.redacted |= start.redacted;
        }
        // Once a call is answered, how its stream then closed says nothing.
        between.retain(|half| {
            half.kind != EventKind::End || came_back.as_ref().is_none_or(|a| half.seq < a.seq)
        });
        let replays =
            self.replay_outcomes(id).await?.into_iter().map(|(_, outcome)| outcome).collect();
        Ok(AttemptDetail {
            attempt: Attempt::new(&session.id, attempt),
            sent,
            came_back,
            between,
            replays,
        })
    }

    /// The one row that tells how each replay of an attempt went, with the replay's run.
    pub(crate) async fn replay_outcomes(
        &self,
        id: &AttemptId,
    ) -> Result<Vec<(timeline::RunId, Attempt)>> {
        let mut outcomes: Vec<(timeline::RunId, Attempt)> = Vec::new();
        for (session, attempt) in self.store.replays(id).await? {
            let (run, row) = (attempt.run.clone(), Attempt::new(&session, attempt));
            // It is the replayed call's row, or if that was never sent, the first that went wrong.
            let tells = !row.supporting
                || row.outcome != timeline::Outcome::Ok
                    && row.outcome != timeline::Outcome::Pending;
            match outcomes.iter_mut().rfind(|(other, _)| *other == run) {
                Some((_, told)) if !row.supporting || tells && told.supporting && !told.problem => {
                    *told = row
                }
                None if tells => outcomes.push((run, row)),
                _ => {}
            }
        }
        Ok(outcomes)
    }

    pub(crate) async fn stored_session(&self, id: Option<&str>) -> Result<store::Session> {
        let (found, missing) = match id.map(|id| id.trim().to_ascii_lowercase()) {
            Some(id) => (
                self.store.session(&id.as_str().into()).await?,
                format!("There is no session \"{id}\". `staple sessions` lists them."),
            ),
            None => (
                self.store.sessions().await?.into_iter().next(),
                "Nothing has been recorded yet. Start with `staple demo` or `staple up`.".into(),
            ),
        };
        found.ok_or_else(|| ErrorKind::NotFound.because(missing))
    }

    pub(crate) async fn stored_attempt(
        &self,
        id: &AttemptId,
    ) -> Result<(store::Session, timeline::Attempt)> {
        let session = self.stored_session(Some(id.session.as_str())).await?;
        let missing = || {
            ErrorKind::NotFound.because(format!(
                "There is no attempt {id}. `staple log {}` lists them.",
                id.session
            ))
        };
        let attempt =
            self.store.attempt(session.key, id.seq, id.part).await?.ok_or_else(missing)?;
        Ok((session, attempt))
    }

    async fn describe(&self, sessions: Vec<store::Session>) -> Result<Vec<Session>> {
        let (instances, leases) = (self.store.instances().await?, self.store.leases().await?);
        let describe = |session: store::Session| {
            let instance =
                instances.iter().find(|instance| Some(&instance.id) == session.instance.as_ref());
            let current = instance.filter(|instance| instance.session == Some(session.key));
            let live =
                || leases.iter().filter(|lease| current.is_some_and(|i| i.id == lease.instance));
            Session {
                id: session.id.to_string(),
                name: session.name,
                mcp_id: instance.map(|instance| instance.id.to_string()),
                target: instance
                    .and_then(|i| Some(Reachable::open(i.clone()).ok()?.target.to_string())),
                mcp_url: live().find_map(|lease| lease.agent_url.clone()),
                live: live().next().is_some(),
                imported: session.imported,
                created_at: session.created_at,
                updated_at: session.updated_at,
                events: session.events,
                attempts: session.attempts,
                problems: session.problems,
            }
        };
        Ok(sessions.into_iter().map(describe).collect())
    }
}
