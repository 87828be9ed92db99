//! What the edge lets through: which callers, to which paths, and to which tools.

mod door;
mod paths;
mod permit;
mod public_path;

use std::net::IpAddr;

pub use door::Door;
pub use paths::{AllowedPath, Announcement, Paths, Route};
pub use permit::{LivePermit, Objection, Permit, unclear};
pub use public_path::PublicPath;

/// Whether a host, without its port, can only mean this machine.
pub fn is_loopback(host: &str) -> bool {
    let address = host.trim_start_matches('[').trim_end_matches(']').parse::<IpAddr>();
    host.eq_ignore_ascii_case("localhost") || address.is_ok_and(|address| address.is_loopback())
}

/// A `Host` header's value without its port.
pub fn host_name(authority: &str) -> &str {
    match authority.rsplit_once(':') {
        Some((name, port)) if port.bytes().all(|byte| byte.is_ascii_digit()) => name,
        _ => authority,
    }
}
