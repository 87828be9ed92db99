//! Copying a table's rows from one database into another, of either kind.

use futures_util::TryStreamExt;

use crate::Result;
use crate::database::{Row, Sql, Transaction, Value};

const VALUES_PER_INSERT: usize = 500;
const BYTES_PER_INSERT: usize = 4 << 20;

/// Each column's name, with its type as SQLite declares it.
pub async fn columns_of(table: &str, sqlite: &mut Transaction) -> Result<Vec<(String, String)>> {
    sql!("SELECT name, type FROM pragma_table_info($1)", table).all(sqlite).await
}

/// Copies the rows that meet a condition and are not there yet, and gives how many those were.
pub async fn copy_rows(
    table: &str,
    columns: &[(String, String)],
    condition: Sql,
    from: &mut Transaction,
    to: &mut Transaction,
) -> Result<u64> {
    let names: Vec<_> =
        columns.iter().map(|(name, _)| format!("\"{}\"", name.replace('"', ""))).collect();
    let names = names.join(", ");
    let text = format!("SELECT {names} FROM {table} WHERE {}", condition.text);
    let mut source = Sql { text: text.into(), ..condition }.stream(from.into());
    let mut values = Vec::new();
    let mut bytes = 0;
    let mut rows = 0;
    loop {
        let row = source.try_next().await?;
        if let Some(row) = &row {
            for (place, (_, kind)) in columns.iter().enumerate() {
                values.push(value(row, place, kind, &mut bytes)?);
            }
        }
        let is_full = values.len() >= VALUES_PER_INSERT || bytes >= BYTES_PER_INSERT;
        if is_full || (row.is_none() && !values.is_empty()) {
            let places: Vec<_> = (1..=values.len()).map(|place| format!("${place}")).collect();
            let tuples: Vec<_> = places.chunks(columns.len()).map(|row| row.join(",")).collect();
            let text = format!(
                "INSERT INTO {table} ({names}) VALUES ({}) ON CONFLICT DO NOTHING",
                tuples.join("),(")
            );
            let insert = Sql { text: text.into(), values: std::mem::take(&mut values) };
            rows += insert.run(&mut *to).await?;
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
