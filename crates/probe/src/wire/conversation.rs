//! One conversation with the server under one revision, over any transport.
//!
//! Everything that it hears is put to the checks in [`messages`] on the way.

use std::collections::HashSet;
use std::time::Duration;

use http::{HeaderMap, HeaderValue};
use staple_client::header_map;
use staple_protocol::revision::{self, RESUME_HEADER, Revision, SESSION_HEADER, VERSION_HEADER};
use staple_protocol::sse::SseEvent;
use staple_protocol::{Json, Message, Payload, RequestId, code, error_reply, mirror, result_reply};
use tokio::time::Instant;

use super::{Draft, Duplex, Ending, Exchange, Miss, Reply};
use crate::Transport;
use crate::areas::{messages, streams};
use crate::visit::Visit;

pub const CLIENT_INFO: &str =
    concat!(r#"{"name":"staple-probe","version":""#, env!("CARGO_PKG_VERSION"), r#""}"#);
const ACKNOWLEDGEMENT: &str = "notifications/subscriptions/acknowledged";
/// After this many requests in a row without an answer, no more are sent.
const MAX_SILENCES: usize = 2;

pub struct Conversation<'a> {
    pub visit: &'a Visit,
    pub revision: Revision,
    /// The MCP session's id and version, once there are any.
    pub session: HeaderMap,
    /// The JSON text of what the server says it can do.
    pub capabilities: String,
    /// A method that the server has answered, and that does nothing.
    pub harmless: Option<&'static str>,
    /// An exchange in which the server sent a log message.
    pub logged: Option<u64>,
    pub event_ids: HashSet<String>,
    pub duplex: Option<Duplex>,
    requests: u64,
    silences: usize,
    /// Requests whose answers may still turn up.
    abandoned: Vec<RequestId>,
    /// While there is a list, an answer to nothing that was asked goes into it.
    strays: Option<Vec<String>>,
}

impl<'a> Conversation<'a> {
    pub fn new(visit: &'a Visit, revision: Revision, duplex: Option<Duplex>) -> Self {
        Self {
            visit,
            revision,
            session: HeaderMap::new(),
            capabilities: "{}".into(),
            harmless: None,
            logged: None,
            event_ids: HashSet::new(),
            duplex,
            requests: 0,
            silences: 0,
            abandoned: Vec::new(),
            strays: None,
        }
    }

    /// On a command, this starts a child.
    pub async fn open(
        visit: &'a Visit,
        revision: Revision,
        bare_environment: bool,
    ) -> Result<Self, Box<Reply>> {
        let duplex = match visit.transport() {
            Transport::StreamableHttp => None,
            _ => Some(Duplex::open(visit, bare_environment).await?),
        };
        Ok(Self::new(visit, revision, duplex))
    }

    /// Goes on under the revision that `initialize` came to.
    pub fn agree(&mut self, revision: Revision) {
        self.revision = revision;
        if revision >= Revision::June2025 {
            self.session.insert(VERSION_HEADER, HeaderValue::from_static(revision.name()));
        }
    }

