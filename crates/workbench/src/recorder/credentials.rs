//! The credentials that agents have sent to this node's server. They never leave its memory.

use parking_lot::Mutex;
use staple_client::Credentials;
use staple_protocol::Headers;
use staple_protocol::mirror::PARAM_PREFIX;
use staple_protocol::redact::{Place, is_credential};

const MAX_CLIENTS: usize = 64;

/// Each client's latest credentials, the most recent client's last.
#[derive(Default)]
pub struct HeldCredentials(Mutex<Vec<(Option<String>, Credentials)>>);

impl HeldCredentials {
    pub fn hold(&self, client: Option<&str>, credentials: &Credentials) {
        let mut held = self.0.lock();
        if held.last().is_some_and(|(name, last)| name.as_deref() == client && last == credentials)
        {
            return;
        }
        held.retain(|(name, _)| name.as_deref() != client);
        if held.len() == MAX_CLIENTS {
            held.remove(0);
        }
        held.push((client.map(Into::into), credentials.clone()));
    }

    /// This client's if it has sent any, and otherwise the most recent.
    pub fn of(&self, client: Option<&str>) -> Option<Credentials> {
        let held = self.0.lock();
        let own = held.iter().find(|(name, _)| name.as_deref() == client);
        own.or(held.last()).map(|(_, credentials)| credentials.clone())
    }
}

/// The credentials in a request that has not been redacted yet.
pub fn credentials_in(headers: &Headers, url: &str) -> Credentials {
    let headers = headers.iter().filter(|(name, _)| {
        is_credential(name, Place::Header)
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
