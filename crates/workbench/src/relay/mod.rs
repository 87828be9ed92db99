//! A node as a relay: a public address, with the pages on its own host and a host for each tunnel.

mod carrier;
mod guesses;
mod hop;
mod hosts;
mod limits;
mod listener;
mod metrics;
mod offline;
mod sites;
mod tls;
mod tunnel;
mod warden;
pub mod wire;

use std::collections::HashMap;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use staple_edge::{Confinement, Target};
use staple_store::{Instance, InstanceId, Store};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use url::{Host, Position, Url};

pub use carrier::Through;
pub use limits::RelayLimits;

use crate::sign_in::Callbacks;
use crate::targets::agent_address;
use crate::{ErrorKind, Node, Result, api, ports};

/// The label of the host that browsers come back to after signing in to a server.
const SIGN_IN_LABEL: &str = "sign-in";

pub struct RelayOptions {
    pub public_url: String,
    pub listen: Option<SocketAddr>,
    /// Where other nodes reach this one.
    pub node_listen: Option<SocketAddr>,
    /// The files of the certificate and of its key.
    pub tls: Option<(PathBuf, PathBuf)>,
    pub trust_proxy: bool,
    pub sign_in_origins: Vec<String>,
    pub limits: RelayLimits,
}

/// A relay that has begun to listen.
pub struct Opened {
    pub origin: String,
    pub listen: SocketAddr,
    pub node_listen: SocketAddr,
    /// For the first administrator, until they have a password.
    pub invitation_url: Option<String>,
}

pub struct Relay {
    public: Url,
    trust_proxy: bool,
    pub confinement: Arc<Confinement>,
    pub limits: limits::Limiters,
    pub callbacks: Arc<Callbacks>,
    metrics: metrics::Metrics,
    /// Those that this node holds.
    tunnels: Mutex<HashMap<InstanceId, Arc<tunnel::Tunnel>>>,
    sites: sites::Sites,
    offline: offline::Offline,
    hops: hop::Hops,
    stopping: CancellationToken,
    /// Agents' calls in flight, and the tasks that have something left to store.
    calls: TaskTracker,
    recording: TaskTracker,
}

impl Relay {
    pub fn origin(&self) -> &str {
        &self.public[..Position::BeforePath]
    }

    pub fn host(&self) -> &str {
        self.public.host_str().unwrap_or_default()
    }

    pub fn is_own_host(&self, name: &str) -> bool {
        self.host().eq_ignore_ascii_case(name)
    }

    pub fn origin_of(&self, label: &str) -> String {
        format!(
            "{}://{label}.{}",
            self.public.scheme(),
            &self.public[Position::BeforeHost..Position::AfterPort]
        )
    }

    /// `None` once the tunnel has been revoked.
    pub fn agent_url(&self, store: &Store, instance: &Instance, target: &Target) -> Option<String> {
        Some(
            self.origin_of(instance.tunnel_label.as_ref()?)
                + &agent_address(store, instance, target),
        )
    }

    pub fn callback_url(&self) -> String {
        self.origin_of(SIGN_IN_LABEL) + "/callback"
    }

    pub fn is_stopping(&self) -> bool {
        self.stopping.is_cancelled()
    }

    pub fn do_chores(&self) {
        self.limits.forget_idle();
        self.sites.forget_idle(|instance| self.tunnels.lock().contains_key(instance));
    }
}

