//! The developer's side of a tunnel: it dials a relay, and dials again for as long as it runs.
//!
//! It has the far half of each edge. Whatever a relay asks, that reaches the one target that the
//! user named, by the paths that they allowed.

mod output;
mod visit;

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use staple_client::{Credentials, demands_sign_in};
use staple_edge::{CommandLine, Edge, Options, Sink, Target};
use staple_protocol::redact::Redactor;
use staple_tunnel::Line;
use tokio::sync::{mpsc, watch};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::relay::wire::{Answer, Hello, Ticking, Welcome, Wishes};
use crate::runs::Listing;
use crate::secrets::SharedRedactor;
use crate::serving::new_edge;
use crate::targets::Reachable;
use crate::up::Entrance;
use crate::{
    Error, ErrorKind, Node, Pages, Recordings, Remote, Result, TargetChoice, Up, UpOptions, Update,
};
use visit::{Ending, Visit};

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const MAX_PAUSE: Duration = Duration::from_secs(5);
const DIAL_TIME: Duration = Duration::from_secs(20);

pub struct Outpost {
    side: Arc<Side>,
    rows: Option<mpsc::Receiver<Update>>,
    dismissal: watch::Receiver<Option<Error>>,
    dialling: JoinHandle<()>,
    _listed: Listing,
}

/// What outlasts any one connection.
struct Side {
    remote: Remote,
    /// It is kept up to date for the next dial.
    hello: Mutex<Hello>,
    target: Target,
    options: Options,
    agents: Arc<Edge>,
    sink: Sink,
    redactor: SharedRedactor,
    /// Staple may ask the server whether it has a sign-in.
    may_ask: bool,
    rows: mpsc::Sender<Update>,
    stopping: CancellationToken,
    visits: TaskTracker,
}

impl Node {
    pub async fn up_through(
        &self,
        remote: Remote,
        choice: &TargetChoice,
        up: UpOptions,
    ) -> Result<Up> {
        staple_edge::allow_many_connections();
        let server = self.adopt(choice).await?;
        let options = up.for_edge(&server);
        let sink = self.new_run();
        let redactor = self.redactor_of(&server);
        let hello = hello(&server, choice, &up, &mut redactor.lock());
        let agents = Arc::new(new_edge(&server.target, options.clone(), &sink)?);
        self.keep_discovered_paths(&agents, server.instance.id.clone());
        let (sender, rows) = mpsc::channel(1);
        let side = Arc::new(Side {
            remote: remote.clone(),
            hello: hello.into(),
            target: server.target.clone(),
            options,
            agents: agents.clone(),
            sink: sink.clone(),
            redactor,
            may_ask: !up.is_quiet && up.agent_token.is_none(),
            rows: sender,
            stopping: CancellationToken::new(),
            visits: TaskTracker::new(),
        });
        let (visit, welcome) = side.connect().await?.map_err(as_refusal)?;
        let (dismiss, dismissal) = watch::channel(None);
        let dialling = tokio::spawn({
            let (side, url) = (side.clone(), welcome.mcp_url.clone());
            async move { drop(dismiss.send_replace(Some(side.stay_connected(visit, url).await))) }
        });
        let (rows, _listed) =
            (up.ticker_lag.map(|_| rows), self.runs.list(&server.instance.id, &sink));
        Ok(Up {
            session: welcome.session,
            cursor: welcome.cursor,
            mcp_id: welcome.mcp_id,
            slug: welcome.slug,
            agent_url: welcome.mcp_url,
            local_url: None,
            needs_token: up.agent_token.is_some(),
            has_secret_path: welcome.has_secret_path,
            pages: Pages { api_url: remote.origin().into(), code: None },
            recordings: Recordings::Relay(remote),
            server,
            edge: agents,
            entrance: Entrance::Tunnel(Outpost { side, rows, dismissal, dialling, _listed }),
        })
    }
}

impl Outpost {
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
        self.side.stopping.cancel();
        self.side.visits.close();
        self.side.visits.wait().await;
        self.side.agents.stop().await;
    }
}

