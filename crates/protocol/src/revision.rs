//! What differs between MCP's revisions.
//!
//! Legacy revisions (to 2025-11-25) open with `initialize`. Modern ones (from 2026-07-28) have no
//! handshake, and repeat what it said in each request's `_meta`.

use std::borrow::Cow;

use crate::Json;

/// The newest revision that opens with `initialize`.
pub const LATEST_LEGACY: &str = "2025-11-25";

pub const META_VERSION: &str = "io.modelcontextprotocol/protocolVersion";
pub const META_CLIENT_INFO: &str = "io.modelcontextprotocol/clientInfo";
pub const META_CLIENT_CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";
pub const META_SUBSCRIPTION: &str = "io.modelcontextprotocol/subscriptionId";

pub const SESSION_HEADER: &str = "mcp-session-id";
pub const VERSION_HEADER: &str = "mcp-protocol-version";
pub const RESUME_HEADER: &str = "last-event-id";

/// The revision that a modern request declares. A legacy request declares none.
pub fn modern_version(params: Json<'_>) -> Option<Cow<'_, str>> {
    params.at(&["_meta", META_VERSION])?.as_str()
}

/// The capability that a server advertises when it has `method`.
pub fn capability_for(method: &str) -> Option<&'static str> {
    match method {
        "tools/list" | "tools/call" => Some("tools"),
        "prompts/list" | "prompts/get" => Some("prompts"),
        "resources/list" | "resources/read" => Some("resources"),
        "logging/setLevel" => Some("logging"),
        "completion/complete" => Some("completions"),
        _ => None,
    }
}

/// How far a result took its request.
#[derive(Debug)]
pub enum Progress<'a> {
    Complete {
        is_error: bool,
    },
    /// The client is to repeat the request with answers, and with this state.
    InputRequired {
        state: Option<Json<'a>>,
    },
    /// The work goes on as the task with this id.
    Task {
        id: Cow<'a, str>,
    },
}

impl<'a> Progress<'a> {
    pub fn of(result: Json<'a>) -> Self {
        let [kind, is_error, state, task_id, task] =
            result.pick(["resultType", "isError", "requestState", "taskId", "task"]);
        let task_id = match kind.and_then(Json::as_str).as_deref() {
            Some("input_required") => return Self::InputRequired { state },
            Some("task") => task_id,
            _ => task.and_then(|task| task.get("taskId")),
        };
        match task_id.and_then(Json::as_str) {
            Some(id) => Self::Task { id },
            None => Self::Complete { is_error: is_error.is_some_and(Json::is_true) },
        }
    }
}
