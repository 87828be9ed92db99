//! The same request again and again, each time arriving as some real client's would.

use http::header::*;
use http::{Method, Uri};
use staple_protocol::revision::{SESSION_HEADER, VERSION_HEADER};
use url::Position;

use crate::Transport;
use crate::check::Need::{self, *};
use crate::check::{checks, error, info, warning};
use crate::clients::Client::*;
use crate::ledger::Seen;
use crate::visit::Visit;
use crate::wire::{Conversation, Draft, Reply};

checks! {
    SLASH_REQUIRED = warning("slash_required", &[Url])
        .expects("the path should work without its trailing slash, which some clients take off")
        .fix("Serve both spellings of the path directly, with no redirect.")
        .trips(&[ClaudeAi])
        .source("https://github.com/anthropics/claude-ai-mcp/issues/1056");
    SLASH_REFUSED = info("slash_refused", &[Url])
        .expects("the path should also work with a trailing slash, which users type")
        .fix("Serve both spellings of the path directly, with no redirect.");
    REDIRECT_DOWNGRADES = warning("redirect_downgrades", &[Url])
        .expects("a redirect should stay on https when the request came by https")
        .fix("Honour X-Forwarded-Proto, or make the Location relative.")
        .trips(&[ClaudeAi, ClaudeCode])
        .source("https://github.com/BerriAI/litellm/pull/34845");
    PUBLIC_HOST_REFUSED = warning("public_host_refused", &[Url, Loopback, PublicUrl])
        .expects("a server should accept its public name, or nothing gets through a tunnel that \
                  keeps Host")
        .fix("Add that name to the server's allowed hosts. Until then, leave out --keep-host, so \
              that Staple rewrites it.")
        .trips(&[ClaudeAi, Grok])
        .source("https://github.com/modelcontextprotocol/python-sdk/issues/1798");
    FOREIGN_HOST_REFUSED = info("foreign_host_refused", &[Url, Loopback])
        .expects("a server that checks Host, as it should against DNS rebinding, also turns away \
                  every client that comes by a tunnel or a proxy")
        .fix("Before you go public, add the public name to the server's allowed hosts, or have \
              the tunnel rewrite Host as Staple does.")
        .source("https://github.com/modelcontextprotocol/python-sdk/issues/1798");
    ORIGIN_UNCHECKED = error("origin_unchecked", &[Url, Loopback])
        .expects("a server must validate Origin and refuse a foreign one with 403, or any web \
                  page can reach it by DNS rebinding")
        .fix("Turn on your SDK's DNS rebinding protection, or answer 403 to an Origin that is \
              not yours.");
    CORS_BLOCKS_HEADERS = warning("cors_blocks_headers", &[Url, Cors])
        .expects("a preflight should allow every header that MCP uses")
        .fix("Add them to Access-Control-Allow-Headers.")
        .trips(&[WebPages]);
    CORS_HIDES_SESSION = warning("cors_hides_session", &[Url, Cors, Sessions])
        .expects("a page must be able to read Mcp-Session-Id in order to send it back")
        .fix("Add Mcp-Session-Id to Access-Control-Expose-Headers.")
        .trips(&[WebPages]);
    USER_AGENT_FILTERED = warning("user_agent_filtered", &[Url])
        .expects("a server should answer the same whatever the User-Agent")
        .fix("Exempt the MCP path and /.well-known/ from bot protection.")
        .trips(&[ClaudeAi, Codex])
        .source("https://github.com/anthropics/claude-ai-mcp/issues/49");
}

/// These names are only ever written into headers. `.example` never resolves.
pub const FOREIGN_HOST: &str = "staple-probe.example";
const FOREIGN_ORIGIN: &str = "https://staple-probe.example";
const LOCAL_PAGE: &str = "http://localhost:6274";

/// Where to knock, and what an ordinary knock gets.
pub enum Door<'a, 'v> {
    Open(&'a mut Conversation<'v>),
    /// It is behind a sign-in, and this status says so.
    Shut(&'v Visit, Option<u16>),
}

impl<'v> Door<'_, 'v> {
    pub fn visit(&self) -> &'v Visit {
        match self {
            Self::Open(talk) => talk.visit,
            Self::Shut(visit, _) => visit,
        }
    }

    /// Sends a request that has been seen to work, after `change` has altered it.
    pub async fn knock(&mut self, label: &str, change: impl FnOnce(Draft) -> Draft) -> Reply {
        let visit = self.visit();
        let change = |draft: Draft| change(draft.labelled(label).provoking());
        match self {
            _ if visit.transport() == Transport::HttpSse => {
                visit.fetch(change(Draft::stream(visit, label))).await
            }
            Self::Open(talk) => {
                let draft = talk.draft(talk.harmless.unwrap_or("ping"), "{}");
                talk.send(change(draft)).await
            }
            Self::Shut(..) => {
                let ping = r#"{"jsonrpc":"2.0","id":0,"method":"ping"}"#;
                visit.fetch(change(Draft::post(visit, label, ping))).await
            }
        }
    }

    /// `None` if the reply does not say.
    fn is_as_usual(&self, reply: &Reply) -> Option<bool> {
        match (self, reply.status()?) {
            (_, 429) => None,
            (Self::Shut(_, usual), status) => Some(Some(status) == *usual),
            (Self::Open(_), status) => Some((200..300).contains(&status)),
        }
    }

    fn expect_usual(&self, check: &crate::check::Check, reply: &Reply) {
        if let Some(is_usual) = self.is_as_usual(reply) {
            self.visit().ledger.judge(check, (!is_usual).then(|| reply.seen()));
        }
    }
}

