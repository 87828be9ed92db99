//! One conversation with a server, over Streamable HTTP or HTTP+SSE.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_TYPE, LOCATION};
use http::{HeaderMap, HeaderValue, Method, StatusCode, Uri};
use http_body_util::BodyExt;
use staple_edge::{Caller, Edge, Request, Response, whole};
use staple_protocol::revision::{RESUME_HEADER, SESSION_HEADER, VERSION_HEADER};
use staple_protocol::{Json, Message, Payload, code, error_reply, result_reply};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use url::{Position, Url};

use crate::reading::{self, Heard};

const MAX_REDIRECTS: usize = 3;
const GOODBYE_TIME: Duration = Duration::from_secs(2);
/// So that a server which closes its streams at once is not asked again in a tight loop.
const MIN_RETRY_MS: u64 = 50;

/// Why a request has no answer. The row that the edge recorded for it has the details.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("the server answered HTTP {0}")]
    Status(StatusCode),
    #[error("the server did not answer")]
    NoAnswer,
}

pub struct Client {
    edge: Arc<Edge>,
    /// Who the next requests are recorded as being from.
    pub caller: Caller,
    /// Sent with every request.
    pub headers: HeaderMap,
    /// Answers to give when the server asks: a method, and a response with any id. Each is used once.
    pub answers: Vec<(String, String)>,
    uri: Uri,
    /// The stream that every answer comes on, if the transport is HTTP+SSE.
    legacy_stream: Option<u64>,
    streams: u64,
    readers: JoinSet<Option<()>>,
    /// What the readers have heard, and on which stream.
    heard: mpsc::Receiver<(u64, Heard)>,
    report: mpsc::Sender<(u64, Heard)>,
}

