//! Who makes each of Staple's own calls: with whose credentials, in which environment, and on which
//! connection. Nothing here ever falls back to somebody else's.

mod held;
mod identity;
mod launches;
mod original;

use serde::{Deserialize, Serialize};
use staple_client::Credentials;
use staple_edge::Target;
use staple_protocol::redact::authenticates;
use staple_timeline::{OWN_CALLER, Origin};

pub use held::{AgentCaller, HeldCredentials};
pub use identity::{credentials_in, id_of};
pub use launches::Launch;

use crate::targets::Reachable;
use crate::{ErrorKind, Node, Result};

/// Whose credentials a call presents. In the API it is `own`, or the id of an agent's caller.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum Whose {
    /// The instance's: its sign-in, its headers, and what is in its URL.
    #[default]
    Own,
    /// Those of an agent that the user has picked.
    Agent(String),
}

/// One of the callers that keep a connection to a server.
#[derive(Clone, PartialEq, Eq)]
pub struct CallerSpec {
    pub origin: Origin,
    /// The name on its rows, in place of its origin's.
    pub client: Option<String>,
    pub whose: Whose,
    /// Calls of one origin share an MCP session, and a command's child, only if this is the same.
    pub connection: String,
}

/// What a call presents, and the `caller` that its rows are recorded with.
#[derive(Clone, Default, PartialEq)]
pub struct Presented {
    pub credentials: Credentials,
    pub identity: Option<String>,
}

impl From<String> for Whose {
    fn from(text: String) -> Self {
        if text == OWN_CALLER { Self::Own } else { Self::Agent(text) }
    }
}

impl From<Whose> for String {
    fn from(whose: Whose) -> Self {
        match whose {
            Whose::Own => OWN_CALLER.into(),
            Whose::Agent(id) => id,
        }
    }
}

impl CallerSpec {
    /// The user, by hand.
    pub fn playground(whose: Whose) -> Self {
        Self { origin: Origin::Playground, client: None, whose, connection: String::new() }
    }

    pub fn chat(conversation: &str, whose: Whose) -> Self {
        Self { origin: Origin::Chat, client: None, whose, connection: conversation.into() }
    }

    pub fn check() -> Self {
        Self::own(Origin::Replay, "staple check", "")
    }

    pub(crate) fn assistant() -> Self {
        Self::own(Origin::Replay, "staple mcp", "")
    }

    pub(crate) fn watcher() -> Self {
        Self::own(Origin::Replay, staple_client::WATCHER, "")
    }

    /// An app has the instance's own credentials, and cannot pick.
    pub(crate) fn app(name: &str, grant: &str) -> Self {
        Self::own(Origin::App, name, grant)
    }

    fn own(origin: Origin, client: &str, connection: &str) -> Self {
        Self {
            origin,
            client: Some(client.into()),
            whose: Whose::Own,
            connection: connection.into(),
        }
    }
}

impl Node {
    /// The agents whose credentials this node holds for an instance, the latest first.
    pub async fn agent_callers(&self, instance: &str) -> Result<Vec<AgentCaller>> {
        let id = self.instance(instance).await?.id;
        let serving = self.serving.lock().get(&id).cloned();
        Ok(serving.map(|serving| serving.held.callers()).unwrap_or_default())
    }

    /// `given` are headers that the user gave for this call. If one of them is a credential they take
    /// the place of the others, and otherwise they go beside them.
    pub(crate) fn presented(
        &self,
        server: &Reachable,
        whose: &Whose,
        given: &[(String, String)],
    ) -> Result<Presented> {
        let mut credentials = match whose {
            Whose::Own => server.credentials(),
            Whose::Agent(id) => {
                let held = self.serving_of(server).and_then(|serving| serving.held.of(id));
                held.ok_or_else(|| {
                    ErrorKind::NotFound.because(
                        "Staple no longer has that agent's credentials. Let it make a call, and pick it again.",
                    )
                })?
            }
        };
        if has_credential(given) {
            credentials.headers = given.to_vec();
            let identity = self.id_of(&credentials);
            return Ok(Presented::new(server, credentials, identity));
        }
        Ok(Presented::new(server, credentials, whose.clone().into()).beside(given))
    }

    /// The id that an agent would have if it sent these, which may have other headers among them.
    fn id_of(&self, sent: &Credentials) -> String {
        let headers = sent.headers.iter().cloned().collect();
        id_of(
            &self.store,
            &Credentials { query: sent.query.clone(), ..credentials_in(&headers, "") },
        )
    }
}

impl Presented {
    /// A command is given no credentials, and its caller is the environment that it runs in.
    fn new(server: &Reachable, credentials: Credentials, identity: String) -> Self {
        let identity = match server.target {
            Target::Url(_) => Some(identity),
            Target::Command(_) => server.launch.as_ref().map(|launch| launch.id.clone()),
        };
        Self { credentials, identity }
    }

    fn beside(mut self, given: &[(String, String)]) -> Self {
        let headers = &mut self.credentials.headers;
        headers.retain(|(name, _)| given.iter().all(|(other, _)| other != name));
        headers.extend_from_slice(given);
        self
    }
}

pub fn has_credential(headers: &[(String, String)]) -> bool {
    headers.iter().any(|(name, _)| authenticates(name))
}
