//! Random ids and tokens.

/// Lower-case letters and digits, less those that are easily misread: 0, 1, l and o.
const ALPHABET: &[u8; 32] = b"abcdefghijkmnpqrstuvwxyz23456789";

/// Text with five random bits in each character.
pub fn text(length: usize) -> String {
    let mut bytes = vec![0; length];
    fill(&mut bytes);
    spelled(&bytes)
}

/// A character of the alphabet for each byte.
pub(crate) fn spelled(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| char::from(ALPHABET[usize::from(*byte) % ALPHABET.len()])).collect()
}

/// A bearer token of 160 bits.
pub fn token() -> String {
    text(32)
}

#[expect(clippy::expect_used, reason = "nothing safe can be done without the system's randomness")]
pub(crate) fn fill(bytes: &mut [u8]) {
    getrandom::fill(bytes).expect("the system has no source of randomness");
}

/// An id that is long enough never to collide with another.
pub fn id() -> String {
    text(12)
}
