//! Event streams: whether they arrive at once, stay alive, and end when they should.

use std::time::Duration;

use staple_protocol::revision::{META_SUBSCRIPTION, Revision};
use staple_protocol::sse::SseEvent;
use staple_protocol::{Message, RequestId};
use tokio::time::Instant;

use super::versions::VERSION_UNKNOWN;
use crate::Transport;
use crate::check::Need::*;
use crate::check::{checks, error, info, warning};
use crate::clients::Client::*;
use crate::ledger::Seen;
use crate::visit::Visit;
use crate::wire::{Conversation, Draft, Exchange, Miss, Reply, quote};

checks! {
    GET_MISHANDLED = error("get_mishandled", &[Legacy, Streamable])
        .expects("a GET must open an event stream, or get 405")
        .fix("If the server has nothing to push, answer GET with 405.");
    STREAM_BUFFERED = warning("stream_buffered", &[Url, StandingStream])
        .expects("a stream should begin at once")
        .fix("Flush the headers and each event, and keep compression and proxy buffering off \
              this path.")
        .trips(&[ClaudeDesktop])
        .source("https://github.com/akutishevsky/withings-mcp/pull/24");
    STREAM_UNMARKED = info("stream_unmarked", &[Url, Streams])
        .expects("a stream should have X-Accel-Buffering: no, or nginx holds its events back")
        .fix("Send that header with every event stream.");
    STREAM_SILENT = warning("stream_silent", &[Url, StandingStream])
        .expects("a quiet stream should carry a comment now and then, or it is taken for dead")
        .fix("Write a line such as \": keep-alive\" every 15 seconds.")
        .trips(&[Cursor])
        .source("https://github.com/modelcontextprotocol/typescript-sdk/issues/270");
    STREAM_LEFT_OPEN = info("stream_left_open", &[Streamable, StreamedAnswers])
        .expects("a request's stream should end once it has carried the answer")
        .fix("End the response after the answer, or each call holds a connection.");
    STREAM_UNPRIMED = info("stream_unprimed", &[Legacy, Streamable, EventIds])
        .expects("from 2025-11-25 a stream that can be resumed should open with an event that has \
                  an id and no data")
        .fix("Send that event first, so that a client can resume before any message has come.");
    EVENT_ID_REPEATED = error("event_id_repeated", &[Legacy, Streamable, EventIds])
        .expects("an event's id must be unique across all the streams of an MCP session")
        .fix("Put the stream's own id into each event's id.");
    SUBSCRIPTION_UNACKNOWLEDGED = error("subscription_unacknowledged", &[Modern, Subscriptions])
        .expects("subscriptions/listen must first be acknowledged, with its id as the \
                  subscriptionId")
        .fix("Send notifications/subscriptions/acknowledged, or stop declaring listChanged.");
}

/// How long a stream may take to begin before something is taken to be holding it back.
const PROMPT: Duration = Duration::from_secs(2);
/// How long a stream is given to end after its answer.
const LINGER: Duration = Duration::from_millis(500);

/// Notes whether the first answer came as a stream, and judges its headers if so.
pub fn note_answer_style(visit: &Visit, reply: &Reply) {
    visit.ledger.finds(EventIds, false);
    visit.ledger.finds(Streams, false);
    if !reply.is_duplex && visit.ledger.finds(StreamedAnswers, reply.exchange.is_stream()) {
        vet_marking(visit, &reply.exchange);
    }
}

fn vet_marking(visit: &Visit, stream: &Exchange) {
    visit.ledger.finds(Streams, true);
    let is_marked =
        stream.header("x-accel-buffering").is_some_and(|v| v.eq_ignore_ascii_case("no"));
    let seen =
        || Seen::new("An event stream does not ask proxies to pass it on at once", stream.number);
    // A proxy in front of a remote server takes the header off once it has obeyed it.
    if visit.ledger.has(Loopback) {
        visit.ledger.judge(&STREAM_UNMARKED, (!is_marked).then(seen));
    } else {
        visit.ledger.skip(&STREAM_UNMARKED, "A proxy may have taken the header off on the way.");
    }
}

/// Looks at the id of one event in a request's own stream. `is_first` is whether it is the first
/// id.
pub fn vet_event(talk: &mut Conversation<'_>, event: &SseEvent, is_first: bool, proof: u64) {
    let ledger = &talk.visit.ledger;
    let Some(id) = event.id.as_ref().filter(|id| !id.is_empty() && !talk.revision.is_modern())
    else {
        return;
    };
    ledger.finds(EventIds, true);
    // Until then the revision is not agreed, and there is no MCP session to be unique in.
    if talk.session.is_empty() {
        return;
    }
    let repeated = || Seen::new(format!("Two events had the id {}", quote(id)), proof);
    ledger.judge(&EVENT_ID_REPEATED, (!talk.event_ids.insert(id.clone())).then(repeated));
    // Later requests leave out the version header on purpose, and may be served as older ones.
    let is_plain_request = talk.harmless.is_none() && !ledger.has_failed(&VERSION_UNKNOWN);
    if is_first && is_plain_request && talk.revision == Revision::November2025 {
        let unprimed = || Seen::new("A stream's first id came with its first message", proof);
        ledger.judge(&STREAM_UNPRIMED, event.is_message().then(unprimed));
    }
}

