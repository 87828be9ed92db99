//! How both export formats write JSON: bodies as text or base64, and everything in ASCII.

use std::borrow::Cow;
use std::io::{self, Write};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Serialize;
use serde_json::ser::Formatter;

/// Bytes in JSON: as text if they are UTF-8, and otherwise in base64.
#[derive(Debug, Serialize)]
pub enum Body<'a> {
    #[serde(rename = "body")]
    Text(Cow<'a, str>),
    #[serde(rename = "body_base64")]
    Base64(String),
}

impl<'a> Body<'a> {
    pub fn of(bytes: &'a [u8]) -> Self {
        match str::from_utf8(bytes) {
            Ok(text) => Self::Text(text.into()),
            Err(_) => Self::Base64(BASE64_STANDARD.encode(bytes)),
        }
    }
}

pub(crate) fn write_ascii(output: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    Ok(value.serialize(&mut serde_json::Serializer::with_formatter(output, Ascii))?)
}

/// Escapes everything but printable ASCII. Windows PowerShell's `>` reads a program's output in the
/// console's code page and would garble other characters. An ASCII file is also safe to print.
struct Ascii;

impl Formatter for Ascii {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        output: &mut W,
        mut text: &str,
    ) -> io::Result<()> {
        while let Some(at) = text.bytes().position(|byte| byte >= 0x7f) {
            let (plain, rest) = text.split_at(at);
            output.write_all(plain.as_bytes())?;
            let mut characters = rest.chars();
            for unit in characters.next().unwrap_or_default().encode_utf16(&mut [0; 2]) {
                write!(output, "\\u{unit:04x}")?;
            }
            text = characters.as_str();
        }
        output.write_all(text.as_bytes())
    }
}
