//! Sessions and their rows, for the API and the CLI alike.

use staple_store::{self as store, Page, Position, Query};
use staple_timeline::{self as timeline, AttemptId};

use crate::catalog::checked_name;
use crate::targets::Definition;
use crate::{Attempt, AttemptPage, ErrorKind, Node, Result, Session};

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
        Ok(self.store.delete_session(&session, self.id().await?).await?)
    }

    pub async fn rename_session(&self, id: &str, name: &str) -> Result<Session> {
        let name = checked_name(name)?;
        self.store.rename_session(self.stored_session(Some(id)).await?.key, name).await?;
        self.session(Some(id)).await
    }

    /// A row as this node's caller may use it.
    pub(crate) fn row(&self, session: &timeline::SessionId, attempt: timeline::Attempt) -> Attempt {
        let row = Attempt::new(session, attempt);
        Attempt { replayable: row.replayable && !self.store.is_guest(), ..row }
    }

    /// Ends a session's read-only link, and gives a new one if it `is_shared`.
    pub(crate) async fn share_session(&self, id: &str, is_shared: bool) -> Result<Option<String>> {
        let (session, origin) =
            (self.stored_session(Some(id)).await?, self.require_relay()?.origin());
        let token = self.store.share(session.key, is_shared).await?;
        Ok(token.map(|token| format!("{origin}/s/{}#share={token}", session.id)))
    }

    /// Begins the session that an instance records into from now on.
    pub async fn new_session(&self, instance: &str) -> Result<Session> {
        let instance = self.instance(instance).await?;
        self.session(Some(self.store.new_session(&instance.id).await?.id.as_str())).await
    }

    pub async fn page(
        &self,
        session: &str,
        query: &Query,
        position: Position,
        limit: usize,
    ) -> Result<AttemptPage> {
        // The cursor is read first, so a change made meanwhile comes twice rather than never.
        let session = self.stored_session(Some(session)).await?;
        let Page { attempts, next } = self.store.page(&session, query, position, limit).await?;
        let before_next = next.unwrap_or(0).saturating_sub(session.first_seq) as f64
            / session.events.max(1) as f64;
        let progress = match (next, position) {
            (None, _) => 1.0,
            (_, Position::After(_)) => before_next,
            (_, Position::Before(_)) => 1.0 - before_next,
        };
        Ok(AttemptPage {
            attempts: attempts.into_iter().map(|attempt| self.row(&session.id, attempt)).collect(),
            more: next.is_some(),
            next,
            progress: progress.clamp(0.0, 1.0),
            cursor: session.last_seq,
            problems: session.problems,
        })
    }

    /// The one row that tells how each replay of an attempt went, with the replay's run.
    pub(crate) async fn replay_outcomes(
        &self,
        id: &AttemptId,
    ) -> Result<Vec<(timeline::RunId, Attempt)>> {
        let mut outcomes: Vec<(timeline::RunId, Attempt)> = Vec::new();
        for (session, attempt) in self.store.replays(id).await? {
            let (run, row) = (attempt.run.clone(), self.row(&session, attempt));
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
        let (reports, kept) = (self.store.latest_reports().await?, self.store.kept_counts().await?);
        let is_guest = self.store.is_guest();
        let describe = |session: store::Session| {
            let instance =
                instances.iter().find(|instance| Some(&instance.id) == session.instance.as_ref());
            let current = instance.filter(|instance| instance.session == Some(session.key));
            let live =
                || leases.iter().filter(|lease| current.is_some_and(|i| i.id == lease.instance));
            let report =
                reports.iter().find(|report| Some(&report.instance) == session.instance.as_ref());
            let probing = live().find_map(|lease| lease.probing.clone());
            Session {
                report: report.map(|report| report.id.clone()).filter(|_| !is_guest),
                shared: session.is_shared,
                kept: kept
                    .iter()
                    .find(|(key, _)| *key == session.key)
                    .map_or(0, |(_, count)| *count),
                findings: report.map(|report| report.findings),
                probing: probing.and_then(|name| serde_json::from_value(name.into()).ok()),
                id: session.id.to_string(),
                name: session.name,
                mcp_id: instance.map(|instance| instance.id.to_string()).filter(|_| !is_guest),
                target: instance.and_then(|i| Some(Definition::of(&i.server).ok()?.shown())),
                mcp_url: live().find_map(|lease| lease.agent_url.clone()).filter(|_| !is_guest),
                needs_agent_token: live()
                    .find(|lease| lease.agent_url.is_some())
                    .is_some_and(|lease| lease.needs_token),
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
