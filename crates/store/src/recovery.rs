//! Going on after the data folder has been deleted under a running process.
//!
//! The old database is still open, though it has no name. A new one is made in its place, with just
//! what this process needs to go on: the accounts, and the instances that it is in front of, with
//! their switches and filters. What the user deleted otherwise stays deleted.

use crate::copy::{columns_of, copy_rows};
use crate::database::{Database, sqlite};
use crate::key::Evidence;
use crate::{Error, Result, Store};

/// Each table comes after those that it refers to. `$1` is one of this process's nodes.
const NEEDED: [(&str, &str); 7] = [
    ("users", "$1 = $1"),
    ("tokens", "$1 = $1"),
    ("nodes", "id = $1"),
    (
        "servers",
        "id IN (SELECT server_id FROM instances JOIN leases ON instance_id = id WHERE node_id = $1)",
    ),
    ("instances", "id IN (SELECT instance_id FROM leases WHERE node_id = $1)"),
    ("launches", "instance_id IN (SELECT instance_id FROM leases WHERE node_id = $1)"),
    ("leases", "node_id = $1"),
];

impl Store {
    /// Makes the store again if its file has gone, and says whether that was so.
    pub async fn recover(&self) -> Result<bool> {
        let Database::Sqlite(old) = &self.database else { return Ok(false) };
        let _lock = self.recovering.lock().await;
        if !old.is_gone() {
            return Ok(false);
        }
        self.home.remake()?;
        let fresh = sqlite::open(&self.home).await?;
        match Evidence::of(&fresh).await? {
            Evidence::None => self.home.restore_key()?,
            evidence if evidence.confirms(&self.sealer) => {}
            _ => return Err(Error::Replaced),
        }

        // Only the writer's connection is sure to be open still.
        let mut from = crate::database::Transaction::Sqlite(old.writer().begin().await?);
        let mut to = fresh.write(None).await?;
        self.note_key(&mut to).await?;
        for node in self.home.own_nodes() {
            for (table, condition) in NEEDED {
                let mut columns = columns_of(table, &mut to).await?;
                columns.retain(|(name, _)| name != "session_key");
                let wanted = sql!(condition, &node);
                copy_rows(table, &columns, wanted, &mut from, &mut to).await?;
            }
        }
        // A recorder must not take a new session for the one that it was writing to.
        let last_key: u64 =
            sql!("SELECT coalesce(max(key), 0) FROM sessions").one(&mut from).await?;
        let text = "INSERT INTO sqlite_sequence SELECT 'sessions', $1
                    WHERE NOT EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = 'sessions')";
        sql!(text, last_key).run(&mut to).await?;
        to.commit().await?;

        if let Database::Sqlite(new) = &fresh {
            old.switch_to(new);
        }
        self.signals.wake_all();
        Ok(true)
    }
}
