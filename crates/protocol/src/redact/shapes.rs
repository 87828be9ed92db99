//! Secrets that show what they are: well-known kinds of token, JWTs, credentials after an auth scheme,
//! private keys, and passwords in URLs, in connection strings and beside their names.
//!
//! Each kind is found by a few fixed characters, so that a large message costs two quick passes.
//! Nothing is taken for a secret only because it looks random: ids, hashes and images do too.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use memchr::memmem;

use super::{REDACTED, names, values};

/// How far a name, or the user and password of a URL, are followed.
const MAX_WORD_BYTES: usize = 256;

/// What follows the characters that a shape begins with.
#[derive(Clone, Copy)]
enum Shape {
    /// A token with at least this many more characters.
    Token(usize),
    /// Likewise, but ordinary names begin this way too, so the rest has to look random.
    RandomToken,
    /// A token with exactly this many more.
    SizedToken(usize),
    Jwt,
    Bearer,
    Basic,
    PrivateKey,
    UrlPassword,
}

const SHAPES: &[(&str, Shape)] = &[
    ("-----BEGIN ", Shape::PrivateKey),
    ("://", Shape::UrlPassword),
    ("AIza", Shape::SizedToken(35)),
    ("AKIA", Shape::SizedToken(16)),
    ("ASIA", Shape::SizedToken(16)),
    ("ATATT3", Shape::Token(40)),
    ("Basic ", Shape::Basic),
    ("Bearer ", Shape::Bearer),
    ("GOCSPX-", Shape::Token(20)),
    ("SG.", Shape::RandomToken),
    ("bearer ", Shape::Bearer),
    ("dop_v1_", Shape::Token(32)),
    ("eyJ", Shape::Jwt),
    ("figd_", Shape::RandomToken),
    ("gho_", Shape::Token(12)),
    ("ghp_", Shape::Token(12)),
    ("ghr_", Shape::Token(12)),
    ("ghs_", Shape::Token(12)),
    ("ghu_", Shape::Token(12)),
    ("github_pat_", Shape::Token(16)),
    ("glpat-", Shape::Token(12)),
    ("glsa_", Shape::RandomToken),
    ("gsk_", Shape::RandomToken),
    ("hf_", Shape::RandomToken),
    ("hvs.", Shape::RandomToken),
    ("lin_api_", Shape::Token(20)),
    ("npm_", Shape::RandomToken),
    ("ntn_", Shape::RandomToken),
    ("pplx-", Shape::RandomToken),
    ("pypi-AgE", Shape::Token(32)),
    ("rk_live_", Shape::Token(12)),
    ("sb_secret_", Shape::Token(16)),
    ("sbp_", Shape::RandomToken),
    ("shpat_", Shape::Token(20)),
    ("sk-ant-", Shape::Token(16)),
    ("sk-proj-", Shape::Token(16)),
    ("sk-", Shape::RandomToken),
    ("sk_live_", Shape::Token(12)),
    ("sk_test_", Shape::Token(12)),
    ("sk_", Shape::RandomToken),
    ("sntrys_", Shape::Token(20)),
    ("tvly-", Shape::RandomToken),
    ("whsec_", Shape::Token(16)),
    ("xai-", Shape::RandomToken),
    ("xapp-", Shape::RandomToken),
    ("xoxb-", Shape::Token(12)),
    ("xoxp-", Shape::Token(12)),
    ("ya29.", Shape::Token(20)),
];

/// The name of a secret has one of these in it. Some lack their first letter, which has two cases.
const NAME_PARTS: &[&str] = &[
    "\"pass\"",
    "-key",
    "ASSW",
    "ECRET",
    "KEY",
    "Key",
    "OKEN",
    "PWD",
    "Pwd",
    "_key",
    "assphrase",
    "assw",
    "ecret",
    "oken",
    "pikey",
    "pwd",
];

static BEGINNINGS: LazyLock<AhoCorasick> =
    LazyLock::new(|| searcher(SHAPES.iter().map(|(beginning, _)| *beginning)));
static NAMES: LazyLock<AhoCorasick> = LazyLock::new(|| searcher(NAME_PARTS.iter().copied()));

pub struct Found {
    pub span: Range<usize>,
    /// Only what stands beside it shows that it is a secret, so it is worth remembering.
    pub needs_context: bool,
}

/// Of two patterns that begin at one place, it finds the earlier in the list.
#[expect(clippy::expect_used, reason = "only millions of patterns are too many")]
pub fn searcher(patterns: impl IntoIterator<Item = &'static str>) -> AhoCorasick {
    let mut builder = AhoCorasick::builder();
    builder.match_kind(MatchKind::LeftmostFirst).build(patterns).expect("the patterns are few")
}

