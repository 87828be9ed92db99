//! Both ends of a tunnel. A relay has a public address, with the pages on its own host and a host for
//! each tunnel. `client` is the developer's side, and `remote` calls a relay's API.

mod address;
mod carrier;
mod client;
mod connection;
mod dispatch;
mod listener;
mod logins;
mod metrics;
mod offline;
mod opening;
mod remote;
mod service;
mod sites;
mod supervisor;
mod tls;
mod tunnel;
mod wire;

pub use address::parse_relay_url;
pub use client::{LocalServer, TunnelClient};
pub use dispatch::Dispatcher;
pub use listener::{serve_nodes, serve_public};
pub use logins::{Proof, log_in, log_out, logged_in_remote};
pub use remote::{Remote, segment, with_json};
pub use service::Relay;
pub use tls::tls_acceptor;
pub use tunnel::OpenTunnels;
pub use wire::{Hello, TickerRequest, TunnelOptions};
