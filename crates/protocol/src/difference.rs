//! Where two JSON values differ. Numbers are compared as they are written, so none is rounded.

use std::collections::HashMap;

use crate::{Json, JsonPath};

/// One place that was added (no `before`), removed (no `after`) or changed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference<'a> {
    pub path: JsonPath,
    pub before: Option<Json<'a>>,
    pub after: Option<Json<'a>>,
}

/// The differences in document order, ignoring layout, key order and the spelling of escapes.
pub fn differences<'a>(before: Json<'a>, after: Json<'a>) -> impl Iterator<Item = Difference<'a>> {
    let can_descend = !before.is_too_deep() && !after.is_too_deep();
    let mut unvisited =
        vec![Difference { path: JsonPath::root(), before: Some(before), after: Some(after) }];
    std::iter::from_fn(move || {
        loop {
            let place = unvisited.pop()?;
            let Some((before, after)) = place.before.zip(place.after) else { return Some(place) };
            if before == after || (before.is_string() && before.as_str() == after.as_str()) {
                continue;
            }
            let are_objects = before.is_object() && after.is_object();
            let are_arrays = before.is_array() && after.is_array();
            if !can_descend || !(are_objects || are_arrays) {
                return Some(place);
            }
            unvisited.extend(paired(&place.path, before, after).into_iter().rev());
        }
    })
}

/// The children of two objects or two arrays, paired by key or by index.
fn paired<'a>(path: &JsonPath, before: Json<'a>, after: Json<'a>) -> Vec<Difference<'a>> {
    let mut pairs = Vec::<Difference<'a>>::new();
    let mut places = HashMap::new();
    for (is_after, container) in [(false, before), (true, after)] {
        for (path, value) in path.children(container) {
            let place = *places.entry(path.last_segment().cloned()).or_insert_with(|| {
                pairs.push(Difference { path, before: None, after: None });
                pairs.len() - 1
            });
            let pair = &mut pairs[place];
            let side = if is_after { &mut pair.after } else { &mut pair.before };
            *side = Some(value);
        }
    }
    pairs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_real_differences_are_listed() {
        let before = br#"{"id":9007199254740993,"same":{"a":1,"b":"\u00e9"},"list":[1,2],"a b":{},"gone":0}"#;
        let after =
            r#"{"same": {"b":"é", "a":1}, "id":9007199254740992,"list":[1.0,2,3],"a b":[]}"#;
        let side = |json: Option<Json<'_>>| json.map_or("-".into(), |json| json.to_string());
        let found: Vec<_> =
            differences(Json::parse(before).unwrap(), Json::parse(after.as_bytes()).unwrap())
                .map(|Difference { path, before, after }| {
                    format!("{path} {} {}", side(before), side(after))
                })
                .collect();
        let expected = [
            "$.id 9007199254740993 9007199254740992",
            "$.list[0] 1 1.0",
            "$.list[2] - 3",
            r#"$["a b"] {} []"#,
            "$.gone 0 -",
        ];
        assert_eq!(found, expected);
    }
}
