//! The token endpoint: a code or a refresh token is good once, and a second use ends its grant.

use std::time::Duration;

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use http::HeaderMap;
use http::header::AUTHORIZATION;
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use staple_store::{Grant, Redemption, TokenKind};

use crate::grants::{Apps, Asked};
use crate::identity::is_document;
use crate::requests::is_same;
use crate::responses::Refusal;

const REFRESH_LIFE: Duration = Duration::from_secs(30 * 86_400);

/// The body of `/oauth/token`, and of `/oauth/revoke`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct TokenForm {
    grant_type: String,
    client_id: String,
    client_secret: Option<String>,
    code: String,
    code_verifier: String,
    redirect_uri: Option<String>,
    refresh_token: String,
    resource: Option<String>,
    token: String,
}

impl TokenForm {
    /// Takes the client's id and secret from `Authorization: Basic`, if they are there.
    pub fn with_basic(mut self, headers: &HeaderMap) -> Self {
        let pair =
            headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let pair = pair.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("basic"));
        let pair = pair.and_then(|(_, encoded)| {
            String::from_utf8(BASE64_STANDARD.decode(encoded.trim()).ok()?).ok()
        });
        if let Some((id, secret)) = pair.as_deref().and_then(|pair| pair.rsplit_once(':')) {
            let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
            self.client_id = decoded(id);
            self.client_secret = Some(decoded(secret));
        }
        self
    }
}

impl Apps {
    pub async fn trade(&self, form: TokenForm) -> Result<Value, Refusal> {
        let (token, kind) = match form.grant_type.as_str() {
            "authorization_code" => (&form.code, TokenKind::Code),
            "refresh_token" => (&form.refresh_token, TokenKind::Refresh),
            _ => {
                return Err(Refusal::new(
                    "unsupported_grant_type",
                    "grant_type is authorization_code or refresh_token.",
                ));
            }
        };
        let invalid = |why| Refusal::new("invalid_grant", why);
        let found = self.grant_for(&form, token, kind).await?;
        let (grant, asked) = found
            .ok_or_else(|| invalid("It has expired, has been revoked, or is not this app's."))?;
        let store = self.store.as_user(&grant.user);
        if matches!(kind, TokenKind::Code) {
            let is_proved = BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(&form.code_verifier))
                == asked.code_challenge;
            if !is_proved
                || form.redirect_uri.as_ref().is_some_and(|uri| *uri != asked.redirect_uri)
            {
                store.revoke_grant(&grant.id).await?;
                return Err(invalid(
                    "The verifier or the redirect URI is not that of the request.",
                ));
            }
        }
        if form.resource.as_ref().is_some_and(|resource| !is_same(resource, &asked.resource)) {
            return Err(Refusal::new(
                "invalid_target",
                "That is not the resource that the user approved.",
            ));
        }
        let life = self.lifetimes.access_token;
        match store.spend(&grant, token, (life, REFRESH_LIFE)).await? {
            Redemption::Spent { access, refresh } => Ok(json!({
                "access_token": access,
                "token_type": "Bearer",
                "expires_in": life.as_secs(),
                "refresh_token": refresh,
            })),
            Redemption::Reused => {
                store.revoke_grant(&grant.id).await?;
                tracing::info!(
                    user = %grant.user,
                    app = asked.app.name,
                    "grant revoked, since a token was used twice"
                );
                Err(invalid("It has been used before, so its grant is revoked."))
            }
        }
    }

    /// An app gives its access up. A token that is not its own, or is none, is no error.
    pub async fn give_up_access(&self, form: TokenForm) -> Result<(), Refusal> {
        for kind in [TokenKind::Refresh, TokenKind::Access] {
            if let Some((grant, _)) = self.grant_for(&form, &form.token, kind).await? {
                self.store.as_user(&grant.user).revoke_grant(&grant.id).await?;
            }
        }
        Ok(())
    }

    async fn grant_for(
        &self,
        form: &TokenForm,
        token: &str,
        kind: TokenKind,
    ) -> Result<Option<(Grant, Asked)>, Refusal> {
        if !is_document(&form.client_id)
            && !self.store.admits_app(&form.client_id, form.client_secret.as_deref()).await?
        {
            return Err(Refusal::new(
                "invalid_client",
                "The app is not registered, or that is not its secret.",
            ));
        }
        let Some(grant) = self.store.grant_of(token, kind).await? else { return Ok(None) };
        let asked = Asked::read(&grant.request)?;
        Ok((asked.app.client_id == form.client_id).then_some((grant, asked)))
    }
}
