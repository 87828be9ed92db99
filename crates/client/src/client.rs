//! One conversation with a server, over Streamable HTTP or HTTP+SSE, with any number of requests in
//! flight.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use bytes::Bytes;
use http::{HeaderMap, Method, Uri};
use parking_lot::Mutex;
use staple_edge::{Caller, Edge};
use staple_protocol::revision::{RESUME_HEADER, SESSION_HEADER, VERSION_HEADER};
use staple_protocol::{
    Json, Message, Payload, RequestId, error_object_reply, notification, result_reply,
};
use tokio::sync::{mpsc, oneshot};
use tokio::task::{AbortHandle, JoinSet};

use crate::failure::Failure;
use crate::host::{Host, Question};
use crate::reading::ResponsePart;
use crate::transport::{Transport, resolve};

/// The JSON text of Staple's own `clientInfo`.
pub const CLIENT_INFO: &str =
    concat!(r#"{"name":"staple","version":""#, env!("CARGO_PKG_VERSION"), r#""}"#);

const CLOSE_TIMEOUT: Duration = Duration::from_secs(2);
/// Some servers send no headers on a standing stream until they have something to say.
const STREAM_OPEN_TIMEOUT: Duration = Duration::from_millis(250);
/// So that a server which closes its streams at once is not asked again in a tight loop.
const MIN_RETRY_MS: u64 = 50;

pub struct Client {
    shared: Arc<Shared>,
    /// The tasks that read the standing stream: the GET on which a server speaks unasked.
    standing: Mutex<JoinSet<()>>,
}

struct Shared {
    transport: Transport,
    /// Answers what the server asks outside any call.
    host: Arc<dyn Host>,
    /// The transport is HTTP+SSE, so every answer comes on the standing stream.
    is_legacy_transport: AtomicBool,
    has_lost_stream: AtomicBool,
    requests: AtomicU64,
    /// The requests in flight, the newest last.
    waiting: Mutex<Vec<Waiter>>,
}

struct Waiter {
    id: Option<RequestId>,
    task: Option<String>,
    parts: mpsc::Sender<ResponsePart>,
}

impl Client {
    pub fn new(edge: Arc<Edge>, uri: Uri, caller: Caller, host: Arc<dyn Host>) -> Self {
        let shared = Shared {
            transport: Transport::new(edge, uri, caller),
            host,
            is_legacy_transport: AtomicBool::new(false),
            has_lost_stream: AtomicBool::new(false),
            requests: AtomicU64::new(0),
            waiting: Mutex::default(),
        };
        Self { shared: Arc::new(shared), standing: Mutex::default() }
    }

    /// Changes the headers that go with every request.
    pub fn edit_headers<T>(&self, edit: impl FnOnce(&mut HeaderMap) -> T) -> T {
        edit(&mut self.shared.transport.headers.lock())
    }

    /// Changes who the next requests are recorded as being from.
    pub fn set_caller(&self, caller: Caller) {
        *self.shared.transport.caller.lock() = caller;
    }

    /// The JSON text of an id that no recorded client's would equal.
    pub fn next_id(&self) -> String {
        format!("\"staple-{}\"", self.shared.requests.fetch_add(1, Relaxed) + 1)
    }

    /// Whether the transport is HTTP+SSE, and the stream that answers come on has ended.
    pub fn is_cut_off(&self) -> bool {
        self.shared.is_legacy_transport.load(Relaxed) && self.shared.has_lost_stream.load(Relaxed)
    }

    /// Opens an HTTP+SSE stream, and posts to its endpoint from then on.
    pub async fn use_legacy_transport(&self) -> Result<(), Failure> {
        self.open_standing(true).await.unwrap_or(Err(Failure::NoAnswer))
    }

    /// Makes a legacy handshake with this `initialize` request, and gives the answer's text.
    pub async fn initialize(
        &self,
        request: Bytes,
        host: &Arc<dyn Host>,
    ) -> Result<String, Failure> {
        let has_capabilities = Payload::parse(&request).messages().iter().any(|message| {
            message.params().get("capabilities").is_some_and(|all| !all.members().is_empty())
        });
        let answer = self.request(request, HeaderMap::new(), host).await?;
        let Some(result) = Message::parse(&answer).and_then(|answer| answer.result()) else {
            return Err(Failure::unusable(answer));
        };
        let version = result.get("protocolVersion").and_then(Json::as_str);
        if let Some(version) = version.and_then(|version| version.parse().ok()) {
            self.edit_headers(|headers| headers.insert(VERSION_HEADER, version));
        }
        self.deliver(notification("notifications/initialized", None).into()).await;
        // A server may ask a client with capabilities for something outside any call.
        if has_capabilities && self.edit_headers(|headers| headers.contains_key(SESSION_HEADER)) {
            tokio::time::timeout(STREAM_OPEN_TIMEOUT, self.open_standing(false)).await.ok();
        }
        Ok(answer)
    }

    /// Sends a request as it is, and gives the response's text. Meanwhile `host` answers the
    /// server.
    pub async fn request(
        &self,
        body: Bytes,
        headers: HeaderMap,
        host: &Arc<dyn Host>,
    ) -> Result<String, Failure> {
        let transport = &self.shared.transport;
        let (id, task) = match Payload::parse(&body).messages().first() {
            Some(request) => (request.request_id(), request.task()),
            None => (None, None),
        };
        let (report, mut parts) = mpsc::channel(16);
        self.shared.wait(Waiter { id: id.clone(), task, parts: report.clone() });

        let mut tasks = JoinSet::new();
        let mut questions = HashMap::<_, AbortHandle>::new();
        let post = transport.build(Method::POST, headers, body);
        tasks.spawn(transport.read(post, Some(host.clone()), report.clone()));
        let mut refusal = None;
        let mut has_resumed = false;
        let is_legacy = self.shared.is_legacy_transport.load(Relaxed);
        while let Some(parts) = parts.recv().await {
            match parts {
                ResponsePart::Head(head) => refusal = transport.read_head(*head),
                ResponsePart::Message(text) => match (Message::parse(&text), &mut refusal) {
                    (Some(message), Some(Failure::Status { answer, .. }))
                        if message.is_response() =>
                    {
                        *answer = Some(text);
                    }
                    (Some(message), None) if is_answer(&message, id.as_ref()) => return Ok(text),
                    (Some(message), _) if message.is_request() => {
                        let answering =
                            tasks.spawn(self.shared.clone().answer(&message, host.clone()));
                        questions.insert(message.request_id(), answering);
                    }
                    (Some(message), _) => {
                        let withdrawn = message.params().get("requestId").map(RequestId::new);
                        if let Some(answering) = questions.get(&withdrawn) {
                            answering.abort();
                        }
                        if let Some(method) = message.method() {
                            host.notify(method, message.params());
                        }
                    }
                    (None, _) => {}
                },
                ResponsePart::End(_) if refusal.is_some() => break,
                ResponsePart::End(Some((last_id, retry_ms))) if !is_legacy => {
                    tokio::time::sleep(Duration::from_millis(retry_ms.max(MIN_RETRY_MS))).await;
                    let mut headers = HeaderMap::new();
                    headers.insert(RESUME_HEADER, last_id.parse().map_err(|_| Failure::NoAnswer)?);
                    tasks.spawn(transport.read(transport.build_get(headers), None, report.clone()));
                    has_resumed = true;
                }
                ResponsePart::End(_) if !is_legacy || self.is_cut_off() => break,
                ResponsePart::End(_) | ResponsePart::Endpoint(_) => {}
            }
        }
        match refusal {
            // What went wrong in resuming says nothing of whether the request itself was taken.
            Some(refusal) if !has_resumed => Err(refusal),
            _ => Err(Failure::NoAnswer),
        }
    }

    /// Posts a message that gets no answer.
    pub async fn deliver(&self, message: Bytes) {
        self.shared.transport.deliver(message).await;
    }

    /// Hangs up on whatever is still open, and ends the MCP session if there is one.
    pub async fn close(&self) {
        let mut standing = std::mem::take(&mut *self.standing.lock());
        standing.shutdown().await;
        let transport = &self.shared.transport;
        let delete = transport.build(Method::DELETE, HeaderMap::new(), Bytes::new());
        if self.edit_headers(|headers| headers.remove(SESSION_HEADER)).is_some() {
            tokio::time::timeout(CLOSE_TIMEOUT, transport.complete(delete)).await.ok();
        }
    }

    /// Resolves once the stream has begun, or with `wants_endpoint`, has announced its endpoint.
    fn open_standing(&self, wants_endpoint: bool) -> oneshot::Receiver<Result<(), Failure>> {
        let (opened, has_opened) = oneshot::channel();
        self.standing.lock().spawn(self.shared.clone().listen(wants_endpoint, opened));
        has_opened
    }
}

impl Shared {
    fn wait(&self, waiter: Waiter) {
        let mut waiting = self.waiting.lock();
        waiting.retain(|waiter| !waiter.parts.is_closed());
        waiting.push(waiter);
    }

    async fn listen(
        self: Arc<Self>,
        wants_endpoint: bool,
        opened: oneshot::Sender<Result<(), Failure>>,
    ) {
        let (report, mut parts) = mpsc::channel(16);
        let mut opened = Some(opened);
        let mut tell = |outcome| opened.take().map(|opened| opened.send(outcome).ok());
        let mut tasks = JoinSet::new();
        tasks.spawn(self.transport.read(self.transport.build_get(HeaderMap::new()), None, report));
        while let Some(parts) = parts.recv().await {
            match parts {
                ResponsePart::Head(head) => match self.transport.read_head(*head) {
                    Some(refusal) => drop(tell(Err(refusal))),
                    None if !wants_endpoint => drop(tell(Ok(()))),
                    None => {}
                },
                ResponsePart::Endpoint(url) if wants_endpoint => {
                    let endpoint = resolve(&self.transport.uri.lock(), &url);
                    self.is_legacy_transport.store(endpoint.is_some(), Relaxed);
                    if let Some(uri) = endpoint {
                        *self.transport.uri.lock() = uri;
                        tell(Ok(()));
                    } else {
                        tell(Err(Failure::NoAnswer));
                    }
                }
                ResponsePart::Message(text) => {
                    tell(Err(Failure::NoAnswer));
                    let Some(message) = Message::parse(&text) else { continue };
                    match self.waiter_for(&message) {
                        Some(waiter) => {
                            drop(waiter.send(ResponsePart::Message(text.clone())).await)
                        }
                        None if message.is_request() => {
                            tasks.spawn(self.clone().answer(&message, self.host.clone()));
                        }
                        None => {
                            self.host.notify(message.method().unwrap_or_default(), message.params())
                        }
                    }
                }
                ResponsePart::Endpoint(_) | ResponsePart::End(_) => {}
            }
        }
        self.has_lost_stream.store(true, Relaxed);
        let stranded = std::mem::take(&mut *self.waiting.lock());
        if self.is_legacy_transport.load(Relaxed) {
            for waiter in stranded {
                waiter.parts.send(ResponsePart::End(None)).await.ok();
            }
        }
    }

    /// The request that a message on the standing stream is about, or else the newest.
    fn waiter_for(&self, message: &Message<'_>) -> Option<mpsc::Sender<ResponsePart>> {
        // A server asks these as it meets its client, and they may outlast the request in flight.
        if matches!(message.method(), Some("roots/list" | "ping")) {
            return None;
        }
        let token = message.params().get("progressToken").map(RequestId::new);
        let named = if message.is_response() { message.request_id() } else { token };
        let waiting = self.waiting.lock();
        let open = || waiting.iter().rev().filter(|waiter| !waiter.parts.is_closed());
        let task = message.task();
        let is_about =
            |waiter: &&Waiter| waiter.id == named || (task.is_some() && waiter.task == task);
        let waiter = open().find(is_about).or(open().next());
        waiter.map(|waiter| waiter.parts.clone())
    }

    fn answer(
        self: Arc<Self>,
        request: &Message<'_>,
        host: Arc<dyn Host>,
    ) -> impl Future<Output = ()> + use<> {
        let id = request.id.map_or("null", Json::text).to_owned();
        let method = request.method().unwrap_or_default().into();
        let params = request.params().to_string();
        async move {
            let response = match host.answer(Question { method, params, key: None }).await {
                Ok(result) => result_reply(id, &result),
                Err(error) => error_object_reply(id, &error),
            };
            // Detached, so that the response is delivered even if the call ends first.
            tokio::spawn(async move { self.transport.deliver(response.into()).await });
        }
    }
}

fn is_answer(message: &Message<'_>, id: Option<&RequestId>) -> bool {
    // A subscription has worked once it is acknowledged, and would never end.
    let is_acknowledgement = message.method() == Some("notifications/subscriptions/acknowledged");
    is_acknowledgement || (message.is_response() && message.request_id().as_ref() == id)
}