    pub fn capability(&self, path: &[&str]) -> Option<Json<'_>> {
        let declared = Json::parse(self.capabilities.as_bytes())?.at(path);
        declared.filter(|value| !value.is_null() && value.text() != "false")
    }

    /// A well-formed request. Ids count from 0 as real clients' do, which some servers take for
    /// none.
    pub fn draft(&mut self, method: &str, params: &str) -> Draft {
        let version = self.revision.is_modern().then(|| self.revision.name());
        self.draft_under(version, method, params)
    }

    /// A request that names this version in its `_meta`, as modern ones do.
    pub fn draft_under(&mut self, version: Option<&str>, method: &str, params: &str) -> Draft {
        let mut params = params.to_owned();
        let meta = version.map(|version| {
            [
                (revision::META_VERSION, Json::quote(version)),
                (revision::META_CLIENT_INFO, CLIENT_INFO.into()),
                (revision::META_CLIENT_CAPABILITIES, "{}".into()),
            ]
        });
        for (key, value) in meta.into_iter().flatten() {
            let so_far = Json::parse(params.as_bytes()).unwrap_or(Json::EMPTY_OBJECT);
            params = so_far.with(&["_meta", key], &value);
        }
        let id = self.requests;
        self.requests += 1;
        let body =
            format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"{method}","params":{params}}}"#);
        self.draft_raw(method, body)
    }

    pub fn draft_raw(&self, label: &str, body: String) -> Draft {
        let mirrored = Message::parse(&body).map(|request| mirror::standard(&request));
        let draft = Draft::post(self.visit, label, body).headers(&self.session);
        let draft = draft.headers(&header_map(mirrored.unwrap_or_default()));
        match &self.duplex {
            Some(duplex) => draft.to(duplex.endpoint.clone()),
            None => draft,
        }
    }

    pub async fn ask(&mut self, method: &str, params: &str) -> Reply {
        let draft = self.draft(method, params);
        self.send(draft).await
    }

    /// Sends a request, and waits for its answer.
    pub async fn send(&mut self, draft: Draft) -> Reply {
        let request = Message::parse(draft.request.body());
        let method = request.as_ref().and_then(Message::method).unwrap_or_default();
        let id = request.as_ref().and_then(Message::request_id);
        if self.silences >= MAX_SILENCES || self.visit.state.lock().hung.contains(&draft.label) {
            return Reply::missed(&draft, 0, Miss::NotSent);
        }
        let deadline = Instant::now() + draft.patience;
        let mut reply = self.post(&draft, deadline).await;
        if reply.miss.is_none() {
            reply.miss = match reply.is_duplex && reply.exchange.is_success() {
                true => self.listen(&mut reply, id.as_ref(), deadline).await,
                false => self.read(&mut reply, deadline).await,
            };
        }
        match &reply.miss {
            None => self.silences = 0,
            Some(Miss::Silent | Miss::Endless) => {
                self.silences += 1;
                self.abandoned.extend(id.clone());
                self.visit.state.lock().hung.insert(draft.label.clone());
            }
            Some(Miss::Closed) if !reply.is_duplex => self.silences += 1,
            Some(_) => self.silences = MAX_SILENCES,
        }
        messages::vet_reply(self, &draft, method, id.as_ref(), &reply);
        reply
    }

    /// Sends what may or may not be answered: a notification, a batch, or something malformed.
    ///
    /// On a duplex transport it is followed by a request, whose answer shows that it has been read.
    /// `grace` is how much longer its own answer is then waited for.
    pub async fn send_aside(&mut self, draft: Draft, grace: Duration) -> Reply {
        if self.duplex.is_none() || self.silences >= MAX_SILENCES {
            return self.send(draft).await;
        }
        let mut reply = self.post(&draft, Instant::now() + draft.patience).await;
        self.strays = Some(Vec::new());
        let mut fence = self.draft(self.harmless.unwrap_or("ping"), "{}");
        fence.provokes = draft.provokes;
        let fenced = self.send(fence).await;
        if self.strays.as_ref().is_some_and(Vec::is_empty) && fenced.miss.is_none() {
            self.listen(&mut reply, None, Instant::now() + grace).await;
        }
        reply.answer = self.strays.take().into_iter().flatten().next();
        reply.miss = reply.miss.or(fenced.miss);
        reply
    }

    /// Ends a request that would otherwise go on, on a transport where hanging up does not.
    pub async fn cancel(&mut self, id: Json<'_>) {
        self.abandoned.push(RequestId::new(id));
        let method = "notifications/cancelled";
        let body =
            format!(r#"{{"jsonrpc":"2.0","method":"{method}","params":{{"requestId":{id}}}}}"#);
        self.send_aside(self.draft_raw(method, body), Duration::ZERO).await;
    }

    /// Hangs up, and ends the MCP session if there is one. A command is left to exit.
    pub async fn close(mut self) {
        if self.session.contains_key(SESSION_HEADER) {
            self.visit.end_session(std::mem::take(&mut self.session)).await;
        }
        if let Some(duplex) = &mut self.duplex
            && self.visit.transport() == Transport::Stdio
        {
            duplex.close_stdin(self.visit).await;
        }
    }

    async fn post(&mut self, draft: &Draft, deadline: Instant) -> Reply {
        let mut reply = Reply::begin(draft, Exchange::open(self.visit, draft, deadline).await);
        reply.is_duplex = self.duplex.is_some();
        self.duplex.iter_mut().for_each(|duplex| duplex.stream.exchange.renew_allowance());
        let (headers, proof) = (&reply.exchange.headers, reply.proof());
        if reply.status() == Some(401) {
            self.visit.state.lock().challenge.get_or_insert_with(|| (headers.clone(), proof));
        }
        // Any answer can carry a new MCP session, and each has to be ended.
        if let Some(id) = headers.get(SESSION_HEADER).filter(|_| !reply.is_duplex)
            && draft.request.headers().get(SESSION_HEADER) != Some(id)
            && reply.exchange.is_success()
        {
            self.visit.state.lock().sessions.push(id.clone());
        }
        if reply.is_duplex && reply.exchange.is_success() {
            while reply.exchange.read(deadline).await {}
        }
        reply
    }

    /// Reads a request's own response.
    async fn read(&mut self, reply: &mut Reply, deadline: Instant) -> Option<Miss> {
        let (mut resumed, mut position, mut retry_ms) = (None, None, 0);
        loop {
            let (proof, exchange) =
                (reply.proof(), resumed.as_mut().unwrap_or(&mut reply.exchange));
            let Some(event) = exchange.next(deadline).await else {
                let is_cut_short = exchange.is_success() && exchange.is_labelled_stream();
                match (exchange.ending, position.take()) {
                    (None, _) => return Some(Miss::Silent),
                    (Some(Ending::Flooded), _) => return Some(Miss::Endless),
                    (_, Some(position)) if !self.revision.is_modern() => {
                        resumed = Some(self.resume(position, retry_ms, deadline).await);
                        continue;
                    }
                    (Some(Ending::Finished), _) if !is_cut_short || reply.status() == Some(202) => {
                        return None;
                    }
                    _ => return Some(Miss::Closed),
                }
            };
            streams::vet_event(self, &event, position.is_none() && resumed.is_none(), proof);
            position = event.id.clone().or(position);
            retry_ms = event.retry_ms.unwrap_or(retry_ms);
            if event.is_message() && Payload::parse(&event.data.bytes).messages().is_empty() {
                reply.text = String::from_utf8_lossy(&event.data.bytes).into();
                return None;
            }
            reply.answer = self.hear(&event, proof).await.into_iter().next();
            if reply.answer.is_some() {
                if reply.message().is_some_and(|answer| answer.is_response()) {
                    streams::await_end(self, reply).await;
                }
                return None;
            }
        }
    }

    /// Asks for the rest of a stream that the server closed on purpose.
    async fn resume(&self, position: String, retry_ms: u64, deadline: Instant) -> Exchange {
        let pause = Duration::from_millis(retry_ms.clamp(50, 60_000));
        tokio::time::sleep_until(deadline.min(Instant::now() + pause)).await;
        let draft = Draft::stream(self.visit, "").headers(&self.session);
        Exchange::open(self.visit, &draft.header(RESUME_HEADER, &position), deadline).await
    }

    /// Reads the duplex stream until a request is answered, or without one, until a stray comes.
    async fn listen(
        &mut self,
        reply: &mut Reply,
        id: Option<&RequestId>,
        deadline: Instant,
    ) -> Option<Miss> {
        loop {
            let duplex = self.duplex.as_mut()?;
            let proof = duplex.stream.proof();
            let event = match duplex.next(deadline).await {
                Ok(Some(event)) => event,
                Ok(None) => return Some(Miss::Silent),
                Err(miss) => return Some(miss),
            };
            messages::vet_line(self.visit, &event, proof);
            for answer in self.hear(&event, proof).await {
                let answered = Message::parse(&answer).and_then(|answer| answer.request_id());
                match &mut self.strays {
                    _ if answered.as_ref().is_some_and(|id| self.abandoned.contains(id)) => {}
                    Some(strays) if id.is_none() || answered.as_ref() != id => strays.push(answer),
                    _ => reply.answer = Some(answer),
                }
            }
            let has_stray = self.strays.as_ref().is_some_and(|strays| !strays.is_empty());
            if reply.answer.is_some() || id.is_none() && has_stray {
                return None;
            }
        }
    }

    /// Deals with what the server says of its own accord, and gives whatever is an answer.
    async fn hear(&mut self, event: &SseEvent, proof: u64) -> Vec<String> {
        let payload = Payload::parse(if event.is_message() { &event.data.bytes } else { &[] });
        let mut answers = Vec::new();
        for message in payload.messages() {
            messages::vet_message(self, message, proof);
            match (message.method(), message.id) {
                (None | Some(ACKNOWLEDGEMENT), _) => answers.push(message.json.to_string()),
                (Some(method), Some(id)) => {
                    let response = match method {
                        "ping" => result_reply(id, "{}"),
                        _ => error_reply(
                            Some(id),
                            code::METHOD_NOT_FOUND,
                            "The probe has no such thing.",
                        ),
                    };
                    self.visit.fetch(self.draft_raw(method, response)).await;
                }
                (Some(_), None) => {}
            }
        }
        answers
    }
}
