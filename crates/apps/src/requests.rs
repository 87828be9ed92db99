//! Access requests: from an app's visit to the authorization endpoint, to the user's answer.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use staple_client::oauth::names;
use staple_error::{Error, ErrorKind, Result};
use staple_store::{self as store, InstanceId};
use url::Url;
use utoipa::ToSchema;

use crate::grants::{App, Apps, Asked, ResourceKind};
use crate::identity::identify_app;
use crate::responses::{API_PATH, Refusal};

const CODE_LIFE: Duration = Duration::from_secs(60);
/// The length of a SHA-256 in base64url.
const CHALLENGE_CHARS: usize = 43;
const MAX_STATE_BYTES: usize = 4_096;

/// The query of `/oauth/authorize`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Authorization {
    response_type: String,
    client_id: String,
    redirect_uri: Option<String>,
    state: Option<String>,
    code_challenge: String,
    code_challenge_method: String,
    resource: String,
}

#[derive(Serialize, ToSchema)]
pub struct AccessRequest {
    id: String,
    app: App,
    /// Whoever receives this redirect gets the access.
    redirect_uri: String,
    resource: String,
    kind: ResourceKind,
    /// The instance whose endpoint is asked for. For the API, the user picks.
    #[schema(required)]
    mcp_id: Option<String>,
    #[schema(value_type = String, format = DateTime)]
    expires_at: Timestamp,
}

#[derive(Deserialize, ToSchema)]
pub struct Decision {
    approved: bool,
    /// The instances to open, if the request is for the API.
    mcp_ids: Option<Vec<String>>,
}

impl Apps {
    /// Gives where the browser goes next: to the consent page, or back with an error. It is
    /// refused outright only while there is nowhere safe to send it.
    pub async fn authorize(&self, query: Authorization) -> std::result::Result<String, Refusal> {
        let (app, registration) = identify_app(self, &query.client_id).await?;
        let redirect_uri = registration.redirect_uri(query.redirect_uri.as_deref());
        let redirect_uri = redirect_uri.ok_or_else(|| {
            Refusal::new("invalid_request", "The app has not registered that redirect URI.")
        })?;
        let Authorization {
            response_type,
            state,
            code_challenge,
            code_challenge_method,
            resource,
            ..
        } = query;
        let mut asked =
            Asked { app, redirect_uri, state, code_challenge, resource, instance: None };
        let (error, why) = if response_type != "code" {
            ("unsupported_response_type", "response_type is code.")
        } else if code_challenge_method != "S256" || asked.code_challenge.len() != CHALLENGE_CHARS {
            ("invalid_request", "PKCE is required, with code_challenge_method=S256.")
        } else if asked.state.as_ref().is_some_and(|state| state.len() > MAX_STATE_BYTES) {
            ("invalid_request", "state is too long.")
        } else if let Some((resource, instance)) = self.resource_named(&asked.resource).await? {
            asked.resource = resource;
            asked.instance = instance;
            let text = serde_json::to_string(&asked).map_err(store::Error::from)?;
            let id = self.store.add_access_request(&text, self.lifetimes.access_request).await?;
            return Ok(format!("{}/ui/access-requests/{id}", self.issuer()));
        } else {
            (
                "invalid_target",
                "resource is the URL of an open endpoint, or of the routes for apps.",
            )
        };
        Ok(self.way_back(&asked, &[("error", error), ("error_description", why)]))
    }

    pub async fn access_request(&self, id: &str) -> Result<AccessRequest> {
        let (asked, _, expires_at) = self.open_request(id).await?;
        let kind = asked.kind();
        let mcp_id = asked.instance.map(|id| id.to_string());
        let Asked { app, redirect_uri, resource, .. } = asked;
        Ok(AccessRequest { id: id.into(), app, redirect_uri, resource, kind, mcp_id, expires_at })
    }

    /// Gives where the browser goes next.
    pub async fn answer_request(
        &self,
        id: &str,
        Decision { approved, mcp_ids }: Decision,
    ) -> Result<String> {
        let (asked, text, _) = self.open_request(id).await?;
        let mut instances = Vec::from_iter(asked.instance.clone());
        if approved && asked.instance.is_none() {
            for id in mcp_ids.iter().flatten() {
                instances.push(self.catalog.instance(id).await?.id);
            }
        }
        if approved && instances.is_empty() {
            return Err(ErrorKind::Invalid.because("Pick at least one MCP, in `mcp_ids`."));
        }
        if !self.store.close_access_request(id).await? {
            return Err(closed());
        }
        if !approved {
            return Ok(self.way_back(
                &asked,
                &[("error", "access_denied"), ("error_description", "The user said no.")],
            ));
        }
        let code = self.store.add_grant(&asked.app.client_id, &text, &instances, CODE_LIFE).await?;
        tracing::info!(user = %self.store.user(), app = asked.app.name, "app approved");
        Ok(self.way_back(&asked, &[("code", &code)]))
    }

    /// A request for an endpoint is there only for that endpoint's user.
    async fn open_request(&self, id: &str) -> Result<(Asked, String, Timestamp)> {
        let (text, expires_at) = self.store.access_request(id).await?.ok_or_else(closed)?;
        let asked = Asked::read(&text)?;
        if let Some(instance) = &asked.instance {
            self.store
                .instance(instance)
                .await?
                .and_then(|instance| self.catalog.app_url(&instance))
                .ok_or_else(closed)?;
        }
        Ok((asked, text, expires_at))
    }

    /// The resource as Staple spells it, and its instance if it is an endpoint.
    async fn resource_named(&self, given: &str) -> Result<Option<(String, Option<InstanceId>)>> {
        let api = format!("{}{API_PATH}", self.issuer());
        if is_same(given, &api) {
            return Ok(Some((api, None)));
        }
        let label = Url::parse(given)
            .ok()
            .and_then(|url| Some(url.host_str()?.split('.').next()?.to_owned()));
        let candidates = match (&self.catalog.cluster.deployment.public_url, label) {
            (Some(_), Some(label)) => Vec::from_iter(self.store.labelled(&label).await?),
            _ => self.store.instances().await?,
        };
        let mut endpoints = candidates
            .into_iter()
            .filter_map(|instance| Some((self.catalog.app_url(&instance)?, Some(instance.id))));
        Ok(endpoints.find(|(url, _)| is_same(given, url)))
    }

    fn way_back(&self, asked: &Asked, answer: &[(&str, &str)]) -> String {
        let state = asked.state.as_deref().map(|state| ("state", state));
        let mut query = url::form_urlencoded::Serializer::new(String::new());
        let query = query
            .extend_pairs(answer)
            .extend_pairs(state)
            .append_pair("iss", self.issuer())
            .finish();
        format!(
            "{}{}{query}",
            asked.redirect_uri,
            if asked.redirect_uri.contains('?') { '&' } else { '?' }
        )
    }
}

/// Clients differ over a last slash, and over this machine's name.
pub fn is_same(given: &str, resource: &str) -> bool {
    Url::parse(resource.trim_end_matches('/'))
        .is_ok_and(|url| names(given.trim_end_matches('/'), &url))
}

fn closed() -> Error {
    ErrorKind::NotFound
        .because("This request has been answered or has expired, or is another user's.")
}
