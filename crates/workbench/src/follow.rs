//! Following a session live, whichever nodes are writing to it.
//!
//! A follower pulls from the store at its own pace, so a slow one holds up nobody.

use std::time::Duration;

use serde::Serialize;
use staple_store::{InstanceId, Query};
use staple_timeline::SessionId;
use tokio::sync::watch;
use utoipa::ToSchema;

use crate::{Attempt, Node, Result};

/// How often the store is asked about other nodes' writes.
const POLL_TIME: Duration = Duration::from_millis(100);
const EVENTS_PER_UPDATE: u64 = 2_000;

#[derive(Debug, Serialize, ToSchema)]
pub struct Update {
    /// New and changed rows. A row replaces any earlier one with its id.
    pub attempts: Vec<Attempt>,
    /// The ids of earlier rows that have changed, and do not match the search now.
    pub removed: Vec<String>,
    /// Where to go on from after a lost connection.
    pub cursor: u64,
    /// The session's Problems tally.
    pub problems: u64,
    /// Too much happened to tell, and the cursor has skipped it. Read the rows afresh.
    pub behind: bool,
}

pub struct Follower {
    node: Node,
    session: SessionId,
    /// Go along when this instance begins a new session.
    instance: Option<InstanceId>,
    cursor: u64,
    query: Query,
    max_lag: u64,
    stored: watch::Receiver<()>,
}

impl Node {
    pub fn follow(&self, session: &str, cursor: u64, query: impl Into<Query>) -> Follower {
        let (node, session, stored) = (self.clone(), session.into(), self.stored.subscribe());
        Follower {
            node,
            session,
            instance: None,
            cursor,
            query: query.into(),
            max_lag: u64::MAX,
            stored,
        }
    }
}

impl Follower {
    /// Skips ahead when more than this many events are waiting.
    pub fn lagging_at_most(self, events: u64) -> Self {
        Self { max_lag: events, ..self }
    }

    pub fn into_next_sessions_of(self, instance: InstanceId) -> Self {
        Self { instance: Some(instance), ..self }
    }

    /// Waits until the session has moved on.
    pub async fn next(&mut self) -> Result<Update> {
        loop {
            let before = self.cursor;
            let update = self.now().await?;
            if update.cursor != before || !update.attempts.is_empty() {
                return Ok(update);
            }
            tokio::time::timeout(POLL_TIME, self.stored.changed()).await.ok();
        }
    }

    /// What has changed so far, which may be nothing.
    pub async fn now(&mut self) -> Result<Update> {
        self.stored.mark_unchanged();
        let session = match &self.instance {
            Some(instance) => self.node.store.current_session(instance).await?,
            None => self.node.stored_session(Some(self.session.as_str())).await?,
        };
        if self.instance.is_some() && session.id != self.session {
            (self.session, self.cursor) = (session.id.clone(), 0);
        }
        let behind = session.last_seq.saturating_sub(self.cursor) > self.max_lag;
        let (mut attempts, mut removed) = (Vec::new(), Vec::new());
        if behind {
            self.cursor = session.last_seq;
        } else if session.last_seq > self.cursor {
            let changes = self.node.store.changes(&session, self.cursor, EVENTS_PER_UPDATE).await?;
            let (matching, others) =
                self.node.store.sift(session.key, &self.query, changes.attempts).await?;
            attempts.extend(matching.into_iter().map(|attempt| Attempt::new(&session.id, attempt)));
            let earlier = others.iter().filter(|attempt| attempt.seq <= self.cursor);
            removed.extend(earlier.map(|attempt| attempt.id(&session.id).to_string()));
            self.cursor = changes.cursor;
        }
        Ok(Update { attempts, removed, cursor: self.cursor, problems: session.problems, behind })
    }
}