/// Reads a stream that has carried its answer to its end.
pub async fn await_end(talk: &Conversation<'_>, reply: &mut Reply) {
    let (ledger, exchange) = (&talk.visit.ledger, &mut reply.exchange);
    if !exchange.is_stream() || ledger.has_failed(&STREAM_LEFT_OPEN) {
        return;
    }
    let deadline = Instant::now() + LINGER;
    while exchange.read(deadline).await {}
    let text = format!("{} was answered on a stream that then stayed open", reply.label);
    let is_open = exchange.ending.is_none();
    ledger.judge(&STREAM_LEFT_OPEN, is_open.then(|| Seen::new(text, exchange.number)));
}

/// Opens the stream on which the server says things of its own accord.
pub async fn examine(talk: &mut Conversation<'_>) {
    let visit = talk.visit;
    let patience = PROMPT.min(visit.probe.patience);
    let opened = match visit.transport() {
        _ if talk.revision.is_modern() => subscribe(talk).await,
        Transport::Stdio => None,
        Transport::HttpSse => {
            Some(visit.fetch(Draft::stream(visit, "A GET").within(patience)).await)
        }
        Transport::StreamableHttp => {
            let draft = Draft::stream(visit, "A GET").headers(&talk.session).within(patience);
            let reply = visit.fetch(draft).await;
            let is_stream = reply.exchange.is_success() && reply.exchange.is_labelled_stream();
            visit.ledger.expect(&GET_MISHANDLED, &reply, is_stream || reply.status() == Some(405));
            Some(reply).filter(|reply| is_stream || reply.miss == Some(Miss::Silent))
        }
    };
    let opened = opened.filter(|reply| !reply.is_duplex);
    visit.ledger.finds(StandingStream, opened.is_some());
    let Some(mut reply) = opened else { return };
    let is_late = reply.miss == Some(Miss::Silent);
    visit.ledger.judge(&STREAM_BUFFERED, is_late.then(|| reply.seen()));
    if is_late {
        return visit.ledger.skip(&GET_MISHANDLED, "The answer to a GET never began.");
    }
    vet_marking(visit, &reply.exchange);
    watch(visit, &mut reply.exchange).await;
}

async fn subscribe(talk: &mut Conversation<'_>) -> Option<Reply> {
    let ledger = &talk.visit.ledger;
    let changing = ["tools", "prompts", "resources"].into_iter();
    let changing = changing.filter(|name| talk.capability(&[name, "listChanged"]).is_some());
    let wanted: Vec<_> = changing.map(|name| format!(r#""{name}ListChanged":true"#)).collect();
    ledger.finds(Subscriptions, !wanted.is_empty()).then_some(())?;
    let draft = talk
        .draft("subscriptions/listen", &format!(r#"{{"notifications":{{{}}}}}"#, wanted.join(",")));
    let request = draft.request.body().clone();
    let id = Message::parse(&request)?.id?;
    let reply = talk.send(draft.provoking()).await;
    let named = reply.message().and_then(|first| first.params().at(&["_meta", META_SUBSCRIPTION]));
    let is_acknowledged = named.map(RequestId::new) == Some(RequestId::new(id));
    let is_held_back = reply.miss == Some(Miss::Silent) && reply.status().is_none();
    match reply.miss {
        _ if is_held_back => {}
        Some(Miss::NotSent) => {}
        Some(_) => ledger.fail(&SUBSCRIPTION_UNACKNOWLEDGED, reply.seen()),
        None if !is_acknowledged && reply.message().is_some_and(|first| !first.is_response()) => {
            let fault = "was acknowledged without its own id";
            ledger.expect_not(&SUBSCRIPTION_UNACKNOWLEDGED, &reply, Some(fault));
        }
        None => ledger.expect(&SUBSCRIPTION_UNACKNOWLEDGED, &reply, is_acknowledged),
    }
    if reply.is_duplex {
        talk.cancel(id).await;
    }
    Some(reply).filter(|_| is_acknowledged || is_held_back)
}

/// Waits for any byte at all, once what the stream opened with has come.
async fn watch(visit: &Visit, stream: &mut Exchange) {
    let Some(idle) = visit.probe.idle.filter(|_| !visit.ledger.has_run(&STREAM_SILENT)) else {
        let why = "It takes a long wait. Ask for it with --idle 30s, or under Options on the page.";
        return visit.ledger.skip(&STREAM_SILENT, why);
    };
    let began = Instant::now();
    while stream.read(began + LINGER.min(idle / 4)).await {}
    let is_silent = stream.ending.is_none() && !stream.read(began + idle).await;
    let seen = || Seen::new(format!("An open stream carried nothing for {idle:?}"), stream.number);
    visit.ledger.judge(&STREAM_SILENT, is_silent.then(seen));
}
