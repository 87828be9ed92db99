//! Opening a tunnel at the relay, and letting agents into it.

use std::sync::Arc;

use axum::body::Body;
use staple_edge::{Caller, Edge, Options, Request, Response, Sink, Target};
use staple_store::{InstanceId, Server, TunnelTerms, UserId};
use staple_tunnel::Line;
use tokio::sync::{Semaphore, watch};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use url::Url;

use super::carrier::{Link, Through};
use super::warden::{Connection, Warden};
use super::wire::{Answer, Hello, Welcome};
use crate::accounts::bearer_in;
use crate::catalog::checked_name;
use crate::targets::{Definition, Reachable, parse_header, path_for_agents, sealable};
use crate::{Error, ErrorKind, Mcp, McpChanges, Node, Result, bodies};

pub struct Tunnel {
    pub user: UserId,
    /// What its user knows it by: its name, or else its target.
    key: String,
    pub label: String,
    pub link: Link,
    edge: Edge,
    /// A permit for each request that may be open.
    room: Arc<Semaphore>,
    /// The open requests, and those of them that are not streams.
    pub requests: TaskTracker,
    pub calls: TaskTracker,
    /// Another connection to this node has taken its place.
    pub replaced: CancellationToken,
}

/// A hello that has been accepted.
struct Admission {
    key: String,
    label: String,
    server: Reachable,
    options: Options,
    welcome: Welcome,
}

impl Tunnel {
    pub async fn call(
        &self,
        node: &Node,
        instance: &InstanceId,
        request: Request,
    ) -> Result<Response> {
        let limits = &node.require_relay()?.limits;
        let is_call = request.method() != http::Method::GET;
        let place = limits.admit_agent(instance).and_then(|()| {
            self.room.clone().try_acquire_owned().map_err(|_| limits.too_many_requests())
        });
        let held = (self.requests.token(), is_call.then(|| self.calls.token()));
        match place {
            Ok(place) => {
                let response = self.edge.call(request, Caller::default()).await;
                Ok(response.map(|body| bodies::holding(body, (place, held))))
            }
            Err(refusal) => {
                let edge = limits.is_worth_a_row(instance).then_some(&self.edge);

                Ok(super::limits::refuse(&refusal, request, edge).await)
            }
        }
    }
}

impl Node {
    /// Answers a dial. The tunnel then lives in a task of its own.
    pub(crate) fn accept_tunnel(
        &self,
        mut request: axum::extract::Request,
    ) -> Result<axum::response::Response> {
        let relay = self.require_relay()?;
        if relay.is_stopping() {
            return Err(ErrorKind::Store.because("This node of the relay is stopping."));
        }
        let token = bearer_in(request.headers()).unwrap_or_default().to_owned();
        let (response, line) =
            staple_tunnel::accept(&mut request).map_err(|why| ErrorKind::Invalid.because(why))?;
        let node = self.clone();
        tokio::spawn(async move {
            let Ok(line) = line.await else { return };
            if let Some((warden, connection)) = Box::pin(node.greet(line, token)).await {
                node.relay().map(|relay| relay.recording.spawn(warden.watch(connection)));
            }
        });
        Ok(response.map(|()| Body::empty()))
    }

    /// Gives a tunnel a new label, or with `false`, takes its label away.
    pub(crate) async fn relabel(&self, id: &str, is_public: bool) -> Result<Mcp> {
        let instance = self.instance(id).await?;
        if !instance.server.is_tunnel {
            return Err(ErrorKind::Invalid.because(format!("{} is not a tunnel.", instance.slug)));
        }
        self.store.relabel_tunnel(&instance.id, is_public).await?;
        self.mcp(instance.id.as_str()).await
    }

    async fn greet(&self, mut line: Line, token: String) -> Option<(Warden, Connection)> {
        let hello = line.hear::<Hello>().await;
        let hello = hello
            .map_err(|cause| ErrorKind::Invalid.because(format!("That is no hello: {cause}.")));
        let admitted = async {
            let hello = hello?;
            Ok::<_, Error>((self.admit(&hello).await?, hello))
        };
        let (admission, hello) = match admitted.await {
            Ok(admitted) => admitted,
            Err(refusal) => return line.say(&Answer::Refused(refusal)).await.ok().and(None),
        };
        line.say(&Answer::Welcome(admission.welcome.clone())).await.ok()?;
        let (requester, connection) =
            staple_tunnel::request_over(line.into_bytes(), None).await.ok()?;
        Some((self.install(admission, hello, requester, token).await.ok()?, Box::pin(connection)))
    }

