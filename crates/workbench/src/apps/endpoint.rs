//! An instance's endpoint for apps: their token goes no further, and the instance's own
//! credentials go on in its place.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::response::IntoResponse;
use bytes::Bytes;
use http::header::{AUTHORIZATION, COOKIE, LOCATION, ORIGIN, SET_COOKIE, WWW_AUTHENTICATE};
use http::request::Parts;
use http::{Method, StatusCode};
use parking_lot::Mutex;
use staple_client::header_map;
use staple_edge::{Caller, Edge, Options, Request, Response, Target, read_up_to, whole};
use staple_store::{InstanceId, Store};
use staple_timeline::{FaultCode, Origin};
use tokio_util::sync::{CancellationToken, DropGuard};
use url::{Position, Url};

use super::{Access, RESOURCE_METADATA, ResourceKind, challenge, resource_metadata};
use crate::accounts::bearer_in;
use crate::api::allow_any_origin;
use crate::callers::Launch;
use crate::targets::{Reachable, path_for_apps};
use crate::{ErrorKind, Node, Result, Whose, bodies};

/// A request is held whole, so that it can be sent again with renewed credentials.
const MAX_REQUEST_BYTES: usize = 64 << 20;
const IDLE_TIME: Duration = Duration::from_secs(1_800);

#[derive(Default)]
pub struct Endpoints {
    gates: Mutex<HashMap<InstanceId, Arc<Gate>>>,
    opening: tokio::sync::Mutex<()>,
    pub(super) listeners: tokio::sync::Mutex<super::ports::Listeners>,
}

/// The edge that an instance's apps share. Its run ends when the last request that holds it does.
struct Gate {
    edge: Arc<Edge>,
    /// A change in these needs a new one.
    made_for: (Target, Vec<(String, String)>, Option<Launch>, Url),
    last_used: Mutex<tokio::time::Instant>,
    _open: DropGuard,
}

impl Endpoints {
    /// The next request gets a new edge, and so for a command, today's code.
    pub fn close(&self, instance: &InstanceId) {
        self.gates.lock().remove(instance);
    }

    pub fn let_go(&self) {
        self.gates.lock().retain(|_, gate| {
            Arc::strong_count(gate) > 1 || gate.last_used.lock().elapsed() < IDLE_TIME
        });
    }
}

impl Node {
    pub(crate) async fn at_endpoint(&self, instance: &InstanceId, request: Request) -> Response {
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
        let instance = self.store.instance(id).await?;
        let url = instance.as_ref().and_then(|instance| Url::parse(&self.app_url(instance)?).ok());
        let (instance, url) = instance
            .zip(url)
            .ok_or_else(|| ErrorKind::NotFound.because("This endpoint is closed."))?;
        if request.uri().path().starts_with(RESOURCE_METADATA) {
            return Ok(Json(resource_metadata(url.as_str(), self.issuer()))
                .into_response()
                .map(bodies::boxed));
        }
        let token = bearer_in(request.headers()).map(str::to_owned);
        let access = self.access(token.as_deref(), ResourceKind::Endpoint).await?;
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
        if !self.permits.are_current(&instance) {
            self.reload_permits().await?;
        }
        let server = self.as_agents_have_it(instance).await?;
        let gate = self.gate(&server, url).await?;
        let response = self.call_for(&access, &gate.edge, server, (&head, body)).await?;
        let (is_stream, grant) = (bodies::is_stream(&response), access.grant.id);
        let revoked = self.clone().until_lapsed(move |node| {
            let grant = grant.clone();
            async move { Ok(node.store.has_grant(&grant).await?) }
        });
        Ok(response.map(|body| {
            bodies::holding(if is_stream { bodies::until(body, revoked) } else { body }, gate)
        }))
    }

    async fn call_for(
        &self,
        access: &Access,
        edge: &Edge,
        mut server: Reachable,
        (head, body): (&Parts, Bytes),
    ) -> Result<Response> {
        let caller = Caller {
            origin: Origin::App,
            replay: None,
            client: Some(access.app_name.as_str().into()),
            identity: self.presented(&server, &Whose::Own, &[])?.identity.map(Into::into),
        };
        self.renew(&mut server, false).await?;
        let mut response =
            edge.call(with_credentials(head, &body, &server, &self.store), caller.clone()).await;
        if response.status() == StatusCode::UNAUTHORIZED {
            // It is read to its end, so that its row does not say that the app hung up.
            read_up_to(response.into_body(), MAX_REQUEST_BYTES).await;
            response = match self.renew(&mut server, true).await? {
                true => {
                    edge.call(with_credentials(head, &body, &server, &self.store), caller).await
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

    async fn gate(&self, server: &Reachable, url: Url) -> Result<Arc<Gate>> {
        let (id, made_for) = (
            &server.instance.id,
            (server.target.clone(), server.variables.clone(), server.launch.clone(), url.clone()),
        );
        let known = || {
            self.endpoints.gates.lock().get(id).filter(|gate| gate.made_for == made_for).cloned()
        };
        let known = || known().inspect(|gate| *gate.last_used.lock() = tokio::time::Instant::now());
        if let Some(gate) = known() {
            return Ok(gate);
        }
        let _alone = self.endpoints.opening.lock().await;
        if let Some(gate) = known() {
            return Ok(gate);
        }
        let public_path = Some(path_for_apps(&self.store, &server.instance, &server.target))
            .filter(|public| public.path != server.target.path());
        let adjust =
            |options| Options { external_url: Some(url), public_path, keep_host: false, ..options };
        let (errand, open) =
            (self.begin_errand_with(server, &[], adjust).await?, CancellationToken::new());
        let last_used = tokio::time::Instant::now().into();
        let gate = Arc::new(Gate {
            edge: errand.edge.clone(),
            made_for,
            last_used,
            _open: open.clone().drop_guard(),
        });
        tokio::spawn(async move {
            open.run_until_cancelled(errand.interrupted()).await;
            errand.finish().await;
        });
        self.endpoints.gates.lock().insert(id.clone(), gate.clone());
        Ok(gate)
    }
}

fn with_credentials(head: &Parts, body: &Bytes, server: &Reachable, store: &Store) -> Request {
    let (mut request, credentials) =
        (Request::from_parts(head.clone(), whole(body.clone())), server.credentials());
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