pub async fn examine(door: &mut Door<'_, '_>) {
    let ledger = &door.visit().ledger;
    if matches!(door, Door::Open(talk) if talk.harmless.is_none() && talk.duplex.is_none()) {
        return;
    }
    try_other_spelling(door).await;
    let as_claude = |draft: Draft| draft.header(USER_AGENT, "Claude-User");
    let reply = door.knock("A request with the User-Agent Claude-User", as_claude).await;
    door.expect_usual(&USER_AGENT_FILTERED, &reply);
    let reply = door.knock("A request with no User-Agent", |draft| draft.without(USER_AGENT)).await;
    door.expect_usual(&USER_AGENT_FILTERED, &reply);
    if ledger.has(Need::Loopback) {
        try_host(door).await;
        let label = format!("A request from a page at {FOREIGN_ORIGIN}");
        let reply = door.knock(&label, |draft| draft.header(ORIGIN, FOREIGN_ORIGIN)).await;
        ledger.expect(&ORIGIN_UNCHECKED, &reply, reply.status() == Some(403));
    }
    try_cors(door).await;
}

/// The same URL with a slash put on its path, or taken off. The root has no other spelling.
pub fn other_spelling(uri: &Uri) -> Option<Uri> {
    let path = uri.path().strip_suffix('/').map_or(format!("{}/", uri.path()), Into::into);
    let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
    (!path.is_empty()).then(|| (path + &query).parse().ok())?
}

async fn try_other_spelling(door: &mut Door<'_, '_>) {
    let visit = door.visit();
    let other = other_spelling(&visit.state.lock().uri);
    for check in [SLASH_REQUIRED, SLASH_REFUSED, REDIRECT_DOWNGRADES] {
        visit.ledger.pass(&check);
    }
    let Some(other) = other else { return };
    let check = if other.path().ends_with('/') { SLASH_REFUSED } else { SLASH_REQUIRED };
    let label = format!("A request to {}", other.path());
    let reply =
        door.knock(&label, |draft| draft.to(other).header("x-forwarded-proto", "https")).await;
    door.expect_usual(&check, &reply);
    if reply.exchange.header(LOCATION).is_some_and(|location| location.starts_with("http://")) {
        let text = format!("{label}, marked as having come by https, was redirected to http://");
        visit.ledger.fail(&REDIRECT_DOWNGRADES, Seen::new(text, reply.proof()));
    }
}

async fn try_host(door: &mut Door<'_, '_>) {
    let public = door.visit().probe.external_url.as_ref();
    let public = public.map(|url| &url[Position::BeforeHost..Position::AfterPort]);
    let (check, host) =
        public.map_or((FOREIGN_HOST_REFUSED, FOREIGN_HOST), |h| (PUBLIC_HOST_REFUSED, h));
    let label = format!("A request with the Host {host}");
    let reply = door.knock(&label, |draft| draft.header(HOST, host)).await;
    door.expect_usual(&check, &reply);
    if public.is_some() {
        door.visit().ledger.pass(&FOREIGN_HOST_REFUSED);
    }
}

async fn try_cors(door: &mut Door<'_, '_>) {
    let visit = door.visit();
    let mut wanted = vec!["content-type", VERSION_HEADER];
    let has_session = matches!(door, Door::Open(talk) if talk.session.contains_key(SESSION_HEADER));
    wanted.extend(has_session.then_some(SESSION_HEADER));
    wanted.extend(matches!(door, Door::Open(t) if t.revision.is_modern()).then_some("mcp-method"));
    let signs_in = matches!(door, Door::Shut(..)) || visit.probe.credentials.authenticate();
    wanted.extend(signs_in.then_some("authorization"));
    let preflight = Draft::bare(visit, Method::OPTIONS, "A preflight")
        .anonymous(visit)
        .header(ORIGIN, LOCAL_PAGE)
        .header(ACCESS_CONTROL_REQUEST_METHOD, "POST")
        .header(ACCESS_CONTROL_REQUEST_HEADERS, &wanted.join(", "));
    let reply = visit.fetch(preflight).await;
    let invites = reply.exchange.header(ACCESS_CONTROL_ALLOW_ORIGIN).is_some();
    if reply.miss.is_some() || !visit.ledger.finds(Cors, invites) {
        return;
    }
    wanted.retain(|name| !lists(&reply, ACCESS_CONTROL_ALLOW_HEADERS, name));
    let blocked =
        || Seen::new(format!("The preflight does not allow {}", wanted.join(", ")), reply.proof());
    visit.ledger.judge(&CORS_BLOCKS_HEADERS, (!wanted.is_empty()).then(blocked));

    if has_session {
        let reply = door.knock("A request from a page", |d| d.header(ORIGIN, LOCAL_PAGE)).await;
        let hides = !lists(&reply, ACCESS_CONTROL_EXPOSE_HEADERS, SESSION_HEADER);
        let hidden =
            || Seen::new("The answer to a page does not expose Mcp-Session-Id", reply.proof());
        if reply.exchange.is_success() {
            visit.ledger.judge(&CORS_HIDES_SESSION, hides.then(hidden));
        }
    }
}

/// Whether a CORS header lists a name, or everything.
fn lists(reply: &Reply, header: HeaderName, name: &str) -> bool {
    let values = reply.exchange.headers.get_all(header).iter().filter_map(|v| v.to_str().ok());
    let mut names = values.flat_map(|value| value.split(',')).map(str::trim);
    names.any(|listed| listed == "*" || listed.eq_ignore_ascii_case(name))
}
