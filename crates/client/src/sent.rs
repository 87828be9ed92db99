//! Picking the credentials out of a request.

use staple_protocol::Headers;
use staple_protocol::mirror::PARAM_PREFIX;
use staple_protocol::redact::{Place, carries_credential, is_credential};

use crate::Credentials;

/// The credentials in a request that has not been redacted yet.
pub fn credentials_in(headers: &Headers, url: &str) -> Credentials {
    let headers = headers.iter().filter(|(name, value)| {
        carries_credential(name, value)
            && !name.starts_with(PARAM_PREFIX)
            && !name.starts_with("proxy-")
    });
    let fields = url.split_once('?').into_iter().flat_map(|(_, query)| query.split('&'));
    let is_secret = |field: &&str| {
        field.split_once('=').is_some_and(|(name, _)| is_credential(name, Place::Field))
    };
    Credentials {
        headers: headers.map(|(name, value)| (name.into(), value.into())).collect(),
        query: fields.filter(is_secret).map(Into::into).collect(),
    }
}
