//! What a replay needs to know of the original, read out of its events.

use std::sync::Arc;

use bytes::Bytes;
use futures_util::future::BoxFuture;
use http::{HeaderMap, HeaderName, HeaderValue, Uri};
use parking_lot::Mutex;
use staple_edge::{Target, is_hop_by_hop};
use staple_protocol::redact::{REDACTED, authenticates};
use staple_protocol::revision::{
    RESUME_HEADER, Revision, SESSION_HEADER, VERSION_HEADER, modern_version,
};
use staple_protocol::{Json, Message, Payload, Shape, mirror};
use staple_timeline::{Direction, Event, Scope};

use crate::client::CLIENT_INFO;
use crate::host::{Answer, Host, Question, default_answer};

/// The JSON text of the id of a handshake that cannot keep a recorded one.
const INITIALIZE_ID: &str = r#""staple-initialize""#;

pub struct Recorded {
    /// The event that holds the request, and its place there if that is a batch.
    pub request: Event,
    pub part: u32,
    /// The `initialize` request of the original's MCP session.
    pub handshake: Option<Event>,
    /// The events in which the server asked the original's client something, and was answered.
    pub conversation: Vec<Event>,
}

/// What proves a caller to a server.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Credentials {
    pub headers: Vec<(String, String)>,
    /// Query parameters, each as `name=value`.
    pub query: Vec<String>,
}

impl Credentials {
    pub fn is_empty(&self) -> bool {
        self.headers.is_empty() && self.query.is_empty()
    }

    /// Whether these prove who is calling, as a header with a client's own session id does not.
    pub fn authenticate(&self) -> bool {
        self.headers.iter().any(|(name, _)| authenticates(name)) || !self.query.is_empty()
    }

    /// A target's path and query, with these credentials in place of the target's own.
    pub fn address_of(&self, target: &Target) -> Option<Uri> {
        let shown = target.to_string();
        let query = match (target, shown.split_once('?')) {
            (Target::Url(_), Some((_, query))) => query,
            _ => "",
        };
        self.address(target.path(), query)
    }

    /// A path and a redacted query, with these credentials put in.
    pub(crate) fn address(&self, path: &str, query: &str) -> Option<Uri> {
        let plain = query.split('&').filter(|field| !field.is_empty() && !field.contains(REDACTED));
        let fields: Vec<_> = plain.chain(self.query.iter().map(String::as_str)).collect();
        let mark = if fields.is_empty() { "" } else { "?" };
        format!("{path}{mark}{}", fields.join("&")).parse().ok()
    }
}

impl Recorded {
    /// The request's bytes. From a batch only that member is taken, so that the others do not run.
    pub(crate) fn body(&self) -> Option<Bytes> {
        match Payload::parse(&self.request.body) {
            Payload::Single(_) => Some(self.request.body.clone().into()),
            batch => Some(batch.messages().get(self.part as usize)?.json.to_string().into()),
        }
    }

    pub(crate) fn was_over_http(&self) -> bool {
        self.request.http_method.is_some()
    }

    pub(crate) fn was_over_legacy_transport(&self) -> bool {
        self.request.scope.as_ref().is_some_and(Scope::is_legacy_stream)
    }

    /// How its client met the server: by which transport, in which era, and with what in `initialize`.
    pub(crate) fn manner(&self) -> (bool, bool, bool, Option<String>) {
        let params = |event: &Event| {
            Some(Payload::parse(&event.body).messages().first()?.params().to_string())
        };
        let payload = Payload::parse(&self.request.body);
        let is_modern =
            payload.messages().iter().any(|request| modern_version(request.params()).is_some());
        (
            self.was_over_http(),
            self.was_over_legacy_transport(),
            is_modern,
            self.handshake.as_ref().and_then(params),
        )
    }

    /// The headers that belong to the client, and not to one request or one connection.
    pub(crate) fn client_headers(&self, same_server: bool) -> HeaderMap {
        header_map(self.request.headers.iter().filter(|(name, value)| {
            let is_stale = matches!(
                *name,
                "accept-encoding"
                    | "content-encoding"
                    | "content-length"
                    | "expect"
                    | RESUME_HEADER
                    | SESSION_HEADER
            );
            let is_address = *name == "host" || name.starts_with("x-forwarded-");
            let is_wrong_address = is_address && !same_server;
            let is_dropped =
                is_stale || is_hop_by_hop(name) || is_mirrored(name) || is_wrong_address;
            !is_dropped && !value.contains(REDACTED)
        }))
    }

