//! A file's bytes as text, and back again in the same encoding.
//!
//! A file is UTF-8 unless it starts with UTF-16's byte order mark. No other encoding is guessed.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE};

/// The message is the end of a sentence that begins with the file's name.
#[derive(Debug, thiserror::Error)]
#[error("is not UTF-8 text. Save it as UTF-8")]
pub struct NotUtf8;

pub struct Text {
    pub text: String,
    has_bom: bool,
    encoding: &'static Encoding,
}

impl Text {
    pub fn decode(bytes: &[u8]) -> Result<Self, NotUtf8> {
        let (text, encoding, is_malformed) = UTF_8.decode(bytes);
        if is_malformed || has_leading_nul(bytes) {
            return Err(NotUtf8);
        }
        Ok(Self { text: text.into(), has_bom: Encoding::for_bom(bytes).is_some(), encoding })
    }

    /// The bytes of `text` in this file's encoding, after a byte order mark if the file had one.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        let text = if self.has_bom { format!("\u{feff}{text}") } else { text.to_owned() };
        if self.encoding == UTF_16LE {
            text.encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else if self.encoding == UTF_16BE {
            text.encode_utf16().flat_map(u16::to_be_bytes).collect()
        } else {
            text.into_bytes()
        }
    }
}

/// Decodes as [`Text::decode`] does, for a file too large to hold in memory. Invalid text gives an
/// I/O error that wraps [`NotUtf8`]. A character cut off by the end of the file is dropped, so that
/// the caller can report the file as truncated.
pub fn utf8_reader(input: impl Read + Send + 'static) -> io::Result<Box<dyn BufRead + Send>> {
    let mut input = BufReader::with_capacity(1 << 16, input);
    if has_leading_nul(input.fill_buf()?) {
        return Err(io::Error::other(NotUtf8));
    }
    let reader = DecodingReader { input, decoder: UTF_8.new_decoder() };
    Ok(Box::new(BufReader::with_capacity(1 << 16, reader)))
}

struct DecodingReader<R> {
    input: R,
    decoder: Decoder,
}

impl<R: BufRead> Read for DecodingReader<R> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        loop {
            let bytes = self.input.fill_buf()?;
            if bytes.is_empty() {
                return Ok(0);
            }
            let (result, read, written) =
                self.decoder.decode_to_utf8_without_replacement(bytes, output, false);
            self.input.consume(read);
            match result {
                DecoderResult::Malformed(..) => return Err(io::Error::other(NotUtf8)),
                _ if written > 0 => return Ok(written),
                DecoderResult::InputEmpty => {}
                // The output has no room for even one character.
                DecoderResult::OutputFull => return Err(io::ErrorKind::InvalidInput.into()),
            }
        }
    }
}

/// ASCII saved as UTF-16 without a mark is valid UTF-8, full of NULs. Refusing it here names the
/// cause, where a parser would only report a syntax error.
fn has_leading_nul(bytes: &[u8]) -> bool {
    bytes.iter().take(2).any(|byte| *byte == 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_read_by_its_mark_or_as_utf8_and_is_otherwise_refused() {
        let cases: [(&'static [u8], Option<&str>); 8] = [
            (b"a\xc3\xa9", Some("aé")),
            (b"\xef\xbb\xbfa\xc3\xa9", Some("aé")),
            (b"\xff\xfea\0\xe9\0", Some("aé")),
            (b"\xfe\xff\0a\0\xe9", Some("aé")),
            (b"caf\xe9 in Windows-1252", None),
            (b"a\0b\0", None),
            (b"\0a\0b", None),
            (b"\xff\xfe\0\xdca\0", None),
        ];
        for (bytes, expected) in cases {
            let file = Text::decode(bytes).ok();
            assert_eq!(file.as_ref().map(|file| file.text.as_str()), expected, "{bytes:?}");
            assert!(file.is_none_or(|file| file.encode(&file.text) == bytes), "{bytes:?}");
            let streamed = utf8_reader(bytes).and_then(io::read_to_string).ok();
            assert_eq!(streamed.as_deref(), expected, "{bytes:?}");
        }
    }
}