impl Side {
    /// The outer error may pass, and the inner will not.
    async fn connect(self: &Arc<Self>) -> Result<Result<(Arc<Visit>, Welcome)>> {
        let connecting = async {
            let (line, welcome) = match self.greet().await? {
                Ok(greeted) => greeted,
                Err(refusal) if matches!(refusal.code, ErrorKind::Store | ErrorKind::TooMany) => {
                    return Err(as_refusal(refusal));
                }
                Err(refusal) => return Ok(Err(refusal)),
            };
            let visit = Visit::begin(self, line).await;
            let visit = visit
                .ok_or_else(|| self.remote.unreachable(&std::io::Error::other("it hung up")))?;
            let wishes = &mut self.hello.lock().wishes;
            (wishes.is_resuming, wishes.new_session) = (true, false);
            if let Some(ticker) = &mut wishes.ticker {
                ticker.after.get_or_insert((welcome.session.clone(), welcome.cursor));
            }
            Ok(Ok((visit, welcome)))
        };
        tokio::time::timeout(DIAL_TIME, connecting)
            .await
            .map_err(|late| self.remote.unreachable(&late))?
    }

    /// Whether the server has a sign-in decides whether a new URL needs a secret. A server that is not
    /// up yet is taken to have none.
    async fn has_sign_in(&self) -> bool {
        let is_worth_asking = self.may_ask && matches!(self.target, Target::Url(_));
        // This request is in a run of its own, which nothing stores.
        let sink = Sink::new(self.sink.run().clone(), self.sink.limits());
        match (
            new_edge(&self.target, Options::default(), &sink),
            Credentials::default().address_of(&self.target),
        ) {
            (Ok(edge), Some(address)) if is_worth_asking => demands_sign_in(&edge, address).await,
            _ => false,
        }
    }

    async fn greet(&self) -> Result<Result<(Line, Welcome)>> {
        let mut line = match self.remote.dial().await? {
            Ok(line) => line,
            Err(refusal) => return Ok(Err(refusal)),
        };
        let mut hello = self.hello.lock().clone();
        hello.wishes.has_sign_in = self.has_sign_in().await;
        hello.wishes.secrets = Arc::unwrap_or_clone(self.redactor.fingerprints());
        let answer = async { line.say(&hello).await.and(line.hear().await) }.await;
        Ok(match answer.map_err(|cause| self.remote.unreachable(&cause))? {
            Answer::Welcome(welcome) => Ok((line, welcome)),
            Answer::Refused(refusal) => Err(refusal),
        })
    }

    /// Gives why it can no longer.
    async fn stay_connected(self: &Arc<Self>, mut visit: Arc<Visit>, mut url: String) -> Error {
        loop {
            let mut is_lost = match visit.ending().await {
                Ending::Goodbye(why) => return why,
                ending => matches!(ending, Ending::Lost),
            };
            if is_lost {
                tracing::warn!("The connection to the relay was lost. Staple is dialling again.");
            }
            let mut pause = FIRST_PAUSE;
            let welcome = loop {
                match self.connect().await {
                    Ok(Ok((next, welcome))) => break (visit = next, welcome).1,
                    Ok(Err(refusal)) => return as_refusal(refusal),
                    Err(error) if !std::mem::replace(&mut is_lost, true) => {
                        tracing::warn!(
                            "The connection to the relay was lost. {error} Staple is dialling again."
                        );
                    }
                    Err(_) => {}
                }
                tokio::time::sleep(spread(pause)).await;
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
fn spread(pause: Duration) -> Duration {
    pause.mul_f64(0.5 + f64::from(jiff::Timestamp::now().subsec_microsecond() % 1_000) / 2_000.0)
}

fn hello(
    server: &Reachable,
    choice: &TargetChoice,
    up: &UpOptions,
    redactor: &mut Redactor,
) -> Hello {
    let target = match &server.target {
        Target::Command(command) => {
            let mut words =
                redactor.command(command.words()).into_iter().map(|word| redactor.sentence(word));
            let (program, folder) = (words.next().unwrap_or_default(), command.folder.clone());
            Target::Command(CommandLine { program, arguments: words.collect(), folder })
        }
        url => url.clone(),
    };
    let is_slug = choice.url().is_none() && matches!(choice.target, crate::TargetName::Text(_));
    let wishes = Wishes {
        name: choice.name.clone().or(server.instance.given_name.clone().filter(|_| is_slug)),
        suggested_name: Some(server.target.suggested_name()),
        headers: server.headers.clone(),
        allowed_paths: up.allowed_paths.iter().map(ToString::to_string).collect(),
        keep_host: up.keep_host,
        agent_token: up.agent_token.clone(),
        new_session: up.new_session,
        is_resuming: false,
        has_output: up.is_watched || matches!(target, Target::Command(_)),
        ticker: up.ticker_lag.map(|lag| Ticking { max_lag: Some(lag), after: None }),
        ..Wishes::default()
    };
    Hello { target, wishes }
}
