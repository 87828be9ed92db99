//! `staple up`: a server with agents let in, by a port of this machine's or by a tunnel.

use std::net::TcpListener;
use std::sync::Arc;
use std::time::Duration;

use staple_edge::{AllowedPath, Edge, Listener, Options, Target, is_loopback};
use staple_probe::Report;
use staple_store::{Filter, InstanceId};
use tokio::sync::watch;
use url::Url;

use crate::knocking::until_listening;
use crate::outpost::Outpost;
use crate::ports::{self, port_of};
use crate::recorder::Recorder;
use crate::serving::new_edge;
use crate::targets::{Preferences, Reachable, agent_address, path_for_agents};
use crate::{
    Error, ErrorKind, Feed, Node, Pages, Recordings, Result, Snippet, TargetChoice, connect,
};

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
    /// Its source is watched, or Staple runs it.
    pub is_watched: bool,
    /// Staple is to ask the server nothing of its own accord.
    pub is_quiet: bool,
    /// Its rows are wanted as they come, skipping ahead past this many events.
    pub ticker_lag: Option<u64>,
}

/// A running `staple up`.
pub struct Up {
    pub session: String,
    /// The session's last seq before this run, from which to follow it.
    pub cursor: u64,
    pub mcp_id: String,
    pub slug: String,
    /// What to give an agent. It is redacted, as is the next.
    pub agent_url: String,
    /// What another tunnel is to be pointed at. Through a relay there is none.
    pub local_url: Option<String>,
    /// Agents have to present the agent token.
    pub needs_token: bool,
    /// The agent URL is a tunnel's, and has a secret in its path.
    pub has_secret_path: bool,
    pub pages: Pages,
    /// Where its calls are recorded.
    pub recordings: Recordings,
    /// The server as this machine knows it.
    pub(crate) server: Reachable,
    pub(crate) edge: Arc<Edge>,
    pub(crate) entrance: Entrance,
}

pub(crate) enum Entrance {
    Port { listener: Listener, recorder: Recorder, ticker_lag: Option<u64> },
    Tunnel(Outpost),
}

impl Up {
    /// Redacted.
    pub fn target(&self) -> String {
        self.server.shown()
    }

    pub fn snippets(&self) -> Vec<Snippet> {
        connect::by_url(&self.slug, &self.agent_url, self.needs_token)
    }

    /// Its rows as they come, if those were asked for.
    pub fn take_feed(&mut self) -> Option<Feed> {
        match (&mut self.entrance, &self.recordings) {
            (Entrance::Tunnel(outpost), _) => outpost.take_rows().map(Feed::Sent),
            (Entrance::Port { ticker_lag, .. }, Recordings::Here(node)) => {
                let follower = node
                    .follow(&self.session, self.cursor, Filter::Activity)
                    .lagging_at_most(ticker_lag.take()?);
                Some(Feed::Read(Box::new(
                    follower.into_next_sessions_of(self.server.instance.id.clone()),
                )))
            }
            _ => None,
        }
    }

    /// Probes the server as soon as it listens. It is a task of its own, so that it can clean up
    /// on a stop.
    pub async fn probe(&self) -> Result<Report> {
        let (recordings, server, mcp_id) =
            (self.recordings.clone(), self.server.clone(), self.mcp_id.clone());
        let probing = tokio::spawn(async move {
            match recordings {
                Recordings::Here(node) => node.probe_once_listening(&server).await,
                Recordings::Relay(remote) => {
                    until_listening(&server.target).await;
                    remote
                        .post(&format!("mcps/{mcp_id}/reports"), &crate::ProbeRequest::gentle())
                        .await
                }
            }
        });
        probing.await.map_err(|cause| ErrorKind::Unreachable.because(cause))?
    }

    /// Resolves if the relay ends the tunnel for good.
    pub async fn dismissed(&self) -> Error {
        match &self.entrance {
            Entrance::Tunnel(outpost) => outpost.dismissed().await,
            Entrance::Port { .. } => std::future::pending().await,
        }
    }

