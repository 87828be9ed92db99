//! The kinds of path that an edge forwards.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    Mcp,
    /// The endpoint of an HTTP+SSE server, and the exchange of its stream if that is still open.
    Messages {
        stream: Option<u64>,
    },
    /// OAuth metadata, or something that it names.
    OAuth,
    Allowed,
}

impl Route {
    pub fn is_mcp(&self) -> bool {
        matches!(self, Self::Mcp | Self::Messages { .. })
    }
}
