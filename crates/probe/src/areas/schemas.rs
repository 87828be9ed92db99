//! Each tool's input and output schema. No `$ref` is ever fetched, or followed round a loop.

use std::collections::{BTreeSet, HashSet};

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};
use staple_protocol::mirror::{self, Annotation};
use staple_protocol::redact::{Place, is_credential};
use staple_protocol::{Json, JsonPath};

use crate::catalog::schemas::*;
use crate::check::Check;
use crate::ledger::{Failure, Ledger};
use crate::quote::quote;

const MAX_BYTES: usize = 1 << 20;
const MAX_NODES: usize = 5_000;
const MAX_DEPTH: usize = 32;

const UNIONS: [&str; 3] = ["oneOf", "anyOf", "allOf"];
/// The keywords that hold a schema or a list of schemas.
const HOLDS_SCHEMAS: [&str; 16] = [
    "additionalItems",
    "additionalProperties",
    "allOf",
    "anyOf",
    "contains",
    "contentSchema",
    "else",
    "if",
    "items",
    "not",
    "oneOf",
    "prefixItems",
    "propertyNames",
    "then",
    "unevaluatedItems",
    "unevaluatedProperties",
];
/// The keywords that hold a map from names to schemas.
const HOLDS_NAMED_SCHEMAS: [&str; 5] =
    ["$defs", "definitions", "dependentSchemas", "patternProperties", "properties"];
const GEMINI_REFUSES: [&str; 7] = [
    "$defs",
    "$ref",
    "const",
    "exclusiveMaximum",
    "exclusiveMinimum",
    "patternProperties",
    "propertyNames",
];

/// One listed tool, with the ledger that its failures go to.
pub struct Tool<'a> {
    pub name: &'a str,
    pub definition: Json<'a>,
    pub evidence: u64,
    pub ledger: &'a Ledger,
}

impl Tool<'_> {
    /// `text` completes a sentence that begins with the tool's name.
    pub fn fail(&self, check: &Check, path: &JsonPath, text: &str) {
        let failure = Failure::new(format!("The tool {} {text}", quote(self.name)), self.evidence);
        self.ledger.fail(check, failure.in_tool(self.name).at(path));
    }
}

/// One schema within another.
struct Node<'a> {
    path: JsonPath,
    keywords: &'a Map<String, Value>,
    depth: usize,
}

/// `mirrors` is whether clients copy arguments into headers, as they do over HTTP in 2026-07-28.
pub fn examine(tool: &Tool<'_>, mirrors: bool) {
    for member in ["inputSchema", "outputSchema"] {
        let Some(text) = tool.definition.get(member).filter(|json| json.is_object()) else {
            continue;
        };
        let root = JsonPath::root().key(member);
        let readable = Some(text.text()).filter(|text| text.len() <= MAX_BYTES);
        let schema = readable.and_then(|text| serde_json::from_str::<Value>(text).ok());
        let Some((schema, nodes)) = schema.as_ref().and_then(|s| Some((s, nodes_of(s, &root)?)))
        else {
            let text = format!("has an {member} too large to go through");
            tool.fail(&SCHEMA_TOO_LARGE, &root, &text);
            continue;
        };
        validate(tool, schema, &root, member == "outputSchema");
        for node in &nodes {
            examine_reference(tool, schema, node);
            let properties = node.keywords.get("properties").and_then(Value::as_object);
            for (name, value) in properties.into_iter().flatten().filter(|(_, v)| v.is_boolean()) {
                let path = node.path.key("properties").key(name);
                let text = format!("has {value} as the schema at {path}");
                tool.fail(&SCHEMA_BOOLEAN_PROPERTY, &path, &text);
            }
        }
        if member == "inputSchema" {
            examine_input(tool, &nodes);
        }
        if member == "inputSchema" && mirrors {
            examine_header_annotations(tool, mirror::annotations(text, root));
        }
    }
}

