//! A relay's users: who they are, and how they come and go. A laptop has only its owner.

mod access;
mod invitations;
mod passwords;

use std::net::IpAddr;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use staple_store::{self as store, UserId};
use utoipa::ToSchema;

pub use access::{Principal, bearer_in};
pub use invitations::{Invitation, InvitationTerms, Joining, Offer};

use crate::catalog::checked_name;
use crate::{ErrorKind, Node, Result};

const BROWSER_TOKEN_LIFE: Duration = Duration::from_secs(30 * 86_400);

#[derive(Serialize, Deserialize, ToSchema)]
pub struct User {
    pub id: String,
    pub name: String,
    pub admin: bool,
    pub has_password: bool,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Timestamp,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Credentials {
    pub name: String,
    pub password: String,
    /// What to call the token, which then never expires. Without it, it is a browser's.
    pub token_name: Option<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct NewToken {
    pub id: String,
    /// It is shown this once.
    pub token: String,
}

#[derive(Deserialize, ToSchema)]
pub struct PasswordChange {
    /// It may be left out only by a user who has none yet.
    pub current_password: Option<String>,
    pub new_password: String,
}

impl From<store::User> for User {
    fn from(store::User { id, name, password_hash, is_admin, created_at }: store::User) -> Self {
        Self {
            id: id.to_string(),
            name,
            admin: is_admin,
            has_password: password_hash.is_some(),
            created_at,
        }
    }
}

impl Node {
    pub(crate) async fn sign_user_in(&self, given: Credentials, from: IpAddr) -> Result<NewToken> {
        let name = given.name.trim().to_lowercase();
        self.require_relay()?.limits.admit_guess(Some(&name), from)?;
        let user = self.store.account_named(&name).await?;
        let hash = user.as_ref().and_then(|user| user.password_hash.clone());
        let is_right = passwords::verify(given.password, hash).await;
        let Some(user) = user.filter(|_| is_right) else {
            // The name is left out, since people do type their password there.
            tracing::info!(address = %from, "sign-in failed");
            return Err(ErrorKind::Unauthorized.because("That name and password do not match."));
        };
        self.require_relay()?.limits.forgive_guess(Some(&name), from);
        tracing::info!(user = user.name, address = %from, "signed in");
        self.as_user(&user.id).issue_token(given.token_name.as_deref()).await
    }

    /// One with no name is a browser's, and on a relay expires.
    pub(crate) async fn issue_token(&self, name: Option<&str>) -> Result<NewToken> {
        let name = name.map(checked_name).transpose()?;
        let life = (name.is_none() && self.relay().is_some()).then_some(BROWSER_TOKEN_LIFE);
        let (id, token) = self.store.issue_token(name, life).await?;
        Ok(NewToken { id, token })
    }

    pub(crate) async fn change_password(
        &self,
        change: PasswordChange,
        kept_token: Option<&str>,
        from: IpAddr,
    ) -> Result<()> {
        let user = self.user(self.store.user().as_str()).await?;
        self.require_relay()?.limits.admit_guess(Some(&user.name), from)?;
        let current = change.current_password.unwrap_or_default();
        if user.password_hash.is_some() && !passwords::verify(current, user.password_hash).await {
            return Err(ErrorKind::Invalid.because("That is not your current password."));
        }
        self.require_relay()?.limits.forgive_guess(Some(&user.name), from);
        self.store.set_password(&passwords::hash(change.new_password).await?, kept_token).await?;
        tracing::info!(user = user.name, "password changed");
        Ok(())
    }

    pub(crate) async fn set_admin(&self, id: &str, is_admin: bool) -> Result<User> {
        let user = self.dispensable(id).await?;
        self.store.set_admin(&user.id, is_admin).await?;
        tracing::info!(user = user.name, admin = is_admin, by = %self.store.user(), "user changed");
        Ok(store::User { is_admin, ..user }.into())
    }

    pub(crate) async fn remove_user(&self, id: &str) -> Result<()> {
        let user = self.dispensable(id).await?;
        self.store.delete_user(&user.id, self.id().await?).await?;
        tracing::info!(user = user.name, by = %self.store.user(), "user removed");
        Ok(())
    }

    async fn user(&self, id: &str) -> Result<store::User> {
        self.store
            .account(&id.into())
            .await?
            .ok_or_else(|| ErrorKind::NotFound.because("There is no such user."))
    }

    /// So that a relay is never left with nobody to run it.
    async fn dispensable(&self, id: &str) -> Result<store::User> {
        let why = "The first administrator can be neither demoted nor removed.";
        Some(self.user(id).await?)
            .filter(|user| user.id != UserId::owner())
            .ok_or_else(|| ErrorKind::Invalid.because(why))
    }
}