pub fn find(text: &[u8]) -> Vec<Found> {
    let mut found: Vec<Found> = Vec::new();
    for hit in BEGINNINGS.find_iter(text) {
        if found.last().is_none_or(|last| last.span.end <= hit.start()) {
            found.extend(shaped(text, hit.range(), SHAPES[hit.pattern()].1));
        }
    }
    let mut read_to = 0;
    for name in name_spans(text) {
        if name.start >= read_to
            && let Some(span) = named_value(text, name)
        {
            read_to = span.end;
            found.push(Found { span, needs_context: true });
        }
    }
    found.retain(|found| &text[found.span.clone()] != REDACTED.as_bytes());
    found
}

pub fn has_secret_name(text: &[u8]) -> bool {
    name_spans(text).any(|name| names::is_secret_member(&String::from_utf8_lossy(&text[name])))
}

/// Whether a word begins as a well-known kind of token does, and is long enough to be one.
pub fn begins_like_token(word: &str) -> bool {
    let is_token = |shape| matches!(shape, Shape::Token(_) | Shape::SizedToken(_) | Shape::Jwt);
    let mut shapes = SHAPES.iter().filter(|(beginning, _)| word.starts_with(beginning));
    word.len() >= 16 && shapes.any(|(beginning, shape)| is_token(*shape) || *beginning == "sk-")
}

fn shaped(text: &[u8], beginning: Range<usize>, shape: Shape) -> Option<Found> {
    let Range { start, end } = beginning;
    let whole = |end| Found { span: start..end, needs_context: false };
    let inner = |span| Found { span, needs_context: true };
    match shape {
        Shape::PrivateKey => return private_key(text, end).map(inner),
        Shape::UrlPassword => {
            let span = url_password(text, end)?;
            let password = str::from_utf8(&text[span.clone()]).ok()?;
            let is_example = values::is_commonplace(password) || password.starts_with(['$', '*']);
            return (!is_example).then(|| inner(span));
        }
        _ if text[..start].last().is_some_and(|byte| is_token_byte(*byte)) => return None,
        _ => {}
    }
    let is_dotted = matches!(shape, Shape::Jwt) || text[end - 1] == b'.';
    let rest = match shape {
        Shape::Bearer | Shape::Basic => run(&text[end..], |byte| b"+/=.~".contains(&byte)),
        _ => run(&text[end..], |byte| is_dotted && byte == b'.'),
    };
    let is_secret = match shape {
        Shape::Token(least) => rest.len() >= least,
        Shape::RandomToken => values::looks_random(rest),
        Shape::SizedToken(size) => rest.len() == size,
        Shape::Jwt => rest.len() >= 16 && rest.split('.').filter(|it| it.len() > 2).count() >= 3,
        Shape::Bearer => rest.len() >= values::DISTINCTIVE_BYTES && values::could_be_secret(rest),
        Shape::Basic => BASE64_STANDARD.decode(rest).is_ok_and(|pair| is_user_and_password(&pair)),
        Shape::PrivateKey | Shape::UrlPassword => false,
    };
    match shape {
        _ if !is_secret || is_cursor(&text[..start]) => None,
        Shape::Bearer | Shape::Basic => Some(inner(end..end + rest.len())),
        _ => Some(whole(end + rest.len())),
    }
}

fn is_token_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_'
}

/// The characters of a token that a text begins with, and `also` these, less a sentence's full stop.
fn run(text: &[u8], also: impl Fn(u8) -> bool) -> &str {
    let length = text.iter().take_while(|byte| is_token_byte(**byte) || also(**byte)).count();
    str::from_utf8(&text[..length]).unwrap_or_default().trim_end_matches('.')
}

fn is_user_and_password(pair: &[u8]) -> bool {
    pair.len() >= 5 && pair.contains(&b':') && pair.iter().all(|byte| matches!(byte, b' '..=b'~'))
}

/// Whether a value that follows this text is a cursor. Some servers sign those as JWTs.
fn is_cursor(before: &[u8]) -> bool {
    let punctuation = before.iter().rev().take(16).take_while(|byte| b"\\\"' :=".contains(byte));
    let end = before.len() - punctuation.count();
    names::is_cursor(&String::from_utf8_lossy(&before[name_start(before, end)..end]))
}

