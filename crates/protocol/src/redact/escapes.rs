//! Reading a text through its escapes: JSON's backslashes, percent-encoding and HTML's entities.

use std::borrow::Cow;
use std::ops::Range;

use super::finding::Finding;

/// Enough for a percent-encoded URL inside JSON that is itself the text of a JSON string.
const MAX_DEPTH: usize = 3;

const ENTITIES: [(&str, char); 6] = [
    ("&amp;", '&'),
    ("&apos;", '\''),
    ("&gt;", '>'),
    ("&lt;", '<'),
    ("&quot;", '"'),
    ("&sol;", '/'),
];

/// A text as it was written, and then with one more level of escapes undone in each layer.
pub struct Layers<'a>(Vec<Cow<'a, [u8]>>);

struct Escape {
    span: Range<usize>,
    meaning: Meaning,
}

#[derive(Clone, Copy)]
enum Meaning {
    Byte(u8),
    Character(char),
}

impl<'a> Layers<'a> {
    pub fn of(text: &'a [u8]) -> Self {
        let mut layers = vec![Cow::Borrowed(text)];
        while layers.len() <= MAX_DEPTH
            && let Some(deeper) = layers.last().and_then(|layer| unescape(layer))
        {
            layers.push(Cow::Owned(deeper));
        }
        Self(layers)
    }

    pub fn written(&self) -> &[u8] {
        &self.0[0]
    }

    /// Each layer with its depth, the text as it was written first.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &[u8])> {
        self.0.iter().map(|layer| &**layer).enumerate()
    }

    /// Moves what was found in one layer to its place in the text as it was written.
    pub fn locate(&self, depth: usize, mut findings: Vec<Finding>) -> Vec<Finding> {
        if !findings.is_empty() {
            for outer in self.0[..depth].iter().rev() {
                let ends = findings.iter_mut().map(|finding| &mut finding.span);
                move_outwards(outer, ends.flat_map(|span| [&mut span.start, &mut span.end]));
            }
        }
        findings
    }
}

/// Turns offsets in the unescaped form of `outer` into offsets in `outer`.
fn move_outwards<'a>(outer: &[u8], offsets: impl Iterator<Item = &'a mut usize>) {
    let mut offsets: Vec<_> = offsets.collect();
    offsets.sort_unstable();
    let mut escapes = escapes(outer).peekable();
    let mut saved = 0;
    for offset in offsets {
        while let Some(passed) = escapes.next_if(|escape| escape.span.start < *offset + saved) {
            saved += passed.span.len() - passed.meaning.length();
        }
        *offset += saved;
    }
}

/// `None` if the text has no escape.
fn unescape(text: &[u8]) -> Option<Vec<u8>> {
    let mut escapes = escapes(text).peekable();
    escapes.peek()?;
    let mut plain = Vec::with_capacity(text.len());
    let mut kept = 0;
    for Escape { span, meaning } in escapes {
        plain.extend_from_slice(&text[kept..span.start]);
        match meaning {
            Meaning::Byte(byte) => plain.push(byte),
            Meaning::Character(character) => {
                plain.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
            }
        }
        kept = span.end;
    }
    plain.extend_from_slice(&text[kept..]);
    Some(plain)
}

fn escapes(text: &[u8]) -> impl Iterator<Item = Escape> {
    let mut end = 0;
    memchr::memchr3_iter(b'\\', b'%', b'&', text).filter_map(move |start| {
        if start < end {
            return None;
        }
        let (length, meaning) = escape_at(&text[start..])?;
        end = start + length;
        Some(Escape { span: start..end, meaning })
    })
}

/// The length and the meaning of the escape that a text begins with.
fn escape_at(text: &[u8]) -> Option<(usize, Meaning)> {
    let byte = |digits: &[u8]| Some(Meaning::Byte(u8::try_from(number(digits, 16)?).ok()?));
    match text {
        [b'\\', plain @ (b'"' | b'\'' | b'/' | b'\\'), ..] => Some((2, Meaning::Byte(*plain))),
        [b'\\', b'n', ..] => Some((2, Meaning::Byte(b'\n'))),
        [b'\\', b'r', ..] => Some((2, Meaning::Byte(b'\r'))),
        [b'\\', b't', ..] => Some((2, Meaning::Byte(b'\t'))),
        [b'\\', b'u', ..] => utf16_escape(text),
        [b'\\', b'x', high, low, ..] => Some((4, byte(&[*high, *low])?)),
        [b'%', high, low, ..] => Some((3, byte(&[*high, *low])?)),
        [b'&', b'#', rest @ ..] => {
            let digits = &rest[..rest.iter().take(8).position(|byte| *byte == b';')?];
            let code = match digits {
                [b'x' | b'X', hex @ ..] => number(hex, 16)?,
                decimal => number(decimal, 10)?,
            };
            Some((digits.len() + 3, Meaning::Character(char::from_u32(code)?)))
        }
        _ => {
            let (name, character) =
                ENTITIES.iter().find(|(name, _)| text.starts_with(name.as_bytes()))?;
            Some((name.len(), Meaning::Character(*character)))
        }
    }
}

/// `\uXXXX`, or two of them that make a surrogate pair.
fn utf16_escape(text: &[u8]) -> Option<(usize, Meaning)> {
    let units = text
        .chunks_exact(6)
        .take(2)
        .map_while(|escape| u16::try_from(number(escape.strip_prefix(b"\\u")?, 16)?).ok());
    let character = char::decode_utf16(units).next()?.ok()?;
    Some((6 * character.len_utf16(), Meaning::Character(character)))
}

fn number(digits: &[u8], radix: u32) -> Option<u32> {
    digits.first().filter(|first| first.is_ascii_alphanumeric())?;
    u32::from_str_radix(str::from_utf8(digits).ok()?, radix).ok()
}

impl Meaning {
    fn length(self) -> usize {
        match self {
            Self::Byte(_) => 1,
            Self::Character(character) => character.len_utf8(),
        }
    }
}
