//! What is asked of every message, whichever request it came by.

use staple_protocol::shape::{self, Mismatch, Step};
use staple_protocol::sse::SseEvent;
use staple_protocol::{Json, JsonPath, Message, Payload, RequestId, Shape, code};

use staple_timeline::excerpt;

use super::{modern, opening, schemas, stdio};
use crate::Transport;
use crate::check::Need::*;
use crate::check::{Check, checks, error};
use crate::clients::Client::*;
use crate::ledger::Seen;
use crate::visit::Visit;
use crate::wire::{Conversation, Draft, Miss, Reply, quote};

checks! {
    NO_ANSWER = error("no_answer", &[])
        .expects("every request must get a JSON-RPC result or error")
        .fix("Answer each request, if only with error -32601. If the server is merely slow, give \
              the probe a longer --timeout.");
    CONTENT_TYPE = error("content_type", &[Streamable])
        .expects("JSON must be labelled application/json, and a stream text/event-stream")
        .fix("Set Content-Type to match the body.")
        .trips(&[VsCode, AndroidStudio, TypeScriptSdk])
        .source("https://github.com/laurent22/joplin/pull/16144");
    INVALID_ENVELOPE = error("invalid_envelope", &[])
        .expects("a message must be JSON-RPC 2.0, with either a result or an error and not both")
        .fix("Put \"jsonrpc\":\"2.0\" in every message, and leave out the member that \
              does not apply.")
        .trips(&[TypeScriptSdk]);
    WRONG_ID = error("wrong_id", &[])
        .expects("an answer must carry its request's id unchanged, 0 and strings included")
        .fix("Copy the id as it came, without converting it or testing it for truth.")
        .trips(&[Every]);
    INVALID_ERROR = error("invalid_error", &[])
        .expects("an error must be an object with an integer code and a string message")
        .fix("Send errors as {\"code\": -32601, \"message\": \"…\"}.")
        .trips(&[TypeScriptSdk]);
    RESERVED_ERROR_CODE = error("reserved_error_code", &[Modern])
        .expects("2026-07-28 forbids -32002, and the codes from -32023 to -32099")
        .fix("Use a standard code, or one outside -32768 to -32000.");
    INVALID_MESSAGE = error("invalid_message", &[])
        .expects("each message must fit the schema of the revision in use")
        .fix("Correct that member. An optional one must be left out, not sent as null.")
        .trips(&[TypeScriptSdk]);
    UNINVITED_REQUEST = error("uninvited_request", &[])
        .expects("a server may ask a client only for what that client has declared, and under \
                  2026-07-28 sends no requests at all")
        .fix("Check the client's capabilities before asking for roots, sampling or elicitation.");
    UNINVITED_LOG = error("uninvited_log", &[Modern])
        .expects("under 2026-07-28 a server must not log to a request that sets no logLevel")
        .fix("Send notifications/message only when the request's _meta has a log level.");
}

/// Looks at one message of the server's on its own.
pub fn vet_message(talk: &mut Conversation<'_>, message: &Message<'_>, proof: u64) {
    let (ledger, is_modern) = (&talk.visit.ledger, talk.revision.is_modern());
    let seen = |text: String| Seen::new(text, proof);
    let [result, error] = message.json.pick(["result", "error"]);
    let envelope = match () {
        () if !message.has_version => Some("A message lacks \"jsonrpc\":\"2.0\""),
        () if result.is_some() && error.is_some() => Some("An answer has both result and error"),
        () => None,
    };
    ledger.judge(&INVALID_ENVELOPE, envelope.map(|text| seen(text.into())));
    ledger.pass(&UNINVITED_REQUEST);
    ledger.pass(&UNINVITED_LOG);
    match &message.shape {
        Shape::Result(_) => {}
        Shape::Error(error) => {
            let is_whole =
                message.error_code().is_some() && error.get("message").is_some_and(Json::is_string);
            let broken = || seen(format!("The server sent the error {}", quote(error.text())));
            ledger.judge(&INVALID_ERROR, (!is_whole).then(broken));
        }
        Shape::Call { method, .. } if message.is_request() => {
            if is_modern || method != "ping" {
                let text = format!("The server sent the request {}", quote(method));
                ledger.fail(&UNINVITED_REQUEST, seen(text));
            }
        }
        Shape::Call { method, params } => {
            for Mismatch { steps, why, found } in
                shape::of_notification(method, *params, talk.revision)
            {
                let (path, found) = (JsonPath::of(&steps), instead(found));
                let text = format!("In the parameters of {method}, {path} {why}{found}");
                ledger.fail(&INVALID_MESSAGE, seen(text).about(method).at(&path));
            }
            match method == "notifications/message" {
                true if is_modern => {
                    ledger.fail(&UNINVITED_LOG, seen("The server sent a log message".into()))
                }
                true => talk.logged = Some(proof),
                false => {}
            }
        }
    }
}

