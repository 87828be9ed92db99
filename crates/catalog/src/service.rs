//! The catalog as a service: looking an instance up, and having a change take effect.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use staple_client::oauth::Grant;
use staple_cluster::{Cluster, Visitor};
use staple_error::{ErrorKind, Result};
use staple_store::{Instance, InstanceEdit, InstanceId, Store};
use tokio::task::JoinHandle;

use crate::definition::{Expand, expand_variables, refuse_placeholders};
use crate::launches::Launch;
use crate::resolved::Resolved;
use crate::rules::RuleBook;
use crate::settings::{Preferences, Secrets, grant_of, sealable};
use crate::sign_in_progress::SignInLog;

/// A node that takes longer to be told of a change finds out by itself, with its next round of chores.
const TELLING_TIME: Duration = Duration::from_secs(2);

/// The connections that this node keeps to servers, which some changes make stale.
pub trait Connections: Send + Sync {
    /// The next call to the instance gets a new connection. The task ends once the old ones that no
    /// call is using have closed, since a new child may need an old one's port or lock.
    fn invalidate(&self, instance: &InstanceId) -> JoinHandle<()>;
}

#[derive(Clone)]
pub struct Catalog {
    pub store: Store,
    pub cluster: Cluster,
    pub rules: Arc<RuleBook>,
    pub sign_ins: SignInLog,
    pub(crate) connections: Arc<dyn Connections>,
}

impl Catalog {
    pub fn new(cluster: Cluster, connections: Arc<dyn Connections>) -> Self {
        let sign_ins = if cluster.deployment.is_replicated {
            SignInLog::InStore
        } else {
            SignInLog::InMemory(Arc::default())
        };
        Self { store: cluster.store.clone(), cluster, rules: Arc::default(), sign_ins, connections }
    }

    pub fn for_visitor(&self, visitor: &Visitor) -> Self {
        Self {
            store: visitor.store.clone(),
            cluster: self.cluster.for_visitor(visitor),
            ..self.clone()
        }
    }

    /// By its id or its slug.
    pub async fn instance(&self, id: &str) -> Result<Instance> {
        let instance = self.store.instance(&id.into()).await?;
        instance.ok_or_else(|| {
            ErrorKind::NotFound
                .because(format!("There is no MCP \"{id}\". `staple mcps list` lists them."))
        })
    }

    pub fn resolve(&self, instance: Instance) -> Result<Resolved> {
        Resolved::with_secrets(Secrets::of(&instance), instance, self.expander())
    }

    /// A wrapped command is never run in a guessed environment, where it might use another database.
    pub async fn as_last_launched(&self, instance: Instance) -> Result<Resolved> {
        if let Some(launch) = Launch::find(&self.store, &instance, None).await? {
            return Ok(Resolved::launched(instance, launch));
        }
        let has_settings =
            Preferences::of(&instance).is_imported || !Secrets::of(&instance).variables.is_empty();
        if instance.is_wrapped && !has_settings {
            return Err(ErrorKind::Invalid.because(format!(
                "Staple does not have the environment that its client gave {0}, so it will not run it. \
                 Start that client once, or give the variables: `staple mcps set {0} --env NAME=VALUE`.",
                instance.slug
            )));
        }
        self.resolve(instance)
    }

    pub fn expander(&self) -> Expand {
        if self.cluster.deployment.is_beside_servers {
            expand_variables
        } else {
            refuse_placeholders
        }
    }

    pub async fn edit_grant(
        &self,
        instance: &InstanceId,
        edit: impl FnOnce(&mut Grant),
    ) -> Result<()> {
        let edit = |instance: &Instance| {
            let mut grant = grant_of(instance);
            edit(&mut grant);
            Ok(InstanceEdit { grant: Some(sealable(&grant)?), ..InstanceEdit::default() })
        };
        self.store.edit_instance(instance, edit).await.map(drop)
    }

    /// No caller from another machine chooses what this one runs.
    pub fn require_command_setup(&self) -> Result<()> {
        match self.cluster.deployment.command_setup_refusal {
            Some(why) => Err(ErrorKind::Forbidden.because(why)),
            None => Ok(()),
        }
    }

    pub async fn reload_rules(&self) -> Result<()> {
        for switched_off in self.rules.reload(&self.store).await? {
            self.connections.invalidate(&switched_off);
        }
        Ok(())
    }

    /// Has every node that is in front of a server take up a change before this returns.
    pub async fn announce_rules(&self) -> Result<()> {
        self.reload_rules().await?;
        let others = self.cluster.others().await?;
        let telling = join_all(others.iter().map(|other| other.post::<()>("node/reload", &())));
        tokio::time::timeout(TELLING_TIME, telling).await.ok();
        Ok(())
    }
}
