//! An instance's endpoint for apps: their token goes no further, and the instance's own
//! credentials go on in its place.

use std::collections::HashMap;
use std::sync::Arc;

use axum::Json;
use axum::response::IntoResponse;
use bytes::Bytes;
use http::header::{AUTHORIZATION, COOKIE, LOCATION, ORIGIN, SET_COOKIE, WWW_AUTHENTICATE};
use http::request::Parts;
use http::{Method, StatusCode};
use staple_accounts::bearer_in;
use staple_calling::{Calling, Whose, renew};
use staple_catalog::{Resolved, path_for_apps};
use staple_client::header_map;
use staple_cluster::Visitor;
use staple_edge::{Access, Caller, Edge, Request, Response, bodies, read_up_to, whole};
use staple_error::{ErrorKind, Result};
use staple_store::{InstanceId, Store};
use staple_timeline::{FaultCode, Origin};
use tokio::sync::Mutex;
use tokio_util::sync::DropGuard;
use url::{Position, Url};

use crate::grants::{AppAccess, Apps, ResourceKind};
use crate::responses::{RESOURCE_METADATA, allow_any_origin, challenge, resource_metadata};

/// A request is held whole, so that it can be sent again with renewed credentials.
const MAX_REQUEST_BYTES: usize = 64 << 20;

#[derive(Clone)]
pub struct Endpoints {
    pub(crate) apps: Apps,
    pub(crate) calling: Calling,
    /// The ports that this node listens on, if its endpoints are ports. Dropping a guard closes its port.
    pub(crate) listeners: Arc<Mutex<Option<Listeners>>>,
}

pub type Listeners = HashMap<(InstanceId, u16), DropGuard>;

impl Endpoints {
    pub fn new(apps: Apps, calling: Calling) -> Self {
        Self { apps, calling, listeners: Arc::default() }
    }

    pub fn for_visitor(&self, visitor: &Visitor) -> Self {
        Self {
            apps: self.apps.for_visitor(visitor),
            calling: self.calling.for_visitor(visitor),
            listeners: self.listeners.clone(),
        }
    }

    pub async fn at_endpoint(&self, instance: &InstanceId, request: Request) -> Response {
        let response = match request.method() {
            &Method::OPTIONS => Ok(StatusCode::NO_CONTENT.into_response().map(bodies::boxed)),
            _ => self.admit_app(instance, request).await,
        };
        let mut response =
            response.unwrap_or_else(|error| error.into_response().map(bodies::boxed));
        allow_any_origin(response.headers_mut());
        response
    }

    async fn admit_app(&self, id: &InstanceId, request: Request) -> Result<Response> {
        let instance = self.calling.store.instance(id).await?;
        let url = instance
            .as_ref()
            .and_then(|instance| Url::parse(&self.calling.catalog.app_url(instance)?).ok());
        let (instance, url) = instance
            .zip(url)
            .ok_or_else(|| ErrorKind::NotFound.because("This endpoint is closed."))?;
        if request.uri().path().starts_with(RESOURCE_METADATA) {
            return Ok(Json(resource_metadata(url.as_str(), self.apps.issuer()))
                .into_response()
                .map(bodies::boxed));
        }
        let token = bearer_in(request.headers()).map(str::to_owned);
        let access = self.apps.access(token.as_deref(), ResourceKind::Endpoint).await?;
        let Some(access) = access.filter(|access| access.grant.instances.contains(id)) else {
            let challenge = [(
                WWW_AUTHENTICATE,
                challenge(&url[..Position::BeforePath], url.path(), token.is_some()),
            )];
            let refusal = ErrorKind::Unauthorized
                .because("This endpoint needs a token that its user has approved.");
            return Ok((challenge, refusal).into_response().map(bodies::boxed));
        };
        let (head, body) = request.into_parts();
        let body = read_up_to(body, MAX_REQUEST_BYTES).await;
        let body = body.ok_or_else(|| {
            ErrorKind::TooLarge.because("The request broke off, or is larger than 64 MiB.")
        })?;
        // Another process may have changed a switch or the filter, and not have told this one.
        if !self.calling.catalog.rules.is_current(&instance) {
            self.calling.catalog.reload_rules().await?;
        }
        let server = self.calling.as_agents_have_it(instance).await?;
        let pooled = self.calling.endpoint(&server, url).await?;
        let response = self.call_for(&access, &pooled.edge, server, (&head, body)).await?;
        let is_stream = bodies::is_stream(&response);
        let cluster = self.calling.cluster.clone();
        let revoked = async move {
            let is_granted = || async { Ok(cluster.store.has_grant(&access.grant.id).await?) };
            cluster.until_lapsed(is_granted).await;
        };
        Ok(response.map(|body| {
            bodies::holding(if is_stream { bodies::until(body, revoked) } else { body }, pooled)
        }))
    }

