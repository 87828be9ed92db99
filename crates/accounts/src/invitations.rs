//! Invitations: the only way to an account, and to a new password for one who has lost theirs.

use std::net::IpAddr;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use staple_catalog::checked_name;
use staple_error::{Error, ErrorKind, Result};
use staple_store::{self as store, NewInvitation, UserId};
use utoipa::ToSchema;

use crate::hashing;
use crate::passwords::Passwords;
use crate::users::NewToken;

const LIFE: Duration = Duration::from_secs(7 * 86_400);
const MAX_NAME_CHARS: usize = 64;

#[derive(Serialize, ToSchema)]
pub struct Invitation {
    pub id: String,
    /// The user whose password it sets, unless it makes a new one.
    #[schema(required)]
    pub user_id: Option<String>,
    pub admin: bool,
    #[schema(required)]
    pub note: Option<String>,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Timestamp,
    #[schema(value_type = String, format = DateTime)]
    pub expires_at: Timestamp,
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct InvitationTerms {
    pub admin: bool,
    /// Whom it is for, as a reminder.
    pub note: Option<String>,
    /// Makes it a password reset for this user.
    pub user_id: Option<String>,
}

/// What an invitation is for.
#[derive(Serialize, ToSchema)]
pub struct Offer {
    /// The name of the account, if that exists already.
    #[schema(required)]
    pub name: Option<String>,
    pub admin: bool,
    /// The account has a password already. It then keeps its name, whatever name is given.
    #[serde(rename = "reset")]
    pub is_reset: bool,
}

#[derive(Deserialize, ToSchema)]
pub struct Joining {
    pub invitation: String,
    pub name: String,
    pub password: String,
}

impl From<store::Invitation> for Invitation {
    fn from(
        store::Invitation { id, user, is_admin, note, created_at, expires_at }: store::Invitation,
    ) -> Self {
        Self {
            id,
            user_id: user.map(|user| user.to_string()),
            admin: is_admin,
            note,
            created_at,
            expires_at,
        }
    }
}

impl Passwords {
    /// Returns the invitation with its link.
    pub async fn invite(&self, terms: InvitationTerms) -> Result<(Invitation, String)> {
        let origin = &self.origin;
        let user = match &terms.user_id {
            Some(id) => Some(self.accounts.user(id).await?),
            None => None,
        };
        let new = NewInvitation {
            user: user.as_ref().map(|user| &user.id),
            is_admin: user.as_ref().map_or(terms.admin, |user| user.is_admin),
            note: terms
                .note
                .as_deref()
                .filter(|note| !note.is_empty())
                .map(checked_name)
                .transpose()?,
            life: LIFE,
        };
        let (invitation, secret) = self.accounts.store.invite(new).await?;
        tracing::info!(by = %self.accounts.store.user(), resets = terms.user_id, "invitation made");
        Ok((invitation.into(), format!("{origin}/ui/join#invitation={secret}")))
    }

    /// A link for the first administrator, until they have a password.
    pub async fn invite_owner(&self) -> Result<Option<String>> {
        let owner = UserId::owner();
        if self.accounts.user(owner.as_str()).await?.password_hash.is_some() {
            return Ok(None);
        }
        let terms =
            InvitationTerms { user_id: Some(owner.to_string()), ..InvitationTerms::default() };
        Ok(Some(self.invite(terms).await?.1))
    }

    pub async fn offer(&self, secret: &str, from: IpAddr) -> Result<Offer> {
        self.limits.admit_guess(None, from)?;
        let invitation = self.accounts.store.invitation(secret).await?.ok_or_else(spent)?;
        self.limits.forgive_guess(None, from);
        let user = match &invitation.user {
            Some(id) => Some(self.accounts.user(id.as_str()).await?),
            None => None,
        };
        Ok(Offer {
            is_reset: user.as_ref().is_some_and(|user| user.password_hash.is_some()),
            name: user.map(|user| user.name),
            admin: invitation.is_admin,
        })
    }

    pub async fn join(&self, joining: Joining, from: IpAddr) -> Result<NewToken> {
        let offer = self.offer(&joining.invitation, from).await?;
        let name = match offer.name {
            Some(name) if offer.is_reset => name,
            _ => joining.name,
        };
        let name = name.trim().to_lowercase();
        let is_plain = |character: char| character.is_alphanumeric() || "._-@+".contains(character);
        if !(1..=MAX_NAME_CHARS).contains(&name.chars().count()) || !name.chars().all(is_plain) {
            let why =
                format!("A name has up to {MAX_NAME_CHARS} letters, digits and any of . _ - @ +");
            return Err(ErrorKind::Invalid.because(why));
        }
        let hash = hashing::hash(joining.password).await?;
        let user = self
            .accounts
            .store
            .accept_invitation(&joining.invitation, &name, &hash)
            .await?
            .ok_or_else(spent)?;
        tracing::info!(user = name, address = %from, "invitation accepted");
        self.as_user(&user).issue_token(None).await
    }
}

fn spent() -> Error {
    ErrorKind::NotFound
        .because("This invitation has been used or withdrawn, or has expired. Ask for another.")
}
