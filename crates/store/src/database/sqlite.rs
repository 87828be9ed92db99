//! Opening a SQLite file, and bringing its tables up to date.

use std::path::Path;
use std::time::Duration;

use sqlx::sqlite::{SqliteConnectOptions, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{AssertSqlSafe, SqlitePool};

use super::{Database, On, Sql, VERSION, known};
use crate::Result;
use crate::home::Home;

pub const MIGRATIONS: [&str; 1] = [include_str!("../../migrations/sqlite/0001_initial.sql")];

const LOCK_WAIT: Duration = Duration::from_secs(3);
/// These outlast the connection, and the first two can only be set on an empty database.
const FILE_SETTINGS: &str = "PRAGMA page_size = 16384; PRAGMA auto_vacuum = INCREMENTAL";

pub async fn open(home: &Home) -> Result<Database> {
    let options = options(&home.database());
    let (readers, writer) = (pool(&options, 4), pool(&options, 1));
    if found_in(&writer).await? < VERSION {
        // SQLite does not wait for a lock when it changes its journal mode, so processes take turns.
        let _alone = home.lock_for_setup().await?;
        migrate(&writer, "WAL").await?;
    }
    Ok(Database::Sqlite { readers, writer })
}

/// Makes the tables in an empty file, which stays one file.
pub async fn create_backup(path: &Path) -> Result<Database> {
    let writer = pool(&options(path), 1);
    migrate(&writer, "DELETE").await?;
    Ok(Database::Sqlite { readers: writer.clone(), writer })
}

/// `None` if the file is a database, but none of Staple's.
pub async fn open_backup(path: &Path) -> Result<Option<Database>> {
    let readers = pool(&options(path).read_only(true), 1);
    let is_ours = found_in(&readers).await? == VERSION;
    Ok(is_ours.then(|| Database::Sqlite { writer: readers.clone(), readers }))
}

pub fn version() -> Sql {
    sql!("PRAGMA user_version")
}

async fn found_in(pool: &SqlitePool) -> Result<i64> {
    known(version().one(On::SqlitePool(pool)).await?)
}

fn options(path: &Path) -> SqliteConnectOptions {
    SqliteConnectOptions::new()
        .filename(path)
        .busy_timeout(LOCK_WAIT)
        .synchronous(SqliteSynchronous::Normal)
        .row_buffer_size(64)
        .pragma("journal_size_limit", (64 << 20).to_string())
}

fn pool(options: &SqliteConnectOptions, connections: u32) -> SqlitePool {
    SqlitePoolOptions::new()
        .max_connections(connections)
        .acquire_timeout(5 * LOCK_WAIT)
        .test_before_acquire(false)
        .idle_timeout(None)
        .max_lifetime(None)
        .connect_lazy_with(options.clone())
}

async fn migrate(writer: &SqlitePool, journal: &str) -> Result<()> {
    let done = found_in(writer).await?;
    if done == 0 {
        let settings = format!("{FILE_SETTINGS}; PRAGMA journal_mode = {journal}");
        sqlx::raw_sql(AssertSqlSafe(settings)).execute(writer).await?;
    }
    for (version, migration) in (1..).zip(MIGRATIONS).filter(|(version, _)| *version > done) {
        let mut transaction = writer.begin_with("BEGIN IMMEDIATE").await?;
        let script = format!("{migration}; PRAGMA user_version = {version}");
        sqlx::raw_sql(AssertSqlSafe(script)).execute(&mut *transaction).await?;
        transaction.commit().await?;
    }
    Ok(())
}
