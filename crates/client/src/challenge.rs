//! A lenient reader of `WWW-Authenticate`.
//!
//! The `http-auth` crate holds to RFC 7235, and so loses a whole challenge over an unquoted URL or
//! scope, a missing comma, or a description that is not ASCII. A server under test may send these.

use http::HeaderMap;
use http::header::WWW_AUTHENTICATE;
use serde::{Deserialize, Serialize};

/// The parameters of a `WWW-Authenticate` header.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Challenge {
    pub resource_metadata: Option<String>,
    pub scope: Option<String>,
    pub error: Option<String>,
}

impl Challenge {
    pub fn of(headers: &HeaderMap) -> Option<Self> {
        headers.get(WWW_AUTHENTICATE)?;
        let mut challenge = Self::default();
        for header in headers.get_all(WWW_AUTHENTICATE) {
            let text = String::from_utf8_lossy(header.as_bytes());
            let mut rest = &*text;
            while let Some((before, after)) = rest.split_once('=') {
                let name = before.trim_end().rsplit([' ', ',']).next().unwrap_or_default();
                let (value, after_value) = take_value(after.trim_start());
                rest = after_value;
                match &*name.to_ascii_lowercase() {
                    "resource_metadata" => challenge.resource_metadata = Some(value),
                    "scope" => challenge.scope = Some(value),
                    "error" => challenge.error = Some(value),
                    _ => {}
                }
            }
        }
        Some(challenge)
    }
}

/// A token or a quoted string, and what follows it.
fn take_value(text: &str) -> (String, &str) {
    let Some(quoted) = text.strip_prefix('"') else {
        let (value, rest) = text.split_at(text.find([',', ' ']).unwrap_or(text.len()));
        return (value.into(), rest);
    };
    let mut value = String::new();
    let mut characters = quoted.chars();
    while let Some(character) = characters.next().filter(|character| *character != '"') {
        value.extend(if character == '\\' { characters.next() } else { Some(character) });
    }
    (value, characters.as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_challenge_is_read_however_it_is_quoted() {
        let expected = Challenge {
            resource_metadata: Some("https://a/b?c=d".into()),
            scope: Some("files:read".into()),
            error: Some("insufficient_scope".into()),
        };
        for header in [
            r#"Basic realm="scope=\"no\"", Bearer error=insufficient_scope,
            error_description="a, b", Scope = "files:read",resource_metadata="https://a/b?c=d""#,
            "Bearer error=insufficient_scope scope=files:read resource_metadata=https://a/b?c=d",
        ] {
            let header = header.replace('\n', "").parse().unwrap();
            let headers = HeaderMap::from_iter([(WWW_AUTHENTICATE, header)]);
            assert_eq!(Challenge::of(&headers).as_ref(), Some(&expected));
        }
    }
}
