//! Repeating one request with the paths and headers that real clients send.

use http::header::*;
use http::{Method, Uri};
use staple_protocol::revision::{SESSION_HEADER, VERSION_HEADER};
use url::Position;

use crate::Transport;
use crate::catalog::access::*;
use crate::check::{Check, Need};
use crate::connection::Connection;
use crate::context::Context;
use crate::wire::{Reply, RequestBuilder};

/// These names are only ever written into headers. `.example` never resolves.
pub const FOREIGN_HOST: &str = "staple-probe.example";
const FOREIGN_ORIGIN: &str = "https://staple-probe.example";
const LOCAL_PAGE: &str = "http://localhost:6274";

/// Whether the server lets the probe in, which decides the ordinary request and its usual answer.
pub enum Access<'a, 'v> {
    Granted(&'a mut Connection<'v>),
    /// The server needs a sign-in, and refuses an ordinary request with this status.
    Denied(&'v Context, Option<u16>),
}

impl<'v> Access<'_, 'v> {
    pub fn context(&self) -> &'v Context {
        match self {
            Self::Granted(connection) => connection.context,
            Self::Denied(context, _) => context,
        }
    }

    /// Sends the ordinary request, after `change` has altered it.
    pub async fn vary(
        &mut self,
        label: &str,
        change: impl FnOnce(RequestBuilder) -> RequestBuilder,
    ) -> Reply {
        let context = self.context();
        let change = |draft: RequestBuilder| change(draft.labelled(label).allow_failure());
        match self {
            _ if context.transport() == Transport::HttpSse => {
                context.fetch(change(RequestBuilder::stream(context, label))).await
            }
            Self::Granted(connection) => {
                let draft = connection.draft_harmless();
                connection.send(change(draft)).await
            }
            Self::Denied(..) => {
                let ping = staple_protocol::request(0, "ping", None);
                context.fetch(change(RequestBuilder::post(context, label, ping))).await
            }
        }
    }

    /// Whether a variant got the usual answer. `None` if the reply is inconclusive.
    fn is_as_usual(&self, reply: &Reply) -> Option<bool> {
        match (self, reply.status()?) {
            (_, 429) => None,
            (Self::Denied(_, usual), status) => Some(Some(status) == *usual),
            (Self::Granted(_), status) => Some((200..300).contains(&status)),
        }
    }

    fn expect_usual(&self, check: &Check, reply: &Reply) {
        if let Some(is_usual) = self.is_as_usual(reply) {
            self.context().ledger.judge(check, (!is_usual).then(|| reply.failure()));
        }
    }
}

pub async fn examine(access: &mut Access<'_, '_>) {
    let ledger = &access.context().ledger;
    if let Access::Granted(connection) = access
        && connection.harmless.is_none()
        && connection.duplex.is_none()
    {
        return;
    }
    try_other_spelling(access).await;
    let as_claude = |draft: RequestBuilder| draft.header(USER_AGENT, "Claude-User");
    let reply = access.vary("A request with the User-Agent Claude-User", as_claude).await;
    access.expect_usual(&USER_AGENT_FILTERED, &reply);
    let reply =
        access.vary("A request with no User-Agent", |draft| draft.without(USER_AGENT)).await;
    access.expect_usual(&USER_AGENT_FILTERED, &reply);
    if ledger.has(Need::Loopback) {
        try_host(access).await;
        let label = format!("A request from a page at {FOREIGN_ORIGIN}");
        let reply = access.vary(&label, |draft| draft.header(ORIGIN, FOREIGN_ORIGIN)).await;
        ledger.expect(&ORIGIN_UNCHECKED, &reply, reply.status() == Some(403));
    }
    try_cors(access).await;
}

/// The same URL with a slash put on its path, or taken off. The root has no other spelling.
pub fn other_spelling(uri: &Uri) -> Option<Uri> {
    let path = uri.path().strip_suffix('/').map_or(format!("{}/", uri.path()), Into::into);
    let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
    if path.is_empty() { None } else { (path + &query).parse().ok() }
}

