//! One try at a request, on a link.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use staple_client::{
    Connection, Failure, Listing, MAX_LIST_BYTES, MAX_PAGES, Rounds, mirrored_headers, named,
};
use staple_edge::Target;
use staple_protocol::{Json, JsonPath, Message, code, mirror};

use super::link::Link;
use super::{Call, Playground};
use crate::{ErrorKind, Result};

const CANCELLING_TIME: Duration = Duration::from_secs(1);
/// Each with the member of its result that holds the items.
const LISTS: [(&str, &str); 3] = [
    ("prompts/list", "prompts"),
    ("resources/list", "resources"),
    ("resources/templates/list", "resourceTemplates"),
];
const READS: [&str; 3] = ["completion/complete", "prompts/get", "resources/read"];

/// Parameters and arguments are JSON text.
pub enum Request {
    Tools,
    Tool { name: String, arguments: String, as_task: bool },
    Other { method: String, params: String },
}

pub enum Outcome {
    /// The text of a JSON-RPC response.
    Answered(String),
    Failed {
        failure: Failure,
        /// The connection had been open before this request.
        was_reused: bool,
    },
    /// The specification forbids sending it, for this reason.
    Forbidden(String),
    TimedOut,
    Cancelled,
    Broke(crate::Error),
}

/// What may make a refused request worth sending again.
pub enum Remedy {
    Renew,
    Reconnect,
}

impl Request {
    pub(crate) fn check(&self) -> Result<()> {
        let params = match self {
            Self::Tools => return Ok(()),
            Self::Tool { arguments, .. } => arguments,
            Self::Other { method, params }
                if READS.contains(&&**method) || list_key(method).is_some() =>
            {
                params
            }
            Self::Other { .. } => {
                let methods =
                    LISTS.map(|(method, _)| method).into_iter().chain(READS).collect::<Vec<_>>();
                return Err(ErrorKind::Invalid
                    .because(format!("The method is one of {}.", methods.join(", "))));
            }
        };
        let is_object = Json::parse(params.as_bytes()).is_some_and(Json::is_object);
        is_object
            .then_some(())
            .ok_or_else(|| ErrorKind::Invalid.because("params must be a JSON object."))
    }
}

fn list_key(method: &str) -> Option<&'static str> {
    LISTS.into_iter().find(|(listed, _)| *listed == method).map(|(_, key)| key)
}

impl Outcome {
    pub(super) async fn remedy(&self, link: &Link) -> Option<Remedy> {
        let Self::Failed { failure, was_reused } = self else { return None };
        if failure.has_status(&[401]) {
            return Some(Remedy::Renew);
        }
        // Some servers answer 400 where they should answer 404, so the status alone does not tell.
        let may_be_forgotten = *was_reused && failure.has_status(&[400, 404, 405]);
        (may_be_forgotten && !link.connection.get()?.is_known().await).then_some(Remedy::Reconnect)
    }
}

impl Playground {
    pub(super) async fn attempt(
        &self,
        link: &Link,
        request: &Request,
        call: &Arc<Call>,
    ) -> Outcome {
        let was_reused = link.connection.initialized();
        call.begin_step();
        let connection = match self.unless_stopped(call, link.connect(call)).await {
            Ok(Ok(connection)) => connection,
            Ok(Err(failure)) => return Outcome::Failed { failure, was_reused },
            Err(stop) => return stop,
        };
        let rounds =
            connection.rounds(call.clone()).renewing(Box::new(|| Box::pin(self.renew_on(link))));
        call.begin_step();
        let mut sending = Box::pin(self.send((link, connection), &rounds, request, call));
        match self.unless_stopped(call, &mut sending).await {
            Ok(Ok(outcome)) => outcome,
            Ok(Err(failure)) => Outcome::Failed { failure, was_reused },
            Err(stop) => {
                tokio::select! {
                    biased;
                    _ = tokio::time::timeout(CANCELLING_TIME, rounds.cancellable()) => {}
                    _ = sending => {}
                }
                tokio::time::timeout(CANCELLING_TIME, rounds.cancel()).await.ok();
                stop
            }
        }
    }

    async fn renew_on(&self, link: &Link) -> bool {
        let mut server = self.server.clone();
        let is_renewed =
            self.uses_sign_in() && self.node.renew(&mut server, true).await.unwrap_or(false);
        if let Ok(presented) = self.presented(&server) {
            link.present(presented.credentials);
        }
        is_renewed
    }

    async fn unless_stopped<T>(
        &self,
        call: &Call,
        work: impl Future<Output = T>,
    ) -> std::result::Result<T, Outcome> {
        let mut stopping = self.node.stopping.subscribe();
        tokio::select! {
            done = Box::pin(work) => Ok(done),
            () = call.silent_for(self.timeout) => Err(Outcome::TimedOut),
            () = call.abandoned() => Err(Outcome::Cancelled),
            _ = stopping.wait_for(|stopping| *stopping) => Err(Outcome::Cancelled),
        }
    }

