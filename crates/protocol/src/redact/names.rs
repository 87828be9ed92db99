//! The names that credentials go under.

/// Where a name was found. A few names mean a credential in one place and not in another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Header,
    /// A query parameter, a form field or a key of an OAuth body.
    Field,
    /// An environment variable or a command's flag.
    Variable,
}

/// A name that holds one of these anywhere names a credential.
const FRAGMENTS: &[&str] = &[
    "accesskey",
    "apikey",
    "assertion",
    "authentication",
    "authorization",
    "bearer",
    "cookie",
    "credential",
    "jwt",
    "passphrase",
    "passwd",
    "password",
    "privatekey",
    "secret",
    "signature",
    "token",
];

/// These are too short to look for inside other words.
const WORDS: &[&str] = &["auth", "dsn", "key", "keys", "otp", "pass", "pat", "pw", "sig"];

/// Words that name a credential in one place only.
const WORDS_BY_PLACE: &[(Place, &str)] =
    &[(Place::Header, "session"), (Place::Field, "pwd"), (Place::Field, "verifier")];

/// Whole names of OAuth fields.
const OAUTH_FIELDS: &[&str] = &["code", "device_code", "user_code"];

/// Names that look like credentials, are not, and are needed to understand the traffic.
const KEPT: &[&str] = &[
    "access-control-allow-credentials",
    "idempotency-key",
    "proxy-authenticate",
    "ssh_auth_sock",
    "token_type_hint",
    "www-authenticate",
];

/// A name that ends in one of these describes a credential without holding one.
const DESCRIPTIONS: &[&str] = &[
    "at",
    "endpoint",
    "file",
    "in",
    "method",
    "path",
    "required",
    "servers",
    "supported",
    "type",
    "uri",
    "url",
];

/// Headers on nearly every exchange, which need no closer look.
pub fn is_routine(name: &str) -> bool {
    matches!(
        name,
        "accept"
            | "accept-encoding"
            | "accept-language"
            | "cache-control"
            | "connection"
            | "content-length"
            | "content-type"
            | "date"
            | "host"
            | "keep-alive"
            | "mcp-method"
            | "mcp-name"
            | "mcp-protocol-version"
            | "mcp-session-id"
            | "sec-fetch-mode"
            | "server"
            | "transfer-encoding"
            | "user-agent"
    )
}

pub fn is_credential(name: &str, place: Place) -> bool {
    if place == Place::Header && is_routine(name) {
        return false;
    }
    let lower = name.to_ascii_lowercase();
    let words = words(name);
    let has_word = |wanted: &str| words.iter().any(|word| word == wanted);
    if KEPT.contains(&&*lower) || words.last().is_some_and(|last| DESCRIPTIONS.contains(&&**last)) {
        return false;
    }
    FRAGMENTS.iter().any(|fragment| lower.contains(fragment))
        || WORDS.iter().any(|word| has_word(word))
        || WORDS_BY_PLACE.iter().any(|(only, word)| *only == place && has_word(word))
        || place == Place::Field && OAUTH_FIELDS.contains(&&*lower)
}

/// The lower-case words of a name in kebab, snake or camel case.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::with_capacity(name.len() + 4);
    let mut after_lower = false;
    for letter in name.chars() {
        if after_lower && letter.is_ascii_uppercase() {
            spaced.push(' ');
        }
        after_lower = letter.is_ascii_lowercase();
        spaced.push(if letter.is_ascii_alphabetic() { letter.to_ascii_lowercase() } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

/// Whether a header proves who its sender is. Some are redacted only in case they do: a session id
/// of a client's own, or an argument repeated in a header.
pub fn authenticates(header: &str) -> bool {
    is_credential(header, Place::Header)
        && is_credential(header, Place::Variable)
        && !header.starts_with(crate::mirror::PARAM_PREFIX)
}
