//! Who is calling, and for how long that stays true.

use std::time::Duration;

use http::HeaderMap;
use http::header::AUTHORIZATION;
use secrecy::{ExposeSecret, SecretString};
use staple_store::{Session, Topic, User, UserId};
use subtle::ConstantTimeEq;

use crate::{Node, Result};

/// A relay's nodes tell each other of a revocation, and so look for themselves only for what has
/// expired. A laptop's processes do not.
const RELAY_RECHECK: Duration = Duration::from_secs(30);
const LAPTOP_RECHECK: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub enum Principal {
    User {
        user: User,
        /// Absent for a token that is not stored.
        token_id: Option<String>,
    },
    /// Someone with a session's read-only link.
    Guest(Session),
}

pub fn bearer_in(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

impl Node {
    pub(crate) async fn principal(&self, token: &str) -> Result<Option<Principal>> {
        let is = |known: &SecretString| {
            bool::from(known.expose_secret().as_bytes().ct_eq(token.as_bytes()))
        };
        let is_sign_in_code = self.relay().is_none() && is(&self.token);
        if is_sign_in_code || self.settings.owner_token.as_ref().is_some_and(is) {
            return self.principal_for(&UserId::owner()).await;
        }
        Ok(match self.store.bearer_of(token).await? {
            Some((user, id)) => Some(Principal::User { user, token_id: Some(id) }),
            None => self.store.shared_by(token).await?.map(Principal::Guest),
        })
    }

    pub(crate) async fn principal_for(&self, user: &UserId) -> Result<Option<Principal>> {
        Ok(self.store.account(user).await?.map(|user| Principal::User { user, token_id: None }))
    }

    /// Resolves once `holds` finds that something of this user's no longer does. While the store
    /// fails, it is taken to hold still.
    pub(crate) async fn until_lapsed<F: Future<Output = Result<bool>>>(
        self,
        holds: impl Fn(Node) -> F,
    ) {
        let mut changed = self.store.watch(Topic::Access(self.store.user()));
        let rest = if self.relay().is_some() { RELAY_RECHECK } else { LAPTOP_RECHECK };
        while self.store.is_away() || holds(self.clone()).await.unwrap_or(true) {
            tokio::time::timeout(rest, changed.changed()).await.ok();
        }
    }

    /// Resolves once a token of this user's, or of a guest of theirs, opens nothing.
    pub(crate) fn until_revoked(&self, token: String) -> impl Future<Output = ()> + use<> {
        self.clone().until_lapsed(move |node| {
            let token = token.clone();
            async move { Ok(node.principal(&token).await?.is_some()) }
        })
    }
}
