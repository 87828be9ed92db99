//! The user's trip to the authorization server, and what they bring back.

use std::collections::HashMap;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use http::header::{CONTENT_TYPE, LOCATION};
use http::{Request, Response, StatusCode};
use sha2::{Digest, Sha256};
use staple_edge::whole;
use staple_timeline::{Fault, FaultCode, excerpt};
use url::{Url, form_urlencoded};

use super::authorizer::{Authorizer, Result, SignInError, refused};
use super::grant::{Grant, Identity, Settings, Tokens};
use super::metadata::{Issuer, Resource};
use crate::challenge::Challenge;

const OFFLINE: &str = "offline_access";

/// A sign-in that waits for the user.
pub struct Authorization {
    /// Where to send the user: an https URL, or a URL on this machine.
    pub url: Url,
    /// What the redirect has to bring back in order to be this sign-in's.
    pub state: String,
    verifier: String,
    redirect_uri: String,
    scope: Option<String>,
    resource: Resource,
    issuer: Issuer,
    client: Identity,
}

impl Authorizer {
    /// Finds the authorization server, and registers if need be. `grant` keeps the registration.
    pub async fn begin(
        &self,
        settings: &Settings,
        grant: &mut Grant,
        redirect_uri: &str,
    ) -> Result<Authorization> {
        let challenge = match grant.challenge.clone() {
            Some(challenge) => challenge,
            None => self.request_challenge().await?,
        };
        let (resource, issuer) = match self.discover(&challenge).await {
            Err(SignInError::Refused(why)) => {
                // Every fetch succeeded, so no row would show why the sign-in stopped.
                let request =
                    Request::get(self.server.as_str()).body(whole("")).unwrap_or_default();
                self.edge.witness(request, self.caller.clone(), async { stopped(&why) }).await;
                return Err(refused(why));
            }
            discovered => discovered?,
        };
        let client = self.identity(&issuer, settings, grant, redirect_uri).await?;
        let held = grant.tokens.as_ref().filter(|tokens| tokens.client.issuer == issuer.name);
        let scope = scope(settings, &challenge, held, &resource, &issuer);
        let state = random()?;
        let verifier = random()?;
        let code_challenge = BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(&verifier));
        let mut url = issuer.authorization_endpoint.clone();
        url.query_pairs_mut()
            .append_pair("response_type", "code")
            .append_pair("client_id", &client.client_id)
            .append_pair("redirect_uri", redirect_uri)
            .append_pair("state", &state)
            .append_pair("code_challenge", &code_challenge)
            .append_pair("code_challenge_method", "S256")
            .append_pair("resource", &resource.name)
            .extend_pairs(scope.iter().map(|scope| ("scope", scope)));
        let redirect_uri = redirect_uri.into();
        Ok(Authorization { url, state, verifier, redirect_uri, scope, resource, issuer, client })
    }

    /// Waits for the query that the user's browser is redirected with, and trades it for tokens.
    pub async fn finish(
        &self,
        authorization: Authorization,
        redirected: impl Future<Output = Option<String>>,
    ) -> Result<Tokens> {
        let mut code = Err(refused("Nobody finished signing in."));
        // The browser makes this request. The row shows where the user went, and how that ended.
        let trip = async {
            let query = redirected.await;
            if let Some(query) = &query {
                code = authorization.code_in(query);
            }
            let location = format!("{}?{}", authorization.redirect_uri, query.unwrap_or_default());
            let redirect = Response::builder().status(StatusCode::FOUND).header(LOCATION, location);
            match &code {
                Ok(_) => redirect.body(whole("")).unwrap_or_default(),
                Err(why) => stopped(&why.to_string()),
            }
        };
        let request = Request::get(authorization.url.as_str()).body(whole("")).unwrap_or_default();
        self.edge.witness(request, self.caller.clone(), trip).await;

        let Authorization { verifier, redirect_uri, scope, resource, issuer, client, .. } =
            authorization;
        let blank = Tokens {
            access_token: String::new(),
            refresh_token: None,
            expires_at: None,
            scope,
            resource: resource.name,
            client,
            token_endpoint: issuer.token_endpoint,
            revocation_endpoint: issuer.revocation_endpoint,
        };
        let code = code?;
        let form = [
            ("grant_type", "authorization_code"),
            ("code", &code),
            ("code_verifier", &verifier),
            ("redirect_uri", &redirect_uri),
        ];
        self.request_tokens(&blank, &form).await
    }
}

impl Authorization {
    /// The issuer is checked first, since nothing else in another issuer's answer can be trusted.
    fn code_in(&self, query: &str) -> Result<String> {
        let mut fields: HashMap<_, _> =
            form_urlencoded::parse(query.as_bytes()).into_owned().collect();
        let expected = &self.issuer.name;
        match fields.get("iss") {
            Some(iss) if iss != expected => {
                let iss = excerpt(iss, 200);
                return Err(refused(format!(
                    "The answer is from the issuer \"{iss}\", and not from {expected}."
                )));
            }
            None if self.issuer.sends_iss => {
                return Err(refused(
                    "The answer has no iss, though the authorization server says that \
                     it sends one.",
                ));
            }
            _ => {}
        }
        fields.remove("code").ok_or_else(|| {
            let said = ["error", "error_description"]
                .map(|key| fields.get(key).map(|text| excerpt(text, 200)));
            let said: Vec<_> = said.into_iter().flatten().collect();
            refused(
                format!("The authorization server gave no code. {}", said.join(": ")).trim_end(),
            )
        })
    }
}

/// The scope to ask for: the user's choice, else the challenge's, else all that the resource has.
/// A step-up adds to the scope that is held, so that no other tool loses its permission.
fn scope(
    settings: &Settings,
    challenge: &Challenge,
    held: Option<&Tokens>,
    resource: &Resource,
    issuer: &Issuer,
) -> Option<String> {
    let is_step_up = challenge.error.as_deref() == Some("insufficient_scope");
    let asked =
        settings.scope.clone().or(challenge.scope.clone()).unwrap_or(resource.scopes.join(" "));
    let mut scopes: Vec<&str> = Vec::new();
    if is_step_up {
        scopes.extend(held.and_then(|tokens| tokens.scope.as_deref()));
        scopes.extend(challenge.scope.as_deref());
    }
    scopes.push(&asked);
    if !asked.is_empty() && issuer.scopes.iter().any(|name| name == OFFLINE) {
        scopes.push(OFFLINE);
    }
    let mut names: Vec<&str> = Vec::new();
    for name in scopes.into_iter().flat_map(str::split_whitespace) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    (!names.is_empty()).then(|| names.join(" "))
}

/// A made-up response, so that a row says why the sign-in stopped.
fn stopped(why: &str) -> staple_edge::Response {
    let response =
        Response::builder().status(StatusCode::BAD_REQUEST).header(CONTENT_TYPE, "text/plain");
    let response = response.extension(Fault::new(FaultCode::SignInStopped, why));
    response.body(whole(why.to_owned())).unwrap_or_default()
}

fn random() -> Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes)
        .map_err(|cause| refused(format!("There is no randomness to be had: {cause}.")))?;
    Ok(BASE64_URL_SAFE_NO_PAD.encode(bytes))
}
