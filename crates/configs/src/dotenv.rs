//! The values that a `.env` file may give its variables.
//!
//! Each language's loader has its own rules for quotes, `#` and `$`, and Staple does not know which
//! loader a server uses. So this module gives every possible reading of a line.

use encoding_rs::UTF_8;

/// Each variable's name, once for each value that it may have.
pub fn dotenv_readings(bytes: &[u8]) -> Vec<(String, String)> {
    // Decoded lossily: refusing the file for one stray byte would leave all its secrets unredacted.
    let (text, ..) = UTF_8.decode(bytes);
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let mut readings = Vec::new();
    let mut rest = text.as_str();
    while !rest.is_empty() {
        let (line, next_lines) = rest.split_once('\n').unwrap_or((rest, ""));
        if let Some((name, after)) = assignment(line) {
            let onwards = rest[line.len() - after.len()..].trim_start_matches([' ', '\t']);
            let values = quoted(onwards).unwrap_or_else(|| unquoted(after));
            readings.extend(values.into_iter().map(|value| (name.to_owned(), value)));
        }
        rest = next_lines;
    }
    readings.dedup();
    readings
}

/// A line's name, and all that follows its `=`.
fn assignment(line: &str) -> Option<(&str, &str)> {
    let (name, after) = line.split_once('=')?;
    let name = name.trim().trim_start_matches("export ").trim_start();
    let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c));
    (is_name && !name.is_empty()).then_some((name, after))
}

/// The quoted value at the start of `text`, both as written and with its escapes undone.
fn quoted(text: &str) -> Option<Vec<String>> {
    let quote = text.chars().next().filter(|first| "\"'`".contains(*first))?;
    let inside = &text[1..];
    let mut ends = inside.match_indices(quote).map(|(at, _)| at);
    let written = &inside[..ends.find(|at| !inside[..*at].ends_with('\\'))?];
    let unescaped = written.replace("\\n", "\n").replace(&format!("\\{quote}"), &quote.to_string());
    Some(vec![written.into(), unescaped])
}

/// A comment begins at any `#` for some loaders, at one after a space for others, or not at all.
fn unquoted(after: &str) -> Vec<String> {
    let before = |mark| after.split(mark).next().unwrap_or_default().trim().to_owned();
    vec![before("#"), before(" #"), after.trim().to_owned()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_among_the_readings_however_it_is_written() {
        for (file, value) in [
            ("KEY=abc", "abc"),
            ("\u{feff}export KEY = abc \r\nOTHER=1\r\n", "abc"),
            ("# a comment\nKEY=abc # why", "abc"),
            ("KEY=ab#c", "ab#c"),
            ("KEY=a$b c", "a$b c"),
            ("KEY='a \"b\"' # why", "a \"b\""),
            ("KEY=\"a\\\"b\\nc\"", "a\"b\nc"),
            ("KEY=\"a\nb=\"\nOTHER=1", "a\nb="),
            ("OTHER=\"never closed\nKEY=abc", "abc"),
        ] {
            let readings = dotenv_readings(file.as_bytes());
            assert!(readings.contains(&("KEY".into(), value.into())), "{file}: {readings:?}");
        }
    }

    #[test]
    fn a_byte_that_is_not_utf8_hides_no_other_line() {
        assert_eq!(dotenv_readings(b"# caf\xe9\nKEY=abc"), [("KEY".to_owned(), "abc".to_owned())]);
    }
}
