//! A node in front of a server: its agent port, its pages, its recorder and its lease.

use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use axum::serve::ListenerExt;
use secrecy::ExposeSecret;
use staple_edge::{AllowedPath, Edge, Listener, Options, Sink, Target, is_loopback};
use staple_store::{InstanceId, Lease};
use staple_timeline::SessionId;
use url::{Position, Url};

use crate::ports::{self, port_of};
use crate::recorder::{HeldCredentials, Recorder};
use crate::targets::Reachable;
use crate::{ErrorKind, Node, Result, Snippet, TargetChoice, api, connect};

#[derive(Clone, Default)]
pub struct UpOptions {
    pub agent_port: Option<u16>,
    pub pages_port: Option<u16>,
    pub new_session: bool,
    pub allowed_paths: Vec<AllowedPath>,
    pub keep_host: bool,
    pub agent_token: Option<String>,
    pub external_url: Option<String>,
    pub connect_timeout: Option<Duration>,
}

/// What is live in a node for its instance, and is why errands are forwarded to it.
pub struct Serving {
    pub server: Reachable,
    pub options: Options,
    pub held: Arc<HeldCredentials>,
}

/// Where a node's pages and API are.
pub struct Pages {
    pub api_url: String,
    code: String,
}

impl Pages {
    /// A link that also signs the browser in. The code is in the fragment, which is never sent.
    pub fn link(&self, path: &str) -> String {
        format!("{}{path}#code={}", self.api_url, self.code)
    }
}

/// A running `staple up`.
pub struct Up {
    pub session: SessionId,
    /// The session's last seq before this run, from which to follow it.
    pub cursor: u64,
    pub instance: InstanceId,
    pub slug: String,
    /// Redacted, as are the two URLs.
    pub target: String,
    /// What to give an agent: the external URL if there is one, and otherwise the local one.
    pub agent_url: String,
    pub local_url: String,
    /// Agents have to present the agent token.
    pub needs_token: bool,
    pub pages: Pages,
    pub(crate) edge: Arc<Edge>,
    listener: Listener,
    recorder: Recorder,
}

impl Up {
    pub fn snippets(&self) -> Vec<Snippet> {
        connect::by_url(&self.slug, &self.agent_url, self.needs_token)
    }
    /// Closes the agent port, ends the children, and stores all that has been forwarded.
    pub async fn stop(self) {
        self.listener.stop().await;
        self.recorder.finish().await;
    }
}

impl Node {
    pub async fn up(&self, choice: &TargetChoice, up: UpOptions) -> Result<Up> {
        let given = |port: Option<u16>, flag| {
            port.map(|port| ports::listen(ports::loopback(port), flag)).transpose()
        };
        let given = (given(up.agent_port, "--port")?, given(up.pages_port, "--ui-port")?);
        let external_url = up.external_url.as_deref().map(parse_external_url).transpose()?;
        let server = self.adopt(choice).await?;
        if external_url
            .as_ref()
            .is_some_and(|url| url.path() != "/" && url.path() != server.target.path())
        {
            let why = "--external-url takes a tunnel's origin. Staple keeps your server's paths \
                       as they are, so it cannot sit under another.";
            return Err(ErrorKind::Invalid.because(why));
        }
        let (agents, pages) = self.sockets(&server, given).await?;
        let instance = server.instance.id.clone();
        let session = match up.new_session {
            true => self.store.new_session(&instance).await?,
            false => self.store.current_session(&instance).await?,
        };

        let address = agent_address(&server.target);
        let local_url = format!("http://{}{address}", ports::loopback(port_of(&agents)));
        let external =
            external_url.as_ref().map(|url| url.origin().ascii_serialization() + &address);
        let agent_url = external.unwrap_or_else(|| local_url.clone());
        let needs_token = up.agent_token.is_some();
        let options = Options {
            allowed_paths: up.allowed_paths,
            discovered_paths: server.instance.discovered_paths.clone(),
            keep_host: up.keep_host,
            external_url,
            aliases: Vec::new(),
            agent_token: up.agent_token,
            variables: server.variables.clone(),
            permit: Some(self.permits.of(&server.instance)),
            connect_timeout: up.connect_timeout,
        };
        let sink = self.settings.new_run();
        let edge = Arc::new(new_edge(&server.target, options.clone(), &sink)?);
        self.keep_discovered_paths(&edge, instance.clone());
        let (slug, target) = (server.instance.slug.clone(), server.target.to_string());
        let pages = self.serve_api(pages, true)?;
        let recorder =
            self.take_on(server, options, &sink, &pages, Some(agent_url.clone())).await?;
        let listener = Listener::start(agents, edge.clone(), sink).map_err(cannot_listen)?;
        Ok(Up {
            session: session.id,
            cursor: session.last_seq,
            instance,
            slug,
            target,
            agent_url,
            local_url,
            needs_token,
            pages,
            edge,
            listener,
            recorder,
        })
    }

