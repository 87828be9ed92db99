//! Finding a way in: the transport, and a legacy handshake over it.

use std::time::Duration;

use http::HeaderName;
use http::header::LOCATION;
use staple_protocol::revision::{Revision, SESSION_HEADER};
use staple_protocol::{Json, code};
use tokio::time::Instant;

use super::{door, errors, sessions, stdio, streams};
use crate::Transport;
use crate::check::Need::{self, *};
use crate::check::{checks, error, info, warning};
use crate::clients::Client::*;
use crate::ledger::Seen;
use crate::visit::Visit;
use crate::wire::{CLIENT_INFO, Conversation, Duplex, Miss, Reply, quote};

checks! {
    UNREACHABLE = error("unreachable", &[])
        .expects("a server must be running, or able to start")
        .fix("Start the server, and check its address or command.")
        .trips(&[Every]);
    NOT_MCP = error("not_mcp", &[])
        .expects("an MCP server must answer initialize or server/discover with a JSON-RPC result")
        .fix("Give the URL of the MCP endpoint itself, which often ends in /mcp or /sse, or the \
              command that serves MCP on stdio.")
        .trips(&[Every]);
    HANDSHAKE_FAILED = error("handshake_failed", &[])
        .expects("a server must complete the handshake of at least one revision")
        .fix("Open the linked row to see what was sent, and read your server's own log.")
        .trips(&[Every]);
    REDIRECTED = warning("redirected", &[Url])
        .expects("the MCP endpoint should answer at its own URL, as many clients drop a POST or \
                  its credentials on a redirect")
        .fix("Give clients the final URL, or serve this one directly.");
    HTTP_SSE_ONLY = warning("http_sse_only", &[Url])
        .expects("a server should offer Streamable HTTP, which replaced HTTP+SSE in 2025-03-26")
        .fix("Serve Streamable HTTP, and keep the old endpoints beside it for old clients.")
        .trips(&[Codex]);
    ENDPOINT_MISSING = error("endpoint_missing", &[HttpSse])
        .expects("an HTTP+SSE stream must open with an endpoint event")
        .fix("Send the endpoint event first, and flush it. Compression or a proxy may \
              hold it back.")
        .trips(&[Every]);
    ENDPOINT_FOREIGN = warning("endpoint_foreign", &[HttpSse])
        .expects("the endpoint should be on the origin that the client dialled")
        .fix("Announce a path, such as /messages?sessionId=…, and not an absolute URL.")
        .trips(&[TypeScriptSdk]);
    SIGN_IN_NEEDED = info("sign_in_needed", &[Url])
        .expects("the checks behind a sign-in need credentials to run")
        .fix("Sign in with `staple mcps login` or on the MCP's page, or give the probe a \
              header, and \
              run it again.");
    CREDENTIALS_REFUSED = error("credentials_refused", &[Url, Credentials])
        .expects("the credentials that the probe was given must be accepted")
        .fix("Check the token's spelling, its expiry and its audience.");
}

/// A command may take this many times as long over its first answer, since it has to start.
const START_FACTOR: u32 = 3;
const SIGN_IN: &str = "It is behind a sign-in, and the probe had no credentials that work.";

/// An `initialize`, and the conversation that it began if it was accepted.
pub struct Greeting<'a> {
    pub conversation: Option<Conversation<'a>>,
    pub reply: Reply,
}

/// Offers the newest legacy revision, as most clients do. `None` means that there is no going on.
pub async fn find_way_in(visit: &Visit) -> Option<Greeting<'_>> {
    let (ledger, began) = (&visit.ledger, Instant::now());
    let offer = Revision::LATEST_LEGACY.name();
    let mut greeting = greet(visit, offer, false).await;
    if let Some(Miss::Unreachable(why)) = &greeting.reply.miss {
        ledger.fail(&UNREACHABLE, Seen::new(why.trim_end_matches('.'), greeting.reply.proof()));
        ledger.obstacle("The server could not be reached.");
        return None;
    }
    ledger.pass(&UNREACHABLE);
    stdio::time_start(visit, &greeting.reply, began.elapsed());
    ledger.pass(&REDIRECTED);
    if greeting.reply.exchange.status.is_some_and(|status| status.is_redirection()) {
        follow(visit, &greeting.reply)?;
        greeting = greet(visit, offer, false).await;
    }
    let is_modern_refusal = greeting.reply.error_code().is_some_and(code::is_modern);
    if matches!(greeting.reply.status(), Some(400 | 404 | 405)) && !is_modern_refusal {
        greeting = try_http_sse(visit, offer).await.unwrap_or(greeting);
    }
    if visit.transport() == Transport::Stdio {
        ledger.finds(Streamable, false);
        ledger.finds(HttpSse, false);
    }
    Some(greeting)
}

/// Moves to the other spelling of the path. The edge leads nowhere else.
fn follow(visit: &Visit, redirect: &Reply) -> Option<()> {
    let location = redirect.exchange.header(LOCATION).unwrap_or_default();
    let text = format!("{} to {}", redirect.seen().text(), quote(location.split('?').next()?));
    let (uri, seen) = (visit.state.lock().uri.clone(), Seen::new(text, redirect.proof()));
    let other = door::other_spelling(&uri).filter(|other| {
        staple_client::resolve(&uri, &location).is_some_and(|next| next.path() == other.path())
    });
    visit.ledger.fail(&REDIRECTED, seen);
    if other.is_none() {
        visit.ledger.obstacle("The server redirects elsewhere. Probe that URL.");
    }
    visit.state.lock().uri = other?;
    Some(())
}

