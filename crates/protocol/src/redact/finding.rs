//! Where a secret is in a text, and how closely it is guarded.

use std::ops::Range;

#[derive(Clone, Debug)]
pub struct Finding {
    pub span: Range<usize>,
    pub secrecy: Secrecy,
}

impl Finding {
    pub fn sealed(span: Range<usize>) -> Self {
        Self { span, secrecy: Secrecy::Sealed }
    }
}

/// From the least guarded to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Secrecy {
    /// A setting that may or may not be a secret. It is sealed in logs and errors, and stays in
    /// arguments and results.
    Suspected,
    /// A secret that is stored only encrypted, so that a replay can put it back.
    Sealed,
    /// A caller's credential, which is never stored.
    Credential,
}
