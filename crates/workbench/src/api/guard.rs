//! Who may use the API and the pages, and the headers that keep a browser strict with them.

use std::net::IpAddr;

use axum::body::Body;
use axum::extract::{Extension, FromRequestParts, MatchedPath, Request, State};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use http::Method;
use http::header::{self, HeaderName, HeaderValue};
use http::request::Parts;
use staple_edge::{host_name, is_loopback};

use crate::accounts::{Principal, bearer_in};
use crate::peers::USER_HEADER;
use crate::{Error, ErrorKind, Node, Result, bodies};

const RESPONSE_HEADERS: [(HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'self'; img-src 'self' data:; media-src data:; object-src 'none'; \
         base-uri 'none'; frame-ancestors 'none'; form-action 'self'",
    ),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "no-referrer"),
    (header::CACHE_CONTROL, "no-store"),
];

/// All that a guest may read. Their view of the store holds one session.
const GUEST_ROUTES: [&str; 9] = [
    "/api/v1/me",
    "/api/v1/attempts/{id}",
    "/api/v1/sessions/{id}",
    "/api/v1/sessions/{id}/attempts",
    "/api/v1/sessions/{id}/choices",
    "/api/v1/sessions/{id}/clients",
    "/api/v1/sessions/{id}/export",
    "/api/v1/sessions/{id}/feed",
    "/api/v1/sessions/{id}/tools",
];

/// A handler that takes a node gets it as its caller sees it, and so runs only behind a guard.
impl<S: Sync> FromRequestParts<S> for Node {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        parts
            .extensions
            .get()
            .cloned()
            .ok_or_else(|| ErrorKind::Unauthorized.because("Nobody is signed in."))
    }
}

/// Refuses a name that DNS could have pointed here, and any page but our own.
pub async fn same_origin_only(State(node): State<Node>, request: Request, next: Next) -> Response {
    let headers = request.headers();
    let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let (host, path) = (text(header::HOST).unwrap_or_default(), request.uri().path());
    let name = host_name(host);
    let (is_own_host, own_origin) = match node.relay() {
        Some(relay) => {
            (relay.is_own_host(name) || node.is_called_by_peer(headers), relay.origin().to_owned())
        }
        None => (
            is_loopback(name) || name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok(),
            format!("http://{host}"),
        ),
    };
    let is_for_apps = path.starts_with("/oauth/") || path.starts_with("/.well-known/");
    let mut response = if !is_own_host {
        ErrorKind::Forbidden.because("Staple's pages do not answer to this Host.").into_response()
    } else if !is_for_apps && text(header::ORIGIN).is_some_and(|origin| origin != own_origin) {
        ErrorKind::Forbidden
            .because("Staple's API does not answer other sites' pages.")
            .into_response()
    } else {
        next.run(request).await
    };
    for (name, value) in RESPONSE_HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}

/// A stream that it lets through ends when its token is revoked.
pub async fn require_token(
    State(node): State<Node>,
    mut request: Request,
    next: Next,
) -> Result<Response> {
    let is_forwarded = node.is_called_by_peer(request.headers());
    let token = bearer_in(request.headers()).filter(|_| !is_forwarded).map(str::to_owned);
    let principal = match (&token, request.headers().get(USER_HEADER)) {
        (Some(token), _) => node.principal(token).await?,
        (None, Some(user)) if is_forwarded => {
            node.principal_for(&user.to_str().unwrap_or_default().into()).await?
        }
        _ => None,
    };
    let Some(principal) = principal else {
        let why = match node.relay() {
            Some(_) => {
                "Sign in, or send a token that has not been revoked as `Authorization: Bearer`."
            }
            None => {
                "Open the link that Staple printed, or send a token as `Authorization: Bearer`."
            }
        };
        return Ok(([(header::WWW_AUTHENTICATE, "Bearer")], ErrorKind::Unauthorized.because(why))
            .into_response());
    };
    let route = request.extensions().get::<MatchedPath>().map_or("", MatchedPath::as_str);
    let node = match &principal {
        Principal::User { user, .. } => node.as_user(&user.id).forwarded_if(is_forwarded),
        Principal::Guest(session)
            if request.method() == Method::GET && GUEST_ROUTES.contains(&route) =>
        {
            node.as_guest_of(session)
        }
        Principal::Guest(_) => {
            return Err(ErrorKind::Forbidden.because("A shared link only shows its session."));
        }
    };
    if let Some(relay) = node.relay().filter(|_| !is_forwarded) {
        relay.limits.admit_user(&node.store)?;
    }
    request.extensions_mut().insert(principal);
    request.extensions_mut().insert(node.clone());
    let mut response = next.run(request).await;
    if let Some(relay) = node.relay().filter(|_| node.store.is_guest()) {
        response = super::guests::without_labels(response, relay.host());
    }
    Ok(match token.filter(|_| bodies::is_stream(&response)) {
        Some(token) => response
            .map(|body| Body::new(bodies::until(bodies::boxed(body), node.until_revoked(token)))),
        None => response,
    })
}

pub async fn require_admin(
    Extension(principal): Extension<Principal>,
    request: Request,
    next: Next,
) -> Result<Response> {
    match principal {
        Principal::User { user, .. } if user.is_admin => Ok(next.run(request).await),
        _ => Err(ErrorKind::Forbidden.because("Only an administrator can do that.")),
    }
}