async fn try_http_sse<'a>(visit: &'a Visit, offer: &str) -> Option<Greeting<'a>> {
    let ledger = &visit.ledger;
    let duplex = match Duplex::open(visit, false).await {
        Ok(duplex) => duplex,
        Err(reply) if reply.status() == Some(401) => {
            visit.state.lock().challenge = Some((reply.exchange.headers.clone(), reply.proof()));
            visit.state.lock().transport = Transport::HttpSse;
            return Some(Greeting { conversation: None, reply: *reply });
        }
        Err(reply) => {
            if reply.exchange.is_success() && reply.exchange.is_labelled_stream() {
                let text = "A GET opened an event stream that announced no endpoint";
                ledger.fail(&ENDPOINT_MISSING, Seen::new(text, reply.proof()));
            }
            return None;
        }
    };
    visit.state.lock().transport = Transport::HttpSse;
    let proof = duplex.stream.proof();
    ledger.pass(&ENDPOINT_MISSING);
    ledger.fail(&HTTP_SSE_ONLY, Seen::new("The server speaks HTTP+SSE at this URL", proof));
    let dialled = visit.url()?;
    let origin = dialled.join(&duplex.announced).ok()?.origin();
    let foreign = (origin != dialled.origin()).then(|| {
        Seen::new(format!("The endpoint event names {}", origin.ascii_serialization()), proof)
    });
    ledger.judge(&ENDPOINT_FOREIGN, foreign);
    Some(initialize(Conversation::new(visit, Revision::LATEST_LEGACY, Some(duplex)), offer).await)
}

/// Opens a conversation by offering a version, which need not be a real one.
pub async fn greet<'a>(visit: &'a Visit, offer: &str, bare_environment: bool) -> Greeting<'a> {
    match Conversation::open(visit, Revision::LATEST_LEGACY, bare_environment).await {
        Ok(conversation) => initialize(conversation, offer).await,
        Err(reply) => Greeting { conversation: None, reply: *reply },
    }
}

async fn initialize<'a>(mut conversation: Conversation<'a>, offer: &str) -> Greeting<'a> {
    let (visit, version) = (conversation.visit, Json::quote(offer));
    let params = format!(
        r#"{{"protocolVersion":{version},"capabilities":{{}},"clientInfo":{CLIENT_INFO}}}"#
    );
    let draft = conversation.draft("initialize", &params).within(first_patience(visit));
    let reply =
        conversation.send(draft.labelled(format!("An initialize for {offer}")).provoking()).await;
    let Some(result) = reply.result() else {
        conversation.close().await;
        return Greeting { conversation: None, reply };
    };
    let agreed = result.get("protocolVersion").and_then(Json::as_str);
    conversation
        .agree(agreed.and_then(|name| Revision::named(&name)).unwrap_or(conversation.revision));
    introduce(&mut conversation, result.get("serverInfo"), result.get("capabilities"));
    if let Some(id) = reply.exchange.headers.get(SESSION_HEADER).filter(|_| !reply.is_duplex) {
        sessions::vet_id(visit, id, reply.proof());
        conversation.session.insert(HeaderName::from_static(SESSION_HEADER), id.clone());
    }
    super::versions::vet_agreement(visit, offer, &reply);
    streams::note_answer_style(visit, &reply);
    errors::notify(&mut conversation, "notifications/initialized").await;
    Greeting { conversation: Some(conversation), reply }
}

pub fn first_patience(visit: &Visit) -> Duration {
    let factor = if visit.transport() == Transport::Stdio { START_FACTOR } else { 1 };
    visit.probe.patience.saturating_mul(factor)
}

/// Takes in what the server says of itself.
pub fn introduce(talk: &mut Conversation<'_>, info: Option<Json>, capabilities: Option<Json>) {
    talk.capabilities = capabilities.unwrap_or(Json::EMPTY_OBJECT).to_string();
    let said = |key| Some(info?.get(key)?.as_str()?.into_owned());
    let transport = talk.visit.transport();
    talk.visit.ledger.describe(|server| {
        server.transport = Some(transport);
        server.name = server.name.take().or(said("name"));
        server.version = server.version.take().or(said("version"));
    });
}

/// Whether a request was turned away for want of credentials.
pub fn wants_sign_in(visit: &Visit, hello: &Reply) -> bool {
    let has_credentials = visit.probe.credentials.authenticate();
    let is_shut = hello.status() == Some(401);
    let check = if has_credentials { CREDENTIALS_REFUSED } else { SIGN_IN_NEEDED };
    if is_shut {
        visit.ledger.fail(&check, hello.seen());
        visit.ledger.obstacle(SIGN_IN);
    }
    is_shut
}

pub fn got_through(visit: &Visit) {
    let ledger = &visit.ledger;
    for check in [NOT_MCP, HANDSHAKE_FAILED, HTTP_SSE_ONLY, SIGN_IN_NEEDED, CREDENTIALS_REFUSED] {
        ledger.pass(&check);
    }
    ledger.finds(Streamable, visit.transport() == Transport::StreamableHttp);
    ledger.finds(Need::HttpSse, visit.transport() == Transport::HttpSse);
}

/// Says why no revision's handshake worked.
pub fn explain(visit: &Visit, hello: &Reply) {
    let ledger = &visit.ledger;
    let is_something_else = match (&hello.miss, hello.status()) {
        (None, Some(200..=299 | 404 | 405 | 501)) => hello.answer.is_none(),
        _ => false,
    };
    match hello.status() {
        Some(429) => ledger.obstacle("The server asked the probe to slow down."),
        _ => ledger.obstacle("The server did not complete a handshake."),
    }
    if !ledger.has_failed(&ENDPOINT_MISSING) {
        ledger.fail(if is_something_else { &NOT_MCP } else { &HANDSHAKE_FAILED }, hello.seen());
    }
}
