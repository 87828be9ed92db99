//! Compressing the JSON documents that are large, and seldom read.

use crate::{Error, Result};

pub fn pack(text: &str) -> Result<Vec<u8>> {
    zstd::bulk::compress(text.as_bytes(), 1).map_err(damaged)
}

pub fn unpack(packed: &[u8]) -> Result<Vec<u8>> {
    zstd::decode_all(packed).map_err(damaged)
}

pub fn damaged(cause: std::io::Error) -> Error {
    Error::Damaged(format!("a document does not unpack: {cause}"))
}
