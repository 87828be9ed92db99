//! HTTP carried over one outgoing WebSocket.
//!
//! One side dials, and each side sends one text message. From then on binary messages carry HTTP/2
//! the other way round: the side that was dialled sends the requests.

mod handshake;
mod socket;
mod streams;

pub use handshake::{BadUpgrade, DialError, Handshake, PROTOCOL, accept, dial};
pub use streams::{Requester, request_over, server, was_reset};
