//! Making a recorded call again as the caller who made it, and saying so where that cannot be done.

use staple_edge::Target;
use staple_store::Instance;
use staple_timeline::{Event, OWN_CALLER, Origin, OtherCaller};

use super::{Presented, Whose, has_credential};
use crate::targets::Reachable;
use crate::{Node, Result};

impl Node {
    /// An instance in the environment that a recorded request met, if Staple still has that.
    pub(crate) async fn as_it_ran(&self, instance: Instance, request: &Event) -> Result<Reachable> {
        if let Some(id) = &request.caller
            && let Some(launch) = self.launch(&instance, Some(id)).await?
        {
            return Ok(Reachable::launched(instance, launch));
        }
        if instance.is_wrapped && was_launched(request) {
            return self.as_last_launched(instance).await;
        }
        self.reachable(instance)
    }

    /// What a replay of `request` presents, and how that differs from what its caller had. `server`
    /// `is_the_same` if the request went to it.
    pub(crate) fn presented_again(
        &self,
        (server, is_the_same): (&Reachable, bool),
        request: &Event,
        picked: Option<&Whose>,
        given: &[(String, String)],
    ) -> Result<(Presented, Option<OtherCaller>)> {
        if matches!(server.target, Target::Command(_)) {
            let presented = self.presented(server, &Whose::Own, given)?;
            let is_as_launched = presented.identity.is_some()
                && presented.identity.as_deref() == request.caller.as_deref()
                && server.variables.is_empty();
            let differs = is_the_same
                && server.instance.is_wrapped
                && was_launched(request)
                && !is_as_launched;
            return Ok((presented, differs.then_some(OtherCaller::Environment)));
        }

        let original = if is_the_same { self.whose_was(server, request) } else { None };
        let is_picked = picked.is_some() || has_credential(given);
        let was_anonymous = original.is_none() && !request.had_credentials();
        if was_anonymous && is_the_same && !is_picked {
            return Ok((Presented::default().beside(given), None));
        }

        let whose = picked.or(original.as_ref()).unwrap_or(&Whose::Own);
        let whose = if has_credential(given) { &Whose::Own } else { whose };
        let presented = self.presented(server, whose, given)?;
        let id = self.id_of(&presented.credentials);
        let is_same_caller = (original.as_ref() == Some(whose) && !has_credential(given))
            || request.caller.as_deref() == Some(&id)
            || original == Some(Whose::Agent(id));
        // With no credentials at all, its row has another note. Another server has its own callers.
        let needs_no_note = !presented.credentials.authenticate() || was_anonymous && !is_the_same;
        let used =
            if is_picked { OtherCaller::PickedCredentials } else { OtherCaller::OwnCredentials };
        let other = (!is_same_caller && !needs_no_note).then_some(used);
        Ok((presented, other))
    }

    /// `None` if the request had no credentials, or this node does not have them.
    fn whose_was(&self, server: &Reachable, request: &Event) -> Option<Whose> {
        // In format 1, no request says who its caller was.
        let is_own = match request.caller.as_deref() {
            Some(caller) => caller == OWN_CALLER,
            None => !matches!(request.origin, Origin::Agent | Origin::Replay),
        };
        if is_own {
            return Some(Whose::Own);
        }
        self.serving_of(server)?.held.caller_of(request).map(Whose::Agent)
    }
}

/// Whether a request went to a command in an environment that a client gave it.
fn was_launched(request: &Event) -> bool {
    request.exchange.is_none() || request.origin != Origin::Agent && request.caller.is_some()
}
