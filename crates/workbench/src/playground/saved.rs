//! Calls that the user has named and kept.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use staple_protocol::Json;
use utoipa::ToSchema;

use crate::catalog::checked_name;
use crate::{ErrorKind, Node, Result};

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

impl Node {
    pub async fn saved_calls(&self, instance: &str) -> Result<Vec<SavedCall>> {
        let saved = self.store.saved_calls(&self.instance(instance).await?.id).await?;
        Ok(saved.into_iter().map(Into::into).collect())
    }

    pub async fn save_call(
        &self,
        instance: &str,
        NewSavedCall { name, tool, params }: NewSavedCall,
    ) -> Result<SavedCall> {
        if tool.is_empty() || !Json::parse(params.as_bytes()).is_some_and(Json::is_object) {
            return Err(ErrorKind::Invalid
                .because("A saved call has a tool, and a JSON object as its params."));
        }
        let instance = self.instance(instance).await?.id;
        Ok(self.store.save_call(&instance, &tool, checked_name(&name)?, &params).await?.into())
    }

    pub async fn delete_saved_call(&self, instance: &str, id: &str) -> Result<()> {
        Ok(self.store.delete_saved_call(&self.instance(instance).await?.id, id).await?)
    }
}
