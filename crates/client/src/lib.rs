//! Staple's own MCP client, with sign-in and replay on top of it.
//!
//! It works on raw JSON and goes through the edge, so what it sends is exact and is recorded.

mod challenge;
mod client;
mod connection;
mod edits;
mod failure;
mod host;
mod locate;
pub mod oauth;
mod reading;
mod recorded;
mod replay;
mod replay_connection;
mod rounds;
mod sent;
mod transport;

pub use client::Client;
pub use connection::{ConnectOptions, Connection};
pub use edits::{Edit, Edits};
pub use failure::Failure;
pub use host::{Answer, Host, NoHost, Question, default_answer, refusal};
pub use locate::{answers_as_mcp, demands_sign_in};
pub use recorded::{Credentials, Recorded, header_map};
pub use replay::{Replay, ReplayError, WATCHER};
pub use replay_connection::ReplayConnection;
pub use rounds::{Listing, MAX_LIST_BYTES, MAX_PAGES, Rounds, mirrored_headers, named};
pub use sent::credentials_in;
pub use transport::resolve;
