//! The names that users give to things.

use staple_error::{ErrorKind, Result};

pub const MAX_NAME_CHARS: usize = 100;

pub fn checked_name(name: &str) -> Result<&str> {
    let name = name.trim();
    if name.is_empty() || name.chars().count() > MAX_NAME_CHARS || name.contains(char::is_control) {
        let why = format!("A name is one line of up to {MAX_NAME_CHARS} characters.");
        return Err(ErrorKind::Invalid.because(why));
    }
    Ok(name)
}
