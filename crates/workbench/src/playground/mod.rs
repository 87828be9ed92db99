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
use staple_timeline::Schema;
use utoipa::ToSchema;

use crate::callers::{Presented, has_credential};
use crate::secrets::SharedRedactor;
use crate::targets::{Preferences, Reachable};
use crate::{CallerSpec, ErrorKind, Node, Result, TargetChoice, TargetName, Whose};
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
    caller: CallerSpec,
    /// How the user named the server, if that was on a command line.
    choice: Option<TargetChoice>,
    /// Headers that the user gave for this occasion.
    given: Vec<(String, String)>,
    revision: Option<Revision>,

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
    pub async fn playground(&self, instance: &str, caller: CallerSpec) -> Result<Playground> {
        Ok(Playground::new(self, self.server(instance).await?, caller))
    }

    /// `revision` stands in for the instance's own setting.
    pub async fn playground_on(
        &self,
        choice: &TargetChoice,
        caller: CallerSpec,
        revision: Option<&str>,
    ) -> Result<Playground> {
        let revision = revision.map(crate::catalog::parse_revision).transpose()?;
        let playground = Playground::new(self, self.find(choice).await?, caller);
        Ok(Playground {
            given: choice.headers.clone(),
            choice: Some(choice.clone()),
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
        let is_allowed = |tool: &Json<'_>| {
            tool.get("name")
                .and_then(Json::as_str)
                .is_some_and(|name| instance.filter.allows(&name))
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
    fn new(node: &Node, server: Reachable, caller: CallerSpec) -> Self {
        let revision =
            Preferences::of(&server.instance).revision.as_deref().and_then(Revision::named);
        Self {
            node: node.clone(),
            server,
            caller,
            choice: None,
            given: Vec::new(),
            revision,
            timeout: DEFAULT_TIMEOUT,
        }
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

    /// It was given headers or variables, or a command in full, which no other node has.
    fn is_particular(&self) -> bool {
        self.choice.as_ref().is_some_and(|choice| {
            !choice.headers.is_empty()
                || !choice.variables.is_empty()
                || matches!(choice.target, TargetName::Command(..))
        })
    }

    fn presented(&self, server: &Reachable) -> Result<Presented> {
        self.node.presented(server, &self.caller.whose, &self.given)
    }

    /// The redactor of its instance, which lasts as long as a connection or this handle does.
    pub(crate) fn redactor(&self) -> SharedRedactor {
        self.node.redactor_of(&self.server)
    }

    /// Reads its instance again, so that a switch, a filter or a sign-out holds from the next call.
    async fn reload(&mut self) -> Result<()> {
        let instance = self.node.instance(self.instance().id.as_str()).await?;
        self.server = match &self.choice {
            Some(choice) => self.node.chosen(instance, choice).await?,
            None => self.node.as_agents_have_it(instance).await?,
        };
        Ok(())
    }

    /// Connects afresh, which for a command runs today's code, and lists the tools.
    pub async fn refresh(&mut self) -> Result<ToolList> {
        self.node.links.close_own(self).await;
        self.list().await
    }

    /// The tools as its connection has them, which is made if there is none.
    pub async fn connect(&mut self) -> Result<ToolList> {
        let id = self.instance().id.clone();
        let has_listed = match self.node.home_of(&id).await?.filter(|_| !self.is_particular()) {
            Some(_) if self.instance().tools.is_some() => true,
            Some(home) => {
                let picked = serde_json::json!({ "caller": self.caller.whose });
                let listed =
                    home.post::<IgnoredAny>(&format!("mcps/{id}/tools/refresh"), &picked).await;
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
        self.reload().await?;
        call.set_roots(Preferences::of(self.instance()).roots);
        if self.uses_sign_in() {
            self.node.renew(&mut self.server, false).await?;
        }
        let (mut has_renewed, mut has_reconnected) = (false, false);
        loop {
            self.node.reload_permits().await?;
            let link = self.node.links.of(self).await?;
            let _occupied = link.occupy().await;
            let session = self.node.store.current_session(&self.instance().id).await?;
            let outcome = self.attempt(&link, request, call).await;
            // Each second try follows a refusal, which shows that the first never reached the tool.
            match outcome.remedy(&link).await {
                Some(request::Remedy::Renew) if !has_renewed && self.uses_sign_in() => {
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

    fn uses_sign_in(&self) -> bool {
        self.caller.whose == Whose::Own && !has_credential(&self.given)
    }
}
