//! Running a call on the node that is in front of its server, as if it ran in this one.
//!
//! Only that node has the environment of its `staple up`, and its agents' credentials.

use staple_timeline::Origin;
use std::sync::Arc;

use http::header::{ACCEPT, CONTENT_TYPE};
use http_body_util::BodyExt;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;
use serde_json::value::RawValue;
use staple_client::{Host, Question};
use staple_cluster::Contact;
use staple_error::{ErrorKind, Result};
use staple_protocol::Json;
use staple_protocol::sse::SseParser;
use tokio::task::JoinSet;

use crate::call::{Call, CallEvent};
use crate::channel::Channel;
use crate::execution::Execution;
use crate::request::Request;

const MAX_EVENT_BYTES: usize = 256 << 20;

impl Channel {
    /// As [`Self::run`], on the node in front of the server unless this occasion has settings of
    /// its own.
    pub async fn run_at_home(&mut self, request: &Request, call: &Arc<Call>) -> Result<Execution> {
        let id = self.instance().id.clone();
        let (home, name, arguments, as_task) = match (self.other_node().await?, request) {
            (Some(home), Request::Tool { name, arguments, as_task }) => {
                (home, name, arguments, as_task)
            }
            _ => return self.run(request, call).await,
        };
        let tool = utf8_percent_encode(name, NON_ALPHANUMERIC);
        let terms = json!({
            "timeout_ms": u64::try_from(self.timeout.as_millis()).ok(),
            "caller": self.caller.whose,
            "conversation": (self.caller.origin == Origin::Chat).then_some(&self.caller.connection),
            "task": as_task,
        });
        let terms = terms.to_string();
        let body = Json::parse(terms.as_bytes())
            .unwrap_or(Json::EMPTY_OBJECT)
            .with(&["params"], arguments);
        let request = http::Request::post(format!("/api/v1/mcps/{id}/tools/{tool}/execute"))
            .header(ACCEPT, "text/event-stream")
            .header(CONTENT_TYPE, "application/json")
            .body(staple_edge::whole(body))
            .map_err(|cause| ErrorKind::Invalid.because(cause))?;
        let mut body = home.forward(request).await?.into_body();
        let mut parser = SseParser::new(MAX_EVENT_BYTES);
        let mut route = String::new();
        let mut asking = JoinSet::new();
        let mut is_cancelled = false;
        loop {
            let frame = tokio::select! {
                frame = body.frame() => frame,
                () = call.abandoned(), if !is_cancelled && !route.is_empty() => {
                    is_cancelled = true;
                    home.post::<()>(&format!("{route}/cancel"), &()).await;
                    continue;
                }
            };
            let Some(Ok(frame)) = frame else {
                return Err(ErrorKind::Unreachable
                    .because("The Staple process in front of this server stopped answering."));
            };
            let mut events = Vec::new();
            parser.push(&frame.into_data().unwrap_or_default(), |event| {
                events.extend(serde_json::from_slice(&event.data.bytes).ok())
            });
            for event in events {
                match event {
                    CallEvent::Started { call } => route = format!("mcps/{id}/calls/{call}"),
                    CallEvent::Notice { method, params } => {
                        call.notify(
                            &method,
                            Json::parse(params.as_bytes()).unwrap_or(Json::EMPTY_OBJECT),
                        );
                    }
                    CallEvent::Question { question, method, params } => {
                        let answer = call.clone().answer(Question { method, params, key: None });
                        asking.spawn(pass_on(home.clone(), route.clone(), question, answer));
                    }
                    CallEvent::Withdrawn { .. } | CallEvent::Answered { .. } => {}
                    CallEvent::Done { execution } => {
                        return serde_json::from_str(&execution)
                            .map_err(|cause| ErrorKind::Unreachable.because(cause));
                    }
                }
            }
        }
    }
}

async fn pass_on(
    home: Contact,
    route: String,
    question: String,
    answer: impl Future<Output = staple_client::Answer>,
) {
    let answer = answer.await;
    let head = json!({ "question": question }).to_string();
    let head = Json::parse(head.as_bytes()).unwrap_or(Json::EMPTY_OBJECT);
    let body = match answer {
        Ok(result) => head.with(&["result"], &result),
        Err(_) => head.with(&["error"], "\"The user turned it down.\""),
    };
    home.post::<()>(&format!("{route}/answers"), &RawValue::from_string(body).ok()).await;
}
