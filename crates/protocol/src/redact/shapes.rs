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
enum Pattern {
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

const SHAPES: &[(&str, Pattern)] = &[
    ("-----BEGIN ", Pattern::PrivateKey),
    ("://", Pattern::UrlPassword),
    ("AIza", Pattern::SizedToken(35)),
    ("AKIA", Pattern::SizedToken(16)),
    ("ASIA", Pattern::SizedToken(16)),
    ("ATATT3", Pattern::Token(40)),
    ("Basic ", Pattern::Basic),
    ("Bearer ", Pattern::Bearer),
    ("GOCSPX-", Pattern::Token(20)),
    ("SG.", Pattern::RandomToken),
    ("bearer ", Pattern::Bearer),
    ("dop_v1_", Pattern::Token(32)),
    ("eyJ", Pattern::Jwt),
    ("figd_", Pattern::RandomToken),
    ("gho_", Pattern::Token(12)),
    ("ghp_", Pattern::Token(12)),
    ("ghr_", Pattern::Token(12)),
    ("ghs_", Pattern::Token(12)),
    ("ghu_", Pattern::Token(12)),
    ("github_pat_", Pattern::Token(16)),
    ("glpat-", Pattern::Token(12)),
    ("glsa_", Pattern::RandomToken),
    ("gsk_", Pattern::RandomToken),
    ("hf_", Pattern::RandomToken),
    ("hvs.", Pattern::RandomToken),
    ("lin_api_", Pattern::Token(20)),
    ("npm_", Pattern::RandomToken),
    ("ntn_", Pattern::RandomToken),
    ("pplx-", Pattern::RandomToken),
    ("pypi-AgE", Pattern::Token(32)),
    ("rk_live_", Pattern::Token(12)),
    ("sb_secret_", Pattern::Token(16)),
    ("sbp_", Pattern::RandomToken),
    ("shpat_", Pattern::Token(20)),
    ("sk-ant-", Pattern::Token(16)),
    ("sk-proj-", Pattern::Token(16)),
    ("sk-", Pattern::RandomToken),
    ("sk_live_", Pattern::Token(12)),
    ("sk_test_", Pattern::Token(12)),
    ("sk_", Pattern::RandomToken),
    ("sntrys_", Pattern::Token(20)),
    ("tvly-", Pattern::RandomToken),
    ("whsec_", Pattern::Token(16)),
    ("xai-", Pattern::RandomToken),
    ("xapp-", Pattern::RandomToken),
    ("xoxb-", Pattern::Token(12)),
    ("xoxp-", Pattern::Token(12)),
    ("ya29.", Pattern::Token(20)),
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
    /// Only the text around the secret gives it away, so its value is worth remembering.
    pub needs_context: bool,
}

/// A searcher that, of two patterns which begin at one place, finds the earlier in the list.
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
    let is_token =
        |shape| matches!(shape, Pattern::Token(_) | Pattern::SizedToken(_) | Pattern::Jwt);
    let mut shapes = SHAPES.iter().filter(|(beginning, _)| word.starts_with(beginning));
    word.len() >= 16 && shapes.any(|(beginning, shape)| is_token(*shape) || *beginning == "sk-")
}

/// The secret at `beginning`, if what follows there really has the shape.
fn shaped(text: &[u8], beginning: Range<usize>, shape: Pattern) -> Option<Found> {
    let Range { start, end } = beginning;
    let whole = |end| Found { span: start..end, needs_context: false };
    let inner = |span| Found { span, needs_context: true };
    match shape {
        Pattern::PrivateKey => return private_key(text, end).map(inner),
        Pattern::UrlPassword => {
            let span = url_password(text, end)?;
            let password = str::from_utf8(&text[span.clone()]).ok()?;
            let is_example = values::is_commonplace(password) || password.starts_with(['$', '*']);
            return (!is_example).then(|| inner(span));
        }
        _ if text[..start].last().is_some_and(|byte| is_token_byte(*byte)) => return None,
        _ => {}
    }
    let is_dotted = matches!(shape, Pattern::Jwt) || text[end - 1] == b'.';
    let rest = match shape {
        Pattern::Bearer | Pattern::Basic => run(&text[end..], |byte| b"+/=.~".contains(&byte)),
        _ => run(&text[end..], |byte| is_dotted && byte == b'.'),
    };
    let is_secret = match shape {
        Pattern::Token(least) => rest.len() >= least,
        Pattern::RandomToken => values::looks_random(rest),
        Pattern::SizedToken(size) => rest.len() == size,
        Pattern::Jwt => rest.len() >= 16 && rest.split('.').filter(|it| it.len() > 2).count() >= 3,
        Pattern::Bearer => rest.len() >= values::DISTINCTIVE_BYTES && values::could_be_secret(rest),
        Pattern::Basic => {
            BASE64_STANDARD.decode(rest).is_ok_and(|pair| is_user_and_password(&pair))
        }
        Pattern::PrivateKey | Pattern::UrlPassword => false,
    };
    match shape {
        _ if !is_secret || is_cursor(&text[..start]) => None,
        Pattern::Bearer | Pattern::Basic => Some(inner(end..end + rest.len())),
        _ => Some(whole(end + rest.len())),
    }
}

fn is_token_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_'
}

/// The token that a text begins with, less any full stop. `also` admits further bytes to a token.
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
    if is_port {
        return None;
    }
    let first_at = memchr::memchr(b'@', after)?;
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
    let follows_setting = text[..name.start].trim_ascii_end().ends_with(b";");
    let is_setting = text[name.end] == b'=' && names::is_connection_password(spelled);
    let value = if is_quoted {
        until(&[opening, b'\\'])?
    } else if is_setting && follows_setting {
        until(b";\"'\\")?
    } else {
        until(b" ;&,\"'\\)}")?
    };
    let precedes_setting = !is_quoted && text.get(start + value.len()) == Some(&b';');
    let is_secret = if is_setting && (follows_setting || precedes_setting) {
        !value.is_empty() && !value.contains(['(', '<']) && !value.starts_with(['$', '*', '{'])
    } else if names::is_secret_member(spelled) {
        values::could_be_secret(value)
    } else {
        names::is_secret_constant(spelled) && values::looks_random(value)
    };
    is_secret.then_some(start..start + value.len())
}
