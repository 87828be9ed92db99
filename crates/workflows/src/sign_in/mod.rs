//! Signing an instance in to its server with OAuth, and out again.

mod callback;
mod finishing;
mod service;

pub use finishing::SignInRedirect;
pub use service::{CLIENT_DOCUMENT, SignInStart, SignIns};
