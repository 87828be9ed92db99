//! The authorization server's routes, which the MCP specification describes and OpenAPI does not.

use axum::extract::rejection::{FormRejection, JsonRejection, QueryRejection};
use axum::extract::{Form, Query, Request, State};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use serde_json::{Value, json};

use super::Visitor;
use crate::apps::{
    API_PATH, Authorization, RESOURCE_METADATA, Refusal, Registration, TokenForm, resource_metadata,
};
use crate::sign_in::CLIENT_DOCUMENT;
use crate::{Node, Result};

/// There are no cookies, so another site's page gains nothing by being let in.
const CORS: [(&str, &str); 4] = [
    ("access-control-allow-origin", "*"),
    ("access-control-allow-methods", "GET, POST, DELETE"),
    ("access-control-allow-headers", "authorization, *"),
    ("access-control-expose-headers", "*"),
];

pub fn router(node: &Node) -> Router<Node> {
    let api = async |State(node): State<Node>| {
        Json(resource_metadata(&format!("{}{API_PATH}", node.issuer()), node.issuer()))
    };
    Router::new()
        .route("/.well-known/oauth-authorization-server", get(metadata))
        .route(&format!("{RESOURCE_METADATA}{API_PATH}"), get(api))
        .route("/oauth/register", post(register))
        .route("/oauth/authorize", get(authorize))
        .route("/oauth/token", post(token))
        .route("/oauth/revoke", post(revoke))
        .route(CLIENT_DOCUMENT, get(own_document))
        .layer(from_fn_with_state(node.clone(), open_to_all))
}

pub fn allow_any_origin(headers: &mut HeaderMap) {
    for (name, value) in CORS {
        headers.insert(name, HeaderValue::from_static(value));
    }
}

async fn open_to_all(
    State(node): State<Node>,
    Visitor(from): Visitor,
    request: Request,
    next: Next,
) -> Result<Response> {
    // Each of these two stores something, or fetches something, for whoever asks.
    if let Some(relay) = node
        .relay()
        .filter(|_| matches!(request.uri().path(), "/oauth/register" | "/oauth/authorize"))
    {
        relay.limits.admit_stranger(from)?;
    }
    let mut response = match request.method() {
        &Method::OPTIONS => StatusCode::NO_CONTENT.into_response(),
        _ => next.run(request).await,
    };
    allow_any_origin(response.headers_mut());
    Ok(response)
}

async fn metadata(State(node): State<Node>) -> Json<Value> {
    let (issuer, methods) = (node.issuer(), ["none", "client_secret_basic", "client_secret_post"]);
    Json(json!({
        "issuer": issuer,
        "authorization_endpoint": format!("{issuer}/oauth/authorize"),
        "token_endpoint": format!("{issuer}/oauth/token"),
        "registration_endpoint": format!("{issuer}/oauth/register"),
        "revocation_endpoint": format!("{issuer}/oauth/revoke"),
        "response_types_supported": ["code"],
        "grant_types_supported": ["authorization_code", "refresh_token"],
        "code_challenge_methods_supported": ["S256"],
        "token_endpoint_auth_methods_supported": methods,
        "revocation_endpoint_auth_methods_supported": methods,
        "client_id_metadata_document_supported": true,
        "authorization_response_iss_parameter_supported": true,
    }))
}

/// The relay's own, as a client of servers' authorization servers.
async fn own_document(State(node): State<Node>) -> Result<Json<Value>> {
    let relay = node.require_relay()?;
    Ok(Json(json!({
        "client_id": format!("{}{CLIENT_DOCUMENT}", relay.origin()),
        "client_name": "Staple",
        "client_uri": relay.origin(),
        "redirect_uris": [relay.callback_url()],
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
        "token_endpoint_auth_method": "none",
    })))
}

type Answer<T> = std::result::Result<T, Refusal>;
type Given<T, E> = std::result::Result<T, E>;

async fn register(
    State(node): State<Node>,
    body: Given<Json<Registration>, JsonRejection>,
) -> Answer<impl IntoResponse> {
    let Json(registration) =
        body.map_err(|why| Refusal::new("invalid_client_metadata", why.body_text()))?;
    Ok((StatusCode::CREATED, Json(node.register_app(registration).await?)))
}

/// It is a person who reads this one's refusal.
async fn authorize(
    State(node): State<Node>,
    query: Given<Query<Authorization>, QueryRejection>,
) -> Response {
    let next = async {
        node.authorize(query.map_err(|why| Refusal::new("invalid_request", why.body_text()))?.0)
            .await
    };
    match next.await {
        Ok(next) => Redirect::to(&next).into_response(),
        Err(refusal) => (
            refusal.status(),
            format!("Staple cannot take this app's request. {}", refusal.error_description),
        )
            .into_response(),
    }
}

async fn token(
    State(node): State<Node>,
    headers: HeaderMap,
    body: Given<Form<TokenForm>, FormRejection>,
) -> Answer<Json<Value>> {
    node.trade(form(body, &headers)?).await.map(Json)
}

async fn revoke(
    State(node): State<Node>,
    headers: HeaderMap,
    body: Given<Form<TokenForm>, FormRejection>,
) -> Answer<()> {
    node.give_up_access(form(body, &headers)?).await
}

fn form(body: Given<Form<TokenForm>, FormRejection>, headers: &HeaderMap) -> Answer<TokenForm> {
    Ok(body.map_err(|why| Refusal::new("invalid_request", why.body_text()))?.0.with_basic(headers))
}

impl Refusal {
    fn status(&self) -> StatusCode {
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
