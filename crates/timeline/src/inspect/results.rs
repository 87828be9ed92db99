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
    Some(
        Note::new("invalid_result", Blame::Server, message).at(&path).fix(
            "Clients built on the official SDKs reject the whole answer, so correct that part.",
        ),
    )
}

pub fn not_json_rpc() -> Note {
    Note::new(
        "invalid_result",
        Blame::Server,
        "The answer lacks \"jsonrpc\":\"2.0\", so clients discard it.",
    )
    .fix("Put that member in every message.")
}

/// A tool's result that would fill much of a model's context. Images and audio are not text to it.
pub fn too_large(result: Json<'_>) -> Option<Note> {
    if result.text().len() < LARGE_RESULT_BYTES {
        return None;
    }
    let blocks = result.get("content").map(Json::elements).unwrap_or_default();
    let media =
        blocks.into_iter().filter_map(|block| block.get("data")).map(|data| data.text().len());
    let bytes = Some(result.text().len() - media.sum::<usize>())
        .filter(|bytes| *bytes >= LARGE_RESULT_BYTES)?;
    let message = format!(
        "The result is {} kB, roughly {},000 tokens. Clients cut or refuse results of this size.",
        bytes / 1000,
        bytes / 4000
    );
    Some(
        Note::new("large_result", Blame::Server, message)
            .fix("Return a page or a summary, or a link to a resource."),
    )
}
