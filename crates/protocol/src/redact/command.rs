//! Secrets on a command line.

use super::variables::is_secret_variable;
use super::{Place, Redacted, Redactor, is_credential, shapes};
use crate::Json;

impl Redactor {
    /// A command's words with the secrets among them redacted.
    pub fn command<'a>(&mut self, words: impl IntoIterator<Item = &'a str>) -> Vec<String> {
        let mut flag = "";
        let redacted = words.into_iter().map(|word| {
            let is_secret = !word.starts_with("--") && is_secret_variable(flag, word);
            let is_for_shell = matches!(flag, "-c" | "-ec" | "-lc");
            flag = if word.starts_with('-') && !word.contains(['=', ' ']) { word } else { "" };
            match (is_secret, is_for_shell) {
                (true, _) => self.keeping_scheme(word),
                (_, true) => self.script(word),
                _ => self.word(word),
            }
        });
        redacted.collect()
    }

    /// As [`Self::command`], for a line that a shell is to split.
    pub fn script(&mut self, line: &str) -> String {
        let line = self.by_shape(line);
        let words = shell_words(&line);
        let unquoted = words.iter().map(|word| word.trim_matches(['"', '\'']));
        let redacted = self.command(unquoted.clone());
        let words = words.iter().zip(unquoted).zip(redacted);
        let requoted = words.map(|((word, inside), redacted)| word.replacen(inside, &redacted, 1));
        requoted.collect::<Vec<_>>().join(" ")
    }

    fn word(&mut self, word: &str) -> String {
        if Json::parse(word.as_bytes()).is_some_and(Json::is_object) {
            let redacted = self.body(word.as_bytes());
            return String::from_utf8_lossy(redacted.as_deref().unwrap_or(word.as_bytes())).into();
        }
        let name_end = word.find(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c));
        let (name, rest) = word.split_at(name_end.unwrap_or(word.len()));
        if let Some(value) = rest.strip_prefix(':')
            && !value.starts_with("//")
            && is_credential(name, Place::Header)
        {
            return format!("{name}: {}", self.keeping_scheme(value));
        }
        match rest.strip_prefix('=') {
            Some(value) if is_secret_variable(name, value) => {
                // The word may be a connection string, with more secrets after this first setting.
                self.by_shape(word);
                format!("{name}={}", self.take(value.trim_matches(['"', '\'', ';'])))
            }
            Some(value) if !value.contains(';') => format!("{name}={}", self.word(value)),
            _ if shapes::begins_like_token(word) => self.take(word).to_owned(),
            _ if shell_words(word).len() > 1 => self.script(word),
            _ => {
                let by_name = if word.contains("://") { self.address(word) } else { None };
                self.by_shape(by_name.as_deref().unwrap_or(word))
            }
        }
    }

    fn by_shape(&mut self, word: &str) -> String {
        for found in shapes::find(word.as_bytes()) {
            self.learn(word.get(found.span).unwrap_or_default());
        }
        // A new redactor, since one word's password may be another's database name.
        Self::default().text(word.as_bytes()).map_or_else(|| word.to_owned(), Redacted::into_text)
    }
}

/// Splits at each space that is not inside quotes. Joined by spaces, the words are the line again.
fn shell_words(line: &str) -> Vec<&str> {
    let mut quote = None;
    let is_break = |character: char| {
        match quote {
            Some(opening) if opening == character => quote = None,
            None if character == '"' || character == '\'' => quote = Some(character),
            _ => {}
        }
        character == ' ' && quote.is_none()
    };
    line.split(is_break).collect()
}
