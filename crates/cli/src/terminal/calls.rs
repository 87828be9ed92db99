//! A server's tools, and what calling one brings.

use std::io::{IsTerminal, stderr};

use staple_calling::{Execution, FailureCode, ToolList};
use staple_protocol::{Json, hints};
use staple_store::ToolFilter;
use staple_timeline::{Note, excerpt};

use super::{BOLD, DIM, complain, indented, note, paint, plain};

const MAX_REFERENCES: usize = 4;
const NAMES_SHOWN: usize = 12;

fn text(value: Option<Json<'_>>) -> String {
    value.map(|value| value.as_str().map_or(value.text().into(), Into::into)).unwrap_or_default()
}

pub fn tools(list: &ToolList, filter: &ToolFilter) -> String {
    let definitions = list.definitions();
    if definitions.is_empty() {
        return "The server has no tools.\n".into();
    }
    let describe = |tool: Json<'_>| {
        let [name, description, schema] = tool.pick(["name", "description", "inputSchema"]);
        let is_excluded = filter.excluded.contains(&text(name));
        let marks = [
            (hints::is_read_only(tool), "read-only"),
            (hints::warns_of_destruction(tool), "destructive"),
            (is_excluded, "excluded"),
            (!is_excluded && !filter.allows(&text(name)), "not whitelisted"),
        ];
        let marks: String =
            marks.iter().filter(|(is, _)| *is).map(|(_, mark)| format!("  [{mark}]")).collect();
        let first_line = excerpt(text(description).trim().lines().next().unwrap_or_default(), 200);
        let parameters = plain(&parameters(schema.unwrap_or(Json::EMPTY_OBJECT))).into_owned();
        format!(
            "{}{parameters}{}\n{}",
            paint(BOLD, plain(&text(name))),
            paint(DIM, marks),
            indented(&first_line, 4)
        )
    };
    definitions.into_iter().map(describe).collect()
}

/// As they would be typed, with the optional ones in brackets.
fn parameters(schema: Json<'_>) -> String {
    let [properties, required] = schema.pick(["properties", "required"]);
    let required: Vec<_> =
        required.iter().flat_map(|all| all.elements()).filter_map(Json::as_str).collect();
    let describe = |(name, property): (std::borrow::Cow<'_, str>, Json<'_>)| {
        let kind = kind_of(property, schema, MAX_REFERENCES).unwrap_or("JSON".into());
        if required.contains(&name) {
            format!(" {name}={kind}")
        } else {
            format!(" [{name}={kind}]")
        }
    };
    properties.map(Json::members).unwrap_or_default().into_iter().map(describe).collect()
}

/// A parameter's values or its type. Python writes an optional enum as a reference beside null.
fn kind_of(property: Json<'_>, schema: Json<'_>, depth: usize) -> Option<String> {
    let options = |all: Json<'_>| {
        all.elements().into_iter().map(|one| text(Some(one))).collect::<Vec<_>>().join("|")
    };
    let [values, constant, kind, reference, any, one, all] =
        property.pick(["enum", "const", "type", "$ref", "anyOf", "oneOf", "allOf"]);
    let inner = |part: Json<'_>| kind_of(part, schema, depth.checked_sub(1)?);
    Some(match (values, constant, kind, reference) {
        (Some(values), ..) => excerpt(&options(values), 40),
        (_, Some(constant), ..) => excerpt(&text(Some(constant)), 40),
        (_, _, Some(types), _) if types.is_array() => options(types).to_uppercase(),
        (_, _, Some(kind), _) => text(Some(kind)).to_uppercase(),
        (.., Some(reference)) => {
            let pointer = reference.as_str()?;
            inner(schema.at(&pointer.strip_prefix("#/")?.split('/').collect::<Vec<_>>())?)?
        }
        _ => {
            let parts = any.or(one).or(all)?.elements().into_iter().take(NAMES_SHOWN);
            let mut kinds = parts.map(inner).collect::<Option<Vec<_>>>()?;
            kinds.retain(|kind| kind != "NULL");
            kinds.dedup();
            Some(excerpt(&kinds.join("|"), 60)).filter(|kinds| !kinds.is_empty())?
        }
    })
}

