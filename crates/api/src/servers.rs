//! `/servers`

use axum::Json;
use axum::extract::Path;
use http::StatusCode;
use serde::Serialize;
use staple_catalog::{Catalog, Server, ServerChanges};
use staple_error::{ErrorBody, Result};
use utoipa::ToSchema;

use crate::extract::{self, RawBody};

#[derive(Serialize, ToSchema)]
pub struct ServerList {
    servers: Vec<Server>,
}

/// List the catalog.
#[utoipa::path(get, path = "/servers", operation_id = "listServers",
    responses((status = OK, body = ServerList), (status = "default", body = ErrorBody)))]
pub async fn list(catalog: Catalog) -> Result<Json<ServerList>> {
    Ok(Json(ServerList { servers: catalog.servers().await? }))
}

/// Add a server, or find the one that has this URL or command already.
#[utoipa::path(post, path = "/servers", operation_id = "createServer", request_body = ServerChanges,
    responses((status = OK, body = Server), (status = "default", body = ErrorBody)))]
pub async fn create(catalog: Catalog, body: RawBody) -> Result<Json<Server>> {
    catalog.add_server(extract::body(body)?).await.map(Json)
}

/// Change a server.
///
/// A new URL or command signs its instances out. One with another origin, or another program, also
/// takes their headers and variables away.
#[utoipa::path(patch, path = "/servers/{id}", operation_id = "changeServer",
    params(("id" = String, Path)), request_body = ServerChanges,
    responses((status = OK, body = Server), (status = "default", body = ErrorBody)))]
pub async fn change(
    catalog: Catalog,
    Path(id): Path<String>,
    body: RawBody,
) -> Result<Json<Server>> {
    catalog.change_server(&id, extract::body(body)?).await.map(Json)
}

/// Remove a server with its instances. Their recordings stay.
#[utoipa::path(delete, path = "/servers/{id}", operation_id = "deleteServer",
    params(("id" = String, Path)),
    responses((status = NO_CONTENT), (status = "default", body = ErrorBody)))]
pub async fn delete(catalog: Catalog, Path(id): Path<String>) -> Result<StatusCode> {
    catalog.remove_server(&id).await.map(|()| StatusCode::NO_CONTENT)
}
