//! Signing in to a server with OAuth 2.1, as the MCP specification describes it.
//!
//! Every request goes through the edge, so that each step is a row, whichever origin it goes to.

mod authorize;
mod authorizer;
mod discovery;
mod grant;
mod metadata;
mod registration;
mod tokens;

pub use crate::challenge::Challenge;
pub use authorize::Authorization;
pub use authorizer::{Authorizer, SignInError};
pub use discovery::*;
pub use grant::{Grant, Settings, Tokens};
