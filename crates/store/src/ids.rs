//! The ids of what the store holds.

staple_timeline::text_id! {
    /// The id of an instance, which the API calls `mcp_id`.
    InstanceId
}

staple_timeline::text_id! {
    /// The id of a running `staple` process.
    NodeId
}

staple_timeline::text_id! {
    /// The id of a catalog entry.
    ServerId
}

staple_timeline::text_id! {
    /// The id of an account.
    UserId
}

impl UserId {
    /// The account that owns everything on a laptop, and is a relay's first administrator.
    pub fn owner() -> Self {
        "owner".into()
    }
}

/// A session's number inside the store, which keeps the rows that refer to it small.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SessionKey(pub(crate) i64);
