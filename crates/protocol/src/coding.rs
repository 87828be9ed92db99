//! Undoing `Content-Encoding`, for the recorded copy of a body only.

use std::io::{self, Write};

use crate::lines::Capped;

/// A chain of more codings than this is not something that a real server sends.
const MAX_CODINGS: usize = 4;

/// Whether a `Content-Encoding` value changes the bytes.
pub fn is_encoded(content_encoding: &str) -> bool {
    codings(content_encoding).next().is_some()
}

fn codings(content_encoding: &str) -> impl Iterator<Item = String> {
    let names = content_encoding.split(',').map(|name| name.trim().to_ascii_lowercase());
    names.filter(|name| !name.is_empty() && name != "identity")
}

/// A writer that takes encoded bytes and passes the decoded ones to `output`.
///
/// It holds only its codings' windows, so `output` can stop a compression bomb with an error.
/// Call `flush` to get everything that the bytes so far decode to.
pub fn decoder<'a>(
    content_encoding: &str,
    output: impl Write + Send + 'a,
) -> io::Result<Box<dyn Write + Send + 'a>> {
    let mut writer: Box<dyn Write + Send + 'a> = Box::new(output);
    for (index, coding) in codings(content_encoding).enumerate() {
        writer = match coding.as_str() {
            _ if index == MAX_CODINGS => return Err(io::Error::other("too many content codings")),
            "gzip" | "x-gzip" => Box::new(flate2::write::MultiGzDecoder::new(writer)),
            "deflate" => Box::new(Deflate { output: Some(writer), decoder: Box::new(io::sink()) }),
            "br" => Box::new(brotli_decompressor::DecompressorWriter::new(writer, 32 * 1024)),
            "zstd" => {
                let mut decoder = zstd::stream::write::Decoder::new(writer)?;
                // HTTP allows an 8 MiB window (RFC 9659); leave room for encoders that overstep.
                decoder.window_log_max(25)?;
                Box::new(decoder)
            }
            _ => return Err(io::Error::other("unknown content coding")),
        };
    }
    Ok(writer)
}

/// Decodes a whole body. The result is cut at `limit` bytes, or where `afford`, given the length of
/// the next piece, says no.
pub fn decode(
    content_encoding: &str,
    body: &[u8],
    limit: usize,
    mut afford: impl FnMut(usize) -> bool + Send,
) -> io::Result<Capped> {
    let mut decoded = Capped::default();
    let output = WriteFn(|bytes: &[u8]| {
        decoded.cut = decoded.cut || !afford(bytes.len());
        decoded.extend(bytes, limit);
        if decoded.cut { Err(io::Error::other("over the limit")) } else { Ok(()) }
    });
    let outcome = decoder(content_encoding, output)
        .and_then(|mut decoder| decoder.write_all(body).and_then(|()| decoder.flush()));
    match outcome {
        Err(error) if !decoded.cut => Err(error),
        Ok(()) if decoded == Capped::default() => Err(io::ErrorKind::UnexpectedEof.into()),
        _ => Ok(decoded),
    }
}

/// A function as a writer.
pub struct WriteFn<F>(pub F);

impl<F: FnMut(&[u8]) -> io::Result<()>> Write for WriteFn<F> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// `deflate` means zlib, but some servers send the raw stream. The first byte tells which.
struct Deflate<'a> {
    output: Option<Box<dyn Write + Send + 'a>>,
    decoder: Box<dyn Write + Send + 'a>,
}

impl Write for Deflate<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let Some(first) = bytes.first()
            && let Some(output) = self.output.take()
        {
            self.decoder = match first & 0x0f {
                8 => Box::new(flate2::write::ZlibDecoder::new(output)),
                _ => Box::new(flate2::write::DeflateDecoder::new(output)),
            };
        }
        self.decoder.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.decoder.flush()
    }
}

#[cfg(test)]
mod tests {
    use flate2::Compression;
    use flate2::read::{DeflateEncoder, GzEncoder, ZlibEncoder};

    use super::*;

    fn bytes(mut reader: impl io::Read) -> Vec<u8> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).unwrap();
        bytes
    }

    fn gzip(plain: &[u8]) -> Vec<u8> {
        bytes(GzEncoder::new(plain, Compression::fast()))
    }

    #[test]
    fn every_coding_decodes() {
        let plain = &b"hello"[..];
        let zstd = zstd::encode_all(plain, 1).unwrap();
        for (coding, body) in [
            ("GZIP", gzip(plain)),
            ("deflate", bytes(ZlibEncoder::new(plain, Compression::fast()))),
            ("deflate", bytes(DeflateEncoder::new(plain, Compression::fast()))),
            ("br", b"\x0b\x02\x80hello\x03".to_vec()),
            ("zstd, identity, gzip", gzip(&zstd)),
            ("zstd", zstd),
        ] {
            let decoded = decode(coding, &body, 5, |_| true).unwrap();
            assert_eq!(decoded, Capped { bytes: plain.into(), cut: false }, "{coding}");
        }
    }

    #[test]
    fn a_bomb_is_cut_at_the_limit() {
        let decoded = decode("gzip", &gzip(&vec![0; 4 << 20]), 1000, |_| true).unwrap();
        assert_eq!(decoded, Capped { bytes: vec![0; 1000], cut: true });
    }

    #[test]
    fn a_mislabelled_body_is_an_error() {
        for coding in ["gzip", "zstd", "compress"] {
            assert!(decode(coding, br#"{"plain":"json"}"#, 100, |_| true).is_err(), "{coding}");
        }
    }
}
