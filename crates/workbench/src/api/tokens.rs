//! `/tokens`

use axum::Json;
use axum::extract::State;
use serde::Serialize;
use utoipa::ToSchema;

use super::ErrorBody;
use crate::{Node, Result};

#[derive(Serialize, ToSchema)]
pub struct NewToken {
    token: String,
}

/// Issue a token that every node on this store accepts, and that outlives them.
///
/// A page calls this with the sign-in code from its link.
#[utoipa::path(post, path = "/tokens", operation_id = "createToken",
    responses((status = OK, body = NewToken), (status = "default", body = ErrorBody)))]
pub async fn create(State(node): State<Node>) -> Result<Json<NewToken>> {
    Ok(Json(NewToken { token: node.store.issue_token().await? }))
}
