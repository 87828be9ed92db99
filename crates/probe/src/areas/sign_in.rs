//! The first half of OAuth discovery: the 401, and the protected resource metadata.

use http::header::{ACCEPT, AUTHORIZATION, USER_AGENT};
use http::{HeaderMap, Method};
use staple_client::oauth::{self, Challenge};
use staple_protocol::Json;
use url::Url;

use super::door::{self, Door};
use super::issuer;
use crate::check::Need::{self, AgentUrl, Open, ResourceMetadata, SignIn};
use crate::check::{checks, error, info, warning};
use crate::clients::Client::*;
use crate::ledger::Seen;
use crate::visit::Visit;
use crate::wire::{Conversation, Draft, Reply, quote};

checks! {
    OPEN_WITH_OAUTH_METADATA = warning("open_with_oauth_metadata", &[Need::Url, Open])
        .expects("a server that needs no sign-in should have no OAuth metadata on its origin, or \
                  some clients demand one")
        .fix("Answer 404 at that path, or give the server a host of its own.")
        .trips(&[ClaudeAi])
        .source("https://github.com/anthropics/claude-ai-mcp/issues/925");
    SIGN_IN_STATUS = error("sign_in_status", &[Need::Url, SignIn])
        .expects("a missing or invalid token must get HTTP 401, which is what starts a sign-in")
        .fix("Validate the token on every request, and answer 401 with WWW-Authenticate if \
              that fails.");
    CHALLENGE_MISSING = error("challenge_missing", &[Need::Url, SignIn])
        .expects("a 401 must have a WWW-Authenticate header")
        .fix("Send WWW-Authenticate: Bearer resource_metadata=\"https://…\" with every 401.")
        .trips(&[ClaudeAi, ClaudeDesktop])
        .source("https://github.com/KeeperHub/keeperhub/pull/954");
    CHALLENGE_WITHOUT_METADATA = warning("challenge_without_metadata", &[Need::Url, SignIn])
        .expects("the challenge should point at the resource metadata, or some clients never \
                  begin to sign in")
        .fix("Add resource_metadata=\"https://…/.well-known/oauth-protected-resource/…\" to it.")
        .trips(&[ClaudeAi, ClaudeDesktop])
        .source("https://github.com/anthropics/claude-ai-mcp/issues/136");
    CHALLENGE_URL_RELATIVE = error("challenge_url_relative", &[Need::Url, SignIn])
        .expects("resource_metadata must be an absolute http or https URL")
        .fix("Write it out with its scheme and host.")
        .trips(&[ClaudeAi, ClaudeDesktop])
        .source("https://github.com/anthropics/claude-ai-mcp/issues/136");
    CHALLENGE_WITHOUT_SCOPE = info("challenge_without_scope", &[Need::Url, SignIn, ResourceMetadata])
        .expects("the challenge should name the scope that is needed, or clients ask for \
                  all of them")
        .fix("Add scope=\"…\" to WWW-Authenticate.");
    RESOURCE_METADATA_MISSING = warning("resource_metadata_missing", &[Need::Url, SignIn])
        .expects("a server that uses OAuth must publish protected resource metadata, and without \
                  it only clients that take a fixed header can connect")
        .fix("Serve /.well-known/oauth-protected-resource, unless a fixed API key is \
              what you mean.")
        .trips(&[ClaudeAi]);
    RESOURCE_METADATA_INVALID = error("resource_metadata_invalid", &[Need::Url, SignIn, ResourceMetadata])
        .expects("the metadata must be public JSON that names its resource and at least one \
                  authorization server")
        .fix("Serve both members at that URL, without asking for a token.")
        .trips(&[Every]);
    RESOURCE_MISMATCH = error("resource_mismatch", &[Need::Url, SignIn, ResourceMetadata])
        .expects("resource must be the very URL that the client dialled, path and slash included")
        .fix("Make the two strings the same.")
        .trips(&[Grok, ClaudeAi])
        .source("https://github.com/exa-labs/exa-mcp-server/pull/387");
    RESOURCE_NOT_AGENT_URL = warning("resource_not_agent_url", &[Need::Url, SignIn, ResourceMetadata, AgentUrl])
        .expects("to sign in through Staple, agents need it to name the URL that they dial")
        .fix("While you work through Staple, set the server's public URL to the agent URL, or \
              build it from X-Forwarded-Host.")
        .trips(&[TypeScriptSdk]);
    OFFLINE_ACCESS_REQUIRED = info("offline_access_required", &[Need::Url, SignIn, ResourceMetadata])
        .expects("a resource should not ask for offline_access, which is for the client to choose")
        .fix("Take it out of the challenge and of scopes_supported.");
}

