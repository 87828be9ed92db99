//! A running Staple process, and its place among the others that share its store.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;
use secrecy::SecretString;
use staple_edge::{Budget, Limits, Sink};
use staple_store::{Config, InstanceId, Membership, NodeId, Peer, Session, Store, UserId, random};
use tokio::sync::{OnceCell, watch};

use crate::apps::Endpoints;
use crate::chat::Turns;
use crate::permits::Permits;
use crate::playground::{Calls, Links};
use crate::relay::Relay;
use crate::runs::Runs;
use crate::secrets::{Redactors, SharedRedactor};
use crate::serving::Serving;
use crate::sign_in::SignIns;
use crate::targets::Reachable;
use crate::{ErrorKind, Result, recorder};

/// A node's buffers together hold this many times what one may.
const BUFFERS: usize = 4;
/// What has expired is cleared away in one round of chores in this many.
const ROUNDS_PER_CLEARING: u64 = 300;
/// Beside their recordings, a user's requests to models may take one part in this many of the limit.
const EXCHANGES_SHARE: u64 = 10;
const CHORES_EVERY: Duration = Duration::from_secs(2);
/// Long enough for an errand to end its MCP session and its child.
const ERRANDS_TIME: Duration = Duration::from_secs(6);
/// Leaving is a courtesy: the others notice a node's end by themselves.
const LEAVING_TIME: Duration = Duration::from_millis(500);

#[derive(Clone, Debug)]
pub struct Settings {
    pub store: Config,
    pub limits: Limits,
    /// How much each user's recordings may take before their oldest events go.
    pub retention_bytes: u64,
    /// A token of the owner's choosing that this node's API accepts.
    pub owner_token: Option<SecretString>,
    /// How long an app's request for access waits, and how long its access tokens last.
    pub access_request_life: Duration,
    pub app_token_life: Duration,
}

impl Settings {
    /// The buffer of a run that has no node, or that is not recorded.
    pub(crate) fn new_run(&self) -> Sink {
        Sink::new(random::text(8).as_str().into(), self.limits)
    }
}

/// A node as one user sees it. Clones are the same node.
#[derive(Clone)]
pub struct Node {
    shared: Arc<Shared>,
    pub(crate) store: Store,
    /// Another node has passed this work on, so it goes no further.
    pub(crate) is_forwarded: bool,
}

pub struct Shared {
    pub(crate) settings: Settings,
    /// Good while this node runs: it signs a browser in, and other nodes present it.
    pub(crate) token: SecretString,
    /// How the others reach it, and its pages' origin, once it has either.
    pub(crate) peer: OnceLock<Peer>,
    pub(crate) origin: OnceLock<String>,
    pub(crate) relay: OnceLock<Relay>,
    /// The instances that this node is in front of.
    pub(crate) serving: Mutex<HashMap<InstanceId, Arc<Serving>>>,
    pub(crate) endpoints: Endpoints,
    pub(crate) runs: Runs,
    redactors: Redactors,
    pub(crate) budget: Arc<Budget>,
    pub(crate) events_stored: AtomicU64,
    /// Each errand holds a receiver until it has been recorded.
    pub(crate) stopping: watch::Sender<bool>,
    pub(crate) permits: Permits,
    pub(crate) reloading: tokio::sync::Mutex<()>,
    pub(crate) links: Links,
    pub(crate) sign_ins: SignIns,
    pub(crate) calls: Calls,
    pub(crate) turns: Turns,
    /// Its API listens beyond loopback.
    pub(crate) is_exposed: AtomicBool,
    membership: OnceCell<Membership>,
}

impl std::ops::Deref for Node {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.shared
    }
}

impl Node {
    pub async fn open(settings: Settings) -> Result<Self> {
        let store = Store::open(&settings.store).await?;
        let shared = Arc::new(Shared {
            budget: Budget::of(settings.limits.buffer.saturating_mul(BUFFERS)),
            settings,
            token: random::token().into(),
            peer: OnceLock::new(),
            origin: OnceLock::new(),
            relay: OnceLock::new(),
            serving: Mutex::default(),
            endpoints: Endpoints::default(),
            runs: Runs::default(),
            redactors: Redactors::default(),
            events_stored: AtomicU64::new(0),
            stopping: watch::Sender::new(false),
            permits: Permits::default(),
            reloading: Default::default(),
            links: Links::default(),
            sign_ins: SignIns::default(),
            calls: Calls::default(),
            turns: Turns::default(),
            is_exposed: AtomicBool::new(false),
            membership: OnceCell::new(),
        });
        Ok(Self { shared, store, is_forwarded: false })
    }