/// Every subschema, the root first. `None` if there are too many, or they are nested too deep.
fn nodes_of<'a>(schema: &'a Value, root: &JsonPath) -> Option<Vec<Node<'a>>> {
    let keywords = schema.as_object()?;
    let mut nodes = vec![Node { path: root.clone(), keywords, depth: 0 }];
    let mut next = 0;
    while let Some(&Node { ref path, keywords, depth }) = nodes.get(next) {
        if nodes.len() > MAX_NODES || depth > MAX_DEPTH {
            return None;
        }
        let mut inner = Vec::new();
        for (keyword, value) in keywords {
            let path = path.key(keyword);
            match value {
                Value::Object(named) if HOLDS_NAMED_SCHEMAS.contains(&&**keyword) => {
                    inner.extend(named.iter().map(|(name, schema)| (path.key(name), schema)));
                }
                _ if !HOLDS_SCHEMAS.contains(&&**keyword) => {}
                Value::Array(each) => {
                    inner
                        .extend(each.iter().enumerate().map(|(i, schema)| (path.index(i), schema)));
                }
                _ => inner.push((path, value)),
            }
        }
        nodes.extend(inner.into_iter().filter_map(|(path, value)| {
            Some(Node { path, keywords: value.as_object()?, depth: depth + 1 })
        }));
        next += 1;
    }
    Some(nodes)
}

fn validate(tool: &Tool<'_>, schema: &Value, root: &JsonPath, is_output: bool) {
    let declared = schema.get("$schema").and_then(Value::as_str);
    let at = root.key("$schema");
    let dialect = declared.map(|url| url.split_once("://").map_or(url, |(_, rest)| rest));
    let validator = match dialect.map(|dialect| dialect.trim_end_matches('#')) {
        None | Some("json-schema.org/draft/2020-12/schema") => {
            jsonschema::draft202012::meta::validator()
        }
        Some("json-schema.org/draft/2019-09/schema") => jsonschema::draft201909::meta::validator(),
        Some("json-schema.org/draft-07/schema") => {
            if is_output {
                tool.fail(&SCHEMA_OUTPUT_DRAFT_07, &at, "declares draft-07 in its outputSchema");
            }
            jsonschema::draft7::meta::validator()
        }
        Some(_) => {
            let text = format!("declares the dialect {}", quote(declared.unwrap_or_default()));
            return tool.fail(&SCHEMA_DIALECT_UNKNOWN, &at, &text);
        }
    };
    if let Err(error) = validator.validate(schema) {
        let path = staple_timeline::path_of(&error, root.clone());
        let found =
            error.instance().as_str().map_or_else(|| error.instance().to_string(), Into::into);
        let text = format!("has {} at {path}, which that keyword does not take", quote(&found));
        tool.fail(&SCHEMA_INVALID, &path, &text);
    }
}

fn examine_reference(tool: &Tool<'_>, schema: &Value, node: &Node<'_>) {
    let Some(reference) = node.keywords.get("$ref").and_then(Value::as_str) else { return };
    let path = node.path.key("$ref");
    let quoted = quote(reference);
    let text = |what| format!("refers at {path} to {quoted}, which {what}");
    let names = |keyword: &str, name: &str| {
        let (keyword, name) = (Value::from(keyword), Value::from(name));
        tool.definition.text().replace(' ', "").contains(&format!("{keyword}:{name}"))
    };
    match reference.split_once('#').unwrap_or((reference, "")) {
        ("", anchor) if !anchor.is_empty() && !anchor.starts_with('/') => {
            if !names("$anchor", anchor) && !names("$id", reference) {
                tool.fail(&SCHEMA_REF_BROKEN, &path, &text("is not there"));
            }
        }
        ("", _) => {
            if let Err(why) = follow(schema, reference) {
                tool.fail(&SCHEMA_REF_BROKEN, &path, &text(why));
            }
        }
        (document, _) if names("$id", document) => {}
        _ => tool.fail(&SCHEMA_REF_REMOTE, &path, &text("is outside the schema")),
    }
}

