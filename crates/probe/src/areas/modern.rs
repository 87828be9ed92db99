//! `server/discover`, and what 2026-07-28 asks of every request and result.

use http::Method;
use staple_protocol::revision::{self, Revision, SESSION_HEADER, VERSION_HEADER};
use staple_protocol::{Json, code};

use super::opening::{first_patience, introduce};
use super::{errors, streams};
use crate::Transport;
use crate::check::Need::*;
use crate::check::{checks, error, info, warning};
use crate::clients::Client::*;
use crate::ledger::Seen;
use crate::visit::Visit;
use crate::wire::{Conversation, Draft, Miss, Reply};

checks! {
    DISCOVER_FATAL = error("discover_fatal", &[LegacyOnly])
        .expects("a server must refuse a method that it does not know, and stay up")
        .fix("Answer any request that comes before initialize with a JSON-RPC error, \
              such as -32601.")
        .trips(&[GoSdk, Opencode, CSharpSdk])
        .source("https://github.com/0xMassi/webclaw/issues/107");
    DISCOVER_REFUSED_BADLY = warning("discover_refused_badly", &[LegacyOnly])
        .expects("an older server should refuse it with a plain JSON-RPC error, so that the \
                  client falls back to initialize")
        .fix("Answer with a JSON-RPC error that has the request's id, such as -32601.")
        .trips(&[GoSdk, Opencode, CSharpSdk])
        .source("https://github.com/modelcontextprotocol/csharp-sdk/issues/1799");
    DISCOVER_MISSING = error("discover_missing", &[Modern])
        .expects("a server that speaks 2026-07-28 must answer server/discover")
        .fix("Implement server/discover, or stop offering that revision.");
    MODERN_ONLY = warning("modern_only", &[Modern])
        .expects("a server should also accept initialize, which most clients still open with")
        .fix("Serve both eras. The official SDKs can do so on one endpoint.")
        .trips(&[TypeScriptSdk]);
    VERSIONS_UNNAMED = info("versions_unnamed", &[Modern, ModernOnly])
        .expects("the refusal should name the versions that the server does speak")
        .fix("Put the supported versions in the error. It is all that an older client can show.");
    VERSION_CLAIM_FALSE = error("version_claim_false", &[Modern])
        .expects("a server must speak each revision that it lists")
        .fix("Take the revision out of supportedVersions, or accept it.");
    VERSION_ERROR_WRONG = error("version_error_wrong", &[Modern])
        .expects("an unknown version must get error -32022 with data.supported and \
                  data.requested, and over HTTP the status 400")
        .fix("Check the version in each request's _meta, and list yours in the error.");
    META_NOT_REQUIRED = error("meta_not_required", &[Modern])
        .expects("a request that lacks a required _meta field must get error -32602, and over \
                  HTTP the status 400")
        .fix("Refuse requests whose _meta lacks the protocol version or the client's \
              capabilities.");
    HEADER_MISMATCH_ACCEPTED = error("header_mismatch_accepted", &[Modern, Streamable])
        .expects("a header that is missing or disagrees with the body must get HTTP 400 with \
                  error -32020")
        .fix("Compare MCP-Protocol-Version, Mcp-Method and Mcp-Name with the body before acting.");
    HEADER_ENCODING_REFUSED = error("header_encoding_refused", &[Modern, Streamable, Prompts])
        .expects("a header in the form =?base64?…?= must be decoded before it is compared")
        .fix("Decode Mcp-Name and Mcp-Param-* when they are wrapped so.");
    OLD_RESULT_SHAPE = error("old_result_shape", &[Modern])
        .expects("under 2026-07-28 each result must have resultType, and each list ttlMs and \
                  cacheScope")
        .fix("Add the fields, or stop offering that revision.")
        .trips(&[ClaudeCode])
        .source("https://github.com/shaharia-lab/agento/issues/555");
    SERVER_INFO_MISSING = info("server_info_missing", &[Modern])
        .expects("a result should carry io.modelcontextprotocol/serverInfo in its _meta")
        .fix("Add your server's name and version there, since there is no handshake to give them.");
    MODERN_SESSION = info("modern_session", &[Modern, ModernOnly, Streamable])
        .expects("a server that speaks only 2026-07-28 should neither give out nor heed an \
                  Mcp-Session-Id")
        .fix("Keep MCP sessions to clients that open with initialize.");
    MODERN_GET_OR_DELETE = info("modern_get_or_delete", &[Modern, ModernOnly, Streamable])
        .expects("a server that speaks only 2026-07-28 should answer GET and DELETE with 405")
        .fix("Answer 405, with Allow: POST.");
}

