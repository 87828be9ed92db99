//! The connection that one caller's calls share, so that a server keeps its state between them.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use staple_client::{Approach, Client, Connection, Credentials, Failure, Host, header_map};
use staple_edge::{Caller, Edge, Target};
use staple_protocol::revision::Revision;
use staple_store::{InstanceId, Store, UserId};
use staple_timeline::RunId;
use tokio::sync::{OnceCell, RwLock, RwLockReadGuard, oneshot, watch};

use super::{Call, Playground};
use crate::secrets::SharedRedactor;
use crate::targets::Preferences;
use crate::{CallerSpec, Result};

const IDLE_TIME: Duration = Duration::from_secs(600);
const CLOSING_TIME: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct Links {
    open: Mutex<Vec<Arc<Link>>>,
    opening: tokio::sync::Mutex<()>,
}

/// It ends, with its MCP session and its child, when the last call that holds it does.
pub struct Link {
    instance: InstanceId,
    user: UserId,
    made_for: Purpose,
    edge: Arc<Edge>,
    pub run: RunId,
    pub redactor: SharedRedactor,
    pub connection: Arc<OnceCell<Connection>>,
    /// The JSON text of each, once they have been listed on this connection.
    pub tools: Mutex<Option<Arc<Vec<String>>>>,
    credentials: Mutex<Credentials>,
    last_used: Mutex<Instant>,
    in_use: Arc<RwLock<()>>,
    /// Dropping the first has the link closed, and the second is hung up on once it is.
    _held: oneshot::Sender<()>,
    closed: watch::Receiver<()>,
}

/// A change in any of this needs a new connection.
#[derive(PartialEq)]
struct Purpose {
    caller: CallerSpec,
    /// What its rows are recorded with as their caller.
    identity: Option<String>,
    /// An MCP session that was opened with a sign-in must not outlast it.
    is_signed_in: bool,
    target: Target,
    headers: Vec<(String, String)>,
    variables: Vec<(String, String)>,
    revision: Option<Revision>,
    roots: Vec<String>,
}

impl Links {
    /// The playground's link, with the credentials that it has now.
    pub async fn of(&self, playground: &Playground) -> Result<Arc<Link>> {
        let Playground { server, given, .. } = playground;
        let presented = playground.presented(server)?;
        let made_for = Purpose {
            caller: playground.caller.clone(),
            identity: presented.identity,
            is_signed_in: server.grant.tokens.is_some(),
            target: server.target.clone(),
            headers: [&server.headers[..], given].concat(),
            variables: server.variables.clone(),
            revision: playground.revision,
            roots: Preferences::of(&server.instance).roots,
        };
        let _alone = self.opening.lock().await;
        let is_rival = |link: &Link| link.serves(playground);
        let is_sound =
            |link: &Link| link.connection.get().is_none_or(|open| !open.client.is_cut_off());
        self.open
            .lock()
            .retain(|link| !is_rival(link) || link.made_for == made_for && is_sound(link));
        let known = self.open.lock().iter().find(|link| is_rival(link)).cloned();
        let link = match known {
            Some(link) => link,
            None => self.open(playground, made_for).await?,
        };
        link.present(presented.credentials);
        *link.last_used.lock() = Instant::now();
        Ok(link)
    }

    async fn open(
        &self,
        Playground { node, server, given, .. }: &Playground,
        made_for: Purpose,
    ) -> Result<Arc<Link>> {
        let errand = node.begin_errand(server, given).await?;
        let ((held, released), (closing, closed)) = (oneshot::channel(), watch::channel(()));
        let link = Arc::new(Link {
            instance: server.instance.id.clone(),
            user: server.instance.user.clone(),
            made_for,
            edge: errand.edge.clone(),
            run: errand.run().clone(),
            redactor: errand.redactor.clone(),
            connection: Arc::default(),
            tools: Mutex::default(),
            credentials: Mutex::default(),
            last_used: Instant::now().into(),
            in_use: Arc::default(),
            _held: held,
            closed,
        });
        let (connection, in_use) = (link.connection.clone(), link.in_use.clone());
        let mut stopping = node.stopping.subscribe();
        tokio::spawn(async move {
            tokio::select! {
                _ = released => {}
                () = async {
                    stopping.wait_for(|stopping| *stopping).await.ok();
                    tokio::time::timeout(CLOSING_TIME, in_use.write()).await.ok();
                    errand.interrupted().await;
                } => {}
            }
            drop(stopping);
            if let Some(connection) = connection.get() {
                connection.client.close().await;
            }
            errand.finish().await;
            drop(closing);
        });
        self.open.lock().push(link.clone());
        Ok(link)
    }

