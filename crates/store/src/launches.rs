//! How clients have started each wrapped command: its words, its folder and its environment.

use secrecy::{ExposeSecret, SecretString};

use crate::{InstanceId, Result, Store, now};

/// How many of an instance's launches are kept.
const KEPT: i64 = 200;

impl Store {
    /// Seals a launch, which is opaque to the store, as the instance's latest. Gives its id.
    pub async fn put_launch(&self, instance: &InstanceId, body: &SecretString) -> Result<String> {
        let id = self.keyed_hash("launch", body.expose_secret());
        let sealed = self.sealer.seal(&id, body)?;
        let mut write = self.write().await?;
        let put =
            "INSERT INTO launches (instance_id, id, body, started_at_us) VALUES ($1, $2, $3, $4)
                   ON CONFLICT (instance_id, id) DO UPDATE SET started_at_us = $4";
        sql!(put, instance, &id, sealed, now()).run(&mut write).await?;
        let oldest = "DELETE FROM launches WHERE instance_id = $1 AND id NOT IN
                      (SELECT id FROM launches WHERE instance_id = $1
                       ORDER BY started_at_us DESC LIMIT $2)";
        sql!(oldest, instance, KEPT).run(&mut write).await?;
        let text = "UPDATE instances SET is_wrapped = TRUE WHERE id = $1";
        sql!(text, instance).run(&mut write).await?;
        write.commit().await.map(|()| id)
    }

    /// The id and the body of the launch with this id, or of the latest launch if `id` is `None`.
    pub async fn launch(
        &self,
        instance: &InstanceId,
        id: Option<&str>,
    ) -> Result<Option<(String, SecretString)>> {
        let text = "SELECT id, body FROM launches WHERE instance_id = $1 AND id = coalesce($2, id)
                    ORDER BY started_at_us DESC LIMIT 1";
        let found: Option<(String, Vec<u8>)> =
            sql!(text, instance, id).optional(&self.database).await?;
        let Some((id, sealed)) = found else { return Ok(None) };
        let body = self.sealer.open(&id, &sealed).ok_or_else(|| self.sealer.cannot_open())?;
        Ok(Some((id, body)))
    }
}
