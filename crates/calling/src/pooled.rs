//! One caller's connection to a server, kept between calls so that the server keeps its state.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use staple_client::{Client, ConnectOptions, Connection, Credentials, Failure, Host, header_map};
use staple_edge::{Access, Caller, Edge, Target};
use staple_protocol::revision::Revision;
use staple_recorder::{RunRows, SharedRedactor};
use staple_store::{Instance, InstanceId, UserId};
use tokio::sync::{OnceCell, RwLock, RwLockReadGuard, oneshot};
use tokio::task::JoinHandle;

use crate::call::Call;
use crate::caller::CallerSpec;
use crate::errand::Errand;

const CLOSING_TIME: Duration = Duration::from_secs(3);

/// A connection ends, with its MCP session and its child, when the last holder drops it.
pub struct Pooled {
    pub instance: InstanceId,
    pub user: UserId,
    pub terms: Terms,
    pub edge: Arc<Edge>,
    pub rows: RunRows,
    pub redactor: SharedRedactor,
    /// Empty until the first call, and always for an endpoint, whose apps make their own handshakes.
    pub connection: Arc<OnceCell<Connection>>,
    /// The JSON text of each tool, once the tools have been listed on this connection.
    pub tools: Mutex<Option<Arc<Vec<String>>>>,
    pub last_used: Mutex<Instant>,
    credentials: Mutex<Credentials>,
    in_use: Arc<RwLock<()>>,
    /// Dropping this sender tells the closing task to close the connection.
    _held: oneshot::Sender<()>,
    closing_task: JoinHandle<()>,
}

/// What a connection was made for. A change in any of this needs a new connection.
#[derive(Clone, PartialEq)]
pub struct Terms {
    pub caller: CallerSpec,
    /// What its rows are recorded with as their caller.
    pub identity: Option<String>,
    /// An MCP session that was opened with a sign-in must not outlast it.
    pub is_signed_in: bool,
    pub target: Target,
    pub headers: Vec<(String, String)>,
    pub variables: Vec<(String, String)>,
    pub revision: Option<Revision>,
    pub roots: Vec<String>,
    /// The URL at which apps reach it, if it is their endpoint.
    pub endpoint: Option<url::Url>,
}

impl Pooled {
    pub fn new(instance: &Instance, terms: Terms, errand: Errand) -> Self {
        let (held, released) = oneshot::channel();
        let connection = Arc::<OnceCell<Connection>>::default();
        let in_use = Arc::<RwLock<()>>::default();
        Self {
            instance: instance.id.clone(),
            user: instance.user.clone(),
            terms,
            edge: errand.edge.clone(),
            rows: errand.rows.clone(),
            redactor: errand.redactor.clone(),
            connection: connection.clone(),
            tools: Mutex::default(),
            last_used: Instant::now().into(),
            credentials: Mutex::default(),
            in_use: in_use.clone(),
            _held: held,
            closing_task: tokio::spawn(close_when_released(errand, released, connection, in_use)),
        }
    }

    /// Closes the connection, and waits a while for its child to end.
    pub async fn close(self) {
        let Self { _held: held, closing_task, .. } = self;
        drop(held);
        tokio::time::timeout(CLOSING_TIME, closing_task).await.ok();
    }

    pub fn is_cut_off(&self) -> bool {
        self.connection.get().is_some_and(|open| open.client.is_cut_off())
    }

    pub async fn connect(&self, call: &Arc<Call>) -> std::result::Result<&Connection, Failure> {
        let Terms { caller, identity, target, revision, roots, .. } = &self.terms;
        let open = async || {
            let credentials = self.credentials.lock().clone();
            let caller = Caller {
                access: if caller.sees_hidden_tools { Access::Own } else { Access::App },
                origin: caller.origin,
                replay: None,
                client: caller.client.as_deref().map(Into::into),
                identity: identity.as_deref().map(Into::into),
            };
            let idle = Call::unattended();
            idle.set_roots(roots.clone());
            let uri = credentials.address_of(target).unwrap_or_default();
            let client = Client::new(self.edge.clone(), uri, caller, idle);
            client.edit_headers(|headers| headers.extend(header_map(credentials.headers)));
            let host: Arc<dyn Host> = call.clone();
            let is_command = matches!(target, Target::Command(_));
            let approach =
                ConnectOptions { revision: *revision, is_command, has_roots: !roots.is_empty() };
            Connection::open(client, approach, &host).await
        };
        self.connection.get_or_try_init(open).await
    }

    /// While this is held, a node that is stopping leaves the connection open, so a cancel can get out.
    pub async fn occupy(&self) -> RwLockReadGuard<'_, ()> {
        self.in_use.read().await
    }

    pub fn present(&self, credentials: Credentials) {
        for (name, value) in &credentials.headers {
            self.redactor.lock().header(name, value);
        }
        let before = std::mem::replace(&mut *self.credentials.lock(), credentials.clone());
        if before != credentials
            && let Some(connection) = self.connection.get()
        {
            connection.client.edit_headers(|headers| {
                before.headers.iter().for_each(|(name, _)| drop(headers.remove(name)));
                headers.extend(header_map(credentials.headers));
            });
        }
    }
}

async fn close_when_released(
    errand: Errand,
    released: oneshot::Receiver<()>,
    connection: Arc<OnceCell<Connection>>,
    in_use: Arc<RwLock<()>>,
) {
    let stop_with_node = async {
        errand.stopping.clone().wait_for(|stopping| *stopping).await.ok();
        tokio::time::timeout(CLOSING_TIME, in_use.write()).await.ok();
        errand.interrupted().await;
    };
    tokio::select! {
        _ = released => {}
        () = stop_with_node => {}
    }
    if let Some(connection) = connection.get() {
        connection.client.close().await;
    }
    errand.finish().await;
}
