//! Recordings as tests: the test file, and the verdict on a server's current answers to its calls.
//!
//! Nothing here makes a call.

mod choice;
mod compare;
mod contract;
mod draft;
mod file;
mod pattern;
mod source;
mod variables;
mod verdict;

pub use choice::Choice;
pub use compare::{CompareOptions, Difference};
pub use contract::ToolChange;
pub use draft::{Sent, TestFileBuilder};
pub use file::{Ask, Call, TestFile};
pub use pattern::Pattern;
pub use verdict::{CallVerdict, Judge, Reply, Status, Verdict};

use crate::ImportError;

const FORMAT: &str = "staple-test";
const VERSION: i64 = 1;

/// Each message is the end of a sentence that begins with the file's name.
#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error(transparent)]
    Export(#[from] ImportError),
    #[error("is neither a test file nor an export: it has no \"format\": \"{FORMAT}\"")]
    OtherKind,
    #[error("is wrong at line {line}: {why}")]
    Wrong { line: usize, why: String },
    #[error("needs the variable {0}, which is not set. Give it the secret that it stands for")]
    Unset(String),
    #[error("has nothing to check: {0}")]
    NothingToCheck(&'static str),
    #[error(transparent)]
    Encoding(#[from] staple_configs::NotUtf8),
}
