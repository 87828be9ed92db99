//! Writing an export.

use std::borrow::Cow;
use std::io::{self, Write};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Serialize;
use serde_json::ser::Formatter;
use staple_timeline::Event;

use crate::har::HarWriter;
use crate::{FORMAT, Header, VERSION};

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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Jsonl,
    Har,
}

/// Writes a file a piece at a time, each piece to whatever output it is given.
pub struct Exporter(Option<HarWriter>);

impl Exporter {
    pub fn begin(output: &mut impl Write, format: Format, header: &Header) -> io::Result<Self> {
        #[derive(Serialize)]
        struct FirstLine<'a> {
            format: &'static str,
            version: u64,
            #[serde(flatten)]
            header: &'a Header,
        }

        match format {
            Format::Jsonl => line(output, &FirstLine { format: FORMAT, version: VERSION, header })
                .map(|()| Self(None)),
            Format::Har => HarWriter::begin(output).map(|har| Self(Some(har))),
        }
    }

    pub fn event(&mut self, output: &mut impl Write, seq: u64, mut event: Event) -> io::Result<()> {
        #[derive(Serialize)]
        struct Line<'a> {
            seq: u64,
            #[serde(flatten)]
            event: &'a Event,
            #[serde(flatten)]
            body: Body<'a>,
        }

        event.sealed = None;
        match &mut self.0 {
            Some(har) => har.event(output, event),
            None => line(output, &Line { seq, event: &event, body: Body::of(&event.body) }),
        }
    }

    pub fn finish(self, output: &mut impl Write) -> io::Result<()> {
        self.0.map_or(Ok(()), |har| har.finish(output))
    }
}

fn line(output: &mut impl Write, line: &impl Serialize) -> io::Result<()> {
    write_ascii(output, line)?;
    output.write_all(b"\n")
}

pub(crate) fn write_ascii(output: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    Ok(value.serialize(&mut serde_json::Serializer::with_formatter(output, Ascii))?)
}

/// Escapes all but printable ASCII. Windows PowerShell's `>` reads a program's output in the
/// console's code page, and would garble anything else; nor can such a file upset a terminal.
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
            let mut letters = rest.chars();
            for unit in letters.next().unwrap_or_default().encode_utf16(&mut [0; 2]) {
                write!(output, "\\u{unit:04x}")?;
            }
            text = letters.as_str();
        }
        output.write_all(text.as_bytes())
    }
}