async fn try_other_spelling(access: &mut Access<'_, '_>) {
    let context = access.context();
    let other = other_spelling(&context.state.lock().uri);
    for check in [SLASH_REQUIRED, SLASH_REFUSED, REDIRECT_DOWNGRADES] {
        context.ledger.pass(&check);
    }
    let Some(other) = other else { return };
    let check = if other.path().ends_with('/') { SLASH_REFUSED } else { SLASH_REQUIRED };
    let label = format!("A request to {}", other.path());
    let reply =
        access.vary(&label, |draft| draft.to(other).header("x-forwarded-proto", "https")).await;
    access.expect_usual(&check, &reply);
    if reply.exchange.header(LOCATION).is_some_and(|location| location.starts_with("http://")) {
        let text = format!("{label}, marked as having come by https, was redirected to http://");
        context.ledger.fail(&REDIRECT_DOWNGRADES, reply.shows(text));
    }
}

async fn try_host(access: &mut Access<'_, '_>) {
    let public = access.context().probe.external_url.as_ref();
    let public = public.map(|url| &url[Position::BeforeHost..Position::AfterPort]);
    let (check, host) =
        public.map_or((FOREIGN_HOST_REFUSED, FOREIGN_HOST), |h| (PUBLIC_HOST_REFUSED, h));
    let label = format!("A request with the Host {host}");
    let reply = access.vary(&label, |draft| draft.header(HOST, host)).await;
    access.expect_usual(&check, &reply);
    if public.is_some() {
        access.context().ledger.pass(&FOREIGN_HOST_REFUSED);
    }
}

async fn try_cors(access: &mut Access<'_, '_>) {
    let context = access.context();
    let mut wanted = vec!["content-type", VERSION_HEADER];
    let connection = match &*access {
        Access::Granted(connection) => Some(&**connection),
        Access::Denied(..) => None,
    };
    let has_session = connection.is_some_and(|open| open.session.contains_key(SESSION_HEADER));
    let is_modern = connection.is_some_and(|open| open.revision.is_modern());
    let signs_in = connection.is_none() || context.probe.credentials.authenticate();
    wanted.extend(has_session.then_some(SESSION_HEADER));
    wanted.extend(is_modern.then_some("mcp-method"));
    wanted.extend(signs_in.then_some("authorization"));
    let preflight = RequestBuilder::bare(context, Method::OPTIONS, "A preflight")
        .anonymous(context)
        .header(ORIGIN, LOCAL_PAGE)
        .header(ACCESS_CONTROL_REQUEST_METHOD, "POST")
        .header(ACCESS_CONTROL_REQUEST_HEADERS, &wanted.join(", "));
    let reply = context.fetch(preflight).await;
    let allows_pages = reply.exchange.header(ACCESS_CONTROL_ALLOW_ORIGIN).is_some();
    if reply.no_answer.is_some() || !context.ledger.detect(Need::Cors, allows_pages) {
        return;
    }
    wanted.retain(|name| !lists(&reply, ACCESS_CONTROL_ALLOW_HEADERS, name));
    let blocked = || reply.shows(format!("The preflight does not allow {}", wanted.join(", ")));
    context.ledger.judge(&CORS_BLOCKS_HEADERS, (!wanted.is_empty()).then(blocked));

    if has_session {
        let reply = access.vary("A request from a page", |d| d.header(ORIGIN, LOCAL_PAGE)).await;
        let hides = !lists(&reply, ACCESS_CONTROL_EXPOSE_HEADERS, SESSION_HEADER);
        let hidden = || reply.shows("The answer to a page does not expose Mcp-Session-Id");
        if reply.exchange.is_success() {
            context.ledger.judge(&CORS_HIDES_SESSION, hides.then(hidden));
        }
    }
}

/// Whether a CORS header lists a name, or everything.
fn lists(reply: &Reply, header: HeaderName, name: &str) -> bool {
    let values = reply.exchange.headers.get_all(header).iter().filter_map(|v| v.to_str().ok());
    let mut names = values.flat_map(|value| value.split(',')).map(str::trim);
    names.any(|listed| listed == "*" || listed.eq_ignore_ascii_case(name))
}
