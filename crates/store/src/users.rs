//! Accounts. A password's hash is opaque to the store.

use jiff::Timestamp;

use crate::database::Row;
use crate::{NodeId, Result, SessionKey, Store, Topic, UserId};

#[derive(Clone, Debug)]
pub struct User {
    pub id: UserId,
    pub name: String,
    pub password_hash: Option<String>,
    pub is_admin: bool,
    pub created_at: Timestamp,
}

impl Store {
    pub async fn users(&self) -> Result<Vec<User>> {
        let rows: Vec<Row> = sql!("SELECT * FROM users ORDER BY name").all(&self.database).await?;
        rows.iter().map(user).collect()
    }

    pub async fn account(&self, id: &UserId) -> Result<Option<User>> {
        let row = sql!("SELECT * FROM users WHERE id = $1", id).optional(&self.database).await?;
        row.as_ref().map(user).transpose()
    }

    pub async fn account_named(&self, name: &str) -> Result<Option<User>> {
        let row =
            sql!("SELECT * FROM users WHERE name = $1", name).optional(&self.database).await?;
        row.as_ref().map(user).transpose()
    }

    /// Someone who is no longer an administrator loses the invitations that they made.
    pub async fn set_admin(&self, id: &UserId, is_admin: bool) -> Result<()> {
        let mut write = self.write().await?;
        sql!("UPDATE users SET admin = $2 WHERE id = $1", id, is_admin).run(&mut write).await?;
        let made = "DELETE FROM invitations WHERE invited_by = $1 AND NOT $2";
        sql!(made, id, is_admin).run(&mut write).await?;
        write.commit().await
    }

    /// Signs out every browser of the user's but the one whose token has this id, and ends the
    /// links that would reset the password.
    pub async fn set_password(&self, hash: &str, kept_token: Option<&str>) -> Result<()> {
        let mut write = self.write().await?;
        let text = "UPDATE users SET password = $2 WHERE id = $1";
        sql!(text, &self.user, hash).run(&mut write).await?;
        let others = "DELETE FROM tokens WHERE user_id = $1 AND name IS NULL AND id <> $2";
        sql!(others, &self.user, kept_token.unwrap_or_default()).run(&mut write).await?;
        sql!("DELETE FROM invitations WHERE user_id = $1", &self.user).run(&mut write).await?;
        write.commit().await?;
        self.signal(Topic::Access(&self.user));
        Ok(())
    }

    /// Deletes an account and all that it owns at once, and its recordings a slice at a time.
    pub async fn delete_user(&self, id: &UserId, node: &NodeId) -> Result<()> {
        let mut write = self.as_user(id).write().await?;
        let hide = "UPDATE sessions SET hidden_by = $2 WHERE user_id = $1 RETURNING key";
        let sessions: Vec<SessionKey> = sql!(hide, id, node).all(&mut write).await?;
        sql!("DELETE FROM users WHERE id = $1", id).run(&mut write).await?;
        write.commit().await?;
        self.signal(Topic::Access(id));
        for session in sessions {
            self.remove_session(session).await?;
        }
        Ok(())
    }
}

pub fn user(row: &Row) -> Result<User> {
    Ok(User {
        id: row.get("id")?,
        name: row.get("name")?,
        password_hash: row.get("password")?,
        is_admin: row.get("admin")?,
        created_at: row.get("created_at_us")?,
    })
}