    pub(crate) fn as_user(&self, user: &UserId) -> Self {
        Self { store: self.store.as_user(user), ..self.clone() }
    }

    pub(crate) fn as_guest_of(&self, session: &Session) -> Self {
        Self { store: self.store.as_guest_of(session), ..self.clone() }
    }

    pub(crate) fn forwarded_if(self, is_forwarded: bool) -> Self {
        Self { is_forwarded, ..self }
    }

    /// The buffer of a run that is to be recorded.
    pub(crate) fn new_run(&self) -> Sink {
        Sink::within(self.budget.clone(), random::text(8).as_str().into(), self.settings.limits)
    }

    pub(crate) fn redactor_of(&self, server: &Reachable) -> SharedRedactor {
        self.redactors.of(server, self.relay().is_none())
    }

    /// Fails if this process does not have the key that the store's secrets are sealed with.
    pub fn require_key(&self) -> Result<()> {
        Ok(self.store.require_key()?)
    }

    pub async fn accept_key(&self) -> Result<()> {
        Ok(self.store.accept_key().await?)
    }

    /// Makes the store again if the data folder has been deleted, and says so.
    pub(crate) async fn recover(&self) -> staple_store::Result<()> {
        if self.store.recover().await? {
            tracing::warn!(
                "The data folder was deleted or moved. Staple has made a new one, and records there from now on."
            );
        }
        Ok(())
    }

    /// Tells the other nodes where this one takes their requests.
    pub(crate) async fn advertise(&self, api_url: String) -> Result<()> {
        let (node, token, is_relay) =
            (self.id().await?.clone(), self.token.clone(), self.relay().is_some());
        let peer = Peer { node, api_url, token, is_relay };
        self.store.advertise(&peer).await?;
        self.peer.set(peer).ok();
        Ok(())
    }

    pub(crate) async fn until_stopping(&self) {
        self.stopping.subscribe().wait_for(|stopping| *stopping).await.ok();
    }

    /// A node joins the others only once it writes, so one that merely reads never needs a lock.
    pub(crate) async fn id(&self) -> staple_store::Result<&NodeId> {
        Ok(&self.membership.get_or_try_init(|| self.store.join()).await?.id)
    }

    pub(crate) fn is(&self, node: &NodeId) -> bool {
        self.membership.get().is_some_and(|membership| membership.id == *node)
    }

    /// No caller from another machine chooses what this one runs.
    pub(crate) fn require_local_pages(&self) -> Result<()> {
        if self.relay().is_some() {
            return Err(ErrorKind::Forbidden
                .because("A relay never runs a command. Tunnel to one with `staple up --relay`."));
        }
        let why = "These pages listen beyond this machine, so they cannot set up a command. Use \
                   `staple mcps`.";
        if self.is_exposed.load(Relaxed) { Err(ErrorKind::Forbidden.because(why)) } else { Ok(()) }
    }

    /// Ends the runs of nodes that have died, so that their calls are not left pending.
    pub async fn tidy(&self) -> Result<()> {
        for run in self.store.sweep().await? {
            recorder::end_abandoned(self, &run).await?;
        }
        Ok(())
    }

    /// Keeps the store tidy and within its size, for as long as this process runs.
    pub(crate) fn start_chores(&self) {
        let node = self.clone();
        tokio::spawn(async move {
            for round in 0_u64.. {
                // The recorder reports a store that fails, and all of these are tried again.
                node.recover().await.ok();
                node.listen_for_apps().await.ok();
                node.tidy().await.ok();
                node.reload_permits().await.ok();
                node.links.let_go(&node.store).await;
                node.endpoints.let_go();
                node.store.trim(node.settings.retention_bytes).await.ok();
                if round % ROUNDS_PER_CLEARING == 1 {
                    node.store
                        .trim_exchanges(node.settings.retention_bytes / EXCHANGES_SHARE)
                        .await
                        .ok();
                    node.store.forget_expired().await.ok();
                    node.relay().inspect(|relay| relay.do_chores());
                }
                tokio::time::sleep(CHORES_EVERY).await;
            }
        });
    }

    /// Has the replays and probes that are running clean up and end.
    pub fn interrupt_errands(&self) {
        self.stopping.send_replace(true);
    }

    pub async fn close(&self) {
        self.interrupt_errands();
        tokio::time::timeout(ERRANDS_TIME, self.stopping.closed()).await.ok();
        let leave = async {
            if let Some(membership) = self.membership.get() {
                self.store.leave(&membership.id).await.ok();
            }
            self.store.close().await;
        };
        tokio::time::timeout(LEAVING_TIME, leave).await.ok();
    }
}
