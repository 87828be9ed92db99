//! Comparing an actual answer with the expected one: numbers by value, JSON inside a text as JSON,
//! and without the paths that the file ignores.

use std::collections::HashMap;

use serde::Serialize;
use serde_json::value::RawValue;
use staple_protocol::Json;
use staple_timeline::excerpt;

use super::Pattern;
use super::pattern::{Step, format_path};
use super::variables::fits_redacted;

const SHOWN_CHARS: usize = 200;

#[derive(Clone, Debug, Default)]
pub struct CompareOptions {
    pub ignored: Vec<Pattern>,
    /// Compare only members and their types, and not their values.
    pub is_by_shape: bool,
}

#[derive(Debug, Serialize)]
pub struct Difference {
    pub path: String,
    pub expected: Option<Box<RawValue>>,
    pub actual: Option<Box<RawValue>>,
    pub message: String,
}

/// A value in the expected answer, and the actual value that an update puts in its place.
pub(super) type Replacement<'a, 'b> = (Json<'a>, Json<'b>);

struct Walk<'c, 'a, 'b> {
    comparing: &'c CompareOptions,
    path: Vec<Step>,
    differences: Vec<Difference>,
    replacements: Vec<Replacement<'a, 'b>>,
}

impl CompareOptions {
    pub(super) fn compare<'a, 'b>(
        &self,
        expected: Json<'a>,
        actual: Json<'b>,
    ) -> (Vec<Difference>, Vec<Replacement<'a, 'b>>) {
        self.compare_at(Vec::new(), expected, actual)
    }

    fn compare_at<'a, 'b>(
        &self,
        path: Vec<Step>,
        expected: Json<'a>,
        actual: Json<'b>,
    ) -> (Vec<Difference>, Vec<Replacement<'a, 'b>>) {
        let mut walk =
            Walk { comparing: self, path, differences: Vec::new(), replacements: Vec::new() };
        walk.values(expected, actual);
        (walk.differences, walk.replacements)
    }

    /// Also ignores these top-level members.
    pub(super) fn without(mut self, keys: &[&str]) -> Self {
        self.ignored.extend(keys.iter().filter_map(|key| key.parse().ok()));
        self
    }
}

impl<'a, 'b> Walk<'_, 'a, 'b> {
    fn values(&mut self, expected: Json<'a>, actual: Json<'b>) {
        let is_same = if kind(expected) != kind(actual) {
            false
        } else if expected.is_object() {
            return self.members(expected, actual);
        } else if expected.is_array() {
            return self.elements(expected, actual);
        } else if let Some(differences) = self.inside_text(expected, actual) {
            if !differences.is_empty() {
                self.replacements.push((expected, actual));
            }
            return self.differences.extend(differences);
        } else {
            self.comparing.is_by_shape || is_same_value(expected, actual)
        };
        if !is_same {
            self.differences.push(Difference::at(
                format_path(&self.path),
                Some(expected),
                Some(actual),
            ));
            self.replacements.push((expected, actual));
        }
    }

    /// Where a key is repeated the last one counts, as it does for a client.
    fn members(&mut self, expected: Json<'a>, actual: Json<'b>) {
        let (before, after) = (expected.members(), actual.members());
        let mut old: HashMap<_, _> = before.iter().map(|(key, value)| (&**key, *value)).collect();
        let mut new: HashMap<_, _> = after.iter().map(|(key, value)| (&**key, *value)).collect();
        let keys = before.iter().map(|(key, _)| &**key).chain(after.iter().map(|(key, _)| &**key));
        for key in keys {
            self.child(Step::Key(key.into()), old.remove(key), new.remove(key), (expected, actual));
        }
    }

    fn elements(&mut self, expected: Json<'a>, actual: Json<'b>) {
        let (before, after) = (expected.elements(), actual.elements());
        for index in 0..before.len().max(after.len()) {
            let mut old = before.get(index).copied();
            let new = after.get(index).copied();
            // A list's length is not part of its shape. Extra actual elements are compared with the
            // last expected element.
            if self.comparing.is_by_shape {
                old = old.or(before.last().copied());
                if old.is_none() || new.is_none() {
                    return;
                }
            }
            let earlier = self.replacements.len();
            self.child(Step::Index(index), old, new, (expected, actual));
            if index >= before.len() && self.replacements.len() > earlier {
                self.replacements.push((expected, actual));
            }
        }
    }

    fn child(
        &mut self,
        step: Step,
        expected: Option<Json<'a>>,
        actual: Option<Json<'b>>,
        parents: Replacement<'a, 'b>,
    ) {
        self.path.push(step);
        match (expected, actual) {
            (None, None) => {}
            _ if self.comparing.ignored.iter().any(|pattern| pattern.covers(&self.path)) => {}
            (Some(expected), Some(actual)) => self.values(expected, actual),
            _ => {
                self.differences.push(Difference::at(format_path(&self.path), expected, actual));
                self.replacements.push(parents);
            }
        }
        self.path.pop();
    }

    /// Compares two `text` members as JSON. `None` unless each holds an object or a list.
    fn inside_text(&self, expected: Json<'_>, actual: Json<'_>) -> Option<Vec<Difference>> {
        fn parse_container(text: &str) -> Option<Json<'_>> {
            Json::parse(text.as_bytes())
                .filter(|json| (json.is_object() || json.is_array()) && !json.is_too_deep())
        }
        if !matches!(self.path.last(), Some(Step::Key(key)) if key == "text") {
            return None;
        }
        let (expected, actual) = (expected.as_str()?, actual.as_str()?);
        Some(
            self.comparing
                .compare_at(
                    self.path.clone(),
                    parse_container(&expected)?,
                    parse_container(&actual)?,
                )
                .0,
        )
    }
}

