//! Results that clients reject, or cut.

use staple_protocol::revision::Revision;
use staple_protocol::shape::{self, Mismatch};
use staple_protocol::{Json, JsonPath};

use crate::{Blame, Note};

/// At about four bytes to a token, this is where Claude Code stops passing a result on.
const LARGE_RESULT_BYTES: usize = 100_000;

pub fn invalid(method: &str, result: Json<'_>, is_modern: bool) -> Option<Note> {
    let revision = if is_modern { Revision::July2026 } else { Revision::LATEST_LEGACY };
    let Mismatch { steps, why, .. } =
        shape::of_result(method, result, revision).into_iter().next()?;
    let path = JsonPath::of(&steps);
    let message = format!("The result is not valid MCP for {method}: {path} {why}.");
    let fix = "Clients built on the official SDKs reject the whole answer, so correct that part.";
    Some(Note::new("invalid_result", Blame::Server, message).at(&path).fix(fix))
}

pub fn not_json_rpc() -> Note {
    let message = "The answer lacks \"jsonrpc\":\"2.0\", so clients discard it.";
    Note::new("invalid_result", Blame::Server, message).fix("Put that member in every message.")
}

/// A tool's result that would fill much of a model's context. Images and audio do not count.
pub fn too_large(result: Json<'_>) -> Option<Note> {
    if result.text().len() < LARGE_RESULT_BYTES {
        return None;
    }
    let blocks = result.get("content").map(Json::elements).unwrap_or_default();
    let media =
        blocks.into_iter().filter_map(|block| block.get("data")).map(|data| data.text().len());
    let bytes = result.text().len() - media.sum::<usize>();
    if bytes < LARGE_RESULT_BYTES {
        return None;
    }
    let message = format!(
        "The result is {} kB, roughly {},000 tokens. Clients cut or refuse results of this size.",
        bytes / 1000,
        bytes / 4000
    );
    let fix = "Return a page or a summary, or a link to a resource.";
    Some(Note::new("large_result", Blame::Server, message).fix(fix))
}
