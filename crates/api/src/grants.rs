//! A user's side of apps: endpoints, access requests and grants.

use axum::Json;
use axum::extract::Path;
use http::StatusCode;
use serde::Serialize;
use staple_apps::{AccessRequest, Apps, Decision, Endpoints, Grant};
use staple_catalog::Mcp;
use staple_error::{ErrorBody, Result};
use utoipa::ToSchema;

use crate::extract::{self, RawBody};

/// Give an instance an endpoint for apps, unless it has one.
#[utoipa::path(post, path = "/mcps/{id}/endpoint", operation_id = "openEndpoint",
    params(("id" = String, Path)),
    responses((status = OK, body = Mcp), (status = "default", body = ErrorBody)))]
pub async fn open_endpoint(endpoints: Endpoints, Path(id): Path<String>) -> Result<Json<Mcp>> {
    endpoints.set_endpoint(&id, true).await.map(Json)
}

/// Close an instance's endpoint, and end its grants.
#[utoipa::path(delete, path = "/mcps/{id}/endpoint", operation_id = "closeEndpoint",
    params(("id" = String, Path)),
    responses((status = OK, body = Mcp), (status = "default", body = ErrorBody)))]
pub async fn close_endpoint(endpoints: Endpoints, Path(id): Path<String>) -> Result<Json<Mcp>> {
    endpoints.set_endpoint(&id, false).await.map(Json)
}

/// Read an app's request for access, while it is open.
#[utoipa::path(get, path = "/access-requests/{id}", operation_id = "readAccessRequest",
    params(("id" = String, Path)),
    responses((status = OK, body = AccessRequest), (status = "default", body = ErrorBody)))]
pub async fn read_request(apps: Apps, Path(id): Path<String>) -> Result<Json<AccessRequest>> {
    apps.access_request(&id).await.map(Json)
}

#[derive(Serialize, ToSchema)]
pub struct WayBack {
    /// Where to send the browser, which takes the answer to the app.
    redirect_url: String,
}

/// Approve or deny a request for access.
#[utoipa::path(post, path = "/access-requests/{id}/answer", operation_id = "answerAccessRequest",
    params(("id" = String, Path)), request_body = Decision,
    responses((status = OK, body = WayBack), (status = "default", body = ErrorBody)))]
pub async fn answer(apps: Apps, Path(id): Path<String>, body: RawBody) -> Result<Json<WayBack>> {
    Ok(Json(WayBack { redirect_url: apps.answer_request(&id, extract::body(body)?).await? }))
}

#[derive(Serialize, ToSchema)]
pub struct GrantList {
    grants: Vec<Grant>,
}

/// List what has been approved, the newest first.
#[utoipa::path(get, path = "/grants", operation_id = "listGrants",
    responses((status = OK, body = GrantList), (status = "default", body = ErrorBody)))]
pub async fn list(apps: Apps) -> Result<Json<GrantList>> {
    Ok(Json(GrantList { grants: apps.grants().await? }))
}

/// Revoke a grant. Its tokens stop working, and its open streams are cut.
#[utoipa::path(delete, path = "/grants/{id}", operation_id = "revokeGrant",
    params(("id" = String, Path)),
    responses((status = NO_CONTENT), (status = "default", body = ErrorBody)))]
pub async fn revoke(apps: Apps, Path(id): Path<String>) -> Result<StatusCode> {
    apps.revoke_grant(&id).await.map(|()| StatusCode::NO_CONTENT)
}
