//! What a server does with notifications, and with requests that it cannot serve.

use std::time::Duration;

use staple_protocol::revision::Revision;
use staple_protocol::{Json, code};

use super::opening;
use crate::check::Need::*;
use crate::check::{checks, error, info, warning};
use crate::clients::Client::*;
use crate::ledger::Seen;
use crate::visit::Visit;
use crate::wire::{Conversation, Miss, Reply, quote};

checks! {
    NOTIFICATION_STATUS = error("notification_status", &[Legacy, Streamable])
        .expects("a notification that is accepted must get HTTP 202 and no body")
        .fix("Answer 202 with an empty body whenever the message has no id.")
        .trips(&[Codex, ClaudeAi, ClaudeDesktop])
        .source("https://github.com/WordPress/mcp-adapter/issues/125");
    NOTIFICATION_LABELLED = warning("notification_labelled", &[Legacy, Streamable])
        .expects("the empty answer to a notification should have no Content-Type")
        .fix("End the response without a body or a Content-Type. In Express that is \
              res.status(202).end().")
        .trips(&[JavaSdk])
        .source("https://github.com/modelcontextprotocol/java-sdk/issues/748");
    NOTIFICATION_ANSWERED = error("notification_answered", &[Legacy])
        .expects("a notification must never get a JSON-RPC answer, even one that is unknown")
        .fix("Send nothing back for a message that has no id.");
    PING_FAILED = error("ping_failed", &[Legacy])
        .expects("ping must get an empty result")
        .fix("Answer ping with {}. Some clients take anything else for a dead connection.")
        .trips(&[GeminiCli]);
    UNKNOWN_METHOD_ACCEPTED = error("unknown_method_accepted", &[])
        .expects("a method that the server does not know must get a JSON-RPC error")
        .fix("Answer with error -32601 and the request's id.");
    WRONG_ERROR = error("wrong_error", &[Modern])
        .expects("under 2026-07-28 an unknown method must get -32601 with HTTP 404, and a missing \
                  resource -32602")
        .fix("Use that code, and that status. Clients tell a server's era by them.");
    UNUSUAL_ERROR_CODE = info("unusual_error_code", &[])
        .expects("an unknown method should get -32601, a missing resource -32002, and an unknown \
                  prompt, cursor or log level -32602")
        .fix("Use the standard code, so that clients can tell these cases apart.");
    BAD_JSON_MISHANDLED = warning("bad_json_mishandled", &[])
        .expects("a server should refuse or skip what it cannot parse, and carry on")
        .fix("Catch the parse error. Over HTTP answer 400, with error -32700.");
    BATCH_REFUSED = info("batch_refused", &[Legacy, Batches])
        .expects("2025-03-26 has servers accept batches, though later revisions dropped them")
        .fix("Accept batches under 2025-03-26, or leave it: no common client sends one.");
}

/// How long a batch's answer may trail that of the request sent after it.
const BATCH_GRACE: Duration = Duration::from_millis(100);

