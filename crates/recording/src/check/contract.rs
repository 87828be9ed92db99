//! What has changed in a list of tools, and whether that breaks agents which knew the old one.

use std::cell::Cell;
use std::collections::HashSet;

use serde::Serialize;
use serde_json::{Value, json};
use staple_protocol::{Json, hints};
use staple_timeline::excerpt;

/// Each keyword that sets a bound, and whether raising it narrows the schema.
const BOUNDS: [(&str, bool); 10] = [
    ("minimum", true),
    ("exclusiveMinimum", true),
    ("minLength", true),
    ("minItems", true),
    ("minProperties", true),
    ("maximum", false),
    ("exclusiveMaximum", false),
    ("maxLength", false),
    ("maxItems", false),
    ("maxProperties", false),
];
/// Keywords whose values cannot be ordered by strictness, so any new value counts as narrowing.
const RULES: [&str; 3] = ["pattern", "multipleOf", "format"];
/// A schema may refer to itself, so the walk is bounded.
const MAX_DEPTH: usize = 12;
const MAX_STEPS: usize = 20_000;

#[derive(Debug, Serialize)]
pub struct ToolChange {
    pub tool: String,
    pub breaking: bool,
    pub message: String,
}

pub(super) fn changes(before: &[Json<'_>], after: &[Json<'_>]) -> Vec<ToolChange> {
    let name =
        |tool: &Json<'_>| tool.get("name").and_then(Json::as_str).unwrap_or_default().into_owned();
    let old_names: Vec<_> = before.iter().map(name).collect();
    let new_names: Vec<_> = after.iter().map(name).collect();
    let mut all = Vec::new();
    // If two tools share a name, the first counts.
    let mut seen = HashSet::new();
    for (tool, old) in old_names.iter().zip(before).filter(|(tool, _)| seen.insert(*tool)) {
        let found = match new_names.iter().position(|other| other == tool) {
            Some(index) => changes_in(*old, after[index]),
            None => vec![(true, "The tool is gone.".into())],
        };
        all.extend(found.into_iter().map(|(breaking, message)| ToolChange {
            tool: tool.clone(),
            breaking,
            message,
        }));
    }
    let added = new_names.into_iter().filter(|tool| !old_names.contains(tool));
    all.extend(added.map(|tool| ToolChange {
        tool,
        breaking: false,
        message: "The tool is new.".into(),
    }));
    all
}

/// A tool without a name cannot be called, nor found again in another list.
pub(super) fn has_name(tool: &Json<'_>) -> bool {
    tool.get("name").is_some_and(Json::is_string)
}

/// Each change to one tool, as whether it is breaking and its message.
fn changes_in(old: Json<'_>, new: Json<'_>) -> Vec<(bool, String)> {
    let part = |key| {
        [old, new].map(|tool| {
            tool.get(key)
                .and_then(|part| serde_json::from_str(part.text()).ok())
                .unwrap_or(Value::Null)
        })
    };
    let mut found = Vec::new();
    let mut note = |[old, new]: &[Value; 2], mut breaks: Vec<String>, otherwise: &str| {
        breaks.dedup();
        if breaks.is_empty() && old != new {
            found.push((false, otherwise.to_owned()));
        }
        found.extend(breaks.into_iter().map(|message| (true, message)));
    };
    let (input, output) = (part("inputSchema"), part("outputSchema"));
    note(
        &input,
        Schemas::new(&input, true).breaks(),
        "Its arguments have changed, but it still accepts every call that it accepted before.",
    );
    let breaks = match &output {
        [Value::Null, _] => Vec::new(),
        [_, Value::Null] => vec!["It no longer has an outputSchema.".into()],
        _ => Schemas::new(&output, false).breaks(),
    };
    note(
        &output,
        breaks,
        "Its outputSchema has changed, but no property was removed, made optional or given another type.",
    );
    let is_lost = hints::is_read_only(old) && !hints::is_read_only(new);
    note(
        &part("annotations"),
        Vec::from_iter(is_lost.then(|| "It is no longer read-only.".into())),
        "Its annotations have changed.",
    );
    note(&part("description"), Vec::new(), "Its description has changed.");
    note(&part("title"), Vec::new(), "Its title has changed.");
    found
}

/// Compares a schema's old and new versions. A change breaks agents if it narrows the arguments or
/// widens the result.
struct Schemas<'a> {
    roots: &'a [Value; 2],
    is_input: bool,
    steps: Cell<usize>,
}

impl<'a> Schemas<'a> {
    fn new(roots: &'a [Value; 2], is_input: bool) -> Self {
        Self { roots, is_input, steps: Cell::new(0) }
    }

    fn breaks(&self) -> Vec<String> {
        self.walk(self.roots.each_ref(), "", 0)
    }

    /// Reorders `[old, new]` into `[from, to]`, where every value that `from` allows must also fit
    /// `to`. Applying it again restores the order.
    fn oriented<T>(&self, [old, new]: [T; 2]) -> [T; 2] {
        if self.is_input { [old, new] } else { [new, old] }
    }

