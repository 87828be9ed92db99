//! A client's HTTP requests, on their way through the edge.

use std::sync::Arc;

use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_TYPE, LOCATION, USER_AGENT};
use http::response::Parts;
use http::{HeaderMap, HeaderValue, Method, Request, Uri};
use http_body_util::BodyExt;
use parking_lot::Mutex;
use staple_edge::{Caller, Edge, Response, whole};
use staple_protocol::revision::SESSION_HEADER;
use tokio::sync::mpsc;
use url::{Position, Url};

use crate::Failure;
use crate::challenge::Challenge;
use crate::host::Host;
use crate::reading::{self, ResponsePart};

const MAX_REDIRECTS: usize = 3;
pub const OWN_USER_AGENT: &str = concat!("staple/", env!("CARGO_PKG_VERSION"));

pub struct Transport {
    edge: Arc<Edge>,
    pub uri: Mutex<Uri>,
    pub caller: Mutex<Caller>,
    /// Sent with every request.
    pub headers: Mutex<HeaderMap>,
}

impl Transport {
    pub fn new(edge: Arc<Edge>, uri: Uri, caller: Caller) -> Self {
        let mut headers = HeaderMap::new();
        headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        if caller.access.is_own() && caller.replay.is_none() {
            headers.insert(USER_AGENT, HeaderValue::from_static(OWN_USER_AGENT));
        }
        Self { edge, uri: uri.into(), caller: caller.into(), headers: headers.into() }
    }

    pub fn build(&self, method: Method, headers: HeaderMap, body: Bytes) -> Request<Bytes> {
        let mut request = Request::new(body);
        *request.method_mut() = method;
        *request.uri_mut() = self.uri.lock().clone();
        *request.headers_mut() = self.headers.lock().clone();
        request.headers_mut().extend(headers);
        if request.body().is_empty() {
            request.headers_mut().remove(CONTENT_TYPE);
        }
        request
    }

    pub fn build_get(&self, mut headers: HeaderMap) -> Request<Bytes> {
        headers.insert(ACCEPT, HeaderValue::from_static("text/event-stream"));
        self.build(Method::GET, headers, Bytes::new())
    }

    /// Sends a request, and passes on all that its response holds.
    pub fn read(
        &self,
        request: Request<Bytes>,
        host: Option<Arc<dyn Host>>,
        parts: mpsc::Sender<ResponsePart>,
    ) -> impl Future<Output = ()> + use<> {
        let edge = self.edge.clone();
        let caller = self.caller.lock().clone();
        async move {
            reading::read(send(&edge, request, &caller, host).await, &parts).await;
        }
    }

    /// Takes a response's MCP session, and says if the response is a refusal.
    pub fn read_head(&self, mut head: Parts) -> Option<Failure> {
        if head.status.is_success()
            && let Some(session) = head.headers.get(SESSION_HEADER)
        {
            self.headers.lock().insert(SESSION_HEADER, session.clone());
        }
        match head.extensions.remove() {
            Some(fault) => Some(Failure::Edge(fault)),
            None if head.status.is_success() => None,
            None => {
                let challenge = Challenge::of(&head.headers);
                Some(Failure::Status { status: head.status, challenge, answer: None })
            }
        }
    }

    pub async fn deliver(&self, message: Bytes) {
        self.complete(self.build(Method::POST, HeaderMap::new(), message)).await;
    }

    pub async fn complete(&self, request: Request<Bytes>) {
        let caller = self.caller.lock().clone();
        discard(send(&self.edge, request, &caller, None).await).await;
    }
}

/// Follows redirects that keep the request whole. They can only lead where the edge leads.
async fn send(
    edge: &Edge,
    mut request: Request<Bytes>,
    caller: &Caller,
    host: Option<Arc<dyn Host>>,
) -> Response {
    let mut redirects = 0;
    loop {
        let (exchange, response) = edge.begin(request.clone().map(whole), caller.clone());
        if let Some(host) = &host {
            host.sent(exchange);
        }
        let response = response.await;
        let location = response.headers().get(LOCATION).and_then(|value| value.to_str().ok());
        let follows = matches!(response.status().as_u16(), 307 | 308) && redirects < MAX_REDIRECTS;
        match location.and_then(|location| resolve(request.uri(), location)) {
            Some(next) if follows => *request.uri_mut() = next,
            _ => return response,
        }
        redirects += 1;
        discard(response).await;
    }
}

/// Reads a response to its end, so that it is not recorded as hung up on.
async fn discard(mut response: Response) {
    while let Some(Ok(_)) = response.body_mut().frame().await {}
}

/// The path and query that a reference names, seen from `base`.
pub fn resolve(base: &Uri, reference: &str) -> Option<Uri> {
    let url = Url::parse(&format!("http://edge{base}")).ok()?.join(reference).ok()?;
    url[Position::BeforePath..Position::AfterQuery].parse().ok()
}
