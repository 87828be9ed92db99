//! `/auth`: the routes that hand out a token, which are the only ones that need none.

use axum::Json;
use axum::extract::State;
use serde::{Deserialize, Serialize};
use staple_accounts::{Credentials, Joining, NewToken, Offer};
use staple_error::{ErrorBody, Result};
use utoipa::ToSchema;

use crate::extract::{self, RawBody, SentFrom};
use crate::services::{Services, on_a_relay};

#[derive(Serialize, ToSchema)]
pub struct NodeKind {
    /// It has accounts. A laptop has none, and its other `/auth` routes are not found.
    relay: bool,
}

/// Say whether this is a relay.
#[utoipa::path(get, path = "/auth/info", operation_id = "readNodeKind", security(()),
    responses((status = OK, body = NodeKind), (status = "default", body = ErrorBody)))]
pub async fn info(State(services): State<Services>) -> Json<NodeKind> {
    Json(NodeKind { relay: services.relay.is_some() })
}

/// Trade a name and a password for a token.
#[utoipa::path(post, path = "/auth/sign-in", operation_id = "signUserIn", security(()),
    request_body = Credentials,
    responses((status = OK, body = NewToken), (status = "default", body = ErrorBody)))]
pub async fn sign_in(
    State(services): State<Services>,
    SentFrom(from): SentFrom,
    body: RawBody,
) -> Result<Json<NewToken>> {
    on_a_relay(&services.passwords)?.sign_user_in(extract::body(body)?, from).await.map(Json)
}

#[derive(Deserialize, ToSchema)]
pub struct Invited {
    /// The secret in the link's fragment.
    invitation: String,
}

/// Read what an invitation is for.
#[utoipa::path(post, path = "/auth/invitation", operation_id = "readOffer", security(()),
    request_body = Invited,
    responses((status = OK, body = Offer), (status = "default", body = ErrorBody)))]
pub async fn offer(
    State(services): State<Services>,
    SentFrom(from): SentFrom,
    body: RawBody,
) -> Result<Json<Offer>> {
    on_a_relay(&services.passwords)?
        .offer(&extract::body::<Invited>(body)?.invitation, from)
        .await
        .map(Json)
}

/// Accept an invitation, and get a browser's token.
#[utoipa::path(post, path = "/auth/join", operation_id = "join", security(()),
    request_body = Joining,
    responses((status = OK, body = NewToken), (status = "default", body = ErrorBody)))]
pub async fn join(
    State(services): State<Services>,
    SentFrom(from): SentFrom,
    body: RawBody,
) -> Result<Json<NewToken>> {
    on_a_relay(&services.passwords)?.join(extract::body(body)?, from).await.map(Json)
}
