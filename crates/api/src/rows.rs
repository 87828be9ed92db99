//! A session's rows: pages of them, and the live feed.

use std::time::Duration;

use axum::Json;
use axum::extract::Path;
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use staple_error::{ErrorBody, ErrorKind, Result};
use staple_history::{AttemptPage, Follower, History, Search, Update};
use staple_store::Position;
use utoipa::IntoParams;

use crate::extract::{self, RawQuery};

const DEFAULT_PAGE: usize = 200;
const MAX_PAGE: usize = 1_000;
/// A page that is further behind than this is better off reading the newest rows afresh.
const MAX_FEED_LAG: u64 = 10_000;
const KEEP_ALIVE: Duration = Duration::from_secs(15);

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Paging {
    /// The rows just before this seq. With neither this nor `after`, the newest rows.
    before: Option<u64>,
    /// The rows just after this seq.
    after: Option<u64>,
    /// At most 1,000; 200 unless given.
    limit: Option<usize>,
}

/// Read or search a session's rows, a page at a time.
#[utoipa::path(get, path = "/sessions/{id}/attempts", operation_id = "listAttempts",
    params(("id" = String, Path), Search, Paging),
    responses((status = OK, body = AttemptPage), (status = "default", body = ErrorBody)))]
pub async fn page(
    history: History,
    Path(id): Path<String>,
    search: RawQuery<Search>,
    paging: RawQuery<Paging>,
) -> Result<Json<AttemptPage>> {
    let query = extract::query(search)?.into_query()?;
    let Paging { before, after, limit } = extract::query(paging)?;
    let position = match (before, after) {
        (Some(_), Some(_)) => {
            return Err(ErrorKind::Invalid.because("Give `before` or `after`, not both."));
        }
        (None, Some(seq)) => Position::After(seq),
        (before, None) => Position::Before(before.unwrap_or(u64::MAX)),
    };
    history
        .page(&id, &query, position, limit.unwrap_or(DEFAULT_PAGE).clamp(1, MAX_PAGE))
        .await
        .map(Json)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Resumption {
    /// The `cursor` of a page or of an earlier update. Without it, the feed begins at the start.
    after: Option<u64>,
}

/// Follow a session live.
///
/// Each event's data is one update. The first comes at once.
#[utoipa::path(get, path = "/sessions/{id}/feed", operation_id = "followSession",
    params(("id" = String, Path), Search, Resumption),
    responses(
        (status = OK, body = Update, content_type = "text/event-stream"),
        (status = "default", body = ErrorBody),
    ))]
pub async fn feed(
    history: History,
    Path(id): Path<String>,
    search: RawQuery<Search>,
    resumption: RawQuery<Resumption>,
) -> Result<impl IntoResponse> {
    let query = extract::query(search)?.into_query()?;
    let cursor = extract::query(resumption)?.after;
    let mut follower =
        Follower::new(&history, &id, cursor.unwrap_or(0), query).lagging_at_most(MAX_FEED_LAG);
    let first = follower.now().await?;
    let rest = stream::unfold(follower, async |mut follower| {
        Some((follower.next().await.ok()?, follower))
    });
    let events = stream::iter([first]).chain(rest).map(|update| Event::default().json_data(update));
    Ok(Sse::new(events).keep_alive(KeepAlive::new().interval(KEEP_ALIVE)))
}
