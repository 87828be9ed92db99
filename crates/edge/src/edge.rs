//! One exchange, from the front door to the upstream and back.

use std::sync::Arc;
use std::time::Duration;

use http::header::CONTENT_TYPE;
use http::{Method, StatusCode};
use http_body_util::BodyExt;
use staple_protocol::revision::SESSION_HEADER;
use staple_protocol::sse;
use staple_timeline::{Direction, Event, EventKind, FaultCode, Origin, Replay, Scope};
use tokio::sync::watch;
use url::Url;

use crate::bridge::Bridge;
use crate::forward::Forwarder;
use crate::policy::{AllowedPath, Door, LivePermit, Paths, Route};
use crate::process::Launch;
use crate::tee::Tap;
use crate::{BoxError, Request, Response, Sink, Target, enforce, respond};

/// How an edge treats its callers and its upstream.
#[derive(Clone, Default)]
pub struct Options {
    pub allowed_paths: Vec<AllowedPath>,
    /// What OAuth discovery named in earlier runs.
    pub discovered_paths: Vec<String>,
    /// Pass the agent's `Host` on, instead of the upstream's own.
    pub keep_host: bool,
    /// The origin of a tunnel that is in front of the edge.
    pub external_url: Option<Url>,
    /// Other URLs at which agents reach the same server, through another edge.
    pub aliases: Vec<Url>,
    /// A bearer token that agents must present. It is the edge's own, and goes no further.
    pub agent_token: Option<String>,
    /// Variables for a command, on top of those that it inherits.
    pub variables: Vec<(String, String)>,
    /// Without one, nothing is switched off or filtered.
    pub permit: Option<LivePermit>,
    /// How long connecting may take. Nothing else has a time limit.
    pub connect_timeout: Option<Duration>,
}

/// Who is making a request.
#[derive(Clone, Debug, Default)]
pub struct Caller {
    pub origin: Origin,
    pub replay: Option<Replay>,
}

pub struct Edge {
    door: Door,
    paths: Arc<Paths>,
    upstream: Upstream,
    permit: LivePermit,
    sink: Sink,
}

enum Upstream {
    Http(Box<Forwarder>),
    Stdio(Bridge),
}

impl Edge {
    pub fn new(target: &Target, options: Options, sink: Sink) -> Result<Self, BoxError> {
        let paths = Arc::new(Paths::new(target.path(), &options));
        let door = Door::new(&options, matches!(target, Target::Command(_)));
        let permit = options.permit.clone().unwrap_or_else(|| watch::channel(Arc::default()).1);
        let upstream = match target {
            Target::Url(url) => {
                Upstream::Http(Box::new(Forwarder::new(url, &options, paths.clone())?))
            }
            Target::Command(command) => {
                let launch = Launch {
                    command: command.clone(),
                    variables: options.variables,
                    is_bare: false,
                };
                Upstream::Stdio(Bridge::new(launch, sink.clone()))
            }
        };
        Ok(Self { door, paths, upstream, permit, sink })
    }

    /// Takes a request through the edge. Whatever goes wrong comes back as a response.
    ///
    /// One of Staple's own clients may give an absolute URL, which is for OAuth and may lead
    /// elsewhere.
    pub async fn call(&self, request: Request, caller: Caller) -> Response {
        self.pass(self.sink.next_exchange(), request, caller).await
    }

    /// As [`Self::call`], and gives at once the number of the exchange that it is recorded as.
    pub fn begin(&self, request: Request, caller: Caller) -> (u64, impl Future<Output = Response>) {
        let exchange = self.sink.next_exchange();
        (exchange, self.pass(exchange, request, caller))
    }

