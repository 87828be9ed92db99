//! A node in front of a server: its pages, its recorder and its lease.

use std::net::{SocketAddr, TcpListener};
use std::sync::atomic::Ordering;
use std::sync::{Arc, LazyLock};

use axum::Router;
use axum::extract::Request;
use axum::handler::HandlerWithoutStateExt;
use axum::serve::ListenerExt;
use secrecy::ExposeSecret;
use staple_edge::{Edge, Options, Sink, Target};
use staple_protocol::redact::Redactor;
use staple_store::{InstanceId, Lease};
use tokio::sync::watch;
use tower_service::Service;

use crate::callers::HeldCredentials;
use crate::recorder::{Recorder, Traffic};
use crate::targets::Reachable;
use crate::{ErrorKind, Node, Result, api, ports};

/// What is live in a node for its instance, and is why errands are forwarded to it.
pub struct Serving {
    pub server: Reachable,
    pub options: Options,
    pub held: Arc<HeldCredentials>,
    /// Stirs when a save has made a running probe stale.
    pub saved: watch::Sender<()>,
}

/// Where a node's pages and API are.
pub struct Pages {
    pub api_url: String,
    /// A relay's has none.
    pub(crate) code: Option<String>,
}

impl Pages {
    /// On a laptop, it also signs the browser in. The code is in the fragment, which is never sent.
    pub fn link(&self, path: &str) -> String {
        let fragment = self.code.as_ref().map(|code| format!("#code={code}")).unwrap_or_default();
        format!("{}{path}{fragment}", self.api_url)
    }
}

impl Node {
    /// Serves the pages alone.
    pub fn serve(&self, address: Option<SocketAddr>) -> Result<Pages> {
        let socket = match address {
            Some(address) => ports::listen(address, "--listen")?,
            None => ports::first_free([ports::USUAL_PAGES_PORT], "--listen")?,
        };
        let pages = self.serve_api(socket, true)?;
        self.start_chores();
        Ok(pages)
    }

    /// Begins recording for an instance, and tells the other nodes to bring its replays here.
    pub(crate) async fn take_on(
        &self,
        server: Reachable,
        options: Options,
        sink: &Sink,
        api: &Pages,
        agent_url: Option<String>,
    ) -> Result<Recorder> {
        self.advertise(api.api_url.clone()).await?;
        self.store.lease(&self.lease_for(&server.instance.id, agent_url, &options)?).await?;
        self.start_chores();
        Ok(self.begin_serving(server, options, sink).1)
    }

    pub(crate) fn lease_for(
        &self,
        instance: &InstanceId,
        agent_url: Option<String>,
        options: &Options,
    ) -> Result<Lease> {
        let holder = self
            .peer
            .get()
            .cloned()
            .ok_or_else(|| ErrorKind::Store.because("This node is not listening."))?;
        Ok(Lease {
            instance: instance.clone(),
            holder,
            agent_url,
            needs_token: options.agent_token.is_some(),
            probing: None,
        })
    }

    pub(crate) fn begin_serving(
        &self,
        server: Reachable,
        options: Options,
        sink: &Sink,
    ) -> (Arc<Serving>, Recorder) {
        let (instance, held) = (server.instance.id.clone(), Arc::<HeldCredentials>::default());
        let redactor = self.redactor_of(&server);
        let mut door = Redactor::default();
        door.learn(options.agent_token.as_deref().unwrap_or_default());
        redactor.adopt(&door);
        let launch = server.launch.as_ref().map(|launch| launch.id.as_str().into());
        let traffic = launch.map_or_else(|| Traffic::Agents(held.clone()), Traffic::Client);
        let serving = Arc::new(Serving { server, options, held, saved: Default::default() });
        self.serving.lock().insert(instance.clone(), serving.clone());
        (serving, Recorder::start(self, instance, sink.clone(), redactor, traffic))
    }

    pub(crate) fn end_serving(&self, serving: &Arc<Serving>) {
        let (mut all, instance) = (self.serving.lock(), &serving.server.instance.id);
        if all.get(instance).is_some_and(|current| Arc::ptr_eq(current, serving)) {
            all.remove(instance);
            self.links.forget_those(|other| other == instance);
            self.endpoints.close(instance);
        }
    }

    /// What is live in this node for a server, if it is in front of it.
    pub(crate) fn serving_of(&self, server: &Reachable) -> Option<Arc<Serving>> {
        self.serving.lock().get(&server.instance.id).cloned()
    }

    pub(crate) fn serve_api(&self, socket: TcpListener, with_pages: bool) -> Result<Pages> {
        let (socket, address) = ports::for_tokio(socket)?;
        self.is_exposed.fetch_or(!address.ip().is_loopback(), Ordering::Relaxed);
        let address =
            if address.ip().is_unspecified() { ports::loopback(address.port()) } else { address };
        // A stream of small events, as a chat's tokens are, must not wait for acknowledgements.
        let socket = socket.tap_io(|stream| stream.set_nodelay(true).unwrap_or_default());
        // The routes cost time and memory, and many a node is never asked for a page.
        let node = self.clone();
        let router = Arc::new(LazyLock::new(move || api::router(node, with_pages)));
        let answer = move |request: Request| Router::clone(&router).call(request);
        tokio::spawn(axum::serve(socket, answer.into_make_service()).into_future());
        let api_url = format!("http://{address}");
        if with_pages {
            self.origin.set(api_url.clone()).ok();
        }
        Ok(Pages { api_url, code: Some(self.token.expose_secret().into()) })
    }

    /// A client that has cached a server's OAuth metadata goes straight to its endpoints next time.
    pub(crate) fn keep_discovered_paths(&self, edge: &Edge, instance: InstanceId) {
        let (store, mut discovered) = (self.store.clone(), edge.discovered_paths());
        tokio::spawn(async move {
            while discovered.changed().await.is_ok() {
                let paths = discovered.borrow_and_update().clone();
                store.set_discovered_paths(&instance, &paths).await.ok();
            }
        });
    }
}

pub fn new_edge(target: &Target, options: Options, sink: &Sink) -> Result<Edge> {
    Edge::new(target, options, sink.clone()).map_err(|cause| {
        ErrorKind::Unreachable.because(format!("Staple cannot connect to {target}: {cause}."))
    })
}
