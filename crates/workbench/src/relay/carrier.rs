//! Sending an edge's requests down a tunnel.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use futures_util::future::BoxFuture;
use http::header::HOST;
use http::{Uri, Version};
use http_body_util::BodyExt;
use staple_edge::{Body, BoxError, Broken, Carrier, Passage, Request, Response, turn_away};
use staple_store::InstanceId;
use staple_timeline::{Fault, FaultCode, RunId};
use staple_tunnel::{Requester, was_reset};
use tokio::sync::watch;

use super::wire::{self, Order, Receipt};
use crate::Node;
use crate::secrets::SharedRedactor;

const DOWN: &str = "The tunnel to this server is not connected. Try again once it is back.";
const BROKE: &str = "The tunnel to this server broke before the answer was whole.";

/// How long a response waits for the output that came before it.
const OUTPUT_TIME: Duration = Duration::from_secs(1);
const ENDING_TIME: Duration = Duration::from_secs(4);

/// One connection to a developer's side.
#[derive(Clone)]
pub struct Link {
    pub requester: Requester,
    /// How many lines of its output have been recorded.
    pub output: watch::Receiver<u64>,
    pub redactor: SharedRedactor,
}

pub enum Through {
    /// Agents' requests, down one connection.
    Link(Link),
    /// An errand's, down whichever this node has for the instance at the time.
    Errand(Node, InstanceId, RunId),
    Nowhere,
}

impl Link {
    /// Gives an order that is not about an agent's request.
    pub async fn order(&self, order: &Order, body: Body) -> hyper::Result<Response> {
        let mut request = Request::new(body);
        (*request.method_mut(), *request.uri_mut()) =
            (http::Method::POST, Uri::from_static("http://tunnel/"));
        self.send(order, request).await
    }

    async fn send(&self, order: &Order, mut request: Request) -> hyper::Result<Response> {
        *request.version_mut() = Version::HTTP_2;
        wire::attach(request.headers_mut(), order);
        let mut response = self.requester.clone().send_request(request).await?;
        let Receipt { fault, output, secrets } =
            wire::detach(response.headers_mut()).unwrap_or_default();
        if let Some(secrets) = secrets {
            self.redactor.lock().set_fingerprints(secrets);
        }
        if output > *self.output.borrow() {
            let mut recorded = self.output.clone();
            tokio::time::timeout(OUTPUT_TIME, recorded.wait_for(|lines| *lines >= output))
                .await
                .ok();
        }
        fault.map(|fault| response.extensions_mut().insert(fault));
        Ok(response.map(|body| body.map_err(blamed).boxed_unsync()))
    }
}

/// The far half resets a stream whose server broke off. Any other error is the tunnel's.
fn blamed(error: hyper::Error) -> BoxError {
    Box::new(Broken(match was_reset(&error) {
        true => Fault::new(FaultCode::ConnectionLost, "Your server broke off its response."),
        false => Fault::new(FaultCode::TunnelDown, BROKE),
    }))
}

impl Through {
    fn link(&self) -> Option<(Link, Option<RunId>)> {
        match self {
            Self::Link(link) => Some((link.clone(), None)),
            Self::Errand(node, instance, run) => {
                Some((node.relay()?.tunnels.lock().get(instance)?.link.clone(), Some(run.clone())))
            }
            Self::Nowhere => None,
        }
    }
}

impl Carrier for Through {
    fn carry(&self, mut request: Request, passage: Passage) -> BoxFuture<'_, Response> {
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
            match link.send(&Order::Forward { errand, host, passage }, request).await {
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