pub async fn notify(talk: &mut Conversation<'_>, method: &str) {
    let is_known = method == "notifications/initialized";
    let draft = talk.draft_raw(method, format!(r#"{{"jsonrpc":"2.0","method":"{method}"}}"#));
    let label = if is_known { method } else { "An unknown notification" };
    let reply = talk.send_aside(draft.labelled(label), Duration::ZERO).await;
    let (ledger, exchange) = (&talk.visit.ledger, &reply.exchange);
    // Over HTTP, a refusal may come with an error that has no id.
    ledger.expect(&NOTIFICATION_ANSWERED, &reply, reply.answer.is_none() || !exchange.is_success());
    if reply.is_duplex || !is_known && !exchange.is_success() {
        return;
    }
    ledger.expect(
        &NOTIFICATION_STATUS,
        &reply,
        reply.status() == Some(202) && exchange.bytes_read == 0,
    );
    let is_odd = |kind: &String| !matches!(&**kind, "application/json" | "text/event-stream");
    if exchange.is_success() {
        let labelled = exchange.media_type().filter(is_odd).map(|kind| {
            Seen::new(format!("The answer to {method} is labelled {}", quote(&kind)), reply.proof())
        });
        ledger.judge(&NOTIFICATION_LABELLED, labelled);
    }
}

pub async fn ping(talk: &mut Conversation<'_>) {
    let reply = talk.ask("ping", "{}").await;
    let is_empty = |result: Json| result.members().iter().all(|(key, _)| key == "_meta");
    match reply.result().filter(|result| !result.is_object() || !is_empty(*result)) {
        Some(result) => talk.visit.ledger.expect_not(
            &PING_FAILED,
            &reply,
            Some(&format!("got {}", quote(result.text()))),
        ),
        None => talk.visit.ledger.expect(&PING_FAILED, &reply, reply.result().is_some()),
    }
    if reply.result().is_some() {
        talk.harmless = Some("ping");
    }
}

pub async fn examine(talk: &mut Conversation<'_>) {
    let ledger = &talk.visit.ledger;
    // Its id is the one that is a string, so that both kinds are tried.
    let mut draft = talk.draft("staple/no-such-method", "{}").labelled("An unknown method");
    let body = Json::parse(draft.request.body().as_bytes()).map(|b| b.with(&["id"], "\"7\""));
    *draft.request.body_mut() = body.unwrap_or_default();
    let reply = talk.send(draft).await;
    ledger.expect(&UNKNOWN_METHOD_ACCEPTED, &reply, reply.error().is_some());
    if talk.revision.is_modern() {
        let is_right =
            reply.error_code() == Some(code::METHOD_NOT_FOUND) && reply.has_status_if_any(404);
        expect_exactly(talk, &reply, is_right);
    } else {
        advise(talk, &reply, code::METHOD_NOT_FOUND);
        notify(talk, "notifications/staple-no-such-notification").await;
    }
}

/// Judges an error that the revision leaves no choice about.
pub fn expect_exactly(talk: &Conversation<'_>, reply: &Reply, is_right: bool) {
    if reply.is_telling() {
        talk.visit
            .ledger
            .judge(&WRONG_ERROR, (!is_right).then(|| reply.seen().about(&reply.label)));
    }
}

/// Judges an error whose code the revision only recommends.
pub fn advise(talk: &Conversation<'_>, reply: &Reply, recommended: i64) {
    let is_accepted = reply.result().is_some() && recommended == code::INVALID_PARAMS;
    if reply.is_telling() && (reply.error_code().is_some() || is_accepted) {
        let unusual =
            (reply.error_code() != Some(recommended)).then(|| reply.seen().about(&reply.label));
        talk.visit.ledger.judge(&UNUSUAL_ERROR_CODE, unusual);
    }
}

/// A server on a URL may die of it, and take the other checks and its real clients along.
pub async fn end_with_bad_json(visit: &Visit, is_legacy: bool) {
    if visit.probe.is_gentle {
        let why = "It can bring a server down, so it is left out at start-up. Run the probe again \
                   to include it.";
        return visit.ledger.skip(&BAD_JSON_MISHANDLED, why);
    }
    let conversation = match is_legacy {
        true => opening::greet(visit, Revision::LATEST_LEGACY.name(), false).await.conversation,
        false => Conversation::open(visit, Revision::July2026, false).await.ok(),
    };
    if let Some(mut talk) = conversation {
        send_bad_json(&mut talk).await;
        talk.close().await;
    }
}

pub async fn send_bad_json(talk: &mut Conversation<'_>) {
    let mut draft = talk.draft(talk.harmless.unwrap_or("ping"), "{}");
    draft.request.body_mut().pop();
    let draft = draft.labelled("A message that is not JSON").provoking();
    let reply = talk.send_aside(draft, Duration::ZERO).await;
    let is_refusal = reply.error().is_some() || reply.status().is_some_and(|status| status >= 400);
    let is_right =
        reply.status().is_some_and(|status| status < 500) && (reply.is_duplex || is_refusal);
    match reply.miss {
        Some(Miss::NotSent) => {}
        Some(_) => talk.visit.ledger.fail(&BAD_JSON_MISHANDLED, reply.seen()),
        None => talk.visit.ledger.expect(&BAD_JSON_MISHANDLED, &reply, is_right),
    }
}

pub async fn send_batch(talk: &mut Conversation<'_>) {
    let [first, second] =
        ["a", "b"].map(|id| format!(r#"{{"jsonrpc":"2.0","id":"{id}","method":"ping"}}"#));
    let draft = talk.draft_raw("A batch of two pings", format!("[{first},{second}]"));
    let reply = talk.send_aside(draft.provoking(), BATCH_GRACE).await;
    let was_taken = reply.message().is_some_and(|answer| answer.id.is_some_and(Json::is_string));
    if reply.miss != Some(Miss::NotSent) {
        talk.visit.ledger.judge(&BATCH_REFUSED, (!was_taken).then(|| reply.seen()));
    }
}
