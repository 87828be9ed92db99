//! Staple as an OAuth authorization server, by which apps get at a user's instances.
//!
//! A grant is for one resource: an instance's endpoint, or the API's routes for apps.

mod endpoint;
mod identity;
mod ports;
mod requests;
mod tokens;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use staple_store::{self as store, Instance, InstanceId, TokenKind};
use utoipa::ToSchema;

pub use endpoint::Endpoints;
pub use identity::Registration;
pub use requests::{AccessRequest, Authorization, Decision};
pub use tokens::TokenForm;

use crate::targets::{Definition, path_for_apps};
use crate::{Error, ErrorKind, Mcp, Node, Result};

pub const API_PATH: &str = "/api/v1/apps/mcps";
pub const RESOURCE_METADATA: &str = "/.well-known/oauth-protected-resource";

/// How often a grant's last use is written down.
const USE_NOTED_EVERY: jiff::SignedDuration = jiff::SignedDuration::from_secs(60);

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct App {
    /// It is the app's own claim.
    pub name: String,
    pub client_id: String,
    /// Its id is the URL of a document, whose host vouches for the name.
    pub has_metadata_document: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ResourceKind {
    Endpoint,
    Api,
}

/// What an app has asked for. It is stored with the request, and then with the grant.
#[derive(Clone, Serialize, Deserialize)]
struct Asked {
    app: App,
    redirect_uri: String,
    state: Option<String>,
    code_challenge: String,
    resource: String,
    /// The instance whose endpoint the resource is, unless it is the API.
    instance: Option<InstanceId>,
}

#[derive(Serialize, ToSchema)]
pub struct Grant {
    id: String,
    app: App,
    kind: ResourceKind,
    resource: String,
    mcps: Vec<GrantedMcp>,
    #[schema(value_type = String, format = DateTime)]
    created_at: Timestamp,
    /// To the minute.
    #[schema(required, value_type = Option<String>, format = DateTime)]
    used_at: Option<Timestamp>,
}

#[derive(Serialize, ToSchema)]
pub struct GrantedMcp {
    id: String,
    slug: String,
    name: String,
}

/// What an access token opens.
#[derive(Clone)]
pub struct Access {
    pub app_name: String,
    pub grant: store::Grant,
}

/// An error in OAuth's own terms.
#[derive(Serialize)]
pub struct Refusal {
    pub error: &'static str,
    pub error_description: String,
}

impl Refusal {
    pub fn new(error: &'static str, why: impl ToString) -> Self {
        Self { error, error_description: why.to_string() }
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::new("temporarily_unavailable", error)
    }
}

impl From<store::Error> for Refusal {
    fn from(error: store::Error) -> Self {
        Error::from(error).into()
    }
}

impl Asked {
    fn read(text: &str) -> Result<Self> {
        Ok(serde_json::from_str(text).map_err(store::Error::from)?)
    }

    fn kind(&self) -> ResourceKind {
        if self.instance.is_some() { ResourceKind::Endpoint } else { ResourceKind::Api }
    }
}

impl Node {
    /// The issuer's name, which is the pages' origin.
    pub(crate) fn issuer(&self) -> &str {
        self.origin.get().map_or("", String::as_str)
    }

    pub(crate) fn app_url(&self, instance: &Instance) -> Option<String> {
        let origin = match self.relay() {
            Some(relay) => relay.origin_of(instance.app_label.as_ref()?),
            None => format!("http://{}", crate::ports::loopback(instance.app_port?)),
        };
        let target = Definition::of(&instance.server).ok()?.target(self.expander()).ok()?;
        Some(origin + &path_for_apps(&self.store, instance, &target).path)
    }

    /// Opens an instance's endpoint, or closes it and ends its grants.
    pub async fn set_endpoint(&self, id: &str, is_open: bool) -> Result<Mcp> {
        let instance = self.instance(id).await?;
        if is_open {
            self.reachable(instance.clone())?;
            let port = self.relay().is_none().then(ports::spare).transpose()?;
            self.store.open_endpoint(&instance.id, port).await?;
        } else {
            self.store.close_endpoint(&instance.id).await?;
            for grant in self.store.grants().await? {
                if Asked::read(&grant.request)?.instance.as_ref() == Some(&instance.id) {
                    self.store.revoke_grant(&grant.id).await?;
                }
            }
            self.endpoints.close(&instance.id);
        }
        self.listen_for_apps().await?;
        self.mcp(instance.id.as_str()).await
    }

    /// The newest first.
    pub(crate) async fn grants(&self) -> Result<Vec<Grant>> {
        let instances = self.store.instances().await?;
        let view =
            |store::Grant { id, request, instances: granted, created_at, used_at, .. }| {
                let asked = Asked::read(&request)?;
                let mcps = instances.iter().filter(|instance| granted.contains(&instance.id));
                let mcps = mcps.map(|mcp| GrantedMcp {
                    id: mcp.id.to_string(),
                    slug: mcp.slug.clone(),
                    name: mcp.name.clone(),
                });
                Ok(Grant {
                    id,
                    kind: asked.kind(),
                    app: asked.app,
                    resource: asked.resource,
                    mcps: mcps.collect(),
                    created_at,
                    used_at,
                })
            };
        self.store.grants().await?.into_iter().map(view).collect()
    }

    pub(crate) async fn revoke_grant(&self, id: &str) -> Result<()> {
        self.store
            .revoke_grant(id)
            .await?
            .then_some(())
            .ok_or_else(|| ErrorKind::NotFound.because("There is no such grant."))
    }

    /// `None` unless it is a live access token for this kind of resource.
    pub(crate) async fn access(
        &self,
        token: Option<&str>,
        kind: ResourceKind,
    ) -> Result<Option<Access>> {
        let Some(token) = token else { return Ok(None) };
        let Some(grant) = self.store.grant_of(token, TokenKind::Access).await? else {
            return Ok(None);
        };
        let asked = Asked::read(&grant.request)?;
        if asked.kind() != kind {
            return Ok(None);
        }
        if grant.used_at.is_none_or(|last| Timestamp::now().duration_since(last) > USE_NOTED_EVERY)
        {
            self.store.note_use(&grant.id).await.ok();
        }
        Ok(Some(Access { app_name: asked.app.name, grant }))
    }
}

/// The `WWW-Authenticate` of a resource at this origin and path.
pub fn challenge(origin: &str, path: &str, had_token: bool) -> String {
    let error = if had_token { "error=\"invalid_token\", " } else { "" };
    format!(
        "Bearer {error}resource_metadata=\"{origin}{RESOURCE_METADATA}{}\"",
        path.trim_end_matches('/')
    )
}

pub fn resource_metadata(resource: &str, issuer: &str) -> serde_json::Value {
    serde_json::json!({
        "resource": resource,
        "authorization_servers": [issuer],
        "bearer_methods_supported": ["header"],
    })
}
