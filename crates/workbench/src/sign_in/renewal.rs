//! Keeping a token fresh. A refresh token may be good only once, so renewals take turns, and
//! none is left half done.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use staple_client::oauth::{Grant, SignInError, Tokens};
use staple_store::InstanceId;

use crate::targets::{Reachable, grant_of};
use crate::{ErrorKind, Node, Result};

/// Waiting for the store's lock takes a connection, so an instance's renewals queue here first.
pub type Queues = Mutex<HashMap<InstanceId, Arc<tokio::sync::Mutex<()>>>>;

impl Node {
    /// Renews the server's token if it is about to expire, or `was_refused`. Says if it has a new
    /// one.
    pub(crate) async fn renew(&self, server: &mut Reachable, was_refused: bool) -> Result<bool> {
        let held = server.grant.tokens.clone().filter(|tokens| was_refused || tokens.are_due());
        let Some(held) = held else { return Ok(false) };
        let (node, same_server, old) = (self.clone(), server.clone(), held.clone());
        // The new tokens are stored even if the caller leaves.
        let renewing =
            tokio::spawn(async move { node.renewed(&same_server, &old, was_refused).await });
        server.grant = renewing.await.map_err(|cause| ErrorKind::Store.because(cause))??;
        Ok(server.grant.tokens.is_some() && !holds(&server.grant, &held))
    }

    /// The grant as it stands once `held` has been renewed, here or by another.
    async fn renewed(&self, server: &Reachable, held: &Tokens, was_refused: bool) -> Result<Grant> {
        let id = &server.instance.id;
        let queue = self.sign_ins.renewals.lock().entry(id.clone()).or_default().clone();
        let _first = queue.lock().await;
        let _alone = self.store.lock_for_renewal(id).await?;
        let mut standing = grant_of(&self.instance(id.as_str()).await?);
        if !holds(&standing, held) || held.refresh_token.is_none() {
            return Ok(standing);
        }
        let (errand, authorizer) = self.authorizer(server).await?;
        let renewed = authorizer.refresh(held).await;
        let storing = self.edit_grant(id, |grant| {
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
            Err(error @ SignInError::Unreachable(_)) if was_refused => Err(error.into()),
            _ => stored.map(|()| standing),
        }
    }
}

fn holds(grant: &Grant, tokens: &Tokens) -> bool {
    grant.tokens.as_ref().is_some_and(|own| own.access_token == tokens.access_token)
}
