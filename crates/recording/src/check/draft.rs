//! Making a test file out of recorded calls.

use std::collections::{BTreeMap, HashMap, HashSet};

use staple_protocol::{Json, Message, Payload, Shape};
use staple_timeline::{Attempt, EventKind, Reducer, RunId};

use super::choice::was_answered;
use super::contract::has_name;
use super::variables::VariableNames;
use super::{Choice, FORMAT, FileError, VERSION};
use crate::Importer;

/// The members of a result that describe the exchange and not the call.
pub(super) const PROTOCOL_MEMBERS: [&str; 4] = ["_meta", "resultType", "ttlMs", "cacheScope"];

#[derive(Default)]
pub struct TestFileBuilder {
    /// The JSON text of each call.
    calls: Vec<String>,
    /// The JSON text of each tool's definition.
    pub tools: Option<Vec<String>>,
    variables: VariableNames,
}

/// A request's body as it is stored.
#[derive(Clone, Copy, Default)]
pub struct Sent<'a> {
    pub body: &'a [u8],
    /// Whether the body has `[redacted]` in place of a secret.
    pub withholds: bool,
    /// The body with its secrets, if they are known. It is used only to tell secrets apart.
    pub revealed: Option<&'a [u8]>,
}

impl TestFileBuilder {
    /// A call that the server never answered is only expected to succeed.
    pub fn add(&mut self, row: &Attempt, sent: Sent<'_>, response: &[u8]) {
        let requests = Payload::parse(sent.body);
        let response = Payload::parse(response);
        let Some(request) = requests.messages().get(row.part as usize) else { return };
        let params = self.params_of(row, request, sent);
        let params = Json::parse(params.as_bytes()).unwrap_or(Json::EMPTY_OBJECT);
        let mut members = match (request.method().unwrap_or_default(), params.get("name")) {
            ("tools/call", Some(name)) => {
                let arguments = params.get("arguments").filter(|arguments| arguments.is_object());
                format!(r#""tool":{name},"arguments":{}"#, arguments.unwrap_or(Json::EMPTY_OBJECT))
            }
            (method, _) => format!(r#""method":{},"params":{}"#, Json::quote(method), params),
        };
        let answer = if was_answered(row) { response.answer_to(request) } else { None };
        match answer.and_then(outcome) {
            Some(Shape::Result(result)) if result.is_object() => {
                members += &format!(r#","result":{}"#, without(result, &PROTOCOL_MEMBERS));
            }
            Some(Shape::Error(error)) => {
                members += &format!(r#","error":{}"#, without(error, &["data"]))
            }
            _ => {}
        }
        self.calls.push(format!("{{{members}}}"));
    }

    /// A request's parameters without `_meta`, and with a placeholder for each secret.
    fn params_of(&mut self, row: &Attempt, request: &Message<'_>, sent: Sent<'_>) -> String {
        let params = without(request.params(), &["_meta"]);
        if !sent.withholds {
            return params;
        }
        let Some(json) = Json::parse(params.as_bytes()) else { return params };
        let revealed = Payload::parse(sent.revealed.unwrap_or_default());
        let real = revealed.messages().get(row.part as usize);
        let real = real.map(|request| without(request.params(), &["_meta"])).unwrap_or_default();
        let subject = row.tool.as_deref().or(row.method.as_deref()).unwrap_or_default();
        self.variables.with_placeholders(subject, json, Json::parse(real.as_bytes()))
    }

    pub fn write(&self) -> Result<String, FileError> {
        if self.calls.is_empty() {
            return Err(FileError::NothingToCheck(
                "no agent's call in it was answered, and no row is kept",
            ));
        }
        let tools = self.tools.clone().map(|mut tools| {
            tools.retain(|tool| Json::parse(tool.as_bytes()).is_some_and(|tool| has_name(&tool)));
            format!(r#","tools":[{}]"#, tools.join(","))
        });
        let tools = tools.unwrap_or_default();
        let calls = self.calls.join(",");
        let variables = match &self.variables.names[..] {
            [] => String::new(),
            names => format!(r#","variables":{}"#, serde_json::json!(names)),
        };
        let head = format!(r#""format":"{FORMAT}","version":{VERSION}{variables}"#);
        let text = format!(r#"{{{head},"calls":[{calls}]{tools}}}"#);
        Ok(Json::parse(text.as_bytes()).map_or(text.clone(), Json::pretty) + "\n")
    }

    pub(super) fn of_export(export: Importer) -> Result<Self, FileError> {
        let mut reducers = HashMap::<RunId, Reducer>::new();
        let mut bodies = HashMap::new();
        let mut rows = BTreeMap::new();
        let mut withholding = HashSet::new();
        for line in export {
            let (seq, event) = line?;
            let reducer = reducers.entry(event.run.clone()).or_default();
            reducer.push(seq, &event);
            let changed = reducer.take_changes().into_iter().map(|change| change.attempt);
            let wanted = changed.filter(|row| row.is_testable() || !row.detail.listing.is_empty());
            rows.extend(wanted.map(|row| ((row.seq, row.part), row)));
            if event.withheld > 0 {
                withholding.insert(seq);
            }
            if event.kind == EventKind::Message {
                bodies.insert(seq, event.body);
            }
        }
        let body =
            |seq: Option<u64>| seq.and_then(|seq| bodies.get(&seq)).map_or(&[][..], Vec::as_slice);
        let listing = rows.values().rfind(|row| !row.detail.listing.is_empty());
        let tools = listing.map(|row| {
            row.detail
                .listing
                .iter()
                .flat_map(|seq| Payload::parse(body(Some(*seq))).tools())
                .collect()
        });
        let mut draft = Self { tools, ..Self::default() };
        let mut choice = Choice::default();
        rows.into_values().for_each(|row| choice.offer(row));
        for row in choice.into_rows() {
            let withholds = withholding.contains(&row.seq);
            let sent = Sent { body: body(Some(row.seq)), withholds, revealed: None };
            draft.add(&row, sent, body(row.detail.answer));
        }
        Ok(draft)
    }
}

/// The result or error in an answer. A task's final status yields the one nested inside it.
fn outcome<'a>(answer: &Message<'a>) -> Option<Shape<'a>> {
    match answer.result().map(|task| task.pick(["taskId", "status", "result", "error"])) {
        Some([Some(_), Some(_), result, error]) => {
            result.map(Shape::Result).or(error.map(Shape::Error))
        }
        _ => Some(answer.shape.clone()),
    }
}

/// An object's text without these members.
pub(super) fn without(object: Json<'_>, keys: &[&str]) -> String {
    let kept = object.members().into_iter().filter(|(key, _)| !keys.contains(&&**key));
    let members: Vec<_> =
        kept.map(|(key, value)| format!("{}:{value}", Json::quote(&key))).collect();
    format!("{{{}}}", members.join(","))
}

#[cfg(test)]
mod tests {
    use staple_timeline::State;

    use super::*;

    #[test]
    fn a_task_is_expected_to_give_its_result() {
        let mut draft = TestFileBuilder::default();
        let mut row = Attempt::default();
        row.detail.state = State::Answered;
        draft.add(
            &row,
            Sent {
                body: br#"{"id":1,"method":"tools/call","params":{"name":"a"}}"#,
                ..Sent::default()
            },
            br#"{"id":9,"result":{"taskId":"t","status":"completed","result":{"content":[]}}}"#,
        );
        assert_eq!(draft.calls, [r#"{"tool":"a","arguments":{},"result":{"content":[]}}"#]);
    }
}
