//! Wires the other crates into a node: the recorder, the catalog, errands such as replay and the
//! probe, the Playground, the chat, accounts, apps, both ends of a tunnel, the HTTP API and the pages.
//!
//! It knows nothing of the terminal. What a user must be told while a node runs goes out as
//! `tracing` warnings.

mod accounts;
mod api;
mod apps;
mod assistant;
mod backup;
mod bodies;
mod callers;
mod catalog;
mod chat;
mod checking;
mod clients;
mod connect;
mod curl;
mod demo;
mod detail;
mod errand;
mod error;
mod export;
mod follow;
mod import;
mod knocking;
mod node;
mod outpost;
mod pages;
mod peers;
mod permits;
mod playground;
mod ports;
mod probing;
mod reading;
mod recorder;
mod recordings;
mod relay;
mod remote;
mod replay;
mod runs;
mod search;
mod secrets;
mod serving;
mod sign_in;
mod stand_in;
mod targets;
mod tools;
mod up;
mod views;
mod watching;

pub use callers::{CallerSpec, Whose};
pub use catalog::{
    EntryStatus, ImportOutcome, ImportRequest, Mcp, McpChanges, OAuthChanges, Pair, PairChange,
    ServerKind, SignInState,
};
pub use chat::{ProviderChoice, RunningTurn, TurnRequest};
pub use checking::Check;
pub use connect::Snippet;
pub use detail::{AttemptDetail, Change, Comparison, Half};
pub use error::{Error, ErrorKind, Result};
pub use export::{Export, Format};
pub use follow::{Feed, Follower, Update};
pub use node::{Node, Settings};
pub use playground::{
    Call, CallEvent, Execution, FailureCode, Playground, Request, ToolList, typed_arguments,
};
pub use probing::{ProbeRequest, Probing};
pub use recordings::{Download, Recordings};
pub use relay::{RelayLimits, RelayOptions};
pub use remote::{Proof, Remote};
pub use replay::ReplayRequest;
pub use search::Search;
pub use serving::Pages;
pub use stand_in::stand_in;
pub use staple_edge::{AllowedPath, Limits, SECRET_VARIABLES};
pub use staple_store::{Config as StoreConfig, Filter, Mark, Position, Query, ToolFilter};
pub use targets::{TargetChoice, TargetName, parse_header, parse_variable};
pub use up::{Up, UpOptions};
pub use views::{Attempt, AttemptPage, Session};
pub use watching::{Rechecked, Saved, Watch};
