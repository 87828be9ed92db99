//! Calling a server by hand: its tools, resources and prompts, for the pages and the CLI alike.

mod call;
mod execution;
mod link;
mod remote;
mod request;
mod saved;

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use staple_client::Edits;
use staple_protocol::Json;
use staple_protocol::revision::Revision;
use staple_timeline::{Origin, Schema};
use utoipa::ToSchema;

use crate::targets::{Preferences, Reachable};
use crate::{ErrorKind, Node, Result, TargetChoice, TargetName};
pub use call::{Call, CallEvent, Calls};
pub use execution::{Execution, FailureCode};
pub use link::Links;
pub use request::Request;

pub use saved::{NewSavedCall, SavedCall};

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

/// One instance, ready to be called.
#[derive(Clone)]
pub struct Playground {
    node: Node,
    server: Reachable,
    origin: Origin,
    /// The name on its rows, in place of its origin's.
    client: Option<String>,
    /// Headers that the user gave for this occasion.
    given: Vec<(String, String)>,
    revision: Option<Revision>,
    /// It was given headers or variables, or a command in full, which no other node has.
    is_particular: bool,
    /// How long the server may stay silent. Time that the user takes over a question is not
    /// counted.
    pub timeout: Duration,
}

#[derive(Serialize, ToSchema)]
pub struct ToolList {
    /// The server's own definitions, byte for byte, whether or not the filter allows them.
    #[schema(value_type = Vec<Object>)]
    pub tools: Box<RawValue>,
    #[schema(required, value_type = Option<String>, format = DateTime)]
    pub refreshed_at: Option<Timestamp>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Violation {
    /// Within the arguments, such as `$.items[0]`.
    pub path: String,
    pub message: String,
}

impl Node {
    pub async fn playground(&self, instance: &str) -> Result<Playground> {
        Ok(Playground::new(self, self.server(instance).await?))
    }

    /// `revision` stands in for the instance's own setting.
    pub async fn playground_on(
        &self,
        choice: &TargetChoice,
        revision: Option<&str>,
    ) -> Result<Playground> {
        let revision = revision.map(crate::catalog::parse_revision).transpose()?;
        let playground = Playground::new(self, self.find(choice).await?);
        Ok(Playground {
            given: choice.headers.clone(),
            is_particular: !choice.headers.is_empty()
                || !choice.variables.is_empty()
                || matches!(choice.target, TargetName::Command(..)),
            revision: revision.or(playground.revision),
            ..playground
        })
    }

    /// As they were last fetched.
    pub async fn cached_tools(&self, instance: &str) -> Result<ToolList> {
        let cached = self.store.tool_list(&self.instance(instance).await?.id).await?;
        let (tools, refreshed_at) = cached.unzip();
        Ok(ToolList { tools: execution::raw(tools.as_deref().unwrap_or("[]")), refreshed_at })
    }
}

impl ToolList {
    pub(crate) fn of(
        definitions: &[impl std::borrow::Borrow<str>],
        refreshed_at: Option<Timestamp>,
    ) -> Self {
        Self { tools: execution::raw(&format!("[{}]", definitions.join(","))), refreshed_at }
    }

    pub fn definition(&self, tool: &str) -> Option<Json<'_>> {
        let mut all = self.definitions().into_iter();
        all.find(|definition| {
            definition.get("name").and_then(Json::as_str).as_deref() == Some(tool)
        })
    }

    pub fn definitions(&self) -> Vec<Json<'_>> {
        Json::parse(self.tools.get().as_bytes()).map(Json::elements).unwrap_or_default()
    }

    /// Without those that the instance's filter hides.
    pub(crate) fn allowed_by(self, instance: &staple_store::Instance) -> Self {
        let Some(filter) = &instance.tools_filter else { return self };
        let is_allowed = |tool: &Json<'_>| {
            tool.get("name")
                .and_then(Json::as_str)
                .is_some_and(|name| filter.iter().any(|known| *known == name))
        };
        let allowed: Vec<_> =
            self.definitions().into_iter().filter(is_allowed).map(Json::text).collect();
        Self::of(&allowed, self.refreshed_at)
    }

    pub fn schema(&self, tool: &str) -> Option<Json<'_>> {
        self.definition(tool)?.get("inputSchema")
    }

    /// `None` if the tool is unknown, or its schema cannot be used.
    pub fn violations(&self, tool: &str, arguments: &str) -> Option<Vec<Violation>> {
        let schema = Schema::compile(self.schema(tool)?)?;
        let found = schema.violations(Json::parse(arguments.as_bytes())?).into_iter();
        Some(found.map(|v| Violation { path: v.path.to_string(), message: v.why }).collect())
    }
}

impl Default for ToolList {
    fn default() -> Self {
        Self { tools: execution::raw("[]"), refreshed_at: None }
    }
}