    async fn call_for(
        &self,
        access: &AppAccess,
        edge: &Edge,
        mut server: Resolved,
        (head, body): (&Parts, Bytes),
    ) -> Result<Response> {
        let caller = Caller {
            access: Access::App,
            origin: Origin::App,
            replay: None,
            client: Some(access.app_name.as_str().into()),
            identity: self.calling.presented(&server, &Whose::Own, &[])?.identity.map(Into::into),
        };
        renew(&self.calling, &mut server, false).await?;
        let mut response = edge
            .call(with_credentials(head, &body, &server, &self.calling.store), caller.clone())
            .await;
        if response.status() == StatusCode::UNAUTHORIZED {
            // It is read to its end, so that its row does not say that the app hung up.
            read_up_to(response.into_body(), MAX_REQUEST_BYTES).await;
            response = match renew(&self.calling, &mut server, true).await? {
                true => {
                    edge.call(with_credentials(head, &body, &server, &self.calling.store), caller)
                        .await
                }
                false => return Ok(refused_upstream(body).await),
            };
        }
        if response.status() == StatusCode::UNAUTHORIZED {
            read_up_to(response.into_body(), MAX_REQUEST_BYTES).await;
            return Ok(refused_upstream(body).await);
        }
        let headers = response.headers_mut();
        headers.remove(WWW_AUTHENTICATE);
        headers.remove(SET_COOKIE);
        if let Some(location) = headers.remove(LOCATION) {
            let location = String::from_utf8_lossy(location.as_bytes()).into_owned();
            let location = server
                .credentials()
                .query
                .iter()
                .fold(location, |text, secret| text.replace(secret, ""));
            headers.extend(location.parse().map(|location| (LOCATION, location)));
        }
        Ok(response)
    }
}

fn with_credentials(head: &Parts, body: &Bytes, server: &Resolved, store: &Store) -> Request {
    let mut request = Request::from_parts(head.clone(), whole(body.clone()));
    let credentials = server.credentials();
    // The server's own query may be a credential, so the app is not told it and need not send it.
    let paths =
        [server.target.path(), &path_for_apps(store, &server.instance, &server.target).path];
    let is_for_mcp = paths
        .iter()
        .any(|path| path.trim_end_matches('/') == head.uri.path().trim_end_matches('/'));
    if head.uri.query().is_none() && is_for_mcp {
        let query = credentials
            .address_of(&server.target)
            .and_then(|uri| Some(format!("?{}", uri.query()?)));
        *request.uri_mut() =
            format!("{}{}", head.uri.path(), query.unwrap_or_default()).parse().unwrap_or_default();
    }
    for name in [AUTHORIZATION, COOKIE, ORIGIN] {
        request.headers_mut().remove(name);
    }
    request.headers_mut().extend(header_map(credentials.headers));
    request
}

/// A 401 would send the app to sign in to Staple again, which could not help.
async fn refused_upstream(request: Bytes) -> Response {
    let why = "The server refused the credentials that Staple has for it. Its user has to renew them there.";
    staple_edge::turn_away(Request::new(whole(request)), FaultCode::Unreachable, why).await
}
