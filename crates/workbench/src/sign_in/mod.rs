//! Signing an instance in to its server, and disconnecting it.

mod callback;
mod finishing;
mod renewal;

use std::collections::HashMap;
use std::time::Duration;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use staple_client::oauth::{self, Authorizer, Challenge, Grant, SignInError};
use staple_edge::{Caller, Target};
use staple_store::{Instance, InstanceEdit, InstanceId};
use staple_timeline::Origin;
use tokio::sync::{oneshot, watch};
use utoipa::ToSchema;

use crate::catalog::Auth;
use crate::errand::Errand;
use crate::targets::{Reachable, Secrets, grant_of, sealable};
use crate::{Error, ErrorKind, Mcp, McpChanges, Node, Result, SignInState};
pub use callback::Callbacks;
use callback::{Callback, Outcome};
pub use finishing::SignInRedirect;

/// How long the user has at the authorization server.
const USER_TIME: Duration = Duration::from_secs(600);

/// Where a relay publishes the Client ID Metadata Document that it signs in to servers with.
pub const CLIENT_DOCUMENT: &str = "/oauth/client.json";

/// How a sign-in ended, once it has.
type Ended = watch::Receiver<Option<Outcome>>;

/// A sign-in that waits for the user.
#[derive(Serialize, ToSchema)]
pub struct SignInStart {
    /// Where to send the user. It is https, or on this machine.
    pub authorization_url: String,
    pub redirect_uri: String,
    #[serde(skip)]
    ended: Ended,
}

impl SignInStart {
    pub async fn finished(mut self) -> Result<()> {
        let ended = self.ended.wait_for(Option::is_some).await.ok().and_then(|ended| ended.clone());
        let ended = ended.unwrap_or_else(|| Err("The sign-in was given up.".into()));
        ended.map_err(|why| ErrorKind::SignInFailed.because(why))
    }
}

/// The latest sign-in that this node has begun for each instance.
#[derive(Default)]
pub struct SignIns {
    latest: Mutex<HashMap<InstanceId, Underway>>,
    renewals: renewal::Queues,
}

struct Underway {
    ended: Ended,
    /// Dropping it gives the sign-in up.
    give_up: oneshot::Sender<()>,
}

/// How a relay's sign-in stands, for its other nodes.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Progress {
    WaitingUntil(jiff::Timestamp),
    Failed(String),
    Over,
}

impl SignIns {
    fn progress(&self, instance: &InstanceId) -> Option<(SignInState, Option<String>)> {
        match self.latest.lock().get(instance)?.ended.borrow().clone() {
            None => Some((SignInState::Waiting, None)),
            Some(Err(why)) => Some((SignInState::Failed, Some(why))),
            Some(Ok(())) => None,
        }
    }

    /// Returns once its port is free again.
    async fn give_up(&self, instance: &InstanceId) {
        let Some(Underway { mut ended, give_up }) = self.latest.lock().remove(instance) else {
            return;
        };
        drop(give_up);
        ended.wait_for(Option::is_some).await.ok();
    }
}

impl From<SignInError> for Error {
    fn from(error: SignInError) -> Self {
        match error {
            SignInError::Unreachable(why) => ErrorKind::Unreachable.because(why),
            SignInError::Refused(why) => ErrorKind::SignInFailed.because(why),
        }
    }
}

impl Node {
    /// `None` if it is the stored tokens that say where things stand.
    pub(crate) fn sign_in_progress(
        &self,
        instance: &Instance,
    ) -> Option<(SignInState, Option<String>)> {
        if self.relay().is_none() {
            return self.sign_ins.progress(&instance.id);
        }
        match serde_json::from_str(instance.signing_in.as_deref()?).ok()? {
            Progress::WaitingUntil(end) => {
                (jiff::Timestamp::now() < end).then_some((SignInState::Waiting, None))
            }
            Progress::Failed(why) => Some((SignInState::Failed, Some(why))),
            Progress::Over => None,
        }
    }

    async fn note_progress(&self, instance: &InstanceId, progress: Progress) {
        if self.relay().is_some() {
            let signing_in = serde_json::to_string(&progress).ok();
            let edit =
                |_: &Instance| Result::Ok(InstanceEdit { signing_in, ..InstanceEdit::default() });
            self.store.edit_instance(instance, edit).await.ok();
        }
    }

