//! Firing a recorded request again, in an MCP session of its own.
//!
//! The edge records the outcome like any other call's, and the recorder gives its row.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::Uri;
use memchr::memmem;
use staple_edge::{Access, Caller, Edge, Target};
use staple_protocol::redact::REDACTED;
use staple_protocol::revision::{self, VERSION_HEADER};
use staple_protocol::{Json, Message, Payload, hints};
use staple_timeline::Origin;

use crate::{
    Client, Credentials, Edits, Failure, Host, Recorded, Rounds, header_map, mirrored_headers,
    named,
};

/// The name on the rows that a save leads to.
pub const WATCHER: &str = "Staple's watcher";

pub struct Replay {
    pub recorded: Recorded,
    pub edits: Edits,
    pub target: Target,
    /// The target is the server that the original went to.
    pub same_server: bool,
    /// List the tools first, so that the call is checked against today's schemas.
    pub lists_tools: bool,
    /// Make the call only if that list marks its tool read-only.
    pub only_if_read_only: bool,
    pub credentials: Credentials,
    /// Whose credentials or environment it has, for its rows.
    pub identity: Option<String>,
    /// Ties each request's row to the original.
    pub link: staple_timeline::Replay,
    pub timeout: Duration,
}

#[derive(Debug, thiserror::Error)]
pub enum ReplayError {
    #[error("Its request was not recorded whole, so it cannot be sent again.")]
    Unreadable,
    #[error("Its tool is no longer marked read-only.")]
    NotReadOnly,
    #[error(
        "Its request held a secret that Staple does not have, which reads [redacted]. Give the \
         value, as in `staple replay ID NAME=VALUE`."
    )]
    Withheld,
    #[error("{0}")]
    BadEdit(String),
}

/// Why a replay stopped early.
enum Stop {
    /// It is on the timeline as a failed row.
    Failed,
    Error(ReplayError),
}

impl From<Failure> for Stop {
    fn from(_: Failure) -> Self {
        Self::Failed
    }
}

impl Replay {
    /// It cleans up and returns early if `interrupted` resolves.
    pub async fn run(
        &self,
        edge: Arc<Edge>,
        interrupted: impl Future<Output = ()>,
    ) -> Result<(), ReplayError> {
        let body = self.recorded.body().ok_or(ReplayError::Unreadable)?;
        let payload = Payload::parse(&body);
        let request = payload.messages().first().ok_or(ReplayError::Unreadable)?;

        let uri = self.uri().ok_or(ReplayError::Unreadable)?;
        let host = self.recorded.host();
        let client = Client::new(edge, uri, self.caller(true), host.clone());
        client.edit_headers(|headers| {
            if self.recorded.was_over_http() {
                let usual =
                    std::mem::replace(headers, self.recorded.client_headers(self.same_server));
                if !self.same_server {
                    // What suited one transport may not suit another.
                    headers.extend(usual);
                }
            }
            headers.extend(header_map(self.credentials.headers.iter().cloned()));
        });
        let outcome = tokio::select! {
            outcome = self.converse(&client, host, &body, request) => outcome,
            () = tokio::time::sleep(self.timeout) => Ok(()),
            () = interrupted => Ok(()),
        };
        client.set_caller(self.caller(true));
        client.close().await;
        match outcome {
            Err(Stop::Error(error)) => Err(error),
            _ => Ok(()),
        }
    }

