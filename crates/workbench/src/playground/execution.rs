//! How a call ended, as the API and `--json` give it. Its row supplies the cause of a failure.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use staple_client::{Connection, Failure};
use staple_protocol::{Json, Message, Shape};
use staple_store::{Session, Topic};
use staple_timeline::{Attempt, FaultCode, Note, State, excerpt};
use utoipa::ToSchema;

use super::link::Link;
use super::request::Outcome;
use super::{Call, Playground};
use crate::{ErrorKind, Result};

/// How long a call's row is waited for. Past it, the answer goes without.
const ROW_TIME: Duration = Duration::from_millis(750);

const MAY_HAVE_RUN: &str = "The tool may have run all the same.";

/// It has either `result` or `error`.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct Execution {
    /// The server's own, exactly.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    pub result: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    pub metadata: Metadata,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[schema(as = ExecutionMetadata)]
pub struct Metadata {
    /// What kind of error it is.
    #[schema(required)]
    pub code: Option<FailureCode>,
    /// With an error, the server's exact result or error object, if it gave one.
    #[schema(required, value_type = Option<Object>)]
    pub reply: Option<Box<RawValue>>,
    /// The id of its row.
    #[schema(required)]
    pub attempt: Option<String>,
    pub duration_ms: f64,
    /// The revision that was spoken.
    #[schema(required)]
    pub revision: Option<String>,
    pub notes: Vec<Note>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum FailureCode {
    /// The result has `isError`.
    ToolError,
    RpcError,
    HttpError,
    Unreachable,
    ServerExited,
    NoAnswer,
    TimedOut,
    Cancelled,
    Disabled,
    ToolFiltered,
    /// The specification forbids calling a tool that is defined as this one is.
    InvalidTool,
    SignInNeeded,
    /// Staple itself could not go on, as when its store fails.
    Staple,
}

impl From<crate::Error> for Execution {
    fn from(error: crate::Error) -> Self {
        let code = match error.code {
            ErrorKind::Unreachable => FailureCode::Unreachable,
            ErrorKind::Disabled => FailureCode::Disabled,
            ErrorKind::SignInNeeded | ErrorKind::SignInFailed => FailureCode::SignInNeeded,
            _ => FailureCode::Staple,
        };
        let (code, reply, attempt, revision, notes) = (Some(code), None, None, None, Vec::new());
        let metadata = Metadata { code, reply, attempt, duration_ms: 0.0, revision, notes };
        Self { result: None, error: Some(error.message), metadata }
    }
}

/// JSON text on one line. It has line breaks and tabs only between its tokens.
pub fn raw(text: &str) -> Box<RawValue> {
    RawValue::from_string(text.replace(['\n', '\r', '\t'], " ")).unwrap_or_default()
}

impl Playground {
    /// `session` is as it stood before the request was sent.
    pub(super) async fn conclude(
        &self,
        outcome: Outcome,
        (link, session): (&Arc<Link>, &Session),
        call: &Call,
        took: Duration,
    ) -> Result<Execution> {
        use FailureCode::*;
        let is_connected = link.connection.initialized();
        // A call is the row of its first request, and a handshake that failed that of its last.
        let exchange =
            call.exchanges().map(|(first, last)| if is_connected { first } else { last });
        let row = match exchange {
            Some(exchange) => {
                if !matches!(outcome, Outcome::Answered(_))
                    && link.connection.get().is_some_and(Connection::is_modern)
                {
                    link.give_up(exchange);
                }
                self.row(link, session, exchange).await?
            }
            None => None,
        };
        let answer = match &outcome {
            Outcome::Answered(text)
            | Outcome::Failed { failure: Failure::Status { answer: Some(text), .. }, .. } => {
                Message::parse(text)
            }
            _ => None,
        };
        let exit =
            row.iter().flat_map(|row| &row.detail.notes).find(|note| note.code == "server_exited");
        let failure = match (&outcome, exit) {
            (Outcome::Broke(error), _) => return Err(error.code.because(&error.message)),
            (Outcome::Cancelled, _) => {
                Some((Cancelled, format!("The call was cancelled. {MAY_HAVE_RUN}")))
            }
            (Outcome::TimedOut, _) => {
                let what = if is_connected {
                    "said nothing for"
                } else {
                    "did not finish its handshake within"
                };
                Some((
                    TimedOut,
                    format!("The server {what} {:?}, so Staple gave up.", self.timeout),
                ))
            }
            (Outcome::Forbidden(why), _) => Some((InvalidTool, why.clone())),
            (_, Some(note)) => Some((ServerExited, note.message.clone())),
            (Outcome::Answered(_), _) => answer.as_ref().and_then(failure_in),
            (Outcome::Failed { failure, .. }, _) => {
                Some(self.explain(failure, answer.as_ref(), row.as_ref()).await?)
            }
        };
        if matches!(failure, Some((Unreachable | ServerExited | NoAnswer | TimedOut, _)))
            || !is_connected
        {
            self.node.links.forget(link);
        }
        // A refusal may quote any secret. A tool's own words are for its caller, and lose only credentials.
        let redacted = |text: String| link.redactor.lock().sentence(text);
        let tools_words = |text: String| link.redactor.lock().without_credentials(text);
        let said = answer.as_ref().and_then(|answer| match answer.shape {
            Shape::Result(value) => Some(raw(&tools_words(value.to_string()))),
            Shape::Error(value) => Some(raw(&redacted(value.to_string()))),
            Shape::Call { .. } => None,
        });
        let (code, error) = failure
            .map(|(code, error)| match code {
                ToolError => (code, tools_words(error)),
                RpcError if !is_connected => {
                    (code, format!("The server refused the handshake: {}", redacted(error)))
                }
                _ if is_connected && matches!(code, NoAnswer | TimedOut) => {
                    (code, format!("{} {MAY_HAVE_RUN}", redacted(error)))
                }
                _ => (code, redacted(error)),
            })
            .unzip();
        let (result, reply) =
            if code.is_none() { (said, None) } else { (None, said.filter(|_| exit.is_none())) };
        let latency_ms =
            row.as_ref().and_then(|row| row.latency_us).map(|latency| latency as f64 / 1000.0);
        let metadata = Metadata {
            code,
            reply,
            attempt: row.as_ref().map(|row| row.id(&session.id).to_string()),
            duration_ms: latency_ms
                .filter(|_| is_connected)
                .unwrap_or(took.as_micros() as f64 / 1000.0),
            revision: link.connection.get().map(|connection| connection.revision.clone()),
            notes: row.map(|row| row.detail.notes).unwrap_or_default(),
        };
        Ok(Execution { result, error, metadata })
    }

