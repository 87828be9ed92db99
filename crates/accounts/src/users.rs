//! Users, their tokens, and what an administrator can do to them.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use staple_catalog::checked_name;
use staple_error::{ErrorKind, Result};
use staple_store::{self as store, UserId};
use utoipa::ToSchema;

use crate::access::Accounts;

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
pub struct NewToken {
    pub id: String,
    /// It is shown this once.
    pub token: String,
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

impl Accounts {
    /// A token with no name is a browser's, and on a relay it expires.
    pub async fn issue_token(&self, name: Option<&str>) -> Result<NewToken> {
        let name = name.map(checked_name).transpose()?;
        let life = if name.is_none() { self.cluster.deployment.browser_token_life } else { None };
        let (id, token) = self.store.issue_token(name, life).await?;
        Ok(NewToken { id, token })
    }

    pub async fn set_admin(&self, id: &str, is_admin: bool) -> Result<User> {
        let user = self.dispensable(id).await?;
        self.store.set_admin(&user.id, is_admin).await?;
        tracing::info!(user = user.name, admin = is_admin, by = %self.store.user(), "user changed");
        Ok(store::User { is_admin, ..user }.into())
    }

    pub async fn remove_user(&self, id: &str) -> Result<()> {
        let user = self.dispensable(id).await?;
        self.store.delete_user(&user.id, self.cluster.id().await?).await?;
        tracing::info!(user = user.name, by = %self.store.user(), "user removed");
        Ok(())
    }

    pub(crate) async fn user(&self, id: &str) -> Result<store::User> {
        self.store
            .account(&id.into())
            .await?
            .ok_or_else(|| ErrorKind::NotFound.because("There is no such user."))
    }

    /// Any user but the first administrator, so that a relay is never left with nobody to run it.
    async fn dispensable(&self, id: &str) -> Result<store::User> {
        let why = "The first administrator can be neither demoted nor removed.";
        Some(self.user(id).await?)
            .filter(|user| user.id != UserId::owner())
            .ok_or_else(|| ErrorKind::Invalid.because(why))
    }
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Me {
    /// Null for a guest.
    #[schema(required)]
    pub user: Option<User>,
    pub relay: bool,
    /// The one session that a guest can read.
    #[schema(required)]
    pub shared_session: Option<String>,
    /// Revoking this token signs the caller out.
    #[schema(required)]
    pub token_id: Option<String>,
}
