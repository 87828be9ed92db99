//! Names that a later Staple has added to the stored formats.

use serde::{Deserialize, Serialize};
use tinystr::TinyAsciiStr;

/// The name of a kind, origin or fault that this Staple does not know. An import keeps it as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "TinyAsciiStr<31>")]
pub struct UnknownName(TinyAsciiStr<31>);

impl UnknownName {
    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }
}

impl TryFrom<TinyAsciiStr<31>> for UnknownName {
    type Error = &'static str;

    /// Every Staple writes these names in snake case, so anything else is damage.
    fn try_from(name: TinyAsciiStr<31>) -> Result<Self, Self::Error> {
        let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_';
        if name.is_empty() || !name.chars().all(allowed) {
            return Err("not a name in snake case");
        }
        Ok(Self(name))
    }
}
