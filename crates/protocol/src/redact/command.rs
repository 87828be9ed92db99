//! Credentials on a command line.

use super::{Place, Redactor, is_credential};
use crate::Json;

/// How well-known kinds of token begin, for those that are passed without a name.
const TOKEN_PREFIXES: &[&str] = &[
    "AIza",
    "AKIA",
    "eyJ",
    "gho_",
    "ghp_",
    "ghs_",
    "github_pat_",
    "glpat-",
    "hf_",
    "ntn_",
    "rk_",
    "sbp_",
    "sk-",
    "sk_",
    "xoxb-",
    "xoxp-",
];
const MIN_TOKEN_LENGTH: usize = 16;

impl Redactor {
    /// A command's words with the credentials among them redacted.
    pub fn command<'a>(&mut self, words: impl IntoIterator<Item = &'a str>) -> Vec<String> {
        let mut follows_secret_flag = false;
        let redacted = words.into_iter().map(|word| {
            let is_flag = word.starts_with('-');
            let is_secret = follows_secret_flag && !word.starts_with("--");
            follows_secret_flag =
                is_flag && !word.contains(['=', ' ']) && is_credential(word, Place::Variable);
            if is_secret { self.keeping_scheme(word) } else { self.word(word) }
        });
        redacted.collect()
    }

    fn word(&mut self, word: &str) -> String {
        if Json::parse(word.as_bytes()).is_some_and(Json::is_object) {
            let redacted = self.body(word.as_bytes());
            return String::from_utf8_lossy(redacted.as_deref().unwrap_or(word.as_bytes())).into();
        }
        let name_end = word.find(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c));
        let (name, rest) = word.split_at(name_end.unwrap_or(word.len()));
        if let Some(value) = rest.strip_prefix(':')
            && is_credential(name, Place::Header)
        {
            return format!("{name}: {}", self.keeping_scheme(value));
        }
        match rest.strip_prefix('=') {
            Some(value) if name.starts_with('-') && !is_credential(name, Place::Variable) => {
                format!("{name}={}", self.word(value))
            }
            // A script for `sh -c` is a command line of its own.
            _ if word.contains(' ') => self.command(word.split(' ')).join(" "),
            Some(value) if is_credential(name, Place::Variable) => {
                format!("{name}={}", self.take(value.trim_matches(['"', '\'', ';'])))
            }
            _ if is_token(word) => self.take(word).to_owned(),
            _ => self.url(word).unwrap_or(word.to_owned()),
        }
    }
}

fn is_token(word: &str) -> bool {
    word.len() >= MIN_TOKEN_LENGTH && TOKEN_PREFIXES.iter().any(|prefix| word.starts_with(prefix))
}
