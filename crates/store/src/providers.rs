//! Model providers, with their keys sealed.

use secrecy::SecretString;
use sqlx::Row;

use crate::{OWNER, Result, Store, now_us};

#[derive(Clone, Debug)]
pub struct Provider {
    pub id: String,
    pub name: String,
    /// Its URL and its key, opaque to the store. Absent if they were sealed with another key.
    pub connection: Option<SecretString>,
}

impl Store {
    pub async fn providers(&self) -> Result<Vec<Provider>> {
        let query =
            sqlx::query("SELECT * FROM providers WHERE user_id = $1 ORDER BY created_at_us");
        let rows = query.bind(OWNER).fetch_all(&self.readers).await?;
        let provider = |row: &sqlx::sqlite::SqliteRow| {
            let id: String = row.try_get("id")?;
            let connection = self.sealer.open(&id, row.try_get("connection")?);
            Ok(Provider { name: row.try_get("name")?, id, connection })
        };
        rows.iter().map(provider).collect()
    }

    /// Adds it, or replaces the one with its id.
    pub async fn put_provider(
        &self,
        id: &str,
        name: &str,
        connection: &SecretString,
    ) -> Result<()> {
        let sql = "INSERT INTO providers (id, user_id, name, connection, created_at_us) VALUES \
                   ($1, $2, $3, $4, $5)
                   ON CONFLICT (id) DO UPDATE SET name = $3, connection = $4";
        let query = sqlx::query(sql).bind(id).bind(OWNER).bind(name);
        self.execute(query.bind(self.sealer.seal(id, connection)?).bind(now_us())).await
    }

    pub async fn delete_provider(&self, id: &str) -> Result<()> {
        self.execute(sqlx::query("DELETE FROM providers WHERE id = $1").bind(id)).await
    }
}
