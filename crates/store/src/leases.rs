//! Which nodes hold what is live for an instance: its children, its tunnel, its agents' credentials.

use crate::database::Row;
use crate::{InstanceId, NodeId, Peer, Result, Store, Topic};

/// A record that a node takes requests for an instance.
#[derive(Clone, Debug)]
pub struct Lease {
    pub instance: InstanceId,
    pub holder: Peer,
    pub agent_url: Option<String>,
    /// Agents have to present the agent token at `agent_url`.
    pub needs_token: bool,
    /// The progress of the probe that the node runs as it starts. `None` once that is over.
    pub probing: Option<String>,
}

impl Store {
    /// Several nodes of a laptop can be in front of one server. A tunnel has one end, so a relay's
    /// node takes the lease away from any other node.
    pub async fn lease(
        &self,
        Lease { instance, holder, agent_url, needs_token, .. }: &Lease,
    ) -> Result<()> {
        let mut write = self.write().await?;
        let rivals = "DELETE FROM leases WHERE instance_id = $1 AND (node_id = $2 OR $3)";
        sql!(rivals, instance, &holder.node, holder.is_relay).run(&mut write).await?;
        let text = "INSERT INTO leases (instance_id, node_id, agent_url, needs_token)
                    VALUES ($1, $2, $3, $4)";
        let insert = sql!(text, instance, &holder.node, agent_url.as_ref(), *needs_token);
        insert.run(&mut write).await?;
        write.commit().await?;
        self.signal(Topic::Routing(instance));
        Ok(())
    }

    pub async fn release(&self, instance: &InstanceId, node: &NodeId) -> Result<()> {
        let text = "DELETE FROM leases WHERE instance_id = $1 AND node_id = $2";
        self.execute(sql!(text, instance, node)).await?;
        self.signal(Topic::Routing(instance));
        Ok(())
    }

    pub async fn set_probing(
        &self,
        instance: &InstanceId,
        node: &NodeId,
        probing: Option<&str>,
    ) -> Result<()> {
        let text = "UPDATE leases SET probing = $3 WHERE instance_id = $1 AND node_id = $2";
        self.execute(sql!(text, instance, node, probing)).await.map(drop)
    }

    /// Living nodes' leases on the user's instances, the youngest node's first.
    pub async fn leases(&self) -> Result<Vec<Lease>> {
        let condition = "instance_id IN (SELECT id FROM instances WHERE user_id = $1)";
        self.leases_where(condition, self.user.as_str()).await
    }

    /// Living nodes' leases on one instance, the youngest node's first.
    pub async fn leases_of(&self, instance: &InstanceId) -> Result<Vec<Lease>> {
        self.leases_where("instance_id = $1", instance.as_str()).await
    }

    async fn leases_where(&self, condition: &str, value: &str) -> Result<Vec<Lease>> {
        let text = format!(
            "SELECT * FROM leases JOIN nodes ON id = node_id WHERE {condition}
             ORDER BY started_at_us DESC"
        );
        let rows: Vec<Row> = sql!(text, value).all(&self.database).await?;
        let living = self.living().await?;
        let mut leases = Vec::new();
        for row in rows {
            if let Some(holder) = self.peer_from(&row, &living)? {
                leases.push(Lease {
                    instance: row.get("instance_id")?,
                    holder,
                    agent_url: row.get("agent_url")?,
                    needs_token: row.get("needs_token")?,
                    probing: row.get("probing")?,
                });
            }
        }
        Ok(leases)
    }
}
