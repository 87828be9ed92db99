//! What a value looks like, apart from its name.

use std::ops::Range;

/// A known secret that is shorter than this could be a part of an ordinary word or number.
pub const DISTINCTIVE_BYTES: usize = 12;

/// Default passwords and switches. They guard nothing, and messages are full of them.
const COMMONPLACE: &[&str] = &[
    "anonymous",
    "changeme",
    "default",
    "development",
    "disabled",
    "enabled",
    "example",
    "localhost",
    "number",
    "object",
    "optional",
    "password",
    "postgres",
    "production",
    "required",
    "secret",
    "string",
    "testing",
    "undefined",
];

pub fn is_commonplace(value: &str) -> bool {
    COMMONPLACE.iter().any(|word| value.eq_ignore_ascii_case(word))
}

/// Whether a value was generated: no person writes so many characters without a break, or mixes
/// their case so. A UUID does not count.
pub fn looks_random(value: &str) -> bool {
    let is_token_byte = |byte: u8| byte.is_ascii_alphanumeric() || b"-_+/=.~".contains(&byte);
    if !value.bytes().all(is_token_byte) {
        return false;
    }
    let is_unbroken =
        |run: &str| run.len() >= 24 || (run.len() >= 16 && has_letters_and_digits(run));
    let case_changes = value.as_bytes().array_windows().filter(|[before, after]| {
        !before.is_ascii_uppercase() && before.is_ascii_alphanumeric() && after.is_ascii_uppercase()
    });
    value.split(|character: char| !character.is_ascii_alphanumeric()).any(is_unbroken)
        || (value.len() >= 20 && has_letters_and_digits(value) && case_changes.count() >= 4)
}

/// Whether the value beside a secret's name is the secret, and not prose, code or a placeholder.
pub fn could_be_secret(value: &str) -> bool {
    let is_prose = value.contains(char::is_whitespace);
    let is_code = value.contains(['(', '[', '<', '{']) || value.starts_with('$');
    let is_mixed = value.len() >= 8 && has_letters_and_digits(value);
    !is_prose && !is_code && !is_location(value) && (is_mixed || looks_random(value))
}

/// Whether a value is a URL, or the path of a file.
pub fn is_location(value: &str) -> bool {
    let is_rooted = ["/", "./", "../", "~/"].iter().any(|start| value.starts_with(start));
    // One key in 64 that is written in base64 begins with a slash.
    let is_path = is_rooted && (value.contains('.') || !looks_random(value));
    is_path || value.contains("://") || value.get(1..3) == Some(":\\")
}

pub fn is_number(value: &str) -> bool {
    value.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
}

/// Whether a match of a known secret is really the secret, and not a key or part of a longer word.
pub fn stands_alone(text: &[u8], span: &Range<usize>) -> bool {
    if span.len() >= DISTINCTIVE_BYTES {
        return true;
    }
    let (before, after) = (&text[..span.start], &text[span.end..]);
    let is_name = after.starts_with(b"\":") || after.starts_with(b"\\\":");
    let mut neighbours = before.last().into_iter().chain(after.first());
    !is_name && !neighbours.any(u8::is_ascii_alphanumeric)
}

fn has_letters_and_digits(value: &str) -> bool {
    value.bytes().any(|byte| byte.is_ascii_digit())
        && value.bytes().any(|byte| byte.is_ascii_alphabetic())
}
