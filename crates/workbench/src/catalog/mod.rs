//! The catalog of servers, and the user's instances of them, as the API and the CLI change them.

mod import;
mod mcps;
mod servers;
mod views;

pub use import::{EntryStatus, ImportOutcome, ImportRequest};
pub use mcps::{Auth, McpChanges, NewMcp, OAuthChanges, PairChange, parse_revision};
pub use servers::ServerChanges;
pub use views::{Mcp, Pair, Server, ServerKind, SignInState};

use crate::{ErrorKind, Result};

pub const MAX_NAME_CHARS: usize = 100;

pub fn checked_name(name: &str) -> Result<&str> {
    let name = name.trim();
    if name.is_empty() || name.chars().count() > MAX_NAME_CHARS || name.contains(char::is_control) {
        let why = format!("A name is one line of up to {MAX_NAME_CHARS} letters.");
        return Err(ErrorKind::Invalid.because(why));
    }
    Ok(name)
}
