//! Opening the store, with the key that seals its secrets.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use secrecy::{ExposeSecret, SecretString};

use crate::database::{Database, Transaction, postgres, sqlite};
use crate::home::Home;
use crate::seal::Sealer;
use crate::signals::Signals;
use crate::{Error, InstanceId, Result, Shared, Store, UserId};

#[derive(Clone, Debug)]
pub struct Config {
    pub home: PathBuf,
    /// A PostgreSQL URL. Without one, the store is a SQLite file in `home`.
    pub database: Option<SecretString>,
    /// Seals secrets in place of the key file.
    pub secret_key: Option<SecretString>,
}

impl Store {
    /// Gives the owner's view.
    pub async fn open(config: &Config) -> Result<Self> {
        let home = Home::prepare(&config.home, config.database.is_none())?;
        let database = match &config.database {
            Some(url) => postgres::open(url.expose_secret().trim()).await?,
            None => sqlite::open(&home).await.map_err(|error| match error {
                Error::Database(cause) => home.error(io::Error::other(cause)),
                Error::Damaged(why) => {
                    Error::Damaged(format!("{}: {why}", home.database().display()))
                }
                error => error,
            })?,
        };
        let sealer = match &config.secret_key {
            Some(key) => Sealer::new(key.expose_secret()),
            None => Sealer::new(home.secret_key().await?.trim()),
        };
        let signals = Signals::start(&database);
        let shared = Shared { database, home, sealer, signals, pulse: Default::default() };
        Ok(Self { shared: Arc::new(shared), user: UserId::owner(), only: None })
    }

    pub async fn close(&self) {
        self.database.close().await;
    }

    /// Fails unless this key is the first that was ever claimed here. A node with another would
    /// find every secret unreadable, and would seal new ones that nobody else could read.
    pub async fn claim_key(&self) -> Result<()> {
        let mut write = self.write().await?;
        self.note_key(&mut write).await?;
        self.require_key(&mut write).await?;
        write.commit().await
    }

    pub(crate) async fn note_key(&self, write: &mut Transaction) -> Result<u64> {
        let text = "INSERT INTO settings VALUES ('key', $1) ON CONFLICT DO NOTHING";
        sql!(text, self.key_mark()).run(write).await
    }

    pub(crate) async fn require_key(&self, read: &mut Transaction) -> Result<()> {
        let noted = sql!("SELECT value FROM settings WHERE name = 'key'").optional(read).await?;
        if noted == Some(self.key_mark()) { Ok(()) } else { Err(Error::WrongKey) }
    }

    fn key_mark(&self) -> Vec<u8> {
        self.sealer.fingerprint(&"the key itself".into())
    }

    /// A refresh token may be good only once, so of all processes one at a time renews it.
    pub async fn lock_for_renewal(&self, instance: &InstanceId) -> Result<Box<dyn Send>> {
        let name = format!("renewal-{instance}");
        if let Database::Sqlite { .. } = self.database {
            return Ok(Box::new(self.home.take_turn(&format!("nodes/{name}.lock")).await?));
        }
        let mut turn = self.database.write(Some(&name)).await?;
        sql!("SET LOCAL idle_in_transaction_session_timeout = '60s'").run(&mut turn).await?;
        Ok(Box::new(turn))
    }
}
