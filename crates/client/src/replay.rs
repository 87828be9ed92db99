//! Firing a recorded request again, in an MCP session of its own.
//!
//! The edge records the outcome like any other call's, and the recorder gives its row.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::{HeaderMap, HeaderName, Uri};
use memchr::memmem;
use staple_edge::{Access, Caller, Edge, Target};
use staple_protocol::redact::REDACTED;
use staple_protocol::revision::{self, SESSION_HEADER, VERSION_HEADER};
use staple_protocol::{Json, Message, Payload, hints};
use staple_timeline::Origin;

use crate::replay_connection::{Health, ReplayConnection};
use crate::{
    Client, Credentials, Edits, Failure, Host, Recorded, header_map, mirrored_headers, named,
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
        let mut connection = self.connect(edge)?;
        let outcome = self.run_on(&mut connection, interrupted).await;
        connection.close().await;
        outcome.map(drop)
    }

    /// Nothing is sent until a replay is run on it.
    pub fn connect(&self, edge: Arc<Edge>) -> Result<ReplayConnection, ReplayError> {
        let uri = self.uri().ok_or(ReplayError::Unreadable)?;
        Ok(ReplayConnection::new(Client::new(edge, uri, self.caller(true), self.recorded.host())))
    }

    /// Whether the two would open alike, and so can share an MCP session and a command's process.
    pub fn opens_like(&self, other: &Self) -> bool {
        self.uri() == other.uri()
            && self.credentials == other.credentials
            && self.identity == other.identity
            && self.target == other.target
            && self.recorded.manner() == other.recorded.manner()
    }

    /// Says whether it got as far as the call.
    pub async fn run_on(
        &self,
        connection: &mut ReplayConnection,
        interrupted: impl Future<Output = ()>,
    ) -> Result<bool, ReplayError> {
        let body = self.recorded.body().ok_or(ReplayError::Unreadable)?;
        let payload = Payload::parse(&body);
        let request = payload.messages().first().ok_or(ReplayError::Unreadable)?;
        connection.client.set_caller(self.caller(true));
        connection.client.edit_headers(|headers| self.set_headers(headers));
        let mut has_called = false;
        let outcome = tokio::select! {
            outcome = self.converse(connection, &body, request, &mut has_called) => outcome,
            () = tokio::time::sleep(self.timeout) => Err(Stop::Failed),
            () = interrupted => Err(Stop::Failed),
        };
        connection.client.set_caller(self.caller(true));
        match outcome {
            Err(Stop::Error(error)) => return Err(error),
            Err(Stop::Failed) => connection.health = Health::Spent,
            Ok(()) => {}
        }
        Ok(has_called)
    }

    fn set_headers(&self, headers: &mut HeaderMap) {
        if self.recorded.was_over_http() {
            let mut own =
                std::mem::replace(headers, self.recorded.client_headers(self.same_server));
            if !self.same_server {
                // What suited one transport may not suit another.
                headers.extend(own);
            } else if let Some(session) = own.remove(SESSION_HEADER) {
                headers.insert(SESSION_HEADER, session);
                headers.extend(
                    own.remove(VERSION_HEADER)
                        .map(|version| (HeaderName::from_static(VERSION_HEADER), version)),
                );
            }
        }
        headers.extend(header_map(self.credentials.headers.iter().cloned()));
    }

    async fn converse(
        &self,
        connection: &mut ReplayConnection,
        body: &Bytes,
        request: &Message<'_>,
        has_called: &mut bool,
    ) -> Result<(), Stop> {
        let host = self.recorded.host();
        let is_modern = revision::modern_version(request.params()).is_some();
        if connection.health == Health::Unopened {
            self.open(&connection.client, &host, request, is_modern).await?;
            connection.health = Health::Open;
        }
        connection.meta =
            request.params().get("_meta").filter(|_| is_modern).map(|meta| meta.to_string());

        let is_as_recorded = self.edits.is_empty() && self.same_server;
        let recorded_headers = if is_as_recorded { self.recorded.mirrored_headers() } else { None };
        let mirrors_arguments =
            is_modern && recorded_headers.is_none() && matches!(self.target, Target::Url(_));
        let needs_definition = request.method() == Some("tools/call")
            && (mirrors_arguments || self.lists_tools || self.edits.needs_schema());
        // After a save, a server that does not get this far has not been asked about the call.
        if needs_definition && connection.tools().await.is_none() && self.link.on_save.is_some() {
            return Err(Stop::Failed);
        }
        let tool = request.params().get("name").filter(|_| needs_definition).and_then(Json::as_str);
        let tools = connection.tools.clone().unwrap_or_default();
        let definition = tool.and_then(|tool| named(&tools, &tool));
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
        connection.client.set_caller(self.caller(false));
        *has_called = true;
        Ok(connection.call(body, headers, host).await?)
    }

    async fn open(
        &self,
        client: &Client,
        host: &Arc<dyn Host>,
        request: &Message<'_>,
        is_modern: bool,
    ) -> Result<(), Failure> {
        if self.same_server && self.recorded.was_over_legacy_transport() {
            client.use_legacy_transport().await?;
        }
        let needs_opening = !is_modern && request.method() != Some("initialize");
        if needs_opening && let Some(opening) = self.recorded.opening(request) {
            self.initialize(client, host, opening).await?;
        }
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
