//! The messages that set an MCP session up, kept to be repeated to a restarted process.

use staple_protocol::{Json, Message};

/// The id of each repeated request. Its answer goes to no client.
pub const REPEATED_ID: &str = "\"staple-restart\"";

const MAX_SETTINGS: usize = 256;

/// Each message is kept as a line for the process's stdin.
#[derive(Clone, Default)]
pub struct Opening {
    pub initialize: Option<String>,
    /// Pairs of subject and line. A later line on the same subject replaces an earlier one.
    settings: Vec<(String, String)>,
}

impl Opening {
    pub fn note(&mut self, message: &Message<'_>) {
        let line = || {
            let id = Vec::from_iter(message.id.map(|id| (id, REPEATED_ID)));
            super::router::one_line(message.json.replacing(id)) + "\n"
        };
        let subject = match message.method() {
            Some("initialize") => return self.initialize = Some(line()),
            Some(method @ ("notifications/initialized" | "logging/setLevel")) => method,
            Some("resources/subscribe" | "resources/unsubscribe") => {
                message.params().get("uri").map_or("", Json::text)
            }
            _ => return,
        };
        self.settings.retain(|(known, _)| known != subject);
        if message.method() != Some("resources/unsubscribe") && self.settings.len() < MAX_SETTINGS {
            self.settings.push((subject.into(), line()));
        }
    }

    /// What follows once `initialize` has been answered.
    pub fn rest(&self) -> String {
        let numbered = |(number, (_, line)): (usize, &(String, String))| {
            line.replacen(REPEATED_ID, &format!("\"staple-restart-{number}\""), 1)
        };
        self.settings.iter().enumerate().map(numbered).collect()
    }
}

pub fn answers_a_repeat(message: &Message<'_>) -> bool {
    let start = REPEATED_ID.trim_end_matches('"');
    message.is_response() && message.id.is_some_and(|id| id.text().starts_with(start))
}