    /// Serves the pages alone.
    pub fn serve(&self, address: Option<SocketAddr>) -> Result<Pages> {
        let socket = match address {
            Some(address) => ports::listen(address, "--listen")?,
            None => ports::first_free([ports::USUAL_PAGES_PORT], "--listen")?,
        };
        self.start_chores();
        self.serve_api(socket, true)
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
        let (instance, held) = (server.instance.id.clone(), Arc::<HeldCredentials>::default());
        let mut redactor = server.redactor(&[]);
        redactor.learn(options.agent_token.as_deref().unwrap_or_default());
        redactor.keep_known();
        let needs_token = options.agent_token.is_some();
        self.serving.set(Serving { server, options, held: held.clone() }).ok();
        let (node, api_url, token) =
            (self.id().await?.clone(), api.api_url.clone(), self.token.clone());
        self.store
            .lease(&Lease {
                instance: instance.clone(),
                node,
                api_url,
                token,
                agent_url,
                needs_token,
                probing: None,
            })
            .await?;
        self.start_chores();
        Ok(Recorder::start(self, instance, sink.clone(), redactor, Some(held)))
    }

    pub(crate) fn serve_api(&self, socket: TcpListener, with_pages: bool) -> Result<Pages> {
        let address = socket.local_addr().map_err(cannot_listen)?;
        self.is_exposed.fetch_or(!address.ip().is_loopback(), Ordering::Relaxed);
        let address =
            if address.ip().is_unspecified() { ports::loopback(address.port()) } else { address };
        socket.set_nonblocking(true).map_err(cannot_listen)?;
        let socket = tokio::net::TcpListener::from_std(socket).map_err(cannot_listen)?;
        // A stream of small events, as a chat's tokens are, must not wait for acknowledgements.
        let socket = socket.tap_io(|stream| stream.set_nodelay(true).unwrap_or_default());
        tokio::spawn(axum::serve(socket, api::router(self.clone(), with_pages)).into_future());
        Ok(Pages { api_url: format!("http://{address}"), code: self.token.expose_secret().into() })
    }

    /// An instance keeps its ports, so that the URL in a client and an open tab go on working.
    async fn sockets(
        &self,
        Reachable { instance, target, .. }: &Reachable,
        (agents, pages): (Option<TcpListener>, Option<TcpListener>),
    ) -> Result<(TcpListener, TcpListener)> {
        let upstream_port = match target {
            Target::Url(url) if is_loopback(url.host_str().unwrap_or_default()) => {
                url.port_or_known_default()
            }
            _ => None,
        };
        if [&agents, &pages]
            .into_iter()
            .flatten()
            .any(|socket| Some(port_of(socket)) == upstream_port)
        {
            let why = "Staple cannot listen on your server's own port. Choose another.";
            return Err(ErrorKind::Invalid.because(why));
        }
        let instances = self.store.instances().await?;
        let is_usable = |port: &u16| Some(*port) != upstream_port;
        let is_unclaimed =
            |port: &u16| instances.iter().all(|other| other.agent_port != Some(*port));
        let open = |given: Option<TcpListener>, remembered: Option<u16>, usual: Vec<u16>, flag| {
            let remembered = remembered.filter(|_| given.is_none());
            let candidates = remembered.into_iter().chain(usual).filter(is_usable);
            let socket = given.map_or_else(|| ports::first_free(candidates, flag), Ok)?;
            // A port that is busy today is still the one to come back to.
            Result::Ok((remembered.unwrap_or(port_of(&socket)), socket))
        };
        let unclaimed = ports::USUAL_AGENT_PORTS.filter(is_unclaimed).collect();
        let (agent_port, agents) = open(agents, instance.agent_port, unclaimed, "--port")?;
        let (pages_port, pages) =
            open(pages, instance.pages_port, vec![ports::USUAL_PAGES_PORT], "--ui-port")?;
        if agent_port != port_of(&agents) {
            tracing::warn!(
                "This server's usual port, {agent_port}, is in use, so its agent URL is \
                 different this time."
            );
        }
        self.store.set_ports(&instance.id, agent_port, pages_port).await?;
        Ok((agents, pages))
    }

    /// A client that has cached a server's OAuth metadata goes straight to its endpoints next time.
    fn keep_discovered_paths(&self, edge: &Edge, instance: InstanceId) {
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

/// The path and query of the agent URL. A credential in the query is for the user to put back.
fn agent_address(target: &Target) -> String {
    match Url::parse(&target.to_string()) {
        Ok(url) if matches!(target, Target::Url(_)) => url[Position::BeforePath..].to_owned(),
        _ => target.path().to_owned(),
    }
}

fn parse_external_url(text: &str) -> Result<Url> {
    let text = text.trim();
    let url =
        Url::parse(&if text.contains("://") { text.into() } else { format!("https://{text}") })
            .ok();
    url.filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
        ErrorKind::Invalid
            .because("--external-url takes a tunnel's address, such as https://example.ngrok.app.")
    })
}

fn cannot_listen(cause: std::io::Error) -> crate::Error {
    ErrorKind::Invalid.because(format!("Staple cannot listen: {cause}."))
}
