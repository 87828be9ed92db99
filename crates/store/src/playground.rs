//! What the Playground keeps for an instance: its tools as last listed, and saved calls.

use jiff::Timestamp;

use crate::{InstanceId, Result, Store, now_us, random, rows, signed};

#[derive(Clone, Debug)]
pub struct SavedCall {
    pub id: String,
    pub name: String,
    pub tool: String,
    /// JSON text.
    pub params: String,
    pub created_at: Timestamp,
}

impl Store {
    /// The JSON text of the array, and when it was listed.
    pub async fn tool_list(&self, instance: &InstanceId) -> Result<Option<(String, Timestamp)>> {
        let query =
            sqlx::query_as("SELECT tools, refreshed_at_us FROM tool_lists WHERE instance_id = $1");
        let found = query.bind(instance.as_str()).fetch_optional(&self.readers).await?;
        found.map(|(tools, time)| Ok((tools, rows::time(time)?))).transpose()
    }

    /// `tools` is the JSON text of each.
    pub async fn set_tool_list(&self, instance: &InstanceId, tools: &[String]) -> Result<()> {
        let sql = "INSERT INTO tool_lists (instance_id, count, refreshed_at_us, tools) VALUES \
                   ($1, $2, $3, $4)
                   ON CONFLICT (instance_id) DO UPDATE SET count = $2, refreshed_at_us = \
                   $3, tools = $4";
        let query = sqlx::query(sql).bind(instance.as_str()).bind(signed(tools.len() as u64));
        self.execute(query.bind(now_us()).bind(format!("[{}]", tools.join(",")))).await
    }

    pub async fn saved_calls(&self, instance: &InstanceId) -> Result<Vec<SavedCall>> {
        let sql = "SELECT id, name, tool, params, created_at_us FROM saved_calls
                   WHERE instance_id = $1 ORDER BY tool, lower(name)";
        let found = sqlx::query_as(sql).bind(instance.as_str()).fetch_all(&self.readers).await?;
        let call = |(id, name, tool, params, time)| {
            Ok(SavedCall { id, name, tool, params, created_at: rows::time(time)? })
        };
        found.into_iter().map(call).collect()
    }

    /// It replaces one of the same tool that has the same name.
    pub async fn save_call(
        &self,
        instance: &InstanceId,
        tool: &str,
        name: &str,
        params: &str,
    ) -> Result<SavedCall> {
        let sql = "INSERT INTO saved_calls (id, instance_id, tool, name, params, created_at_us)
                   VALUES ($1, $2, $3, $4, $5, $6)
                   ON CONFLICT (instance_id, tool, name) DO UPDATE SET id = $1, params = $5, \
                   created_at_us = $6";
        let (id, now) = (random::id(), now_us());
        let query = sqlx::query(sql).bind(&id).bind(instance.as_str()).bind(tool).bind(name);
        self.execute(query.bind(params).bind(now)).await?;
        let (name, tool, params) = (name.into(), tool.into(), params.into());
        Ok(SavedCall { id, name, tool, params, created_at: rows::time(now)? })
    }

    pub async fn delete_saved_call(&self, instance: &InstanceId, id: &str) -> Result<()> {
        let query = sqlx::query("DELETE FROM saved_calls WHERE instance_id = $1 AND id = $2");
        self.execute(query.bind(instance.as_str()).bind(id)).await
    }
}
