//! The HTTP headers that repeat parts of a modern request's body.

use std::borrow::Cow;
use std::collections::{HashSet, VecDeque};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::revision::{self, VERSION_HEADER};
use crate::{Json, JsonPath, MAX_NESTING, Message};

/// How the name of a header that repeats an argument begins.
pub const PARAM_PREFIX: &str = "mcp-param-";
const ANNOTATION: &str = "x-mcp-header";

/// The headers that every modern request needs. Empty for a legacy one.
pub fn standard(request: &Message<'_>) -> Vec<(&'static str, String)> {
    let params = request.params();
    let (Some(version), Some(method)) = (revision::modern_version(params), request.method()) else {
        return Vec::new();
    };
    let mut headers = vec![(VERSION_HEADER, version.into_owned()), ("mcp-method", method.into())];
    let name = match method {
        "tools/call" | "prompts/get" => params.get("name"),
        "resources/read" => params.get("uri"),
        _ if method.starts_with("tasks/") => params.get("taskId"),
        _ => None,
    };
    headers.extend(name.and_then(header_value).map(|name| ("mcp-name", name)));
    headers
}

/// All the headers for a modern request, given its tool's `inputSchema`. Empty for a legacy one.
pub fn all(request: &Message<'_>, schema: Option<Json<'_>>) -> Vec<(String, String)> {
    let mut headers: Vec<_> =
        standard(request).into_iter().map(|(name, value)| (name.into(), value)).collect();
    if !headers.is_empty()
        && let Some(schema) = schema
        && let Some(arguments) = request.params().get("arguments")
    {
        headers.extend(params(schema, arguments));
    }
    headers
}

/// The headers for those arguments that `schema` marks with `x-mcp-header`.
fn params(schema: Json<'_>, arguments: Json<'_>) -> Vec<(String, String)> {
    let mut headers = Vec::new();
    let mut unvisited = vec![(schema, arguments, 0)];
    while let Some((schema, value, depth)) = unvisited.pop() {
        let [header, properties] = schema.pick([ANNOTATION, "properties"]);
        if let Some((name, value)) = header.and_then(Json::as_str).zip(header_value(value)) {
            headers.push((format!("{PARAM_PREFIX}{}", name.to_ascii_lowercase()), value));
        }
        if depth >= MAX_NESTING {
            continue;
        }
        for (key, schema) in properties.map(Json::members).unwrap_or_default() {
            unvisited.extend(value.get(&key).map(|value| (schema, value, depth + 1)));
        }
    }
    headers
}

/// One `x-mcp-header` in a tool's `inputSchema`.
pub struct Annotation {
    pub path: JsonPath,
    /// The parameter's name, or why the annotation is invalid, as in "that repeats another".
    pub parameter: Result<String, &'static str>,
}

/// Every annotation in a schema that is at `root`. A tool with an invalid one must not be called.
pub fn annotations(schema: Json<'_>, root: JsonPath) -> Vec<Annotation> {
    let mut found = Vec::new();
    let mut names = HashSet::new();
    // A subschema has a parameter's name if only `properties` lead to it. The root's name is empty.
    let mut unvisited = VecDeque::from([(root, schema, Some(String::new()))]);
    while let Some((path, schema, parameter)) = unvisited.pop_front() {
        if !schema.text().contains(ANNOTATION) || schema.is_too_deep() {
            continue;
        }
        let elements = schema.elements().into_iter().enumerate();
        unvisited.extend(elements.map(|(index, inner)| (path.index(index), inner, None)));
        for (keyword, value) in schema.members() {
            let path = path.key(&keyword);
            match &*keyword {
                ANNOTATION => {
                    let parameter = match parameter.as_deref() {
                        None | Some("") => Err("where no chain of properties leads"),
                        Some(name) => fault(schema, value, &mut names).map_or(Ok(name.into()), Err),
                    };
                    found.push(Annotation { path, parameter });
                }
                "const" | "default" | "enum" | "examples" => {}
                "properties" | "patternProperties" | "dependentSchemas" | "$defs"
                | "definitions" => {
                    let is_direct = keyword == "properties" && parameter.is_some();
                    for (name, inner) in value.members() {
                        let path = path.key(&name);
                        unvisited.push_back((path, inner, is_direct.then(|| name.into())));
                    }
                }
                _ => unvisited.push_back((path, value, None)),
            }
        }
    }
    found
}

/// Why an annotation is invalid, if it is. `names` gathers the header names seen so far.
fn fault(
    schema: Json<'_>,
    annotation: Json<'_>,
    names: &mut HashSet<String>,
) -> Option<&'static str> {
    let name = annotation.as_str().unwrap_or_default().to_ascii_lowercase();
    let is_token = |byte: u8| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte);
    let types = schema.get("type").map(|t| if t.is_array() { t.elements() } else { vec![t] });
    let mut types =
        types.unwrap_or_default().into_iter().filter(|t| t.text() != "\"null\"").peekable();
    let is_scalar = types.peek().is_some()
        && types.all(|t| matches!(t.as_str().as_deref(), Some("string" | "integer" | "boolean")));
    if name.is_empty() || !name.bytes().all(is_token) {
        Some("that is no header name")
    } else if !names.insert(name) {
        Some("that repeats another")
    } else {
        (!is_scalar).then_some("on a parameter that is not a string, an integer or a boolean")
    }
}

/// A scalar as it travels in a header: plain where HTTP would keep it so, otherwise in base64.
pub fn header_value(value: Json<'_>) -> Option<String> {
    if value.is_null() || value.is_object() || value.is_array() {
        return None;
    }
    let text = value.as_str().unwrap_or(Cow::Borrowed(value.text()));
    let plain = text.bytes().all(|byte| (b' '..=b'~').contains(&byte))
        && text.trim() == text
        && wrapped(&text).is_none();
    Some(if plain { text.into() } else { format!("=?base64?{}?=", BASE64_STANDARD.encode(&*text)) })
}

/// Whether two header values stand for the same text.
pub fn same_value(left: &str, right: &str) -> bool {
    let decode = |value: &str| match wrapped(value) {
        Some(encoded) => BASE64_STANDARD.decode(encoded).ok(),
        None => Some(value.as_bytes().to_vec()),
    };
    decode(left).is_some_and(|left| Some(left) == decode(right))
}

fn wrapped(value: &str) -> Option<&str> {
    value.strip_prefix("=?base64?")?.strip_suffix("?=")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marked_arguments_become_headers() {
        let schema = br#"{"properties": {
            "region": {"x-mcp-header": "Region"},
            "absent": {"x-mcp-header": "Absent"},
            "null": {"x-mcp-header": "Null"},
            "deep": {"properties": {"id": {"x-mcp-header": "Id"}}}}}"#;
        let arguments = r#"{"region": "Zürich", "null": null, "deep": {"id": 9007199254740993}}"#;
        let mut headers =
            params(Json::parse(schema).unwrap(), Json::parse(arguments.as_bytes()).unwrap());
        headers.sort();
        let expected = [
            ("mcp-param-id".into(), "9007199254740993".into()),
            ("mcp-param-region".into(), "=?base64?WsO8cmljaA==?=".into()),
        ];
        assert_eq!(headers, expected);
    }

    #[test]
    fn a_wrapped_value_equals_its_plain_form() {
        assert!(same_value("=?base64?ZWNobw==?=", "echo"));
        assert!(!same_value("=?base64?!?=", "=?base64?!?="));
    }
}
