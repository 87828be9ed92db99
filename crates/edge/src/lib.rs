//! The one front door to a server: route, policy, tee and upstream.
//!
//! Agents come in through [`Listener`] and Staple's own clients through [`Edge::call`], so both
//! are policed and recorded by the same code. The edge knows no SQL: it is handed a [`Sink`] for
//! its events, and never waits on it.

mod bridge;
mod carried;
mod descriptors;
mod edge;
mod enforce;
mod forward;
mod limits;
mod listener;
mod policy;
mod process;
mod reading;
mod respond;
mod sink;
mod target;
mod tee;

use bytes::Bytes;
use http_body_util::combinators::UnsyncBoxBody;

pub use bridge::{BareEnvironment, Farewell};
pub use carried::{Broken, Carrier, Passage, turn_away};
pub use descriptors::allow_many_connections;
pub use edge::{Caller, Edge, Options};
pub use forward::{Confinement, crypto, fetch_anywhere, is_hop_by_hop, remove_hop_by_hop};
pub use limits::Limits;
pub use listener::Listener;
pub use policy::{AllowedPath, LivePermit, Permit, PublicPath, host_name, is_loopback};
pub use process::{Environment, Output, SECRET_VARIABLES, Service, StandIn, StartError};
pub use respond::{fault, read_up_to, root_cause, upload_broke, whole};
pub use sink::{Budget, Captured, Sink};
pub use target::{CommandLine, Target};

pub type BoxError = Box<dyn std::error::Error + Send + Sync>;
pub type Body = UnsyncBoxBody<Bytes, BoxError>;
pub type Request = http::Request<Body>;
pub type Response = http::Response<Body>;