/// Looks at one event of a duplex stream, which on a command is one line of its stdout.
pub fn vet_line(visit: &Visit, event: &SseEvent, proof: u64) {
    let is_noise = event.is_message() && Payload::parse(&event.data.bytes).messages().is_empty();
    let noise = is_noise.then(|| quote(&String::from_utf8_lossy(&event.data.bytes)));
    let (check, place) = match visit.transport() {
        Transport::Stdio => (stdio::STDOUT_NOISE, "stdout"),
        _ => (INVALID_ENVELOPE, "its stream"),
    };
    let seen = |line| Seen::new(format!("The server wrote {line} to {place}"), proof);
    visit.ledger.judge(&check, noise.map(seen));
}

/// Looks at how a request was answered.
pub fn vet_reply(
    talk: &Conversation<'_>,
    draft: &Draft,
    method: &str,
    id: Option<&RequestId>,
    reply: &Reply,
) {
    let ledger = &talk.visit.ledger;
    match (&reply.miss, reply.status()) {
        _ if draft.provokes => {}
        (Some(Miss::Exited(_)), _) => ledger.fail(&stdio::SERVER_EXITED, reply.seen()),
        (Some(_), _) => ledger.fail(&NO_ANSWER, reply.seen().about(&draft.label)),
        (None, Some(200..=299)) if id.is_some() && reply.answer.is_none() => {
            ledger.fail(&NO_ANSWER, reply.seen().about(&draft.label));
        }
        (None, Some(401)) => drop(opening::wants_sign_in(talk.visit, reply)),
        (None, Some(429)) => ledger.obstacle("The server asked the probe to slow down."),
        _ => ledger.pass(&NO_ANSWER),
    }
    if reply.miss.is_some() && !draft.provokes {
        ledger.obstacle("The server did not answer a request that it depends on.");
    }
    let answer = reply.message().filter(Message::is_response);
    let Some((id, answer)) = id.zip(answer) else { return };
    if reply.exchange.is_success() {
        vet_label(talk, reply);
        let given = answer
            .json
            .get("id")
            .map_or("had none".into(), |id| format!("had {}", excerpt(id.text(), 40)));
        let text = format!("{} had the id {}, and its answer {given}", reply.label, id.as_str());
        // How an older server refuses server/discover has a check of its own.
        let is_wrong = answer.request_id().as_ref() != Some(id)
            && (answer.result().is_some() || method != "server/discover");
        ledger.judge(&WRONG_ID, is_wrong.then(|| Seen::new(text, reply.proof())));
    }
    if talk.revision.is_modern() && talk.harmless.is_some() {
        let is_reserved = |code| matches!(code, code::RESOURCE_NOT_FOUND | -32099..=-32023);
        ledger.expect(&RESERVED_ERROR_CODE, reply, !answer.error_code().is_some_and(is_reserved));
    }
    // An older server may answer anything at all with some result, which has a check of its own.
    let is_stray =
        |result: &Json| method == "server/discover" && result.get("supportedVersions").is_none();
    if let Some(result) = reply.result().filter(|result| !is_stray(result)) {
        vet_result(talk, method, result, reply.proof());
    }
}

