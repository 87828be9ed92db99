//! What came of one request, and how to put that in a sentence.

use std::time::Duration;

use http::StatusCode;
use staple_protocol::{Json, Message, Shape};
use staple_timeline::FaultCode;
use tokio::time::Instant;

use super::{Draft, Ending, Exchange, quote};
use crate::ledger::Seen;
use crate::visit::Visit;

pub struct Reply {
    pub label: String,
    /// Dropping it hangs up, if the response is not over.
    pub exchange: Exchange,
    /// The JSON-RPC message that answers it.
    pub answer: Option<String>,
    /// What came instead, if that was not JSON-RPC.
    pub text: String,
    pub miss: Option<Miss>,
    /// It went over a transport on which the HTTP status says nothing of the answer.
    pub is_duplex: bool,
    patience: Duration,
}

/// The ways of getting nothing that could be judged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Miss {
    /// The server had already stopped answering.
    NotSent,
    Unreachable(String),
    Silent,
    Endless,
    Closed,
    /// How the process ended, and its last words.
    Exited(String),
}

impl Reply {
    /// A reply as far as its response's head.
    pub fn begin(draft: &Draft, exchange: Exchange) -> Self {
        let miss = match (&exchange.fault, exchange.status) {
            (Some(fault), _) if fault.code == FaultCode::ConnectionLost => Some(Miss::Closed),
            (Some(fault), _) => Some(Miss::Unreachable(fault.message.clone())),
            (None, None) => Some(Miss::Silent),
            (None, Some(_)) => None,
        };
        let (label, patience, text) = (draft.label.clone(), draft.patience, String::new());
        Self { label, exchange, answer: None, text, miss, is_duplex: false, patience }
    }

    pub fn missed(draft: &Draft, proof: u64, miss: Miss) -> Self {
        Self { miss: Some(miss), ..Self::begin(draft, Exchange::unsent(proof)) }
    }

    pub fn proof(&self) -> u64 {
        self.exchange.number
    }

    pub fn status(&self) -> Option<u16> {
        self.exchange.status.map(|status| status.as_u16())
    }

    /// Whether it has this HTTP status, or came by a transport that has none.
    pub fn has_status_if_any(&self, status: u16) -> bool {
        self.is_duplex || self.status() == Some(status)
    }

    pub fn message(&self) -> Option<Message<'_>> {
        Message::parse(self.answer.as_deref()?)
    }

    pub fn result(&self) -> Option<Json<'_>> {
        self.message()?.result().filter(|_| self.exchange.is_success())
    }

    pub fn error(&self) -> Option<Json<'_>> {
        match self.message()?.shape {
            Shape::Error(error) => Some(error),
            _ => None,
        }
    }

    pub fn error_code(&self) -> Option<i64> {
        self.message()?.error_code()
    }

    /// Whether the server took up the question. One that wants a sign-in or a pause did not.
    pub fn is_telling(&self) -> bool {
        let evasions = [StatusCode::UNAUTHORIZED, StatusCode::TOO_MANY_REQUESTS];
        self.miss.is_none() && self.exchange.status.is_none_or(|status| !evasions.contains(&status))
    }

    pub fn seen(&self) -> Seen {
        Seen::new(format!("{} {}", self.label, self.fate()), self.proof())
    }

    pub fn fate(&self) -> String {
        let status = self.status().filter(|_| !self.is_duplex || !self.exchange.is_success());
        match (&self.miss, status, self.content()) {
            (Some(Miss::NotSent), ..) => "was not sent".into(),
            (Some(Miss::Unreachable(why)), ..) => {
                format!("could not be sent ({})", why.trim_end_matches('.'))
            }
            (Some(Miss::Silent), ..) => format!("got no answer within {:?}", self.patience),
            (Some(Miss::Endless), ..) => "got a flood of other output, and no answer".into(),
            (Some(Miss::Closed), ..) => "had its connection closed without an answer".into(),
            (Some(Miss::Exited(how)), ..) => format!("got no answer, as the server {how}"),
            (None, Some(200), Some(content)) if self.error().is_some() => {
                format!("got HTTP 200 with {content}")
            }
            (None, Some(200) | None, Some(content)) => format!("got {content}"),
            (None, Some(status), Some(content)) => format!("got HTTP {status} with {content}"),
            (None, Some(status), None) => format!("got HTTP {status}"),
            (None, None, None) => "got no answer".into(),
        }
    }

    fn content(&self) -> Option<String> {
        if let Some(error) = self.error() {
            let [code, message] = error.pick(["code", "message"]);
            let message = message.and_then(Json::as_str).unwrap_or(error.text().into());
            let code = code.filter(|code| code.is_number()).map_or("", Json::text);
            return Some(format!("error {code} {}", quote(&message)).replace("  ", " "));
        }
        let text = self.text.trim();
        match self.exchange.media_type() {
            _ if self.answer.is_some() => Some("a result".into()),
            _ if text.is_empty() => None,
            Some(kind) if kind.contains("html") && text.starts_with('<') => {
                Some("a web page".into())
            }
            _ => Some(format!("the body {}", quote(text))),
        }
    }
}

impl Visit {
    /// Sends a request that is not an MCP message. A stream that it opens is left unread.
    pub async fn fetch(&self, draft: Draft) -> Reply {
        let deadline = Instant::now() + draft.patience;
        let mut reply = Reply::begin(&draft, Exchange::open(self, &draft, deadline).await);
        if reply.miss.is_none() && !reply.exchange.is_labelled_stream() {
            let body = reply.exchange.next(deadline).await.unwrap_or_default().data.bytes;
            reply.text = String::from_utf8_lossy(&body).into();
            reply.answer = Message::parse(&reply.text).map(|message| message.json.to_string());
            if reply.exchange.ending == Some(Ending::Flooded) {
                reply.miss = Some(Miss::Endless);
            }
        }
        reply
    }
}