const INVENTED: &str = "2099-01-01";

/// Opens as a modern client does. The conversation is given if the server turns out to be modern.
pub async fn discover(visit: &Visit) -> (Reply, Option<Conversation<'_>>) {
    let mut talk = match Conversation::open(visit, Revision::July2026, false).await {
        Ok(conversation) => conversation,
        Err(reply) => return (*reply, None),
    };
    let draft = talk.draft("server/discover", "{}").within(first_patience(visit));
    let patience = if visit.ledger.describe(|server| server.transport.is_some()) {
        // It has been seen to start, so silence will be the answer and not a delay.
        visit.probe.patience
    } else {
        draft.patience
    };
    let discovery = talk.send(draft.within(patience).provoking()).await;
    let result = discovery.result().filter(|result| result.get("supportedVersions").is_some());
    if let Some(result) = result.filter(|result| lists(*result, Revision::July2026)) {
        let info = result.at(&["_meta", revision::META_SERVER_INFO]);
        let unnamed = || Seen::new("server/discover names no server", discovery.proof());
        visit.ledger.judge(&SERVER_INFO_MISSING, info.is_none().then(unnamed));
        introduce(&mut talk, info, result.get("capabilities"));
        visit.ledger.describe(|server| server.revisions.push(Revision::July2026.name().into()));
        streams::note_answer_style(visit, &discovery);
        talk.harmless = Some("server/discover");
        return (discovery, Some(talk));
    }
    // Some servers do answer, and only then fall over.
    let mut discovery = discovery;
    if visit.transport() == Transport::Stdio && discovery.miss.is_none() {
        talk.revision = Revision::LATEST_LEGACY;
        let ping = talk.draft("ping", "{}").labelled("A ping after server/discover");
        let after = talk.send(ping.provoking()).await;
        if matches!(after.miss, Some(Miss::Exited(_))) {
            discovery = after;
        }
    }
    talk.close().await;
    (discovery, None)
}

fn lists(discovered: Json<'_>, revision: Revision) -> bool {
    let versions = discovered.get("supportedVersions").map(Json::elements).unwrap_or_default();
    versions.iter().any(|version| version.as_str().as_deref() == Some(revision.name()))
}

pub fn judge_discovery(visit: &Visit, discovery: &Reply, is_modern: bool) {
    let ledger = &visit.ledger;
    if matches!(discovery.miss, Some(Miss::Unreachable(_))) {
        return ledger.obstacle("The server went away while it was being probed.");
    }
    ledger.finds(Modern, is_modern);
    if !ledger.finds(LegacyOnly, !is_modern) {
        return ledger.pass(&DISCOVER_MISSING);
    }
    let is_fatal = matches!(discovery.miss, Some(Miss::Exited(_) | Miss::Closed));
    ledger.judge(&DISCOVER_FATAL, is_fatal.then(|| discovery.seen()));
    let is_plain = discovery.error_code().is_some_and(|code| code != code::PARSE_ERROR)
        && discovery.status().is_some_and(|status| status < 500)
        || discovery.result().is_some_and(|result| result.get("supportedVersions").is_some());
    match discovery.miss {
        Some(Miss::Silent | Miss::Endless) => {
            ledger.fail(&DISCOVER_REFUSED_BADLY, discovery.seen())
        }
        _ => ledger.expect(&DISCOVER_REFUSED_BADLY, discovery, is_plain),
    }
}

/// Holds the server to what it said it speaks, once every revision has been tried.
pub fn judge_claims(visit: &Visit, discovery: &Reply) {
    let ledger = &visit.ledger;
    let spoken = ledger.describe(|server| server.revisions.clone());
    let Some(result) = discovery.result().filter(|result| lists(*result, Revision::July2026))
    else {
        if ledger.has(Modern) {
            ledger.obstacle(
                "The server agrees to 2026-07-28 in initialize, and not as that revision says.",
            );
            ledger.fail(&DISCOVER_MISSING, discovery.seen());
        }
        return;
    };
    let is_false = |r: &Revision| lists(result, *r) && spoken.iter().all(|name| name != r.name());
    let claims = Revision::ALL.into_iter().filter(is_false).map(|revision| {
        let text = format!("server/discover lists {revision}, which initialize does not agree to");
        Seen::new(text, discovery.proof()).about(revision.name())
    });
    ledger.judge(&VERSION_CLAIM_FALSE, claims);
}

