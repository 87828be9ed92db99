//! Chat Completions, as OpenAI defines it and as the many compatible servers really send it.

use staple_protocol::Json;

use super::results::shown;
use super::{Ask, Assembler, LAST_ROUND, array, object, tokens};
use crate::names::{legal, legal_id};
use crate::{Finish, Message, Role, ToolCall, Usage};

const THINK: (&str, &str) = ("<think>", "</think>");

pub fn request(ask: &Ask<'_>, origin: &str) -> String {
    let plain = |role: &str, text: &str| {
        object([("role", Json::quote(role)), ("content", Json::quote(text))])
    };
    let mut messages = Vec::from_iter(ask.settings.system().map(|text| plain("system", text)));
    let mut said = Vec::new();
    for message in ask.history {
        match message.role {
            // Many chat templates insist that roles take turns, so two in a row go as one.
            Role::User => said.push(message.text.as_str()),
            Role::Assistant if message.text.trim().is_empty() && message.tool_calls.is_empty() => {}
            Role::Assistant => {
                messages.extend(
                    (!said.is_empty())
                        .then(|| plain("user", &std::mem::take(&mut said).join("\n\n"))),
                );
                messages.extend(round(message, origin, ask.sends_images));
            }
        }
    }
    said.extend(ask.is_last.then_some(LAST_ROUND));
    messages.extend((!said.is_empty()).then(|| plain("user", &said.join("\n\n"))));

    let tools = ask.tools.iter().map(|tool| {
        let (name, description) = (Json::quote(&tool.name), Json::quote(&tool.description()));
        let function = object([
            ("name", name),
            ("description", description),
            ("parameters", tool.schema().into()),
        ]);
        object([("type", Json::quote("function")), ("function", function)])
    });
    // OpenAI's newer models refuse the old name, and many others do not know the new one.
    let limit =
        if origin == "https://api.openai.com" { "max_completion_tokens" } else { "max_tokens" };
    let members = [
        ("model", Some(Json::quote(&ask.settings.model))),
        ("messages", Some(array(messages))),
        ("tools", (!ask.tools.is_empty()).then(|| array(tools))),
        ("tool_choice", (ask.is_last && !ask.tools.is_empty()).then(|| Json::quote("none"))),
        (limit, ask.settings.max_tokens.map(|most| most.to_string())),
        ("stream", Some("true".into())),
        ("stream_options", Some(r#"{"include_usage":true}"#.into())),
    ];
    object(members.into_iter().filter_map(|(key, value)| Some((key, value?))))
}

/// The model's message, a tool message for each of its calls, and then any images.
fn round(message: &Message, origin: &str, sends_images: bool) -> Vec<String> {
    let carried = message.carried.as_ref().filter(|carried| carried.origin == origin);
    let id = |call: &ToolCall| {
        Json::quote(&if carried.is_some() { call.id.clone() } else { legal_id(&call.id) })
    };
    let calls = message.tool_calls.iter().map(|call| {
        // Some servers parse the history's arguments, and would fail for ever on a broken one.
        let arguments = Json::quote(call.object().unwrap_or("{}"));
        let function =
            object([("name", Json::quote(&legal(&call.name))), ("arguments", arguments)]);
        let own = [("id", id(call)), ("type", Json::quote("function")), ("function", function)];
        let extras = call.extras.iter().filter(|_| carried.is_some());
        object(own.into_iter().chain(extras.map(|(key, value)| (key.as_str(), value.clone()))))
    });
    let content = if message.text.is_empty() { "null".into() } else { Json::quote(&message.text) };
    let mut members = vec![("role", Json::quote("assistant")), ("content", content)];
    members.extend((!message.tool_calls.is_empty()).then(|| ("tool_calls", array(calls))));
    members.extend(
        carried
            .iter()
            .flat_map(|carried| &carried.members)
            .map(|(key, value)| (key.as_str(), value.clone())),
    );

    let (mut messages, mut pictures) = (vec![object(members)], Vec::new());
    for call in &message.tool_calls {
        let result = shown(call, sends_images);
        let text = if result.is_error { format!("Error: {}", result.text) } else { result.text };
        messages.push(object([
            ("role", Json::quote("tool")),
            ("tool_call_id", id(call)),
            ("content", Json::quote(&text)),
        ]));
        for (kind, data) in result.images {
            let label = Json::quote(&format!("An image that {} returned:", call.name));
            pictures.push(object([("type", Json::quote("text")), ("text", label)]));
            let url = object([("url", Json::quote(&format!("data:{kind};base64,{data}")))]);
            pictures.push(object([("type", Json::quote("image_url")), ("image_url", url)]));
        }
    }
    // A tool message holds only text.
    messages.extend(
        (!pictures.is_empty())
            .then(|| object([("role", Json::quote("user")), ("content", array(pictures))])),
    );
    messages
}

#[derive(Default)]
pub struct Stream {
    /// The `index` that each of the message's calls came under.
    indexes: Vec<Option<i64>>,
    finish: Option<Finish>,
    refuses: bool,
    thinking: Thinking,
    /// It came as `reasoning_content`, whose providers want it back beside tool calls.
    returns_reasoning: bool,
    details: Vec<String>,
}

impl Assembler for Stream {
    fn take(&mut self, event: Json<'_>, message: &mut Message) -> Result<(), String> {
        let [error, usage, choices] =
            event.pick(["error", "usage", "choices"]).map(|m| m.filter(|m| !m.is_null()));
        let choice =
            choices.and_then(|all| all.elements().first().copied()).unwrap_or(Json::EMPTY_OBJECT);
        if let Some(error) = error.or(choice.get("error").filter(|error| !error.is_null())) {
            return Err(error.to_string());
        }
        if let Some((input, output)) =
            usage.and_then(|u| tokens(u, "prompt_tokens").zip(tokens(u, "completion_tokens")))
        {
            message.usage = Some(Usage { input_tokens: input, output_tokens: output });
        }
        let [delta, whole, reason] = choice.pick(["delta", "message", "finish_reason"]);
        for (key, value) in delta.or(whole).map(Json::members).unwrap_or_default() {
            self.take_member(&key, value, message);
        }
        self.finish = match reason.and_then(Json::as_str).as_deref() {
            None | Some("") if whole.is_none() => self.finish,
            Some("length" | "max_tokens") => Some(Finish::Length),
            Some("content_filter") => Some(Finish::Refused),
            Some("error") => return Err(String::new()),
            _ => Some(Finish::Done),
        };
        Ok(())
    }

    fn finish(&mut self, said_done: bool, message: &mut Message) -> Option<Finish> {
        self.thinking.flush(message);
        let reasoning = self.returns_reasoning && !message.tool_calls.is_empty();
        let members = [
            reasoning.then(|| ("reasoning_content".into(), Json::quote(&message.reasoning))),
            (!self.details.is_empty())
                .then(|| ("reasoning_details".into(), array(std::mem::take(&mut self.details)))),
        ];
        message.carried.as_mut()?.members.extend(members.into_iter().flatten());
        let finish = self.finish.or(said_done.then_some(Finish::Done))?;
        Some(if self.refuses { Finish::Refused } else { finish })
    }
}

impl Stream {
    fn take_member(&mut self, key: &str, value: Json<'_>, message: &mut Message) {
        let text = value.as_str().unwrap_or_default();
        match key {
            _ if value.is_null() => {}
            "content" if value.is_array() => {
                let parts =
                    value.elements().into_iter().filter_map(|part| part.get("text")?.as_str());
                parts.for_each(|part| self.thinking.push(&part, message));
            }
            "content" => self.thinking.push(&text, message),
            "refusal" => {
                (self.refuses, message.text) =
                    (!text.is_empty() || self.refuses, message.text.clone() + &text)
            }
            "reasoning_content" => {
                self.returns_reasoning = true;
                message.reasoning += &text;
            }
            // Some send the same words under both names.
            "reasoning" if !self.returns_reasoning => message.reasoning += &text,
            "reasoning_details" => {
                value.elements().into_iter().for_each(|detail| self.take_detail(detail))
            }
            "extra_content" => {
                let members = message.carried.iter_mut().map(|carried| &mut carried.members);
                members.for_each(|members| set(members, key, value));
            }
            "tool_calls" => {
                value.elements().into_iter().for_each(|piece| self.take_call(piece, message))
            }
            _ => {}
        }
    }

    /// OpenRouter streams one block of reasoning as many, and wants it back as one.
    fn take_detail(&mut self, detail: Json<'_>) {
        let last = self.details.last().and_then(|last| Json::parse(last.as_bytes()));
        let is_text = detail.get("type").is_some_and(|kind| kind.text() == "\"reasoning.text\"");
        let Some(last) = last.filter(|last| {
            is_text && last.pick(["type", "index"]) == detail.pick(["type", "index"])
        }) else {
            return self.details.push(detail.to_string());
        };
        let text = |block: Json<'_>| {
            block.get("text").and_then(Json::as_str).unwrap_or_default().into_owned()
        };
        let mut joined = last.with(&["text"], &Json::quote(&(text(last) + &text(detail))));
        if let Some(signature) =
            detail.get("signature").filter(|signature| signature.text().len() > 4)
        {
            joined = Json::parse(joined.as_bytes())
                .unwrap_or(last)
                .with(&["signature"], signature.text());
        }
        self.details.pop();
        self.details.push(joined);
    }

    fn take_call(&mut self, piece: Json<'_>, message: &mut Message) {
        let [index, id, function] = piece.pick(["index", "id", "function"]);
        let [name, arguments] = function.unwrap_or(Json::EMPTY_OBJECT).pick(["name", "arguments"]);
        let filled = |value: Option<Json<'_>>| {
            Some(value?.as_str()?.into_owned()).filter(|text| !text.is_empty())
        };
        let (index, id, name) = (index.and_then(Json::as_i64), filled(id), filled(name));
        // Ollama has sent the arguments as an object, and not as its text.
        let arguments = arguments
            .filter(|a| !a.is_null())
            .map(|a| a.as_str().map_or(a.to_string(), Into::into));

        let calls = &mut message.tool_calls;
        let fits = |place: &usize| {
            (index.is_none() || self.indexes[*place] == index)
                && id
                    .as_ref()
                    .is_none_or(|id| calls[*place].id.is_empty() || calls[*place].id == *id)
        };
        // With the same index and the same id or none, only a name after whole arguments tells a
        // new call.
        let begins_anew = |call: &ToolCall| {
            let is_whole = Json::parse(call.arguments.as_bytes()).is_some();
            let has_more = arguments.as_deref().is_some_and(|text| !text.trim().is_empty());
            name.as_ref().is_some_and(|name| {
                !call.name.is_empty() && *name != call.name
                    || is_whole && (has_more || id.is_none() && index.is_none())
            })
        };
        let known = (0..calls.len()).rfind(fits);
        // Some say a finished call again at the end, which must not run it twice.
        let repeats = |call: &ToolCall| {
            id.as_ref() == Some(&call.id)
                && name.as_ref() == Some(&call.name)
                && arguments.as_ref() == Some(&call.arguments)
                && Json::parse(call.arguments.as_bytes()).is_some()
        };
        if known.is_some_and(|place| repeats(&calls[place])) {
            return;
        }
        let known = known.filter(|place| !begins_anew(&calls[*place]));
        let call = match known {
            Some(place) => &mut calls[place],
            None => {
                self.indexes.push(index);
                calls.push_mut(ToolCall::default())
            }
        };
        (call.id, call.name) = (id.unwrap_or(call.id.clone()), name.unwrap_or(call.name.clone()));
        call.arguments += arguments.as_deref().unwrap_or_default();
        for (key, value) in piece.members() {
            if !matches!(&*key, "index" | "id" | "type" | "function") && !value.is_null() {
                set(&mut call.extras, &key, value);
            }
        }
    }
}

