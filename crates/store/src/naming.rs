//! What an instance is called when its user has not named it, and whether lists show it.

use crate::{InstanceId, Result, Store};

impl Store {
    /// Notes what an instance's server calls itself. The sessions that were named after the instance,
    /// and that the user has not renamed, follow.
    pub async fn set_own_name(&self, id: &InstanceId, name: &str) -> Result<()> {
        let mut write = self.database.write(None).await?;
        let text = "UPDATE sessions SET name = $2 WHERE instance_id = $1 AND name = (
            SELECT coalesce(own_name, slug) FROM instances
            WHERE id = $1 AND name IS NULL AND given_name IS NULL)";
        sql!(text, id, name).run(&mut write).await?;
        sql!("UPDATE instances SET own_name = $2 WHERE id = $1", id, name).run(&mut write).await?;
        write.commit().await
    }

    /// The name that [`Self::set_own_name`] was last given.
    pub async fn own_name(&self, id: &InstanceId) -> Result<Option<String>> {
        let text = "SELECT own_name FROM instances WHERE id = $1";
        Ok(sql!(text, id).optional(&self.database).await?.flatten())
    }

    pub async fn set_listed(&self, id: &InstanceId, is_listed: bool) -> Result<()> {
        let text = "UPDATE instances SET is_unlisted = $2 WHERE id = $1";
        self.execute(sql!(text, id, !is_listed)).await.map(drop)
    }
}
