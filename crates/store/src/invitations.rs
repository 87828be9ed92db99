//! Invitations to a relay. Each is good once: it makes an account, or resets a password.

use std::time::Duration;

use jiff::Timestamp;

use crate::database::Row;
use crate::tokens::hash;
use crate::{Error, Result, Store, Topic, UserId, after, now, random};

#[derive(Clone, Debug)]
pub struct Invitation {
    pub id: String,
    /// The account whose password the invitation sets. `None` if it makes a new account.
    pub user: Option<UserId>,
    pub is_admin: bool,
    pub note: Option<String>,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
}

pub struct NewInvitation<'a> {
    pub user: Option<&'a UserId>,
    pub is_admin: bool,
    pub note: Option<&'a str>,
    pub life: Duration,
}

impl Store {
    /// Makes an invitation, and gives it with its secret.
    pub async fn invite(&self, new: NewInvitation<'_>) -> Result<(Invitation, String)> {
        let secret = random::token();
        let mut write = self.write().await?;
        let text = "INSERT INTO invitations
                      (hash, id, user_id, invited_by, admin, note, created_at_us, expires_at_us)
                    VALUES ($1, $2, $3, $4, $5, $6, $7, $8) RETURNING *";
        let NewInvitation { user, is_admin, note, life } = new;
        let insert = sql!(
            text,
            hash(&secret),
            random::id(),
            user,
            &self.user,
            is_admin,
            note,
            now(),
            after(life)
        );
        let made = invitation(&insert.one(&mut write).await?)?;
        write.commit().await.map(|()| (made, secret))
    }

    pub async fn invitations(&self) -> Result<Vec<Invitation>> {
        let text = "SELECT * FROM invitations WHERE expires_at_us > $1 ORDER BY created_at_us DESC";
        sql!(text, now()).all(&self.database).await?.iter().map(invitation).collect()
    }

    pub async fn invitation(&self, secret: &str) -> Result<Option<Invitation>> {
        let text = "SELECT * FROM invitations WHERE hash = $1 AND expires_at_us > $2";
        let row = sql!(text, hash(secret), now()).optional(&self.database).await?;
        row.as_ref().map(invitation).transpose()
    }

    pub async fn withdraw_invitation(&self, id: &str) -> Result<bool> {
        Ok(self.execute(sql!("DELETE FROM invitations WHERE id = $1", id)).await? > 0)
    }

    /// Gives the account, unless the invitation is no longer good. A name that is taken leaves the
    /// invitation as it was.
    ///
    /// A reset keeps the account's name. It ends all that the old password could have been used to
    /// get: tokens, and with them open tunnels; apps' grants; and share links.
    pub async fn accept_invitation(
        &self,
        secret: &str,
        name: &str,
        password_hash: &str,
    ) -> Result<Option<UserId>> {
        let mut write = self.write().await?;
        let spend = "DELETE FROM invitations WHERE hash = $1 AND expires_at_us > $2 RETURNING *";
        let Some(row) = sql!(spend, hash(secret), now()).optional(&mut write).await? else {
            return Ok(None);
        };
        let Invitation { user, is_admin, .. } = invitation(&row)?;
        let id = user.unwrap_or_else(|| random::id().as_str().into());
        let has_password = "SELECT count(*) > 0 FROM users WHERE id = $1 AND password IS NOT NULL";
        let is_reset: bool = sql!(has_password, &id).one(&mut write).await?;
        let put = "INSERT INTO users (id, name, password, admin, created_at_us)
                   VALUES ($1, $2, $3, $4, $5)
                   ON CONFLICT (id) DO UPDATE
                   SET name = CASE WHEN $6 THEN users.name ELSE $2 END, password = $3";
        let put =
            sql!(put, &id, name, password_hash, is_admin, now(), is_reset).run(&mut write).await;
        put.map_err(|error| error.if_duplicate(Error::NameTaken))?;
        sql!("DELETE FROM invitations WHERE user_id = $1", &id).run(&mut write).await?;
        let tokens = "DELETE FROM tokens WHERE user_id = $1 AND (name IS NULL OR $2)";
        sql!(tokens, &id, is_reset).run(&mut write).await?;
        if is_reset {
            sql!("DELETE FROM grants WHERE user_id = $1", &id).run(&mut write).await?;
            let links = "UPDATE sessions SET share_hash = NULL WHERE user_id = $1";
            sql!(links, &id).run(&mut write).await?;
        }
        write.commit().await?;
        self.signal(Topic::Access(&id));
        Ok(Some(id))
    }
}

fn invitation(row: &Row) -> Result<Invitation> {
    Ok(Invitation {
        id: row.get("id")?,
        user: row.get("user_id")?,
        is_admin: row.get("admin")?,
        note: row.get("note")?,
        created_at: row.get("created_at_us")?,
        expires_at: row.get("expires_at_us")?,
    })
}
