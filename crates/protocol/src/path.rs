//! Naming a place inside a JSON value, as in `$.items[0].name`.

use std::fmt;

use crate::Json;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JsonPath(String);

impl JsonPath {
    pub fn root() -> Self {
        Self("$".into())
    }

    pub fn key(&self, key: &str) -> Self {
        let is_word = key.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
            && key.starts_with(|first: char| !first.is_ascii_digit());
        Self(if is_word {
            format!("{self}.{key}")
        } else {
            format!("{self}[{}]", Json::quote(key))
        })
    }

    pub fn index(&self, index: usize) -> Self {
        Self(format!("{self}[{index}]"))
    }

    /// What an object or an array at this path holds, each with its own path.
    pub fn children<'a>(&self, value: Json<'a>) -> Vec<(Self, Json<'a>)> {
        let members = value.members().into_iter().map(|(key, member)| (self.key(&key), member));
        let elements = value.elements().into_iter().enumerate();
        members.chain(elements.map(|(index, element)| (self.index(index), element))).collect()
    }
}

impl fmt::Display for JsonPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
