//! Each tool's input and output schema. No `$ref` is ever fetched, or followed round a loop.

use std::collections::{BTreeSet, HashSet};

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};
use staple_protocol::JsonPath;
use staple_protocol::mirror::{self, Annotation};
use staple_protocol::redact::{Place, is_credential};

use super::tools::Tool;
use crate::check::Need::*;
use crate::check::{checks, error, info, warning};
use crate::clients::Client::*;
use crate::wire::quote;

checks! {
    INPUT_SCHEMA_NOT_OBJECT = error("input_schema_not_object", &[Tools])
        .expects("inputSchema must be a schema with \"type\": \"object\" at its root")
        .fix("Add the type. For a tool with no parameters, use {\"type\": \"object\"}.")
        .trips(&[ClaudeCode, AnthropicApi, TypeScriptSdk])
        .source("https://github.com/anthropics/claude-code/issues/88049");
    OUTPUT_SCHEMA_NOT_OBJECT = error("output_schema_not_object", &[Tools, Legacy])
        .expects("before 2026-07-28, outputSchema must have \"type\": \"object\" at its root")
        .fix("Wrap the result in an object, or take the outputSchema off.")
        .trips(&[TypeScriptSdk])
        .source("https://github.com/opentokenz/mcpx/issues/28");
    SCHEMA_INVALID = error("schema_invalid", &[Tools])
        .expects("a schema must be valid in its dialect, which is 2020-12 unless it names another")
        .fix("Correct that keyword, or name the dialect that it is written in with $schema.")
        .trips(&[AnthropicApi]);
    SCHEMA_REF_BROKEN = error("schema_ref_broken", &[Tools])
        .expects("a $ref must lead to a schema, and not to nothing or straight back to itself")
        .fix("Put the definitions in this schema's own $defs, and point at them from its root.");
    SCHEMA_REF_REMOTE = warning("schema_ref_remote", &[Tools])
        .expects("a schema should stand alone, as clients must not fetch a $ref")
        .fix("Copy the schema that it refers to into $defs.");
    SCHEMA_DIALECT_UNKNOWN = warning("schema_dialect_unknown", &[Tools])
        .expects("a schema should be in 2020-12, the only dialect that every client must support")
        .fix("Leave $schema out, or name https://json-schema.org/draft/2020-12/schema.");
    SCHEMA_TOO_LARGE = warning("schema_too_large", &[Tools])
        .expects("a schema should stay within 1 MiB, 5,000 subschemas and 32 levels, since clients \
                  bound what they read, and so does the probe")
        .fix("Split the tool, or describe the deep parts loosely.");
    SCHEMA_ROOT_UNION = warning("schema_root_union", &[Tools])
        .expects("the root of an input schema should be one plain object")
        .fix("Move the union into a property, or split the tool in two.")
        .trips(&[AnthropicApi, ClaudeCode])
        .source("https://github.com/ProfSynapse/nexus/issues/6");
    SCHEMA_ARRAY_WITHOUT_ITEMS = warning("schema_array_without_items", &[Tools])
        .expects("an array should say what its items are")
        .fix("Add items, if only as {}.")
        .trips(&[VsCode])
        .source("https://github.com/ruvnet/ruflo/issues/1404");
    SCHEMA_BOOLEAN_PROPERTY = warning("schema_boolean_property", &[Tools])
        .expects("a property's schema should be an object, or some clients show no tools at all")
        .fix("Write {} in place of true.")
        .trips(&[ClaudeCode, ClaudeDesktop])
        .source("https://github.com/anthropics/claude-code/issues/92900");
    SCHEMA_GEMINI_KEYWORDS = warning("schema_gemini_keywords", &[Tools])
        .expects("an input schema should do without $ref, $defs, const, propertyNames, \
                  patternProperties and exclusive bounds, which Gemini's API refuses")
        .fix("Write references out in place, use enum for const, and drop the other keywords.")
        .trips(&[GeminiCli])
        .source("https://github.com/google-gemini/gemini-cli/issues/13326");
    SCHEMA_OUTPUT_DRAFT_07 = warning("schema_output_draft_07", &[Tools])
        .expects("an output schema should declare 2020-12, or no dialect")
        .fix("Take $schema out of the outputSchema. Version 1 of the TypeScript SDK puts it in.")
        .trips(&[ClaudeDesktop])
        .source("https://github.com/anthropics/claude-code/issues/86142");
    SCHEMA_PROPERTY_NAME = warning("schema_property_name", &[Tools])
        .expects("a parameter's name should be 1 to 64 letters, digits, underscores, \
                  dots or hyphens")
        .fix("Rename the parameter.")
        .trips(&[AnthropicApi]);
    SCHEMA_REQUIRED_UNDEFINED = info("schema_required_undefined", &[Tools])
        .expects("each required parameter should be among the properties")
        .fix("Describe it under properties, or take it out of required.");
    HEADER_ANNOTATION_INVALID = error("header_annotation_invalid", &[Tools, Modern, Streamable])
        .expects("x-mcp-header must be a header name of its own, on a string, integer or boolean \
                  reached through properties alone, or clients must drop the tool")
        .fix("Correct the annotation, or take it off.");
    HEADER_ANNOTATION_SECRET = info("header_annotation_secret", &[Tools, Modern, Streamable])
        .expects("a secret should not be copied into a header, where proxies can read it")
        .fix("Take x-mcp-header off that parameter.");
}

