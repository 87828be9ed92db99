//! Reading recordings: sessions, rows, one row's detail, the live feed, summaries, and files in and out.

mod client_views;
mod clients;
mod curl;
mod detail;
mod divergence;
mod export;
mod follow;
mod halves;
mod import;
mod rebuild;
mod refold;
mod rows;
mod search;
mod service;
mod sessions;
mod test_file;
mod tools;
mod views;

pub use client_views::Client;
pub use clients::{Choices, choices, clients};
pub use curl::{AGENT_TOKEN_HEADER, curl};
pub use detail::{AttemptDetail, Change, Comparison, Half};
pub use export::{Export, Format, export};
pub use follow::{Follower, Update};
pub use import::import;
pub use rebuild::{Rebuilt, rebuild};
pub use rows::last_try;
pub use search::Search;
pub use service::History;
pub use tools::{ToolSummary, definition_of, tool_summary};
pub use views::{Attempt, AttemptPage, Probing, Session, SessionList};
