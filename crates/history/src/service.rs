//! Recordings as a service, and the look-ups that all its parts begin with.

use staple_cluster::{Cluster, Visitor};
use staple_error::{Error, ErrorKind, Result};
use staple_store::{self as store, Store};

#[derive(Clone)]
pub struct History {
    pub store: Store,
    pub(crate) cluster: Cluster,
}

impl History {
    pub fn new(cluster: Cluster) -> Self {
        Self { store: cluster.store.clone(), cluster }
    }

    pub fn for_visitor(&self, visitor: &Visitor) -> Self {
        Self::new(self.cluster.for_visitor(visitor))
    }

    /// The session with this id, or without one, the session last written or imported.
    pub async fn stored_session(&self, id: Option<&str>) -> Result<store::Session> {
        let (found, missing) = match id.map(|id| id.trim().to_ascii_lowercase()) {
            Some(id) => (
                self.store.session(&id.as_str().into()).await?,
                format!("There is no session \"{id}\". `staple sessions` lists them."),
            ),
            None => (
                self.store.sessions().await?.into_iter().next(),
                "Nothing has been recorded yet. Start with `staple demo` or `staple up`.".into(),
            ),
        };
        found.ok_or_else(|| ErrorKind::NotFound.because(missing))
    }
}

/// The error of a reader that finds events gone which were there when it began.
pub fn shortened() -> Error {
    ErrorKind::Store.because("Part of the session was removed while it was being exported.")
}