fn set(members: &mut Vec<(String, String)>, key: &str, value: Json<'_>) {
    members.retain(|(known, _)| known != key);
    members.push((key.into(), value.to_string()));
}

/// Tells apart reasoning that a model puts in `<think>` tags at the start of its text.
#[derive(Default)]
struct Thinking {
    /// What may turn out to be the start of a tag.
    held: String,
    is_inside: bool,
    is_past: bool,
}

impl Thinking {
    fn push(&mut self, text: &str, message: &mut Message) {
        let (opening, closing) = THINK;
        self.held += text;
        if !self.is_past && !self.is_inside {
            match self.held.trim_start().strip_prefix(opening) {
                Some(rest) => (self.held, self.is_inside) = (rest.into(), true),
                None if opening.starts_with(self.held.trim_start()) => return,
                None => self.is_past = true,
            }
        }
        if self.is_inside {
            if let Some((thought, rest)) = self.held.split_once(closing) {
                message.reasoning += thought;
                (self.held, self.is_inside, self.is_past) = (rest.trim_start().into(), false, true);
            } else {
                let tail = self.held.rfind('<').filter(|at| closing.starts_with(&self.held[*at..]));
                return message
                    .reasoning
                    .extend(self.held.drain(..tail.unwrap_or(self.held.len())));
            }
        }
        if message.text.is_empty() && !message.reasoning.is_empty() {
            self.held = self.held.trim_start().into();
        }
        self.flush(message);
    }

    fn flush(&mut self, message: &mut Message) {
        if self.is_inside { &mut message.reasoning } else { &mut message.text }
            .extend(self.held.drain(..));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn think_tags_are_found_wherever_the_chunks_end() {
        let whole = " <think>a < b</think>So <think>.";
        for size in 1..whole.len() {
            let (mut thinking, mut message) = (Thinking::default(), Message::default());
            for chunk in whole.as_bytes().chunks(size) {
                thinking.push(str::from_utf8(chunk).unwrap(), &mut message);
            }
            thinking.flush(&mut message);
            assert_eq!((&*message.reasoning, &*message.text), ("a < b", "So <think>."), "{size}");
        }
    }
}