    async fn pass(&self, exchange: u64, mut request: Request, caller: Caller) -> Response {
        let is_agent = caller.origin == Origin::Agent;
        if let Upstream::Http(http) = &self.upstream
            && caller.origin.is_own()
            && let Ok(url) = Url::parse(&request.uri().to_string())
        {
            let mut tap = Tap::open(&self.sink, exchange, caller.origin, None, EventKind::Http);
            let request = tap.request(request, caller.replay, false).await;
            return tap.response(http.fetch(request, &url, exchange).await);
        }
        let refusal = is_agent.then(|| self.door.refusal(&mut request)).flatten();
        let route = self.paths.route(request.uri());
        let scope = match route {
            Some(Route::Messages { stream }) => {
                stream.map(|n| Scope::legacy_stream(self.sink.run(), n))
            }
            _ => session_scope(request.headers()),
        };
        let is_mcp = matches!(route, Some(Route::Mcp | Route::Messages { .. }));
        let kind = if is_mcp { EventKind::Message } else { EventKind::Http };
        let mut tap = Tap::open(&self.sink, exchange, caller.origin, scope, kind);
        let admitted = is_agent && is_mcp && refusal.is_none();
        let request = tap.request(request, caller.replay, admitted).await;
        let response = match (refusal, route) {
            (Some(refusal), _) => refusal,
            (None, Some(route)) => self.permitted(request, route, exchange, caller.origin).await,
            (None, None) => {
                respond::fault(FaultCode::PathRefused, self.paths.refusal(request.uri()))
            }
        };
        tap.response(response)
    }

    async fn permitted(
        &self,
        request: Request,
        route: Route,
        exchange: u64,
        origin: Origin,
    ) -> Response {
        let is_get = request.method() == Method::GET;
        let permit =
            Some(self.permit.borrow()).filter(|permit| permit.restricts()).map(|p| p.clone());
        // The probe calls no tool, and has to be able to send what is malformed.
        let permit =
            permit.filter(|permit| origin != Origin::Probe || permit.switched_off().is_some());
        let request = match &permit {
            None => request,
            Some(permit) => match Box::pin(enforce::admit(permit, request, route)).await {
                Ok(request) => request,
                Err(refusal) => return *refusal,
            },
        };
        let response = self.deliver(request, route, exchange, origin).await;
        let content_type = response.headers().get(CONTENT_TYPE);
        // The user's own pages show the hidden tools too, dimmed.
        if origin.is_own() || route == Route::OAuth || response.status() != StatusCode::OK {
            response
        } else if is_get && content_type.is_some_and(|kind| sse::is_event_stream(kind.as_bytes())) {
            enforce::standing(response, self.permit.clone())
        } else if permit.is_some() {
            enforce::hide_tools(Box::pin(enforce::decoded(response)).await, self.permit.clone())
        } else {
            response
        }
    }

    async fn deliver(
        &self,
        request: Request,
        route: Route,
        exchange: u64,
        origin: Origin,
    ) -> Response {
        let is_probe = origin == Origin::Probe;
        match &self.upstream {
            Upstream::Http(http) => http.forward(request, route, exchange, is_probe).await,
            Upstream::Stdio(bridge) if is_probe => {
                bridge.serve_verbatim(request, route, exchange, &self.paths).await
            }
            Upstream::Stdio(bridge) if route == Route::Mcp => {
                bridge.serve(request, exchange, origin).await
            }
            // Clients look for OAuth metadata everywhere, and a command has none.
            Upstream::Stdio(_) => respond::empty(StatusCode::NOT_FOUND),
        }
    }

    /// Records an exchange that takes place elsewhere, as the user's visit to a sign-in page does.
    pub async fn witness(
        &self,
        request: Request,
        caller: Caller,
        response: impl Future<Output = Response>,
    ) {
        let exchange = self.sink.next_exchange();
        let mut tap = Tap::open(&self.sink, exchange, caller.origin, None, EventKind::Http);
        tap.request(request, None, false).await;
        tap.response(response.await).into_body().collect().await.ok();
    }

    /// Records that one of Staple's own clients will not go on with the call of an exchange.
    pub fn give_up(&self, exchange: u64) {
        let event = self.sink.event(EventKind::Timeout, Direction::ToServer);
        self.sink.push(self.sink.own(Event { exchange: Some(exchange), ..event }));
    }

    /// The paths that OAuth discovery has named, for keeping until the next run.
    pub fn discovered_paths(&self) -> watch::Receiver<Vec<String>> {
        self.paths.discovered()
    }

    /// Ends every child, and waits until they are gone.
    pub async fn stop(&self) {
        if let Upstream::Stdio(bridge) = &self.upstream {
            bridge.stop().await;
        }
    }
}

pub(crate) fn session_scope(headers: &http::HeaderMap) -> Option<Scope> {
    Some(Scope::mcp_session(&String::from_utf8_lossy(headers.get(SESSION_HEADER)?.as_bytes())))
}
