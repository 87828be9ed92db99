//! Taking credentials out of what is stored, logged or shown.
//!
//! A credential is found by the name it goes under. Its value is then remembered, so that it is
//! also found where it has no name: in stderr, or echoed in an error page.

mod body;
mod command;
mod http;
mod names;

use std::collections::VecDeque;

use memchr::memmem;

pub use names::{Place, authenticates, is_credential};

/// What stands in for a credential.
pub const REDACTED: &str = "[redacted]";

/// Shorter values are too likely to be ordinary words.
const MIN_SECRET_LENGTH: usize = 6;
/// A value under a harmless name may still be a credential, if it is at least this long.
const MIN_UNNAMED_SECRET_LENGTH: usize = 12;
/// How many values seen in traffic are remembered. The oldest are forgotten first.
const MAX_SEEN: usize = 256;

/// Redacts, and remembers what it took out. Each method gives `None` where nothing had to change.
#[derive(Default)]
pub struct Redactor {
    configured: Vec<String>,
    seen: VecDeque<String>,
}

impl Redactor {
    /// Remembers for good every value met so far, as befits those of a server's configuration.
    pub fn keep_known(&mut self) {
        self.configured.extend(self.seen.drain(..));
    }

    pub fn learn(&mut self, secret: &str) {
        if secret.len() >= MIN_SECRET_LENGTH
            && secret != REDACTED
            && !self.seen.iter().any(|seen| seen == secret)
        {
            self.seen.truncate(MAX_SEEN - 1);
            self.seen.push_front(secret.to_owned());
            // stderr is recorded a line at a time, so a key of several lines must match that way.
            if secret.contains('\n') {
                secret.lines().for_each(|line| self.learn(line.trim()));
            }
        }
    }

    /// Redacts the known values in a sentence of Staple's own, which may quote a server.
    pub fn sentence(&self, text: String) -> String {
        self.text(text.as_bytes())
            .map_or(text, |redacted| String::from_utf8_lossy(&redacted).into())
    }

    /// Learns what may be secret in a variable that a server inherits.
    pub fn learn_inherited(&mut self, name: &str, value: &str) {
        if is_credential(name, Place::Variable) {
            self.learn(value);
        } else if value.contains("://") {
            self.url(value);
        }
    }

    /// Learns what may be secret in a variable that the user set for a server.
    pub fn learn_variable(&mut self, name: &str, value: &str) {
        self.learn_inherited(name, value);
        if value.len() >= MIN_UNNAMED_SECRET_LENGTH {
            self.learn(value);
        }
    }

    /// Takes every known value out of free text.
    pub fn text(&self, text: &[u8]) -> Option<Vec<u8>> {
        let secrets = self.configured.iter().chain(&self.seen);
        let mut spans: Vec<_> = secrets
            .flat_map(|secret| memmem::find_iter(text, secret).map(|at| (at, at + secret.len())))
            .collect();
        if spans.is_empty() {
            return None;
        }
        spans.sort_unstable();
        let (mut redacted, mut kept) = (Vec::with_capacity(text.len()), 0);
        for (start, end) in spans {
            if start >= kept {
                redacted.extend_from_slice(&text[kept..start]);
                redacted.extend_from_slice(REDACTED.as_bytes());
            }
            kept = kept.max(end);
        }
        redacted.extend_from_slice(&text[kept..]);
        Some(redacted)
    }

    /// Remembers a value and gives its stand-in.
    fn take(&mut self, secret: &str) -> &'static str {
        self.learn(secret);
        if secret.is_empty() { "" } else { REDACTED }
    }
}

fn changed(original: &str, redacted: String) -> Option<String> {
    (redacted != original).then_some(redacted)
}