impl Node {
    pub async fn open_relay(&self, options: RelayOptions) -> Result<Opened> {
        staple_edge::allow_many_connections();
        let mut public = parse_relay_url(&options.public_url, "--public-url")?;
        let origin = |text: &String| {
            Url::parse(text).ok().filter(Url::has_host).ok_or_else(|| {
                ErrorKind::Invalid
                    .because("--sign-in-origin takes a URL, such as https://login.internal.")
            })
        };
        let named = options.sign_in_origins.iter().map(origin).collect::<Result<Vec<_>>>()?;
        if options.tls.is_some() && public.scheme() != "https" {
            return Err(
                ErrorKind::Invalid.because("With --tls-cert, --public-url starts with https://.")
            );
        }
        let tls = options.tls.map(tls::acceptor).transpose()?;
        let is_direct = tls.is_some() || public.scheme() == "http";
        let usual =
            public.port_or_known_default().filter(|_| is_direct).unwrap_or(ports::USUAL_PAGES_PORT);
        let (socket, listen) = ports::for_tokio(ports::listen(
            options.listen.unwrap_or(ports::loopback(usual)),
            "--listen",
        )?)?;
        if public.port() == Some(0) {
            public.set_port(Some(listen.port())).ok();
        }
        if options.node_listen.is_some_and(|address| address.ip().is_unspecified()) {
            return Err(ErrorKind::Invalid
                .because("--node-listen takes the address that other nodes are to dial."));
        }
        let (node_socket, node_listen) = ports::for_tokio(ports::listen(
            options.node_listen.unwrap_or(ports::loopback(0)),
            "--node-listen",
        )?)?;
        self.store.claim_key().await?;

        let relay = self.relay.get_or_init(|| Relay {
            public,
            trust_proxy: options.trust_proxy,
            confinement: Arc::new(Confinement::except(&named)),
            limits: limits::Limiters::new(options.limits),
            callbacks: Arc::default(),
            metrics: metrics::Metrics::default(),
            tunnels: Mutex::default(),
            sites: sites::Sites::default(),
            offline: offline::Offline::default(),
            hops: hop::Hops::default(),
            stopping: CancellationToken::new(),
            calls: TaskTracker::new(),
            recording: TaskTracker::new(),
        });
        self.is_exposed.store(true, Relaxed);
        self.origin.set(relay.origin().into()).ok();
        self.advertise(format!("http://{node_listen}")).await?;
        let invitation_url = self.invite_owner().await?;
        let door = hosts::Door { node: self.clone(), pages: api::router(self.clone(), true) };
        tokio::spawn(listener::serve_nodes(node_socket, door.clone()));
        tokio::spawn(listener::serve_public(socket, tls, door, options.limits.sender_time));
        self.start_chores();
        tracing::info!(%listen, %node_listen, "relay started");
        Ok(Opened { origin: relay.origin().into(), listen, node_listen, invitation_url })
    }

    /// Sends the tunnels elsewhere, lets the calls in flight finish, and stores what they leave.
    pub async fn drain_relay(&self) {
        let Some(relay) = self.relay() else { return };
        tracing::info!("relay stopping");
        relay.stopping.cancel();
        relay.calls.close();
        tokio::time::timeout(relay.limits.settings.drain_time, relay.calls.wait()).await.ok();
        self.interrupt_errands();
        relay.recording.close();
        relay.recording.wait().await;
    }

    pub(crate) fn relay(&self) -> Option<&Relay> {
        self.relay.get()
    }

    pub(crate) fn require_relay(&self) -> Result<&Relay> {
        self.relay().ok_or_else(|| {
            ErrorKind::NotFound.because("Only a relay has that, and this is not one.")
        })
    }
}

/// `what` names the argument in an error.
pub fn parse_relay_url(text: &str, what: &str) -> Result<Url> {
    let text = text.trim().trim_matches(['"', '\'']);
    let scheme = if is_local_name(text.split([':', '/']).next().unwrap_or_default()) {
        "http"
    } else {
        "https"
    };
    let url =
        Url::parse(&if text.contains("://") { text.into() } else { format!("{scheme}://{text}") });
    let why = match &url
        .as_ref()
        .map(|url| (url.scheme(), url.host(), &url[Position::BeforePath..], url.username()))
    {
        Ok(("https" | "http", Some(Host::Ipv4(_) | Host::Ipv6(_)), ..)) => {
            "needs a host name, such as localhost, since each tunnel gets a name under it"
        }
        Ok(("http", Some(Host::Domain(name)), ..)) if !is_local_name(name) => {
            "starts with https://, unless its host is localhost"
        }
        Ok(("https" | "http", _, "/", "")) => {
            return url.map_err(|cause| ErrorKind::Invalid.because(cause));
        }
        Ok(("https" | "http", ..)) => "is a whole host, with no path and no user name",
        _ => "is an address such as https://relay.example.com",
    };
    Err(ErrorKind::Invalid.because(format!("{what} {why}.")))
}

pub fn is_local_name(host: &str) -> bool {
    host == "localhost" || host.ends_with(".localhost")
}