    /// Goes as far as the user's own part, and then waits for that in the background.
    pub async fn sign_in(&self, instance: &str) -> Result<SignInStart> {
        let server = self.server(instance).await?;
        let (id, settings) = (server.instance.id.clone(), self.sign_in_settings(&server)?);
        self.sign_ins.give_up(&id).await;
        let user = self.store.user().clone();
        let mut callback = match self.relay() {
            Some(relay) => Callback::at(relay.callback_url(), user, relay.callbacks.clone()),
            None => Callback::open(settings.callback_port, user)?,
        };
        let (errand, authorizer) = self.authorizer(&server).await?;
        let uses_oauth = McpChanges { auth: Some(Auth::Oauth), ..McpChanges::default() };
        self.change_mcp(id.as_str(), uses_oauth).await?;
        let mut grant = server.grant.clone();
        let begun = authorizer.begin(&settings, &mut grant, &callback.uri).await;
        self.edit_grant(&id, |stored| stored.clients = grant.clients).await?;
        let ((end, ended), (give_up, given_up)) = (watch::channel(None), oneshot::channel());
        self.sign_ins.latest.lock().insert(id.clone(), Underway { ended: ended.clone(), give_up });
        let authorization = match begun {
            Ok(authorization) => authorization,
            Err(error) => {
                errand.finish().await;
                self.note_progress(&id, Progress::Failed(error.to_string())).await;
                end.send_replace(Some(Err(error.to_string())));
                return Err(error.into());
            }
        };
        let (authorization_url, redirect_uri) =
            (authorization.url.to_string(), callback.uri.clone());
        callback.expect(&authorization.state);
        self.note_progress(
            &id,
            Progress::WaitingUntil(
                jiff::Timestamp::now().checked_add(USER_TIME).unwrap_or_default(),
            ),
        )
        .await;
        let node = self.clone();
        tokio::spawn(async move {
            let redirected = async {
                tokio::select! {
                    query = callback.redirected() => query,
                    () = tokio::time::sleep(USER_TIME) => None,
                    () = errand.interrupted() => None,
                    _ = given_up => None,
                }
            };
            let outcome = match authorizer.finish(authorization, redirected).await {
                Ok(tokens) => {
                    node.edit_grant(&id, |g| (g.tokens, g.challenge) = (Some(tokens), None)).await
                }
                Err(error) => {
                    node.edit_grant(&id, Grant::forget_registrations).await.and(Err(error.into()))
                }
            };
            let outcome = outcome.map_err(|error| error.message);
            node.note_progress(&id, outcome.clone().err().map_or(Progress::Over, Progress::Failed))
                .await;
            callback.close(&outcome).await;
            errand.finish().await;
            end.send_replace(Some(outcome));
        });
        Ok(SignInStart { authorization_url, redirect_uri, ended })
    }

    /// Gives up a sign-in that waits for the user, and leaves an earlier one as it is.
    pub async fn cancel_sign_in(&self, instance: &str) -> Result<Mcp> {
        let id = self.instance(instance).await?.id;
        self.sign_ins.give_up(&id).await;
        self.note_progress(&id, Progress::Over).await;
        self.mcp(id.as_str()).await
    }

    /// Forgets an instance's tokens, and gives them back if the authorization server takes them.
    pub async fn sign_out(&self, instance: &str) -> Result<Mcp> {
        let instance = self.instance(instance).await?;
        self.sign_ins.give_up(&instance.id).await;
        self.note_progress(&instance.id, Progress::Over).await;
        self.links.close(&instance.id).await;
        self.endpoints.close(&instance.id);
        let mut taken = Grant::default();
        self.edit_grant(&instance.id, |grant| taken = std::mem::take(grant)).await?;
        if let Ok(server) = self.reachable(instance.clone())
            && let Some(tokens) = &taken.tokens
        {
            let (errand, authorizer) = self.authorizer(&server).await?;
            authorizer.revoke(tokens).await;
            errand.finish().await;
        }
        self.mcp(instance.id.as_str()).await
    }

    /// Keeps what a server turned a call away with, for the next sign-in to satisfy.
    pub(crate) async fn note_challenge(
        &self,
        instance: &InstanceId,
        challenge: Option<Challenge>,
    ) -> Result<()> {
        self.edit_grant(instance, |grant| grant.challenge = challenge).await
    }

    pub(crate) async fn edit_grant(
        &self,
        instance: &InstanceId,
        edit: impl FnOnce(&mut Grant),
    ) -> Result<()> {
        let edit = |instance: &Instance| {
            let mut grant = grant_of(instance);
            edit(&mut grant);
            Ok(InstanceEdit { grant: Some(sealable(&grant)?), ..InstanceEdit::default() })
        };
        self.store.edit_instance(instance, edit).await.map(drop)
    }

    async fn authorizer(&self, server: &Reachable) -> Result<(Errand, Authorizer)> {
        let Target::Url(url) = &server.target else {
            let why = "A command has no sign-in. It takes its credentials from its variables.";
            return Err(ErrorKind::Invalid.because(why));
        };
        let plain = url::Url::parse(&url.origin().ascii_serialization())
            .and_then(|origin| origin.join(url.path()));
        let plain = plain.map_err(|cause| ErrorKind::Invalid.because(cause))?;
        let agent_url = self.agent_url_of(server).await?;
        let errand = self.begin_errand(server, &[]).await?;
        let caller = Caller::from(Origin::Playground);
        let authorizer = Authorizer { edge: errand.edge.clone(), caller, server: plain, agent_url };
        Ok((errand, authorizer))
    }

    fn sign_in_settings(&self, server: &Reachable) -> Result<oauth::Settings> {
        let stored = Secrets::of(&server.instance).oauth;
        let fill = |value: Option<String>| value.as_deref().map(self.expander()).transpose();
        let origin =
            self.relay().map(|relay| relay.origin()).filter(|origin| origin.starts_with("https:"));
        Ok(oauth::Settings {
            client_id: fill(stored.client_id)?,
            client_secret: fill(stored.client_secret)?,
            client_metadata_url: stored
                .client_metadata_url
                .or(origin.map(|origin| format!("{origin}{CLIENT_DOCUMENT}"))),
            ..stored
        })
    }
}
