//! A running Staple process, and its place among the others that share its store.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use secrecy::SecretString;
use staple_edge::{Limits, Sink};
use staple_store::{Config, Membership, NodeId, Store, random};
use tokio::sync::{OnceCell, watch};

use crate::chat::Turns;
use crate::permits::Permits;
use crate::playground::{Calls, Links};
use crate::serving::Serving;
use crate::sign_in::SignIns;
use crate::{ErrorKind, Result, recorder};

const CHORES_EVERY: Duration = Duration::from_secs(2);
/// Long enough for an errand to end its MCP session and its child.
const ERRANDS_TIME: Duration = Duration::from_secs(6);
/// Leaving is a courtesy: the others notice a node's end by themselves.
const LEAVING_TIME: Duration = Duration::from_millis(500);

#[derive(Clone, Debug)]
pub struct Settings {
    pub store: Config,
    pub limits: Limits,
    /// How large the store may grow before its oldest recordings go.
    pub retention_bytes: u64,
    /// A token of the owner's choosing that this node's API accepts.
    pub owner_token: Option<SecretString>,
}

impl Settings {
    /// The buffer of a new run.
    pub(crate) fn new_run(&self) -> Sink {
        Sink::new(random::text(8).as_str().into(), self.limits)
    }
}

/// Clones are the same node.
#[derive(Clone)]
pub struct Node(Arc<Shared>);

pub struct Shared {
    pub(crate) store: Store,
    pub(crate) settings: Settings,
    /// Good while this node runs: it signs a browser in, and other nodes present it.
    pub(crate) token: SecretString,
    /// The instance that this node is in front of, if any.
    pub(crate) serving: OnceLock<Serving>,
    /// Marked whenever this node has stored something, which spares its followers a wait.
    pub(crate) stored: watch::Sender<()>,
    /// Each errand holds a receiver until it has been recorded.
    pub(crate) stopping: watch::Sender<bool>,
    pub(crate) permits: Permits,
    pub(crate) reloading: tokio::sync::Mutex<()>,
    pub(crate) links: Links,
    pub(crate) sign_ins: SignIns,
    pub calls: Calls,
    pub(crate) turns: Turns,
    /// Its API listens beyond loopback.
    pub(crate) is_exposed: AtomicBool,
    membership: OnceCell<Membership>,
}

impl std::ops::Deref for Node {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl Node {
    pub async fn open(settings: Settings) -> Result<Self> {
        Ok(Self(Arc::new(Shared {
            store: Store::open(&settings.store).await?,
            settings,
            token: random::token().into(),
            serving: OnceLock::new(),
            stored: watch::Sender::new(()),
            stopping: watch::Sender::new(false),
            permits: Permits::default(),
            reloading: Default::default(),
            links: Links::default(),
            sign_ins: SignIns::default(),
            calls: Calls::default(),
            turns: Turns::default(),
            is_exposed: AtomicBool::new(false),
            membership: OnceCell::new(),
        })))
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
            loop {
                // The recorder reports a store that fails, and all of these are tried again.
                node.tidy().await.ok();
                node.reload_permits().await.ok();
                node.store.trim(node.settings.retention_bytes).await.ok();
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
