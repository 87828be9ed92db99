//! Staple's own MCP client, and replay on top of it.
//!
//! It works on raw JSON and goes through the edge, so what it sends is exact and is recorded.

mod client;
mod edits;
mod locate;
pub mod oauth;
mod reading;
mod recorded;
mod replay;
mod rounds;

pub use client::{Client, Failure, resolve};
pub use edits::{Edit, Edits};
pub use locate::answers_as_mcp;
pub use recorded::{Credentials, Recorded, header_map};
pub use replay::{Replay, ReplayError};
