//! Hashing passwords with Argon2id.

use std::ops::RangeInclusive;

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};
use staple_error::{ErrorKind, Result};
use tokio::sync::Semaphore;

const CHARS: RangeInclusive<usize> = 12..=1_000;

/// Each hash takes 19 MiB and a core.
static AT_ONCE: Semaphore = Semaphore::const_new(2);

pub async fn hash(password: String) -> Result<String> {
    if !CHARS.contains(&password.chars().count()) {
        let why = format!("A password has from {} to {} characters.", CHARS.start(), CHARS.end());
        return Err(ErrorKind::Invalid.because(why));
    }
    let hashed = in_turn(move || {
        Some(Argon2::default().hash_password(password.as_bytes()).ok()?.to_string())
    });
    hashed.await.ok_or_else(|| ErrorKind::Store.because("The password could not be hashed."))
}

/// With no hash it takes as long to say no, so that the time does not tell which names exist.
pub async fn verify(password: String, hash: Option<String>) -> bool {
    let verified = in_turn(move || match hash.and_then(|hash| PasswordHash::new(&hash).ok()) {
        Some(hash) => Argon2::default().verify_password(password.as_bytes(), &hash).ok(),
        None => Argon2::default().hash_password(password.as_bytes()).ok().and(None),
    });
    verified.await.is_some()
}

async fn in_turn<T: Send + 'static>(
    work: impl FnOnce() -> Option<T> + Send + 'static,
) -> Option<T> {
    let turn = AT_ONCE.acquire().await.ok()?;
    // The turn goes with the work, which goes on even if its caller leaves.
    tokio::task::spawn_blocking(move || {
        let _turn = turn;
        work()
    })
    .await
    .ok()?
}
