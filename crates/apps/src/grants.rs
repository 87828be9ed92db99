//! What apps have been granted, and checking their access tokens.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use staple_catalog::Catalog;
use staple_cluster::Visitor;
use staple_error::{ErrorKind, Result};
use staple_store::{self as store, InstanceId, Store, TokenKind};
use utoipa::ToSchema;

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
pub struct Asked {
    pub app: App,
    pub redirect_uri: String,
    pub state: Option<String>,
    pub code_challenge: String,
    pub resource: String,
    /// The instance whose endpoint the resource is, unless it is the API.
    pub instance: Option<InstanceId>,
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
pub struct AppAccess {
    pub app_name: String,
    pub grant: store::Grant,
}

impl Asked {
    pub fn read(text: &str) -> Result<Self> {
        Ok(serde_json::from_str(text).map_err(store::Error::from)?)
    }

    pub fn kind(&self) -> ResourceKind {
        if self.instance.is_some() { ResourceKind::Endpoint } else { ResourceKind::Api }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Lifetimes {
    /// How long an app's request for access waits for its user.
    pub access_request: Duration,
    pub access_token: Duration,
}

#[derive(Clone)]
pub struct Apps {
    pub(crate) store: Store,
    pub(crate) catalog: Catalog,
    pub(crate) lifetimes: Lifetimes,
    /// The origin of the pages, once they are served.
    issuer: Arc<OnceLock<String>>,
}

impl Apps {
    pub fn new(catalog: Catalog, lifetimes: Lifetimes) -> Self {
        Self { store: catalog.store.clone(), catalog, lifetimes, issuer: Arc::default() }
    }

    pub fn for_visitor(&self, visitor: &Visitor) -> Self {
        Self {
            store: visitor.store.clone(),
            catalog: self.catalog.for_visitor(visitor),
            ..self.clone()
        }
    }

    pub fn set_issuer(&self, origin: &str) {
        self.issuer.set(origin.into()).ok();
    }

    pub fn issuer(&self) -> &str {
        self.issuer.get().map_or("", String::as_str)
    }

    /// The newest first.
    pub async fn grants(&self) -> Result<Vec<Grant>> {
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

    pub async fn revoke_grant(&self, id: &str) -> Result<()> {
        self.store
            .revoke_grant(id)
            .await?
            .then_some(())
            .ok_or_else(|| ErrorKind::NotFound.because("There is no such grant."))
    }

    /// `None` unless it is a live access token for this kind of resource.
    pub async fn access(
        &self,
        token: Option<&str>,
        kind: ResourceKind,
    ) -> Result<Option<AppAccess>> {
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
        Ok(Some(AppAccess { app_name: asked.app.name, grant }))
    }
}
