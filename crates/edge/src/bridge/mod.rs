//! Serving a stdio command as Streamable HTTP.
//!
//! Each legacy MCP session has a child of its own, because a stdio server expects one client.
//! Modern requests are stateless, and share one.

mod children;
mod connection;
mod lines;
mod opening;
mod outlet;
mod reply;
mod router;
mod verbatim;

use std::sync::Arc;

use http::header::{ACCEPT, ALLOW};
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use staple_protocol::revision::{Revision, SESSION_HEADER, VERSION_HEADER};
use staple_protocol::{Message, Payload, code, mirror};

use crate::policy::{Paths, Route};
use crate::process::ChildSpec;
use crate::{Caller, Request, RequestContext, Response, Sink, reading, respond};
use children::Children;
pub use connection::Connection;
pub use lines::Farewell;
use reply::Reply;
pub use verbatim::BareEnvironment;
use verbatim::Verbatim;

/// A message has to be held whole to be routed, so here, unlike in front of an HTTP server, there
/// is a size past which it cannot be forwarded.
const MAX_MESSAGE_BYTES: usize = 512 << 20;

pub struct Bridge {
    children: Children,
    verbatim: Verbatim,
}

impl Bridge {
    pub fn new(spec: ChildSpec, sink: Sink) -> Self {
        Self { children: Children::new(spec, sink), verbatim: Verbatim::default() }
    }

    pub async fn serve(&self, request: Request, exchange: u64, caller: &Caller) -> Response {
        let session = header(request.headers(), SESSION_HEADER).map(str::to_owned);
        match (request.method().clone(), session) {
            (Method::POST, session) => self.post(request, session, exchange, caller).await,
            (Method::GET, Some(id)) => match self.children.session(&id) {
                Some(child) => reply::standing(child.listen()),
                None => session_gone(),
            },
            (Method::DELETE, Some(id)) => match self.children.session(&id) {
                Some(child) => {
                    child.ask_to_stop();
                    respond::empty(StatusCode::OK)
                }
                None => session_gone(),
            },
            _ => {
                let mut response = respond::empty(StatusCode::METHOD_NOT_ALLOWED);
                response.headers_mut().insert(ALLOW, HeaderValue::from_static("POST"));
                response
            }
        }
    }

    pub async fn serve_verbatim(
        &self,
        request: Request,
        route: Route,
        context: RequestContext,
        paths: &Arc<Paths>,
    ) -> Response {
        match route {
            Route::Mcp if request.method() == Method::GET => {
                self.verbatim.open(&request, context, &self.children, paths)
            }
            Route::Messages { stream: Some(stream) } => self.verbatim.write(request, stream).await,
            _ => respond::empty(StatusCode::NOT_FOUND),
        }
    }

    pub fn each_child(&self, visit: impl Fn(&Connection)) {
        self.children.each(visit);
    }

    pub async fn stop(&self) {
        self.children.stop().await;
    }

    async fn post(
        &self,
        request: Request,
        session: Option<String>,
        exchange: u64,
        caller: &Caller,
    ) -> Response {
        let (head, body) = request.into_parts();
        let body = match reading::decoded(&head.headers, body, MAX_MESSAGE_BYTES).await {
            Ok(body) => body,
            Err((status, why)) => return respond::error(status, None, code::INVALID_REQUEST, &why),
        };
        let payload = Payload::parse(&body);
        let Some(first) = payload.messages().first() else {
            let why = "The body is not a JSON-RPC message.";
            return respond::error(StatusCode::BAD_REQUEST, None, code::PARSE_ERROR, why);
        };
        let mirrored = if first.is_request() { mirror::standard(first) } else { Vec::new() };
        if let Some(refusal) = header_mismatch(&head.headers, first, &mirrored) {
            return refusal;
        }
        let version = header(&head.headers, VERSION_HEADER);
        let names_modern = version.and_then(Revision::named).is_some_and(Revision::is_modern);
        let is_modern = !mirrored.is_empty() || names_modern && session.is_none();
        let initializes = first.method() == Some("initialize");
        let child = match &session {
            _ if initializes => self.children.open_session(caller),
            Some(id) if !is_modern => {
                self.children.session(id).ok_or_else(|| Box::new(session_gone()))
            }
            _ => self.children.shared(caller, is_modern),
        };
        let child = match child {
            Ok(child) => child,
            Err(refusal) => return *refusal,
        };
        if let Some((version, agreed)) = version.zip(child.agreed.get())
            && version != agreed
            && Revision::named(version).is_none()
        {
            let why = format!(
                "This MCP session speaks {agreed}, and not the version in {VERSION_HEADER}."
            );
            return respond::error(StatusCode::BAD_REQUEST, first.id, code::INVALID_REQUEST, &why);
        }
        let accepts_stream = header(&head.headers, ACCEPT.as_str())
            .is_none_or(|accept| accept.contains("text/event-stream") || accept.contains("*/*"));
        let reply = Reply::begin(child, &payload, exchange).await;
        reply.respond(accepts_stream, !mirrored.is_empty()).await
    }
}

/// The child never sees HTTP headers, so checking them against the body falls to the bridge.
fn header_mismatch(
    headers: &HeaderMap,
    request: &Message<'_>,
    mirrored: &[(&str, String)],
) -> Option<Response> {
    let (name, _) = mirrored.iter().find(|(name, expected)| {
        !header(headers, name).is_some_and(|value| mirror::same_value(value, expected))
    })?;
    let why = format!("The {name} header is missing, or disagrees with the body.");
    Some(respond::error(StatusCode::BAD_REQUEST, request.id, code::HEADER_MISMATCH, &why))
}

fn session_gone() -> Response {
    let why = "This MCP session has ended. Initialize again.";
    respond::error(StatusCode::NOT_FOUND, None, code::SERVER_ERROR, why)
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}
