//! What the edge lets through: which callers, and to which paths.

mod admission;
mod paths;

mod public_path;
mod route;

use std::net::IpAddr;

pub use admission::Admission;
pub use paths::{AllowedPath, Announcement, Paths};
pub use route::Route;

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

/// Whether a host is `localhost`, or a name under it.
pub fn is_local_name(host: &str) -> bool {
    host == "localhost" || host.ends_with(".localhost")
}
