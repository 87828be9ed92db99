//! The running nodes, and their leases on instances.
//!
//! A node is alive for as long as it holds the lock on its file in the data folder. So a lease ends
//! the moment its node dies, and survives a sleeping laptop and a clock that jumps.

use std::fs::File;

use secrecy::SecretString;
use sqlx::Row;
use staple_timeline::RunId;

use crate::{InstanceId, Result, SessionKey, Store, now_us, random};

staple_timeline::text_id! {
    /// A running `staple` process.
    NodeId
}

/// Keeps a node alive in the eyes of the others.
#[derive(Debug)]
pub struct Membership {
    pub id: NodeId,
    _lock: File,
}

/// A node's word that it takes requests for an instance.
#[derive(Clone, Debug)]
pub struct Lease {
    pub instance: InstanceId,
    pub node: NodeId,
    pub api_url: String,
    /// What another node presents at `api_url`.
    pub token: SecretString,
    pub agent_url: Option<String>,
    /// Agents have to present the agent token at `agent_url`.
    pub needs_token: bool,
    /// How far the probe that the node runs as it starts has got, until that is over.
    pub probing: Option<String>,
}

#[derive(Clone, Debug)]
pub struct OpenRun {
    pub session: SessionKey,
    pub run: RunId,
    pub node: NodeId,
}

impl Store {
    pub async fn join(&self) -> Result<Membership> {
        let id = NodeId::from(random::text(12).as_str());
        let membership = Membership { _lock: self.home.lock_node(&id)?, id };
        let insert = sqlx::query("INSERT INTO nodes (id, started_at_us) VALUES ($1, $2)");
        let joined = self.execute(insert.bind(membership.id.as_str()).bind(now_us())).await;
        joined.inspect_err(|_| self.home.forget_node(&membership.id))?;
        Ok(membership)
    }

    /// Ends a node's leases. Runs that it has left open count as having ended abruptly.
    pub async fn leave(&self, node: &NodeId) -> Result<()> {
        self.home.forget_node(node);
        self.execute(sqlx::query("DELETE FROM nodes WHERE id = $1").bind(node.as_str())).await
    }

    pub async fn lease(&self, lease: &Lease) -> Result<()> {
        let sql =
            "INSERT INTO leases (instance_id, node_id, api_url, token, agent_url, needs_token)
                   VALUES ($1, $2, $3, $4, $5, $6)";
        let query = sqlx::query(sql)
            .bind(lease.instance.as_str())
            .bind(lease.node.as_str())
            .bind(&lease.api_url)
            .bind(self.sealer.seal(lease.node.as_str(), &lease.token)?)
            .bind(&lease.agent_url)
            .bind(lease.needs_token);
        self.execute(query).await
    }

    pub async fn set_probing(
        &self,
        instance: &InstanceId,
        node: &NodeId,
        probing: Option<&str>,
    ) -> Result<()> {
        let sql = "UPDATE leases SET probing = $3 WHERE instance_id = $1 AND node_id = $2";
        self.execute(sqlx::query(sql).bind(instance.as_str()).bind(node.as_str()).bind(probing))
            .await
    }

    /// The leases of the nodes that are alive, the youngest node's first.
    pub async fn leases(&self) -> Result<Vec<Lease>> {
        let sql = "SELECT * FROM leases JOIN nodes ON id = node_id ORDER BY started_at_us DESC";
        let mut leases = Vec::new();
        for row in sqlx::query(sql).fetch_all(&self.readers).await? {
            let node = NodeId::from(row.try_get::<&str, _>("node_id")?);
            let token = self.sealer.open(node.as_str(), row.try_get("token")?);
            if let Some(token) = token.filter(|_| self.home.node_is_alive(&node)) {
                leases.push(Lease {
                    instance: row.try_get::<&str, _>("instance_id")?.into(),
                    api_url: row.try_get("api_url")?,
                    agent_url: row.try_get("agent_url")?,
                    needs_token: row.try_get("needs_token")?,
                    probing: row.try_get("probing")?,
                    node,
                    token,
                });
            }
        }
        Ok(leases)
    }

    pub async fn open_runs(&self) -> Result<Vec<OpenRun>> {
        let query = sqlx::query_as("SELECT session_key, run, node_id FROM open_runs");
        let rows: Vec<(i64, String, String)> = query.fetch_all(&self.readers).await?;
        let run = |(session, run, node): (i64, String, String)| OpenRun {
            session: SessionKey(session),
            run: run.as_str().into(),
            node: node.as_str().into(),
        };
        Ok(rows.into_iter().map(run).collect())
    }

    /// Clears away dead nodes and what they were importing or deleting. Gives the runs that they
    /// left open, for the caller to close.
    pub async fn sweep(&self) -> Result<Vec<OpenRun>> {
        let is_dead = |node: &str| !self.home.node_is_alive(&node.into());
        let nodes: Vec<String> =
            sqlx::query_scalar("SELECT id FROM nodes").fetch_all(&self.readers).await?;
        for node in nodes.iter().filter(|node| is_dead(node)) {
            self.leave(&node.as_str().into()).await?;
        }
        let hidden = "SELECT key, hidden_by FROM sessions WHERE hidden_by IS NOT NULL";
        for (key, node) in
            sqlx::query_as::<_, (i64, String)>(hidden).fetch_all(&self.readers).await?
        {
            // It may have been published, and its node have left, since it was read.
            let still = sqlx::query("SELECT 1 FROM sessions WHERE key = $1 AND hidden_by = $2");
            if is_dead(&node)
                && still.bind(key).bind(&node).fetch_optional(&self.readers).await?.is_some()
            {
                self.remove_session(SessionKey(key)).await?;
            }
        }
        let mut runs = self.open_runs().await?;
        runs.retain(|run| is_dead(run.node.as_str()));
        Ok(runs)
    }
}
