//! One exchange, from the front door to the upstream and back.

use smol_str::SmolStr;
use std::sync::Arc;
use std::time::Duration;

use http::header::CONTENT_TYPE;
use http::{Method, StatusCode};
use http_body_util::BodyExt;
use staple_protocol::revision::SESSION_HEADER;
use staple_protocol::sse;
use staple_timeline::{Direction, Event, EventKind, Fault, FaultCode, Origin, Replay, Scope};
use tokio::sync::watch;
use url::Url;

use crate::bridge::{BareEnvironment, Bridge, Connection};
use crate::forward::{Addressing, Confinement, Forwarder};
use crate::policy::{AllowedPath, Door, LivePermit, Paths, PublicPath, Route};
use crate::process::{Environment, Launch};
use crate::tee::Tap;
use crate::{BoxError, Carrier, Passage, Request, Response, Sink, Target, enforce, respond};

/// How an edge treats its callers and its upstream.
#[derive(Clone, Default)]
pub struct Options {
    pub allowed_paths: Vec<AllowedPath>,
    /// What OAuth discovery has named. Edges made from clones share it, so a browser that an
    /// errand sends to sign in finds the agents' door open.
    pub discovered_paths: watch::Sender<Vec<String>>,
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
    /// What a command inherits.
    pub environment: Environment,
    /// The path at which agents and apps find the server, if that is not the server's own.
    pub public_path: Option<PublicPath>,
    /// Without one, nothing is switched off or filtered.
    pub permit: Option<LivePermit>,
    /// How long connecting may take. Nothing else has a time limit.
    pub connect_timeout: Option<Duration>,
    /// Takes each request to the server, which this edge then neither dials nor runs.
    pub carrier: Option<Arc<dyn Carrier>>,
    /// Holds a sign-in to public addresses.
    pub confinement: Option<Arc<Confinement>>,
    /// A command's MCP sessions outlast a child that exits, since a save may mend it.
    pub is_watched: bool,
}

/// Who is making a request.
#[derive(Clone, Debug, Default)]
pub struct Caller {
    pub origin: Origin,
    pub replay: Option<Replay>,
    /// The name for its rows, whatever its requests say.
    pub client: Option<SmolStr>,
    /// Whose credentials or environment it has, where Staple knows that from inside.
    pub identity: Option<SmolStr>,
}

impl From<Origin> for Caller {
    fn from(origin: Origin) -> Self {
        Self { origin, ..Self::default() }
    }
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
    Stdio(Box<Bridge>),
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
            Target::Command(_) if options.carrier.is_some() => {
                // The far half serves it as HTTP, at an address that is never dialled.
                let url = Url::parse("http://command.invalid")?.join(target.path())?;
                Upstream::Http(Box::new(Forwarder::new(&url, &options, paths.clone())?))
            }
            Target::Command(command) => {
                let launch = Launch {
                    command: command.clone(),
                    variables: options.variables,
                    environment: options.environment,
                    is_watched: options.is_watched,
                };
                Upstream::Stdio(Box::new(Bridge::new(launch, sink.clone())))
            }
        };
        Ok(Self { door, paths, upstream, permit, sink })
    }

    /// Takes a request through the edge. Whatever goes wrong comes back as a response.
    ///
    /// A request with a [`Fault`] in its extensions is recorded, and refused for that reason.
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
        let (origin, is_agent) = (caller.origin, caller.origin == Origin::Agent);
        let is_bare = request.extensions().get::<BareEnvironment>().is_some();
        let passage = Passage { exchange, origin, is_bare };
        if let Upstream::Http(http) = &self.upstream
            && caller.origin.is_own()
            && let Ok(url) = Url::parse(&request.uri().to_string())
        {
            let mut tap = Tap::open(&self.sink, exchange, caller.origin, None, EventKind::Http);
            let request = tap.request(request, caller, false).await;
            return tap.response(http.fetch(request, &url, passage).await);
        }
        let refusal = is_agent.then(|| self.door.refusal(&mut request)).flatten();
        let refusal = refusal.or_else(|| {
            let Fault { code, message } = request.extensions_mut().remove()?;
            Some(respond::fault(code, message))
        });
        // An app comes with the instance's credentials, which are for MCP and nothing else.
        let is_open = |route: &Route| {
            origin != Origin::App || matches!(route, Route::Mcp | Route::Messages { .. })
        };
        let route = match origin.is_own() {
            true => self.paths.route(request.uri()),
            false => self.paths.route_from_outside(request.uri_mut()).filter(is_open),
        };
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
        let request = tap.request(request, caller, admitted).await;
        let mut response = match (refusal, route) {
            (Some(refusal), _) => refusal,
            (None, Some(route)) => self.permitted(request, route, passage).await,
            (None, None) => {
                respond::fault(FaultCode::PathRefused, self.paths.refusal(request.uri()))
            }
        };
        if response.status().is_redirection() && !origin.is_own() {
            self.paths.redirect_outside(response.headers_mut());
        }
        tap.response(response)
    }

    async fn permitted(&self, request: Request, route: Route, passage: Passage) -> Response {
        let origin = passage.origin;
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
        let addressing =
            if origin == Origin::Probe { Addressing::AsSent } else { Addressing::Rewritten };
        let response = self.deliver(request, route, passage, addressing).await;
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

    /// Takes a request from this edge's other half, which has recorded it. The path policy is
    /// applied again, since that half runs on somebody else's machine.
    pub async fn deliver_carried(&self, mut request: Request, passage: Passage) -> Response {
        if passage.is_bare {
            request.extensions_mut().insert(BareEnvironment);
        }
        match self.paths.route(request.uri()) {
            Some(route) => self.deliver(request, route, passage, Addressing::Declared).await,
            None => respond::fault(FaultCode::PathRefused, self.paths.refusal(request.uri())),
        }
    }

    async fn deliver(
        &self,
        request: Request,
        route: Route,
        passage: Passage,
        addressing: Addressing,
    ) -> Response {
        let Passage { exchange, origin, .. } = passage;
        let is_probe = origin == Origin::Probe;
        match &self.upstream {
            Upstream::Http(http) => http.forward(request, route, passage, addressing).await,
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
        tap.request(request, caller, false).await;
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
        match &self.upstream {
            Upstream::Stdio(bridge) => bridge.stop().await,
            Upstream::Http(http) => http.stop().await,
        }
    }

    /// Has a new child take each one's place, while their clients stay connected.
    pub fn restart(&self) {
        if let Upstream::Stdio(bridge) = &self.upstream {
            bridge.each_child(Connection::restart);
        }
    }

    /// Tells a command's clients that its tools have changed.
    pub fn announce_new_tools(&self) {
        if let Upstream::Stdio(bridge) = &self.upstream {
            bridge.each_child(Connection::announce_new_tools);
        }
    }
}

pub(crate) fn session_scope(headers: &http::HeaderMap) -> Option<Scope> {
    Some(Scope::mcp_session(&String::from_utf8_lossy(headers.get(SESSION_HEADER)?.as_bytes())))
}
