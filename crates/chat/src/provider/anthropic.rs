//! Anthropic's Messages API.

use staple_protocol::Json;

use super::codec::{Assembler, LAST_ROUND, Prompt, array, object, tokens};
use super::results::render;
use crate::message::Part;
use crate::names::{sanitize_id, sanitize_name};
use crate::{Finish, Message, Role, ToolCall};

/// The API requires `max_tokens`, and every current model allows this value.
const DEFAULT_MAX_TOKENS: u32 = 8_192;

pub fn request(prompt: &Prompt<'_>, origin: &str) -> String {
    // Roles have to take turns, so the blocks of two messages in a row go as one.
    let mut turns: Vec<(&str, Vec<String>)> = Vec::new();
    let mut say = |role, blocks: Vec<String>| match turns.last_mut() {
        _ if blocks.is_empty() => {}
        Some((last, so_far)) if *last == role => so_far.extend(blocks),
        _ => turns.push((role, blocks)),
    };
    for message in prompt.history {
        match message.role {
            Role::User => say("user", Vec::from_iter(text_block(&message.text))),
            Role::Assistant => {
                say("assistant", blocks_of(message, origin, &prompt.settings.model));
                let results =
                    message.tool_calls.iter().map(|call| result_block(call, prompt.sends_images));
                say("user", results.collect());
            }
        }
    }
    if prompt.is_last {
        say("user", Vec::from_iter(text_block(LAST_ROUND)));
    }

    let messages = turns
        .into_iter()
        .map(|(role, blocks)| object([("role", Json::quote(role)), ("content", array(blocks))]));
    let tools = prompt.tools.iter().map(|tool| {
        object([
            ("name", Json::quote(&tool.name)),
            ("description", Json::quote(&tool.description())),
            ("input_schema", tool.schema().into()),
        ])
    });
    let members = [
        ("model", Some(Json::quote(&prompt.settings.model))),
        ("system", prompt.settings.system().map(Json::quote)),
        ("messages", Some(array(messages))),
        ("tools", (!prompt.tools.is_empty()).then(|| array(tools))),
        (
            "tool_choice",
            (prompt.is_last && !prompt.tools.is_empty()).then(|| r#"{"type":"none"}"#.into()),
        ),
        ("max_tokens", Some(prompt.settings.max_tokens.unwrap_or(DEFAULT_MAX_TOKENS).to_string())),
        ("stream", Some("true".into())),
    ];
    object(members.into_iter().filter_map(|(key, value)| Some((key, value?))))
}

fn block(kind: &str, members: impl IntoIterator<Item = (&'static str, String)>) -> String {
    object([("type", Json::quote(kind))].into_iter().chain(members))
}

/// `None` for blank text, which the API refuses.
fn text_block(text: &str) -> Option<String> {
    (!text.trim().is_empty()).then(|| block("text", [("text", Json::quote(text))]))
}

/// A model gets its own message back block for block, and another model's as plain text and calls.
fn blocks_of(message: &Message, origin: &str, model: &str) -> Vec<String> {
    if message.text.trim().is_empty() && message.tool_calls.is_empty() {
        return Vec::new();
    }
    let is_same_model = message.model.as_deref() == Some(model);
    let layout: Vec<Part> = match &message.carried {
        Some(carried)
            if is_same_model && carried.origin == origin && !carried.layout.is_empty() =>
        {
            carried.layout.clone()
        }
        _ => {
            let calls = (0..message.tool_calls.len()).map(Part::Call);
            [Part::Text(message.text.clone())].into_iter().chain(calls).collect()
        }
    };
    let to_block = |part| match part {
        Part::Text(text) => text_block(&text),
        Part::Thinking { signature, .. } if signature.is_empty() => None,
        Part::Thinking { text, signature } => Some(block(
            "thinking",
            [("thinking", Json::quote(&text)), ("signature", Json::quote(&signature))],
        )),
        Part::Opaque(text) => Some(text),
        Part::Call(position) => message.tool_calls.get(position).map(|call| {
            let id = Json::quote(&sanitize_id(&call.id));
            let name = Json::quote(&sanitize_name(&call.name));
            let input = call.object_arguments().unwrap_or("{}").to_owned();
            block("tool_use", [("id", id), ("name", name), ("input", input)])
        }),
    };
    layout.into_iter().filter_map(to_block).collect()
}

fn result_block(call: &ToolCall, sends_images: bool) -> String {
    let result = render(call, sends_images);
    let images = result.images.iter().map(|(kind, data)| {
        let source =
            block("base64", [("media_type", Json::quote(kind)), ("data", Json::quote(data))]);
        block("image", [("source", source)])
    });
    let content = array(text_block(&result.text).into_iter().chain(images));
    let members = [("tool_use_id", Json::quote(&sanitize_id(&call.id))), ("content", content)];
    block(
        "tool_result",
        members.into_iter().chain(result.is_error.then(|| ("is_error", "true".into()))),
    )
}

#[derive(Default)]
pub struct Stream {
    /// The `index` that each part of the layout came under.
    indexes: Vec<Option<i64>>,
    /// By call index, the `input` in the call's opening block. It is used only if no deltas follow.
    first_inputs: Vec<(usize, String)>,
    finish: Option<Finish>,
}

impl Assembler for Stream {
    fn take(&mut self, event: Json<'_>, message: &mut Message) -> Result<(), String> {
        let [kind, index, delta, error] = event.pick(["type", "index", "delta", "error"]);
        let index = index.and_then(Json::as_i64);
        let delta = delta.unwrap_or(Json::EMPTY_OBJECT);
        if let Some(error) = error.filter(|error| !error.is_null()) {
            return Err(error.to_string());
        }
        match kind.and_then(Json::as_str).as_deref() {
            Some("content_block_start") => self.begin(index, event.get("content_block"), message),
            Some("content_block_delta") => self.extend(index, delta, message),
            Some("message_stop") => self.finish = self.finish.or(Some(Finish::Done)),
            // The whole message, from a server that does not stream.
            Some("message") => {
                for block in event.get("content").map(Json::elements).unwrap_or_default() {
                    self.begin(None, Some(block), message);
                }
            }
            _ => {}
        }
        if let Some(usage) = event.get("usage").or(event.at(&["message", "usage"])) {
            let so_far = message.usage.get_or_insert_default();
            let inputs = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
            so_far.input_tokens =
                so_far.input_tokens.max(inputs.iter().filter_map(|key| tokens(usage, key)).sum());
            so_far.output_tokens = tokens(usage, "output_tokens").unwrap_or(so_far.output_tokens);
        }
        let reason = delta.get("stop_reason").or(event.get("stop_reason"));
        self.finish = match reason.and_then(Json::as_str).as_deref() {
            None => self.finish,
            Some("max_tokens") => Some(Finish::Length),
            Some("model_context_window_exceeded") => {
                return Err("The context window is full.".into());
            }
            Some("refusal") => Some(Finish::Refused),
            Some(_) => Some(Finish::Done),
        };
        Ok(())
    }

    fn finish(&mut self, said_done: bool, message: &mut Message) -> Option<Finish> {
        for (position, input) in self.first_inputs.drain(..) {
            if let Some(call) = message.tool_calls.get_mut(position)
                && call.arguments.is_empty()
            {
                call.arguments = input;
            }
        }
        self.finish.or(said_done.then_some(Finish::Done))
    }
}

impl Stream {
    fn begin(&mut self, index: Option<i64>, block: Option<Json<'_>>, message: &mut Message) {
        let block = block.unwrap_or(Json::EMPTY_OBJECT);
        let text = |key| block.get(key).and_then(Json::as_str).unwrap_or_default().into_owned();
        let part = match &*text("type") {
            "thinking" => Part::Thinking { text: String::new(), signature: String::new() },
            "tool_use" => {
                let position = message.tool_calls.len();
                self.first_inputs
                    .extend(block.get("input").map(|input| (position, input.to_string())));
                message.tool_calls.push(ToolCall {
                    id: text("id"),
                    name: text("name"),
                    ..ToolCall::default()
                });
                Part::Call(position)
            }
            "redacted_thinking" => Part::Opaque(block.to_string()),
            _ => Part::Text(String::new()),
        };
        self.indexes.push(index);
        if let Some(carried) = &mut message.carried {
            carried.layout.push(part);
        }
        self.extend(index, block, message);
    }

    fn extend(&mut self, index: Option<i64>, delta: Json<'_>, message: &mut Message) {
        let [text, thinking, signed, json] = delta
            .pick(["text", "thinking", "signature", "partial_json"])
            .map(|m| m.and_then(Json::as_str).unwrap_or_default());
        let Some(position) =
            self.indexes.iter().rposition(|known| index.is_none() || *known == index)
        else {
            // A compatible server may leave out the start of a block of text.
            self.begin(index, None, message);
            return self.extend(index, delta, message);
        };
        match message.carried.as_mut().and_then(|carried| carried.layout.get_mut(position)) {
            Some(Part::Text(so_far)) => {
                *so_far += &text;
                message.text += &text;
            }
            Some(Part::Thinking { text, signature }) => {
                *text += &thinking;
                *signature += &signed;
                message.reasoning += &thinking;
            }
            Some(Part::Call(call)) => message.tool_calls[*call].arguments += &json,
            Some(Part::Opaque(_)) | None => {}
        }
    }
}
