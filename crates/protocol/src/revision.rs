//! What differs between MCP's revisions.
//!
//! Legacy revisions (to 2025-11-25) open with `initialize`. Modern ones (from 2026-07-28) have no
//! handshake, and repeat what it said in each request's `_meta`.

use std::borrow::Cow;
use std::fmt;

use crate::Json;

/// The revisions that Staple knows, the oldest first. The edge forwards any other just as well.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Revision {
    November2024,
    March2025,
    June2025,
    November2025,
    July2026,
}

impl Revision {
    pub const ALL: [Self; 5] =
        [Self::November2024, Self::March2025, Self::June2025, Self::November2025, Self::July2026];
    /// The newest revision that opens with `initialize`.
    pub const LATEST_LEGACY: Self = Self::November2025;

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|revision| revision.name() == name)
    }

    pub const fn name(self) -> &'static str {
        match self {
            Self::November2024 => "2024-11-05",
            Self::March2025 => "2025-03-26",
            Self::June2025 => "2025-06-18",
            Self::November2025 => "2025-11-25",
            Self::July2026 => "2026-07-28",
        }
    }

    pub fn is_modern(self) -> bool {
        self > Self::LATEST_LEGACY
    }
}

impl fmt::Display for Revision {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

pub const META_SERVER_INFO: &str = "io.modelcontextprotocol/serverInfo";
pub const META_VERSION: &str = "io.modelcontextprotocol/protocolVersion";
pub const META_CLIENT_INFO: &str = "io.modelcontextprotocol/clientInfo";
pub const META_CLIENT_CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";
pub const META_LOG_LEVEL: &str = "io.modelcontextprotocol/logLevel";
pub const META_RELATED_TASK: &str = "io.modelcontextprotocol/related-task";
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

/// What a server says of itself in the result of `initialize` or `server/discover`.
pub fn server_info(result: Json<'_>) -> Option<Json<'_>> {
    result.get("serverInfo").or_else(|| result.at(&["_meta", "io.modelcontextprotocol/serverInfo"]))
}
