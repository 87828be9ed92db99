//! Sending an edge's requests down a tunnel.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use futures_util::future::BoxFuture;
use http::header::HOST;
use http_body_util::BodyExt;
use staple_calling::{Tunnels, new_edge};
use staple_edge::{
    Body, Carrier, Edge, Options, Request, RequestContext, Response, Sink, Target, turn_away,
};
use staple_error::Result;
use staple_store::InstanceId;
use staple_timeline::{FaultCode, RunId};

use crate::connection::{BROKE, TunnelConnection};
use crate::tunnel::OpenTunnels;
use crate::wire::Order;

const DOWN: &str = "The tunnel to this server is not connected. Try again once it is back.";

const ENDING_TIME: Duration = Duration::from_secs(4);

pub enum Through {
    /// Agents' requests, down one connection.
    Connection(TunnelConnection),
    /// An errand's requests, down whichever connection this node has for the instance at the time.
    Errand(OpenTunnels, InstanceId, RunId),
    Nowhere,
}

impl Through {
    /// An edge whose upstream is this way down a tunnel.
    pub fn into_edge(self, target: &Target, options: Options, sink: &Sink) -> Result<Edge> {
        new_edge(target, Options { carrier: Some(Arc::new(self)), ..options }, sink)
    }

    fn link(&self) -> Option<(TunnelConnection, Option<RunId>)> {
        match self {
            Self::Connection(link) => Some((link.clone(), None)),
            Self::Errand(tunnels, instance, run) => {
                Some((tunnels.lock().get(instance)?.link.clone(), Some(run.clone())))
            }
            Self::Nowhere => None,
        }
    }
}

impl Tunnels for OpenTunnels {
    fn carrier(&self, instance: &InstanceId, errand: &RunId) -> Arc<dyn Carrier> {
        Arc::new(Through::Errand(self.clone(), instance.clone(), errand.clone()))
    }
}

impl Carrier for Through {
    fn carry(&self, mut request: Request, context: RequestContext) -> BoxFuture<'_, Response> {
        Box::pin(async move {
            let Some((link, errand)) = self.link().filter(|(link, _)| !link.requester.is_closed())
            else {
                return turn_away(request, FaultCode::TunnelDown, DOWN).await;
            };
            let host = request
                .headers_mut()
                .remove(HOST)
                .and_then(|host| Some(host.to_str().ok()?.into()));
            let upload_broke = Arc::new(AtomicBool::new(false));
            let request = request.map(|body| flagging(body, upload_broke.clone()));
            match link.send(&Order::Forward { errand, host, context }, request).await {
                Ok(response) => response,
                Err(_) if upload_broke.load(Relaxed) => staple_edge::upload_broke(),
                Err(_) => staple_edge::fault(FaultCode::TunnelDown, BROKE),
            }
        })
    }

    fn stop(&self) -> BoxFuture<'_, ()> {
        Box::pin(async {
            if let Some((link, Some(errand))) = self.link() {
                let order = Order::EndErrand(errand);
                tokio::time::timeout(ENDING_TIME, link.order(&order, Body::default())).await.ok();
            }
        })
    }
}

fn flagging(body: Body, broke: Arc<AtomicBool>) -> Body {
    let note = move |error| {
        broke.store(true, Relaxed);
        error
    };
    body.map_err(note).boxed_unsync()
}
