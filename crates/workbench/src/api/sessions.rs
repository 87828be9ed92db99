//! `/sessions`

use axum::Json;
use axum::extract::Path;
use http::StatusCode;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::ErrorBody;
use super::extract::{self, RawBody};
use crate::{Node, Result, Session};

#[derive(Serialize, Deserialize, ToSchema)]
pub struct SessionList {
    pub sessions: Vec<Session>,
}

/// List the sessions, the one last written first.
#[utoipa::path(get, path = "/sessions", operation_id = "listSessions",
    responses((status = OK, body = SessionList), (status = "default", body = ErrorBody)))]
pub async fn list(node: Node) -> Result<Json<SessionList>> {
    Ok(Json(SessionList { sessions: node.sessions().await? }))
}

#[derive(Deserialize, ToSchema)]
pub struct NewSession {
    mcp_id: String,
}

/// Begin the session that an instance records into from now on.
#[utoipa::path(post, path = "/sessions", operation_id = "createSession", request_body = NewSession,
    responses((status = OK, body = Session), (status = "default", body = ErrorBody)))]
pub async fn create(node: Node, body: RawBody) -> Result<Json<Session>> {
    node.new_session(&extract::body::<NewSession>(body)?.mcp_id).await.map(Json)
}

/// Read one session.
#[utoipa::path(get, path = "/sessions/{id}", operation_id = "readSession",
    params(("id" = String, Path)),
    responses((status = OK, body = Session), (status = "default", body = ErrorBody)))]
pub async fn read(node: Node, Path(id): Path<String>) -> Result<Json<Session>> {
    node.session(Some(&id)).await.map(Json)
}

#[derive(Deserialize, ToSchema)]
pub struct SessionChanges {
    name: String,
}

/// Rename a session.
#[utoipa::path(patch, path = "/sessions/{id}", operation_id = "renameSession",
    params(("id" = String, Path)), request_body = SessionChanges,
    responses((status = OK, body = Session), (status = "default", body = ErrorBody)))]
pub async fn rename(node: Node, Path(id): Path<String>, body: RawBody) -> Result<Json<Session>> {
    node.rename_session(&id, &extract::body::<SessionChanges>(body)?.name).await.map(Json)
}

/// Delete a session for good. A node that was recording into it goes on in a new one.
#[utoipa::path(delete, path = "/sessions/{id}", operation_id = "deleteSession",
    params(("id" = String, Path)),
    responses((status = NO_CONTENT), (status = "default", body = ErrorBody)))]
pub async fn delete(node: Node, Path(id): Path<String>) -> Result<StatusCode> {
    super::see_through(async move { node.delete_session(&id).await }).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Serialize, ToSchema)]
pub struct ShareLink {
    /// It is shown this once. The token in its fragment is a guest's bearer token.
    url: String,
}

/// Make a read-only link to a relay's session, in place of any that it had.
#[utoipa::path(post, path = "/sessions/{id}/share", operation_id = "shareSession",
    params(("id" = String, Path)),
    responses((status = OK, body = ShareLink), (status = "default", body = ErrorBody)))]
pub async fn share(node: Node, Path(id): Path<String>) -> Result<Json<ShareLink>> {
    Ok(Json(ShareLink { url: node.share_session(&id, true).await?.unwrap_or_default() }))
}

/// Revoke a session's link, which cuts its guests off.
#[utoipa::path(delete, path = "/sessions/{id}/share", operation_id = "unshareSession",
    params(("id" = String, Path)),
    responses((status = NO_CONTENT), (status = "default", body = ErrorBody)))]
pub async fn unshare(node: Node, Path(id): Path<String>) -> Result<StatusCode> {
    node.share_session(&id, false).await.map(|_| StatusCode::NO_CONTENT)
}
