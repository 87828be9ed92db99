//! What Staple noticed about an attempt, whose fault it is, and what to do about it.

use serde::{Deserialize, Serialize};
use staple_protocol::JsonPath;
use utoipa::ToSchema;

use crate::{Exit, Fault, FaultCode, OtherCaller, Reason, excerpt};

const STDERR_FOLLOWS: &str = " The last of its stderr:\n";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Note {
    /// A stable name for the kind of note.
    pub code: String,
    pub blame: Blame,
    pub message: String,
    #[schema(required)]
    pub fix: Option<String>,
    /// The place in the arguments or the result that it is about, such as `$.items[0]`.
    #[schema(required)]
    pub path: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Blame {
    Agent,
    Client,
    Server,
    Network,
    Staple,
}

/// Room for the last of a child's stderr, which is the longest thing that a note quotes.
const MAX_MESSAGE_CHARS: usize = 5_000;

impl Note {
    // The codes that other crates act on.
    pub const INVALID_ARGUMENTS: &str = "invalid_arguments";
    pub const INVALID_OUTPUT: &str = "invalid_output";
    pub const SERVER_EXITED: &str = "server_exited";
    pub const SERVER_UNREACHABLE: &str = "server_unreachable";
    pub const START_FAILED: &str = "start_failed";
    pub const TUNNEL_DOWN: &str = "tunnel_down";
    pub const UNKNOWN_TOOL: &str = "unknown_tool";

    pub(crate) fn new(code: &str, blame: Blame, message: impl Into<String>) -> Self {
        let message = excerpt(&message.into(), MAX_MESSAGE_CHARS);
        Self { code: code.into(), blame, message, fix: None, path: None }
    }

    pub(crate) fn at(self, path: &JsonPath) -> Self {
        Self { path: Some(excerpt(&path.to_string(), 200)), ..self }
    }

    pub(crate) fn fix(self, fix: impl Into<String>) -> Self {
        Self { fix: Some(fix.into()), ..self }
    }

    pub(crate) fn for_fault(fault: &Fault) -> Self {
        let note = |code: &str, blame| Self::new(code, blame, &fault.message);
        match fault.code {
            FaultCode::Unreachable => note(Self::SERVER_UNREACHABLE, Blame::Network)
                .fix("Start your server, or check the address that Staple was given."),
            FaultCode::ConnectionLost => note("connection_lost", Blame::Server)
                .fix("Look in your server's output for a crash or a restart."),
            FaultCode::StartFailed => note(Self::START_FAILED, Blame::Server)
                .fix("Check that the command runs in that folder."),
            FaultCode::ServerExited => note(Self::SERVER_EXITED, Blame::Server),
            FaultCode::TooManyChildren => note("too_many_children", Blame::Staple)
                .fix("Raise the limit with STAPLE_MAX_CHILDREN."),
            FaultCode::TunnelDown => note(Self::TUNNEL_DOWN, Blame::Network)
                .fix("Check that `staple up --relay` is running, and that its machine is online."),
            FaultCode::RateLimited => note("rate_limited", Blame::Staple)
                .fix("Have the agent slow down, or ask the relay's operator to raise the limit."),
            FaultCode::ClientClosed => note("client_closed", Blame::Client),
            FaultCode::PathRefused => note("path_refused", Blame::Client)
                .fix("If that is not the path you meant, check the URL in the client."),
            FaultCode::HostRefused => note("host_refused", Blame::Client)
                .fix("If a tunnel is in front of Staple, declare it with --external-url."),
            FaultCode::OriginRefused => note("origin_refused", Blame::Client),
            FaultCode::TokenRefused => note("agent_token_refused", Blame::Client)
                .fix("Have the client send the value of --agent-token as a bearer token."),
            FaultCode::UrlRefused => note("url_refused", Blame::Server)
                .fix("Have your server's OAuth metadata name a public https URL."),
            FaultCode::SignInStopped => note("sign_in_stopped", Blame::Server),
            FaultCode::Disabled => note("disabled", Blame::Staple)
                .fix("Enable it on the MCPs page, or with `staple mcps set SLUG --enable`."),
            FaultCode::ToolFiltered => note("tool_filtered", Blame::Staple)
                .fix("If the tool should run, allow it in this MCP's tool filter."),
            FaultCode::FilterUnclear => note("filter_unclear", Blame::Client).fix(
                "Send plain JSON-RPC, or take the tool filter off to see what your server does.",
            ),
            FaultCode::Undecodable => note("undecodable", Blame::Server)
                .fix("Make Content-Encoding name the coding that the body is really in."),
            FaultCode::Unknown(name) => note(name.as_str(), Blame::Staple),
            FaultCode::EndedAbruptly => note("ended_abruptly", Blame::Staple),
        }
    }

    /// Why a tool call is red although the error that it got is part of the protocol.
    pub(crate) fn for_tool_call(reason: Reason) -> Option<Self> {
        let (code, blame, message) = match reason {
            Reason::SignIn => (
                "sign_in_needed",
                Blame::Client,
                "The tool did not run: your server wants the client to sign in first.",
            ),
            Reason::SessionGone => (
                "mcp_session_gone",
                Blame::Server,
                "The tool did not run: your server no longer knows this MCP session, as happens \
                 after a restart. The client has to initialize again.",
            ),
            Reason::OtherVersion => (
                "unsupported_version",
                Blame::Client,
                "The tool did not run: your server does not speak this protocol version.",
            ),
            Reason::VisitUrl => (
                "url_visit_needed",
                Blame::Client,
                "The tool did not run: the user has to visit a URL first.",
            ),
            _ => return None,
        };
        Some(Self::new(code, blame, message))
    }

    pub fn exited(exit: Exit, stderr: &[u8]) -> Self {
        if exit.restarted {
            return Self::restarted();
        }
        if exit.expected {
            let message =
                "The client stopped your server, or ended its MCP session, before the answer.";
            return Self::new("client_closed", Blame::Client, message);
        }
        let mut message = format!("Your server {}.", exit.sentence());
        let stderr = String::from_utf8_lossy(stderr);
        if !stderr.trim().is_empty() {
            message += &format!("{STDERR_FOLLOWS}{}", stderr.trim_end());
        }
        Self::new(Self::SERVER_EXITED, Blame::Server, message)
    }

    /// A message without the stderr that [`Self::exited`] puts at its end.
    pub fn without_stderr(message: &str) -> &str {
        message.split_once(STDERR_FOLLOWS).map_or(message, |(cause, _)| cause)
    }

    pub(crate) fn restarted() -> Self {
        let message = "Staple restarted your server after a save, before the answer.";
        Self::new("restarted", Blame::Staple, message)
    }

    pub(crate) fn session_ended_by_restart() -> Self {
        let message = "Staple restarted your server after a save, which ended this MCP session. \
                       The client has to initialize again.";
        Self::new("restarted", Blame::Staple, message)
    }

    /// Whether it is a remark that a row can have however it ends.
    pub(crate) fn is_aside(&self) -> bool {
        let asides = [
            Self::INVALID_ARGUMENTS,
            Self::UNKNOWN_TOOL,
            "changed_by_rule",
            "header_mismatch",
            "large_result",
            "no_credentials",
            "other_caller",
            "secret_in_result",
            "tools_changed",
            "unsafe_integer",
        ];
        asides.contains(&self.code.as_str())
    }

    pub(crate) fn wrong_path() -> Self {
        Self::new("wrong_path", Blame::Client, "Your server has no MCP endpoint at this path.")
            .fix("Give `staple up` the full URL of the endpoint, such as localhost:3000/mcp.")
    }

    pub(crate) fn stray_output() -> Self {
        let message = "On stdio, standard output is for MCP messages only. Some clients \
                       disconnect over anything else.";
        Self::new("stray_stdout", Blame::Server, message).fix("Write logs to stderr.")
    }

    pub(crate) fn no_answer(message: &str) -> Self {
        Self::new("no_answer", Blame::Server, message)
    }

    pub(crate) fn wrong_id(sent: &str, given: &str, blame: Blame) -> Self {
        let (sent, given) = (excerpt(sent, 80), excerpt(given, 80));
        let message = format!(
            "The request has the id {sent}, but what came back has {given}, so it answers nothing."
        );
        Self::new("wrong_id", blame, message)
            .fix("Send the id back exactly as it came, with its type.")
    }

    pub(crate) fn never_resumed() -> Self {
        let message = "The stream closed before the answer, and the client did not resume it.";
        Self::new("never_resumed", Blame::Client, message)
    }

    pub(crate) fn late_answer() -> Self {
        Self::new("late_answer", Blame::Server, "The answer came after the call was cancelled.")
    }

    pub(crate) fn fallback_failed() -> Self {
        let message = "After this refusal the client should have tried another protocol version, \
                       but none of its requests has worked since.";
        Self::new("fallback_failed", Blame::Client, message)
            .fix("Check that the client and your server have a revision in common.")
    }

    pub(crate) fn recording_ended() -> Self {
        let message = "The recording stopped while this was still waiting.";
        Self::new("recording_ended", Blame::Staple, message)
    }

    pub(crate) fn answer_not_recorded() -> Self {
        let message = "Its answer may be among the events that could not be recorded.";
        Self::new("answer_not_recorded", Blame::Staple, message)
    }

    pub(crate) fn dropped(count: u64) -> Self {
        let events = if count == 1 { "1 event was".into() } else { format!("{count} events were") };
        let message = format!("{events} forwarded but not recorded.");
        Self::new("events_dropped", Blame::Staple, message)
            .fix("Check that the data folder has room, or raise STAPLE_BUFFER_MIB.")
    }

    pub(crate) fn cut() -> Self {
        let message = "The message was forwarded whole, but only its start is recorded.";
        Self::new("recorded_cut", Blame::Staple, message)
            .fix("Raise the limit with STAPLE_MAX_MESSAGE_MIB, or with STAPLE_BUFFER_MIB.")
    }

    pub(crate) fn too_deep() -> Self {
        let message = format!(
            "The message was forwarded, but it nests deeper than the {} levels that Staple reads.",
            staple_protocol::MAX_NESTING
        );
        Self::new("nested_too_deep", Blame::Staple, message)
    }

    pub(crate) fn long_batch(limit: u32) -> Self {
        let message =
            format!("The batch was forwarded whole, but only its first {limit} members have rows.");
        Self::new("batch_too_long", Blame::Staple, message)
    }

    pub(crate) fn no_credentials() -> Self {
        let message = "The replay had no credentials to send. Staple stores none of an agent's, \
                       and no running node has this caller's.";
        Self::new("no_credentials", Blame::Staple, message)
            .fix("Replay with --header 'Authorization: Bearer …', or let the agent connect again.")
    }

    pub(crate) fn other_caller(used: OtherCaller) -> Self {
        let (used, fix) = match used {
            OtherCaller::OwnCredentials => (
                "this MCP's own credentials, not its caller's",
                "To replay it as its caller, let that agent make a call while Staple is running.",
            ),
            OtherCaller::PickedCredentials => (
                "the credentials that you chose, not its caller's",
                "To replay it as its caller, choose none while that agent is connected.",
            ),
            OtherCaller::Environment => (
                "another environment than the one that its client gave the server",
                "To see how it fares there, let the client make the call again.",
            ),
        };
        let message =
            format!("The replay used {used}, so it does not show that the call is fixed.");
        Self::new("other_caller", Blame::Staple, message).fix(fix)
    }

    pub(crate) fn changed_by_rule(rule: &str) -> Self {
        let rule = excerpt(&rule.replace('_', " "), 60);
        let message = format!(
            "Staple's {rule} changed this reply. The row has both what your server said and what the client got."
        );
        Self::new("changed_by_rule", Blame::Staple, message)
    }

    pub(crate) fn secret_in_result() -> Self {
        let message = "The result holds a secret. It is redacted in the recording, but a client gives \
                       the whole result to its model, and may keep it.";
        Self::new("secret_in_result", Blame::Server, message)
            .fix("Leave the secret out of the result. If it was a real one, replace it.")
    }

    pub(crate) fn replay_timed_out() -> Self {
        Self::new("timed_out", Blame::Server, "The replay stopped waiting for an answer.")
            .fix("If the call needs longer, replay it with --timeout.")
    }

    pub(crate) fn resource_mismatch(advertised: &str, origin: &str) -> Self {
        let message = format!(
            "Your server's OAuth metadata names {} as its resource, but this client reached it at \
             {origin}. Clients refuse to sign in when the two differ.",
            excerpt(advertised, 200)
        );
        Self::new("oauth_resource_mismatch", Blame::Server, message)
            .fix(format!("Have your server advertise the agent URL, on {origin}, as `resource`."))
    }
}

impl Exit {
    /// How the process ended, to follow its name in a sentence.
    pub fn sentence(self) -> String {
        match (self.code, self.signal) {
            (Some(code), _) => format!("exited with code {code}"),
            (None, Some(signal)) => format!("was killed by signal {signal}"),
            (None, None) => "crashed".into(),
        }
    }
}
