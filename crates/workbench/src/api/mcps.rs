//! `/mcps`: the instances. Each route takes an instance's id or its slug.

use axum::Json;
use axum::extract::Path;
use http::StatusCode;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::ErrorBody;
use super::extract::{self, RawBody};
use crate::catalog::NewMcp;
use crate::sign_in::{SignInRedirect, SignInStart};
use crate::{ImportOutcome, ImportRequest, Mcp, McpChanges, Node, Result};

#[derive(Serialize, Deserialize, ToSchema)]
pub struct McpList {
    pub mcps: Vec<Mcp>,
}

/// List the instances.
#[utoipa::path(get, path = "/mcps", operation_id = "listMcps",
    responses((status = OK, body = McpList), (status = "default", body = ErrorBody)))]
pub async fn list(node: Node) -> Result<Json<McpList>> {
    Ok(Json(McpList { mcps: node.mcps().await? }))
}

/// Add an instance of a catalog server.
#[utoipa::path(post, path = "/mcps", operation_id = "createMcp", request_body = NewMcp,
    responses((status = OK, body = Mcp), (status = "default", body = ErrorBody)))]
pub async fn create(node: Node, body: RawBody) -> Result<Json<Mcp>> {
    node.add_mcp(extract::body(body)?).await.map(Json)
}

/// Read one instance.
#[utoipa::path(get, path = "/mcps/{id}", operation_id = "readMcp", params(("id" = String, Path)),
    responses((status = OK, body = Mcp), (status = "default", body = ErrorBody)))]
pub async fn read(node: Node, Path(id): Path<String>) -> Result<Json<Mcp>> {
    node.mcp(&id).await.map(Json)
}

/// Change an instance. Nodes that are in front of it take the change up before this answers.
#[utoipa::path(patch, path = "/mcps/{id}", operation_id = "changeMcp",
    params(("id" = String, Path)), request_body = McpChanges,
    responses((status = OK, body = Mcp), (status = "default", body = ErrorBody)))]
pub async fn change(node: Node, Path(id): Path<String>, body: RawBody) -> Result<Json<Mcp>> {
    node.change_mcp(&id, extract::body(body)?).await.map(Json)
}

/// Remove an instance. Its recordings stay.
#[utoipa::path(delete, path = "/mcps/{id}", operation_id = "deleteMcp",
    params(("id" = String, Path)),
    responses((status = NO_CONTENT), (status = "default", body = ErrorBody)))]
pub async fn delete(node: Node, Path(id): Path<String>) -> Result<StatusCode> {
    node.remove_mcp(&id, false).await.map(|_| StatusCode::NO_CONTENT)
}

/// Take in another program's server list. Nothing in it is run.
#[utoipa::path(post, path = "/mcps/import", operation_id = "importMcps",
    request_body = ImportRequest,
    responses((status = OK, body = ImportOutcome), (status = "default", body = ErrorBody)))]
pub async fn import(node: Node, body: RawBody) -> Result<Json<ImportOutcome>> {
    node.import_mcps(&extract::body(body)?).await.map(Json)
}

/// Begin an OAuth sign-in, and say where to send the user.
///
/// The instance's `sign_in` says how it ends.
#[utoipa::path(post, path = "/mcps/{id}/sign-in", operation_id = "signIn",
    params(("id" = String, Path)),
    responses((status = OK, body = SignInStart), (status = "default", body = ErrorBody)))]
pub async fn sign_in(node: Node, Path(id): Path<String>) -> Result<Json<SignInStart>> {
    super::see_through(async move { node.sign_in(&id).await }).await.map(Json)
}

/// On a relay, finish one of your own sign-ins with what its browser came back with.
///
/// The redirect URI sends a browser on to `/ui/signed-in`, which calls this.
#[utoipa::path(post, path = "/sign-ins/finish", operation_id = "finishSignIn",
    request_body = SignInRedirect,
    responses((status = NO_CONTENT), (status = "default", body = ErrorBody)))]
pub async fn finish_sign_in(node: Node, body: RawBody) -> Result<StatusCode> {
    let redirect = extract::body(body)?;
    super::see_through(async move { node.finish_sign_in(&redirect).await }).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Give up a sign-in that is waiting for the user. An earlier one goes on working.
#[utoipa::path(post, path = "/mcps/{id}/sign-in/cancel", operation_id = "cancelSignIn",
    params(("id" = String, Path)),
    responses((status = OK, body = Mcp), (status = "default", body = ErrorBody)))]
pub async fn cancel_sign_in(node: Node, Path(id): Path<String>) -> Result<Json<Mcp>> {
    super::see_through(async move { node.cancel_sign_in(&id).await }).await.map(Json)
}

/// Disconnect: forget the tokens, and revoke them where that is offered.
#[utoipa::path(delete, path = "/mcps/{id}/sign-in", operation_id = "signOut",
    params(("id" = String, Path)),
    responses((status = OK, body = Mcp), (status = "default", body = ErrorBody)))]
pub async fn sign_out(node: Node, Path(id): Path<String>) -> Result<Json<Mcp>> {
    super::see_through(async move { node.sign_out(&id).await }).await.map(Json)
}
