//! Apps that have registered, and their requests for access. Their JSON is opaque to the store.

use std::time::Duration;

use jiff::Timestamp;

use crate::tokens::hash;
use crate::{Result, Store, after, now, random};

impl Store {
    /// Gives the app's client id.
    pub async fn register_app(&self, metadata: &str, secret: Option<&str>) -> Result<String> {
        let id = random::text(24);
        let text = "INSERT INTO apps (client_id, secret_hash, metadata, created_at_us)
                    VALUES ($1, $2, $3, $4)";
        self.execute(sql!(text, &id, secret.map(hash), metadata, now())).await.map(|_| id)
    }

    pub async fn app(&self, client_id: &str) -> Result<Option<String>> {
        let text = "SELECT metadata FROM apps WHERE client_id = $1";
        sql!(text, client_id).optional(&self.database).await
    }

    /// Whether an app is registered, and either has no secret or has this one.
    pub async fn admits_app(&self, client_id: &str, secret: Option<&str>) -> Result<bool> {
        let text = "SELECT count(*) > 0 FROM apps
                    WHERE client_id = $1 AND (secret_hash IS NULL OR secret_hash = $2)";
        sql!(text, client_id, secret.map(hash)).one(&self.database).await
    }

    /// Gives the request's id.
    pub async fn add_access_request(&self, body: &str, life: Duration) -> Result<String> {
        let id = random::token();
        let text = "INSERT INTO access_requests VALUES ($1, $2, $3)";
        self.execute(sql!(text, &id, body, after(life))).await.map(|_| id)
    }

    /// An open request's JSON, and when the request expires.
    pub async fn access_request(&self, id: &str) -> Result<Option<(String, Timestamp)>> {
        let text = "SELECT body, expires_at_us FROM access_requests
                    WHERE id = $1 AND expires_at_us > $2";
        sql!(text, id, now()).optional(&self.database).await
    }

    /// Says whether the request was open. If several callers try at once, only one is told so.
    pub async fn close_access_request(&self, id: &str) -> Result<bool> {
        let text = "DELETE FROM access_requests WHERE id = $1 AND expires_at_us > $2";
        Ok(self.execute(sql!(text, id, now())).await? > 0)
    }
}
