//! The tool filter, and what it makes of a message.
//!
//! A filter is a guarantee, so it is judged from the body, and a body that a server might read
//! differently from Staple is refused.

use std::collections::HashSet;

use staple_protocol::{Json, Message, Payload};
use staple_timeline::{Fault, FaultCode, excerpt};

/// The members that decide which tool runs, as they must be spelled.
const DECIDING_KEYS: [&str; 3] = ["method", "params", "name"];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ToolFilter {
    /// `None` allows every tool that is not excluded.
    pub allowed: Option<HashSet<String>>,
    pub excluded: HashSet<String>,
}

impl ToolFilter {
    fn allows(&self, tool: &str) -> bool {
        self.allowed.as_ref().is_none_or(|allowed| allowed.contains(tool))
            && !self.excluded.contains(tool)
    }

    /// Why a client's messages may not go to the server, if they may not.
    pub fn refusal(&self, payload: &Payload<'_>) -> Option<Fault> {
        let is_whole = match payload {
            Payload::Single(_) => true,
            Payload::Batch(array, messages) => array.elements().len() == messages.len(),
            Payload::Opaque => false,
        };
        if !is_whole {
            return Some(unclear("it is not JSON-RPC"));
        }
        payload.messages().iter().find_map(|message| self.refusal_of_one(message))
    }

    fn refusal_of_one(&self, message: &Message<'_>) -> Option<Fault> {
        if message.json.is_too_deep() {
            return Some(unclear("it is nested too deeply"));
        }
        if message.json.repeats_a_key() {
            return Some(unclear("it has a duplicate key"));
        }
        let calls_a_tool = message.method() == Some("tools/call");
        let params = if calls_a_tool { message.params().members() } else { Vec::new() };
        if message.json.members().iter().chain(&params).any(|(key, _)| is_lookalike(key)) {
            return Some(unclear("one of its keys differs from another's spelling only in case"));
        }
        if message.json.get("method").is_some_and(|method| !method.is_string()) {
            return Some(unclear("its method is not a string"));
        }
        match message.params().get("name").and_then(Json::as_str) {
            _ if !calls_a_tool => None,
            Some(name) if self.allows(&name) => None,
            Some(name) => {
                let why =
                    if self.excluded.contains(&*name) { "excluded" } else { "not whitelisted" };
                let message = format!("The tool {} is {why} in Staple.", excerpt(&name, 200));
                Some(Fault::new(FaultCode::ToolFiltered, message))
            }
            None => Some(unclear("it names no tool")),
        }
    }

    /// A server's message without the tools that are not allowed, if it lists any. Every other byte
    /// is kept.
    pub fn without_hidden_tools(&self, bytes: &[u8]) -> Option<String> {
        memchr::memmem::find(bytes, b"\"tools\"")?;
        let payload = Payload::parse(bytes);
        let edits = payload.messages().iter().filter_map(|message| {
            let [tools, content] = message.result()?.pick(["tools", "content"]);
            let (Some(tools), None) = (tools, content) else { return None };
            let all = tools.elements();
            let is_allowed = |tool: &&Json| {
                tool.get("name").and_then(Json::as_str).is_some_and(|n| self.allows(&n))
            };
            let kept: Vec<_> = all.iter().filter(is_allowed).map(|tool| tool.text()).collect();
            (kept.len() < all.len()).then(|| (tools, format!("[{}]", kept.join(","))))
        });
        let edits: Vec<_> = edits.collect();
        match payload {
            _ if edits.is_empty() => None,
            Payload::Single(ref message) => Some(message.json.replacing(edits)),
            Payload::Batch(array, _) => Some(array.replacing(edits)),
            Payload::Opaque => None,
        }
    }
}

pub fn unclear(why: &str) -> Fault {
    let message = format!("Staple cannot hold this request to the tool filter, since {why}.");
    Fault::new(FaultCode::FilterUnclear, message)
}

/// Go and .NET match a key whatever its case, so to them `Name` would stand for `name`.
fn is_lookalike(key: &str) -> bool {
    let folded = key.to_uppercase().to_lowercase();
    key != folded && DECIDING_KEYS.contains(&&*folded)
}

#[cfg(test)]
mod tests {
    use super::super::chain::{MAX_REFUSALS, Rule, Rules};
    use super::*;

    fn only_read() -> Rules {
        let allowed = Some(HashSet::from(["read".into()]));
        let filter = ToolFilter { allowed, ..ToolFilter::default() };
        Rules { switched_off: None, chain: vec![Rule::ToolFilter(filter)] }
    }

    #[test]
    fn a_call_passes_only_if_every_server_would_read_it_as_an_allowed_one() {
        let call =
            |rest: &str| format!(r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call",{rest}}}"#);
        let allowed = call(r#""params":{"name":"read","arguments":{"Name":"x"}}"#);
        assert!(only_read().objection(allowed.as_bytes()).is_none());
        for (body, expected) in [
            (call(r#""params":{"name":"write"}"#), FaultCode::ToolFiltered),
            (
                format!("[{allowed},{}]", call(r#""params":{"name":"write"}"#)),
                FaultCode::ToolFiltered,
            ),
            (call(r#""params":{"name":"write","n\u0061me":"read"}"#), FaultCode::FilterUnclear),
            (call(r#""params":{"name":"read","NAME":"write"}"#), FaultCode::FilterUnclear),
            (
                call(r#""params":{"name":"read"},"paramſ":{"name":"write"}"#),
                FaultCode::FilterUnclear,
            ),
            (call(r#""params":["write"]"#), FaultCode::FilterUnclear),
            (format!(r#"[{allowed},{{"method":"tools/call"}}]"#), FaultCode::FilterUnclear),
            (format!("{allowed} {allowed}"), FaultCode::FilterUnclear),
        ] {
            let objection = only_read().objection(body.as_bytes());
            assert_eq!(objection.map(|objection| objection.fault.code), Some(expected), "{body}");
            assert!(Rules::default().objection(body.as_bytes()).is_none());
        }
    }

    #[test]
    fn a_long_batch_is_refused_in_few_words() {
        let call = r#"{"id":1,"method":"tools/call","params":{"name":"write"}}"#;
        let batch = format!("[{}]", vec![call; 5 * MAX_REFUSALS].join(","));
        let reply = only_read().objection(batch.as_bytes()).unwrap().reply.unwrap();
        assert_eq!(Payload::parse(reply.as_bytes()).messages().len(), MAX_REFUSALS);
    }

    #[test]
    fn a_list_loses_its_hidden_tools_and_nothing_else() {
        let list =
            br#"{"id":1.0, "result":{"tools":[{"name":"write"}, {"name":"read", "n":1.0}],"x":2}}"#;
        let expected = r#"{"id":1.0, "result":{"tools":[{"name":"read", "n":1.0}],"x":2}}"#;
        assert_eq!(only_read().rewrite(list).unwrap().body, expected);
    }
}
