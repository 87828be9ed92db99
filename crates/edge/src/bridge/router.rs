//! Which client each of a child's messages is for.
//!
//! A request's id is replaced on its way in, and put back on its way out, wherever it could be
//! taken for another: always on the shared child, and in an MCP session when the id is already in
//! flight or is one that a JavaScript server would round. Every other byte is kept.

use std::collections::{HashMap, VecDeque};
use std::time::Instant;

use staple_protocol::revision::META_SUBSCRIPTION;
use staple_protocol::{Json, MAX_SAFE_INTEGER, Message, RequestId};
use staple_timeline::Exit;

use super::outlet::{Delivery, Outlet};

/// How many messages wait for a client that has no stream open to take them.
const MAX_BACKLOG: usize = 64;
/// How many calls that nobody waits for are remembered, so that their ids are not used again.
const MAX_ABANDONED: usize = 1_024;

struct Call {
    /// Counts the child's requests.
    number: u64,
    exchange: u64,
    /// `None` once it is cancelled.
    outlet: Option<Outlet>,
    /// The id as the client wrote it, and as the child was given it.
    id: String,
    child_id: String,
    /// The progress token as the client wrote it, and as the child knows it.
    token: Option<(String, RequestId)>,
    is_renamed: bool,
    /// The task whose result it waits for.
    task: Option<String>,
    subscription: Option<Subscription>,
}

/// A `subscriptions/listen`, which outlasts a restart.
struct Subscription {
    /// As the child was given it.
    line: String,
    wants_tools: bool,
    is_acknowledged: bool,
}

impl Call {
    fn outlet(&self) -> Option<&Outlet> {
        self.outlet.as_ref().filter(|outlet| outlet.is_open())
    }
}

pub struct Router {
    is_shared: bool,
    /// Several clients may be calling, whose ids and tokens could clash at any time.
    has_many_clients: bool,
    requests: u64,
    /// By the id that the child knows.
    calls: HashMap<RequestId, Call>,
    standing: Option<Outlet>,
    backlog: VecDeque<String>,
    last_used: Instant,
    exit: Option<Exit>,
}

impl Router {
    pub fn new(is_shared: bool, has_many_clients: bool) -> Self {
        let (calls, backlog, last_used) = (HashMap::new(), VecDeque::new(), Instant::now());
        Self {
            is_shared,
            has_many_clients,
            requests: 0,
            calls,
            standing: None,
            backlog,
            last_used,
            exit: None,
        }
    }