    async fn explain(
        &self,
        failure: &Failure,
        answer: Option<&Message<'_>>,
        row: Option<&Attempt>,
    ) -> Result<(FailureCode, String)> {
        use FailureCode::*;
        let noted = row
            .into_iter()
            .flat_map(|row| &row.detail.notes)
            .map(|note| format!(" {}", note.message));
        let said = row.and_then(|row| row.detail.error.as_deref()).filter(|said| !said.is_empty());
        let more = said
            .map(|said| format!(" It said: {said}"))
            .into_iter()
            .chain(noted)
            .collect::<String>();
        Ok(match failure {
            Failure::Edge(fault) => {
                let code = match fault.code {
                    FaultCode::Disabled => Disabled,
                    FaultCode::ToolFiltered | FaultCode::FilterUnclear => ToolFiltered,
                    FaultCode::ServerExited => ServerExited,
                    FaultCode::ConnectionLost => NoAnswer,
                    _ => Unreachable,
                };
                (code, fault.message.clone())
            }
            Failure::Status { status, challenge, .. } => {
                let lacks_scope = challenge.as_ref().and_then(|c| c.error.as_deref())
                    == Some("insufficient_scope");
                if *status == 401 || lacks_scope {
                    self.node.note_challenge(&self.instance().id, challenge.clone()).await?;
                    let scope =
                        challenge.as_ref().and_then(|c| c.scope.as_deref()).filter(|_| lacks_scope);
                    return Ok((SignInNeeded, self.sign_in_message(scope)));
                }
                answer
                    .and_then(failure_in)
                    .unwrap_or((HttpError, format!("The server answered HTTP {status}.{more}")))
            }
            Failure::NoAnswer if row.is_some_and(|row| row.detail.state == State::Cancelled) => (
                Cancelled,
                "The server asked for something that was turned down, so the call ends here."
                    .into(),
            ),
            Failure::NoAnswer => (NoAnswer, format!("The server gave no MCP answer.{more}")),
            Failure::Midway(status) => (
                NoAnswer,
                format!("The server took the call, and later answered HTTP {status} about it."),
            ),
        })
    }

    fn sign_in_message(&self, scope: Option<&str>) -> String {
        match scope {
            Some(scope) => format!(
                "The server wants you to sign in again, with the scope {}.",
                excerpt(scope, 200)
            ),
            None if self
                .presented(&self.server)
                .is_ok_and(|sent| sent.credentials.authenticate()) =>
            {
                "The server refused the credentials. Correct them, or sign in.".into()
            }
            None => {
                "The server wants you to sign in, or to give it a header such as Authorization."
                    .into()
            }
        }
    }

    /// The row of an exchange, once the recorder has seen it end.
    async fn row(&self, link: &Link, session: &Session, exchange: u64) -> Result<Option<Attempt>> {
        let (mut stored, deadline) = (
            self.node.store.watch(Topic::Recording(&self.instance().id)),
            tokio::time::Instant::now() + ROW_TIME,
        );
        loop {
            let rows =
                self.node.store.rows_of_run(session.key, session.last_seq, &link.run).await?;
            let row = rows.into_iter().find(|row| row.detail.exchange == Some(exchange));
            let is_over = row.as_ref().is_some_and(|row| !row.is_pending());
            if is_over || tokio::time::timeout_at(deadline, stored.changed()).await.is_err() {
                return Ok(row);
            }
        }
    }
}

fn failure_in(answer: &Message<'_>) -> Option<(FailureCode, String)> {
    match answer.shape {
        Shape::Error(error) => {
            let message =
                error.get("message").and_then(Json::as_str).unwrap_or(error.text().into());
            Some((FailureCode::RpcError, message.into()))
        }
        Shape::Result(result) if result.get("isError").is_some_and(Json::is_true) => {
            let blocks = result.get("content").map(Json::elements).unwrap_or_default();
            let texts: Vec<_> =
                blocks.iter().filter_map(|block| block.get("text")?.as_str()).collect();
            let text = Some(texts.join("\n")).filter(|text| !text.trim().is_empty());
            Some((
                FailureCode::ToolError,
                text.unwrap_or("The tool failed, and did not say why.".into()),
            ))
        }
        _ => None,
    }
}
