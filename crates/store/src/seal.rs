//! Encrypting what Staple must reuse. This protects a copied database, not a compromised account.

use std::path::PathBuf;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use chacha20poly1305::aead::{Aead, Payload};
use chacha20poly1305::{KeyInit, XChaCha20Poly1305, XNonce};
use hmac::{Hmac, Mac};
use secrecy::{ExposeSecret, SecretString};
use sha2::{Digest, Sha256, Sha512};

use crate::{Error, Result, random};

/// The first byte of a sealed value, which a change of key or cipher would raise.
const KEY_VERSION: u8 = 1;
const NONCE_BYTES: usize = 24;
/// What a sealed value begins with in a column of text.
const TEXT_PREFIX: &str = "sealed:";

pub struct Sealer {
    cipher: XChaCha20Poly1305,
    fingerprinter: Hmac<Sha256>,
    /// Why this is not the store's key, if it is not. The sealer then refuses to seal.
    pub fault: Option<KeyFault>,
}

#[derive(Clone)]
pub enum KeyFault {
    Wrong,
    /// The key file is missing, or empty.
    Absent(PathBuf),
}

impl From<KeyFault> for Error {
    fn from(fault: KeyFault) -> Self {
        match fault {
            KeyFault::Wrong => Self::WrongKey,
            KeyFault::Absent(path) => Self::NoKey(path),
        }
    }
}

impl Sealer {
    pub fn new(secret: &str) -> Self {
        let cipher_key = Sha256::new_with_prefix("staple seal\0").chain_update(secret).finalize();
        let hash_key = Sha512::new_with_prefix("staple find\0").chain_update(secret).finalize();
        Self {
            cipher: XChaCha20Poly1305::new(&cipher_key),
            fingerprinter: Hmac::new(&hash_key),
            fault: None,
        }
    }

    pub fn require_key(&self) -> Result<()> {
        self.fault.clone().map_or(Ok(()), |fault| Err(fault.into()))
    }

    /// `row` is the id of the row that the value goes in, so that it opens nowhere else.
    pub fn seal(&self, row: &str, secret: &SecretString) -> Result<Vec<u8>> {
        self.seal_bytes(row, secret.expose_secret().as_bytes())
    }

    /// Gives `None` if the value was sealed with another key, or for another row.
    pub fn open(&self, row: &str, sealed: &[u8]) -> Option<SecretString> {
        String::from_utf8(self.open_bytes(row, sealed)?).ok().map(SecretString::from)
    }

    pub fn seal_bytes(&self, row: &str, plain: &[u8]) -> Result<Vec<u8>> {
        self.require_key()?;
        let mut nonce = [0; NONCE_BYTES];
        random::fill(&mut nonce);
        let payload = Payload { msg: plain, aad: row.as_bytes() };
        let sealed = self.cipher.encrypt(&XNonce::from(nonce), payload);
        Ok([&[KEY_VERSION][..], &nonce, &sealed.map_err(|_| Error::WrongKey)?].concat())
    }

    pub fn open_bytes(&self, row: &str, sealed: &[u8]) -> Option<Vec<u8>> {
        let (nonce, msg) =
            sealed.strip_prefix(&[KEY_VERSION])?.split_first_chunk::<NONCE_BYTES>()?;
        self.cipher.decrypt(&XNonce::from(*nonce), Payload { msg, aad: row.as_bytes() }).ok()
    }

    pub fn seal_text(&self, row: &str, plain: &str) -> Result<String> {
        Ok(TEXT_PREFIX.to_owned()
            + &BASE64_STANDARD.encode(self.seal_bytes(row, plain.as_bytes())?))
    }

    /// Format 1 kept these texts unsealed, and those are given as they are.
    pub fn open_text(&self, row: &str, stored: String) -> Result<String> {
        let encoded = stored.strip_prefix(TEXT_PREFIX);
        let Some(sealed) = encoded.and_then(|text| BASE64_STANDARD.decode(text).ok()) else {
            return Ok(stored);
        };
        let plain = self.open(row, &sealed).ok_or_else(|| self.cannot_open())?;
        Ok(plain.expose_secret().into())
    }

    /// Why a sealed value did not open.
    pub fn cannot_open(&self) -> Error {
        self.fault.clone().unwrap_or(KeyFault::Wrong).into()
    }

    /// The key's check value, by which the store knows the key again.
    pub fn check_value(&self) -> Vec<u8> {
        self.fingerprint(&"the key itself".into())
    }

    /// A hash to look a secret up by, which cannot be guessed at without the key.
    pub fn fingerprint(&self, secret: &SecretString) -> Vec<u8> {
        let hash = self.fingerprinter.clone().chain_update(secret.expose_secret());
        hash.finalize().into_bytes().to_vec()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_opens_only_with_its_key_and_in_its_row() {
        let sealer = Sealer::new("key");
        let sealed = sealer.seal("row", &"secret".into()).unwrap();
        assert_eq!(sealer.open("row", &sealed).unwrap().expose_secret(), "secret");
        assert!(sealer.open("other row", &sealed).is_none());
        assert!(Sealer::new("other key").open("row", &sealed).is_none());
        assert!(sealer.open("row", &sealed[..10]).is_none());
    }
}
