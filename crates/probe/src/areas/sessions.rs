//! MCP sessions and the version header, as Streamable HTTP had them before 2026-07-28.

use http::HeaderValue;
use staple_protocol::revision::{Revision, SESSION_HEADER, VERSION_HEADER};

use crate::check::Need::*;
use crate::check::{checks, error, info, warning};
use crate::clients::Client::*;
use crate::ledger::Seen;
use crate::visit::Visit;
use crate::wire::{Conversation, Draft, Reply};

checks! {
    SESSION_ID_CHARACTERS = error("session_id_characters", &[Legacy, Streamable, Sessions])
        .expects("an MCP session's id must be visible ASCII, with no spaces")
        .fix("Use a random UUID.");
    SESSION_ID_GUESSABLE = info("session_id_guessable", &[Legacy, Streamable, Sessions])
        .expects("an MCP session's id should be unique and impossible to guess")
        .fix("Use a random UUID for each MCP session.");
    SESSION_UNKNOWN_STATUS = error("session_unknown_status", &[Legacy, Streamable, Sessions])
        .expects("an MCP session that is unknown or has ended must get 404, which is what tells \
                  a client to initialize again")
        .fix("Answer 404 for an id that you do not know, and keep 400 for a missing one.")
        .trips(&[ClaudeAi, ClaudeDesktop])
        .source("https://github.com/DAWNCR0W/affine-mcp-server/issues/301");
    SESSION_MISSING_STATUS = info("session_missing_status", &[Legacy, Streamable, Sessions])
        .expects("a server that needs an MCP session should answer 400 to a request without one")
        .fix("Answer 400.");
    DELETE_MISHANDLED = info("delete_mishandled", &[Legacy, Streamable, Sessions])
        .expects("a DELETE should end the MCP session, or get 405")
        .fix("End the MCP session and answer 200 or 204, or else answer 405.");
    SESSION_OUTLIVES_DELETE = error("session_outlives_delete", &[Legacy, Streamable, Sessions, SessionEnd])
        .expects("an MCP session that has been ended must get 404 from then on")
        .fix("Forget the MCP session on DELETE, or answer that with 405.");
    VERSION_HEADER_UNCHECKED = error("version_header_unchecked", &[Legacy, Streamable, VersionHeader])
        .expects("from 2025-06-18 an unsupported MCP-Protocol-Version must get HTTP 400")
        .fix("Compare the header with the versions that you support.");
    VERSION_HEADER_REQUIRED = warning("version_header_required", &[Legacy, Streamable, VersionHeader])
        .expects("without that header a server should assume the agreed version, or 2025-03-26")
        .fix("Refuse only a header that is there and wrong.")
        .trips(&[McpRemote])
        .source("https://github.com/punkpeye/mcp-remote/pull/289");
}

const MIN_ID_CHARS: usize = 16;

pub fn vet_id(visit: &Visit, id: &HeaderValue, proof: u64) {
    let (ledger, seen) = (&visit.ledger, |text: &str| Seen::new(text, proof));
    let is_visible = !id.is_empty() && id.as_bytes().iter().all(u8::is_ascii_graphic);
    let odd = || seen("The Mcp-Session-Id is empty, or has a space or a character outside ASCII");
    ledger.judge(&SESSION_ID_CHARACTERS, (!is_visible).then(odd));
    let given = &mut visit.state.lock().session_ids;
    let weakness = match id.len() {
        _ if given.contains(id) => Some("Two MCP sessions were given the same id".into()),
        letters @ ..MIN_ID_CHARS => {
            Some(format!("The length of the Mcp-Session-Id is only {letters}"))
        }
        _ => None,
    };
    ledger.judge(&SESSION_ID_GUESSABLE, weakness.as_deref().map(seen));
    given.push(id.clone());
}

pub async fn examine(talk: &mut Conversation<'_>) {
    let ledger = &talk.visit.ledger;
    let has_session = ledger.finds(Sessions, talk.session.contains_key(SESSION_HEADER));
    if talk.duplex.is_some() || talk.harmless.is_none() {
        return;
    }
    if ledger.finds(VersionHeader, talk.revision >= Revision::June2025) {
        let label = "A request with an invented MCP-Protocol-Version";
        let reply = vary(talk, label, |draft| draft.header(VERSION_HEADER, "1999-01-01")).await;
        ledger.expect(&VERSION_HEADER_UNCHECKED, &reply, reply.status() == Some(400));
        let label = "A request without MCP-Protocol-Version";
        let reply = vary(talk, label, |draft| draft.without(VERSION_HEADER)).await;
        ledger.expect(&VERSION_HEADER_REQUIRED, &reply, reply.result().is_some());
    }
    if has_session {
        let (label, id) =
            ("A request with an invented Mcp-Session-Id", "00000000-0000-4000-8000-000000000000");
        let reply = vary(talk, label, |draft| draft.header(SESSION_HEADER, id)).await;
        // A server that never looks at the id has nothing to lose in a restart.
        let is_right = reply.status() == Some(404) || reply.result().is_some();
        ledger.expect(&SESSION_UNKNOWN_STATUS, &reply, is_right);
        let label = "A request without its Mcp-Session-Id";
        let reply = vary(talk, label, |draft| draft.without(SESSION_HEADER)).await;
        let is_right = reply.status() == Some(400) || reply.result().is_some();
        ledger.expect(&SESSION_MISSING_STATUS, &reply, is_right);
    }
}

/// Ends the conversation's MCP session, and sees that it has ended.
pub async fn end(talk: &mut Conversation<'_>) {
    let ledger = &talk.visit.ledger;
    if !talk.session.contains_key(SESSION_HEADER) {
        return;
    }
    let goodbye = talk.visit.end_session(talk.session.clone()).await;
    let has_ended = goodbye.exchange.is_success();
    ledger.expect(&DELETE_MISHANDLED, &goodbye, has_ended || goodbye.status() == Some(405));
    if ledger.finds(SessionEnd, has_ended) && talk.harmless.is_some() {
        let reply = vary(talk, "A request in an MCP session that was deleted", |draft| draft).await;
        let lives = reply.result().is_some();
        ledger.expect(&SESSION_OUTLIVES_DELETE, &reply, !lives);
        ledger.expect(&SESSION_UNKNOWN_STATUS, &reply, lives || reply.status() == Some(404));
    }
}

async fn vary(talk: &mut Conversation<'_>, label: &str, change: impl Fn(Draft) -> Draft) -> Reply {
    let draft = talk.draft(talk.harmless.unwrap_or("ping"), "{}").labelled(label);
    talk.send(change(draft)).await
}
