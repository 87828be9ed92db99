//! What the Playground keeps for an instance: its tools as last listed, and saved calls.

use jiff::Timestamp;

use crate::{InstanceId, Result, Store, now, random};

#[derive(Clone, Debug)]
pub struct SavedCall {
    pub id: String,
    pub name: String,
    pub tool: String,
    /// JSON text. It may hold a password, so it is stored sealed.
    pub params: String,
    pub created_at: Timestamp,
}

impl Store {
    /// The JSON array of an instance's tools, and when they were listed.
    pub async fn tool_list(&self, instance: &InstanceId) -> Result<Option<(String, Timestamp)>> {
        let text = "SELECT tools, refreshed_at_us FROM tool_lists WHERE instance_id = $1";
        sql!(text, instance).optional(&self.database).await
    }

    /// `tools` is the JSON text of each tool.
    pub async fn set_tool_list(&self, instance: &InstanceId, tools: &[String]) -> Result<()> {
        let text = "INSERT INTO tool_lists (instance_id, count, refreshed_at_us, tools)
                    VALUES ($1, $2, $3, $4)
                    ON CONFLICT (instance_id) DO UPDATE SET count = $2, refreshed_at_us = $3, tools = $4";
        let array = format!("[{}]", tools.join(","));
        self.execute(sql!(text, instance, tools.len(), now(), array)).await.map(drop)
    }

    pub async fn saved_calls(&self, instance: &InstanceId) -> Result<Vec<SavedCall>> {
        let text = "SELECT id, name, tool, params, created_at_us FROM saved_calls
                    WHERE instance_id = $1 ORDER BY tool, lower(name)";
        let call = |(id, name, tool, sealed, created_at)| {
            let params = self.sealer.open_text(instance.as_str(), sealed)?;
            Ok(SavedCall { id, name, tool, params, created_at })
        };
        sql!(text, instance).all(&self.database).await?.into_iter().map(call).collect()
    }

    /// Saves a call, in place of any saved call with the same tool and name.
    pub async fn save_call(
        &self,
        instance: &InstanceId,
        tool: &str,
        name: &str,
        params: &str,
    ) -> Result<SavedCall> {
        let text = "INSERT INTO saved_calls (id, instance_id, tool, name, params, created_at_us)
                    VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (instance_id, tool, name)
                    DO UPDATE SET id = $1, params = $5, created_at_us = $6";
        let id = random::id();
        let created_at = Timestamp::from_microsecond(now().as_microsecond()).unwrap_or_default();
        let sealed = self.sealer.seal_text(instance.as_str(), params)?;
        self.execute(sql!(text, &id, instance, tool, name, sealed, created_at)).await?;
        let [name, tool, params] = [name, tool, params].map(String::from);
        Ok(SavedCall { id, name, tool, params, created_at })
    }

    pub async fn delete_saved_call(&self, instance: &InstanceId, id: &str) -> Result<()> {
        let text = "DELETE FROM saved_calls WHERE instance_id = $1 AND id = $2";
        self.execute(sql!(text, instance, id)).await.map(drop)
    }
}
