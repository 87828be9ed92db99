//! Changing a recorded request's arguments, and nothing else about it.

use std::str::FromStr;

use staple_protocol::Json;

/// How many schemas are expanded at one place, so that circular references end.
const MAX_ALTERNATIVES: usize = 64;

#[derive(Clone, Debug, Default)]
pub struct Edits {
    /// JSON text that replaces all the arguments, before `set` is applied.
    pub arguments: Option<String>,
    pub set: Vec<Edit>,
}

/// `NAME=VALUE`, typed by the tool's schema, or `NAME:=JSON`, sent as it is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    name: String,
    value: String,
    is_json: bool,
}

impl FromStr for Edit {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, value) = text.split_once('=').unwrap_or_default();
        let (name, is_json) = name.strip_suffix(':').map_or((name, false), |name| (name, true));
        if name.is_empty() {
            return Err(format!("\"{text}\" is not an argument. Write NAME=VALUE, or NAME:=JSON."));
        }
        if is_json && Json::parse(value.as_bytes()).is_none() {
            return Err(format!(
                "The value of {name} is not JSON. For text, write {name}={value}."
            ));
        }
        Ok(Self { name: name.into(), value: value.into(), is_json })
    }
}

impl Edits {
    pub fn is_empty(&self) -> bool {
        self.arguments.is_none() && self.set.is_empty()
    }

    pub(crate) fn needs_schema(&self) -> bool {
        self.set.iter().any(|edit| !edit.is_json)
    }

    /// The edited arguments. `schema` is the tool's `inputSchema`, if that is known.
    pub fn apply(&self, original: Json<'_>, schema: Option<Json<'_>>) -> Result<String, String> {
        let mut text = self.arguments.clone().unwrap_or_else(|| original.to_string());
        let not_an_object = || "The arguments must be a JSON object.".to_owned();
        if !Json::parse(text.as_bytes()).is_some_and(Json::is_object) && self.arguments.is_some() {
            return Err(not_an_object());
        }
        for edit in &self.set {
            let arguments = Json::parse(text.as_bytes()).ok_or_else(not_an_object)?;
            let path = edit.path(arguments, schema);
            let types = schema.map(|root| types_at(root, &path)).unwrap_or_default();
            text = arguments.with(&path, &edit.typed(arguments.at(&path), &types)?);
        }
        Ok(text.trim().to_owned())
    }
}

impl Edit {
    /// Dots lead into an object, unless an argument really has them in its name.
    fn path(&self, arguments: Json<'_>, schema: Option<Json<'_>>) -> Vec<&str> {
        let is_known = |name| {
            arguments.get(name).is_some()
                || schema.is_some_and(|root| !schemas_at(root, &[name]).is_empty())
        };
        let steps: Vec<_> = self.name.split('.').collect();
        let nests = !is_known(&self.name) && steps.first().is_some_and(|first| is_known(first));
        if nests { steps } else { vec![&self.name] }
    }

    /// The JSON text of the value, as one of `types`. Without types, a string stays a string.
    fn typed(&self, before: Option<Json<'_>>, types: &[String]) -> Result<String, String> {
        let literal = Json::parse(self.value.as_bytes());
        let allows = |name: &str| types.iter().any(|allowed| allowed == name);
        let fits = |json: &Json<'_>| match type_of(*json) {
            _ if self.is_json => true,
            "string" => false,
            _ if types.is_empty() => !before.is_some_and(Json::is_string),
            "integer" => allows("integer") || allows("number"),
            name => allows(name),
        };
        match literal.filter(fits) {
            Some(json) => Ok(json.to_string()),
            None if types.is_empty() || allows("string") => Ok(Json::quote(&self.value)),
            None => Err(format!(
                "The tool wants {name} to be of type {types}, which \"{value}\" is not. To send \
                 something else on purpose, write {name}:=JSON.",
                name = self.name,
                types = types.join(" or "),
                value = self.value,
            )),
        }
    }
}

