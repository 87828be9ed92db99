//! Keeping each of this node's edges told of its instance's switches and tool filter.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use parking_lot::Mutex;
use staple_edge::{LivePermit, Permit};
use staple_store::{Instance, InstanceId, Switches};
use tokio::sync::watch;

use crate::{Node, Result};

/// A node that takes longer to be told finds out by itself, with its next round of chores.
const TELLING_TIME: Duration = Duration::from_secs(2);

pub type PermitSender = watch::Sender<Arc<Permit>>;

#[derive(Default)]
pub struct Permits(Mutex<HashMap<InstanceId, PermitSender>>);

impl Permits {
    /// The instance's permit, which is kept up to date from now on.
    pub fn of(&self, instance: &Instance) -> LivePermit {
        let fresh = || watch::Sender::new(permit(instance.switches()));
        self.0.lock().entry(instance.id.clone()).or_insert_with(fresh).subscribe()
    }

    /// Whether the edges of an instance, if it has any, hold its traffic to what it says.
    pub fn are_current(&self, instance: &Instance) -> bool {
        let permits = self.0.lock();
        permits
            .get(&instance.id)
            .is_none_or(|sender| *sender.borrow() == permit(instance.switches()))
    }

    /// Takes over a permit that an edge had before this node was open.
    pub fn adopt(&self, instance: &Instance, sender: PermitSender) {
        update(&sender, instance);
        self.0.lock().insert(instance.id.clone(), sender);
    }
}

fn permit(Switches { is_enabled, is_server_enabled, filter, .. }: Switches) -> Arc<Permit> {
    Arc::new(Permit {
        server_disabled: !is_server_enabled,
        instance_disabled: !is_enabled,
        tools: filter.allowed.map(HashSet::from_iter),
        excluded: HashSet::from_iter(filter.excluded),
        is_unknown: false,
    })
}

pub fn update(sender: &PermitSender, instance: &Instance) {
    replace(sender, permit(instance.switches()));
}

fn replace(sender: &PermitSender, now: Arc<Permit>) {
    sender.send_if_modified(|before| std::mem::replace(before, now.clone()) != now);
}

impl Node {
    pub(crate) async fn reload_permits(&self) -> Result<()> {
        // Without this, a slow reading could put back what a quicker one had just replaced.
        let _alone = self.reloading.lock().await;
        let restricted = self.store.restricted().await?;
        self.store.note_restrictions(!restricted.is_empty()).ok();
        let restricted = restricted.into_iter();
        let restricted: HashMap<_, _> =
            restricted.map(|switches| (switches.instance.clone(), permit(switches))).collect();
        let (mut permits, open) = (self.permits.0.lock(), Arc::<Permit>::default());
        permits.retain(|_, sender| !sender.is_closed());
        for (instance, sender) in permits.iter() {
            replace(sender, restricted.get(instance).unwrap_or(&open).clone());
        }
        self.links.forget_those(|instance| {
            restricted.get(instance).is_some_and(|permit| permit.switched_off().is_some())
        });
        Ok(())
    }

    /// Has every node that is in front of a server take up a change before this returns.
    pub(crate) async fn announce_permits(&self) -> Result<()> {
        self.reload_permits().await?;
        let others = self.store.peers().await?.into_iter().filter(|peer| !self.is(&peer.node));
        let telling = join_all(
            others.map(|peer| async { self.contact(peer).post::<()>("node/reload", &()).await }),
        );
        tokio::time::timeout(TELLING_TIME, telling).await.ok();
        Ok(())
    }
}
