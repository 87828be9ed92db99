//! Encrypting what Staple must reuse. This protects a copied database, not a compromised account.

use chacha20poly1305::aead::{Aead, Payload};
use chacha20poly1305::{KeyInit, XChaCha20Poly1305, XNonce};
use hmac::{Hmac, Mac};
use secrecy::{ExposeSecret, SecretString};
use sha2::{Digest, Sha256, Sha512};

use crate::{Error, Result, random};

/// The first byte of a sealed value, which a change of key or cipher would raise.
const KEY_VERSION: u8 = 1;
const NONCE_BYTES: usize = 24;

pub struct Sealer {
    cipher: XChaCha20Poly1305,
    fingerprinter: Hmac<Sha256>,
}

impl Sealer {
    pub fn new(secret: &str) -> Self {
        let cipher_key = Sha256::new_with_prefix("staple seal\0").chain_update(secret).finalize();
        let hash_key = Sha512::new_with_prefix("staple find\0").chain_update(secret).finalize();
        Self { cipher: XChaCha20Poly1305::new(&cipher_key), fingerprinter: Hmac::new(&hash_key) }
    }

    /// `row` is the id of the row that the value goes in, so that it opens nowhere else.
    pub fn seal(&self, row: &str, secret: &SecretString) -> Result<Vec<u8>> {
        let mut nonce = [0; NONCE_BYTES];
        random::fill(&mut nonce);
        let payload = Payload { msg: secret.expose_secret().as_bytes(), aad: row.as_bytes() };
        let sealed = self.cipher.encrypt(&XNonce::from(nonce), payload);
        Ok([&[KEY_VERSION][..], &nonce, &sealed.map_err(|_| Error::WrongKey)?].concat())
    }

    /// Gives `None` if the value was sealed with another key, or for another row.
    pub fn open(&self, row: &str, sealed: &[u8]) -> Option<SecretString> {
        let (nonce, msg) =
            sealed.strip_prefix(&[KEY_VERSION])?.split_first_chunk::<NONCE_BYTES>()?;
        let plain =
            self.cipher.decrypt(&XNonce::from(*nonce), Payload { msg, aad: row.as_bytes() });
        String::from_utf8(plain.ok()?).ok().map(SecretString::from)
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