fn vet_label(talk: &Conversation<'_>, reply: &Reply) {
    let (what, right) = match reply.exchange.is_stream() {
        _ if reply.is_duplex => return,
        true => ("an event stream", "text/event-stream"),
        false => ("JSON", "application/json"),
    };
    let label = reply.exchange.media_type();
    let seen = || {
        let label = label
            .as_deref()
            .map_or("with no Content-Type".into(), |l| format!("labelled {}", quote(l)));
        Seen::new(format!("{} got {what} {label}", reply.label), reply.proof())
    };
    talk.visit.ledger.judge(&CONTENT_TYPE, (label.as_deref() != Some(right)).then(seen));
}

fn vet_result(talk: &Conversation<'_>, method: &str, result: Json<'_>, proof: u64) {
    let (ledger, revision) = (&talk.visit.ledger, talk.revision);
    ledger.pass(&INVALID_MESSAGE);
    if revision.is_modern() {
        let kind = result.get("resultType").and_then(Json::as_str);
        let seen = || Seen::new(format!("The result of {method} has no resultType"), proof);
        ledger.judge(&modern::OLD_RESULT_SHAPE, kind.is_none().then(seen));
        if let Some(kind) =
            kind.filter(|kind| !matches!(&**kind, "complete" | "input_required" | "task"))
        {
            let text = format!("The result of {method} has the resultType {}", quote(&kind));
            ledger.fail(
                &INVALID_MESSAGE,
                Seen::new(text, proof).at(&JsonPath::root().key("resultType")),
            );
        }
        let extensions =
            result.at(&["capabilities", "extensions"]).map(Json::members).unwrap_or_default();
        if let Some((name, _)) = extensions.iter().find(|(name, _)| !name.contains('/')) {
            let text = format!("The extension {} has no prefix such as com.example/", quote(name));
            let path = JsonPath::root().key("capabilities").key("extensions").key(name);
            ledger.fail(&INVALID_MESSAGE, Seen::new(text, proof).at(&path));
        }
    }
    let tools = result.get("tools").map(Json::elements).unwrap_or_default();
    for Mismatch { steps, why, found } in shape::of_result(method, result, revision) {
        let tool_at = |index: usize| tools.get(index)?.get("name")?.as_str();
        let (tool, steps) = match steps.as_slice() {
            [Step::Key("tools"), Step::Index(index), rest @ ..] if tool_at(*index).is_some() => {
                (tool_at(*index), rest)
            }
            steps => (None, steps),
        };
        let (path, found) = (JsonPath::of(steps), instead(found));
        let seen = match (&tool, steps) {
            (Some(tool), _) => {
                Seen::new(format!("In the tool {}, {path} {why}{found}", quote(tool)), proof)
                    .in_tool(tool)
                    .at(&path)
            }
            (None, steps) => {
                let seen =
                    Seen::new(format!("In the result of {method}, {path} {why}{found}"), proof);
                if is_caching_hint(steps) { seen } else { seen.about(method).at(&path) }
            }
        };
        ledger.fail(&check_for(steps), seen);
    }
}

fn instead(found: Option<Json<'_>>) -> String {
    found.map(|value| format!(", and is {}", quote(value.text()))).unwrap_or_default()
}

/// A few places in the schema are common enough faults to have checks of their own.
fn check_for(steps: &[Step]) -> Check {
    match steps {
        [Step::Key("inputSchema")] | [Step::Key("inputSchema"), Step::Key("type")] => {
            schemas::INPUT_SCHEMA_NOT_OBJECT
        }
        [Step::Key("outputSchema"), Step::Key("type")] => schemas::OUTPUT_SCHEMA_NOT_OBJECT,
        _ if is_caching_hint(steps) => modern::OLD_RESULT_SHAPE,
        _ => INVALID_MESSAGE,
    }
}

fn is_caching_hint(steps: &[Step]) -> bool {
    matches!(steps, [Step::Key("ttlMs" | "cacheScope")])
}