impl Client {
    pub fn new(edge: Arc<Edge>, uri: Uri, caller: Caller) -> Self {
        let mut headers = HeaderMap::new();
        headers.insert(ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        let (readers, (report, heard), answers) = (JoinSet::new(), mpsc::channel(16), Vec::new());
        Self {
            edge,
            caller,
            headers,
            answers,
            uri,
            legacy_stream: None,
            streams: 0,
            readers,
            heard,
            report,
        }
    }

    /// Opens an HTTP+SSE stream, and posts to its endpoint from then on.
    pub async fn use_legacy_transport(&mut self) -> Result<(), Failure> {
        let stream = self.get(HeaderMap::new());
        while let Some((from, heard)) = self.heard.recv().await {
            match heard {
                _ if from != stream => {}
                Heard::Head(status, _) if !status.is_success() => {
                    return Err(Failure::Status(status));
                }
                Heard::Head(..) => {}
                Heard::Endpoint(url) => {
                    self.uri = resolve(&self.uri, &url).ok_or(Failure::NoAnswer)?;
                    self.legacy_stream = Some(stream);
                    return Ok(());
                }
                Heard::Message(_) | Heard::End(_) => break,
            }
        }
        Err(Failure::NoAnswer)
    }

    /// Makes a legacy handshake with this `initialize` request.
    pub async fn initialize(&mut self, request: Bytes) -> Result<(), Failure> {
        let listens = Payload::parse(&request).messages().iter().any(|message| {
            message.params().get("capabilities").is_some_and(|all| !all.members().is_empty())
        });
        let answer = self.request(request, HeaderMap::new()).await?;
        let result =
            Message::parse(&answer).and_then(|answer| answer.result()).ok_or(Failure::NoAnswer)?;
        let version = result.get("protocolVersion").and_then(Json::as_str);
        if let Some(version) = version.and_then(|version| version.parse().ok()) {
            self.headers.insert(VERSION_HEADER, version);
        }
        self.deliver(r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#.into()).await;
        // A server may ask a client with capabilities for something outside any call.
        if listens && self.headers.contains_key(SESSION_HEADER) {
            let stream = self.get(HeaderMap::new());
            let opened =
                async { while self.heard.recv().await.is_some_and(|(from, _)| from != stream) {} };
            // Some servers send no headers until they have something to say.
            tokio::time::timeout(Duration::from_millis(250), opened).await.ok();
        }
        Ok(())
    }

    /// Sends a request as it is, and gives the response's text. Meanwhile it answers the server.
    pub async fn request(&mut self, body: Bytes, headers: HeaderMap) -> Result<String, Failure> {
        let id = Payload::parse(&body).messages().first().and_then(Message::request_id);
        let mut stream = self.open(self.build(Method::POST, headers, body));
        let mut status = StatusCode::OK;
        while let Some((from, heard)) = self.heard.recv().await {
            let is_own = from == stream;
            match heard {
                Heard::Head(got, headers) if is_own => {
                    status = got;
                    if let Some(session) = headers.get(SESSION_HEADER) {
                        self.headers.insert(SESSION_HEADER, session.clone());
                    }
                }
                Heard::Message(text) if !is_own || status.is_success() => {
                    match Message::parse(&text) {
                        Some(message) if message.is_request() => self.answer(&message).await,
                        Some(message) if message.is_response() && message.request_id() == id => {
                            return Ok(text);
                        }
                        // A subscription has worked once it is acknowledged, and would never end.
                        Some(m)
                            if m.method() == Some("notifications/subscriptions/acknowledged") =>
                        {
                            return Ok(text);
                        }
                        _ => {}
                    }
                }
                Heard::End(_) if is_own && !status.is_success() => {
                    return Err(Failure::Status(status));
                }
                Heard::End(_) if Some(from) == self.legacy_stream => break,
                Heard::End(resume) if is_own && self.legacy_stream.is_none() => {
                    let (last_id, retry_ms) = resume.ok_or(Failure::NoAnswer)?;
                    tokio::time::sleep(Duration::from_millis(retry_ms.max(MIN_RETRY_MS))).await;
                    let mut headers = HeaderMap::new();
                    headers.insert(RESUME_HEADER, last_id.parse().map_err(|_| Failure::NoAnswer)?);
                    stream = self.get(headers);
                }
                _ => {}
            }
        }
        Err(Failure::NoAnswer)
    }

    /// Hangs up on whatever is still open, and ends the MCP session if there is one.
    pub async fn close(mut self) {
        self.readers.shutdown().await;
        if self.headers.contains_key(SESSION_HEADER) {
            let goodbye = self.complete(self.build(Method::DELETE, HeaderMap::new(), Bytes::new()));
            tokio::time::timeout(GOODBYE_TIME, goodbye).await.ok();
        }
    }

    async fn answer(&mut self, request: &Message<'_>) {
        let (Some(id), Some(method)) = (request.id, request.method()) else { return };
        let known = self.answers.iter().position(|(answered, _)| answered == method);
        let recorded = known.map(|place| self.answers.remove(place).1);
        let recorded = recorded.as_deref().and_then(|text| Json::parse(text.as_bytes()));
        let response = match (recorded, default_answer(method)) {
            (Some(response), _) => response.with(&["id"], id.text()),
            (None, Some(result)) => result_reply(id, result),
            (None, None) => error_reply(
                Some(id),
                code::METHOD_NOT_FOUND,
                "Staple has no answer to this request.",
            ),
        };
        self.deliver(response.into()).await;
    }

    /// Posts a message that gets no answer.
    async fn deliver(&self, message: Bytes) {
        self.complete(self.build(Method::POST, HeaderMap::new(), message)).await;
    }

    async fn complete(&self, request: http::Request<Bytes>) {
        discard(send(&self.edge, request, &self.caller).await).await;
    }

    fn get(&mut self, mut headers: HeaderMap) -> u64 {
        headers.insert(ACCEPT, HeaderValue::from_static("text/event-stream"));
        self.open(self.build(Method::GET, headers, Bytes::new()))
    }

    /// Sends a request whose response is read in the background, and gives its stream's number.
    fn open(&mut self, request: http::Request<Bytes>) -> u64 {
        self.streams += 1;
        let (edge, caller, heard) = (self.edge.clone(), self.caller.clone(), self.report.clone());
        let stream = self.streams;
        self.readers.spawn(async move {
            reading::read(send(&edge, request, &caller).await, stream, &heard).await
        });
        stream
    }

    fn build(&self, method: Method, headers: HeaderMap, body: Bytes) -> http::Request<Bytes> {
        let mut request = http::Request::new(body);
        (*request.method_mut(), *request.uri_mut()) = (method, self.uri.clone());
        *request.headers_mut() = self.headers.clone();
        request.headers_mut().extend(headers);
        if request.body().is_empty() {
            request.headers_mut().remove(CONTENT_TYPE);
        }
        request
    }
}

/// What a client with no user and no model can say.
pub fn default_answer(method: &str) -> Option<&'static str> {
    match method {
        "ping" => Some("{}"),
        "roots/list" => Some(r#"{"roots":[]}"#),
        "elicitation/create" => Some(r#"{"action":"cancel"}"#),
        _ => None,
    }
}

/// Follows redirects that keep the request whole. They can only lead where the edge leads.
async fn send(edge: &Edge, mut request: http::Request<Bytes>, caller: &Caller) -> Response {
    let mut redirects = 0;
    loop {
        let outgoing: Request = request.clone().map(whole);
        let response = edge.call(outgoing, caller.clone()).await;
        let location = response.headers().get(LOCATION).and_then(|value| value.to_str().ok());
        let follows = matches!(response.status().as_u16(), 307 | 308) && redirects < MAX_REDIRECTS;
        match location.filter(|_| follows).and_then(|location| resolve(request.uri(), location)) {
            Some(next) => (*request.uri_mut(), redirects) = (next, redirects + 1),
            None => return response,
        }
        discard(response).await;
    }
}

/// Reads a response to its end, so that it is not recorded as hung up on.
async fn discard(mut response: Response) {
    while let Some(Ok(_)) = response.body_mut().frame().await {}
}

/// The path and query that a reference names, seen from `base`.
pub fn resolve(base: &Uri, reference: &str) -> Option<Uri> {
    let url = Url::parse(&format!("http://edge{base}")).ok()?.join(reference).ok()?;
    url[Position::BeforePath..Position::AfterQuery].parse().ok()
}