    /// The next call gets a new one.
    pub fn forget(&self, link: &Arc<Link>) {
        self.open.lock().retain(|other| !Arc::ptr_eq(other, link));
    }

    /// Forgets an instance's links, and waits for those that no call holds, since a new child may
    /// need the old one's port or lock.
    pub async fn close(&self, instance: &InstanceId) {
        self.close_those(|link| link.instance == *instance).await;
    }

    /// Likewise for one caller's link. The others keep their MCP sessions.
    pub async fn close_own(&self, playground: &Playground) {
        self.close_those(|link| link.serves(playground)).await;
    }

    async fn close_those(&self, is_meant: impl Fn(&Link) -> bool) {
        let links: Vec<_> = self.open.lock().extract_if(.., |link| is_meant(link)).collect();
        for Link { mut closed, _held: held, .. } in links.into_iter().filter_map(Arc::into_inner) {
            drop(held);
            tokio::time::timeout(CLOSING_TIME, closed.changed()).await.ok();
        }
    }

    pub fn forget_own(&self, playground: &Playground) {
        self.open.lock().retain(|link| !link.serves(playground));
    }

    pub fn forget_those(&self, of: impl Fn(&InstanceId) -> bool) {
        self.open.lock().retain(|link| !of(&link.instance));
    }

    /// Lets go of links that are idle, or whose instance another process has removed.
    pub async fn let_go(&self, store: &Store) {
        self.open.lock().retain(|link| link.last_used.lock().elapsed() < IDLE_TIME);
        let linked: Vec<_> = self
            .open
            .lock()
            .iter()
            .map(|link| (link.user.clone(), link.instance.clone()))
            .collect();
        for (user, instance) in linked {
            if let Ok(None) = store.as_user(&user).instance(&instance).await {
                self.forget_those(|other| *other == instance);
            }
        }
    }
}

impl Link {
    fn serves(&self, Playground { server, caller, .. }: &Playground) -> bool {
        self.instance == server.instance.id && self.made_for.caller == *caller
    }

    pub async fn connect(&self, call: &Arc<Call>) -> std::result::Result<&Connection, Failure> {
        let Purpose { caller, identity, target, revision, roots, .. } = &self.made_for;
        let open = async || {
            let credentials = self.credentials.lock().clone();
            let caller = Caller {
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
                Approach { revision: *revision, is_command, has_roots: !roots.is_empty() };
            Connection::open(client, approach, &host).await
        };
        self.connection.get_or_try_init(open).await
    }

    /// While this is held, a node that is stopping leaves the link open, so a cancel can get out.
    pub async fn occupy(&self) -> RwLockReadGuard<'_, ()> {
        self.in_use.read().await
    }

    /// Ends the row of a call that waits for a next round which is not coming.
    pub fn give_up(&self, exchange: u64) {
        self.edge.give_up(exchange);
    }

    pub fn present(&self, credentials: Credentials) {
        for (name, value) in &credentials.headers {
            self.redactor.lock().header(name, value);
        }
        let before = std::mem::replace(&mut *self.credentials.lock(), credentials.clone());
        if let Some(connection) = self.connection.get().filter(|_| before != credentials) {
            connection.client.edit_headers(|headers| {
                before.headers.iter().for_each(|(name, _)| drop(headers.remove(name)));
                headers.extend(header_map(credentials.headers));
            });
        }
    }
}