    fn walk(&self, pair: [&'a Value; 2], path: &str, depth: usize) -> Vec<String> {
        if depth > MAX_DEPTH || self.steps.replace(self.steps.get() + 1) > MAX_STEPS {
            return Vec::new();
        }
        let sides = [0, 1].map(|side| branches(pair[side], &self.roots[side], 0));
        let [was, is] = sides.each_ref().map(|side| types(side));
        let [from, to] = self.oriented(sides);
        if !covers(&types(&to), &types(&from)) {
            return vec![format!(
                "{} was {}, and is now {}.",
                self.subject(path),
                format_types(&was),
                format_types(&is)
            )];
        }
        let least_broken = |one: &'a Value| {
            let alike = to.iter().filter(|other| covers(&types(&[other]), &types(&[one])));
            alike
                .map(|other| self.branch(self.oriented([one, *other]), path, depth))
                .min_by_key(Vec::len)
        };
        from.into_iter().filter_map(least_broken).flatten().collect()
    }

    fn branch(&self, pair: [&'a Value; 2], path: &str, depth: usize) -> Vec<String> {
        let [old, new] = pair;
        let [from, to] = self.oriented(pair);
        let inside =
            |key: &str| if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") };
        let changed = |key: &str, [old, new]: [Value; 2]| {
            let shown = |value: Value| {
                if value.is_null() { "none".into() } else { excerpt(&value.to_string(), 120) }
            };
            format!(
                "{}: its {key} was {}, and is now {}.",
                self.subject(path),
                shown(old),
                shown(new)
            )
        };
        let is_tighter =
            |(key, is_lower): &(&str, bool)| match (from[key].as_f64(), to[key].as_f64()) {
                (Some(from), Some(to)) => from != to && (from < to) == *is_lower,
                (_, to) => to.is_some(),
            };
        let rules = RULES.into_iter().filter(|key| !to[key].is_null() && to[key] != from[key]);
        let keys = BOUNDS.into_iter().filter(is_tighter).map(|(key, _)| key).chain(rules);
        let mut breaks: Vec<_> =
            keys.map(|key| changed(key, pair.map(|side| side[key].clone()))).collect();
        if let Some(allowed) = choices(to)
            && choices(from).is_none_or(|all| all.iter().any(|one| !allowed.contains(one)))
        {
            breaks.push(changed("enum", pair.map(|side| json!(choices(side)))));
        }

        let required = |side: &'a Value| {
            side["required"].as_array().into_iter().flatten().filter_map(Value::as_str)
        };
        let is_gone = |key: &str| {
            old["properties"].get(key).is_some() && new["properties"].get(key).is_none()
        };
        for key in
            required(to).filter(|key| required(from).all(|known| known != *key) && !is_gone(key))
        {
            let now = if self.is_input { "is now required" } else { "may now be missing" };
            breaks.push(format!("{} {now}.", self.subject(&inside(key))));
        }
        for (key, before) in old["properties"].as_object().into_iter().flatten() {
            match new["properties"].get(key) {
                Some(after) => breaks.extend(self.walk([before, after], &inside(key), depth + 1)),
                None => breaks.push(format!("{} is gone.", self.subject(&inside(key)))),
            }
        }
        for (key, step) in [("items", format!("{path}[*]")), ("additionalProperties", inside("*"))]
        {
            if to[key].is_object() && from[key] != false {
                breaks.extend(self.walk([&old[key], &new[key]], &step, depth + 1));
            }
        }
        breaks
    }

    fn subject(&self, path: &str) -> String {
        match (self.is_input, excerpt(path, 200).as_str()) {
            (true, "") => "Its inputSchema".into(),
            (false, "") => "Its outputSchema".into(),
            (true, path) => format!("The argument {path}"),
            (false, path) => format!("The result's {path}"),
        }
    }
}

/// The alternatives that a schema allows, with references followed.
fn branches<'a>(schema: &'a Value, root: &'a Value, depth: usize) -> Vec<&'a Value> {
    let referred =
        schema["$ref"].as_str().and_then(|reference| root.pointer(reference.strip_prefix('#')?));
    let wrapped = schema["allOf"].as_array().filter(|all| all.len() == 1);
    let listed = schema["anyOf"].as_array().or(schema["oneOf"].as_array()).or(wrapped);
    match (referred, listed) {
        _ if depth > 3 => vec![schema],
        (Some(referred), _) => branches(referred, root, depth + 1),
        (None, Some(listed)) if schema["properties"].is_null() => {
            listed.iter().flat_map(|one| branches(one, root, depth + 1)).take(64).collect()
        }
        (None, _) => vec![schema],
    }
}

/// The JSON types that these alternatives allow. `None` means any type.
fn types<'a>(branches: &[&'a Value]) -> Option<Vec<&'a str>> {
    let of_value = |value: &Value| match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    };
    let mut all = Vec::new();
    for branch in branches {
        match &branch["type"] {
            Value::String(name) => all.push(name.as_str()),
            Value::Array(names) => all.extend(names.iter().filter_map(Value::as_str)),
            _ => all.extend(choices(branch)?.iter().map(of_value)),
        }
    }
    all.sort_unstable();
    all.dedup();
    Some(all)
}

fn covers(wide: &Option<Vec<&str>>, narrow: &Option<Vec<&str>>) -> bool {
    let Some(wide) = wide else { return true };
    let is_covered =
        |name: &&str| wide.contains(name) || *name == "integer" && wide.contains(&"number");
    narrow.as_ref().is_some_and(|narrow| narrow.iter().all(is_covered))
}

fn format_types(types: &Option<Vec<&str>>) -> String {
    types.as_ref().map_or("of any type".into(), |types| excerpt(&types.join(" or "), 120))
}

fn choices(schema: &Value) -> Option<&[Value]> {
    schema.get("const").map(std::slice::from_ref).or(schema["enum"].as_array().map(Vec::as_slice))
}