/// `talk` is the conversation that the server let in, if it did.
pub async fn examine<'v>(visit: &'v Visit, talk: Option<&mut Conversation<'v>>) {
    let (ledger, Some(url)) = (&visit.ledger, visit.url()) else { return };
    let was_let_in = talk.is_some();
    let mut door = talk.map_or(Door::Shut(visit, Some(401)), Door::Open);
    let mut challenge = visit.state.lock().challenge.clone();
    let mut is_guarded = challenge.is_some();
    if was_let_in && visit.probe.credentials.authenticate() {
        let reply = door.knock("A request without credentials", |d| d.anonymous(visit)).await;
        let Some(status) = reply.status() else { return };
        is_guarded |= !reply.exchange.is_success();
        ledger.judge(&SIGN_IN_STATUS, (is_guarded && status != 401).then(|| reply.seen()));
        challenge = (status == 401).then(|| (reply.exchange.headers.clone(), reply.proof()));
    }
    ledger.describe(|server| server.needs_sign_in = is_guarded);
    ledger.finds(SignIn, is_guarded);
    if ledger.finds(Open, !is_guarded) {
        let reply = get(visit, &oauth::legacy_issuer_url(&url)).await;
        let is_metadata = document(&reply).is_some_and(|found| found.get("issuer").is_some());
        let text = format!("The server is open, yet {} gives metadata", reply.label);
        return ledger
            .judge(&OPEN_WITH_OAUTH_METADATA, is_metadata.then(|| Seen::new(text, reply.proof())));
    }
    if !was_let_in || visit.probe.credentials.authenticate() {
        let forged =
            |d: Draft| d.anonymous(visit).header(AUTHORIZATION, "Bearer staple-probe-invalid");
        let reply = door.knock("A request with an invalid token", forged).await;
        if let Some(status) = reply.status().filter(|status| *status != 429) {
            ledger.judge(&SIGN_IN_STATUS, (status != 401).then(|| reply.seen().about("token")));
        }
    }
    follow_challenge(visit, &url, challenge).await;
}

async fn follow_challenge(visit: &Visit, url: &Url, challenge: Option<(HeaderMap, u64)>) {
    let ledger = &visit.ledger;
    let (parsed, proof) =
        challenge.as_ref().map(|(headers, proof)| (Challenge::of(headers), *proof)).unzip();
    let (parsed, proof) = (parsed.flatten(), proof.unwrap_or_default());
    let seen = |text: &str| Seen::new(text, proof);
    let pointer = parsed.as_ref().and_then(|challenge| challenge.resource_metadata.as_deref());
    let absolute = pointer.and_then(oauth::web_url);
    if challenge.is_some() {
        ledger
            .judge(&CHALLENGE_MISSING, parsed.is_none().then(|| seen("The 401 has no challenge")));
        let is_pointless = parsed.is_some() && pointer.is_none();
        let pointless = || seen("WWW-Authenticate has no resource_metadata");
        ledger.judge(&CHALLENGE_WITHOUT_METADATA, is_pointless.then(pointless));
        let relative = pointer.filter(|_| absolute.is_none());
        let relative = relative.map(|url| seen(&format!("The challenge points at {}", quote(url))));
        ledger.judge(&CHALLENGE_URL_RELATIVE, relative);
    }

    let candidates =
        absolute.clone().map_or_else(|| oauth::resource_metadata_urls(url), |url| vec![url]);
    let Some((at, reply)) = first_document(visit, candidates).await else { return };
    let Some(metadata) = document(&reply) else {
        if ledger.finds(ResourceMetadata, absolute.is_some()) {
            return ledger.fail(&RESOURCE_METADATA_INVALID, reply.seen());
        }
        ledger.fail(&RESOURCE_METADATA_MISSING, reply.seen());
        return issuer::examine_own(visit, url).await;
    };
    ledger.pass(&RESOURCE_METADATA_MISSING);
    let as_claude = draft(visit, &at).header(USER_AGENT, "Claude-User");
    let again = visit.fetch(as_claude.labelled(format!("{} as Claude-User", reply.label))).await;
    if again.status() == Some(403) {
        ledger.fail(&door::USER_AGENT_FILTERED, again.seen().about("metadata"));
    }

    let [resource, issuers, scopes] =
        metadata.pick(["resource", "authorization_servers", "scopes_supported"]);
    let (resource, issuers, scopes) =
        (resource.and_then(Json::as_str), oauth::texts(issuers), oauth::texts(scopes));
    let lacking = [(resource.is_none(), "resource"), (issuers.is_empty(), "authorization_servers")];
    let lacking = lacking.into_iter().find(|(lacks, _)| *lacks);
    let lacking = lacking
        .map(|(_, name)| Seen::new(format!("The resource metadata has no {name}"), reply.proof()));
    ledger.judge(&RESOURCE_METADATA_INVALID, lacking);
    if let Some(resource) = resource {
        examine_resource(visit, url, &resource, (&at, reply.proof())).await;
    }
    let is_unnamed =
        parsed.as_ref().is_some_and(|challenge| challenge.scope.is_none()) && scopes.len() > 1;
    let scope = parsed.and_then(|challenge| challenge.scope);
    ledger
        .judge(&CHALLENGE_WITHOUT_SCOPE, is_unnamed.then(|| seen("WWW-Authenticate has no scope")));
    let mut named =
        scopes.iter().map(String::as_str).chain(scope.iter().flat_map(|s| s.split(' ')));
    let offline = || Seen::new("The server lists offline_access among its scopes", reply.proof());
    ledger
        .judge(&OFFLINE_ACCESS_REQUIRED, named.any(|name| name == "offline_access").then(offline));
    issuer::examine(visit, &issuers, reply.proof()).await;
}

