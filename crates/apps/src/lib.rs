//! Staple as an OAuth authorization server, by which apps get at a user's instances.
//!
//! A grant is for one resource: an instance's endpoint, or the API's routes for apps.

mod endpoints;
mod grants;
mod identity;
mod listeners;
mod requests;
mod responses;
mod tokens;

pub use endpoints::Endpoints;
pub use grants::{AppAccess, Apps, Grant, Lifetimes, ResourceKind};
pub use identity::{Registration, register_app};
pub use requests::{AccessRequest, Authorization, Decision};
pub use responses::{
    API_PATH, RESOURCE_METADATA, Refusal, allow_any_origin, challenge, resource_metadata,
};
pub use tokens::TokenForm;