/// The inside of a private key whose label begins at `label`.
fn private_key(text: &[u8], label: usize) -> Option<Range<usize>> {
    let heading = &text[label..text.len().min(label + 48)];
    let dashes = memmem::find(heading, b"-----")?;
    memmem::find(&heading[..dashes], b"PRIVATE KEY")?;
    let start = label + dashes + "-----".len();
    let is_inside = |byte: &&u8| is_token_byte(**byte) || b"+/=:,.\\ \r\n\t".contains(byte);
    let inside = &text[start..start + text[start..].iter().take_while(is_inside).count()];
    let inside = &inside[..memmem::find(inside, b"-----").unwrap_or(inside.len())];
    let has_key =
        str::from_utf8(inside).ok()?.split(['\\', ' ', '\r', '\n']).any(values::looks_random);
    has_key.then_some(start..start + inside.len())
}

/// Whether a line of output ends with the heading of a private key.
pub fn opens_private_key(line: &[u8]) -> bool {
    line.trim_ascii_end().ends_with(b"PRIVATE KEY-----")
        && memmem::find(line, b"-----END").is_none()
}

pub fn is_key_line(line: &[u8]) -> bool {
    line.trim_ascii().iter().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(byte))
}

/// The password of a URL whose `://` ends at `authority`. People leave `#`, `?`, `/` and `@` in a
/// password unescaped, so this does not go by the rules for URLs.
pub fn url_password(text: &[u8], authority: usize) -> Option<Range<usize>> {
    let is_in_url = |byte: &&u8| !byte.is_ascii_whitespace() && !b"\"'<>`".contains(byte);
    let length = text[authority..].iter().take(MAX_WORD_BYTES).take_while(is_in_url).count();
    let url = &text[authority..authority + length];
    let colon =
        url.iter().position(|byte| b":/?#[".contains(byte)).filter(|at| url[*at] == b':')?;
    let after = &url[colon + 1..];
    let digits = after.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let is_port = digits > 0 && after.get(digits).is_some_and(|next| b"/?,;)\\".contains(next));
    let first_at = memchr::memchr(b'@', after).filter(|_| !is_port)?;
    let host_end = after[first_at..].iter().position(|byte| b"/?,".contains(byte));
    let last_at =
        memchr::memrchr(b'@', &after[..host_end.map_or(after.len(), |at| first_at + at)])?;
    let start = authority + colon + 1;
    Some(start..start + last_at)
}

/// The words that may name a secret, and that a value may follow.
fn name_spans(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    NAMES.find_iter(text).filter_map(|hit| {
        let inside = hit.start() + 1;
        let rest = text[inside..].iter().take(MAX_WORD_BYTES);
        let end = inside + rest.take_while(|byte| is_token_byte(**byte)).count();
        let next = text[end..].iter().take(4).find(|byte| !b"\\\"' ".contains(byte))?;
        b":=".contains(next).then(|| name_start(text, inside)..end)
    })
}

fn name_start(text: &[u8], inside: usize) -> usize {
    let before = text[..inside].iter().rev().take(MAX_WORD_BYTES);
    inside - before.take_while(|byte| is_token_byte(**byte)).count()
}

/// The secret in `name=value`, `name: value` or `"name":"value"`.
fn named_value(text: &[u8], name: Range<usize>) -> Option<Range<usize>> {
    let spelled = str::from_utf8(&text[name.clone()]).ok()?;
    let punctuation = text[name.end..].iter().take(8).take_while(|byte| b"\"' :=".contains(byte));
    let start = name.end + punctuation.count();
    let until = |ends: &[u8]| {
        let rest = text[start..].iter().take(4 * MAX_WORD_BYTES);
        let end = start + rest.take_while(|byte| **byte >= b' ' && !ends.contains(byte)).count();
        str::from_utf8(&text[start..end]).ok()
    };
    let opening = text[start - 1];
    let is_quoted = b"\"'".contains(&opening);
    let is_setting = text[name.end] == b'=' && names::is_connection_password(spelled);
    let value = if is_quoted {
        until(&[opening, b'\\'])?
    } else if is_setting && text[..name.start].trim_ascii_end().ends_with(b";") {
        until(b";\"'\\")?
    } else {
        until(b" ;&,\"'\\)}")?
    };
    let is_listed = text[..name.start].trim_ascii_end().ends_with(b";")
        || text.get(start + value.len()) == Some(&b';') && !is_quoted;
    let is_secret = if is_setting && is_listed {
        !value.is_empty() && !value.contains(['(', '<']) && !value.starts_with(['$', '*', '{'])
    } else if names::is_secret_member(spelled) {
        values::could_be_secret(value)
    } else {
        names::is_secret_constant(spelled) && values::looks_random(value)
    };
    is_secret.then_some(start..start + value.len())
}
