//! Who is making a request, and what the edge lets them do.

use smol_str::SmolStr;
use staple_timeline::{Origin, Replay};

/// The default is an agent.
#[derive(Clone, Debug, Default)]
pub struct Caller {
    pub access: Access,
    /// The label on its rows.
    pub origin: Origin,
    pub replay: Option<Replay>,
    /// The name for its rows, whatever its requests say.
    pub client: Option<SmolStr>,
    /// Whose credentials or environment it has, where Staple knows that from inside.
    pub identity: Option<SmolStr>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Access {
    /// From outside: checked on admission, and kept to the public paths.
    #[default]
    Agent,
    /// Admitted already, and kept to the MCP path, since it has the instance's credentials.
    App,
    /// Staple's own client. It may follow OAuth to other origins, and is listed the hidden tools too.
    Own,
    /// As `Own`, and what it sends is neither readdressed nor filtered, however malformed.
    Verbatim,
}

impl Caller {
    pub fn new(access: Access, origin: Origin) -> Self {
        Self { access, origin, ..Self::default() }
    }
}

impl Access {
    pub fn is_own(self) -> bool {
        matches!(self, Self::Own | Self::Verbatim)
    }
}
