//! Signing in to a server with OAuth 2.1, as the MCP specification describes it.

mod discovery;

pub use discovery::*;
