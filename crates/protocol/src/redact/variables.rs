//! Secrets among a server's environment variables.

use super::finding::Secrecy;
use super::names::{self, Place};
use super::{Redactor, values};

/// How a variable came to the server, which says how likely it is to be a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// With the rest of a shell's or a client's environment.
    Inherited,
    /// From a `.env` file.
    File,
    /// The user gave it to Staple, as a variable or as a header.
    Given,
}

impl Redactor {
    pub fn learn_variable(&mut self, name: &str, value: &str, source: Source) {
        if is_secret_variable(name, value) {
            return self.learn(value);
        }
        // A URL or a connection string has its secret inside.
        self.command([value]);
        if source == Source::Inherited || values::is_location(value) || names::is_id(name) {
            return;
        }
        if values::looks_random(value) {
            self.learn(value);
        } else if source == Source::Given
            && value.len() >= values::DISTINCTIVE_BYTES
            && !values::is_number(value)
        {
            self.known.learn(value, Secrecy::Suspected);
        }
    }
}

/// Whether a variable or a flag of this name, with this value, is a secret as a whole.
pub fn is_secret_variable(name: &str, value: &str) -> bool {
    let is_count = values::is_number(value) && !names::ends_in_secret(name);
    let is_place = values::is_location(value) && !names::is_password(name);
    names::is_credential(name, Place::Variable) && !is_count && !is_place
}
