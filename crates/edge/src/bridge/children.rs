//! The children of one command, kept within their limit.

use std::sync::Arc;

use futures_util::future::join_all;
use parking_lot::Mutex;
use staple_timeline::FaultCode;

use super::connection::{Connection, Role};
use crate::process::{ChildSpec, Environment};
use crate::{Access, Caller, Response, Sink, respond};

const PROBE_CHILDREN: usize = 16;

/// A child, or the response that says why there is none.
type Found = Result<Arc<Connection>, Box<Response>>;

pub struct Children {
    spec: ChildSpec,
    sink: Sink,
    /// Includes the children that are exiting, so that stopping can wait for them.
    all: Mutex<Vec<Arc<Connection>>>,
}

impl Children {
    pub fn new(spec: ChildSpec, sink: Sink) -> Self {
        Self { spec, sink, all: Mutex::default() }
    }

    pub fn session(&self, id: &str) -> Option<Arc<Connection>> {
        find(&self.all.lock(), |child| child.session() == Some(id))
    }

    pub fn open_session(&self, caller: &Caller) -> Found {
        let mut random = [0; 16];
        getrandom::fill(&mut random)
            .map_err(|cause| respond::fault(FaultCode::StartFailed, cause.to_string()))?;
        let role = Role::Session(format!("{:032x}", u128::from_ne_bytes(random)));
        self.start(&mut self.all.lock(), &self.spec, role, caller)
    }

    pub fn shared(&self, caller: &Caller, is_modern: bool) -> Found {
        let mut all = self.all.lock();
        find(
            &all,
            |child| matches!(child.role, Role::Shared { is_modern: era } if era == is_modern),
        )
        .map_or_else(|| self.start(&mut all, &self.spec, Role::Shared { is_modern }, caller), Ok)
    }

    pub fn verbatim(&self, role: Role, is_bare: bool, caller: &Caller) -> Found {
        let mut spec = ChildSpec { is_watched: false, ..self.spec.clone() };
        // A recorded environment is already as bare as its client makes it.
        if is_bare && spec.environment == Environment::Inherited {
            spec.environment = Environment::Bare;
        }
        self.start(&mut self.all.lock(), &spec, role, caller)
    }

    pub fn each(&self, visit: impl Fn(&Connection)) {
        self.all.lock().iter().for_each(|child| visit(child));
    }

    pub async fn stop(&self) {
        let all = std::mem::take(&mut *self.all.lock());
        all.iter().for_each(|child| child.ask_to_stop());
        join_all(all.iter().map(|child| child.gone())).await;
    }

    fn start(
        &self,
        all: &mut Vec<Arc<Connection>>,
        spec: &ChildSpec,
        role: Role,
        caller: &Caller,
    ) -> Found {
        all.retain(|child| !child.is_gone());
        // The probe has an edge of its own, and starts only a few.
        let limit = self.sink.limits().children.max(if caller.access == Access::Verbatim {
            PROBE_CHILDREN
        } else {
            0
        });
        let serving = || all.iter().filter(|child| child.is_serving());
        if serving().count() >= limit {
            let idle = serving().filter_map(|child| Some((child.idle_since()?, child)));
            let Some((_, longest_idle)) = idle.min_by_key(|(since, _)| *since) else {
                let message =
                    format!("All {limit} copies of the command are busy. Try again shortly.");
                return Err(Box::new(respond::fault(FaultCode::TooManyChildren, message)));
            };
            longest_idle.ask_to_stop();
        }
        let child = Connection::start(spec, &self.sink, role, caller)
            .map_err(|cause| respond::fault(FaultCode::StartFailed, cause.to_string()))?;
        all.push(child.clone());
        Ok(child)
    }
}

impl Drop for Children {
    fn drop(&mut self) {
        self.all.get_mut().iter().for_each(|child| child.ask_to_stop());
    }
}

fn find(all: &[Arc<Connection>], is_it: impl Fn(&Connection) -> bool) -> Option<Arc<Connection>> {
    all.iter().find(|child| is_it(child) && child.is_serving()).cloned()
}