    async fn send(
        &self,
        (link, connection): (&Link, &Connection),
        rounds: &Rounds<'_>,
        request: &Request,
        call: &Call,
    ) -> std::result::Result<Outcome, Failure> {
        let (method, params) = match request {
            Request::Tools => return self.list_tools((link, connection), rounds).await,
            Request::Tool { name, arguments, as_task } => {
                return self
                    .call_tool((link, connection), rounds, (name, arguments, *as_task), call)
                    .await;
            }
            Request::Other { method, params } => (method, params),
        };
        if let Some(key) = list_key(method) {
            return Ok(Outcome::Answered(gathered(key, &rounds.list(method, key).await?)));
        }
        let body = Bytes::from(rounds.request(&connection.client.next_id(), method, params));
        rounds.call(body.clone(), mirrored_headers(&body, None)).await.map(Outcome::Answered)
    }

    async fn list_tools(
        &self,
        (link, connection): (&Link, &Connection),
        rounds: &Rounds<'_>,
    ) -> std::result::Result<Outcome, Failure> {
        let lacks_method = |answer: &str| {
            Message::parse(answer).and_then(|answer| answer.error_code())
                == Some(code::METHOD_NOT_FOUND)
                && !connection.declares(&["tools"])
        };
        let listing = match rounds.list("tools/list", "tools").await {
            Ok(Listing { items: Err(answer), .. })
            | Err(Failure::Status { answer: Some(answer), .. })
                if lacks_method(&answer) =>
            {
                Listing { items: Ok(Vec::new()), is_cut: false }
            }
            listing => listing?,
        };
        if listing.is_cut {
            tracing::warn!(
                "The list of tools repeats a cursor, or has over {MAX_PAGES} pages or {} MiB, so it \
                 was cut short.",
                MAX_LIST_BYTES >> 20
            );
        }
        if let Ok(tools) = &listing.items {
            *link.tools.lock() = Some(Arc::new(tools.clone()));
            // An app is listed only what the filter allows, which is not all that there is.
            if self.caller.origin != staple_timeline::Origin::App
                && let Err(error) = self.node.store.set_tool_list(&self.instance().id, tools).await
            {
                return Ok(Outcome::Broke(error.into()));
            }
        }
        Ok(Outcome::Answered(gathered("tools", &listing)))
    }

    async fn call_tool(
        &self,
        (link, connection): (&Link, &Connection),
        rounds: &Rounds<'_>,
        (name, arguments, as_task): (&str, &str, bool),
        call: &Call,
    ) -> std::result::Result<Outcome, Failure> {
        let mirrors = connection.is_modern() && matches!(self.server.target, Target::Url(_));
        let mut has_listed = false;
        loop {
            // Its schema says which headers it needs, and its row is checked against the same list.
            if link.tools.lock().is_none() {
                has_listed = true;
                self.list_tools((link, connection), rounds).await.ok();
                call.begin_step();
            }
            let tools = link.tools.lock().clone();
            let definition = tools.as_ref().and_then(|all| named(all, name));
            let schema = definition.and_then(|tool| tool.get("inputSchema")).filter(|_| mirrors);
            let mut annotations =
                schema.iter().flat_map(|schema| mirror::annotations(*schema, JsonPath::root()));
            if let Some((path, fault)) =
                annotations.find_map(|found| Some((found.path, found.parameter.err()?)))
            {
                return Ok(Outcome::Forbidden(format!(
                    "Clients must not call this tool: its inputSchema has an x-mcp-header \
                     {fault}, at {path}."
                )));
            }
            let support =
                definition.and_then(|tool| tool.at(&["execution", "taskSupport"])?.as_str());
            let is_task = support
                .is_some_and(|support| support == "required" || as_task && support == "optional");
            let task = if is_task && !connection.is_modern() { r#","task":{}"# } else { "" };
            let (id, name) = (connection.client.next_id(), Json::quote(name));
            let params = format!(
                r#"{{"name":{name},"arguments":{arguments}{task},"_meta":{{"progressToken":{id}}}}}"#
            );
            let body = Bytes::from(rounds.request(&id, "tools/call", &params));
            match rounds.call(body.clone(), mirrored_headers(&body, schema)).await {
                // The tool's schema has changed, and the server turned the call away at the door.
                Err(Failure::Status { answer: Some(answer), .. })
                    if !has_listed
                        && Message::parse(&answer).and_then(|a| a.error_code())
                            == Some(code::HEADER_MISMATCH) =>
                {
                    *link.tools.lock() = None;
                }
                answer => return answer.map(Outcome::Answered),
            }
        }
    }
}

/// The pages of a list as one answer.
fn gathered(key: &str, listing: &Listing) -> String {
    match &listing.items {
        Ok(items) => {
            format!(r#"{{"jsonrpc":"2.0","id":null,"result":{{"{key}":[{}]}}}}"#, items.join(","))
        }
        Err(answer) => answer.clone(),
    }
}
