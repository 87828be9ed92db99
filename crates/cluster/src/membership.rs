//! This node's identity among the others, and its stopping.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use http::HeaderMap;
use secrecy::{ExposeSecret, SecretString};
use staple_error::{ErrorKind, Result};
use staple_store::{Membership, NodeId, Peer, Store, Topic, UserId, random};
use subtle::ConstantTimeEq;
use tokio::sync::{OnceCell, watch};

use crate::contact::{Contact, NODE_HEADER, PeerConnections};
use crate::deployment::Deployment;

/// Long enough for an errand to end its MCP session and its child.
const ERRANDS_TIME: Duration = Duration::from_secs(6);
/// Leaving is a courtesy: the others notice a node's end by themselves.
const LEAVING_TIME: Duration = Duration::from_millis(500);

/// Whom a service is working for. Each service is a cheap handle, and has a `for_visitor` that
/// gives the same service as somebody else sees it.
#[derive(Clone)]
pub struct Visitor {
    /// The store as this user or guest may see it.
    pub store: Store,
    /// Another node has passed the request on, so it goes no further.
    pub is_forwarded: bool,
}

#[derive(Clone)]
pub struct Cluster {
    pub store: Store,
    pub is_forwarded: bool,
    pub deployment: Arc<Deployment>,
    node: Arc<ThisNode>,
}

struct ThisNode {
    /// Good while this node runs: it signs a browser in, and other nodes present it.
    token: SecretString,
    membership: OnceCell<Membership>,
    /// How the other nodes reach this one, once it listens.
    address: OnceLock<Peer>,
    connections: PeerConnections,
    /// Each errand holds a receiver until it has been recorded.
    stopping: watch::Sender<bool>,
}

impl Cluster {
    pub fn new(store: Store, deployment: Deployment) -> Self {
        let node = ThisNode {
            token: random::token().into(),
            membership: OnceCell::new(),
            address: OnceLock::new(),
            connections: PeerConnections::default(),
            stopping: watch::Sender::new(false),
        };
        Self { store, is_forwarded: false, deployment: Arc::new(deployment), node: Arc::new(node) }
    }

    pub fn deployed_as(&self, deployment: Deployment) -> Self {
        Self { deployment: Arc::new(deployment), ..self.clone() }
    }

    pub fn for_visitor(&self, visitor: &Visitor) -> Self {
        Self { store: visitor.store.clone(), is_forwarded: visitor.is_forwarded, ..self.clone() }
    }

    pub fn visitor(&self, user: &UserId) -> Visitor {
        Visitor { store: self.store.as_user(user), is_forwarded: self.is_forwarded }
    }

    /// A node joins the others only once it writes, so one that merely reads never needs a lock.
    pub async fn id(&self) -> staple_store::Result<&NodeId> {
        Ok(&self.node.membership.get_or_try_init(|| self.store.join()).await?.id)
    }

    pub fn is_this_node(&self, node: &NodeId) -> bool {
        self.node.membership.get().is_some_and(|membership| membership.id == *node)
    }

    pub fn token(&self) -> &SecretString {
        &self.node.token
    }

    pub fn is_called_by_peer(&self, headers: &HeaderMap) -> bool {
        let own = self.node.token.expose_secret().as_bytes();
        headers.get(NODE_HEADER).is_some_and(|given| given.as_bytes().ct_eq(own).into())
    }

    /// Tells the other nodes where this one takes their requests.
    pub async fn advertise(&self, api_url: String) -> Result<()> {
        let peer = Peer {
            node: self.id().await?.clone(),
            api_url,
            token: self.node.token.clone(),
            is_relay: self.deployment.is_replicated,
        };
        self.store.advertise(&peer).await?;
        self.node.address.set(peer).ok();
        Ok(())
    }

    pub fn address(&self) -> Result<&Peer> {
        self.node
            .address
            .get()
            .ok_or_else(|| ErrorKind::Store.because("This node is not listening."))
    }

    pub fn contact(&self, peer: Peer) -> Contact {
        Contact::new(peer, self.store.user().clone(), self.node.connections.clone())
    }

    /// Every other node that can be reached.
    pub async fn others(&self) -> Result<Vec<Contact>> {
        let others =
            self.store.peers().await?.into_iter().filter(|peer| !self.is_this_node(&peer.node));
        Ok(others.map(|peer| self.contact(peer)).collect())
    }

    /// Resolves once `holds` finds that some access of this user's has ended, on whichever node. While
    /// the store fails, the access is taken to hold.
    pub async fn until_lapsed<F: Future<Output = Result<bool>>>(&self, holds: impl Fn() -> F) {
        let mut changed = self.store.watch(Topic::Access(self.store.user()));
        while self.store.is_away() || holds().await.unwrap_or(true) {
            tokio::time::timeout(self.deployment.access_poll, changed.changed()).await.ok();
        }
    }

    /// Says when the node is stopping. The node waits for its holder to drop it before closing.
    pub fn stopping(&self) -> watch::Receiver<bool> {
        self.node.stopping.subscribe()
    }

    pub async fn until_stopping(&self) {
        self.stopping().wait_for(|stopping| *stopping).await.ok();
    }

    /// Has the replays and probes that are running clean up and end.
    pub fn interrupt_errands(&self) {
        self.node.stopping.send_replace(true);
    }

    pub async fn leave(&self) {
        self.interrupt_errands();
        tokio::time::timeout(ERRANDS_TIME, self.node.stopping.closed()).await.ok();
        let leave = async {
            if let Some(membership) = self.node.membership.get() {
                self.store.leave(&membership.id).await.ok();
            }
            self.store.close().await;
        };
        tokio::time::timeout(LEAVING_TIME, leave).await.ok();
    }
}
