//! Keeping each of this node's edges told of its instance's switches and tool filter.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use parking_lot::Mutex;
use staple_edge::{LivePermit, Permit};
use staple_store::{Instance, InstanceId};
use tokio::sync::watch;

use crate::{Node, Result, peers};

/// A node that takes longer to be told finds out by itself, with its next round of chores.
const TELLING_TIME: Duration = Duration::from_secs(2);

pub type PermitSender = watch::Sender<Arc<Permit>>;

#[derive(Default)]
pub struct Permits(Mutex<HashMap<InstanceId, PermitSender>>);

impl Permits {
    /// The instance's permit, which is kept up to date from now on.
    pub fn of(&self, instance: &Instance) -> LivePermit {
        let fresh = || watch::Sender::new(permit(instance));
        self.0.lock().entry(instance.id.clone()).or_insert_with(fresh).subscribe()
    }

    /// Takes over a permit that an edge had before this node was open.
    pub fn adopt(&self, instance: &Instance, sender: PermitSender) {
        update(&sender, instance);
        self.0.lock().insert(instance.id.clone(), sender);
    }
}

fn permit(instance: &Instance) -> Arc<Permit> {
    Arc::new(Permit {
        server_disabled: !instance.server.enabled,
        instance_disabled: !instance.enabled,
        tools: instance.tools_filter.as_ref().map(|names| names.iter().cloned().collect()),
    })
}

pub fn update(sender: &PermitSender, instance: &Instance) {
    let now = permit(instance);
    sender.send_if_modified(|before| std::mem::replace(before, now.clone()) != now);
}

impl Node {
    pub(crate) async fn reload_permits(&self) -> Result<()> {
        // Without this, a slow reading could put back what a quicker one had just replaced.
        let _alone = self.reloading.lock().await;
        let instances = self.store.instances().await?;
        let permits = self.permits.0.lock();
        for instance in &instances {
            permits.get(&instance.id).inspect(|sender| update(sender, instance));
        }
        self.links.keep_only(&instances);
        Ok(())
    }

    /// Has every node that is in front of a server take up a change before this returns.
    pub(crate) async fn announce_permits(&self) -> Result<()> {
        self.reload_permits().await?;
        let leases = self.store.leases().await?;
        let others = leases.iter().filter(|lease| !self.is(&lease.node));
        let telling = join_all(others.map(|lease| peers::post::<()>(lease, "node/reload", &())));
        tokio::time::timeout(TELLING_TIME, telling).await.ok();
        Ok(())
    }
}