    /// The lines to write to the child for a POST's messages. A batch goes as one line for each.
    pub fn outgoing(&mut self, messages: &[Message<'_>], exchange: u64, outlet: Outlet) -> String {
        self.last_used = Instant::now();
        let mut lines = String::new();
        for message in messages {
            let text = match (message.method(), message.id) {
                (Some(_), Some(id)) => self.request(message, id, exchange, &outlet),
                (Some("notifications/cancelled"), None) => self.cancellation(message),
                _ => Some(message.json.to_string()),
            };
            lines.extend(text.map(|text| one_line(text) + "\n"));
        }
        lines
    }

    fn request(
        &mut self,
        message: &Message<'_>,
        id: Json<'_>,
        exchange: u64,
        outlet: &Outlet,
    ) -> Option<String> {
        if let Some(exit) = self.exit {
            outlet.send(Delivery::Exited { id: id.to_string(), exit });
            return None;
        }
        if self.calls.len() > MAX_ABANDONED && self.requests.is_multiple_of(MAX_ABANDONED as u64) {
            self.calls.retain(|_, call| call.outlet().is_some());
        }
        self.requests += 1;
        let token = message.params().at(&["_meta", "progressToken"]);
        let token_in_use = token.is_some_and(|token| self.by_token(token).is_some());
        let is_safe =
            id.is_string() || id.as_i64().is_some_and(|n| n.unsigned_abs() <= MAX_SAFE_INTEGER);
        let renames = self.has_many_clients
            || !is_safe
            || token_in_use
            || self.calls.contains_key(&RequestId::new(id));
        let child_id = match (renames, self.has_many_clients) {
            (false, _) => id.to_string(),
            (true, true) => self.requests.to_string(),
            (true, false) => format!("\"staple-{}\"", self.requests),
        };
        let key = RequestId::new(Json::parse(child_id.as_bytes())?);
        let renamed = [Some(id), token].into_iter().flatten().filter(|_| renames);
        let text = message.json.replacing(renamed.map(|value| (value, &child_id)).collect());
        let call = Call {
            number: self.requests,
            exchange,
            outlet: Some(outlet.clone()),
            id: id.to_string(),
            child_id,
            token: token
                .map(|t| (t.to_string(), if renames { key.clone() } else { RequestId::new(t) })),
            is_renamed: renames,
            task: (message.method() == Some("tasks/result")).then(|| message.task()).flatten(),
            subscription: (message.method() == Some("subscriptions/listen")).then(|| {
                Subscription {
                    line: one_line(text.clone()) + "\n",
                    wants_tools: message
                        .params()
                        .at(&["notifications", "toolsListChanged"])
                        .is_some_and(Json::is_true),
                    is_acknowledged: false,
                }
            }),
        };
        self.calls.insert(key, call);
        Some(text)
    }

    fn cancellation(&mut self, message: &Message<'_>) -> Option<String> {
        // On the shared child nothing says whose request is meant. Its clients cancel by hanging
        // up.
        if self.is_shared {
            return None;
        }
        let named = message.params().get("requestId");
        let is_named = |call: &&mut Call| {
            let id = Json::parse(call.id.as_bytes()).map(RequestId::new);
            call.outlet.is_some() && id == named.map(RequestId::new)
        };
        let call = self.calls.values_mut().filter(is_named).min_by_key(|call| call.number);
        let edit = named.zip(call).map(|(named, call)| {
            call.outlet = None;
            (named, if call.is_renamed { call.child_id.clone() } else { named.to_string() })
        });
        Some(message.json.replacing(edit.into_iter().collect()))
    }

    /// Gives the lines that cancel an exchange's calls on the shared child.
    pub fn abandon(&mut self, exchange: u64) -> String {
        let abandoned =
            self.calls.values_mut().filter(|call| self.is_shared && call.exchange == exchange);
        let cancel = |Call { child_id, outlet, .. }: &mut Call| {
            *outlet = None;
            let params = format!(r#"{{"requestId":{child_id},"reason":"The client hung up."}}"#);
            format!(r#"{{"jsonrpc":"2.0","method":"notifications/cancelled","params":{params}}}"#)
                + "\n"
        };
        abandoned.map(cancel).collect()
    }

    /// Sends one of the child's messages on its way. Gives back what no client will get, and the
    /// exchange that it was for if that is known.
    pub fn incoming(&mut self, message: &Message<'_>) -> Option<(String, Option<u64>)> {
        if message.is_response() {
            return self.answer(message);
        }
        let params = message.params();
        let subscription = params.at(&["_meta", META_SUBSCRIPTION]);
        if message.method() == Some("notifications/subscriptions/acknowledged")
            && let Some(call) = subscription.and_then(|id| self.calls.get_mut(&RequestId::new(id)))
            && let Some(Subscription { is_acknowledged, .. }) = &mut call.subscription
            && std::mem::replace(is_acknowledged, true)
        {
            // An earlier child has told the client so.
            return None;
        }
        let token = params.get("progressToken").filter(|_| !message.is_request());
        let cancelled = params.get("requestId").filter(|_| self.is_shared);
        let call = match (token, subscription.or(cancelled)) {
            (Some(token), _) => self.by_token(token),
            (None, Some(id)) => self.calls.get(&RequestId::new(id)),
            (None, None) => self.likely_call(message),
        };
        let mut edits = Vec::new();
        if let Some(call) = call.filter(|call| call.is_renamed) {
            edits.extend([subscription, cancelled].into_iter().flatten().map(|id| (id, &call.id)));
            edits.extend(token.zip(call.token.as_ref().map(|(original, _)| original)));
        }
        let text = one_line(message.json.replacing(edits));
        let standing = self.standing.as_ref().filter(|outlet| outlet.is_open());
        match call.map_or(standing, Call::outlet) {
            Some(outlet) => outlet.send(Delivery::Message(text)),
            None if self.is_shared || call.is_some() => return Some((text, None)),
            None => self.backlog.push_back(text),
        }
        (self.backlog.len() > MAX_BACKLOG)
            .then(|| Some((self.backlog.pop_front()?, None)))
            .flatten()
    }

    fn answer(&mut self, message: &Message<'_>) -> Option<(String, Option<u64>)> {
        self.last_used = Instant::now();
        let key = match message.request_id() {
            Some(key) => Some(key),
            // An error with no id can only be placed when there is one request that it could be
            // for.
            None if self.calls.len() == 1 => self.calls.keys().next().cloned(),
            None => None,
        };
        let Some(call) = key.and_then(|key| self.calls.remove(&key)) else {
            return Some((message.json.to_string(), None));
        };
        let result = message.result().filter(|_| call.subscription.is_some());
        let ids = [message.id, result.and_then(|result| result.at(&["_meta", META_SUBSCRIPTION]))];
        let edits = ids.into_iter().flatten().filter(|_| call.is_renamed).map(|id| (id, &call.id));
        let text = one_line(message.json.replacing(edits.collect()));
        match call.outlet() {
            Some(outlet) => outlet.send(Delivery::Answer(text)),
            None => return Some((text, Some(call.exchange).filter(|_| self.is_shared))),
        }
        None
    }

    fn by_token(&self, token: Json<'_>) -> Option<&Call> {
        let token = RequestId::new(token);
        self.calls
            .values()
            .find(|call| call.token.as_ref().is_some_and(|(_, known)| *known == token))
    }

    /// The call whose stream should carry a message that names none.
    fn likely_call(&self, message: &Message<'_>) -> Option<&Call> {
        if let Some(task) = message.task()
            && let Some(call) = self.waiting().find(|call| call.task.as_ref() == Some(&task))
        {
            return Some(call);
        }
        let mut waiting = self.waiting().filter(|call| call.subscription.is_none());
        if self.is_shared {
            // With two clients waiting, a guess could hand one's log to the other.
            return waiting.next().filter(|_| waiting.next().is_none());
        }
        let belongs_to_a_call =
            message.is_request() || message.method() == Some("notifications/message");
        let has_stream = self.standing.as_ref().is_some_and(Outlet::is_open);
        waiting.max_by_key(|call| call.number).filter(|_| belongs_to_a_call || !has_stream)
    }

    fn waiting(&self) -> impl Iterator<Item = &Call> {
        self.calls.values().filter(|call| call.outlet().is_some())
    }

    /// Takes over from any earlier standing stream, which ends.
    pub fn listen(&mut self, outlet: Outlet) {
        self.backlog.drain(..).for_each(|text| outlet.send(Delivery::Message(text)));
        self.standing = Some(outlet).filter(|_| self.exit.is_none());
    }

    pub fn idle_since(&self) -> Option<Instant> {
        self.waiting().next().is_none().then_some(self.last_used)
    }

    /// The exchange that the child is most likely working on.
    pub fn latest_exchange(&self) -> Option<u64> {
        self.waiting().filter(|call| call.subscription.is_none()).map(|call| call.exchange).max()
    }

    /// How many requests have been routed so far.
    pub fn requests(&self) -> u64 {
        self.requests
    }

    pub fn is_subscription(&self, answer: &Message<'_>) -> bool {
        let call =
            answer.request_id().filter(|_| answer.is_response()).and_then(|id| self.calls.get(&id));
        call.is_some_and(|call| call.subscription.is_some())
    }

    /// The lines that open the subscriptions among the first `requests` again.
    pub fn subscriptions(&self, requests: u64) -> String {
        let earlier = self.waiting().filter(|call| call.number <= requests);
        earlier.filter_map(|call| Some(&*call.subscription.as_ref()?.line)).collect()
    }

    pub fn announce_new_tools(&mut self) {
        let notice = |params: String| {
            format!(r#"{{"jsonrpc":"2.0","method":"notifications/tools/list_changed"{params}}}"#)
        };
        match self.standing.as_ref().filter(|outlet| outlet.is_open()) {
            Some(outlet) => outlet.send(Delivery::Message(notice(String::new()))),
            None if self.is_shared || self.backlog.contains(&notice(String::new())) => {}
            None => self.backlog.push_back(notice(String::new())),
        }
        for call in
            self.waiting().filter(|call| call.subscription.as_ref().is_some_and(|s| s.wants_tools))
        {
            let params = format!(r#","params":{{"_meta":{{"{META_SUBSCRIPTION}":{}}}}}"#, call.id);
            call.outlet().inspect(|outlet| outlet.send(Delivery::Message(notice(params))));
        }
    }

    pub fn take_backlog(&mut self) -> VecDeque<String> {
        std::mem::take(&mut self.backlog)
    }

    /// Fails the calls that a child has taken with it, once `record` has been given their
    /// exchanges. If another child is to follow, those are only the first `requests`, less the
    /// subscriptions.
    pub fn strand(&mut self, exit: Exit, requests: Option<u64>, record: impl FnOnce(Vec<u64>)) {
        let is_lost = |call: &Call| {
            requests.is_none_or(|last| call.number <= last && call.subscription.is_none())
        };
        let lost: Vec<_> =
            self.calls.extract_if(|_, call| is_lost(call)).map(|(_, call)| call).collect();
        let mut exchanges: Vec<_> =
            lost.iter().filter(|call| call.outlet().is_some()).map(|call| call.exchange).collect();
        exchanges.sort_unstable();
        exchanges.dedup();
        record(exchanges);
        if requests.is_none() {
            (self.exit, self.standing) = (Some(exit), None);
        }
        for Call { outlet, id, .. } in lost {
            outlet.inspect(|outlet| outlet.send(Delivery::Exited { id, exit }));
        }
    }
}

/// Valid JSON has line breaks only between its tokens, where a space does as well.
pub fn one_line(json: String) -> String {
    if json.bytes().any(|byte| matches!(byte, b'\n' | b'\r')) {
        json.replace(['\n', '\r'], " ")
    } else {
        json
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::super::outlet::{Inlet, channel};
    use super::*;

    fn post(router: &mut Router, exchange: u64, text: &str) -> (String, Inlet) {
        let (outlet, inlet) = channel();
        (router.outgoing(&[Message::parse(text).unwrap()], exchange, outlet), inlet)
    }

    fn say(router: &mut Router, text: &str) -> Option<String> {
        router.incoming(&Message::parse(text).unwrap()).map(|(text, _)| text)
    }

    fn received(inlet: &mut Inlet) -> Vec<Delivery> {
        std::iter::from_fn(|| inlet.next().now_or_never().flatten()).collect()
    }

    #[test]
    fn clients_of_the_shared_child_get_their_own_ids_and_tokens_back() {
        let mut router = Router::new(true, true);
        let request = r#"{"id": 7, "method":"a","params":{"n":1.0,"_meta":{"progressToken":"t"}}}"#;
        let (_, mut first) = post(&mut router, 1, request);
        let (line, mut second) = post(&mut router, 2, request);
        assert_eq!(
            line.trim(),
            r#"{"id": 2, "method":"a","params":{"n":1.0,"_meta":{"progressToken":2}}}"#
        );

        let log = r#"{"jsonrpc":"2.0","method":"notifications/message"}"#;
        assert_eq!(say(&mut router, log).as_deref(), Some(log));
        say(&mut router, r#"{"jsonrpc":"2.0","method":"p","params":{"progressToken":2}}"#);
        say(&mut router, r#"{"id":2,"result":9007199254740993}"#);
        assert_eq!(received(&mut first), []);
        let expected = [
            Delivery::Message(
                r#"{"jsonrpc":"2.0","method":"p","params":{"progressToken":"t"}}"#.into(),
            ),
            Delivery::Answer(r#"{"id":7,"result":9007199254740993}"#.into()),
        ];
        assert_eq!(received(&mut second), expected);
        assert!(router.abandon(1).contains(r#""requestId":1,"#));
    }

    #[test]
    fn an_mcp_session_keeps_its_ids_until_they_collide() {
        let mut router = Router::new(false, false);
        let (line, mut first) = post(&mut router, 1, "{\"id\":1,\r\n\"method\":\"a\"}");
        assert_eq!(line, "{\"id\":1,  \"method\":\"a\"}\n");
        let (line, mut second) = post(&mut router, 2, r#"{"id":1,"method":"b"}"#);
        assert_eq!(line, "{\"id\":\"staple-2\",\"method\":\"b\"}\n");

        say(&mut router, r#"{"id":"staple-2","result":"b"}"#);
        say(&mut router, r#"{"id":1,"result":"a"}"#);
        assert_eq!(received(&mut first), [Delivery::Answer(r#"{"id":1,"result":"a"}"#.into())]);
        assert_eq!(received(&mut second), [Delivery::Answer(r#"{"id":1,"result":"b"}"#.into())]);
    }
}
