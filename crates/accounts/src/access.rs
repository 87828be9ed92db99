//! Who is calling, and for how long that stays true.

use http::HeaderMap;
use http::header::AUTHORIZATION;
use secrecy::{ExposeSecret, SecretString};
use staple_cluster::{Cluster, Visitor};
use staple_error::Result;
use staple_store::{Session, Store, User, UserId};
use subtle::ConstantTimeEq;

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

#[derive(Clone)]
pub struct Accounts {
    pub store: Store,
    pub(crate) cluster: Cluster,
    /// A token of the owner's choosing that this node accepts.
    owner_token: Option<SecretString>,
}

impl Accounts {
    pub fn new(cluster: Cluster, owner_token: Option<SecretString>) -> Self {
        Self { store: cluster.store.clone(), cluster, owner_token }
    }

    pub fn for_visitor(&self, visitor: &Visitor) -> Self {
        Self::new(self.cluster.for_visitor(visitor), self.owner_token.clone())
    }

    pub async fn principal(&self, token: &str) -> Result<Option<Principal>> {
        let is = |known: &SecretString| {
            bool::from(known.expose_secret().as_bytes().ct_eq(token.as_bytes()))
        };
        let is_sign_in_code =
            self.cluster.deployment.accepts_sign_in_code && is(self.cluster.token());
        if is_sign_in_code || self.owner_token.as_ref().is_some_and(is) {
            return self.principal_for(&UserId::owner()).await;
        }
        Ok(match self.store.bearer_of(token).await? {
            Some((user, id)) => Some(Principal::User { user, token_id: Some(id) }),
            None => self.store.shared_by(token).await?.map(Principal::Guest),
        })
    }

    pub async fn principal_for(&self, user: &UserId) -> Result<Option<Principal>> {
        Ok(self.store.account(user).await?.map(|user| Principal::User { user, token_id: None }))
    }

    /// Resolves once a token of this user's, or of a guest of theirs, opens nothing.
    pub fn until_revoked(&self, token: String) -> impl Future<Output = ()> + use<> {
        let accounts = self.clone();
        async move {
            let is_valid = || async { Ok(accounts.principal(&token).await?.is_some()) };
            accounts.cluster.until_lapsed(is_valid).await;
        }
    }
}
