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

/// The differences in document order. Layout, key order and the spelling of escapes are none.
pub fn differences<'a>(before: Json<'a>, after: Json<'a>) -> impl Iterator<Item = Difference<'a>> {
    let can_descend = !before.is_too_deep() && !after.is_too_deep();
    let mut unvisited =
        vec![Difference { path: JsonPath::root(), before: Some(before), after: Some(after) }];
    std::iter::from_fn(move || {
        loop {
            let place = unvisited.pop()?;
            let Some((before, after)) = place.before.zip(place.after) else { return Some(place) };
            if before == after || before.is_string() && before.as_str() == after.as_str() {
                continue;
            }
            let same_kind =
                before.is_object() && after.is_object() || before.is_array() && after.is_array();
            if !same_kind || !can_descend {
                return Some(place);
            }
            unvisited.extend(paired(&place.path, before, after).into_iter().rev());
        }
    })
}

fn paired<'a>(path: &JsonPath, before: Json<'a>, after: Json<'a>) -> Vec<Difference<'a>> {
    let (mut pairs, mut places) = (Vec::<Difference<'a>>::new(), HashMap::new());
    for (is_after, container) in [(false, before), (true, after)] {
        for (path, value) in path.children(container) {
            let place = *places.entry(path.last_step().cloned()).or_insert_with(|| {
                pairs.push(Difference { path, before: None, after: None });
                pairs.len() - 1
            });
            let pair = &mut pairs[place];
            *if is_after { &mut pair.after } else { &mut pair.before } = Some(value);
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
