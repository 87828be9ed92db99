//! All of Staple's SQL: the catalog, recordings, the change feed, leases and sealed secrets.
//!
//! Any number of processes may have the same store open. Each write is one short transaction, and
//! readers never wait for one.

mod append;
mod attempts;
mod block;
mod conversations;
mod error;
mod events;
mod home;
mod instances;
mod nodes;
mod open;
mod packing;
mod playground;
mod providers;
mod query;
pub mod random;
mod reports;
mod retention;
mod rows;
mod seal;
mod search;
mod servers;
mod sessions;
mod summaries;
mod tokens;

use std::sync::Arc;

use sqlx::SqlitePool;

pub use append::Append;
pub use attempts::Changes;
pub use block::{Block, Packer};
pub use conversations::{Conversation, TurnStart};
pub use error::{Error, Result};
pub use instances::{Enrolment, Instance, InstanceEdit, InstanceId, slugify};
pub use nodes::{Lease, Membership, NodeId, OpenRun};
pub use open::Config;
pub use playground::SavedCall;
pub use providers::Provider;
pub use query::{Filter, Needle, Query};
pub use reports::{LatestReport, NewReport};
pub use search::{Page, Position};
pub use servers::{Server, ServerEdit, ServerId};
pub use sessions::{Session, SessionKey};
pub use summaries::{Tally, Timing};

/// The user that everything on a laptop belongs to.
const OWNER: &str = "owner";

/// A handle to the store. Clones share their connections.
#[derive(Clone)]
pub struct Store {
    readers: SqlitePool,
    /// One connection, so that this process's writers queue here instead of spinning in SQLite.
    writer: SqlitePool,
    home: Arc<home::Home>,
    sealer: Arc<seal::Sealer>,
}

fn now_us() -> i64 {
    jiff::Timestamp::now().as_microsecond()
}

/// SQL's integers are signed. Nothing that is counted here comes near the difference.
fn signed(number: u64) -> i64 {
    i64::try_from(number).unwrap_or(i64::MAX)
}
