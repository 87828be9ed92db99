//! Finishing a sign-in on a relay, for the user whose browser has come back from it.

use serde::{Deserialize, Serialize};
use staple_error::{ErrorKind, Result};
use utoipa::ToSchema;

use super::service::SignIns;

/// What the authorization server sent a browser back with.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct SignInRedirect {
    /// The query of the redirect URI, which has `state`, and `code` or `error`.
    pub query: String,
}

impl SignIns {
    pub async fn finish_sign_in(&self, redirect: &SignInRedirect) -> Result<()> {
        if let Some(outcome) =
            self.callbacks.visit(self.calling.store.user(), &redirect.query).await
        {
            return outcome.map_err(|why| ErrorKind::SignInFailed.because(why));
        }

        // A browser can come back to any node, and only the one that began the sign-in knows it.
        let cluster = &self.calling.cluster;
        let others = if cluster.is_forwarded { Vec::new() } else { cluster.others().await? };
        for other in others.iter().filter(|other| other.peer.is_relay) {
            match other.post("sign-ins/finish", redirect).await {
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