const MAX_BYTES: usize = 1 << 20;
const MAX_NODES: usize = 5_000;
const MAX_DEPTH: usize = 32;

const UNIONS: [&str; 3] = ["oneOf", "anyOf", "allOf"];
/// Keywords that hold a schema or a list of them, and those that hold them by name.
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
            tool.fail(
                &SCHEMA_TOO_LARGE,
                &root,
                &format!("has an {member} too large to go through"),
            );
            continue;
        };
        validate(tool, schema, &root, member == "outputSchema");
        for node in &nodes {
            examine_reference(tool, schema, node);
            let properties = node.keywords.get("properties").and_then(Value::as_object);
            for (name, value) in properties.into_iter().flatten().filter(|(_, v)| v.is_boolean()) {
                let path = node.path.key("properties").key(name);
                tool.fail(
                    &SCHEMA_BOOLEAN_PROPERTY,
                    &path,
                    &format!("has {value} as the schema at {path}"),
                );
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

/// The root first. `None` if there are too many, or they go too deep.
fn nodes_of<'a>(schema: &'a Value, root: &JsonPath) -> Option<Vec<Node<'a>>> {
    let keywords = schema.as_object()?;
    let mut nodes = vec![Node { path: root.clone(), keywords, depth: 0 }];
    let mut next = 0;
    while let Some(&Node { ref path, keywords, depth }) = nodes.get(next) {
        (nodes.len() <= MAX_NODES && depth <= MAX_DEPTH).then_some(())?;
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
    let (declared, at) = (schema.get("$schema").and_then(Value::as_str), root.key("$schema"));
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
        let text = format!(
            "has {} at {path}, which that keyword does not take",
            quote(
                &error.instance().as_str().map_or_else(|| error.instance().to_string(), Into::into)
            )
        );
        tool.fail(&SCHEMA_INVALID, &path, &text);
    }
}

fn examine_reference(tool: &Tool<'_>, schema: &Value, node: &Node<'_>) {
    let Some(reference) = node.keywords.get("$ref").and_then(Value::as_str) else { return };
    let (path, quoted) = (node.path.key("$ref"), quote(reference));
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
    while let Some(pointer) = reference.strip_prefix('#').filter(|_| followed.len() < MAX_DEPTH) {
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
            tool.fail(
                &SCHEMA_PROPERTY_NAME,
                &path,
                &format!("has a parameter named {}", quote(name)),
            );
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

    let (mut refused, mut first) = (BTreeSet::new(), None);
    for Node { path, keywords, .. } in nodes {
        if has_type(keywords, "array") && !keywords.contains_key("items") {
            tool.fail(
                &SCHEMA_ARRAY_WITHOUT_ITEMS,
                path,
                &format!("has an array without items at {path}"),
            );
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
            Err(fault) => tool.fail(
                &HEADER_ANNOTATION_INVALID,
                &path,
                &format!("has an x-mcp-header {fault}"),
            ),
            Ok(name) if is_credential(&name, Place::Field) => {
                tool.fail(
                    &HEADER_ANNOTATION_SECRET,
                    &path,
                    &format!("copies {} into a header", quote(&name)),
                );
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
