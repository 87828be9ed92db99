//! A tool's result, as a model is given it.

use staple_protocol::Json;

use crate::ToolCall;
use crate::message::INTERRUPTED;

/// The media types that both APIs accept.
const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];

pub struct Rendered {
    /// Never empty, since some providers refuse an empty result.
    pub text: String,
    /// Each image's media type and base64 data.
    pub images: Vec<(String, String)>,
    pub is_error: bool,
}

pub fn render(call: &ToolCall, sends_images: bool) -> Rendered {
    let result = call.result.as_deref().and_then(|text| Json::parse(text.as_bytes()));
    let content = result.and_then(|result| result.get("content"));
    let mut lines = Vec::new();
    let mut images = Vec::new();
    for block in content.map(Json::elements).unwrap_or_default() {
        let inner = block.get("resource").unwrap_or(block);
        let [text, data, blob, kind, uri] =
            inner.pick(["text", "data", "blob", "mimeType", "uri"]).map(|m| m?.as_str());
        let kind = kind.unwrap_or_default();
        match (text, data.or(blob), uri) {
            (Some(text), ..) => lines.push(text.into_owned()),
            (_, Some(data), _) if sends_images && IMAGE_TYPES.contains(&&*kind) => {
                images.push((kind.into(), data.into()))
            }
            (_, Some(_), _) => lines
                .push(format!("[The result has {kind} content, which cannot be shown to you.]")),
            (.., Some(uri)) => lines.push(format!("[A link to the resource {uri}]")),
            _ => lines.push(block.to_string()),
        }
    }
    lines.retain(|line| !line.trim().is_empty());
    if lines.is_empty() {
        lines.extend(
            result.and_then(|result| result.get("structuredContent")).map(|json| json.to_string()),
        );
    }
    let is_error = call.error.is_some() || result.is_none();
    let text = match lines.join("\n") {
        text if !text.is_empty() => text,
        _ if is_error => call.error.as_deref().unwrap_or(INTERRUPTED).into(),
        _ if images.is_empty() => "The tool returned nothing.".into(),
        _ => "The tool returned an image.".into(),
    };
    Rendered { text, images, is_error }
}
