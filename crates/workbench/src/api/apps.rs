//! `/apps/mcps`: the routes that an app's token opens, for the instances that its user picked.
//!
//! A user's own token opens them too, for all of theirs.

use std::collections::HashMap;

use axum::extract::{Path, Request, State};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use http::header::WWW_AUTHENTICATE;
use http::{HeaderMap, StatusCode};
use serde::Serialize;
use staple_store::Instance;
use staple_timeline::Origin;
use utoipa::ToSchema;

use super::calls::{self, ToolCall};
use super::extract::RawBody;
use super::{ErrorBody, guard};
use crate::accounts::bearer_in;
use crate::apps::{API_PATH, Access, ResourceKind, challenge};
use crate::playground::FailureCode::{HttpError, NoAnswer, ServerExited, Unreachable};
use crate::playground::{Execution, ToolList};
use crate::{CallerSpec, Error, ErrorKind, Node, Result};

const NO_ANSWER: &str = "The server gave no usable answer. Its user can see why in Staple.";

type ByApp = Option<Extension<Access>>;

pub async fn require_grant_or_token(
    State(node): State<Node>,
    mut request: Request,
    next: Next,
) -> Result<Response> {
    let token = bearer_in(request.headers()).map(str::to_owned);
    let Some(access) = node.access(token.as_deref(), ResourceKind::Api).await? else {
        let challenge = challenge(node.issuer(), API_PATH, token.is_some());
        let response = guard::require_token(State(node), request, next).await?;
        let challenge = (response.status() == StatusCode::UNAUTHORIZED)
            .then_some([(WWW_AUTHENTICATE, challenge)]);
        return Ok((challenge, response).into_response());
    };
    let node =
        node.as_user(&access.grant.user).forwarded_if(node.is_called_by_peer(request.headers()));
    if let Some(relay) = node.relay().filter(|_| !node.is_forwarded) {
        relay.limits.admit_user(&node.store)?;
    }
    request.extensions_mut().insert(access);
    request.extensions_mut().insert(node);
    Ok(next.run(request).await)
}

pub async fn require_picked(
    node: Node,
    app: ByApp,
    Path(named): Path<HashMap<String, String>>,
    request: Request,
    next: Next,
) -> Result<Response> {
    let instance = node.store.instance(&named.get("id").map_or("", String::as_str).into()).await?;
    instance
        .filter(|instance| is_picked(&app, instance))
        .ok_or_else(|| ErrorKind::NotFound.because("There is no such MCP."))?;
    Ok(next.run(request).await)
}

/// An instance as an app sees it: nothing of its server's address or its credentials.
#[derive(Serialize, ToSchema)]
pub struct AppMcp {
    id: String,
    slug: String,
    name: String,
    enabled: bool,
    /// Those that the filter allows, as they were last listed.
    #[serde(flatten)]
    tools: ToolList,
}

#[derive(Serialize, ToSchema)]
pub struct AppMcpList {
    mcps: Vec<AppMcp>,
}

/// List the instances that the token opens.
#[utoipa::path(get, path = "/apps/mcps", operation_id = "listAppMcps",
    responses((status = OK, body = AppMcpList), (status = "default", body = ErrorBody)))]
pub async fn list(node: Node, app: ByApp) -> Result<Json<AppMcpList>> {
    let mut mcps = Vec::new();
    for instance in
        node.store.instances().await?.into_iter().filter(|instance| is_picked(&app, instance))
    {
        mcps.push(view(&node, instance).await?);
    }
    Ok(Json(AppMcpList { mcps }))
}

/// Read one of them.
#[utoipa::path(get, path = "/apps/mcps/{id}", operation_id = "readAppMcp",
    params(("id" = String, Path)),
    responses((status = OK, body = AppMcp), (status = "default", body = ErrorBody)))]
pub async fn read(node: Node, Path(id): Path<String>) -> Result<Json<AppMcp>> {
    view(&node, node.instance(&id).await?).await.map(Json)
}

/// List its tools again. An app is given those that the filter allows.
#[utoipa::path(post, path = "/apps/mcps/{id}/tools/refresh", operation_id = "refreshAppTools",
    params(("id" = String, Path)),
    responses((status = OK, body = ToolList), (status = "default", body = ErrorBody)))]
pub async fn refresh(
    node: Node,
    app: ByApp,
    Path(id): Path<String>,
    body: RawBody,
) -> Result<Json<ToolList>> {
    let Some(Extension(access)) = app else { return calls::refresh(node, Path(id), body).await };
    // The whole list is fetched, since the user's own pages share what is cached.
    let caller = CallerSpec {
        origin: Origin::Playground,
        ..CallerSpec::app(&access.app_name, &access.grant.id)
    };
    let mut playground = node.playground(&id, caller).await?;
    super::see_through(async move {
        Ok(Json(playground.list().await.map_err(without_cause)?.allowed_by(playground.instance())))
    })
    .await
}

/// Call a tool. However the call ends, the status is 200.
#[utoipa::path(post, path = "/apps/mcps/{id}/tools/{tool}/execute", operation_id = "executeAppTool",
    params(("id" = String, Path), ("tool" = String, Path)), request_body = ToolCall,
    responses((status = OK, body = Execution), (status = "default", body = ErrorBody)))]
pub async fn execute(
    node: Node,
    app: ByApp,
    Path((id, tool)): Path<(String, String)>,
    headers: HeaderMap,
    body: RawBody,
) -> Result<Response> {
    let Some(Extension(access)) = app else {
        return calls::execute(node, Path((id, tool)), headers, body).await;
    };
    let playground =
        node.playground(&id, CallerSpec::app(&access.app_name, &access.grant.id)).await?;
    let mut execution =
        calls::run_unattended(playground, tool, body).await.map_err(without_cause)?;
    execution.metadata.notes.clear();
    if matches!(execution.metadata.code, Some(HttpError | NoAnswer | ServerExited | Unreachable)) {
        execution.error = Some(NO_ANSWER.into());
    }
    Ok(Json(execution).into_response())
}

/// A cause, like a note, may quote a server's stderr or its address, which are for its developer.
fn without_cause(error: Error) -> Error {
    match error.code {
        ErrorKind::Unreachable | ErrorKind::ServerFailed => error.code.because(NO_ANSWER),
        _ => error,
    }
}

fn is_picked(app: &ByApp, instance: &Instance) -> bool {
    app.as_ref().is_none_or(|access| access.grant.instances.contains(&instance.id))
}

async fn view(node: &Node, instance: Instance) -> Result<AppMcp> {
    let tools = node.cached_tools(instance.id.as_str()).await?.allowed_by(&instance);
    let enabled = instance.enabled && instance.server.enabled;
    Ok(AppMcp {
        id: instance.id.to_string(),
        slug: instance.slug,
        name: instance.name,
        enabled,
        tools,
    })
}
