//! Every connection that this node keeps open to a server: at most one for each instance and caller.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use parking_lot::Mutex;
use staple_catalog::Connections;
use staple_error::Result;
use staple_store::{Instance, InstanceId, Store};
use tokio::task::JoinHandle;

use crate::errand::Errand;
use crate::pooled::{Pooled, Terms};

const IDLE_TIME: Duration = Duration::from_secs(600);
/// Apps' MCP sessions end with their endpoint's connection, and not every app then reconnects.
const ENDPOINT_IDLE_TIME: Duration = Duration::from_secs(1_800);

#[derive(Default)]
pub struct Pool(Mutex<Vec<Arc<Pooled>>>);

impl Pool {
    /// The caller's connection if it still meets the terms, or else a new one. Only then is `begin_errand` run.
    pub(crate) async fn get(
        &self,
        instance: &Instance,
        terms: Terms,
        begin_errand: impl Future<Output = Result<Errand>>,
    ) -> Result<Arc<Pooled>> {
        if let Some(known) = reuse(&mut self.0.lock(), &instance.id, &terms) {
            return Ok(known);
        }
        let fresh = Arc::new(Pooled::new(instance, terms, begin_errand.await?));
        // If another call has been quicker, this one's errand is dropped before it has sent anything.
        let mut open = self.0.lock();
        Ok(reuse(&mut open, &instance.id, &fresh.terms).unwrap_or_else(|| {
            open.push(fresh.clone());
            fresh
        }))
    }

    /// Takes connections out of the pool, so that the next call gets a new one. A connection that a call
    /// is using closes after that call, and the task ends when the others have closed.
    pub(crate) fn evict(&self, is_meant: impl Fn(&Pooled) -> bool) -> JoinHandle<()> {
        let evicted: Vec<_> = self.0.lock().extract_if(.., |pooled| is_meant(pooled)).collect();
        let unused = evicted.into_iter().filter_map(Arc::into_inner);
        let closing = join_all(unused.map(Pooled::close));
        tokio::spawn(async {
            closing.await;
        })
    }

    pub fn invalidate_endpoint(&self, instance: &InstanceId) {
        self.evict(|pooled| pooled.instance == *instance && pooled.terms.endpoint.is_some());
    }

    /// Evicts the connections that are idle, or whose instance another process has removed.
    pub async fn evict_idle(&self, store: &Store) {
        self.0.lock().retain(|pooled| {
            let idle_time =
                if pooled.terms.endpoint.is_some() { ENDPOINT_IDLE_TIME } else { IDLE_TIME };
            Arc::strong_count(pooled) > 1 || pooled.last_used.lock().elapsed() < idle_time
        });
        let owners: Vec<_> = self
            .0
            .lock()
            .iter()
            .map(|pooled| (pooled.user.clone(), pooled.instance.clone()))
            .collect();
        for (user, instance) in owners {
            if let Ok(None) = store.as_user(&user).instance(&instance).await {
                self.invalidate(&instance);
            }
        }
    }
}

impl Connections for Pool {
    fn invalidate(&self, instance: &InstanceId) -> JoinHandle<()> {
        self.evict(|pooled| pooled.instance == *instance)
    }
}

/// The caller's connection, if it has one that fits. One that does not fit is dropped.
fn reuse(open: &mut Vec<Arc<Pooled>>, instance: &InstanceId, terms: &Terms) -> Option<Arc<Pooled>> {
    let place = open
        .iter()
        .position(|pooled| pooled.instance == *instance && pooled.terms.caller == terms.caller)?;
    let known = &open[place];
    if known.terms != *terms || known.is_cut_off() {
        open.swap_remove(place);
        return None;
    }
    *known.last_used.lock() = Instant::now();
    Some(known.clone())
}
