//! Bearer tokens for the API. Only their hashes are kept.

use sha2::{Digest, Sha256};

use crate::{OWNER, Result, Store, now_us, random};

impl Store {
    pub async fn issue_token(&self) -> Result<String> {
        let token = random::token();
        let query =
            sqlx::query("INSERT INTO tokens (hash, user_id, created_at_us) VALUES ($1, $2, $3)");
        self.execute(query.bind(Sha256::digest(&token).to_vec()).bind(OWNER).bind(now_us()))
            .await?;
        Ok(token)
    }

    pub async fn accepts_token(&self, token: &str) -> Result<bool> {
        let query = sqlx::query("SELECT 1 FROM tokens WHERE hash = $1");
        let found =
            query.bind(Sha256::digest(token).to_vec()).fetch_optional(&self.readers).await?;
        Ok(found.is_some())
    }
}
