//! The tokens that this machine keeps for relays.

use secrecy::ExposeSecret;
use staple_accounts::{Credentials, Me, NewToken};
use staple_error::{ErrorKind, Result};
use staple_store::Store;

use crate::remote::{Remote, with_json};

/// How a user shows who they are at `staple login`.
pub enum Proof {
    Password { name: String, password: String, token_name: String },
    Token(String),
}

/// The relay at `url`, called with `token`, or else with the token that was stored for it.
pub async fn logged_in_remote(store: &Store, url: &str, token: Option<String>) -> Result<Remote> {
    let remote = Remote::at(url, "--relay")?;
    let token = match token {
        Some(token) => Some(token.into()),
        None => store.login(remote.origin()).await?,
    };
    let why =
        || format!("Run `staple login {}` first, or set STAPLE_RELAY_TOKEN.", remote.origin());
    let token = token.ok_or_else(|| ErrorKind::Unauthorized.because(why()))?;
    Ok(Remote { token, ..remote })
}

/// Stores a token for a relay, revokes the one that it replaces, and gives the name of its user.
pub async fn log_in(store: &Store, mut remote: Remote, proof: Proof) -> Result<String> {
    // A token that could not be stored would stay valid with nobody to revoke it.
    store.require_key()?;
    remote.token = match proof {
        Proof::Token(token) => token.into(),
        Proof::Password { name, password, token_name } => {
            let credentials = Credentials { name, password, token_name: Some(token_name) };
            let request = remote.client.post(format!("{}/auth/sign-in", remote.origin()));
            remote.read::<NewToken>(with_json(request, &credentials)).await?.token.into()
        }
    };
    let user = remote.get::<Me>("me").await?.user;
    let user = user.ok_or_else(|| {
        ErrorKind::Unauthorized.because("That token is a shared link's, and nobody's own.")
    })?;
    let earlier = store.login(remote.origin()).await?;
    store.set_login(remote.origin(), Some(&remote.token)).await?;
    if let Some(token) =
        earlier.filter(|earlier| earlier.expose_secret() != remote.token.expose_secret())
    {
        Remote { token, ..remote }.revoke_own_token().await;
    }
    Ok(user.name)
}

/// Forgets a relay's token, and revokes it. Gives the relay's origin.
pub async fn log_out(store: &Store, url: &str) -> Result<String> {
    let remote = Remote::at(url, "A relay's URL")?;
    let origin = remote.origin().to_owned();
    store.require_key()?;
    let token = store.login(&origin).await?;
    let token = token.ok_or_else(|| {
        ErrorKind::NotFound.because(format!("You are not logged in to {origin}."))
    })?;
    Remote { token, ..remote }.revoke_own_token().await;
    store.set_login(&origin, None).await?;
    Ok(origin)
}