/// Follows a chain of local references until it reaches a schema that is more than a reference.
fn follow<'a>(root: &'a Value, mut reference: &'a str) -> Result<(), &'static str> {
    let mut followed = HashSet::new();
    while followed.len() < MAX_DEPTH
        && let Some(pointer) = reference.strip_prefix('#')
    {
        if !followed.insert(pointer) {
            return Err("leads back to itself");
        }
        let target = root.pointer(&percent_decode_str(pointer).decode_utf8_lossy());
        let target = if followed.len() == 1 { Some(target.ok_or("is not there")?) } else { target };
        reference = target.and_then(|target| target.get("$ref")?.as_str()).unwrap_or_default();
    }
    Ok(())
}

fn examine_input(tool: &Tool<'_>, nodes: &[Node<'_>]) {
    let Some(root) = nodes.first() else { return };
    if let Some(union) = UNIONS.into_iter().find(|union| root.keywords.contains_key(*union)) {
        let text = format!("has {union} at the root of its inputSchema");
        tool.fail(&SCHEMA_ROOT_UNION, &root.path.key(union), &text);
    }
    let properties = root.keywords.get("properties").and_then(Value::as_object);
    let is_plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '-');
    for name in properties.into_iter().flat_map(Map::keys) {
        if !(1..=64).contains(&name.len()) || !name.chars().all(is_plain) {
            let path = root.path.key("properties").key(name);
            let text = format!("has a parameter named {}", quote(name));
            tool.fail(&SCHEMA_PROPERTY_NAME, &path, &text);
        }
    }
    let required = root.keywords.get("required").and_then(Value::as_array).into_iter().flatten();
    let is_composed = UNIONS.iter().chain(&["$ref"]).any(|key| root.keywords.contains_key(*key));
    let is_undefined =
        |name: &&str| !is_composed && properties.is_none_or(|all| !all.contains_key(*name));
    if let Some(name) = required.filter_map(Value::as_str).find(is_undefined) {
        let text = format!("requires {}, which it does not describe", quote(name));
        tool.fail(&SCHEMA_REQUIRED_UNDEFINED, &root.path.key("required"), &text);
    }

    let mut refused = BTreeSet::new();
    let mut first = None;
    for Node { path, keywords, .. } in nodes {
        if has_type(keywords, "array") && !keywords.contains_key("items") {
            let text = format!("has an array without items at {path}");
            tool.fail(&SCHEMA_ARRAY_WITHOUT_ITEMS, path, &text);
        }
        for keyword in GEMINI_REFUSES.into_iter().filter(|key| keywords.contains_key(*key)) {
            refused.insert(keyword);
            first.get_or_insert_with(|| path.key(keyword));
        }
    }
    if let Some(path) = first {
        let text = format!("uses {}", Vec::from_iter(refused).join(", "));
        tool.fail(&SCHEMA_GEMINI_KEYWORDS, &path, &text);
    }
}

fn examine_header_annotations(tool: &Tool<'_>, annotations: Vec<Annotation>) {
    for Annotation { path, parameter } in annotations {
        match parameter {
            Err(fault) => {
                let text = format!("has an x-mcp-header {fault}");
                tool.fail(&HEADER_ANNOTATION_INVALID, &path, &text);
            }
            Ok(name) if is_credential(&name, Place::Field) => {
                let text = format!("copies {} into a header", quote(&name));
                tool.fail(&HEADER_ANNOTATION_SECRET, &path, &text);
            }
            Ok(_) => {}
        }
    }
}

fn has_type(keywords: &Map<String, Value>, wanted: &str) -> bool {
    match keywords.get("type") {
        Some(Value::Array(types)) => types.iter().any(|name| name == wanted),
        named => named.is_some_and(|name| name == wanted),
    }
}
