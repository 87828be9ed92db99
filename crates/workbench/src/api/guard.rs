//! Who may use the API and the pages, and the headers that keep a browser strict with them.

use std::net::IpAddr;

use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use http::header::{self, HeaderName, HeaderValue};
use secrecy::{ExposeSecret, SecretString};
use staple_edge::{host_name, is_loopback};
use subtle::ConstantTimeEq;

use crate::{ErrorKind, Node, Result};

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

/// Refuses a name that DNS could have pointed here, and any page but our own.
pub async fn same_origin_only(request: Request, next: Next) -> Response {
    let headers = request.headers();
    let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let host = text(header::HOST).unwrap_or_default();
    let name = host_name(host);
    let mut response = if !is_loopback(name)
        && name.trim_matches(['[', ']']).parse::<IpAddr>().is_err()
    {
        ErrorKind::Forbidden.because("Staple's pages do not answer to this Host.").into_response()
    } else if text(header::ORIGIN)
        .is_some_and(|origin| origin.strip_prefix("http://") != Some(host))
    {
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

pub async fn require_token(
    State(node): State<Node>,
    request: Request,
    next: Next,
) -> Result<Response> {
    let authorization =
        request.headers().get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
    let bearer = authorization.and_then(|value| value.split_once(' '));
    let token = bearer
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .map(|(_, token)| token.trim());
    if let Some(token) = token {
        let is = |known: &SecretString| {
            bool::from(known.expose_secret().as_bytes().ct_eq(token.as_bytes()))
        };
        if is(&node.token)
            || node.settings.owner_token.as_ref().is_some_and(is)
            || node.store.accepts_token(token).await?
        {
            return Ok(next.run(request).await);
        }
    }
    let refusal = ErrorKind::Unauthorized
        .because("Open the link that Staple printed, or send a token as `Authorization: Bearer`.");
    Ok(([(header::WWW_AUTHENTICATE, "Bearer")], refusal).into_response())
}
