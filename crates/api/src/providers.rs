//! `/providers`

use axum::Json;
use axum::extract::Path;
use http::StatusCode;
use serde::Serialize;
use staple_chat::{PRESETS, Preset};
use staple_conversations::{Provider, ProviderChanges, Providers};
use staple_error::{ErrorBody, Result};
use utoipa::ToSchema;

use crate::extract::{self, RawBody};

#[derive(Serialize, ToSchema)]
pub struct ProviderList {
    providers: Vec<Provider>,
    presets: Vec<Preset>,
}

/// List the model providers, and the presets to add one from. No key is ever returned.
#[utoipa::path(get, path = "/providers", operation_id = "listProviders",
    responses((status = OK, body = ProviderList), (status = "default", body = ErrorBody)))]
pub async fn list(providers: Providers) -> Result<Json<ProviderList>> {
    Ok(Json(ProviderList { providers: providers.providers().await?, presets: PRESETS.into() }))
}

/// Add a provider.
#[utoipa::path(post, path = "/providers", operation_id = "createProvider",
    request_body = ProviderChanges,
    responses((status = OK, body = Provider), (status = "default", body = ErrorBody)))]
pub async fn create(providers: Providers, body: RawBody) -> Result<Json<Provider>> {
    providers.add_provider(extract::body(body)?).await.map(Json)
}

/// Change a stored provider.
#[utoipa::path(patch, path = "/providers/{id}", operation_id = "changeProvider",
    params(("id" = String, Path)), request_body = ProviderChanges,
    responses((status = OK, body = Provider), (status = "default", body = ErrorBody)))]
pub async fn change(
    providers: Providers,
    Path(id): Path<String>,
    body: RawBody,
) -> Result<Json<Provider>> {
    providers.change_provider(&id, extract::body(body)?).await.map(Json)
}

/// Remove a stored provider, and its key.
#[utoipa::path(delete, path = "/providers/{id}", operation_id = "deleteProvider",
    params(("id" = String, Path)),
    responses((status = NO_CONTENT), (status = "default", body = ErrorBody)))]
pub async fn delete(providers: Providers, Path(id): Path<String>) -> Result<StatusCode> {
    providers.remove_provider(&id).await.map(|()| StatusCode::NO_CONTENT)
}

#[derive(Serialize, ToSchema)]
pub struct ModelList {
    models: Vec<String>,
}

/// Ask a provider for its models, which also tests the connection.
#[utoipa::path(get, path = "/providers/{id}/models", operation_id = "listModels",
    params(("id" = String, Path)),
    responses((status = OK, body = ModelList), (status = "default", body = ErrorBody)))]
pub async fn models(providers: Providers, Path(id): Path<String>) -> Result<Json<ModelList>> {
    Ok(Json(ModelList { models: providers.models(&id).await? }))
}
