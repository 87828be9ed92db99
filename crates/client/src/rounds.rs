//! Seeing a call through: its rounds of input, its task, and the tool list that it may need first.

use std::time::Duration;

use bytes::Bytes;
use http::HeaderMap;
use staple_protocol::revision::{self, Progress};
use staple_protocol::{Json, Message, Payload};

use crate::client::default_answer;
use crate::recorded::request_text;
use crate::replay::mirrored_headers;
use crate::{Client, Failure};

const MAX_ROUNDS: usize = 32;
const MAX_PAGES: usize = 1_000;
const POLL_MS: std::ops::RangeInclusive<i64> = 50..=2_000;

pub struct Rounds {
    /// The `_meta` that each request needs, if the revision is a modern one.
    meta: Option<String>,
    /// Input to give when it is asked for: each key, and its response.
    inputs: Vec<(String, String)>,
    requests: u64,
}

impl Rounds {
    pub fn new(request: &Message<'_>, inputs: Vec<(String, String)>) -> Self {
        let params = request.params();
        let meta =
            revision::modern_version(params).and(params.get("_meta")).map(|meta| meta.to_string());
        Self { meta, inputs, requests: 0 }
    }

    /// The `inputSchema` that the server gives for a tool today.
    pub async fn input_schema(&mut self, client: &mut Client, name: Json<'_>) -> Option<String> {
        let mut params = String::from("{}");
        for _ in 0..MAX_PAGES {
            let answer = self.ask(client, "tools/list", &params).await.ok()?;
            let [tools, cursor] = Message::parse(&answer)?.result()?.pick(["tools", "nextCursor"]);
            let is_it = |tool: &Json<'_>| tool.get("name").and_then(Json::as_str) == name.as_str();
            if let Some(tool) = tools?.elements().into_iter().find(is_it) {
                return Some(tool.get("inputSchema")?.to_string());
            }
            params = format!(r#"{{"cursor":{}}}"#, cursor.filter(|cursor| cursor.is_string())?);
        }
        None
    }

    /// Sends a request, and goes on until it has its final answer.
    pub async fn call(
        &mut self,
        client: &mut Client,
        first: Bytes,
        headers: HeaderMap,
    ) -> Result<(), Failure> {
        let mut body = first.clone();
        for _ in 0..MAX_ROUNDS {
            let answer = client.request(body, headers.clone()).await?;
            let Some(result) = Message::parse(&answer).and_then(|answer| answer.result()) else {
                break;
            };
            match Progress::of(result) {
                Progress::Complete { .. } => break,
                Progress::Task { id } => return self.await_task(client, &id).await,
                Progress::InputRequired { state } => {
                    body = self.next_round(&first, result, state).ok_or(Failure::NoAnswer)?.into();
                }
            }
        }
        Ok(())
    }

    fn next_round(
        &mut self,
        first: &[u8],
        result: Json<'_>,
        state: Option<Json<'_>>,
    ) -> Option<String> {
        let mut text = Payload::parse(first).messages().first()?.json.to_string();
        self.requests += 1;
        let id = format!("\"staple-{}\"", self.requests);
        let inputs = match result.get("inputRequests") {
            Some(requests) => Some(self.inputs_for(requests)?),
            None => None,
        };
        let members: [(&[_], _); 3] = [
            (&["id"], Some(&*id)),
            (&["params", "inputResponses"], inputs.as_deref()),
            (&["params", "requestState"], state.map(Json::text)),
        ];
        for (path, value) in members {
            if let Some(value) = value {
                text = Json::parse(text.as_bytes())?.with(path, value);
            }
        }
        Some(text)
    }

    /// `None` if the server asks for something that neither the recording nor a default answers.
    fn inputs_for(&mut self, requests: Json<'_>) -> Option<String> {
        let members = requests.members().into_iter().map(|(key, request)| {
            let recorded = self.inputs.iter().position(|(given, _)| *given == key);
            let response = match recorded {
                Some(place) => self.inputs.remove(place).1,
                None => default_answer(&request.get("method")?.as_str()?)?.to_owned(),
            };
            Some(format!("{}:{response}", Json::quote(&key)))
        });
        Some(format!("{{{}}}", members.collect::<Option<Vec<_>>>()?.join(",")))
    }

    async fn await_task(&mut self, client: &mut Client, id: &str) -> Result<(), Failure> {
        let params = format!(r#"{{"taskId":{}}}"#, Json::quote(id));
        if self.meta.is_none() {
            // In 2025-11-25 this waits for the task's end.
            return self.ask(client, "tasks/result", &params).await.map(drop);
        }
        loop {
            let answer = self.ask(client, "tasks/get", &params).await?;
            let Some(task) = Message::parse(&answer).and_then(|answer| answer.result()) else {
                return Ok(());
            };
            let [status, requests, interval] =
                task.pick(["status", "inputRequests", "pollIntervalMs"]);
            match (status.and_then(Json::as_str).as_deref(), requests) {
                (Some("input_required"), Some(requests)) => {
                    let inputs = self.inputs_for(requests).ok_or(Failure::NoAnswer)?;
                    let update =
                        format!(r#"{{"taskId":{},"inputResponses":{inputs}}}"#, Json::quote(id));
                    self.ask(client, "tasks/update", &update).await?;
                }
                (Some("working" | "input_required"), _) => {}
                _ => return Ok(()),
            }
            let pause = interval
                .and_then(Json::as_i64)
                .unwrap_or(0)
                .clamp(*POLL_MS.start(), *POLL_MS.end());
            tokio::time::sleep(Duration::from_millis(pause.unsigned_abs())).await;
        }
    }

    async fn ask(
        &mut self,
        client: &mut Client,
        method: &str,
        params: &str,
    ) -> Result<String, Failure> {
        self.requests += 1;
        let with_meta = self.meta.as_deref().zip(Json::parse(params.as_bytes()));
        let params =
            with_meta.map_or(params.to_owned(), |(meta, params)| params.with(&["_meta"], meta));
        let body = Bytes::from(request_text(&self.requests.to_string(), method, &params));
        let headers = mirrored_headers(&body, None);
        client.request(body, headers).await
    }
}
