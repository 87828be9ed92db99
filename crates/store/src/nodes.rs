//! The running nodes, and clearing up after dead ones.
//!
//! On SQLite a node is alive for as long as it holds the lock on its file in the data folder, which
//! ends the moment it dies, and survives a sleeping laptop and a clock that jumps. On PostgreSQL it
//! is alive while its heartbeat is recent by the database's own clock.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use secrecy::SecretString;
use staple_timeline::RunId;
use tokio::task::JoinSet;

use crate::database::{Database, On, Row};
use crate::home::Home;
use crate::{NodeId, Result, SessionKey, Store, now, random};

const HEARTBEAT_EVERY: Duration = Duration::from_secs(1);
/// A node whose last heartbeat is older than this counts as dead.
const DEAD_AFTER: Duration = Duration::from_secs(6);
/// A node that was only frozen finds its row again, if it comes back within this time.
const REMEMBERED: Duration = Duration::from_secs(7 * 86_400);
const DATABASE_NOW: &str = "(extract(epoch FROM clock_timestamp()) * 1000000)::BIGINT";

/// Keeps a node alive in the eyes of the others.
pub struct Membership {
    pub id: NodeId,
    store: Store,
    _heartbeat: JoinSet<()>,
}

impl Drop for Membership {
    fn drop(&mut self) {
        self.store.home.unlock_node(&self.id);
    }
}

/// A node that takes requests from others.
#[derive(Clone, Debug)]
pub struct Peer {
    pub node: NodeId,
    pub api_url: String,
    /// What another node presents at `api_url`.
    pub token: SecretString,
    pub is_relay: bool,
}

#[derive(Clone, Debug)]
pub struct OpenRun {
    pub session: SessionKey,
    pub run: RunId,
    pub node: NodeId,
}

/// When this node's unbroken run of heartbeats began, and when the last heartbeat was.
#[derive(Default)]
pub struct Heartbeats(Mutex<Option<(Instant, Instant)>>);

/// Which nodes are alive. Get this after reading the rows that name nodes, or a node that has only
/// just joined will seem dead.
pub enum Living<'a> {
    ByLock(&'a Home),
    ByHeartbeat(HashSet<NodeId>),
}

impl Living<'_> {
    pub fn has(&self, node: &NodeId) -> bool {
        match self {
            Self::ByLock(home) => home.node_is_alive(node),
            Self::ByHeartbeat(nodes) => nodes.contains(node),
        }
    }
}

impl Store {
    pub async fn join(&self) -> Result<Membership> {
        let id = NodeId::from(random::id().as_str());
        let is_postgres = self.database.is_postgres();
        if !is_postgres {
            self.home.lock_node(&id)?;
        }
        let seen = if is_postgres { DATABASE_NOW } else { "$2" };
        let text =
            format!("INSERT INTO nodes (id, started_at_us, seen_at_us) VALUES ($1, $2, {seen})");
        let insert = async {
            let mut write = self.database.write(None).await?;
            self.note_key(&mut write).await?;
            sql!(text, &id, now()).run(&mut write).await?;
            write.commit().await
        };
        if let Err(error) = insert.await {
            self.home.forget_node(&id);
            self.home.unlock_node(&id);
            return Err(error);
        }
        let mut heartbeat = JoinSet::new();
        if is_postgres {
            *self.heartbeats.0.lock() = Some((Instant::now(), Instant::now()));
            heartbeat.spawn(self.clone().beat(id.clone()));
        }
        Ok(Membership { id, store: self.clone(), _heartbeat: heartbeat })
    }

    /// Ends a node's leases. Runs that it has left open count as having ended abruptly.
    pub async fn leave(&self, node: &NodeId) -> Result<()> {
        self.home.forget_node(node);
        self.execute(sql!("DELETE FROM nodes WHERE id = $1", node)).await.map(drop)
    }

    /// Tells the other nodes how to reach this peer.
    pub async fn advertise(&self, Peer { node, api_url, token, is_relay }: &Peer) -> Result<()> {
        let text = "UPDATE nodes SET api_url = $2, token = $3, is_relay = $4 WHERE id = $1";
        let token = self.sealer.seal(node.as_str(), token)?;
        self.execute(sql!(text, node, api_url, token, *is_relay)).await.map(drop)
    }

    /// The living nodes that can be reached.
    pub async fn peers(&self) -> Result<Vec<Peer>> {
        let rows: Vec<Row> = sql!("SELECT *, id AS node_id FROM nodes").all(&self.database).await?;
        let living = self.living().await?;
        rows.iter().filter_map(|row| self.peer_from(row, &living).transpose()).collect()
    }

