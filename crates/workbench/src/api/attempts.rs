//! `/attempts`

use axum::Json;
use axum::extract::{Path, State};
use serde::Serialize;
use staple_timeline::AttemptId;
use utoipa::ToSchema;

use super::ErrorBody;
use super::extract::{self, RawBody};
use crate::{Attempt, AttemptDetail, ErrorKind, Node, ReplayRequest, Result};

/// Read an attempt with its events and its replays.
#[utoipa::path(get, path = "/attempts/{id}", operation_id = "readAttempt",
    params(("id" = String, Path)),
    responses((status = OK, body = AttemptDetail), (status = "default", body = ErrorBody)))]
pub async fn read(State(node): State<Node>, Path(id): Path<String>) -> Result<Json<AttemptDetail>> {
    node.detail(&parse(&id)?).await.map(Json)
}

/// Try an attempt again, and answer with the replay's row once it has ended.
///
/// A replay that fails is still a 200: its row says how it failed.
#[utoipa::path(post, path = "/attempts/{id}/replay", operation_id = "replayAttempt",
    params(("id" = String, Path)), request_body = ReplayRequest,
    responses((status = OK, body = Attempt), (status = "default", body = ErrorBody)))]
pub async fn replay(
    State(node): State<Node>,
    Path(id): Path<String>,
    body: RawBody,
) -> Result<Json<Attempt>> {
    let (id, request) = (parse(&id)?, extract::body(body)?);
    super::see_through(async move { node.replay(&id, request, None).await }).await.map(Json)
}

#[derive(Serialize, ToSchema)]
pub struct CurlCommand {
    /// For bash or zsh. Credentials are placeholders in angle brackets.
    command: String,
}

/// Write an attempt's HTTP request as a curl command.
#[utoipa::path(get, path = "/attempts/{id}/curl", operation_id = "readCurlCommand",
    params(("id" = String, Path)),
    responses((status = OK, body = CurlCommand), (status = "default", body = ErrorBody)))]
pub async fn curl(State(node): State<Node>, Path(id): Path<String>) -> Result<Json<CurlCommand>> {
    Ok(Json(CurlCommand { command: node.curl(&parse(&id)?).await? }))
}

fn parse(id: &str) -> Result<AttemptId> {
    id.parse().map_err(|error| ErrorKind::NotFound.because(error))
}
