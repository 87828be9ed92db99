//! One connection to a developer's side, and giving it orders.

use std::time::Duration;

use http::{Uri, Version};
use http_body_util::BodyExt;
use staple_edge::{Body, BoxError, Broken, Request, Response};
use staple_recorder::SharedRedactor;
use staple_timeline::{Fault, FaultCode};
use staple_tunnel::{Requester, was_reset};
use tokio::sync::watch;

use crate::wire::{self, Order, Receipt};

pub const BROKE: &str = "The tunnel to this server broke before the answer was whole.";

/// How long a response waits for the output that came before it.
const OUTPUT_TIME: Duration = Duration::from_secs(1);

/// One connection to a developer's side.
#[derive(Clone)]
pub struct TunnelConnection {
    pub requester: Requester,
    /// How many lines of its output have been recorded.
    pub output: watch::Receiver<u64>,
    pub redactor: SharedRedactor,
}

impl TunnelConnection {
    /// Gives an order that is not about an agent's request.
    pub async fn order(&self, order: &Order, body: Body) -> hyper::Result<Response> {
        let mut request = Request::new(body);
        *request.method_mut() = http::Method::POST;
        *request.uri_mut() = Uri::from_static("http://tunnel/");
        self.send(order, request).await
    }

    pub async fn send(&self, order: &Order, mut request: Request) -> hyper::Result<Response> {
        *request.version_mut() = Version::HTTP_2;
        wire::put_note(request.headers_mut(), order);
        let mut response = self.requester.clone().send_request(request).await?;
        let Receipt { fault, output, secrets } =
            wire::take_note(response.headers_mut()).unwrap_or_default();
        if let Some(secrets) = secrets {
            self.redactor.lock().set_fingerprints(secrets);
        }
        if output > *self.output.borrow() {
            let mut recorded = self.output.clone();
            tokio::time::timeout(OUTPUT_TIME, recorded.wait_for(|lines| *lines >= output))
                .await
                .ok();
        }
        if let Some(fault) = fault {
            response.extensions_mut().insert(fault);
        }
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
