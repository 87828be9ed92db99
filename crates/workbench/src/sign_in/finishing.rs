//! Finishing a sign-in on a relay, for the user whose browser has come back from it.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{ErrorKind, Node, Result};

/// What the authorization server sent a browser back with.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct SignInRedirect {
    /// The query of the redirect URI, which has `state`, and `code` or `error`.
    pub query: String,
}

impl Node {
    pub async fn finish_sign_in(&self, redirect: &SignInRedirect) -> Result<()> {
        let Some(relay) = self.relay() else {
            return Err(ErrorKind::NotFound.because("A laptop's sign-in ends at its own port."));
        };
        if let Some(outcome) = relay.callbacks.visit(self.store.user(), &redirect.query).await {
            return outcome.map_err(|why| ErrorKind::SignInFailed.because(why));
        }

        // A browser can come back to any node, and only the one that began the sign-in knows it.
        let peers = if self.is_forwarded { Vec::new() } else { self.store.peers().await? };
        for peer in peers.into_iter().filter(|peer| peer.is_relay && !self.is(&peer.node)) {
            match self.contact(peer).post("sign-ins/finish", redirect).await {
                Some(Err(error)) if error.code == ErrorKind::NotFound => {}
                Some(outcome) => return outcome,
                None => {}
            }
        }
        Err(ErrorKind::NotFound.because(
            "You have no such sign-in waiting. It is over, or another user began it, who has \
             been given nothing.",
        ))
    }
}