/// The types that a schema allows at a path of properties. Empty where it does not say.
fn types_at(root: Json<'_>, path: &[&str]) -> Vec<String> {
    let of = |schema: Json<'_>| -> Vec<String> {
        match schema.pick(["type", "enum", "const"]) {
            [Some(named), ..] if named.is_array() => crate::oauth::texts(Some(named)),
            [Some(named), ..] => Vec::from_iter(named.as_str().map(Into::into)),
            [None, values, value] => {
                let values = values.map(Json::elements).unwrap_or_default();
                values.into_iter().chain(value).map(|value| type_of(value).into()).collect()
            }
        }
    };
    let mut types: Vec<_> = schemas_at(root, path).into_iter().flat_map(of).collect();
    types.dedup();
    types
}

fn schemas_at<'a>(root: Json<'a>, path: &[&str]) -> Vec<Json<'a>> {
    path.iter().fold(alternatives(root, vec![root]), |schemas, key| {
        alternatives(root, schemas.iter().filter_map(|s| s.at(&["properties", key])).collect())
    })
}

/// These schemas, and those that their local references and their unions lead to.
fn alternatives<'a>(root: Json<'a>, mut schemas: Vec<Json<'a>>) -> Vec<Json<'a>> {
    let mut next = 0;
    while next < MAX_ALTERNATIVES
        && let Some(schema) = schemas.get(next)
    {
        let [reference, unions @ ..] = schema.pick(["$ref", "anyOf", "oneOf", "allOf"]);
        let target = reference.and_then(Json::as_str).and_then(|reference| {
            let mut steps = reference.strip_prefix('#')?.split('/').skip(1);
            steps.try_fold(root, |value, step| {
                let element = || value.elements().get(step.parse::<usize>().ok()?).copied();
                value.get(&step.replace("~1", "/").replace("~0", "~")).or_else(element)
            })
        });
        schemas.extend(unions.into_iter().flatten().flat_map(Json::elements).chain(target));
        next += 1;
    }
    schemas
}

fn type_of(json: Json<'_>) -> &'static str {
    match json.text() {
        "null" => "null",
        "true" | "false" => "boolean",
        _ if json.is_object() => "object",
        _ if json.is_array() => "array",
        _ if json.is_string() => "string",
        number if number.trim_end_matches(".0").contains(['.', 'e', 'E']) => "number",
        _ => "integer",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn apply(original: &str, edit: &str) -> Result<String, String> {
        let schema = br##"{"properties": {
            "again": {"$ref": "#/properties/zip"}, "size": {"enum": ["1", "2"]},
            "count": {"type": "integer"}, "zip": {"type": "string"},
            "limit": {"anyOf": [{"type": "number"}, {"type": "null"}]},
            "to": {"type": "object", "properties": {"floor": {"type": "string"}}}}}"##;
        let edits = Edits { arguments: None, set: vec![edit.parse()?] };
        edits.apply(Json::parse(original.as_bytes()).unwrap(), Json::parse(schema))
    }

    #[test]
    fn a_value_takes_the_type_that_the_tool_wants() {
        for (original, edit, expected) in [
            (
                r#"{"count":"2", "n":1.0}"#,
                "count=9007199254740993",
                r#"{"count":9007199254740993, "n":1.0}"#,
            ),
            ("{}", "zip=10115", r#"{"zip":"10115"}"#),
            ("{}", "again=1", r#"{"again":"1"}"#),
            ("{}", "size=2", r#"{"size":"2"}"#),
            ("{}", "zip=", r#"{"zip":""}"#),
            ("{}", "zip=a=\"b\"", r#"{"zip":"a=\"b\""}"#),
            ("{}", "zip:=10115", r#"{"zip":10115}"#),
            ("{}", "limit=null", r#"{"limit":null}"#),
            ("{}", "to.floor=3", r#"{"to":{"floor":"3"}}"#),
            ("{}", "a.b=true", r#"{"a.b":true}"#),
            (r#"{"other":"1"}"#, "other=2", r#"{"other":"2"}"#),
        ] {
            assert_eq!(apply(original, edit).unwrap(), expected);
        }
    }

    #[test]
    fn a_value_that_does_not_fit_is_an_error_that_names_it() {
        for edit in ["count=two", "count=1.5", "count=", "count:=two", "count"] {
            assert!(apply("{}", edit).unwrap_err().contains("count"), "{edit}");
        }
    }
}
