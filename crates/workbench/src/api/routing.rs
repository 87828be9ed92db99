//! Sending a request on to the node that holds what it is about.

use std::collections::HashMap;

use axum::extract::{Path, Request};
use axum::middleware::Next;
use axum::response::Response;

use crate::peers::Contact;
use crate::{Node, Result};

type Named = Path<HashMap<String, String>>;

/// Only the node that is in front of a server has its environment, and its agents' credentials.
pub async fn at_home(
    node: Node,
    Path(named): Named,
    request: Request,
    next: Next,
) -> Result<Response> {
    let instance = node.instance(named.get("id").map_or("", String::as_str)).await?;
    run_at(node.home_of(&instance.id).await?, request, next).await
}

/// On a laptop a sign-in belongs to the process whose page began it.
pub async fn at_home_on_a_relay(
    node: Node,
    named: Named,
    request: Request,
    next: Next,
) -> Result<Response> {
    match node.relay() {
        Some(_) => at_home(node, named, request, next).await,
        None => Ok(next.run(request).await),
    }
}

pub async fn at_turn(
    node: Node,
    Path(named): Named,
    request: Request,
    next: Next,
) -> Result<Response> {
    run_at(node.runner_of(named.get("id").map_or("", String::as_str)).await?, request, next).await
}

async fn run_at(other: Option<Contact>, request: Request, next: Next) -> Result<Response> {
    match other {
        Some(other) => other.forward(request).await,
        None => Ok(next.run(request).await),
    }
}
