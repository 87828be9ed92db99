//! Calls that the user has named and kept.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use staple_catalog::{Catalog, checked_name};
use staple_error::{ErrorKind, Result};
use staple_protocol::Json;
use utoipa::ToSchema;

#[derive(Serialize, ToSchema)]
pub struct SavedCall {
    id: String,
    name: String,
    tool: String,
    /// JSON text, so that it stays exact.
    params: String,
    #[schema(value_type = String, format = DateTime)]
    created_at: Timestamp,
}

#[derive(Deserialize, ToSchema)]
pub struct NewSavedCall {
    name: String,
    tool: String,
    /// The JSON text of an object.
    params: String,
}

impl From<staple_store::SavedCall> for SavedCall {
    fn from(
        staple_store::SavedCall { id, name, tool, params, created_at }: staple_store::SavedCall,
    ) -> Self {
        Self { id, name, tool, params, created_at }
    }
}

pub async fn saved_calls(catalog: &Catalog, instance: &str) -> Result<Vec<SavedCall>> {
    let saved = catalog.store.saved_calls(&catalog.instance(instance).await?.id).await?;
    Ok(saved.into_iter().map(Into::into).collect())
}

pub async fn save_call(
    catalog: &Catalog,
    instance: &str,
    NewSavedCall { name, tool, params }: NewSavedCall,
) -> Result<SavedCall> {
    if tool.is_empty() || !Json::parse(params.as_bytes()).is_some_and(Json::is_object) {
        return Err(
            ErrorKind::Invalid.because("A saved call has a tool, and a JSON object as its params.")
        );
    }
    let instance = catalog.instance(instance).await?.id;
    Ok(catalog.store.save_call(&instance, &tool, checked_name(&name)?, &params).await?.into())
}

pub async fn delete_saved_call(catalog: &Catalog, instance: &str, id: &str) -> Result<()> {
    Ok(catalog.store.delete_saved_call(&catalog.instance(instance).await?.id, id).await?)
}
