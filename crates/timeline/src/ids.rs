//! The names of sessions, runs, attempts and pairing scopes.

use std::fmt;
use std::str::FromStr;

use smol_str::format_smolstr;

/// Declares a type for one kind of id, so that it cannot be passed where another belongs.
#[macro_export]
macro_rules! text_id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        #[serde(transparent)]
        pub struct $name(smol_str::SmolStr);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                Self(text.into())
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(&self.0)
            }
        }
    };
}

text_id! {
    /// A recording's short id, such as `x7k2`.
    SessionId
}

text_id! {
    /// One stretch of recording by one node. Exchange numbers and offsets count within it.
    RunId
}

text_id! {
    /// Where request ids are unique, for messages that may be answered outside their own exchange.
    Scope
}

impl Scope {
    /// A Streamable HTTP MCP session. It can outlive a run.
    pub fn mcp_session(id: &str) -> Self {
        Self(format_smolstr!("mcp:{id}"))
    }

    /// An HTTP+SSE stream and the endpoint that it announced.
    pub fn legacy_stream(run: &RunId, exchange: u64) -> Self {
        Self(format_smolstr!("sse:{run}:{exchange}"))
    }

    /// A stdio server and its one client.
    pub fn process(run: &RunId) -> Self {
        Self(format_smolstr!("stdio:{run}"))
    }

    /// An HTTP server's process, whose output may be about any of its calls.
    pub fn whole_server() -> Self {
        Self("server".into())
    }

    pub fn is_mcp_session(&self) -> bool {
        self.0.starts_with("mcp:")
    }

    pub fn is_legacy_stream(&self) -> bool {
        self.0.starts_with("sse:")
    }
}

/// `<session>-<seq of the first event>`. The later members of a batch add `.1`, `.2` and so on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AttemptId {
    pub session: SessionId,
    pub seq: u64,
    pub part: u32,
}

#[derive(Debug, thiserror::Error)]
#[error("\"{0}\" is not an attempt id. Ids look like x7k2-12, and `staple log` lists them.")]
pub struct BadAttemptId(String);

impl FromStr for AttemptId {
    type Err = BadAttemptId;

    fn from_str(text: &str) -> Result<Self, BadAttemptId> {
        let parsed = text.trim().rsplit_once('-').and_then(|(session, place)| {
            let (seq, part) = place.split_once('.').unwrap_or((place, "0"));
            let session = session.to_ascii_lowercase().as_str().into();
            Some(Self { session, seq: seq.parse().ok()?, part: part.parse().ok()? })
        });
        parsed.ok_or_else(|| BadAttemptId(text.to_owned()))
    }
}

impl fmt::Display for AttemptId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.part {
            0 => write!(formatter, "{}-{}", self.session, self.seq),
            part => write!(formatter, "{}-{}.{part}", self.session, self.seq),
        }
    }
}
