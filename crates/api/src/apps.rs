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
use staple_accounts::bearer_in;
use staple_apps::{API_PATH, AppAccess, ResourceKind, challenge};
use staple_calling::FailureCode::{HttpError, NoAnswer, ServerExited, Unreachable};
use staple_calling::{CallerSpec, Calling, Execution, ToolList};
use staple_cluster::Visitor;
use staple_error::{Error, ErrorBody, ErrorKind, Result, detach};
use staple_store::Instance;
use utoipa::ToSchema;

use crate::calls::{self, ToolCall};
use crate::extract::RawBody;
use crate::guard;
use crate::services::Services;

const NO_ANSWER: &str = "The server gave no usable answer. Its user can see why in Staple.";

type ByApp = Option<Extension<AppAccess>>;

pub async fn require_grant_or_token(
    State(services): State<Services>,
    mut request: Request,
    next: Next,
) -> Result<Response> {
    let token = bearer_in(request.headers()).map(str::to_owned);
    let Some(access) = services.apps.access(token.as_deref(), ResourceKind::Api).await? else {
        let challenge = challenge(services.apps.issuer(), API_PATH, token.is_some());
        let response = guard::require_token(State(services), request, next).await?;
        let challenge = (response.status() == StatusCode::UNAUTHORIZED)
            .then_some([(WWW_AUTHENTICATE, challenge)]);
        return Ok((challenge, response).into_response());
    };
    let visitor = Visitor {
        store: services.cluster.store.as_user(&access.grant.user),
        is_forwarded: services.cluster.is_called_by_peer(request.headers()),
    };
    request.extensions_mut().insert(access);
    guard::run_as(&services, &visitor, request, next).await
}

pub async fn require_picked(
    Extension(services): Extension<Services>,
    app: ByApp,
    Path(named): Path<HashMap<String, String>>,
    request: Request,
    next: Next,
) -> Result<Response> {
    let instance =
        services.catalog.store.instance(&named.get("id").map_or("", String::as_str).into()).await?;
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
    /// The tools that the filter allows, as they were last listed.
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
pub async fn list(calling: Calling, app: ByApp) -> Result<Json<AppMcpList>> {
    let mut mcps = Vec::new();
    for instance in
        calling.store.instances().await?.into_iter().filter(|instance| is_picked(&app, instance))
    {
        mcps.push(view(&calling, instance).await?);
    }
    Ok(Json(AppMcpList { mcps }))
}

/// Read one of them.
#[utoipa::path(get, path = "/apps/mcps/{id}", operation_id = "readAppMcp",
    params(("id" = String, Path)),
    responses((status = OK, body = AppMcp), (status = "default", body = ErrorBody)))]
pub async fn read(calling: Calling, Path(id): Path<String>) -> Result<Json<AppMcp>> {
    view(&calling, calling.catalog.instance(&id).await?).await.map(Json)
}

/// List its tools again. An app is given those that the filter allows.
#[utoipa::path(post, path = "/apps/mcps/{id}/tools/refresh", operation_id = "refreshAppTools",
    params(("id" = String, Path)),
    responses((status = OK, body = ToolList), (status = "default", body = ErrorBody)))]
pub async fn refresh(
    calling: Calling,
    app: ByApp,
    Path(id): Path<String>,
    body: RawBody,
) -> Result<Json<ToolList>> {
    let Some(Extension(access)) = app else { return calls::refresh(calling, Path(id), body).await };
    // The whole list is fetched, since the user's own pages share what is cached.
    let caller = CallerSpec {
        sees_hidden_tools: true,
        ..CallerSpec::app(&access.app_name, &access.grant.id)
    };
    let mut channel = calling.channel(&id, caller).await?;
    detach(async move {
        Ok(Json(channel.list().await.map_err(without_cause)?.allowed_by(channel.instance())))
    })
    .await
}

/// Call a tool. However the call ends, the status is 200.
#[utoipa::path(post, path = "/apps/mcps/{id}/tools/{tool}/execute", operation_id = "executeAppTool",
    params(("id" = String, Path), ("tool" = String, Path)), request_body = ToolCall,
    responses((status = OK, body = Execution), (status = "default", body = ErrorBody)))]
pub async fn execute(
    calling: Calling,
    app: ByApp,
    Path((id, tool)): Path<(String, String)>,
    headers: HeaderMap,
    body: RawBody,
) -> Result<Response> {
    let Some(Extension(access)) = app else {
        return calls::execute(calling, Path((id, tool)), headers, body).await;
    };
    let channel = calling.channel(&id, CallerSpec::app(&access.app_name, &access.grant.id)).await?;
    let mut execution = calls::run_unattended(channel, tool, body).await.map_err(without_cause)?;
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

async fn view(calling: &Calling, instance: Instance) -> Result<AppMcp> {
    let tools = calling.cached_tools(instance.id.as_str()).await?.allowed_by(&instance);
    let enabled = instance.enabled && instance.server.enabled;
    Ok(AppMcp {
        id: instance.id.to_string(),
        slug: instance.slug,
        name: instance.name,
        enabled,
        tools,
    })
}
