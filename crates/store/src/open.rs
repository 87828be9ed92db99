//! Opening the store, and bringing its tables up to date.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use secrecy::{ExposeSecret, SecretString};
use sqlx::query::Query;
use sqlx::sqlite::{SqliteArguments, SqliteConnectOptions, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{AssertSqlSafe, Sqlite, SqliteExecutor, SqlitePool, Transaction};

use crate::home::Home;
use crate::seal::Sealer;
use crate::{Error, Result, Store};

/// The database's format version is the number of these that have run. A released migration is
/// never edited.
const MIGRATIONS: &[&str] = &[include_str!("../migrations/sqlite/0001_initial.sql")];
const VERSION: i64 = MIGRATIONS.len() as i64;

const LOCK_WAIT: Duration = Duration::from_secs(3);
/// These outlast the connection, and the first two can only be set on an empty database.
const FILE_SETTINGS: &str =
    "PRAGMA page_size = 16384; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL";

#[derive(Clone, Debug)]
pub struct Config {
    pub home: PathBuf,
    /// Seals secrets in place of the key file.
    pub secret_key: Option<SecretString>,
}

impl Store {
    /// A refresh token may be good only once, so of all processes one at a time renews a token.
    pub async fn lock_for_renewal(&self) -> Result<std::fs::File> {
        self.home.take_turn("renewal.lock").await
    }

    pub async fn open(config: &Config) -> Result<Self> {
        let home = Home::prepare(&config.home)?;
        let (readers, writer) = (pool(&home, 4), pool(&home, 1));
        match check_version(&writer).await {
            Ok(VERSION) => {}
            Ok(_) => migrate(&home, &writer).await?,
            Err(Error::Database(cause)) => return Err(home.error(io::Error::other(cause))),
            Err(Error::Damaged(why)) => {
                return Err(Error::Damaged(format!("{}: {why}", home.database().display())));
            }
            Err(error) => return Err(error),
        }
        let sealer = match &config.secret_key {
            Some(key) => Sealer::new(key.expose_secret()),
            None => Sealer::new(home.secret_key().await?.trim()),
        };
        Ok(Self { readers, writer, home: Arc::new(home), sealer: Arc::new(sealer) })
    }

    pub async fn close(&self) {
        self.readers.close().await;
        self.writer.close().await;
    }

    /// Begins a write. It fails if a newer Staple has migrated the store since it was opened.
    pub(crate) async fn write(&self) -> Result<Transaction<'static, Sqlite>> {
        let mut transaction = self.writer.begin_with("BEGIN IMMEDIATE").await?;
        check_version(&mut *transaction).await?;
        Ok(transaction)
    }

    /// A write of one statement.
    pub(crate) async fn execute(&self, query: Query<'_, Sqlite, SqliteArguments>) -> Result<()> {
        let mut write = self.write().await?;
        query.execute(&mut *write).await?;
        Ok(write.commit().await?)
    }
}

fn pool(home: &Home, connections: u32) -> SqlitePool {
    let options = SqliteConnectOptions::new()
        .filename(home.database())
        .busy_timeout(LOCK_WAIT)
        .synchronous(SqliteSynchronous::Normal)
        .row_buffer_size(1024)
        .pragma("journal_size_limit", (64 << 20).to_string());
    SqlitePoolOptions::new()
        .max_connections(connections)
        .acquire_timeout(5 * LOCK_WAIT)
        .test_before_acquire(false)
        .idle_timeout(None)
        .max_lifetime(None)
        .connect_lazy_with(options)
}

async fn check_version(database: impl SqliteExecutor<'_>) -> Result<i64> {
    match sqlx::query_scalar("PRAGMA user_version").fetch_one(database).await? {
        found if found > VERSION => Err(Error::Newer { found, known: VERSION }),
        found => Ok(found),
    }
}

async fn migrate(home: &Home, writer: &SqlitePool) -> Result<()> {
    // SQLite does not wait for a lock when it changes its journal mode, so processes take turns.
    let _alone = home.lock_for_setup().await?;
    let done = check_version(writer).await?;
    if done == 0 {
        sqlx::raw_sql(FILE_SETTINGS).execute(writer).await?;
    }
    for (version, migration) in (1..).zip(MIGRATIONS).filter(|(version, _)| *version > done) {
        let mut transaction = writer.begin_with("BEGIN IMMEDIATE").await?;
        let script = format!("{migration}; PRAGMA user_version = {version}");
        sqlx::raw_sql(AssertSqlSafe(script)).execute(&mut *transaction).await?;
        transaction.commit().await?;
    }
    Ok(())
}
