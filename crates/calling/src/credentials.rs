//! Turning a caller into the credentials that its call presents.

use staple_catalog::Resolved;
use staple_client::{Credentials, credentials_in};
use staple_edge::Target;
use staple_error::{ErrorKind, Result};
use staple_protocol::redact::authenticates;
use staple_recorder::{AgentCaller, id_of};

use crate::caller::Whose;
use crate::service::Calling;

/// What a call presents, and the `caller` that its rows are recorded with.
#[derive(Clone, Default, PartialEq)]
pub struct Presented {
    pub credentials: Credentials,
    pub identity: Option<String>,
}

impl Calling {
    /// The agents whose credentials this node holds for an instance, the latest first.
    pub async fn agent_callers(&self, instance: &str) -> Result<Vec<AgentCaller>> {
        let id = self.catalog.instance(instance).await?.id;
        Ok(self.serving(&id).map(|serving| serving.held.callers()).unwrap_or_default())
    }

    /// `given` are headers that the user gave for this call. If one of them is a credential they take
    /// the place of the others, and otherwise they go beside them.
    pub fn presented(
        &self,
        server: &Resolved,
        whose: &Whose,
        given: &[(String, String)],
    ) -> Result<Presented> {
        let mut credentials = match whose {
            Whose::Own => server.credentials(),
            Whose::Agent(id) => {
                let held =
                    self.serving(&server.instance.id).and_then(|serving| serving.held.of(id));
                held.ok_or_else(|| {
                    ErrorKind::NotFound.because(
                        "Staple no longer has that agent's credentials. Let it make a call, and pick it again.",
                    )
                })?
            }
        };
        if has_credential(given) {
            credentials.headers = given.to_vec();
            let identity = self.caller_id(&credentials);
            return Ok(Presented::new(server, credentials, identity));
        }
        Ok(Presented::new(server, credentials, whose.clone().into()).beside(given))
    }

    /// The id of an agent that sent these headers and this query. Other headers among them are ignored.
    pub fn caller_id(&self, sent: &Credentials) -> String {
        let headers = sent.headers.iter().cloned().collect();
        id_of(
            &self.store,
            &Credentials { query: sent.query.clone(), ..credentials_in(&headers, "") },
        )
    }
}

impl Presented {
    /// A command is given no credentials, and its caller is the environment that it runs in.
    fn new(server: &Resolved, credentials: Credentials, identity: String) -> Self {
        let identity = match server.target {
            Target::Url(_) => Some(identity),
            Target::Command(_) => server.launch.as_ref().map(|launch| launch.id.clone()),
        };
        Self { credentials, identity }
    }

    pub fn beside(mut self, given: &[(String, String)]) -> Self {
        let headers = &mut self.credentials.headers;
        headers.retain(|(name, _)| given.iter().all(|(other, _)| other != name));
        headers.extend_from_slice(given);
        self
    }
}

pub fn has_credential(headers: &[(String, String)]) -> bool {
    headers.iter().any(|(name, _)| authenticates(name))
}
