//! The developer's side of a tunnel: it dials a relay, and dials again for as long as it runs.
//!
//! It has the far half of each edge. Whatever a relay asks, that reaches the one target that the
//! user named, by the paths that they allowed.

mod output;
mod session;
mod state;

use std::sync::Arc;
use std::time::Duration;

use staple_calling::new_edge;
use staple_client::{Credentials, demands_sign_in};
use staple_edge::{Options, Sink, Target};
use staple_error::{Error, ErrorKind, Result};
use staple_history::Update;
use staple_tunnel::Handshake;
use tokio::sync::{mpsc, watch};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::remote::Remote;
use crate::wire::{Answer, Hello, Welcome};
use session::{ClientSession, Ending};
use state::ClientState;

pub use state::LocalServer;

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const MAX_PAUSE: Duration = Duration::from_secs(5);
const DIAL_TIME: Duration = Duration::from_secs(20);

pub struct TunnelClient {
    state: Arc<ClientState>,
    rows: Option<mpsc::Receiver<Update>>,
    dismissal: watch::Receiver<Option<Error>>,
    dialling: JoinHandle<()>,
}

impl TunnelClient {
    /// Returns once the relay has welcomed the first dial.
    pub async fn connect(
        remote: Remote,
        server: LocalServer,
        hello: Hello,
    ) -> Result<(Self, Welcome)> {
        let wants_rows = hello.options.ticker.is_some();
        let (sender, rows) = mpsc::channel(1);
        let state = Arc::new(ClientState {
            remote,
            server,
            hello: hello.into(),
            rows: sender,
            stopping: CancellationToken::new(),
            sessions: TaskTracker::new(),
        });
        let (session, welcome) = state.connect().await?.map_err(as_refusal)?;
        let (dismiss, dismissal) = watch::channel(None);
        let staying = state.clone().stay_connected(session, welcome.mcp_url.clone());
        let dialling = tokio::spawn(async move {
            dismiss.send_replace(Some(staying.await));
        });
        Ok((Self { state, rows: wants_rows.then_some(rows), dismissal, dialling }, welcome))
    }

    pub fn take_rows(&mut self) -> Option<mpsc::Receiver<Update>> {
        self.rows.take()
    }

    pub async fn dismissed(&self) -> Error {
        let dismissal = self
            .dismissal
            .clone()
            .wait_for(Option::is_some)
            .await
            .ok()
            .and_then(|error| error.clone());
        dismissal.unwrap_or_else(|| ErrorKind::Unreachable.because("The tunnel has closed."))
    }

    pub async fn stop(self) {
        self.dialling.abort();
        self.state.stopping.cancel();
        self.state.sessions.close();
        self.state.sessions.wait().await;
        self.state.server.agents.stop().await;
    }
}

impl ClientState {
    /// The outer error is temporary, and worth another dial. The inner one is final.
    async fn connect(self: &Arc<Self>) -> Result<Result<(Arc<ClientSession>, Welcome)>> {
        let connecting = async {
            let (handshake, welcome) = match self.greet().await? {
                Ok(greeted) => greeted,
                Err(refusal) if matches!(refusal.code, ErrorKind::Store | ErrorKind::TooMany) => {
                    return Err(as_refusal(refusal));
                }
                Err(refusal) => return Ok(Err(refusal)),
            };
            let session = ClientSession::begin(self, handshake).await;
            let session = session
                .ok_or_else(|| self.remote.unreachable(&std::io::Error::other("it hung up")))?;
            let asked = &mut self.hello.lock().options;
            asked.is_resuming = true;
            asked.new_session = false;
            if let Some(ticker) = &mut asked.ticker {
                ticker.after.get_or_insert((welcome.session.clone(), welcome.cursor));
            }
            Ok(Ok((session, welcome)))
        };
        tokio::time::timeout(DIAL_TIME, connecting)
            .await
            .map_err(|late| self.remote.unreachable(&late))?
    }

    /// Whether the server has a sign-in decides whether a new URL needs a secret. A server that is not
    /// up yet is taken to have none.
    async fn has_sign_in(&self) -> bool {
        let is_worth_asking = self.server.may_ask && matches!(self.server.target, Target::Url(_));
        // This request is in a run of its own, which nothing stores.
        let sink = Sink::new(self.server.sink.run().clone(), self.server.sink.limits());
        match (
            new_edge(&self.server.target, Options::default(), &sink),
            Credentials::default().address_of(&self.server.target),
        ) {
            (Ok(edge), Some(address)) if is_worth_asking => demands_sign_in(&edge, address).await,
            _ => false,
        }
    }

    async fn greet(&self) -> Result<Result<(Handshake, Welcome)>> {
        let mut handshake = match self.remote.dial().await? {
            Ok(handshake) => handshake,
            Err(refusal) => return Ok(Err(refusal)),
        };
        let mut hello = self.hello.lock().clone();
        hello.options.has_sign_in = self.has_sign_in().await;
        hello.options.secrets = Arc::unwrap_or_clone(self.server.redactor.fingerprints());
        let answer = async { handshake.send(&hello).await.and(handshake.receive().await) }.await;
        Ok(match answer.map_err(|cause| self.remote.unreachable(&cause))? {
            Answer::Welcome(welcome) => Ok((handshake, welcome)),
            Answer::Refused(refusal) => Err(refusal),
        })
    }

    /// Dials again whenever the connection ends. Returns only with the reason why it cannot go on.
    async fn stay_connected(
        self: Arc<Self>,
        mut session: Arc<ClientSession>,
        mut url: String,
    ) -> Error {
        loop {
            let mut is_lost = match session.ending().await {
                Ending::Goodbye(why) => return why,
                ending => matches!(ending, Ending::Lost),
            };
            if is_lost {
                tracing::warn!("The connection to the relay was lost. Staple is dialling again.");
            }
            let mut pause = FIRST_PAUSE;
            let welcome = loop {
                match self.connect().await {
                    Ok(Ok((next, welcome))) => {
                        session = next;
                        break welcome;
                    }
                    Ok(Err(refusal)) => return as_refusal(refusal),
                    Err(error) if !std::mem::replace(&mut is_lost, true) => {
                        tracing::warn!(
                            "The connection to the relay was lost. {error} Staple is dialling again."
                        );
                    }
                    Err(_) => {}
                }
                tokio::time::sleep(jittered(pause)).await;
                pause = (2 * pause).min(MAX_PAUSE);
            };
            if welcome.mcp_url != url {
                url = welcome.mcp_url;
                tracing::warn!("The tunnel has a new agent URL: {url}");
            } else if is_lost {
                tracing::warn!("Connected to the relay again, at the same URL.");
            }
        }
    }
}

/// Whatever a relay's reason, to the user it is the relay that has refused.
fn as_refusal(error: Error) -> Error {
    if error.code == ErrorKind::Invalid {
        error
    } else {
        ErrorKind::Unreachable.because(error.message)
    }
}

/// From half of a pause to all of it, so that a relay that restarts is not dialled by all at once.
fn jittered(pause: Duration) -> Duration {
    pause.mul_f64(0.5 + f64::from(jiff::Timestamp::now().subsec_microsecond() % 1_000) / 2_000.0)
}
