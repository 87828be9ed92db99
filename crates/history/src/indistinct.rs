//! Clients that cannot be told apart. A legacy client gives its name only in `initialize`, so on a server
//! that hands out no MCP session its later requests have nothing but their `User-Agent`.

use staple_protocol::revision::modern_version;

use crate::client_views::{Client, StepState};
use crate::halves::Halves;

/// A client whose requests are known by their `User-Agent` alone.
pub struct Lookalike {
    user_agent: String,
    /// It gave a name, and is not merely the rows that could be given none.
    has_initialized: bool,
}

impl Lookalike {
    /// `introduction` is the client's `initialize`, or else its newest request.
    pub fn of(introduction: &Halves) -> Option<Self> {
        let (_, sent) = introduction.sent.as_ref()?;
        let request = introduction.request()?;
        let has_scope = introduction.came_back.iter().any(|(_, answer)| answer.scope.is_some());
        let is_known =
            has_scope || sent.scope.is_some() || modern_version(request.params()).is_some();
        (!is_known).then(|| Self {
            user_agent: sent.headers.get("user-agent").unwrap_or_default().into(),
            has_initialized: request.method() == Some("initialize"),
        })
    }
}

/// Says of each client that shares its `User-Agent` with another that the two cannot be told apart.
pub fn note_indistinct(clients: Vec<(Client, Option<Lookalike>)>) -> Vec<Client> {
    let (mut clients, lookalikes): (Vec<_>, Vec<_>) = clients.into_iter().unzip();
    let names: Vec<_> = clients.iter().map(|client| client.name.clone()).collect();
    for (client, own) in clients.iter_mut().zip(&lookalikes) {
        let Some(own) = own else { continue };
        let is_alike =
            |other: &Lookalike| other.has_initialized && other.user_agent == own.user_agent;
        let alike =
            names.iter().zip(&lookalikes).filter(|(_, other)| other.as_ref().is_some_and(is_alike));
        let alike: Vec<_> = alike.map(|(name, _)| name.as_str()).collect();
        let [others @ .., last] = &alike[..] else { continue };
        if others.is_empty() {
            continue;
        }
        let whose = if own.has_initialized { "Their later requests" } else { "These requests" };
        client.indistinct = Some(format!(
            "{} and {last} cannot be told apart: they send the same User-Agent, and your server gives \
             them no MCP session. {whose} may be from any of them.",
            others.join(", ")
        ));
        for step in client.steps.iter_mut().filter(|step| step.state == StepState::NotReached) {
            step.state = StepState::Unknown;
        }
    }
    clients
}
