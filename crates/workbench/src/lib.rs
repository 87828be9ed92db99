//! Wires the other crates into a node: the recorder, replay, the HTTP API and the pages.
//!
//! It knows nothing of the terminal. What a user must be told while a node runs goes out as
//! `tracing` warnings.

mod api;
mod demo;
mod error;
mod follow;
mod node;
mod pages;
mod peers;
mod ports;
mod reading;
mod recorder;
mod replay;
mod serving;
mod stand_in;
mod targets;
mod transfer;
mod views;

pub use error::{Error, ErrorKind, Result};
pub use follow::{Follower, Update};
pub use node::{Node, Settings};
pub use replay::ReplayRequest;
pub use serving::{Pages, Up, UpOptions};
pub use stand_in::stand_in;
pub use staple_edge::{AllowedPath, Limits};
pub use staple_store::{Config as StoreConfig, Filter, Position};
pub use targets::{TargetChoice, TargetName, parse_header, parse_variable};
pub use transfer::Transfer;
pub use views::{Attempt, AttemptDetail, AttemptPage, Half, Session};
