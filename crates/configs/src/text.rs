//! A file's bytes as text, and back again in the same encoding.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

pub struct Text {
    pub text: String,
    bom: Vec<u8>,
    encoding: &'static Encoding,
}

impl Text {
    pub fn decode(bytes: &[u8]) -> Self {
        let (encoding, bom) = Encoding::for_bom(bytes).unwrap_or(match bytes {
            [0, _, ..] => (UTF_16BE, 0),
            [_, 0, ..] => (UTF_16LE, 0),
            _ if str::from_utf8(bytes).is_ok() => (UTF_8, 0),
            _ => (WINDOWS_1252, 0),
        });
        let (bom, rest) = bytes.split_at(bom);
        Self {
            text: encoding.decode_without_bom_handling(rest).0.into(),
            bom: bom.into(),
            encoding,
        }
    }

    /// `None` if the encoding has no way to write some of it.
    pub fn encode(&self, text: &str) -> Option<Vec<u8>> {
        let units = |order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect();
        let bytes: Vec<u8> = if self.encoding == UTF_16LE {
            units(u16::to_le_bytes)
        } else if self.encoding == UTF_16BE {
            units(u16::to_be_bytes)
        } else {
            let (bytes, _, has_lost) = self.encoding.encode(text);
            (!has_lost).then_some(bytes)?.into()
        };
        Some([&self.bom[..], &bytes].concat())
    }
}
