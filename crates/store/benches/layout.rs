//! Compares the store's table layout with the obvious one, a row for each event.
//!
//! Both fold and store the same calls in batches of 1,000, beside the same `attempts` table.
//! Run it with `cargo bench -p staple-store`. With STAPLE_DATABASE naming an empty PostgreSQL
//! database, it measures the store's own layout there instead.

#![expect(clippy::print_stdout, reason = "a benchmark reports on standard output")]

use std::error::Error;
use std::path::Path;
use std::time::{Duration, Instant};

use sqlx::{AssertSqlSafe, Connection, SqliteConnection};
use staple_store::{Config, Enrolment, Filter, Packer, Position, Store, random};
use staple_timeline::{Direction, Event, Reducer};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const CALLS: u64 = 1_000_000;
const BATCH: u64 = 1_000;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Layout {
    Blocks,
    RowPerEvent,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    println!("{CALLS} calls, one in a hundred failing");
    let database = std::env::var("STAPLE_DATABASE").ok();
    let layouts = if database.is_some() {
        &[Layout::Blocks][..]
    } else {
        &[Layout::Blocks, Layout::RowPerEvent]
    };
    for layout in layouts {
        let home = tempfile::tempdir()?;
        measure(*layout, home.path(), database.as_deref()).await?;
    }
    Ok(())
}

async fn measure(layout: Layout, home: &Path, database: Option<&str>) -> Result<()> {
    let store = Store::open(&Config {
        home: home.into(),
        database: database.map(Into::into),
        secret_key: None,
    })
    .await?;
    let enrolment = Enrolment { definition: "bench".into(), name: None, suggested_name: "bench" };
    let session = store.current_session(&store.enrol(&enrolment).await?.id).await?.key;
    let mut rows =
        SqliteConnection::connect(&format!("sqlite://{}/staple.db?mode=rwc", home.display()))
            .await?;
    let table = "PRAGMA synchronous = NORMAL;
                 CREATE TABLE events (session, seq, head, body, PRIMARY KEY (session, seq)) \
                 WITHOUT ROWID";
    sqlx::raw_sql(table).execute(&mut rows).await?;

    let mut reducer = Reducer::default();
    let mut packer = Packer::default();
    let mut spent = Duration::ZERO;
    for first in (0..CALLS).step_by(BATCH as usize) {
        let events: Vec<_> = (first..first + BATCH).flat_map(call).collect();
        let start = Instant::now();
        let mut append = store.append(session).await?;
        (2 * first + 1..).zip(&events).for_each(|(seq, event)| reducer.push(seq, event));
        append.attempts(reducer.take_changes()).await?;
        if layout == Layout::Blocks {
            append.events(packer.pack(&events)?).await?;
        }
        append.commit().await?;
        if layout == Layout::RowPerEvent {
            insert_rows(&mut rows, 2 * first + 1, &events).await?;
        }
        spent += start.elapsed();
    }
    sqlx::raw_sql("PRAGMA wal_checkpoint(TRUNCATE)").execute(&mut rows).await?;
    let bytes = match database {
        None => home.join("staple.db").metadata()?.len(),
        Some(url) => {
            let size = sqlx::query_scalar::<_, i64>("SELECT pg_database_size(current_database())");
            size.fetch_one(&mut sqlx::PgConnection::connect(url).await?).await?.try_into()?
        }
    } / CALLS;
    println!("{layout:?}: {:.0} calls/s, {bytes} bytes a call", CALLS as f64 / spent.as_secs_f64());

    if layout == Layout::Blocks {
        let stored = store.sessions().await?.remove(0);
        for filter in [Filter::Activity, Filter::Problems] {
            let start = Instant::now();
            store.page(&stored, &filter.into(), Position::Before(CALLS), 200).await?;
            println!("  a page of 200, {filter:?}: {:.1?}", start.elapsed());
        }
        let start = Instant::now();
        store.events(session, &[CALLS + 1, CALLS + 2]).await?;
        println!("  both halves of one call: {:.1?}", start.elapsed());
    }
    Ok(())
}

async fn insert_rows(database: &mut SqliteConnection, first: u64, events: &[Event]) -> Result<()> {
    let values = vec!["(1,?,?,?)"; events.len()].join(",");
    let mut query = sqlx::query(AssertSqlSafe(format!("INSERT INTO events VALUES {values}")));
    for (seq, event) in (i64::try_from(first)?..).zip(events) {
        query = query.bind(seq).bind(serde_json::to_string(event)?).bind(&event.body);
    }
    query.execute(database).await?;
    Ok(())
}

/// A call of ordinary size, with some text that does not compress in each message.
fn call(number: u64) -> [Event; 2] {
    let note = random::text(40);
    let order = random::text(80);
    let fails = number.is_multiple_of(100);
    let message = |direction, body: String, headers: &[(&str, &str)]| Event {
        time: jiff::Timestamp::now(),
        direction,
        run: "benchrun".into(),
        offset_us: number * 50,
        exchange: Some(number),
        headers: headers.iter().copied().collect(),
        body: body.into(),
        ..Event::default()
    };
    let request = message(
        Direction::ToServer,
        format!(
            r#"{{"jsonrpc":"2.0","id":{number},"method":"tools/call","params":{{"name":"place_order","arguments":{{"item":"mug","note":"{note}"}}}}}}"#
        ),
        &[
            ("host", "127.0.0.1:7601"),
            ("user-agent", "claude-code/2.1.204 (cli)"),
            ("accept", "application/json, text/event-stream"),
            ("content-type", "application/json"),
            ("mcp-protocol-version", "2025-11-25"),
        ],
    );
    let response = message(
        Direction::ToClient,
        format!(
            r#"{{"jsonrpc":"2.0","id":{number},"result":{{"isError":{fails},"content":[{{"type":"text","text":"Order {order} is placed."}}]}}}}"#
        ),
        &[("content-type", "application/json"), ("date", "Fri, 25 Dec 2026 10:00:00 GMT")],
    );
    [
        Event { http_method: Some("POST".into()), path: Some("/mcp".into()), ..request },
        Event { status: Some(200), ..response },
    ]
}
