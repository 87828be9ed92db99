//! The key that seals the store's secrets: finding it, and knowing whether it is the right one.
//!
//! With a wrong key, or none, recordings can still be read. Nothing can be sealed, so that nothing is
//! overwritten or hidden from the right key.

use secrecy::{ExposeSecret, SecretString};

use crate::database::{Database, On, Transaction};
use crate::home::Home;
use crate::seal::{KeyFault, Sealer};
use crate::{Error, Result, Store, random};

/// Stands for a row's id in sealing the secrets that were taken out of an event.
const EVENT: &str = "event";
const HASH_CHARS: usize = 26;

/// What a store shows of the key that it has been used with.
pub enum Evidence {
    None,
    CheckValue(Vec<u8>),
    /// The sealed values of a format 1 store that has no check value, each with its row's id.
    Sealed(Vec<(String, Vec<u8>)>),
}

impl Evidence {
    pub async fn of(database: &Database) -> Result<Self> {
        if let Some(check_value) = stored_check_value(database.into()).await? {
            return Ok(Self::CheckValue(check_value));
        }
        let text = "SELECT id, definition FROM servers UNION ALL
                    SELECT id, connection FROM providers UNION ALL SELECT relay, token FROM logins";
        let sealed = sql!(text).all(database).await?;
        Ok(if sealed.is_empty() { Self::None } else { Self::Sealed(sealed) })
    }

    pub fn confirms(&self, sealer: &Sealer) -> bool {
        match self {
            Self::None => false,
            Self::CheckValue(check_value) => *check_value == sealer.check_value(),
            Self::Sealed(all) => all.iter().any(|(row, value)| sealer.open(row, value).is_some()),
        }
    }
}

/// A sealer with `given`, or else with the key file, which is made if the store never had a key.
pub async fn sealer_for(
    database: &Database,
    home: &Home,
    given: Option<&SecretString>,
) -> Result<Sealer> {
    // Evidence is read before the key. A process writes its key before it seals anything, so a key
    // that another process has just made never seems lost.
    let evidence = Evidence::of(database).await?;
    let is_unused = matches!(evidence, Evidence::None);
    let key = match given {
        Some(key) => key.expose_secret().to_owned(),
        None if is_unused => home.make_key().await?,
        None => home.read_key()?,
    };
    let mut sealer = Sealer::new(&key);
    sealer.fault = match (evidence.confirms(&sealer), key.is_empty()) {
        (true, _) => None,
        (false, true) => Some(KeyFault::Absent(home.key_file())),
        (false, false) if is_unused => None,
        (false, false) => Some(KeyFault::Wrong),
    };
    Ok(sealer)
}

async fn stored_check_value(on: On<'_>) -> Result<Option<Vec<u8>>> {
    sql!("SELECT value FROM settings WHERE name = 'key'").optional(on).await
}

impl Store {
    /// Fails if this process does not have the key that the store's secrets are sealed with.
    pub fn require_key(&self) -> Result<()> {
        self.sealer.require_key()
    }

    /// Makes this process's key the store's, or a new key file if it has none. What an earlier key
    /// sealed stays as it is, and opens again if that key is ever accepted back.
    pub async fn accept_key(&self) -> Result<()> {
        let check_value = match self.sealer.fault {
            Some(KeyFault::Absent(_)) => {
                Sealer::new(&self.home.replace_empty_key().await?).check_value()
            }
            _ => self.sealer.check_value(),
        };
        let text =
            "INSERT INTO settings VALUES ('key', $1) ON CONFLICT (name) DO UPDATE SET value = $1";
        self.execute(sql!(text, check_value)).await.map(drop)
    }

    /// Seals the secrets that were taken out of an event, to be kept with it.
    pub fn seal_removed(&self, removed: &str) -> Result<String> {
        self.sealer.seal_text(EVENT, removed)
    }

    pub fn open_removed(&self, sealed: &str) -> Result<String> {
        self.sealer.open_text(EVENT, sealed.into())
    }

    /// A name for a secret, which gives nothing away to anyone who lacks the key.
    pub fn keyed_hash(&self, purpose: &str, secret: &str) -> String {
        let hash = self.sealer.fingerprint(&format!("{purpose}\0{secret}").into());
        random::spelled(&hash[..HASH_CHARS])
    }

    /// Notes this process's key in a database that has no check value. Gives the rows written.
    pub(crate) async fn note_key(&self, write: &mut Transaction) -> Result<u64> {
        if self.sealer.fault.is_some() {
            return Ok(0);
        }
        let text = "INSERT INTO settings VALUES ('key', $1) ON CONFLICT DO NOTHING";
        sql!(text, self.sealer.check_value()).run(write).await
    }

    /// Fails if a database has the check value of another key than this process's.
    pub(crate) async fn require_key_of(&self, read: &mut Transaction) -> Result<()> {
        match stored_check_value(read.into()).await? {
            Some(check_value) if check_value != self.sealer.check_value() => Err(Error::WrongKey),
            _ => Ok(()),
        }
    }

    /// As [`Self::require_key`]. If nodes open a new store together, the first node's key wins.
    pub async fn claim_key(&self) -> Result<()> {
        self.require_key()?;
        let mut write = self.write().await?;
        self.note_key(&mut write).await?;
        self.require_key_of(&mut write).await?;
        write.commit().await
    }
}
