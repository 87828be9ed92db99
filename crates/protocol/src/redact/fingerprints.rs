//! Finding secrets by their hashes, so that a relay can redact a developer's without knowing them.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// Fingerprints travel in a header, and each slows the search a little.
const MAX_FINGERPRINTS: usize = 128;
const MAX_SECRET_BYTES: usize = 4_096;
/// How much a fingerprint gives away about the end of its secret, so that few places need hashing.
const HINT_BITS: u32 = 12;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Fingerprints {
    salt: String,
    each: Vec<Fingerprint>,
}

/// A secret's length, its hint, and the start of its salted SHA-256.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Fingerprint(usize, u16, u64);

impl Fingerprints {
    pub(super) fn of<'a>(secrets: impl Iterator<Item = &'a [u8]>, salt: &str) -> Self {
        let fingerprint = |secret: &[u8]| {
            Some(Fingerprint(secret.len(), hint(secret.last_chunk()?), digest(salt, secret)))
        };
        let mut each: Vec<_> = secrets.filter_map(fingerprint).collect();
        each.sort_unstable();
        each.truncate(MAX_FINGERPRINTS);
        Self { salt: salt.into(), each }
    }

    pub(super) fn find(&self, text: &[u8]) -> Vec<Range<usize>> {
        let mut spans = Vec::new();
        if self.each.is_empty() {
            return spans;
        }
        // The list came from another machine, so its limits are held to here as well.
        let each = &self.each[..self.each.len().min(MAX_FINGERPRINTS)];
        let mut is_hinted = [false; 1 << HINT_BITS];
        for Fingerprint(_, hint, _) in each {
            is_hinted[usize::from(*hint) % is_hinted.len()] = true;
        }
        for (end, ending) in (4_usize..).zip(text.array_windows()) {
            let here = hint(ending);
            if !is_hinted[usize::from(here)] {
                continue;
            }
            for Fingerprint(length, hint, wanted) in each {
                if *hint == here
                    && *length <= end.min(MAX_SECRET_BYTES)
                    && digest(&self.salt, &text[end - length..end]) == *wanted
                {
                    spans.push(end - length..end);
                }
            }
        }
        spans
    }
}

/// A multiplicative hash of a secret's last four bytes.
fn hint(ending: &[u8; 4]) -> u16 {
    (u32::from_le_bytes(*ending).wrapping_mul(0x9e37_79b1) >> (32 - HINT_BITS)) as u16
}

fn digest(salt: &str, secret: &[u8]) -> u64 {
    let hash = Sha256::new_with_prefix(salt).chain_update(secret).finalize();
    hash.first_chunk().copied().map_or(0, u64::from_le_bytes)
}
