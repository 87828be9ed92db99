//! Keeping secrets out of recordings: what each server's redactor knows, which parts of an event it
//! reads, and sealing what it takes out.

mod env_files;
mod events;
mod redactors;
mod sealing;

pub use events::redact;
pub use redactors::{Redactors, SharedRedactor, learn_environment};
pub use sealing::{seal, unseal, with_secrets_of};
