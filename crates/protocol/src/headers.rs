//! A recorded list of HTTP headers.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Header names and values in order, repeats included.
///
/// They share one allocation, as alternating lines, because the forwarding path makes two such
/// lists for every call. Names are kept in lower case.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Headers(String);

impl Headers {
    pub fn with_capacity(bytes: usize) -> Self {
        Self(String::with_capacity(bytes))
    }

    /// Adds a header as HTTP carried it. A value that is not UTF-8 is read as Latin-1.
    pub fn push(&mut self, name: &str, value: &[u8]) {
        let start = self.0.len();
        self.push_line(name);
        self.0[start..].make_ascii_lowercase();
        match str::from_utf8(value) {
            Ok(value) => self.push_line(value),
            Err(_) => self.push_line(&value.iter().copied().map(char::from).collect::<String>()),
        }
    }

    fn push_line(&mut self, text: &str) {
        if text.as_bytes().contains(&b'\n') {
            self.0.push_str(&text.replace('\n', " "));
        } else {
            self.0.push_str(text);
        }
        self.0.push('\n');
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        let mut start = 0;
        let mut lines = memchr::memchr_iter(b'\n', self.0.as_bytes())
            .map(move |end| &self.0[std::mem::replace(&mut start, end + 1)..end]);
        std::iter::from_fn(move || lines.next().zip(lines.next()))
    }

    /// The first value under a lower-case name.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.iter().find_map(|(key, value)| (key == name).then_some(value))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// How many bytes the list takes.
    pub fn size(&self) -> usize {
        self.0.len()
    }
}

impl<N: AsRef<str>, V: AsRef<str>> FromIterator<(N, V)> for Headers {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(pairs: I) -> Self {
        let mut headers = Self::default();
        for (name, value) in pairs {
            headers.push(name.as_ref(), value.as_ref().as_bytes());
        }
        headers
    }
}

impl fmt::Debug for Headers {
    /// Shows the names alone, since the values may not have been redacted yet.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_list().entries(self.iter().map(|(name, _)| name)).finish()
    }
}

impl Serialize for Headers {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

impl<'de> Deserialize<'de> for Headers {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Vec::<(String, String)>::deserialize(deserializer)?.into_iter().collect())
    }
}
