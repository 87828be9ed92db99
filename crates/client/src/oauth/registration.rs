//! Who Staple is to an authorization server.

use http::Request;
use http::header::CONTENT_TYPE;
use serde_json::json;
use staple_protocol::Json;

use super::authorizer::{Authorizer, Result, refused};
use super::grant::{Grant, Identity, Settings};
use super::metadata::Issuer;

pub const BASIC: &str = "client_secret_basic";
pub const POST: &str = "client_secret_post";
const NONE: &str = "none";

impl Authorizer {
    /// The client to sign in as: the user's own, else their metadata document, else Staple's
    /// registration, which is made if there is none.
    pub(super) async fn identity(
        &self,
        issuer: &Issuer,
        settings: &Settings,
        grant: &mut Grant,
        redirect_uri: &str,
    ) -> Result<Identity> {
        let given = |client_id: &String, client_secret: Option<String>| Identity {
            issuer: issuer.name.clone(),
            client_id: client_id.clone(),
            method: method(issuer, client_secret.is_some()).into(),
            client_secret,
            redirect_uri: None,
        };
        if let Some(client_id) = &settings.client_id {
            let is_given =
                |known: &&Identity| known.client_id == *client_id && known.redirect_uri.is_none();
            match grant.clients.iter().find(is_given) {
                Some(known) if known.issuer != issuer.name => {
                    return Err(refused(format!(
                        "This client id belongs to {}, and the server now names {}. Set the client \
                         id again if that is right.",
                        known.issuer, issuer.name,
                    )));
                }
                Some(_) => {}
                None => grant.clients.push(given(client_id, None)),
            }
            return Ok(given(client_id, settings.client_secret.clone()));
        }
        if issuer.reads_client_metadata
            && let Some(url) = &settings.client_metadata_url
        {
            return Ok(given(url, None));
        }
        let fits = |known: &&Identity| {
            known.issuer == issuer.name && known.redirect_uri.as_deref() == Some(redirect_uri)
        };
        if let Some(known) = grant.clients.iter().find(fits) {
            return Ok(known.clone());
        }
        let registered = self.register(issuer, redirect_uri).await?;
        grant.clients.retain(|known| known.issuer != issuer.name || known.redirect_uri.is_none());
        grant.clients.push(registered.clone());
        Ok(registered)
    }

    async fn register(&self, issuer: &Issuer, redirect_uri: &str) -> Result<Identity> {
        let endpoint = issuer.registration_endpoint.as_ref().ok_or_else(|| {
            let other = if issuer.reads_client_metadata {
                ", or the URL of a client metadata document"
            } else {
                ""
            };
            refused(format!(
                "The authorization server has no dynamic registration. Give Staple a client id \
                 that is registered with the redirect URI {redirect_uri}{other}."
            ))
        })?;
        let methods = &issuer.authentication_methods;
        let wanted = method(issuer, !methods.is_empty() && methods.iter().all(|name| name != NONE));
        let application = json!({
            "client_name": "Staple",
            "application_type": if redirect_uri.starts_with("https:") { "web" } else { "native" },
            "redirect_uris": [redirect_uri],
            "grant_types": ["authorization_code", "refresh_token"],
            "response_types": ["code"],
            "token_endpoint_auth_method": wanted,
        });
        let request = Request::post(endpoint.as_str()).header(CONTENT_TYPE, "application/json");
        let fetched = self.fetch(request, application.to_string()).await?;
        let text = |key| fetched.document()?.get(key).and_then(Json::as_str).map(String::from);
        let client_secret = text("client_secret");
        Ok(Identity {
            issuer: issuer.name.clone(),
            client_id: text("client_id")
                .ok_or_else(|| fetched.refusal("The registration endpoint"))?,
            method: text("token_endpoint_auth_method")
                .unwrap_or(method(issuer, client_secret.is_some()).into()),
            client_secret,
            redirect_uri: Some(redirect_uri.into()),
        })
    }
}

/// How to prove the client at the token endpoint. Basic is OAuth's default.
fn method(issuer: &Issuer, has_secret: bool) -> &'static str {
    let supported = &issuer.authentication_methods;
    let offered =
        [BASIC, POST, NONE].into_iter().find(|name| supported.iter().any(|other| other == name));
    if has_secret { offered.unwrap_or(BASIC) } else { NONE }
}