    /// Lets no more agents in, ends the children, and stores all that has been forwarded.
    pub async fn stop(self) {
        match self.entrance {
            Entrance::Port { listener, recorder, .. } => {
                listener.stop().await;
                recorder.finish().await;
            }
            Entrance::Tunnel(outpost) => outpost.stop().await,
        }
    }
}

impl UpOptions {
    pub(crate) fn for_edge(&self, server: &Reachable) -> Options {
        Options {
            allowed_paths: self.allowed_paths.clone(),
            discovered_paths: watch::Sender::new(server.instance.discovered_paths.clone()),
            keep_host: self.keep_host,
            agent_token: self.agent_token.clone(),
            variables: server.variables.clone(),
            environment: server.environment(),
            connect_timeout: self.connect_timeout,
            is_watched: self.is_watched,
            ..Options::default()
        }
    }
}

impl Node {
    pub async fn up(&self, choice: &TargetChoice, up: UpOptions) -> Result<Up> {
        staple_edge::allow_many_connections();
        let given = |port: Option<u16>, flag| {
            port.map(|port| ports::listen(ports::loopback(port), flag)).transpose()
        };
        let given = (given(up.agent_port, "--port")?, given(up.pages_port, "--ui-port")?);
        let external_url = up.external_url.as_deref().map(parse_external_url).transpose()?;
        let server = self.adopt(choice).await?;
        self.remember_folder(&server).await?;
        if external_url
            .as_ref()
            .is_some_and(|url| url.path() != "/" && url.path() != server.target.path())
        {
            let why = "--external-url takes a tunnel's origin. Staple keeps your server's paths \
                       as they are, so it cannot sit under another.";
            return Err(ErrorKind::Invalid.because(why));
        }
        let (agents, pages) = self.sockets(&server, given).await?;
        let instance: InstanceId = server.instance.id.clone();
        let session = match up.new_session {
            true => self.store.new_session(&instance).await?,
            false => self.store.current_session(&instance).await?,
        };

        let address = agent_address(&self.store, &server.instance, &server.target);
        let local_url = format!("http://{}{address}", ports::loopback(port_of(&agents)));
        let external =
            external_url.as_ref().map(|url| url.origin().ascii_serialization() + &address);
        let agent_url = external.unwrap_or_else(|| local_url.clone());
        let options = Options {
            external_url,
            public_path: path_for_agents(&self.store, &server.instance, &server.target),
            permit: Some(self.permits.of(&server.instance)),
            ..up.for_edge(&server)
        };
        let sink = self.new_run();
        let edge = Arc::new(new_edge(&server.target, options.clone(), &sink)?);
        self.keep_discovered_paths(&edge, instance.clone());

        let pages = self.serve_api(pages, true)?;
        let recorder =
            self.take_on(server.clone(), options, &sink, &pages, Some(agent_url.clone())).await?;
        let listener = Listener::start(agents, edge.clone(), sink).map_err(ports::cannot_listen)?;
        Ok(Up {
            session: session.id.to_string(),
            cursor: session.last_seq,
            mcp_id: instance.to_string(),
            slug: server.instance.slug.clone(),
            agent_url,
            local_url: Some(local_url),
            needs_token: up.agent_token.is_some(),
            has_secret_path: false,
            pages,
            recordings: Recordings::Here(self.clone()),
            server,
            edge,
            entrance: Entrance::Port { listener, recorder, ticker_lag: up.ticker_lag },
        })
    }

    /// Staple's own calls may be made from anywhere, and have to find the same `.env`.
    async fn remember_folder(&self, server: &Reachable) -> Result<()> {
        let folder = std::env::current_dir().ok();
        if matches!(server.target, Target::Url(_))
            && folder != Preferences::of(&server.instance).folder
        {
            let edit = |instance: &_| {
                Result::Ok(Preferences { folder, ..Preferences::of(instance) }.edit())
            };
            self.store.edit_instance(&server.instance.id, edit).await?;
        }
        Ok(())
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
