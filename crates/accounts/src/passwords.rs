//! Signing in to a relay with a password, and changing one.

use std::net::IpAddr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use staple_cluster::Visitor;
use staple_error::{ErrorKind, Result};
use staple_store::UserId;
use utoipa::ToSchema;

use crate::access::Accounts;
use crate::hashing;
use crate::limits::Limiters;
use crate::users::NewToken;

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Credentials {
    pub name: String,
    pub password: String,
    /// What to call the token, which then never expires. Without it, it is a browser's.
    pub token_name: Option<String>,
}

#[derive(Deserialize, ToSchema)]
pub struct PasswordChange {
    /// It may be left out only by a user who has none yet.
    pub current_password: Option<String>,
    pub new_password: String,
}

/// What only a relay's accounts have.
#[derive(Clone)]
pub struct Passwords {
    pub accounts: Accounts,
    pub limits: Arc<Limiters>,
    /// The origin of the pages, which invitations link to.
    pub origin: String,
}

impl Passwords {
    pub fn for_visitor(&self, visitor: &Visitor) -> Self {
        Self { accounts: self.accounts.for_visitor(visitor), ..self.clone() }
    }

    pub(crate) fn as_user(&self, user: &UserId) -> Accounts {
        self.accounts.for_visitor(&self.accounts.cluster.visitor(user))
    }

    pub async fn sign_user_in(&self, given: Credentials, from: IpAddr) -> Result<NewToken> {
        let name = given.name.trim().to_lowercase();
        self.limits.admit_guess(Some(&name), from)?;
        let user = self.accounts.store.account_named(&name).await?;
        let hash = user.as_ref().and_then(|user| user.password_hash.clone());
        let is_right = hashing::verify(given.password, hash).await;
        let (Some(user), true) = (user, is_right) else {
            // The name is left out, since people do type their password there.
            tracing::info!(address = %from, "sign-in failed");
            return Err(ErrorKind::Unauthorized.because("That name and password do not match."));
        };
        self.limits.forgive_guess(Some(&name), from);
        tracing::info!(user = user.name, address = %from, "signed in");
        self.as_user(&user.id).issue_token(given.token_name.as_deref()).await
    }

    pub async fn change_password(
        &self,
        change: PasswordChange,
        kept_token: Option<&str>,
        from: IpAddr,
    ) -> Result<()> {
        let user = self.accounts.user(self.accounts.store.user().as_str()).await?;
        self.limits.admit_guess(Some(&user.name), from)?;
        let current = change.current_password.unwrap_or_default();
        if user.password_hash.is_some() && !hashing::verify(current, user.password_hash).await {
            return Err(ErrorKind::Invalid.because("That is not your current password."));
        }
        self.limits.forgive_guess(Some(&user.name), from);
        self.accounts
            .store
            .set_password(&hashing::hash(change.new_password).await?, kept_token)
            .await?;
        tracing::info!(user = user.name, "password changed");
        Ok(())
    }
}