    async fn converse(
        &self,
        client: &Client,
        host: Arc<dyn Host>,
        body: &Bytes,
        request: &Message<'_>,
    ) -> Result<(), Stop> {
        let is_modern = revision::modern_version(request.params()).is_some();
        if self.same_server && self.recorded.was_over_legacy_transport() {
            client.use_legacy_transport().await?;
        }
        let needs_opening = !is_modern && request.method() != Some("initialize");
        if needs_opening && let Some(opening) = self.recorded.opening(request) {
            self.initialize(client, &host, opening).await?;
        }

        let meta = if is_modern {
            request.params().get("_meta").map(|meta| meta.to_string())
        } else {
            None
        };
        let rounds = Rounds::new(client, host, meta);
        let is_as_recorded = self.edits.is_empty() && self.same_server;
        let recorded_headers = if is_as_recorded { self.recorded.mirrored_headers() } else { None };
        let mirrors_arguments =
            is_modern && recorded_headers.is_none() && matches!(self.target, Target::Url(_));
        let needs_definition = request.method() == Some("tools/call")
            && (mirrors_arguments || self.lists_tools || self.edits.needs_schema());
        let tool = if needs_definition { request.params().get("name") } else { None };
        let tools = match tool {
            Some(_) => rounds.list("tools/list", "tools").await.ok().and_then(|all| all.items.ok()),
            None => None,
        };
        let definition = tools.as_ref().and_then(|all| named(all, &tool?.as_str()?));
        // After a save, a server that does not get this far has not been asked about the call.
        if self.link.on_save.is_some() && tools.is_none() && self.lists_tools {
            return Err(Stop::Failed);
        }
        if self.only_if_read_only && !definition.is_some_and(hints::is_read_only) {
            return Err(Stop::Error(ReplayError::NotReadOnly));
        }
        let schema = definition.and_then(|tool| tool.get("inputSchema"));
        let body = self.edited(request, schema)?.map_or_else(|| body.clone(), Bytes::from);
        if self.recorded.request.withheld > 0 && memmem::find(&body, REDACTED.as_bytes()).is_some()
        {
            return Err(Stop::Error(ReplayError::Withheld));
        }
        let headers = recorded_headers.unwrap_or_else(|| mirrored_headers(&body, schema));

        client.set_caller(self.caller(false));
        rounds.call(body, headers).await?;
        Ok(())
    }

    async fn initialize(
        &self,
        client: &Client,
        host: &Arc<dyn Host>,
        opening: Bytes,
    ) -> Result<String, Failure> {
        client.edit_headers(|headers| headers.remove(VERSION_HEADER));
        match client.initialize(opening.clone(), host).await {
            Err(refusal) if !self.same_server && refusal.has_status(&[400, 404, 405]) => {
                client.use_legacy_transport().await?;
                client.initialize(opening, host).await
            }
            outcome => outcome,
        }
    }

    fn edited(
        &self,
        request: &Message<'_>,
        schema: Option<Json<'_>>,
    ) -> Result<Option<String>, Stop> {
        if self.edits.is_empty() {
            return Ok(None);
        }
        let path = request.arguments_path();
        let arguments =
            self.edits.apply(request.json.at(path).unwrap_or(Json::EMPTY_OBJECT), schema);
        let arguments = arguments.map_err(|why| Stop::Error(ReplayError::BadEdit(why)))?;
        Ok(Some(request.json.with(path, &arguments)))
    }

    /// The path is always the target's own, so that no recording chooses what is reached.
    fn uri(&self) -> Option<Uri> {
        let recorded = self.recorded.request.path.as_deref().and_then(|path| path.split_once('?'));
        let is_as_recorded = self.same_server
            && !self.recorded.was_over_legacy_transport()
            && matches!(self.target, Target::Url(_));
        match recorded {
            Some((_, query)) if is_as_recorded => {
                self.credentials.address(self.target.path(), query)
            }
            _ => self.credentials.address_of(&self.target),
        }
    }

    fn caller(&self, supporting: bool) -> Caller {
        let needs_credentials =
            self.recorded.request.had_credentials() && matches!(self.target, Target::Url(_));
        let replay = staple_timeline::Replay {
            supporting,
            edited: !self.edits.is_empty(),
            missing_credentials: needs_credentials && !self.credentials.authenticate(),
            on_save: if supporting { None } else { self.link.on_save.clone() },
            other_caller: if supporting { None } else { self.link.other_caller },
            ..self.link.clone()
        };
        Caller {
            access: Access::Own,
            origin: Origin::Replay,
            replay: Some(replay),
            client: self.link.on_save.as_ref().map(|_| WATCHER.into()),
            identity: self.identity.as_deref().map(Into::into),
        }
    }
}
