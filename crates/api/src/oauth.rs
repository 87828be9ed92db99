//! The authorization server's routes, which the MCP specification describes and OpenAPI does not.

use axum::extract::rejection::{FormRejection, JsonRejection, QueryRejection};
use axum::extract::{Form, Query, Request, State};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use http::{HeaderMap, Method, StatusCode};
use serde_json::{Value, json};
use staple_apps::{
    API_PATH, Authorization, RESOURCE_METADATA, Refusal, Registration, TokenForm, allow_any_origin,
    register_app, resource_metadata,
};
use staple_error::Result;
use staple_workflows::CLIENT_DOCUMENT;

use crate::extract::SentFrom;
use crate::services::{Services, on_a_relay};

pub fn oauth_routes(services: &Services) -> Router<Services> {
    let api = async |State(services): State<Services>| {
        Json(resource_metadata(
            &format!("{}{API_PATH}", services.apps.issuer()),
            services.apps.issuer(),
        ))
    };
    Router::new()
        .route("/.well-known/oauth-authorization-server", get(metadata))
        .route(&format!("{RESOURCE_METADATA}{API_PATH}"), get(api))
        .route("/oauth/register", post(register))
        .route("/oauth/authorize", get(authorize))
        .route("/oauth/token", post(token))
        .route("/oauth/revoke", post(revoke))
        .route(CLIENT_DOCUMENT, get(own_document))
        .layer(from_fn_with_state(services.clone(), open_to_all))
}

async fn open_to_all(
    State(services): State<Services>,
    SentFrom(from): SentFrom,
    request: Request,
    next: Next,
) -> Result<Response> {
    // Each of these two stores something, or fetches something, for whoever asks.
    if let Some(relay) = &services.relay
        && matches!(request.uri().path(), "/oauth/register" | "/oauth/authorize")
    {
        relay.shared.limits.admit_stranger(from)?;
    }
    let mut response = match request.method() {
        &Method::OPTIONS => StatusCode::NO_CONTENT.into_response(),
        _ => next.run(request).await,
    };
    allow_any_origin(response.headers_mut());
    Ok(response)
}

async fn metadata(State(services): State<Services>) -> Json<Value> {
    let issuer = services.apps.issuer();
    let methods = ["none", "client_secret_basic", "client_secret_post"];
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

/// The relay's own client metadata, for signing in to servers' authorization servers.
async fn own_document(State(services): State<Services>) -> Result<Json<Value>> {
    let relay = on_a_relay(&services.relay)?.shared.public.clone();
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
    State(services): State<Services>,
    body: Given<Json<Registration>, JsonRejection>,
) -> Answer<impl IntoResponse> {
    let Json(registration) =
        body.map_err(|why| Refusal::new("invalid_client_metadata", why.body_text()))?;
    Ok((StatusCode::CREATED, Json(register_app(&services.apps, registration).await?)))
}

/// A person reads this route's refusal, so it is plain text.
async fn authorize(
    State(services): State<Services>,
    query: Given<Query<Authorization>, QueryRejection>,
) -> Response {
    let next = async {
        services
            .apps
            .authorize(query.map_err(|why| Refusal::new("invalid_request", why.body_text()))?.0)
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
    State(services): State<Services>,
    headers: HeaderMap,
    body: Given<Form<TokenForm>, FormRejection>,
) -> Answer<Json<Value>> {
    services.apps.trade(form(body, &headers)?).await.map(Json)
}

async fn revoke(
    State(services): State<Services>,
    headers: HeaderMap,
    body: Given<Form<TokenForm>, FormRejection>,
) -> Answer<()> {
    services.apps.give_up_access(form(body, &headers)?).await
}

fn form(body: Given<Form<TokenForm>, FormRejection>, headers: &HeaderMap) -> Answer<TokenForm> {
    Ok(body.map_err(|why| Refusal::new("invalid_request", why.body_text()))?.0.with_basic(headers))
}