/// An object from `NAME=VALUE` pairs, typed by a schema, on top of the JSON text of another.
pub fn typed_arguments(
    schema: Option<Json<'_>>,
    object: Option<String>,
    pairs: &[String],
) -> Result<String> {
    let set = pairs.iter().map(|pair| pair.parse()).collect::<std::result::Result<_, String>>();
    let arguments =
        set.and_then(|set| Edits { arguments: object, set }.apply(Json::EMPTY_OBJECT, schema));
    arguments.map_err(|why| ErrorKind::Invalid.because(why))
}

impl Playground {
    fn new(node: &Node, server: Reachable) -> Self {
        let revision =
            Preferences::of(&server.instance).revision.as_deref().and_then(Revision::named);
        let (origin, given, timeout) = (Origin::Playground, Vec::new(), DEFAULT_TIMEOUT);
        Self {
            node: node.clone(),
            server,
            origin,
            client: None,
            given,
            revision,
            is_particular: false,
            timeout,
        }
    }

    /// Its calls are recorded as the chat's, on a connection of their own.
    pub fn for_chat(self) -> Self {
        Self { origin: Origin::Chat, ..self }
    }

    /// Likewise for somebody else, whose rows bear this name.
    pub(crate) fn on_behalf_of(self, origin: Origin, client: &str) -> Self {
        Self { origin, client: Some(client.into()), ..self }
    }

    pub fn instance(&self) -> &staple_store::Instance {
        &self.server.instance
    }

    pub(crate) fn is_stopping(&self) -> bool {
        *self.node.stopping.borrow()
    }

    /// Ends its connection, and leaves the instance's others as they are.
    pub(crate) fn hang_up(&self) {
        self.node.links.forget_own(self);
    }

    /// Takes up a sign-in that has happened since this was made.
    pub async fn take_up_sign_in(&mut self) -> Result<()> {
        self.server.grant =
            crate::targets::grant_of(&self.node.instance(self.instance().id.as_str()).await?);
        Ok(())
    }

    /// Connects afresh, which for a command runs today's code, and lists the tools.
    pub async fn refresh(&mut self) -> Result<ToolList> {
        self.node.links.close(&self.server.instance.id).await;
        self.list().await
    }

    /// The tools as its connection has them, which is made if there is none.
    pub async fn connect(&mut self) -> Result<ToolList> {
        let id = self.instance().id.clone();
        let has_listed = match self.node.home_of(&id).await?.filter(|_| !self.is_particular) {
            Some(_) if self.instance().tools.is_some() => true,
            Some(home) => {
                let listed =
                    home.post::<IgnoredAny>(&format!("mcps/{id}/tools/refresh"), &()).await;
                listed.transpose()?.is_some()
            }
            None => self.node.links.of(self).await?.tools.lock().is_some(),
        };
        if has_listed { self.node.cached_tools(id.as_str()).await } else { self.list().await }
    }

    pub(crate) async fn list(&mut self) -> Result<ToolList> {
        let Execution { error, metadata, .. } =
            self.run(&Request::Tools, &Call::unattended()).await?;
        let kind = match metadata.code {
            None => return self.node.cached_tools(self.instance().id.as_str()).await,
            Some(FailureCode::SignInNeeded) => ErrorKind::SignInNeeded,
            Some(FailureCode::Disabled) => ErrorKind::Disabled,
            Some(FailureCode::RpcError | FailureCode::HttpError) => ErrorKind::ServerFailed,
            Some(_) => ErrorKind::Unreachable,
        };
        Err(kind.because(error.unwrap_or_default()))
    }

    /// Whatever the server does is in the execution. An error here is Staple's own, such as its
    /// store's.
    pub async fn run(&mut self, request: &Request, call: &Arc<Call>) -> Result<Execution> {
        request.check()?;
        let began = std::time::Instant::now();
        call.set_roots(Preferences::of(self.instance()).roots);
        self.node.renew(&mut self.server, false).await?;
        let (mut has_renewed, mut has_reconnected) = (false, false);
        loop {
            self.node.reload_permits().await?;
            let link = self.node.links.of(self).await?;
            let _occupied = link.occupy().await;
            let session = self.node.store.current_session(&self.instance().id).await?;
            let outcome = self.attempt(&link, request, call).await;
            // Each second try follows a refusal, which shows that the first never reached the tool.
            match outcome.remedy(&link).await {
                Some(request::Remedy::Renew) if !has_renewed && !self.brings_credentials() => {
                    has_renewed = true;
                    if self.node.renew(&mut self.server, true).await? {
                        continue;
                    }
                }
                Some(request::Remedy::Reconnect) if !has_reconnected => {
                    has_reconnected = true;
                    self.node.links.forget(&link);
                    continue;
                }
                _ => {}
            }
            return self.conclude(outcome, (&link, &session), call, began.elapsed()).await;
        }
    }

    fn brings_credentials(&self) -> bool {
        self.given.iter().any(|(name, _)| staple_protocol::redact::authenticates(name))
    }
}
