//! Reading an export, as people really save it: with any line ends and blank lines, in UTF-8 or in
//! UTF-16 with a byte order mark.

use std::io::{self, BufRead, Read};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use staple_configs::{NotUtf8, utf8_reader};
use staple_timeline::Event;

use crate::{FORMAT, Header, VERSION};

/// Room for a message of the default largest size with every byte escaped, and to spare.
const MAX_LINE_BYTES: usize = 1 << 30;
/// The largest seq that the pages' JavaScript holds exactly.
const MAX_SEQ: u64 = staple_protocol::MAX_SAFE_INTEGER;

/// Each message is the end of a sentence that begins with the file's name.
#[derive(Debug, thiserror::Error)]
pub enum ImportError {
    #[error("could not be read: {0}")]
    Unreadable(#[source] io::Error),
    #[error(transparent)]
    Encoding(NotUtf8),
    #[error("is empty")]
    Empty,
    #[error(
        "is not a Staple export: its first line should be JSON with \"format\":\"staple\" and a \
         whole number as \"version\""
    )]
    NotAnExport,
    #[error(
        "is from a newer Staple (export version {0}; this one reads up to {VERSION}): upgrade \
         Staple to read it"
    )]
    Newer(u64),
    #[error("is truncated: it ends in the middle of line {0}")]
    EndsInLine(u64),
    #[error("is truncated: it has {found} of the {expected} events that its first line promises")]
    TooFewEvents { found: u64, expected: u64 },
    #[error("is damaged at line {line}: {why}")]
    Damaged { line: u64, why: String },
}

impl From<io::Error> for ImportError {
    fn from(error: io::Error) -> Self {
        error.downcast::<NotUtf8>().map_or_else(Self::Unreadable, Self::Encoding)
    }
}

/// Iterates over an export's events, each with its seq. The file is complete only if the iteration
/// ends without an error.
pub struct Importer {
    input: Box<dyn BufRead + Send>,
    header: Header,
    line: Vec<u8>,
    line_number: u64,
    after_carriage_return: bool,
    events: u64,
    last_seq: u64,
}

impl Importer {
    pub fn open(input: impl Read + Send + 'static) -> Result<Self, ImportError> {
        #[derive(Deserialize)]
        struct Kind {
            format: String,
            version: u64,
        }

        let mut importer = Self {
            input: utf8_reader(input)?,
            header: Header::default(),
            line: Vec::new(),
            line_number: 0,
            after_carriage_return: false,
            events: 0,
            last_seq: 0,
        };
        if !importer.next_line()? {
            return Err(ImportError::Empty);
        }
        match importer.parse::<Kind>() {
            Ok(Kind { format, version }) if format == FORMAT && version > VERSION => {
                return Err(ImportError::Newer(version));
            }
            Ok(Kind { format, version }) if format == FORMAT && version > 0 => {}
            Err(cut @ ImportError::EndsInLine(_)) => return Err(cut),
            _ => return Err(ImportError::NotAnExport),
        }
        importer.header = importer.parse()?;
        Ok(importer)
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    fn next_event(&mut self) -> Result<Option<(u64, Event)>, ImportError> {
        #[derive(Deserialize)]
        struct Rest {
            seq: u64,
            body: Option<String>,
            body_base64: Option<String>,
        }

        let found = self.events;
        if !self.next_line()? {
            return match self.header.events {
                Some(expected) if expected > found => {
                    Err(ImportError::TooFewEvents { found, expected })
                }
                _ => Ok(None),
            };
        }
        let Rest { seq, body, body_base64 } = self.parse()?;
        if self.header.events == Some(found) {
            return Err(self.damaged(format!("the first line promises only {found} events")));
        }
        if seq <= self.last_seq || seq > MAX_SEQ {
            return Err(self.damaged(format!("seq {seq} cannot follow seq {}", self.last_seq)));
        }
        let body = match body_base64 {
            Some(encoded) => BASE64_STANDARD
                .decode(encoded)
                .map_err(|_| self.damaged("body_base64 is not base64".into()))?,
            None => body.unwrap_or_default().into_bytes(),
        };
        self.events += 1;
        self.last_seq = seq;
        Ok(Some((seq, Event { body, sealed: None, ..self.parse()? })))
    }

    fn parse<T: DeserializeOwned>(&mut self) -> Result<T, ImportError> {
        let error = match serde_json::from_slice(&self.line) {
            Ok(value) => return Ok(value),
            Err(error) => error,
        };
        let line = self.line_number;
        if error.is_eof() && !self.next_line()? {
            return Err(ImportError::EndsInLine(line));
        }
        Err(ImportError::Damaged { line, why: crate::cause_of(&error) })
    }

    fn damaged(&self, why: String) -> ImportError {
        ImportError::Damaged { line: self.line_number, why }
    }

    /// Reads the next line that is not blank, and says whether there was one.
    fn next_line(&mut self) -> Result<bool, ImportError> {
        self.line.clear();
        self.line_number += 1;
        loop {
            let buffer = self.input.fill_buf()?;
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            let at_end_of_file = buffer.is_empty();
            let ending = end.map(|end| buffer[end]);
            self.line.extend_from_slice(&buffer[..end.unwrap_or(buffer.len())]);
            let length = end.map_or(buffer.len(), |end| end + 1);
            self.input.consume(length);
            if self.line.len() > MAX_LINE_BYTES {
                return Err(self.damaged("the line is longer than 1 GiB".into()));
            }
            let completes_crlf =
                self.after_carriage_return && end == Some(0) && ending == Some(b'\n');
            self.after_carriage_return = ending == Some(b'\r');
            if !self.line.trim_ascii().is_empty() && (at_end_of_file || ending.is_some()) {
                return Ok(true);
            }
            if at_end_of_file {
                return Ok(false);
            }
            self.line_number += u64::from(ending.is_some() && !completes_crlf);
        }
    }
}

impl Iterator for Importer {
    type Item = Result<(u64, Event), ImportError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_event().transpose()
    }
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use super::*;
    use crate::Exporter;