    async fn admit(&self, Hello { target, wishes }: &Hello) -> Result<Admission> {
        let (relay, invalid) = (self.require_relay()?, |why: &str| ErrorKind::Invalid.because(why));
        if matches!(target, Target::Url(url) if !matches!(url.scheme(), "http" | "https")) {
            return Err(invalid("A tunnel's target is an http or https URL, or a command."));
        }
        let allowed_paths = wishes
            .allowed_paths
            .iter()
            .map(|path| path.parse().map_err(invalid))
            .collect::<Result<_>>()?;
        let headers = wishes
            .headers
            .iter()
            .map(|(name, value)| parse_header(&format!("{name}:{value}")).map(Into::into));
        let headers = headers.collect::<Result<Vec<_>>>()?;
        let name = wishes.name.as_deref().map(checked_name).transpose()?;
        let key = name.map_or_else(
            || format!("target {}", serde_json::json!(target)),
            |name| format!("name {name}"),
        );
        let others = relay
            .tunnels
            .lock()
            .values()
            .filter(|open| open.user == *self.store.user() && open.key != key)
            .count();
        relay.limits.admit_tunnel(others)?;

        let name =
            name.or(wishes.suggested_name.as_deref().and_then(|name| checked_name(name).ok()));
        let definition = Definition::Tunnel(target.clone());
        let terms = TunnelTerms {
            key: &key,
            name: name.unwrap_or("tunnel"),
            definition: sealable(&definition)?,
            may_go_public: !wishes.is_resuming,
            is_guarded: wishes.has_sign_in || wishes.agent_token.is_some(),
        };
        let has_moved = |before: &Server| {
            Definition::of(before).is_ok_and(|before| before.has_other_origin_than(&definition))
        };
        let mut instance = self.store.enrol_tunnel(terms, has_moved).await?;
        if !headers.is_empty() && !wishes.is_resuming {
            self.change_mcp(
                instance.id.as_str(),
                McpChanges { headers: Some(headers), ..McpChanges::default() },
            )
            .await?;
            instance = self.instance(instance.id.as_str()).await?;
        }
        let session = match wishes.new_session {
            true => self.store.new_session(&instance.id).await?,
            false => self.store.current_session(&instance.id).await?,
        };
        let label = instance.tunnel_label.clone().unwrap_or_default();
        let options = Options {
            allowed_paths,
            discovered_paths: watch::Sender::new(instance.discovered_paths.clone()),
            keep_host: wishes.keep_host,
            external_url: Url::parse(&relay.origin_of(&label)).ok(),
            agent_token: wishes.agent_token.clone(),
            public_path: path_for_agents(&self.store, &instance, target),
            permit: Some(self.permits.of(&instance)),
            ..Options::default()
        };
        let welcome = Welcome {
            mcp_id: instance.id.to_string(),
            slug: instance.slug.clone(),
            session: session.id.to_string(),
            cursor: session.last_seq,
            mcp_url: relay.agent_url(&self.store, &instance, target).unwrap_or_default(),
            has_secret_path: instance.tunnel_secret.is_some(),
        };
        Ok(Admission { key, label, server: Reachable::for_agents(instance)?, options, welcome })
    }

    async fn install(
        &self,
        Admission { key, label, server, options, welcome }: Admission,
        hello: Hello,
        requester: staple_tunnel::Requester,

        token: String,
    ) -> Result<Warden> {
        let (relay, sink, instance) =
            (self.require_relay()?, self.new_run(), server.instance.id.clone());
        let (recorded, output) = watch::channel(0);
        let redactor = self.redactor_of(&server);
        redactor.lock().set_fingerprints(hello.wishes.secrets.clone());
        let link = Link { requester, output, redactor };
        let edge =
            self.edge_through(Through::Link(link.clone()), &server.target, options.clone(), &sink)?;
        self.keep_discovered_paths(&edge, instance.clone());
        let tunnel = Arc::new(Tunnel {
            user: self.store.user().clone(),
            key,
            label,
            link,
            edge,
            room: Arc::new(Semaphore::new(relay.limits.settings.tunnel_requests)),
            requests: TaskTracker::new(),
            calls: TaskTracker::new(),
            replaced: CancellationToken::new(),
        });
        let lease = self.lease_for(&instance, Some(welcome.mcp_url.clone()), &options)?;
        self.store.lease(&lease).await?;
        relay.sites.note_held(self, &server.instance, &tunnel.label);
        let (serving, recorder) = self.begin_serving(server, options, &sink);
        let earlier = relay.tunnels.lock().insert(instance, tunnel.clone());
        earlier.inspect(|earlier| earlier.replaced.cancel());
        let (node, wishes) = (self.clone(), hello.wishes);
        Ok(Warden {
            node,
            tunnel,
            serving,
            lease,
            sink,
            recorder,
            recorded,
            token,
            wishes,
            welcome,
        })
    }

    pub(crate) fn edge_through(
        &self,
        through: Through,
        target: &Target,
        options: Options,
        sink: &Sink,
    ) -> Result<Edge> {
        crate::serving::new_edge(
            target,
            Options { carrier: Some(Arc::new(through)), ..options },
            sink,
        )
    }
}
