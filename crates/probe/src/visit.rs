//! One run of the probe: what it is given, how long it may take, and tidying up after it.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use http::{HeaderMap, HeaderName, HeaderValue, Method, Uri};
use parking_lot::Mutex;
use staple_client::Credentials;
use staple_edge::{Edge, Target};
use staple_protocol::revision::SESSION_HEADER;
use url::Url;

use crate::ledger::{Ledger, Observations};
use crate::wire::{Draft, Reply};
use crate::{Transport, areas};

/// How long the server has for each answer.
pub const DEFAULT_PATIENCE: Duration = Duration::from_secs(5);
/// The whole run may take this many times as long.
const RUN_FACTOR: u32 = 12;
const GOODBYE_TIME: Duration = Duration::from_secs(2);

pub struct Probe {
    pub edge: Arc<Edge>,
    pub target: Target,
    /// Where agents reach the server through Staple, if they can.
    pub agent_url: Option<Url>,
    /// The origin of a tunnel in front of that.
    pub external_url: Option<Url>,
    pub credentials: Credentials,
    pub patience: Duration,
    /// How long to watch a quiet stream for a sign of life.
    pub idle: Option<Duration>,
    /// Nobody asked for this run, so it leaves out what is known to bring running servers down.
    pub is_gentle: bool,
}

/// What the steps of one run share.
pub struct Visit {
    pub probe: Probe,
    pub ledger: Ledger,
    pub state: Mutex<State>,
}

pub struct State {
    pub uri: Uri,
    pub transport: Transport,
    /// The id of each MCP session that has been opened and not yet ended.
    pub sessions: Vec<HeaderValue>,
    /// Every MCP session id that the server has given out.
    pub session_ids: Vec<HeaderValue>,
    /// Methods that went unanswered once, and are not waited for again.
    pub hung: HashSet<String>,
    /// The first 401 that the server gave, and its exchange.
    pub challenge: Option<(HeaderMap, u64)>,
}

impl Probe {
    /// It cleans up and returns early if `interrupted` resolves.
    pub async fn run(self, interrupted: impl Future<Output = ()>) -> Observations {
        let allowed =
            self.patience.saturating_mul(RUN_FACTOR).saturating_add(self.idle.unwrap_or_default());
        let state = State {
            uri: self.credentials.address_of(&self.target).unwrap_or_default(),
            transport: match self.target {
                Target::Url(_) => Transport::StreamableHttp,
                Target::Command(_) => Transport::Stdio,
            },
            sessions: Vec::new(),
            session_ids: Vec::new(),
            hung: HashSet::new(),
            challenge: None,
        };
        let visit = Visit { probe: self, ledger: Ledger::default(), state: Mutex::new(state) };
        tokio::select! {
            () = Box::pin(areas::examine(&visit)) => {}
            () = tokio::time::sleep(allowed) => visit.ledger.obstacle("The probe ran out of time."),
            () = interrupted => visit.ledger.obstacle("The probe was stopped."),
        }
        let left_open = std::mem::take(&mut visit.state.lock().sessions);
        let session = |id| HeaderMap::from_iter([(HeaderName::from_static(SESSION_HEADER), id)]);
        let goodbyes = left_open.into_iter().map(|id| visit.end_session(session(id)));
        tokio::time::timeout(GOODBYE_TIME, futures_util::future::join_all(goodbyes)).await.ok();
        visit.ledger.close()
    }
}

impl Visit {
    pub fn transport(&self) -> Transport {
        self.state.lock().transport
    }

    /// The server's URL, as it may be shown: without credentials or a query.
    pub fn url(&self) -> Option<Url> {
        let Target::Url(url) = &self.probe.target else { return None };
        Url::parse(&url.origin().ascii_serialization()).ok()?.join(url.path()).ok()
    }

    pub async fn end_session(&self, session: HeaderMap) -> Reply {
        self.state.lock().sessions.retain(|open| Some(open) != session.get(SESSION_HEADER));
        let goodbye = Draft::bare(self, Method::DELETE, "A DELETE of the MCP session");
        self.fetch(goodbye.headers(&session)).await
    }
}