    fn events() -> Vec<(u64, Event)> {
        let text = r#"{"a":9007199254740993,"a":1.0,"b":"é😀\u001b"}"#;
        let headers = [("x-name", "Zürich")].into_iter().collect();
        vec![
            (3, Event { body: text.into(), headers, status: Some(200), ..Event::default() }),
            (7, Event { body: b"\xff\x00\r\n".into(), cut: true, ..Event::default() }),
        ]
    }

    fn export() -> String {
        let mut file = Vec::new();
        let mut exporter = Exporter::begin(
            &mut file,
            crate::Format::Jsonl,
            &Header { events: Some(2), ..Header::default() },
        )
        .unwrap();
        events()
            .into_iter()
            .for_each(|(seq, event)| exporter.event(&mut file, seq, event).unwrap());
        String::from_utf8(file).unwrap()
    }

    fn import(file: impl Into<Vec<u8>>) -> Result<Vec<(u64, Event)>, String> {
        let events = Importer::open(Cursor::new(file.into())).and_then(Iterator::collect);
        events.map_err(|error| error.to_string())
    }

    #[test]
    fn a_file_reads_the_same_however_it_was_saved() {
        let file = export();
        assert!(file.is_ascii());
        let windows = format!("\u{feff}{}", file.replace('\n', "\r\n"));
        let utf16 =
            |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
        let saved: [Vec<u8>; 7] = [
            file.clone().into(),
            file.trim_end().into(),
            file.replace('\n', "\r").into(),
            format!("\n \n{}", file.replace('\n', " \n\n")).into(),
            utf16(&windows, u16::to_le_bytes),
            utf16(&windows, u16::to_be_bytes),
            windows.into(),
        ];
        for (index, variant) in saved.into_iter().enumerate() {
            assert_eq!(import(variant), Ok(events()), "variant {index}");
        }
    }

    #[test]
    fn a_file_in_another_encoding_is_refused() {
        let file = export();
        let unmarked_utf16: Vec<u8> = file.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let windows_1252 = file.replace("\\u00fc", "ü").chars().map(|c| c as u8).collect();
        for saved in [unmarked_utf16, windows_1252] {
            assert_eq!(import(saved).unwrap_err(), "is not UTF-8 text. Save it as UTF-8");
        }
    }

    #[test]
    fn a_file_that_is_cut_anywhere_is_truncated() {
        let file = export();
        for end in 1..file.len() - 1 {
            let error = import(&file[..end]).unwrap_err();
            assert!(error.starts_with("is truncated"), "cut at {end}: {error}");
        }
    }

    #[test]
    fn other_faults_are_named_with_their_line() {
        let file = export().replace('\n', "\r\n\r\n");
        for (damaged, expected) in [
            (String::new(), "is empty"),
            (r#"{"log":{}}"#.into(), "is not a Staple export"),
            (file.replace(r#""version":1"#, r#""version":2"#), "is from a newer Staple"),
            (
                file.replace(r#""seq":7"#, r#""seq":3"#),
                "is damaged at line 5: seq 3 cannot follow seq 3",
            ),
            (file.replacen("to_server", "up", 1), "is damaged at line 3: unknown variant `up`"),
            (file.repeat(2), "is damaged at line 7"),
        ] {
            let error = import(damaged).unwrap_err();
            assert!(error.starts_with(expected), "{error}");
        }
    }
}
