//! The crate's behaviour as its callers see it, in one test binary.

#[cfg(test)]
mod framing;
#[cfg(test)]
mod redaction;
