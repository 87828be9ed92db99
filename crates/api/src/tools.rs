//! An instance's cached tools and saved calls. None of these routes reaches its server.

use axum::Json;
use axum::extract::Path;
use http::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use staple_calling::{Calling, ToolList, Violation};
use staple_catalog::Catalog;
use staple_error::{ErrorBody, Result};
use staple_workflows::{NewSavedCall, SavedCall, delete_saved_call, save_call, saved_calls};
use utoipa::ToSchema;

use crate::extract::{self, RawBody};

/// Read the tools as they were last fetched.
#[utoipa::path(get, path = "/mcps/{id}/tools", operation_id = "readMcpTools",
    params(("id" = String, Path)),
    responses((status = OK, body = ToolList), (status = "default", body = ErrorBody)))]
pub async fn cached(calling: Calling, Path(id): Path<String>) -> Result<Json<ToolList>> {
    calling.cached_tools(&id).await.map(Json)
}

#[derive(Deserialize, ToSchema)]
pub struct Arguments {
    #[schema(value_type = Option<Object>)]
    params: Option<Box<RawValue>>,
}

#[derive(Serialize, ToSchema)]
pub struct ViolationList {
    violations: Vec<Violation>,
    /// False if the tool is unknown, or its schema cannot be used.
    checked: bool,
}

/// Check arguments against a tool's cached schema.
#[utoipa::path(post, path = "/mcps/{id}/tools/{tool}/validate", operation_id = "validateArguments",
    params(("id" = String, Path), ("tool" = String, Path)), request_body = Arguments,
    responses((status = OK, body = ViolationList), (status = "default", body = ErrorBody)))]
pub async fn validate(
    calling: Calling,
    Path((id, tool)): Path<(String, String)>,
    body: RawBody,
) -> Result<Json<ViolationList>> {
    let Arguments { params } = extract::body(body)?;
    let tools = calling.cached_tools(&id).await?;
    let found = tools.violations(&tool, params.as_deref().map_or("{}", RawValue::get));
    Ok(Json(ViolationList { checked: found.is_some(), violations: found.unwrap_or_default() }))
}

#[derive(Serialize, ToSchema)]
pub struct SavedCallList {
    saved_calls: Vec<SavedCall>,
}

/// List an instance's saved calls.
#[utoipa::path(get, path = "/mcps/{id}/saved-calls", operation_id = "listSavedCalls",
    params(("id" = String, Path)),
    responses((status = OK, body = SavedCallList), (status = "default", body = ErrorBody)))]
pub async fn saved(catalog: Catalog, Path(id): Path<String>) -> Result<Json<SavedCallList>> {
    Ok(Json(SavedCallList { saved_calls: saved_calls(&catalog, &id).await? }))
}

/// Save a call. It replaces one of the same tool that has the same name.
#[utoipa::path(post, path = "/mcps/{id}/saved-calls", operation_id = "saveCall",
    params(("id" = String, Path)), request_body = NewSavedCall,
    responses((status = OK, body = SavedCall), (status = "default", body = ErrorBody)))]
pub async fn save(
    catalog: Catalog,
    Path(id): Path<String>,
    body: RawBody,
) -> Result<Json<SavedCall>> {
    save_call(&catalog, &id, extract::body(body)?).await.map(Json)
}

/// Delete a saved call.
#[utoipa::path(delete, path = "/mcps/{id}/saved-calls/{saved}", operation_id = "deleteSavedCall",
    params(("id" = String, Path), ("saved" = String, Path)),
    responses((status = NO_CONTENT), (status = "default", body = ErrorBody)))]
pub async fn delete_saved(
    catalog: Catalog,
    Path((id, saved)): Path<(String, String)>,
) -> Result<StatusCode> {
    delete_saved_call(&catalog, &id, &saved).await.map(|()| StatusCode::NO_CONTENT)
}
