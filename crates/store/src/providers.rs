//! Model providers, with their keys sealed. Every user shares those that a relay has listed,
//! and the rest are the owner's.

use secrecy::SecretString;

use crate::{Result, Store, now};

#[derive(Clone, Debug)]
pub struct Provider {
    pub id: String,
    pub name: String,
    /// The provider's URL and API key, opaque to the store. Absent if another key sealed them.
    pub connection: Option<SecretString>,
}

impl Store {
    pub async fn providers(&self) -> Result<Vec<Provider>> {
        let text = "SELECT id, name, connection FROM providers WHERE is_listed OR $1 = 'owner'
                    ORDER BY created_at_us";
        let provider = |(id, name, sealed): (String, _, Vec<u8>)| Provider {
            connection: self.sealer.open(&id, &sealed),
            id,
            name,
        };
        Ok(sql!(text, &self.user).all(&self.database).await?.into_iter().map(provider).collect())
    }

    /// Adds a provider, or replaces the provider with this id.
    pub async fn put_provider(
        &self,
        id: &str,
        name: &str,
        connection: &SecretString,
        is_listed: bool,
    ) -> Result<()> {
        let text = "INSERT INTO providers (id, name, connection, is_listed, created_at_us)
                    VALUES ($1, $2, $3, $4, $5)
                    ON CONFLICT (id) DO UPDATE SET name = $2, connection = $3";
        let sealed = self.sealer.seal(id, connection)?;
        self.execute(sql!(text, id, name, sealed, is_listed, now())).await.map(drop)
    }

    pub async fn delete_provider(&self, id: &str) -> Result<()> {
        self.execute(sql!("DELETE FROM providers WHERE id = $1", id)).await.map(drop)
    }
}
