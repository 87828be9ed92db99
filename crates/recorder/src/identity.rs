//! Telling one caller from another by its credentials.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use staple_client::Credentials;
use staple_protocol::Json;
use staple_store::Store;

/// The claims of a JWT that change when it is renewed. Any other, such as its scope, makes a caller.
const PASSING_CLAIMS: [&str; 11] =
    ["aio", "at_hash", "auth_time", "exp", "iat", "jti", "nbf", "nonce", "rh", "sid", "uti"];

/// A keyed hash of credentials, which stays the same when a JWT among them is renewed.
pub fn id_of(store: &Store, credentials: &Credentials) -> String {
    let header = |(name, value): &(String, String)| {
        format!("{name}: {}", lasting_claims(value).as_deref().unwrap_or(value))
    };
    let mut parts: Vec<_> = credentials.headers.iter().map(header).collect();
    parts.extend_from_slice(&credentials.query);
    parts.sort_unstable();
    store.keyed_hash("caller", &parts.join("\n"))
}

pub fn bearer(credentials: &Credentials) -> Option<&str> {
    let (_, value) = credentials.headers.iter().find(|(name, _)| name == "authorization")?;
    value.split_whitespace().nth(1)
}

/// Whom a JWT says that its bearer is. Staple cannot verify that, so it only tells callers apart.
pub fn subject(credentials: &Credentials) -> Option<String> {
    let claims = claims(bearer(credentials)?)?;
    Some(Json::parse(&claims)?.get("sub")?.to_string())
}

fn lasting_claims(header: &str) -> Option<String> {
    let claims = claims(header.rsplit(' ').next()?)?;
    let claims = Json::parse(&claims).filter(|claims| claims.get("sub").is_some())?.members();
    let lasting = claims.iter().filter(|(name, _)| !PASSING_CLAIMS.contains(&&**name));
    let mut lasting: Vec<_> =
        lasting.map(|(name, value)| format!("{}:{value}", Json::quote(name))).collect();
    lasting.sort_unstable();
    Some(lasting.join(","))
}

fn claims(token: &str) -> Option<Vec<u8>> {
    let [_, claims, _] = token.split('.').collect::<Vec<_>>()[..] else { return None };
    BASE64_URL_SAFE_NO_PAD.decode(claims).ok()
}
