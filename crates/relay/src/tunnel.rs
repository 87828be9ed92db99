//! An open tunnel, and letting agents into it.

use std::collections::HashMap;
use std::sync::Arc;

use http::header::RETRY_AFTER;
use parking_lot::{Mutex, MutexGuard};
use staple_accounts::Limiters;
use staple_edge::{Caller, Edge, Request, Response, bodies};
use staple_error::{Error, Result};
use staple_store::{InstanceId, UserId};
use staple_timeline::{Fault, FaultCode};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::connection::TunnelConnection;

pub struct Tunnel {
    pub user: UserId,
    /// What its user knows it by: its name, or else its target.
    pub key: String,
    pub label: String,
    pub link: TunnelConnection,
    pub edge: Edge,
    /// A permit for each request that may be open.
    pub room: Arc<Semaphore>,
    pub requests: TaskTracker,
    /// The open requests that are not streams.
    pub calls: TaskTracker,
    /// Another connection to this node has taken its place.
    pub replaced: CancellationToken,
}

/// The tunnels that this node holds. Clones share them.
#[derive(Clone, Default)]
pub struct OpenTunnels(Arc<Mutex<HashMap<InstanceId, Arc<Tunnel>>>>);

impl OpenTunnels {
    pub(crate) fn lock(&self) -> MutexGuard<'_, HashMap<InstanceId, Arc<Tunnel>>> {
        self.0.lock()
    }
}

impl Tunnel {
    pub async fn call(
        &self,
        limits: &Limiters,
        instance: &InstanceId,
        request: Request,
    ) -> Result<Response> {
        let is_call = request.method() != http::Method::GET;
        let place = limits.admit_agent(instance).and_then(|()| {
            self.room.clone().try_acquire_owned().map_err(|_| limits.too_many_requests())
        });
        let held = (self.requests.token(), is_call.then(|| self.calls.token()));
        match place {
            Ok(place) => {
                let response = self.edge.call(request, Caller::default()).await;
                Ok(response.map(|body| bodies::holding(body, (place, held))))
            }
            Err(refusal) => {
                let edge = limits.is_worth_a_row(instance).then_some(&self.edge);

                Ok(refuse(&refusal, request, edge).await)
            }
        }
    }
}

/// Tells an agent of a limit, through `edge` if that is to be a row.
async fn refuse(refusal: &Error, mut request: Request, edge: Option<&Edge>) -> Response {
    let mut response = match edge {
        Some(edge) => {
            request.extensions_mut().insert(Fault::new(FaultCode::RateLimited, &refusal.message));
            edge.call(request, Caller::default()).await
        }
        None => staple_edge::fault(FaultCode::RateLimited, &refusal.message),
    };
    response.headers_mut().extend(refusal.retry_after.map(|seconds| (RETRY_AFTER, seconds.into())));
    response
}
