//! What apps are answered with: errors in OAuth's terms, challenges, and CORS headers.

use axum::Json;
use axum::response::{IntoResponse, Response};
use http::{HeaderMap, HeaderValue, StatusCode};
use serde::Serialize;
use staple_error::Error;
use staple_store as store;

pub const API_PATH: &str = "/api/v1/apps/mcps";

pub const RESOURCE_METADATA: &str = "/.well-known/oauth-protected-resource";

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

impl Refusal {
    pub fn status(&self) -> StatusCode {
        if self.error == "temporarily_unavailable" {
            StatusCode::SERVICE_UNAVAILABLE
        } else {
            StatusCode::BAD_REQUEST
        }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.status(), Json(self)).into_response()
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

/// There are no cookies, so another site's page gains nothing by being let in.
const CORS: [(&str, &str); 4] = [
    ("access-control-allow-origin", "*"),
    ("access-control-allow-methods", "GET, POST, DELETE"),
    ("access-control-allow-headers", "authorization, *"),
    ("access-control-expose-headers", "*"),
];

pub fn allow_any_origin(headers: &mut HeaderMap) {
    for (name, value) in CORS {
        headers.insert(name, HeaderValue::from_static(value));
    }
}