    /// The headers that repeat the body, if they were recorded and none of them was redacted.
    pub(crate) fn mirrored_headers(&self) -> Option<HeaderMap> {
        let mirrored = || self.request.headers.iter().filter(|(name, _)| is_mirrored(name));
        let is_whole =
            self.was_over_http() && mirrored().all(|(_, value)| !value.contains(REDACTED));
        is_whole.then(|| header_map(mirrored()))
    }

    /// The `initialize` request to open with, unless the client went without one.
    pub(crate) fn opening(&self, request: &Message<'_>) -> Option<Bytes> {
        let recorded = self.handshake.as_ref().map(|event| (event, Payload::parse(&event.body)));
        match recorded {
            // Ids may not repeat in an MCP session, and the replayed request has to keep its id.
            Some((_, Payload::Single(handshake)))
                if handshake.request_id() == request.request_id() =>
            {
                Some(handshake.json.with(&["id"], INITIALIZE_ID).into())
            }
            Some((event, Payload::Single(_))) => Some(event.body.clone().into()),
            _ if self.request.scope.is_none() => None,
            _ => {
                let version = self.request.headers.get(VERSION_HEADER);
                let version = Json::quote(version.unwrap_or(Revision::LATEST_LEGACY.name()));
                let client = CLIENT_INFO;
                let params = format!(
                    r#"{{"protocolVersion":{version},"capabilities":{{}},"clientInfo":{client}}}"#
                );
                Some(staple_protocol::request(INITIALIZE_ID, "initialize", Some(&params)).into())
            }
        }
    }

    /// A host that answers the server as the recorded client did.
    pub(crate) fn host(&self) -> Arc<dyn Host> {
        let mut asked = Vec::new();
        let mut answers = Vec::new();
        // An answer that lacks its secret is not given, and the question is turned down instead.
        let is_whole =
            |event: &&Event| event.direction == Direction::ToClient || event.withheld == 0;
        for event in self.conversation.iter().filter(is_whole) {
            for message in Payload::parse(&event.body).messages() {
                match (event.direction, &message.shape, message.request_id()) {
                    (Direction::ToClient, Shape::Call { method, .. }, Some(id)) => {
                        asked.push((id, method.to_string()))
                    }
                    (Direction::ToServer, Shape::Call { params, .. }, _) => {
                        let inputs =
                            params.get("inputResponses").map(Json::members).unwrap_or_default();
                        for (key, input) in inputs {
                            answers.push((key.into(), Ok(input.to_string())));
                        }
                    }
                    (Direction::ToServer, Shape::Result(value) | Shape::Error(value), Some(id)) => {
                        let text = value.to_string();
                        let answer = if message.result().is_some() { Ok(text) } else { Err(text) };
                        let request = asked.iter().position(|(asked, _)| *asked == id);
                        answers.extend(request.map(|place| (asked.remove(place).1, answer)));
                    }
                    _ => {}
                }
            }
        }
        Arc::new(RecordedAnswers(answers.into()))
    }
}

/// The recorded client's answers, by input key or else by method. Each answer is given once.
struct RecordedAnswers(Mutex<Vec<(String, Answer)>>);

impl Host for RecordedAnswers {
    fn answer(
        self: Arc<Self>,
        Question { method, key, .. }: Question,
    ) -> BoxFuture<'static, Answer> {
        let mut answers = self.0.lock();
        let known = answers.iter().position(|(name, _)| name == key.as_ref().unwrap_or(&method));
        let answer = known.map_or_else(|| default_answer(&method), |place| answers.remove(place).1);
        Box::pin(std::future::ready(answer))
    }
}

fn is_mirrored(name: &str) -> bool {
    matches!(name, "mcp-method" | "mcp-name") || name.starts_with(mirror::PARAM_PREFIX)
}

/// Leaves out any pair that is not a valid header, as one from an imported file may not be.
pub fn header_map(
    pairs: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
) -> HeaderMap {
    let mut map = HeaderMap::new();
    for (name, value) in pairs {
        let name = HeaderName::from_bytes(name.as_ref().as_bytes());
        if let (Ok(name), Ok(value)) = (name, HeaderValue::from_bytes(value.as_ref().as_bytes())) {
            map.try_append(name, value).ok();
        }
    }
    map
}
