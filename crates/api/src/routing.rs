//! Sending a request on to the node that holds what it is about.

use std::collections::HashMap;

use axum::Extension;
use axum::body::Body;
use axum::extract::{OriginalUri, Path, Request};
use axum::middleware::Next;
use axum::response::Response;
use staple_cluster::{Contact, Work};
use staple_edge::bodies;
use staple_error::Result;

use crate::services::Services;

type Named = Path<HashMap<String, String>>;

/// Only the node that is in front of a server has its environment, and its agents' credentials.
pub async fn at_home(
    Extension(services): Extension<Services>,
    Path(named): Named,
    request: Request,
    next: Next,
) -> Result<Response> {
    let instance = services.catalog.instance(named.get("id").map_or("", String::as_str)).await?;
    run_at(services.cluster.place(Work::Call(&instance.id)).await?, request, next).await
}

pub async fn at_sign_in(
    Extension(services): Extension<Services>,
    Path(named): Named,
    request: Request,
    next: Next,
) -> Result<Response> {
    let instance = services.catalog.instance(named.get("id").map_or("", String::as_str)).await?;
    run_at(services.cluster.place(Work::SignIn(&instance.id)).await?, request, next).await
}

pub async fn at_turn(
    Extension(services): Extension<Services>,
    Path(named): Named,
    request: Request,
    next: Next,
) -> Result<Response> {
    run_at(
        services.conversations.runner_of(named.get("id").map_or("", String::as_str)).await?,
        request,
        next,
    )
    .await
}

async fn run_at(other: Option<Contact>, mut request: Request, next: Next) -> Result<Response> {
    match other {
        Some(other) => {
            if let Some(OriginalUri(uri)) = request.extensions_mut().remove() {
                *request.uri_mut() = uri;
            }
            Ok(other.forward(request.map(bodies::boxed)).await?.map(Body::new))
        }
        None => Ok(next.run(request).await),
    }
}
