//! Keeping each of this node's edges told of its instance's switches and rules.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use parking_lot::Mutex;
use staple_edge::{LiveRules, Rule, Rules, SwitchedOff, ToolFilter};
use staple_error::Result;
use staple_store::{Instance, InstanceId, Store, Switches};
use tokio::sync::watch;

pub type RulesSender = watch::Sender<Arc<Rules>>;

/// The rules of each instance that has an edge in this node.
#[derive(Default)]
pub struct RuleBook {
    senders: Mutex<HashMap<InstanceId, RulesSender>>,
    /// Without this, a slow reload could put back what a quicker one had just replaced.
    reloading: tokio::sync::Mutex<()>,
}

impl RuleBook {
    /// The instance's rules, which are kept up to date from now on.
    pub fn of(&self, instance: &Instance) -> LiveRules {
        let fresh = || watch::Sender::new(rules_of(instance.switches()));
        self.senders.lock().entry(instance.id.clone()).or_insert_with(fresh).subscribe()
    }

    /// Whether the instance's edges, if it has any, have the rules that `instance` shows.
    pub fn is_current(&self, instance: &Instance) -> bool {
        let senders = self.senders.lock();
        senders
            .get(&instance.id)
            .is_none_or(|sender| *sender.borrow() == rules_of(instance.switches()))
    }

    /// Takes over the rules that an edge was given before the store was open.
    pub fn adopt(&self, instance: &Instance, sender: RulesSender) {
        replace(&sender, rules_of(instance.switches()));
        self.senders.lock().insert(instance.id.clone(), sender);
    }

    /// Reads the rules from the store again, and returns the instances that this has switched off.
    pub async fn reload(&self, store: &Store) -> Result<Vec<InstanceId>> {
        let _alone = self.reloading.lock().await;
        let restricted = store.restricted().await?;
        store.note_restrictions(!restricted.is_empty()).ok();
        let mut restricted: HashMap<_, _> = restricted
            .into_iter()
            .map(|switches| (switches.instance.clone(), rules_of(switches)))
            .collect();

        let mut senders = self.senders.lock();
        senders.retain(|_, sender| !sender.is_closed());
        let mut switched_off = Vec::new();
        for (instance, sender) in senders.iter() {
            let rules = restricted.remove(instance).unwrap_or_default();
            let is_off = rules.switched_off.is_some();
            if replace(sender, rules) && is_off {
                switched_off.push(instance.clone());
            }
        }
        Ok(switched_off)
    }
}

pub fn rules_of(Switches { is_enabled, is_server_enabled, filter, .. }: Switches) -> Arc<Rules> {
    let switched_off = match (is_server_enabled, is_enabled) {
        (false, _) => Some(SwitchedOff::Server),
        (true, false) => Some(SwitchedOff::Instance),
        (true, true) => None,
    };
    let filter = ToolFilter {
        allowed: filter.allowed.map(HashSet::from_iter),
        excluded: HashSet::from_iter(filter.excluded),
    };
    let mut chain = Vec::new();
    if filter != ToolFilter::default() {
        chain.push(Rule::ToolFilter(filter));
    }
    Arc::new(Rules { switched_off, chain })
}

/// Says whether the rules have changed.
fn replace(sender: &RulesSender, rules: Arc<Rules>) -> bool {
    sender.send_if_modified(|before| std::mem::replace(before, rules.clone()) != rules)
}
