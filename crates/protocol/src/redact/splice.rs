//! Putting `[redacted]` in the place of what was found, and putting the secrets back.
//!
//! Valid JSON stays valid: only the inside of a string is ever taken out, in whole escapes, or else a
//! whole number, which becomes a string.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::REDACTED;
use super::finding::{Finding, Secrecy};
use crate::Json;

pub struct Redacted {
    pub bytes: Vec<u8>,
    /// How many stand-ins were put in.
    pub count: usize,
    /// The secrets that may be sealed and put back. Credentials are left out.
    pub removed: Vec<Removed>,
}

/// A secret as it was spelled, and where its stand-in is. Its serialised form is stored, sealed.
#[derive(Clone, Serialize, Deserialize)]
pub struct Removed {
    pub at: Range<usize>,
    pub spelling: String,
}

impl Redacted {
    pub fn into_text(self) -> String {
        String::from_utf8_lossy(&self.bytes).into_owned()
    }
}

pub(super) fn remove(text: &[u8], findings: Vec<Finding>) -> Option<Redacted> {
    remove_with_numbers(text, findings, &[])
}

/// `numbers` are the places of whole JSON numbers that are passwords, in order.
pub(super) fn remove_with_numbers(
    text: &[u8],
    findings: Vec<Finding>,
    numbers: &[Range<usize>],
) -> Option<Redacted> {
    if findings.is_empty() && numbers.is_empty() {
        return None;
    }
    let mut findings = merged(findings);
    if Json::parse(text).is_some_and(|json| !json.is_number()) {
        findings = within_strings(text, &findings);
        findings.extend(numbers.iter().cloned().map(Finding::sealed));
        findings = merged(findings);
    }
    let mut redacted = Redacted {
        bytes: Vec::with_capacity(text.len()),
        count: findings.len(),
        removed: Vec::new(),
    };
    let mut kept = 0;
    for Finding { span, secrecy } in findings {
        redacted.bytes.extend_from_slice(&text[kept..span.start]);
        let start = redacted.bytes.len();
        let is_number = numbers.binary_search_by_key(&span.start, |number| number.start).is_ok();
        let quote = if is_number { "\"" } else { "" };
        redacted.bytes.extend([quote, REDACTED, quote].concat().bytes());
        if secrecy != Secrecy::Credential
            && let Ok(spelling) = str::from_utf8(&text[span.clone()])
        {
            let at = start..redacted.bytes.len();
            redacted.removed.push(Removed { at, spelling: spelling.into() });
        }
        kept = span.end;
    }
    redacted.bytes.extend_from_slice(&text[kept..]);
    (redacted.bytes != text).then_some(redacted)
}

/// A redacted text with what was removed from it back in place, byte for byte.
pub fn restore(redacted: &[u8], removed: &[Removed]) -> Vec<u8> {
    let mut text = Vec::with_capacity(redacted.len());
    let mut kept = 0;
    for Removed { at, spelling } in removed {
        text.extend_from_slice(redacted.get(kept..at.start).unwrap_or_default());
        text.extend_from_slice(spelling.as_bytes());
        kept = at.end;
    }
    text.extend_from_slice(redacted.get(kept..).unwrap_or_default());
    text
}

/// The findings in order, with overlapping findings joined.
fn merged(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.retain(|finding| !finding.span.is_empty());
    findings.sort_unstable_by_key(|finding| finding.span.start);
    findings.dedup_by(|next, last| {
        let overlaps = next.span.start < last.span.end;
        if overlaps {
            last.span.end = last.span.end.max(next.span.end);
            last.secrecy = last.secrecy.max(next.secrecy);
        }
        overlaps
    });
    findings
}

/// The parts of findings, which are in order, that lie inside the strings of a JSON text.
fn within_strings(json: &[u8], mut findings: &[Finding]) -> Vec<Finding> {
    let mut parts = Vec::new();
    let mut at = 0;
    while !findings.is_empty()
        && let Some(quote) = memchr::memchr(b'"', &json[at..])
    {
        let (inside, escapes) = string_at(json, at + quote + 1);
        let ended = findings.iter().take_while(|finding| finding.span.end <= inside.start).count();
        findings = &findings[ended..];
        for Finding { span, secrecy } in findings.iter().take_while(|it| it.span.start < inside.end)
        {
            let split_at = |offset: usize| {
                let next = escapes.partition_point(|escape| escape.end <= offset);
                escapes.get(next).filter(|escape| escape.start < offset)
            };
            let start = span.start.max(inside.start);
            let end = span.end.min(inside.end);
            let start = split_at(start).map_or(start, |escape| escape.start);
            let end = split_at(end).map_or(end, |escape| escape.end);
            parts.push(Finding { span: start..end, secrecy: *secrecy });
        }
        at = inside.end + 1;
    }
    parts
}

/// The inside of the valid JSON string that begins at `start`, and its escapes.
fn string_at(json: &[u8], start: usize) -> (Range<usize>, Vec<Range<usize>>) {
    let mut escapes = Vec::new();
    let mut at = start;
    while let Some(next) = memchr::memchr2(b'"', b'\\', &json[at..]) {
        at += next;
        let length = match json[at..] {
            [b'"', ..] => break,
            [_, b'u', ..] => 6,
            _ => 2,
        };
        escapes.push(at..at + length);
        at += length;
    }
    (start..at, escapes)
}