/// `refusal` is how the server turned down `initialize`, if it did.
pub async fn examine(talk: &mut Conversation<'_>, refusal: Option<&Reply>) {
    let ledger = &talk.visit.ledger;
    ledger.judge(&MODERN_ONLY, refusal.map(Reply::seen));
    if let Some(refusal) = refusal {
        let said = refusal.answer.as_deref().unwrap_or(&refusal.text);
        ledger.expect(&VERSIONS_UNNAMED, refusal, said.contains(Revision::July2026.name()));
    }

    let draft = talk.draft_under(Some(INVENTED), "server/discover", "{}");
    let reply = talk.send(draft.labelled(format!("A request under the version {INVENTED}"))).await;
    let data = |key| reply.error().and_then(|error| error.at(&["data", key]));
    let is_whole = data("supported").is_some_and(Json::is_array)
        && data("requested").is_some_and(Json::is_string);
    match reply.error_code() == Some(code::UNSUPPORTED_VERSION) && reply.has_status_if_any(400) {
        true if !is_whole => ledger.expect_not(
            &VERSION_ERROR_WRONG,
            &reply,
            Some("got the right error, with its data incomplete"),
        ),
        is_right => ledger.expect(&VERSION_ERROR_WRONG, &reply, is_right),
    }

    let meta = format!(r#"{{"_meta":{{"{}":"{}"}}}}"#, revision::META_VERSION, Revision::July2026);
    let draft = talk.draft_under(None, "tools/list", &meta);
    let reply = talk.send(draft.labelled("A request without the client's capabilities")).await;
    let is_right = reply.error_code() == Some(code::INVALID_PARAMS) && reply.has_status_if_any(400);
    ledger.expect(&META_NOT_REQUIRED, &reply, is_right);

    if talk.capability(&["logging"]).is_some() {
        let level = format!(r#"{{"_meta":{{"{}":"staple-probe"}}}}"#, revision::META_LOG_LEVEL);
        let draft = talk.draft("server/discover", &level);
        let reply = talk.send(draft.labelled("A request with an unknown log level")).await;
        errors::advise(talk, &reply, code::INVALID_PARAMS);
    }
    if talk.duplex.is_none() {
        mismatch_headers(talk, refusal.is_some()).await;
    }
    if talk.duplex.is_none() && refusal.is_some() {
        offer_session(talk).await;
        for method in [Method::GET, Method::DELETE] {
            let draft = Draft::bare(talk.visit, method.clone(), format!("A {method}"));
            let reply = talk.visit.fetch(draft).await;
            ledger.expect(&MODERN_GET_OR_DELETE, &reply, reply.status() == Some(405));
        }
    }
}

async fn mismatch_headers(talk: &mut Conversation<'_>, is_modern_only: bool) {
    let mut discover = || talk.draft("server/discover", "{}");
    let mut drafts = vec![
        discover().without("mcp-method").labelled("A request without Mcp-Method"),
        discover()
            .header("mcp-method", "tools/list")
            .labelled("A request with the wrong Mcp-Method"),
        discover()
            .header(VERSION_HEADER, INVENTED)
            .labelled("A request whose MCP-Protocol-Version is not its _meta's"),
    ];
    // A server of both eras may take a request without it for an old client's.
    if is_modern_only {
        drafts.push(
            discover().without(VERSION_HEADER).labelled("A request without MCP-Protocol-Version"),
        );
    }
    if talk.capability(&["prompts"]).is_some() {
        let encoded = talk.draft("prompts/get", r#"{"name":"staple-probe-é"}"#);
        let reply = talk.send(encoded.labelled("A request whose Mcp-Name is in base64")).await;
        talk.visit.ledger.expect(
            &HEADER_ENCODING_REFUSED,
            &reply,
            reply.error_code() != Some(code::HEADER_MISMATCH),
        );
        let draft = talk.draft("prompts/get", r#"{"name":"staple-probe-missing"}"#);
        drafts
            .push(draft.header("mcp-name", "other").labelled("A request with the wrong Mcp-Name"));
    }
    for draft in drafts {
        let reply = talk.send(draft).await;
        let is_right =
            reply.status() == Some(400) && reply.error_code() == Some(code::HEADER_MISMATCH);
        talk.visit.ledger.expect(&HEADER_MISMATCH_ACCEPTED, &reply, is_right);
    }
}

async fn offer_session(talk: &mut Conversation<'_>) {
    let draft = talk.draft("server/discover", "{}").header(SESSION_HEADER, "staple-probe-unknown");
    let mut reply = talk.send(draft.labelled("A request with an Mcp-Session-Id")).await;
    let has_session = reply.exchange.headers.contains_key(SESSION_HEADER);
    if has_session {
        reply.label += " was given one back, and";
    }
    talk.visit.ledger.expect(&MODERN_SESSION, &reply, reply.result().is_some() && !has_session);
}
