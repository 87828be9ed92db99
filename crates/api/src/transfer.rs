//! Export and import. Both stream, so the limit on a request's body does not apply to an import.

use std::io::Seek;

use axum::Json;
use axum::body::Body;
use axum::extract::Path;
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use serde::Deserialize;
use staple_error::{Error, ErrorBody, ErrorKind, Result, detach_busy};
use staple_history::{Export, Format, History, Session};
use tokio::io::AsyncWriteExt;
use utoipa::IntoParams;

use crate::attempts::parse;
use crate::extract::{self, RawQuery};
use crate::services::Uploads;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ExportQuery {
    /// `jsonl`, the default, `har`, or `test` for a file that `staple check` runs.
    #[param(value_type = Option<String>)]
    format: Option<Format>,
}

/// Export a session.
#[utoipa::path(get, path = "/sessions/{id}/export", operation_id = "exportSession",
    params(("id" = String, Path), ExportQuery),
    responses(
        (status = OK, body = String, content_type = "application/octet-stream"),
        (status = "default", body = ErrorBody),
    ))]
pub async fn export(
    history: History,
    Path(id): Path<String>,
    query: RawQuery<ExportQuery>,
) -> Result<Response> {
    let format = extract::query(query)?.format.unwrap_or_default();
    let export = staple_history::export(&history, Some(&id), format).await?;
    let name = export.session().to_owned();
    Ok(download(export, &name, format))
}

/// Export one row with what a replay of it needs, and no other call.
#[utoipa::path(get, path = "/attempts/{id}/export", operation_id = "exportAttempt",
    params(("id" = String, Path), ExportQuery),
    responses(
        (status = OK, body = String, content_type = "application/octet-stream"),
        (status = "default", body = ErrorBody),
    ))]
pub async fn export_row(
    history: History,
    Path(id): Path<String>,
    query: RawQuery<ExportQuery>,
) -> Result<Response> {
    let format = extract::query(query)?.format.unwrap_or_default();
    let id = parse(&id)?;
    Ok(download(staple_history::export_row(&history, &id, format).await?, &id.to_string(), format))
}

fn download(export: Export, name: &str, format: Format) -> Response {
    let ending = if format == Format::Test { "test.json" } else { format.name() };
    let headers = [
        (CONTENT_TYPE, "application/octet-stream".to_owned()),
        (CONTENT_DISPOSITION, format!("attachment; filename=\"staple-{name}.{ending}\"")),
    ];
    let pieces = stream::try_unfold(export, async |mut export| {
        Ok::<_, Error>(export.next_piece().await?.map(|piece| (piece, export)))
    });
    (headers, Body::from_stream(pieces)).into_response()
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ImportQuery {
    /// What to call the file in an error.
    file_name: Option<String>,
}

/// Import an export as a new session, all or nothing.
#[utoipa::path(post, path = "/imports", operation_id = "importSession", params(ImportQuery),
    request_body(content = String, content_type = "application/octet-stream"),
    responses((status = OK, body = Session), (status = "default", body = ErrorBody)))]
pub async fn import(
    history: History,
    uploads: Uploads,
    query: RawQuery<ImportQuery>,
    body: Body,
) -> Result<Json<Session>> {
    let name = extract::query(query)?.file_name.unwrap_or_else(|| "The file".into());
    let file = spool(&uploads, body).await.map_err(|cause| {
        ErrorKind::Invalid.because(format!("{name} did not arrive whole: {cause}."))
    })?;
    detach_busy(async move { staple_history::import(&history, &name, file).await }).await.map(Json)
}

/// Takes in an upload as a file that has no name, and so is gone when it is closed.
async fn spool(uploads: &Uploads, body: Body) -> std::io::Result<std::fs::File> {
    let mut file = tokio::fs::File::from_std(tempfile::tempfile_in(&uploads.folder)?);
    let mut pieces = body.into_data_stream();
    let mut room = uploads.max_bytes;
    while let Some(piece) = pieces.next().await.transpose().map_err(std::io::Error::other)? {
        let too_large = || std::io::Error::other("it is larger than STAPLE_MAX_STORE_MIB");
        room = room.checked_sub(piece.len() as u64).ok_or_else(too_large)?;
        file.write_all(&piece).await?;
    }
    file.flush().await?;
    let mut file = file.into_std().await;
    file.rewind()?;
    Ok(file)
}
