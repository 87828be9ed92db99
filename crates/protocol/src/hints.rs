//! What a tool's `annotations` say of it.

use crate::Json;

/// A tool that gives no hint is not taken for destructive, and one that only reads cannot be.
pub fn is_destructive(annotations: Json<'_>) -> bool {
    let says = |hint| annotations.get(hint).is_some_and(Json::is_true);
    says("destructiveHint") && !says("readOnlyHint")
}

pub fn is_read_only(tool: Json<'_>) -> bool {
    tool.at(&["annotations", "readOnlyHint"]).is_some_and(Json::is_true)
}
