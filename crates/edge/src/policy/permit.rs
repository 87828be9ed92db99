//! The two switches and the tool filter, and what they make of a message.
//!
//! A filter is a guarantee, so it is judged from the body, and a body that a server might read
//! differently from Staple is refused.

use std::collections::HashSet;
use std::sync::Arc;

use staple_protocol::{Json, Message, Payload, code, error_reply};
use staple_timeline::{Fault, FaultCode, excerpt};
use tokio::sync::watch;

/// A refusal is many times the size of a short request, so a longer batch is answered in part.
const MAX_REFUSALS: usize = 1_000;

/// The members that decide which tool runs, as they must be spelled.
const DECIDING_KEYS: [&str; 3] = ["method", "params", "name"];

/// A permit that may change while the edge runs.
pub type LivePermit = watch::Receiver<Arc<Permit>>;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Permit {
    pub server_disabled: bool,
    pub instance_disabled: bool,
    /// The whitelist. `None` allows every tool that is not excluded.
    pub tools: Option<HashSet<String>>,
    pub excluded: HashSet<String>,
    /// There may be a filter, and it could not be read. Everything is refused.
    pub is_unknown: bool,
}

pub struct Objection {
    pub fault: Fault,
    /// An error for each request that was refused, if there were any.
    pub reply: Option<String>,
}

impl Permit {
    pub fn restricts(&self) -> bool {
        self.filters() || self.switched_off().is_some()
    }

    fn filters(&self) -> bool {
        self.tools.is_some() || !self.excluded.is_empty()
    }

    pub fn switched_off(&self) -> Option<Fault> {
        let message = match (self.server_disabled, self.instance_disabled) {
            (true, _) => "An administrator has disabled this server in Staple.",
            (_, true) => "This MCP is disabled in Staple.",
            _ if self.is_unknown => {
                "Staple cannot tell whether this MCP is switched off or filtered. Its stderr says why."
            }
            _ => return None,
        };
        Some(Fault::new(FaultCode::Disabled, message))
    }

    pub fn allows(&self, tool: &str) -> bool {
        self.tools.as_ref().is_none_or(|allowed| allowed.contains(tool))
            && !self.excluded.contains(tool)
    }

    /// Why a body may not go to the server, if it may not.
    pub fn objection(&self, body: &[u8]) -> Option<Objection> {
        let payload = Payload::parse(body);
        let fault = self.switched_off().or_else(|| self.filter(&payload))?;
        let code = if fault.code == FaultCode::Disabled {
            code::SERVER_ERROR
        } else {
            code::INVALID_PARAMS
        };
        let requests = payload.messages().iter().filter(|message| message.is_request());
        let refusal = |request: &Message<'_>| error_reply(request.id, code, &fault.message);
        let mut errors: Vec<_> = requests.take(MAX_REFUSALS).map(refusal).collect();
        let reply = match payload {
            Payload::Batch(..) if !errors.is_empty() => Some(format!("[{}]", errors.join(","))),
            _ => errors.pop(),
        };
        Some(Objection { fault, reply })
    }

    fn filter(&self, payload: &Payload<'_>) -> Option<Fault> {
        if !self.filters() {
            return None;
        }
        let is_whole = match payload {
            Payload::Single(_) => true,
            Payload::Batch(array, messages) => array.elements().len() == messages.len(),
            Payload::Opaque => false,
        };
        if !is_whole {
            return Some(unclear("it is not JSON-RPC"));
        }
        payload.messages().iter().find_map(|message| self.filter_one(message))
    }

    fn filter_one(&self, message: &Message<'_>) -> Option<Fault> {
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
        if !self.filters() {
            return None;
        }
        let payload = Payload::parse(bytes);
        let edits = payload.messages().iter().filter_map(|message| {
            let [tools, content] = message.result()?.pick(["tools", "content"]);
            let tools = tools.filter(|_| content.is_none())?;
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
    use super::*;

    fn only_read() -> Permit {
        Permit { tools: Some(HashSet::from(["read".into()])), ..Permit::default() }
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
            assert!(Permit::default().objection(body.as_bytes()).is_none());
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
        assert_eq!(only_read().without_hidden_tools(list).as_deref(), Some(expected));
    }
}
