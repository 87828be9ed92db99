//! Copying the whole store into a SQLite file, and back out of one into either database.

use std::path::Path;

use futures_util::TryStreamExt;

use crate::database::{Row, Sql, Transaction, Value, sqlite};
use crate::{Error, Result, Store, home};

/// Each comes after those that it refers to. Nodes and their leases do not outlive a move.
const TABLES: [&str; 23] = [
    "settings",
    "users",
    "tokens",
    "invitations",
    "logins",
    "servers",
    "instances",
    "tool_lists",
    "saved_calls",
    "sessions",
    "blocks",
    "attempts",
    "marks",
    "reports",
    "open_runs",
    "providers",
    "conversations",
    "messages",
    "apps",
    "access_requests",
    "grants",
    "granted_instances",
    "grant_tokens",
];
/// The columns that PostgreSQL counts up by itself.
const COUNTERS: [(&str, &str); 3] = [("sessions", "key"), ("blocks", "id"), ("reports", "key")];
const VALUES_PER_INSERT: usize = 500;
const BYTES_PER_INSERT: usize = 4 << 20;

impl Store {
    /// Writes the store as it stands at one moment, and gives how many rows that was.
    pub async fn back_up(&self, path: &Path) -> Result<u64> {
        let unwritable = |cause| Error::File { path: path.into(), cause };
        home::private().create_new(true).open(path).map_err(unwritable)?;
        let written = async {
            let file = sqlite::create_backup(path).await?;
            let (mut from, mut to) = (self.database.snapshot().await?, file.write(None).await?);
            let rows = copy(&mut from, &mut to).await? + self.note_key(&mut to).await?;
            to.commit().await?;
            file.close().await;
            Ok(rows)
        };
        written.await.inspect_err(|_| drop(std::fs::remove_file(path)))
    }

    /// Fills a store that has nothing in it, all or nothing, and gives how many rows that was.
    pub async fn restore(&self, path: &Path) -> Result<u64> {
        std::fs::File::open(path).map_err(|cause| Error::File { path: path.into(), cause })?;
        let file = match sqlite::open_backup(path).await {
            Ok(Some(file)) => file,
            Err(newer @ Error::Newer { .. }) => return Err(newer),
            _ => return Err(Error::NoBackup(path.into())),
        };
        let (mut from, mut to) = (file.snapshot().await?, self.write().await?);
        self.require_key(&mut from).await?;
        let used = "SELECT (SELECT count(*) FROM servers) + (SELECT count(*) FROM sessions)
                      + (SELECT count(*) FROM providers) + (SELECT count(*) FROM conversations)
                      + (SELECT count(*) FROM apps) + (SELECT count(*) FROM logins)
                      + (SELECT count(*) FROM users WHERE password IS NOT NULL)";
        if sql!(used).one::<u64>(&mut to).await? > 0 {
            return Err(Error::NotEmpty);
        }
        let rows = copy(&mut from, &mut to).await.map_err(|error| match error {
            Error::Damaged(_) => Error::NoBackup(path.into()),
            error => error,
        })?;
        for (table, column) in COUNTERS.iter().take(if to.is_postgres() { usize::MAX } else { 0 }) {
            let text = format!(
                "SELECT setval(pg_get_serial_sequence('{table}', '{column}'), max({column})) FROM {table}"
            );
            sql!(text).run(&mut to).await?;
        }
        to.commit().await.map(|()| rows)
    }
}

async fn copy(from: &mut Transaction, to: &mut Transaction) -> Result<u64> {
    // Even a new store has an owner.
    sql!("DELETE FROM users").run(&mut *to).await?;
    sql!("DELETE FROM settings").run(&mut *to).await?;
    let mut rows = 0;
    for table in TABLES {
        let described = if from.is_postgres() { &mut *to } else { &mut *from };
        let columns =
            sql!("SELECT name, type FROM pragma_table_info($1)", table).all(described).await?;
        rows += copy_table(table, &columns, from, to).await?;
    }
    Ok(rows)
}

/// `columns` are names, with their types as SQLite declares them.
async fn copy_table(
    table: &str,
    columns: &[(String, String)],
    from: &mut Transaction,
    to: &mut Transaction,
) -> Result<u64> {
    let names: Vec<_> =
        columns.iter().map(|(name, _)| format!("\"{}\"", name.replace('"', ""))).collect();
    let names = names.join(", ");
    let mut source = sql!(format!("SELECT {names} FROM {table}")).stream(from.into());
    let (mut values, mut bytes, mut rows) = (Vec::new(), 0, 0);
    loop {
        let row = source.try_next().await?;
        for (place, (_, kind)) in columns.iter().enumerate() {
            if let Some(row) = &row {
                values.push(value(row, place, kind, &mut bytes)?);
            }
        }
        let is_full = values.len() >= VALUES_PER_INSERT || bytes >= BYTES_PER_INSERT;
        if is_full || row.is_none() && !values.is_empty() {
            let places: Vec<_> = (1..=values.len()).map(|place| format!("${place}")).collect();
            let tuples: Vec<_> = places.chunks(columns.len()).map(|row| row.join(",")).collect();
            let text = format!("INSERT INTO {table} ({names}) VALUES ({})", tuples.join("),("));
            rows += Sql { text: text.into(), values: std::mem::take(&mut values) }
                .run(&mut *to)
                .await?;
            bytes = 0;
        }
        if row.is_none() {
            return Ok(rows);
        }
    }
}

fn value(row: &Row, place: usize, kind: &str, bytes: &mut usize) -> Result<Value> {
    let value = match kind {
        "TEXT" => Value::Text(row.get(place)?),
        "BLOB" => Value::Bytes(row.get(place)?),
        "BOOLEAN" => Value::Boolean(row.get(place)?),
        _ => Value::Integer(row.get(place)?),
    };
    *bytes += match &value {
        Value::Text(Some(text)) => text.len(),
        Value::Bytes(Some(data)) => data.len(),
        _ => 0,
    };
    Ok(value)
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_table_is_left_out() {
        let schema = crate::database::sqlite::MIGRATIONS.concat();
        let tables =
            schema.split("CREATE TABLE ").skip(1).filter_map(|rest| rest.split(' ').next());
        let left_out: Vec<_> = tables.filter(|table| !super::TABLES.contains(table)).collect();
        assert_eq!(left_out, ["nodes", "leases"]);
    }
}
