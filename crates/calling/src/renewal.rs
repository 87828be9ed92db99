//! Keeping a token fresh. A refresh token may be good only once, so renewals take turns, and
//! none is left half done.

use staple_catalog::{Resolved, grant_of};
use staple_client::oauth::{Authorizer, Grant, SignInError, Tokens};
use staple_edge::{Access, Caller, Target};
use staple_error::{Error, ErrorKind, Result, detach};
use staple_timeline::Origin;

use crate::errand::Errand;
use crate::service::Calling;

/// An errand, and an OAuth client that sends its requests through that.
pub async fn authorizer(calling: &Calling, server: &Resolved) -> Result<(Errand, Authorizer)> {
    let Target::Url(url) = &server.target else {
        let why = "A command has no sign-in. It takes its credentials from its variables.";
        return Err(ErrorKind::Invalid.because(why));
    };
    let plain = url::Url::parse(&url.origin().ascii_serialization())
        .and_then(|origin| origin.join(url.path()));
    let plain = plain.map_err(|cause| ErrorKind::Invalid.because(cause))?;
    let agent_url = calling.agent_url_of(server).await?;
    let errand = calling.begin_errand(server, &[]).await?;
    let caller = Caller::new(Access::Own, Origin::Playground);
    let authorizer = Authorizer { edge: errand.edge.clone(), caller, server: plain, agent_url };
    Ok((errand, authorizer))
}

/// Renews the server's token if it is about to expire, or `was_refused`. Says if it has a new
/// one.
pub async fn renew(calling: &Calling, server: &mut Resolved, was_refused: bool) -> Result<bool> {
    let held = server.grant.tokens.clone().filter(|tokens| was_refused || tokens.are_due());
    let Some(held) = held else { return Ok(false) };

    // The new tokens are stored even if the caller leaves.
    let renewing = {
        let calling = calling.clone();
        let server = server.clone();
        let held = held.clone();
        async move { renewed(&calling, &server, &held, was_refused).await }
    };
    server.grant = detach(renewing).await?;
    Ok(server.grant.tokens.is_some() && !holds(&server.grant, &held))
}

/// The grant as it stands once `held` has been renewed, here or by another.
async fn renewed(
    calling: &Calling,
    server: &Resolved,
    held: &Tokens,
    was_refused: bool,
) -> Result<Grant> {
    let id = &server.instance.id;
    let queue = calling.renewals.lock().entry(id.clone()).or_default().clone();
    let _first = queue.lock().await;
    let _alone = calling.store.lock_for_renewal(id).await?;
    let mut standing = grant_of(&calling.catalog.instance(id.as_str()).await?);
    if !holds(&standing, held) || held.refresh_token.is_none() {
        return Ok(standing);
    }
    let (errand, authorizer) = authorizer(calling, server).await?;
    let renewed = authorizer.refresh(held).await;
    let storing = calling.catalog.edit_grant(id, |grant| {
        match &renewed {
            // The user has signed out meanwhile, or in afresh.
            _ if !holds(grant, held) => {}
            Ok(tokens) => grant.tokens = Some(tokens.clone()),
            Err(SignInError::Refused(_)) => {
                grant.tokens = None;
                grant.forget_registrations();
            }
            Err(SignInError::Unreachable(_)) => {}
        }
        standing = grant.clone();
    });
    let stored = storing.await;
    errand.finish().await;
    match renewed {
        Err(error @ SignInError::Unreachable(_)) if was_refused => Err(sign_in_error(error)),
        _ => stored.map(|()| standing),
    }
}

fn holds(grant: &Grant, tokens: &Tokens) -> bool {
    grant.tokens.as_ref().is_some_and(|own| own.access_token == tokens.access_token)
}

pub fn sign_in_error(error: SignInError) -> Error {
    match error {
        SignInError::Unreachable(why) => ErrorKind::Unreachable.because(why),
        SignInError::Refused(why) => ErrorKind::SignInFailed.because(why),
    }
}
