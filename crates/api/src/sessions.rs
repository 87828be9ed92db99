//! `/sessions`

use axum::Json;
use axum::extract::Path;
use http::StatusCode;
use serde::{Deserialize, Serialize};
use staple_catalog::Catalog;
use staple_error::{ErrorBody, Result, detach, detach_busy};
use staple_history::{History, Rebuilt, Session, SessionList};
use staple_relay::Relay;
use utoipa::{IntoParams, ToSchema};

use crate::extract::{self, RawBody, RawQuery};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct SessionQuery {
    /// Also those of servers that were used only in passing, or never started.
    all: Option<bool>,
}

/// List the sessions, the one last written first.
#[utoipa::path(get, path = "/sessions", operation_id = "listSessions", params(SessionQuery),
    responses((status = OK, body = SessionList), (status = "default", body = ErrorBody)))]
pub async fn list(history: History, query: RawQuery<SessionQuery>) -> Result<Json<SessionList>> {
    let with_unlisted = extract::query(query)?.all == Some(true);
    Ok(Json(SessionList { sessions: history.sessions(with_unlisted).await? }))
}

#[derive(Deserialize, ToSchema)]
pub struct NewSession {
    mcp_id: String,
}

/// Begin the session that an instance records into from now on.
#[utoipa::path(post, path = "/sessions", operation_id = "createSession", request_body = NewSession,
    responses((status = OK, body = Session), (status = "default", body = ErrorBody)))]
pub async fn create(history: History, catalog: Catalog, body: RawBody) -> Result<Json<Session>> {
    let instance = catalog.instance(&extract::body::<NewSession>(body)?.mcp_id).await?;
    history.new_session(&instance).await.map(Json)
}

/// Read one session.
#[utoipa::path(get, path = "/sessions/{id}", operation_id = "readSession",
    params(("id" = String, Path)),
    responses((status = OK, body = Session), (status = "default", body = ErrorBody)))]
pub async fn read(history: History, Path(id): Path<String>) -> Result<Json<Session>> {
    history.session(Some(&id)).await.map(Json)
}

#[derive(Deserialize, ToSchema)]
pub struct SessionChanges {
    name: String,
}

/// Rename a session.
#[utoipa::path(patch, path = "/sessions/{id}", operation_id = "renameSession",
    params(("id" = String, Path)), request_body = SessionChanges,
    responses((status = OK, body = Session), (status = "default", body = ErrorBody)))]
pub async fn rename(
    history: History,
    Path(id): Path<String>,
    body: RawBody,
) -> Result<Json<Session>> {
    history.rename_session(&id, &extract::body::<SessionChanges>(body)?.name).await.map(Json)
}

/// Delete a session for good. A node that was recording into it goes on in a new one.
#[utoipa::path(delete, path = "/sessions/{id}", operation_id = "deleteSession",
    params(("id" = String, Path)),
    responses((status = NO_CONTENT), (status = "default", body = ErrorBody)))]
pub async fn delete(history: History, Path(id): Path<String>) -> Result<StatusCode> {
    detach(async move { history.delete_session(&id).await }).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Work a session's rows and notes out again from its events. Row ids, marks and links stay.
#[utoipa::path(post, path = "/sessions/{id}/rebuild", operation_id = "rebuildSession",
    params(("id" = String, Path)),
    responses((status = OK, body = Rebuilt), (status = "default", body = ErrorBody)))]
pub async fn rebuild(history: History, Path(id): Path<String>) -> Result<Json<Rebuilt>> {
    detach_busy(async move { staple_history::rebuild(&history, &id).await }).await.map(Json)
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
pub async fn share(
    history: History,
    relay: Relay,
    Path(id): Path<String>,
) -> Result<Json<ShareLink>> {
    Ok(Json(ShareLink {
        url: history
            .share_session(&id, relay.shared.public.origin(), true)
            .await?
            .unwrap_or_default(),
    }))
}

/// Revoke a session's link, which cuts its guests off.
#[utoipa::path(delete, path = "/sessions/{id}/share", operation_id = "unshareSession",
    params(("id" = String, Path)),
    responses((status = NO_CONTENT), (status = "default", body = ErrorBody)))]
pub async fn unshare(history: History, relay: Relay, Path(id): Path<String>) -> Result<StatusCode> {
    history
        .share_session(&id, relay.shared.public.origin(), false)
        .await
        .map(|_| StatusCode::NO_CONTENT)
}