    /// Whether this node's heartbeats are failing, so that a query would only waste time.
    pub fn is_away(&self) -> bool {
        self.heartbeats.0.lock().is_some_and(|(_, last)| last.elapsed() > DEAD_AFTER / 2)
    }

    pub async fn ping(&self) -> Result<()> {
        sql!("SELECT count(*) FROM settings").one::<i64>(&self.database).await.map(drop)
    }

    /// The node that is recording a run, if that has not ended.
    pub async fn recorder_of(&self, session: SessionKey, run: &RunId) -> Result<Option<NodeId>> {
        let text = "SELECT node_id FROM open_runs WHERE session_key = $1 AND run = $2";
        sql!(text, session, run).optional(&self.database).await
    }

    /// Clears away dead nodes and what they were importing or deleting. Gives the runs that they
    /// left open, for the caller to close.
    pub async fn sweep(&self) -> Result<Vec<OpenRun>> {
        // When the database has been away, every heartbeat is old, until the others beat again.
        let is_steady = |(since, last): (Instant, Instant)| {
            last - since > DEAD_AFTER && last.elapsed() < DEAD_AFTER / 2
        };
        if self.database.is_postgres() && !self.heartbeats.0.lock().is_some_and(is_steady) {
            return Ok(Vec::new());
        }
        let named = "SELECT id FROM nodes UNION SELECT node_id FROM open_runs
                     UNION SELECT hidden_by FROM sessions WHERE hidden_by IS NOT NULL";
        let named: Vec<NodeId> = sql!(named).all(&self.database).await?;
        let living = self.living().await?;
        let mut runs = Vec::new();
        for node in named.iter().filter(|node| !living.has(node)) {
            self.forget_dead_node(node).await?;
            let hidden = sql!("SELECT key FROM sessions WHERE hidden_by = $1", node);
            for session in hidden.all(&self.database).await? {
                self.remove_session(session).await?;
            }
            let open = sql!("SELECT session_key, run FROM open_runs WHERE node_id = $1", node);
            let open = open.all::<(SessionKey, RunId)>(&self.database).await?.into_iter();
            runs.extend(open.map(|(session, run)| OpenRun { session, run, node: node.clone() }));
        }
        Ok(runs)
    }

    pub(crate) async fn living(&self) -> Result<Living<'_>> {
        if !self.database.is_postgres() {
            return Ok(Living::ByLock(&self.home));
        }
        let text = format!("SELECT id FROM nodes WHERE seen_at_us > {DATABASE_NOW} - $1");
        let nodes = sql!(text, DEAD_AFTER.as_micros() as u64).all(&self.database).await?;
        Ok(Living::ByHeartbeat(nodes.into_iter().collect()))
    }

    pub(crate) fn peer_from(&self, row: &Row, living: &Living<'_>) -> Result<Option<Peer>> {
        let node: NodeId = row.get("node_id")?;
        if !living.has(&node) {
            return Ok(None);
        }
        let sealed: Option<Vec<u8>> = row.get("token")?;
        let token = sealed.and_then(|sealed| self.sealer.open(node.as_str(), &sealed));
        let api_url: Option<String> = row.get("api_url")?;
        let is_relay = row.get("is_relay")?;
        Ok(token.zip(api_url).map(|(token, api_url)| Peer { node, api_url, token, is_relay }))
    }

    async fn forget_dead_node(&self, node: &NodeId) -> Result<()> {
        if !self.database.is_postgres() {
            return self.leave(node).await;
        }
        sql!("DELETE FROM leases WHERE node_id = $1", node).run(&self.database).await?;
        let text = format!("DELETE FROM nodes WHERE id = $1 AND seen_at_us < {DATABASE_NOW} - $2");
        sql!(text, node, REMEMBERED.as_micros() as u64).run(&self.database).await.map(drop)
    }

    async fn beat(self, node: NodeId) {
        let Database::Postgres { control, .. } = &self.database else { return };
        loop {
            tokio::time::sleep(HEARTBEAT_EVERY).await;
            let text = format!("UPDATE nodes SET seen_at_us = {DATABASE_NOW} WHERE id = $1");
            let beating = sql!(text, &node).run(On::PostgresPool(control));
            if !matches!(tokio::time::timeout(DEAD_AFTER / 2, beating).await, Ok(Ok(_))) {
                continue;
            }
            let was_away = self.is_away();
            let now = Instant::now();
            let mut heartbeats = self.heartbeats.0.lock();
            let since = match *heartbeats {
                Some((since, _)) if !was_away => since,
                _ => now,
            };
            *heartbeats = Some((since, now));
            if was_away {
                // The others may have given this node up, and its leases with it.
                self.signals.wake_all();
            }
        }
    }
}
