//! Making a recorded call again as the caller who made it, and saying so where that cannot be done.

use staple_catalog::{Launch, Resolved};
use staple_edge::Target;
use staple_error::Result;
use staple_store::Instance;
use staple_timeline::{Event, OWN_CALLER, Origin, OtherCaller};

use crate::caller::Whose;
use crate::credentials::{Presented, has_credential};
use crate::service::Calling;

/// An instance in the environment that a recorded request met, if Staple still has that.
pub async fn as_it_ran(calling: &Calling, instance: Instance, request: &Event) -> Result<Resolved> {
    if let Some(id) = &request.caller
        && let Some(launch) = Launch::find(&calling.store, &instance, Some(id)).await?
    {
        return Ok(Resolved::launched(instance, launch));
    }
    if instance.is_wrapped && was_launched(request) {
        return calling.catalog.as_last_launched(instance).await;
    }
    calling.catalog.resolve(instance)
}

/// What a replay of `request` presents, and how that differs from what its caller had.
/// `same_server` says that the original went to `server`.
pub fn presented_again(
    calling: &Calling,
    (server, same_server): (&Resolved, bool),
    request: &Event,
    picked: Option<&Whose>,
    given: &[(String, String)],
) -> Result<(Presented, Option<OtherCaller>)> {
    if matches!(server.target, Target::Command(_)) {
        let presented = calling.presented(server, &Whose::Own, given)?;
        let is_as_launched = presented.identity.is_some()
            && presented.identity.as_deref() == request.caller.as_deref()
            && server.variables.is_empty();
        let differs =
            same_server && server.instance.is_wrapped && was_launched(request) && !is_as_launched;
        return Ok((presented, differs.then_some(OtherCaller::Environment)));
    }

    let original = if same_server { whose_was(calling, server, request) } else { None };
    let is_picked = picked.is_some() || has_credential(given);
    let was_anonymous = original.is_none() && !request.had_credentials();
    if was_anonymous && same_server && !is_picked {
        return Ok((Presented::default().beside(given), None));
    }

    let whose = picked.or(original.as_ref()).unwrap_or(&Whose::Own);
    let whose = if has_credential(given) { &Whose::Own } else { whose };
    let presented = calling.presented(server, whose, given)?;
    let id = calling.caller_id(&presented.credentials);
    let is_same_caller = (original.as_ref() == Some(whose) && !has_credential(given))
        || request.caller.as_deref() == Some(&id)
        || original == Some(Whose::Agent(id));
    // With no credentials at all, its row has another note. Another server has its own callers.
    let needs_no_note = !presented.credentials.authenticate() || was_anonymous && !same_server;
    let used = if is_picked { OtherCaller::PickedCredentials } else { OtherCaller::OwnCredentials };
    let other = (!is_same_caller && !needs_no_note).then_some(used);
    Ok((presented, other))
}

/// `None` if the request had no credentials, or this node does not have them.
fn whose_was(calling: &Calling, server: &Resolved, request: &Event) -> Option<Whose> {
    // Requests that were stored in database format 1 name no caller.
    let is_own = match request.caller.as_deref() {
        Some(caller) => caller == OWN_CALLER,
        None => !matches!(request.origin, Origin::Agent | Origin::Replay),
    };
    if is_own {
        return Some(Whose::Own);
    }
    calling.serving(&server.instance.id)?.held.caller_of(request).map(Whose::Agent)
}

/// Whether a request went to a command in an environment that a client gave it.
fn was_launched(request: &Event) -> bool {
    request.exchange.is_none() || request.origin != Origin::Agent && request.caller.is_some()
}
