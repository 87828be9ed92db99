//! A call's arguments and its result in a few words, for a row that is closed.
//!
//! Each function takes the start of a message, since a whole one may be very large.

use memchr::memmem;
use staple_protocol::{Json, Payload};

use crate::excerpt;

const MAX_CHARS: usize = 120;
const MAX_VALUE_CHARS: usize = 48;

/// Such as `city="Oslo" days=3`, after the prompt's name or the resource's URI if there is one.
pub fn arguments(start: &[u8], part: u32) -> Option<String> {
    let payload = Payload::parse(start);
    let Some(request) = payload.messages().get(part as usize) else {
        return after_key(start, "arguments").map(|text| one_line(&text));
    };
    let [name, uri, arguments] = request.params().pick(["name", "uri", "arguments"]);
    let item = uri.or(name).filter(|_| request.method() != Some("tools/call"));
    let members = arguments.map(Json::members).unwrap_or_default();
    let pairs = members.iter().map(|(name, value)| format!("{name}={}", shown(*value)));
    let words: Vec<_> =
        item.and_then(Json::as_str).map(Into::into).into_iter().chain(pairs).collect();
    Some(one_line(&words.join(" "))).filter(|brief| !brief.is_empty())
}

/// The first text of a tool's, a resource's or a prompt's result, or else what kind of thing it is.
pub fn result(start: &[u8]) -> Option<String> {
    let Payload::Single(answer) = Payload::parse(start) else {
        return after_key(start, "text").and_then(|text| start_of_string(&text));
    };
    let keys = ["content", "contents", "messages", "structuredContent"];
    let [content, contents, messages, structured] = answer.result()?.pick(keys);
    let items = content.or(contents).or(messages).map(Json::elements).unwrap_or_default();
    let mut blocks = items.iter().map(|item| item.get("content").unwrap_or(*item));
    let text = blocks.clone().find_map(|block| block.get("text")?.as_str());
    let text = text.or_else(|| structured.map(|value| value.text().into()));
    match text {
        Some(text) => Some(one_line(&text)).filter(|brief| !brief.is_empty()),
        None => {
            let [media, kind] = blocks.next()?.pick(["mimeType", "type"]);
            Some(format!("[{}]", one_line(&media.or(kind)?.as_str()?)))
        }
    }
}

fn shown(value: Json<'_>) -> String {
    match value.as_str() {
        Some(text) => format!("\"{}\"", excerpt(&text, MAX_VALUE_CHARS)),
        None => excerpt(value.text(), MAX_VALUE_CHARS),
    }
}

fn one_line(text: &str) -> String {
    let words: Vec<_> = text.split_whitespace().take(MAX_CHARS).collect();
    excerpt(&words.join(" "), MAX_CHARS)
}

/// The text that follows a key, in JSON that has been cut off.
fn after_key(start: &[u8], key: &str) -> Option<String> {
    let key = format!("\"{key}\":");
    let rest = &start[memmem::find(start, key.as_bytes())? + key.len()..];
    Some(String::from_utf8_lossy(rest.trim_ascii_start()).into())
}

/// The value of the JSON string that a text begins with, though its end may be missing.
fn start_of_string(text: &str) -> Option<String> {
    let read =
        |text: &str| serde_json::Deserializer::from_str(text).into_iter::<String>().next()?.ok();
    // The cut may fall inside an escape, of which a surrogate pair is the longest.
    let mut ends = text.char_indices().rev().take(13).map(|(end, _)| end);
    ends.find_map(|end| read(&format!("{}\"", &text[..end]))).map(|value| one_line(&value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_name_what_was_asked_for() {
        for (method, params, expected) in [
            (
                "tools/call",
                r#"{"name":"a","arguments":{"q":"\u041f","n":1.0}}"#,
                Some(r#"q="П" n=1.0"#),
            ),
            ("tools/call", r#"{"name":"a"}"#, None),
            ("prompts/get", r#"{"name":"greet","arguments":{"to":"x"}}"#, Some(r#"greet to="x""#)),
            ("resources/read", r#"{"uri":"notes://1"}"#, Some("notes://1")),
        ] {
            let request = staple_protocol::request(1, method, Some(params));
            assert_eq!(arguments(request.as_bytes(), 0).as_deref(), expected);
        }
    }

    #[test]
    fn a_result_begins_with_its_first_text_wherever_it_is_cut() {
        for (whole, expected) in [
            (r#"{"content":[{"type":"image"},{"type":"text","text":"a\n  b"}]}"#, "a b"),
            (r#"{"content":[{"type":"image","mimeType":"image/png"}]}"#, "[image/png]"),
            (
                r#"{"content":[],"structuredContent":{"n":9007199254740993}}"#,
                r#"{"n":9007199254740993}"#,
            ),
            (r#"{"messages":[{"role":"user","content":{"type":"text","text":"hi"}}]}"#, "hi"),
        ] {
            assert_eq!(
                result(staple_protocol::result_reply(1, whole).as_bytes()).unwrap(),
                expected
            );
        }
        let long = format!(r#"{{"result":{{"content":[{{"text":"{}"#, r"\ud83d\ude00".repeat(200));
        for cut in 0..12 {
            assert!(result(&long.as_bytes()[..long.len() - cut]).unwrap().starts_with("😀😀"));
        }
    }
}