async fn examine_resource(visit: &Visit, url: &Url, resource: &str, (at, proof): (&Url, u64)) {
    let (ledger, agent_url) = (&visit.ledger, visit.probe.agent_url.as_ref());
    let names_agent_url = agent_url.is_some_and(|agent| oauth::names(resource, agent));
    let is_right = oauth::names(resource, url) || names_agent_url;
    let text = format!("The metadata gives the resource {} for {url}", quote(resource));
    ledger.judge(&RESOURCE_MISMATCH, (!is_right).then(|| Seen::new(text, proof)));
    let Some(agent_url) = agent_url.filter(|_| is_right) else { return };
    // The server may build its metadata from the address that each client dialled.
    let host = &agent_url[url::Position::BeforeHost..url::Position::AfterPort];
    let as_agent = draft(visit, at).header("x-forwarded-host", host);
    let reply = visit.fetch(as_agent.header("x-forwarded-proto", agent_url.scheme())).await;
    let given = document(&reply).and_then(|metadata| metadata.get("resource")?.as_str());
    let differs = given.filter(|given| !oauth::names(given, agent_url)).map(|given| {
        Seen::new(
            format!("The resource is {}, and agents dial {agent_url}", quote(&given)),
            reply.proof(),
        )
    });
    ledger.judge(&RESOURCE_NOT_AGENT_URL, differs);
}

/// The first of these that is a JSON object, or if none is, the first that was tried.
pub async fn first_document(visit: &Visit, candidates: Vec<Url>) -> Option<(Url, Reply)> {
    let mut first = None;
    for url in candidates {
        let reply = get(visit, &url).await;
        if document(&reply).is_some() {
            return Some((url, reply));
        }
        first.get_or_insert((url, reply));
    }
    first
}

pub fn document(reply: &Reply) -> Option<Json<'_>> {
    Json::parse(reply.text.as_bytes())
        .filter(|json| json.is_object() && reply.exchange.is_success())
}

/// Metadata is public, so it is asked for without credentials, wherever it is.
fn draft(visit: &Visit, url: &Url) -> Draft {
    let shown = &url[..url::Position::AfterPath];
    let draft =
        Draft::bare(visit, Method::GET, format!("GET {}", staple_timeline::excerpt(shown, 200)));
    draft
        .anonymous(visit)
        .header(ACCEPT, "application/json")
        .to(url.as_str().parse().unwrap_or_default())
}

/// Follows a redirect or two, as clients do for metadata.
async fn get(visit: &Visit, url: &Url) -> Reply {
    let (mut url, mut redirects) = (url.clone(), 0);
    loop {
        let reply = visit.fetch(draft(visit, &url)).await;
        let location = reply.exchange.header(http::header::LOCATION).filter(|_| redirects < 3);
        match location.and_then(|location| url.join(&location).ok()) {
            Some(next) if !reply.exchange.is_success() => (url, redirects) = (next, redirects + 1),
            _ => return reply,
        }
    }
}