impl Difference {
    pub(super) fn at(path: String, expected: Option<Json<'_>>, actual: Option<Json<'_>>) -> Self {
        let raw = |json: Json<'_>| RawValue::from_string(one_line(json)).unwrap_or_default();
        let (expected, actual) = (expected.map(raw), actual.map(raw));
        let (old, new) =
            (expected.as_deref().map(RawValue::get), actual.as_deref().map(RawValue::get));
        // Long values are shown from a little before their first difference.
        let shared = old.zip(new).map_or(0, |(old, new)| {
            old.chars().zip(new.chars()).take_while(|(a, b)| a == b).count()
        });
        let skipped = if shared > SHOWN_CHARS / 2 { shared - SHOWN_CHARS / 4 } else { 0 };
        let shown = |text: Option<&str>| match text {
            None => "nothing".into(),
            Some(text) if skipped == 0 => excerpt(text, SHOWN_CHARS),
            Some(text) => format!(
                "…{}",
                excerpt(&text.chars().skip(skipped).collect::<String>(), SHOWN_CHARS)
            ),
        };
        let message = format!("Expected {}, and got {}.", shown(old), shown(new));
        Self { path, expected, actual, message }
    }

    pub(super) fn with_message(self, message: impl Into<String>) -> Self {
        Self { message: message.into(), ..self }
    }
}

/// JSON has line breaks only between its tokens.
pub(super) fn one_line(json: Json<'_>) -> String {
    json.text().split(['\n', '\r']).map(str::trim).collect::<Vec<_>>().join(" ")
}

fn kind(json: Json<'_>) -> u8 {
    match json.text().as_bytes().first() {
        Some(b't' | b'f') => b't',
        Some(first) if !json.is_number() => *first,
        _ => b'0',
    }
}

fn is_same_value(expected: Json<'_>, actual: Json<'_>) -> bool {
    if expected == actual {
        return true;
    }
    if let (Some(expected), Some(actual)) = (expected.as_str(), actual.as_str()) {
        return is_same_text(&expected, &actual);
    }
    expected.is_number()
        && decimal(expected.text()).is_some_and(|value| Some(value) == decimal(actual.text()))
}

/// A redacted part matches anything, on either side, so that secrets are never compared.
fn is_same_text(expected: &str, actual: &str) -> bool {
    expected == actual || fits_redacted(expected, actual) || fits_redacted(actual, expected)
}

/// A number's sign, significant digits and power of ten, with nothing rounded.
fn decimal(text: &str) -> Option<(bool, String, i128)> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let all = [whole.trim_start_matches('-'), fraction].concat();
    let digits = all.trim_matches('0');
    let zeros = all.len() - all.trim_end_matches('0').len();
    let power = i128::from(exponent.parse::<i64>().ok()?) - fraction.len() as i128 + zeros as i128;
    if digits.is_empty() {
        return Some((false, String::new(), 0));
    }
    Some((whole.starts_with('-'), digits.into(), power))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_the_same_by_value_alone() {
        let classes = [
            &["0", "-0", "0.00", "0e7"][..],
            &["100", "1e2", "1.0E+2", "0.1e3", "1000e-1"],
            &["-100", "-1e2"],
            &["10"],
            &["0.1", "1e-1"],
            &["0.10000000000000001"],
        ];
        let class_of = |text| classes.iter().position(|class| class.contains(&text));
        for left in classes.concat() {
            for right in classes.concat() {
                let [old, new] = [left, right].map(|text| Json::parse(text.as_bytes()).unwrap());
                assert_eq!(
                    is_same_value(old, new),
                    class_of(left) == class_of(right),
                    "{old} {new}"
                );
            }
        }
    }
}
