//! Getting, renewing and giving back tokens.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::Request;
use http::header::{AUTHORIZATION, CONTENT_TYPE};
use jiff::{SignedDuration, Timestamp};
use staple_protocol::Json;
use staple_protocol::redact::{Place, Redactor, is_credential};
use url::Url;
use url::form_urlencoded::{Serializer, byte_serialize};

use super::authorizer::{Authorizer, Fetched, Result, SignInError, refused};
use super::grant::{Identity, Tokens};
use super::registration::{BASIC, POST};

impl Authorizer {
    /// Fails with [`SignInError::Refused`] only if the issuer says that the grant is dead.
    /// Whatever else goes wrong, the same refresh token may work later.
    pub async fn refresh(&self, tokens: &Tokens) -> Result<Tokens> {
        let token =
            tokens.refresh_token.as_deref().ok_or_else(|| refused("There is no refresh token."))?;
        let form = [("grant_type", "refresh_token"), ("refresh_token", token)];
        let fetched = self.ask_for_tokens(tokens, &form).await?;
        match tokens_in(&fetched, tokens) {
            Err(SignInError::Refused(why)) if !ends_grant(&fetched) => {
                Err(SignInError::Unreachable(why))
            }
            renewed => renewed,
        }
    }

    /// Failures are ignored, since the caller forgets the tokens either way.
    pub async fn revoke(&self, tokens: &Tokens) {
        let Some(endpoint) = &tokens.revocation_endpoint else { return };
        for token in tokens.refresh_token.iter().chain([&tokens.access_token]) {
            self.post_form(endpoint, &tokens.client, &[("token", token)]).await.ok();
        }
    }

    pub(super) async fn request_tokens(
        &self,
        before: &Tokens,
        form: &[(&str, &str)],
    ) -> Result<Tokens> {
        tokens_in(&self.ask_for_tokens(before, form).await?, before)
    }

    async fn ask_for_tokens(&self, before: &Tokens, form: &[(&str, &str)]) -> Result<Fetched> {
        let form = [form, &[("resource", &before.resource)]].concat();
        self.post_form(&before.token_endpoint, &before.client, &form).await
    }

    async fn post_form(
        &self,
        url: &Url,
        client: &Identity,
        fields: &[(&str, &str)],
    ) -> Result<Fetched> {
        let mut request =
            Request::post(url.as_str()).header(CONTENT_TYPE, "application/x-www-form-urlencoded");
        let mut fields = fields.to_vec();
        let encoded = |text: &str| byte_serialize(text.as_bytes()).collect::<String>();
        match (&*client.method, &client.client_secret) {
            (BASIC, Some(secret)) => {
                let pair = format!("{}:{}", encoded(&client.client_id), encoded(secret));
                request = request
                    .header(AUTHORIZATION, format!("Basic {}", BASE64_STANDARD.encode(pair)));
            }
            (POST, Some(secret)) => {
                fields.extend([("client_id", &*client.client_id), ("client_secret", secret)])
            }
            _ => fields.push(("client_id", &client.client_id)),
        }
        let body = Serializer::new(String::new()).extend_pairs(&fields).finish();
        let mut fetched = self.fetch(request, body).await?;
        if !fetched.head.status.is_success() {
            // A refusal is shown to the user, and may quote what it refuses.
            let mut redactor = Redactor::default();
            let secrets = fields.iter().filter(|(name, _)| is_credential(name, Place::Field));
            secrets.for_each(|(_, secret)| redactor.learn(secret));
            if let Some(secret) = &client.client_secret {
                redactor.learn(secret);
            }
            fetched.text = redactor.sentence(fetched.text);
        }
        Ok(fetched)
    }
}

/// What the answer leaves out is kept from `before`.
fn tokens_in(fetched: &Fetched, before: &Tokens) -> Result<Tokens> {
    let member = |key| fetched.document()?.get(key);
    let text = |key| member(key).and_then(Json::as_str).map(String::from);
    let seconds =
        member("expires_in").and_then(|seconds| seconds.text().trim_matches('"').parse().ok());
    let lifetime = seconds.and_then(|seconds| SignedDuration::try_from_secs_f64(seconds).ok());
    Ok(Tokens {
        access_token: text("access_token").ok_or_else(|| fetched.refusal("The token endpoint"))?,
        refresh_token: text("refresh_token").or(before.refresh_token.clone()),
        expires_at: lifetime.and_then(|lifetime| Timestamp::now().checked_add(lifetime).ok()),
        scope: text("scope").or(before.scope.clone()),
        ..before.clone()
    })
}

/// RFC 6749 refuses a grant with 400 or 401 and an `error`. Some servers use another status.
fn ends_grant(fetched: &Fetched) -> bool {
    let error = Json::parse(fetched.text.as_bytes()).and_then(|json| json.get("error")?.as_str());
    match error.as_deref() {
        Some("server_error" | "slow_down" | "temporarily_unavailable") => false,
        Some(_) => true,
        None => matches!(fetched.head.status.as_u16(), 400 | 401),
    }
}
