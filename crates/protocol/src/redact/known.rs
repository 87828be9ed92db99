//! The secrets that a redactor has learned, indexed so that a search costs the same however many
//! there are.
//!
//! An anchor is four bytes in a row. A search looks up the anchor at every third byte of a text,
//! and each secret is indexed by its last three anchors, so the search always hits one of the
//! three. The end of a secret is used because the tokens of one issuer begin alike.

use foldhash::HashMap;

use super::escapes::Layers;
use super::finding::{Finding, Secrecy};
use super::{REDACTED, values};

const ANCHOR_BYTES: usize = 4;
const STRIDE: usize = 3;
/// Shorter values are too likely to be ordinary words, and the index could miss them.
pub const MIN_SECRET_BYTES: usize = ANCHOR_BYTES + STRIDE - 1;

/// Past either limit, the half of the secrets that traffic showed longest ago is forgotten.
const MAX_SEEN: usize = 4_096;
const MAX_SEEN_BYTES: usize = 4 << 20;

/// The Bloom filter has a bit for each value of a hash this wide.
const BLOOM_BITS: u32 = 16;
const BLOOM_WORDS: usize = (1 << BLOOM_BITS) / 64;

#[derive(Default)]
pub struct Known {
    secrets: HashMap<Box<[u8]>, Entry>,
    anchors: HashMap<[u8; ANCHOR_BYTES], Vec<Placement>>,
    /// A Bloom filter of `anchors`, several times faster than the map. Empty while the map is.
    bloom: Vec<u64>,
    /// Counts sightings of secrets, to tell which secret was seen longest ago.
    clock: u64,
    seen: usize,
    seen_bytes: usize,
}

struct Entry {
    secrecy: Secrecy,
    /// `None` for a secret of the server's configuration, which is never forgotten.
    last_seen: Option<u64>,
}

/// Where an anchor lies in a secret. Secrets of one length share a placement.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Placement {
    offset: usize,
    length: usize,
}

impl Known {
    pub fn learn(&mut self, secret: &str, secrecy: Secrecy) {
        self.clock += 1;
        match self.secrets.get_mut(secret.as_bytes()) {
            Some(entry) if entry.secrecy >= secrecy => {
                entry.last_seen = entry.last_seen.and(Some(self.clock));
            }
            _ => self.add_spellings(secret, secrecy, Some(self.clock)),
        }
        if self.seen > MAX_SEEN || self.seen_bytes > MAX_SEEN_BYTES {
            self.forget_older_half();
        }
    }

    pub fn learn_for_good(&mut self, secret: &[u8], secrecy: Secrecy) {
        self.add(secret, secrecy, None);
    }

    pub fn iter(&self) -> impl Iterator<Item = (&[u8], Secrecy)> {
        self.secrets.iter().map(|(secret, entry)| (&**secret, entry.secrecy))
    }

    /// The secrets of the server's configuration, without those that are only suspected.
    pub fn configured(&self) -> impl Iterator<Item = &[u8]> {
        let is_configured =
            |entry: &Entry| entry.last_seen.is_none() && entry.secrecy != Secrecy::Suspected;
        let configured = self.secrets.iter().filter(move |(_, entry)| is_configured(entry));
        configured.map(|(secret, _)| &**secret)
    }

    pub fn find(&self, text: &[u8]) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (at, anchor) in self.candidates(text) {
            let Some(placements) = self.anchors.get(anchor) else { continue };
            for Placement { offset, length } in placements {
                let Some(start) = at.checked_sub(*offset) else { continue };
                let span = start..start + length;
                if let Some(entry) = text.get(span.clone()).and_then(|it| self.secrets.get(it)) {
                    findings.push(Finding { span, secrecy: entry.secrecy });
                }
            }
        }
        findings
    }

    /// The places in a text that may hold an anchor.
    fn candidates<'a>(
        &self,
        text: &'a [u8],
    ) -> impl Iterator<Item = (usize, &'a [u8; ANCHOR_BYTES])> {
        let bloom = self.bloom.first_chunk::<BLOOM_WORDS>();
        let mut next = 0;
        std::iter::from_fn(move || {
            let bloom = bloom?;
            loop {
                let at = next;
                let anchor = text.get(at..)?.first_chunk()?;
                next += STRIDE;
                let (word, bit) = bloom_bit(anchor);
                if bloom[word] & bit != 0 {
                    return Some((at, anchor));
                }
            }
        })
    }

    fn add_spellings(&mut self, secret: &str, secrecy: Secrecy, last_seen: Option<u64>) {
        if secret.contains(REDACTED) || values::is_commonplace(secret) {
            return;
        }
        // A secret with something like an escape in it looks different in each layer of a text.
        for (_, spelling) in Layers::of(secret.as_bytes()).iter() {
            self.add(spelling, secrecy, last_seen);
        }
        if secret.contains(' ') {
            self.add(secret.replace(' ', "+").as_bytes(), secrecy, last_seen);
        }
        // Output is recorded a line at a time, so a key of several lines must match that way.
        if secret.contains('\n') {
            for line in secret.lines().map(str::trim).filter(|line| values::looks_random(line)) {
                self.add(line.as_bytes(), secrecy, last_seen);
            }
        }
    }

    fn add(&mut self, secret: &[u8], secrecy: Secrecy, last_seen: Option<u64>) {
        if secret.len() < MIN_SECRET_BYTES {
            return;
        }
        if let Some(entry) = self.secrets.get_mut(secret) {
            entry.secrecy = entry.secrecy.max(secrecy);
            entry.last_seen = entry.last_seen.and(last_seen);
            return;
        }
        self.bloom.resize(BLOOM_WORDS, 0);
        for (offset, anchor) in secret.array_windows().enumerate().rev().take(STRIDE) {
            let (word, bit) = bloom_bit(anchor);
            self.bloom[word] |= bit;
            let placement = Placement { offset, length: secret.len() };
            let placements = self.anchors.entry(*anchor).or_default();
            if !placements.contains(&placement) {
                placements.push(placement);
            }
        }
        if last_seen.is_some() {
            self.seen += 1;
            self.seen_bytes += secret.len();
        }
        self.secrets.insert(secret.into(), Entry { secrecy, last_seen });
    }

    fn forget_older_half(&mut self) {
        let mut times: Vec<_> = self.secrets.values().filter_map(|entry| entry.last_seen).collect();
        times.sort_unstable();
        let middle = times.get(times.len() / 2).copied().unwrap_or(0);
        let before = std::mem::replace(self, Self { clock: self.clock, ..Self::default() });
        for (secret, Entry { secrecy, last_seen }) in before.secrets {
            if last_seen.is_none_or(|time| time >= middle) {
                self.add(&secret, secrecy, last_seen);
            }
        }
    }
}

fn bloom_bit(anchor: &[u8; ANCHOR_BYTES]) -> (usize, u64) {
    let hash = u32::from_le_bytes(*anchor).wrapping_mul(0x9e37_79b1) >> (32 - BLOOM_BITS);
    (hash as usize / 64, 1 << (hash % 64))
}
