//! The checks on tools' schemas.

use crate::check::Need::*;
use crate::check::{checks, error, info, warning};
use crate::clients::Client::*;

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
