//! Bearer tokens: those that this store accepts, of which only hashes are kept, and those that this
//! machine presents to relays.

use std::time::Duration;

use jiff::Timestamp;
use secrecy::SecretString;
use sha2::{Digest, Sha256};

use crate::database::Row;
use crate::users::user;
use crate::{Result, Store, Topic, User, after, now, random};

#[derive(Clone, Debug)]
pub struct Token {
    pub id: String,
    /// The name that the user gave the token. `None` for a browser's token.
    pub name: Option<String>,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
}

impl Store {
    /// Makes a token for the user, and gives its id and the token itself.
    pub async fn issue_token(
        &self,
        name: Option<&str>,
        life: Option<Duration>,
    ) -> Result<(String, String)> {
        let id = random::id();
        let token = random::token();
        let text = "INSERT INTO tokens (hash, id, user_id, name, created_at_us, expires_at_us)
                    VALUES ($1, $2, $3, $4, $5, $6)";
        self.execute(sql!(text, hash(&token), &id, &self.user, name, now(), life.map(after)))
            .await?;
        Ok((id, token))
    }

    /// The user whom a token belongs to, and the token's id.
    pub async fn bearer_of(&self, token: &str) -> Result<Option<(User, String)>> {
        let text =
            "SELECT users.*, tokens.id AS token_id FROM tokens JOIN users ON users.id = user_id
                    WHERE hash = $1 AND (expires_at_us IS NULL OR expires_at_us > $2)";
        let row = sql!(text, hash(token), now()).optional::<Row>(&self.database).await?;
        row.map(|row| Ok((user(&row)?, row.get("token_id")?))).transpose()
    }

    pub async fn tokens(&self) -> Result<Vec<Token>> {
        let text = "SELECT id, name, created_at_us, expires_at_us FROM tokens
                    WHERE user_id = $1 AND (expires_at_us IS NULL OR expires_at_us > $2)
                    ORDER BY created_at_us DESC";
        let rows = sql!(text, &self.user, now()).all(&self.database).await?.into_iter();
        Ok(rows
            .map(|(id, name, created_at, expires_at)| Token { id, name, created_at, expires_at })
            .collect())
    }

    pub async fn revoke_token(&self, id: &str) -> Result<bool> {
        let text = "DELETE FROM tokens WHERE user_id = $1 AND id = $2";
        let was_there = self.execute(sql!(text, &self.user, id)).await? > 0;
        self.signal(Topic::Access(&self.user));
        Ok(was_there)
    }

    /// Forgets tokens, invitations, requests and registrations that can no longer be used.
    pub async fn forget_expired(&self) -> Result<()> {
        let mut write = self.write().await?;
        for table in ["tokens", "invitations", "access_requests", "grant_tokens"] {
            let text = format!("DELETE FROM {table} WHERE expires_at_us < $1");
            sql!(text, now()).run(&mut write).await?;
        }
        let dead = "DELETE FROM grants WHERE id NOT IN (SELECT grant_id FROM grant_tokens)
                    OR id NOT IN (SELECT grant_id FROM granted_instances)";
        sql!(dead).run(&mut write).await?;
        let yesterday = now().as_microsecond() - 86_400_000_000;
        let unused = "DELETE FROM apps WHERE NOT is_approved AND created_at_us < $1";
        sql!(unused, yesterday).run(&mut write).await?;
        write.commit().await
    }

    pub async fn login(&self, relay: &str) -> Result<Option<SecretString>> {
        let sealed = sql!("SELECT token FROM logins WHERE relay = $1", relay);
        let sealed: Option<Vec<u8>> = sealed.optional(&self.database).await?;
        Ok(sealed.and_then(|sealed| self.sealer.open(relay, &sealed)))
    }

    pub async fn set_login(&self, relay: &str, token: Option<&SecretString>) -> Result<()> {
        let put = "INSERT INTO logins VALUES ($1, $2) ON CONFLICT (relay) DO UPDATE SET token = $2";
        let change = match token {
            Some(token) => sql!(put, relay, self.sealer.seal(relay, token)?),
            None => sql!("DELETE FROM logins WHERE relay = $1", relay),
        };
        self.execute(change).await.map(drop)
    }
}

/// A token is random and long, so a quick hash is enough.
pub fn hash(token: &str) -> Vec<u8> {
    Sha256::digest(token).to_vec()
}