/// A sentence on which tools there are.
pub fn names(list: &ToolList) -> String {
    let names: Vec<_> =
        list.definitions().iter().map(|tool| excerpt(&text(tool.get("name")), 80)).collect();
    match names.split_at_checked(NAMES_SHOWN) {
        _ if names.is_empty() => "It has none.".into(),
        Some((shown, rest)) if !rest.is_empty() => {
            format!("It has {} and {} more.", shown.join(", "), rest.len())
        }
        _ => format!("It has {}.", names.join(", ")),
    }
}

/// The name in a `NAME=VALUE` or a `NAME:=JSON`.
pub fn name_in(pair: &str) -> &str {
    pair.split([':', '=']).next().unwrap_or(pair)
}

/// The names in `NAME=VALUE` pairs that a schema's `properties` lack, as a typing error's would be.
pub fn names_without_field<'a>(
    pairs: &'a [String],
    properties: Option<Json<'a>>,
) -> impl Iterator<Item = &'a str> {
    let names = pairs.iter().map(|pair| name_in(pair));
    names.filter(move |name| {
        let first = name.split(['.', '[']).next().unwrap_or(name);
        properties.is_none_or(|all| all.get(name).or(all.get(first)).is_none())
    })
}

/// The content of a result, with text as it is and anything else named.
pub fn result(execution: &Execution) -> String {
    report_notes(execution);
    let result = execution.result.as_ref().and_then(|result| Json::parse(result.get().as_bytes()));
    let result = result.unwrap_or(Json::EMPTY_OBJECT);
    let describe = |block: Json<'_>| {
        let inner = block.get("resource").unwrap_or(block);
        let [words, uri, kind, data, blob] =
            inner.pick(["text", "uri", "mimeType", "data", "blob"]);
        let size = data
            .or(blob)
            .map(|data| format!("{} bytes", data.text().len().saturating_sub(2) * 3 / 4));
        let parts = [text(block.get("type")), text(uri), text(kind), size.unwrap_or_default()];
        let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
        let label = format!("{}\n", paint(DIM, format_args!("[{}]", plain(&parts.join(", ")))));
        let label = if parts == ["text"] { String::new() } else { label };
        label + &indented(&text(words), 0)
    };
    match result.get("content").map(Json::elements).filter(|blocks| !blocks.is_empty()) {
        Some(blocks) => blocks.into_iter().map(describe).collect(),
        None => indented(&result.get("structuredContent").unwrap_or(result).pretty(), 0),
    }
}

pub fn report_failure(execution: &Execution, slug: &str) {
    let error = execution.error.as_deref().unwrap_or_default();
    let (first, rest) = error.split_once('\n').unwrap_or((error, ""));
    complain(first);
    indented(rest, 2).lines().for_each(note);
    let reply =
        execution.metadata.reply.as_ref().and_then(|reply| Json::parse(reply.get().as_bytes()));
    let visits = reply.and_then(|error| error.at(&["data", "elicitations"])).map(Json::elements);
    for visit in visits.unwrap_or_default() {
        note(&format!("It wants you to visit {}", plain(&text(visit.get("url")))));
    }
    report_notes(execution);
    match (execution.metadata.code, &execution.metadata.attempt) {
        (Some(FailureCode::SignInNeeded), Some(_)) => {
            note(&format!("`staple mcps login {}` signs in.", plain(slug)))
        }
        (_, Some(attempt)) => {
            note(&format!("`staple show {attempt}` has the request and the response."))
        }
        _ => {}
    }
}

fn report_notes(execution: &Execution) {
    let error = execution.error.as_deref().unwrap_or_default();
    let is_said = |found: &Note| error.contains(&found.message) || found.code == "sign_in_needed";
    let unsaid = execution.metadata.notes.iter().filter(|found| !is_said(found));
    unsaid.for_each(|found| complain(&found.message));
}

/// Progress and logs, for a person who is watching.
pub fn notice(method: &str, params: &str) {
    if !stderr().is_terminal() {
        return;
    }
    let Some(params) = Json::parse(params.as_bytes()) else { return };
    let said = |key| text(params.get(key));
    let line = match method {
        "notifications/progress" => {
            let total = params.get("total").map(|total| format!(" of {total}")).unwrap_or_default();
            format!("{}{total} {}", said("progress"), said("message"))
        }
        "notifications/message" => format!("{}: {}", said("level"), said("data")),
        "notifications/tasks/status" => format!("{} {}", said("status"), said("statusMessage")),
        _ => return,
    };
    note(&format!("… {}", plain(line.trim_end())));
}
