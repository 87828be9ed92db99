//! One exchange, from the front door to the upstream and back.

use std::sync::Arc;
use std::time::Duration;

use staple_protocol::revision::SESSION_HEADER;
use staple_timeline::{EventKind, FaultCode, Origin, Replay, Scope};
use tokio::sync::watch;
use url::Url;

use crate::bridge::Bridge;
use crate::forward::Forwarder;
use crate::policy::{AllowedPath, Door, Paths, Route};
use crate::process::Launch;
use crate::tee::Tap;
use crate::{BoxError, Request, Response, Sink, Target, respond};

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
        Ok(Self { door, paths, upstream, sink })
    }

    /// Takes a request through the edge. Whatever goes wrong comes back as a response.
    ///
    /// One of Staple's own clients may give an absolute URL, which is for OAuth and may lead elsewhere.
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
        let is_probe = caller.origin == Origin::Probe;

        let response = match (refusal, route, &self.upstream) {
            (Some(refusal), ..) => refusal,
            (None, Some(route), Upstream::Http(http)) => {
                http.forward(request, route, exchange, is_probe).await
            }
            (None, Some(route), Upstream::Stdio(bridge)) if is_probe => {
                bridge.serve_verbatim(request, route, exchange, &self.paths).await
            }
            (None, Some(Route::Mcp), Upstream::Stdio(bridge)) => {
                bridge.serve(request, exchange, caller.origin).await
            }
            // Clients look for OAuth metadata everywhere, and a command has none.
            (None, Some(_), Upstream::Stdio(_)) => respond::empty(http::StatusCode::NOT_FOUND),
            (None, None, _) => {
                respond::fault(FaultCode::PathRefused, self.paths.refusal(request.uri()))
            }
        };
        tap.response(response)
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
