//! Following a session live, whichever nodes are writing to it.
//!
//! A follower pulls from the store at its own pace, so a slow one holds up nobody.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use staple_store::{InstanceId, Query, Topic};
use staple_timeline::SessionId;
use tokio::sync::{mpsc, watch};
use utoipa::ToSchema;

use crate::{Attempt, ErrorKind, Node, Result};

/// A relay's nodes tell each other of their writes, so it seldom has to ask.
const RELAY_POLL_TIME: Duration = Duration::from_secs(30);
/// How often a laptop's store is asked about other processes' writes.
const POLL_TIME: Duration = Duration::from_millis(100);
const EVENTS_PER_UPDATE: u64 = 2_000;

#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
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
    /// Absent until the session's instance is known, and if it has none.
    stored: Option<watch::Receiver<()>>,
}

/// A session's updates: read from the store, or sent by a relay.
pub enum Feed {
    Read(Box<Follower>),
    Sent(mpsc::Receiver<Update>),
}

impl Feed {
    /// Waits until the session has moved on.
    pub async fn next(&mut self) -> Result<Update> {
        match self {
            Self::Read(follower) => follower.next().await,
            Self::Sent(updates) => updates
                .recv()
                .await
                .ok_or_else(|| ErrorKind::Unreachable.because("The relay has ended the feed.")),
        }
    }

    /// What has changed so far, which may be nothing.
    pub async fn now(&mut self) -> Result<Update> {
        match self {
            Self::Read(follower) => follower.now().await,
            Self::Sent(updates) => Ok(updates.try_recv().unwrap_or_default()),
        }
    }
}

impl Node {
    pub fn follow(&self, session: &str, cursor: u64, query: impl Into<Query>) -> Follower {
        let (node, session, stored) = (self.clone(), session.into(), None);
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
            let rest = if self.node.relay().is_some() { RELAY_POLL_TIME } else { POLL_TIME };
            match &mut self.stored {
                Some(stored) => drop(tokio::time::timeout(rest, stored.changed()).await),
                None => tokio::time::sleep(rest).await,
            }
        }
    }

    /// What has changed so far, which may be nothing.
    pub async fn now(&mut self) -> Result<Update> {
        self.stored.iter_mut().for_each(watch::Receiver::mark_unchanged);
        let session = match &self.instance {
            Some(instance) => self.node.store.current_session(instance).await?,
            None => self.node.stored_session(Some(self.session.as_str())).await?,
        };
        if let Some(instance) = session.instance.as_ref().filter(|_| self.stored.is_none()) {
            // A write may have come between that reading and this.
            self.stored.insert(self.node.store.watch(Topic::Recording(instance))).mark_changed();
        }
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
            attempts
                .extend(matching.into_iter().map(|attempt| self.node.row(&session.id, attempt)));
            let earlier = others.iter().filter(|attempt| attempt.seq <= self.cursor);
            removed.extend(earlier.map(|attempt| attempt.id(&session.id).to_string()));
            self.cursor = changes.cursor;
        }
        Ok(Update { attempts, removed, cursor: self.cursor, problems: session.problems, behind })
    }
}
