//! `/sessions`

use std::time::Duration;

use axum::Json;
use axum::extract::{Path, State};
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures_util::{StreamExt, stream};
use serde::{Deserialize, Serialize};
use staple_store::{Filter, Position};
use utoipa::{IntoParams, ToSchema};

use super::ErrorBody;
use super::extract::{self, RawQuery};
use crate::{AttemptPage, ErrorKind, Node, Result, Session, Update};

const DEFAULT_PAGE: usize = 200;
const MAX_PAGE: usize = 1_000;
/// A page that is further behind than this is better off reading the newest rows afresh.
const MAX_FEED_LAG: u64 = 10_000;
const KEEP_ALIVE: Duration = Duration::from_secs(15);

#[derive(Serialize, ToSchema)]
pub struct SessionList {
    sessions: Vec<Session>,
}

/// List the sessions, the one last written first.
#[utoipa::path(get, path = "/sessions", operation_id = "listSessions",
    responses((status = OK, body = SessionList), (status = "default", body = ErrorBody)))]
pub async fn list(State(node): State<Node>) -> Result<Json<SessionList>> {
    Ok(Json(SessionList { sessions: node.sessions().await? }))
}

/// Read one session.
#[utoipa::path(get, path = "/sessions/{id}", operation_id = "readSession", params(("id" = String, Path)),
    responses((status = OK, body = Session), (status = "default", body = ErrorBody)))]
pub async fn read(State(node): State<Node>, Path(id): Path<String>) -> Result<Json<Session>> {
    node.session(Some(&id)).await.map(Json)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct PageQuery {
    /// Only the rows that count as Problems.
    problems: Option<bool>,
    /// The rows just before this seq. With neither this nor `after`, the newest rows.
    before: Option<u64>,
    /// The rows just after this seq.
    after: Option<u64>,
    /// At most 1,000; 200 unless given.
    limit: Option<usize>,
}

/// Read a page of a session's rows.
#[utoipa::path(get, path = "/sessions/{id}/attempts", operation_id = "listAttempts",
    params(("id" = String, Path), PageQuery),
    responses((status = OK, body = AttemptPage), (status = "default", body = ErrorBody)))]
pub async fn attempts(
    State(node): State<Node>,
    Path(id): Path<String>,
    query: RawQuery<PageQuery>,
) -> Result<Json<AttemptPage>> {
    let PageQuery { problems, before, after, limit } = extract::query(query)?;
    let position = match (before, after) {
        (Some(_), Some(_)) => {
            return Err(ErrorKind::Invalid.because("Give `before` or `after`, not both."));
        }
        (None, Some(seq)) => Position::After(seq),
        (before, None) => Position::Before(before.unwrap_or(u64::MAX)),
    };
    let filter = if problems == Some(true) { Filter::Problems } else { Filter::Activity };
    node.page(&id, filter, position, limit.unwrap_or(DEFAULT_PAGE).clamp(1, MAX_PAGE))
        .await
        .map(Json)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct FeedQuery {
    /// The `cursor` of a page or of an earlier update. Without it, the feed begins at the start.
    after: Option<u64>,
}

/// Follow a session live.
///
/// Each event's data is one update. The first comes at once.
#[utoipa::path(get, path = "/sessions/{id}/feed", operation_id = "followSession",
    params(("id" = String, Path), FeedQuery),
    responses((status = OK, body = Update, content_type = "text/event-stream"), (status = "default", body = ErrorBody)))]
pub async fn feed(
    State(node): State<Node>,
    Path(id): Path<String>,
    query: RawQuery<FeedQuery>,
) -> Result<impl IntoResponse> {
    let cursor = extract::query(query)?.after.unwrap_or(0);
    let mut follower = node.follow(&id, cursor, Filter::Activity).lagging_at_most(MAX_FEED_LAG);
    let first = follower.now().await?;
    let rest = stream::unfold(follower, async |mut follower| {
        Some((follower.next().await.ok()?, follower))
    });
    let events = stream::iter([first]).chain(rest).map(|update| Event::default().json_data(update));
    Ok(Sse::new(events).keep_alive(KeepAlive::new().interval(KEEP_ALIVE)))
}
