//! `/me` and `/tokens`: the caller's own account.

use axum::extract::{Path, State};
use axum::{Extension, Json};
use http::StatusCode;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use staple_accounts::{Accounts, Me, NewToken, PasswordChange, Passwords, Principal};
use staple_error::{ErrorBody, ErrorKind, Result};
use utoipa::ToSchema;

use crate::extract::{self, RawBody, SentFrom};
use crate::services::Services;

/// Say whose token this is.
#[utoipa::path(get, path = "/me", operation_id = "readMe",
    responses((status = OK, body = Me), (status = "default", body = ErrorBody)))]
pub async fn me(
    State(services): State<Services>,
    Extension(principal): Extension<Principal>,
) -> Json<Me> {
    let (user, token_id, shared_session) = match principal {
        Principal::User { user, token_id } => (Some(user.into()), token_id, None),
        Principal::Guest(session) => (None, None, Some(session.id.to_string())),
    };
    Json(Me { user, relay: services.relay.is_some(), shared_session, token_id })
}

/// Change the password, which signs every other browser out.
#[utoipa::path(post, path = "/me/password", operation_id = "changePassword",
    request_body = PasswordChange,
    responses((status = NO_CONTENT), (status = "default", body = ErrorBody)))]
pub async fn change_password(
    passwords: Passwords,
    Extension(principal): Extension<Principal>,
    SentFrom(from): SentFrom,
    body: RawBody,
) -> Result<StatusCode> {
    passwords.change_password(extract::body(body)?, token_id(&principal), from).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Serialize, ToSchema)]
pub struct Token {
    id: String,
    /// A browser's has none.
    #[schema(required)]
    name: Option<String>,
    #[schema(value_type = String, format = DateTime)]
    created_at: Timestamp,
    #[schema(required, value_type = Option<String>, format = DateTime)]
    expires_at: Option<Timestamp>,
    /// It is the one that this request came with.
    current: bool,
}

#[derive(Serialize, ToSchema)]
pub struct TokenList {
    tokens: Vec<Token>,
}

/// List the tokens, the newest first.
#[utoipa::path(get, path = "/tokens", operation_id = "listTokens",
    responses((status = OK, body = TokenList), (status = "default", body = ErrorBody)))]
pub async fn list(
    accounts: Accounts,
    Extension(principal): Extension<Principal>,
) -> Result<Json<TokenList>> {
    let view = |staple_store::Token { id, name, created_at, expires_at }| Token {
        current: token_id(&principal) == Some(&id),
        id,
        name,
        created_at,
        expires_at,
    };
    Ok(Json(TokenList { tokens: accounts.store.tokens().await?.into_iter().map(view).collect() }))
}

#[derive(Deserialize, ToSchema)]
pub struct TokenRequest {
    /// Without one it is a browser's, which on a relay lasts 30 days.
    name: Option<String>,
}

/// Issue a token that every node on this store accepts, and that outlives them.
///
/// A laptop's page calls this with the sign-in code from its link.
#[utoipa::path(post, path = "/tokens", operation_id = "createToken",
    request_body = Option<TokenRequest>,
    responses((status = OK, body = NewToken), (status = "default", body = ErrorBody)))]
pub async fn create(accounts: Accounts, body: RawBody) -> Result<Json<NewToken>> {
    accounts.issue_token(extract::body::<TokenRequest>(body)?.name.as_deref()).await.map(Json)
}

/// Revoke a token, which cuts its tunnels and its feeds.
#[utoipa::path(delete, path = "/tokens/{id}", operation_id = "revokeToken",
    params(("id" = String, Path)),
    responses((status = NO_CONTENT), (status = "default", body = ErrorBody)))]
pub async fn revoke(accounts: Accounts, Path(id): Path<String>) -> Result<StatusCode> {
    let was_there = accounts.store.revoke_token(&id).await?;
    was_there
        .then_some(StatusCode::NO_CONTENT)
        .ok_or_else(|| ErrorKind::NotFound.because("There is no such token."))
}

fn token_id(principal: &Principal) -> Option<&str> {
    match principal {
        Principal::User { token_id, .. } => token_id.as_deref(),
        Principal::Guest(_) => None,
    }
}
