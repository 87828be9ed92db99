//! Where today's answer differs from the expected one, as a test sees it: numbers by value, JSON
//! in a text as JSON, and without what the file says to leave out.

use std::collections::HashMap;

use serde::Serialize;
use serde_json::value::RawValue;
use staple_protocol::Json;
use staple_timeline::excerpt;

use super::Pattern;
use super::pattern::{Step, spell};
use super::variables::fits_redacted;

const SHOWN_CHARS: usize = 200;

#[derive(Clone, Debug, Default)]
pub struct Comparing {
    pub ignored: Vec<Pattern>,
    /// Members and their types count, and values do not.
    pub is_by_shape: bool,
}

#[derive(Debug, Serialize)]
pub struct Difference {
    pub path: String,
    pub expected: Option<Box<RawValue>>,
    pub actual: Option<Box<RawValue>>,
    pub message: String,
}

/// A value of the expected answer, and the one that would have to take its place.
pub(super) type Mend<'a, 'b> = (Json<'a>, Json<'b>);

struct Walk<'c, 'a, 'b> {
    comparing: &'c Comparing,
    path: Vec<Step>,
    differences: Vec<Difference>,
    mends: Vec<Mend<'a, 'b>>,
}

impl Comparing {
    pub(super) fn compare<'a, 'b>(
        &self,
        expected: Json<'a>,
        actual: Json<'b>,
    ) -> (Vec<Difference>, Vec<Mend<'a, 'b>>) {
        self.compare_at(Vec::new(), expected, actual)
    }

    fn compare_at<'a, 'b>(
        &self,
        path: Vec<Step>,
        expected: Json<'a>,
        actual: Json<'b>,
    ) -> (Vec<Difference>, Vec<Mend<'a, 'b>>) {
        let mut walk = Walk { comparing: self, path, differences: Vec::new(), mends: Vec::new() };
        walk.values(expected, actual);
        (walk.differences, walk.mends)
    }

    /// Also leaves out these members at the top.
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
            self.mends.extend((!differences.is_empty()).then_some((expected, actual)));
            return self.differences.extend(differences);
        } else {
            self.comparing.is_by_shape || is_same_value(expected, actual)
        };
        if !is_same {
            self.differences.push(Difference::at(spell(&self.path), Some(expected), Some(actual)));
            self.mends.push((expected, actual));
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
            let (mut old, new) = (before.get(index).copied(), after.get(index).copied());
            // A list's length is no part of its shape, and the last element stands for any more.
            if self.comparing.is_by_shape {
                old = old.or(before.last().copied());
                if old.is_none() || new.is_none() {
                    return;
                }
            }
            let mended = self.mends.len();
            self.child(Step::Index(index), old, new, (expected, actual));
            if index >= before.len() && self.mends.len() > mended {
                self.mends.push((expected, actual));
            }
        }
    }

    fn child(
        &mut self,
        step: Step,
        expected: Option<Json<'a>>,
        actual: Option<Json<'b>>,
        parents: Mend<'a, 'b>,
    ) {
        self.path.push(step);
        match (expected, actual) {
            (None, None) => {}
            _ if self.comparing.ignored.iter().any(|pattern| pattern.covers(&self.path)) => {}
            (Some(expected), Some(actual)) => self.values(expected, actual),
            _ => {
                self.differences.push(Difference::at(spell(&self.path), expected, actual));
                self.mends.push(parents);
            }
        }
        self.path.pop();
    }

    /// `None` unless both are a `text` that holds an object or a list.
    fn inside_text(&self, expected: Json<'_>, actual: Json<'_>) -> Option<Vec<Difference>> {
        fn held(text: &str) -> Option<Json<'_>> {
            Json::parse(text.as_bytes())
                .filter(|json| (json.is_object() || json.is_array()) && !json.is_too_deep())
        }
        matches!(self.path.last()?, Step::Key(key) if key == "text").then_some(())?;
        let (expected, actual) = (expected.as_str()?, actual.as_str()?);
        Some(self.comparing.compare_at(self.path.clone(), held(&expected)?, held(&actual)?).0)
    }
}

impl Difference {
    pub(super) fn at(path: String, expected: Option<Json<'_>>, actual: Option<Json<'_>>) -> Self {
        let raw = |json: Json<'_>| RawValue::from_string(one_line(json)).unwrap_or_default();
        let (expected, actual) = (expected.map(raw), actual.map(raw));
        let (old, new) =
            (expected.as_deref().map(RawValue::get), actual.as_deref().map(RawValue::get));
        // Two long values are shown from a little before where they part.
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

    pub(super) fn saying(self, message: impl Into<String>) -> Self {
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
    expected == actual
        || expected.as_str().zip(actual.as_str()).is_some_and(|(old, new)| is_same_text(&old, &new))
        || expected.is_number()
            && decimal(expected.text()).is_some_and(|value| Some(value) == decimal(actual.text()))
}

/// A secret is never compared, whichever of the two it has been taken out of.
fn is_same_text(expected: &str, actual: &str) -> bool {
    expected == actual || fits_redacted(expected, actual) || fits_redacted(actual, expected)
}

/// A number's sign, significant digits and power of ten, with nothing rounded.
fn decimal(text: &str) -> Option<(bool, String, i128)> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let all = [whole.trim_start_matches('-'), fraction].concat();
    let (digits, zeros) = (all.trim_matches('0'), all.len() - all.trim_end_matches('0').len());
    let power = i128::from(exponent.parse::<i64>().ok()?) - fraction.len() as i128 + zeros as i128;
    Some(if digits.is_empty() {
        Default::default()
    } else {
        (whole.starts_with('-'), digits.into(), power)
    })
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
        let numbers = || {
            classes
                .iter()
                .enumerate()
                .flat_map(|(class, all)| all.iter().map(move |text| (class, text)))
        };
        for ((left_class, left), (right_class, right)) in
            numbers().flat_map(|left| numbers().map(move |right| (left, right)))
        {
            let [left, right] = [left, right].map(|text| Json::parse(text.as_bytes()).unwrap());
            assert_eq!(is_same_value(left, right), left_class == right_class, "{left} {right}");
        }
    }
}
