//! Looking after an open tunnel: what flows beside its requests, and whether it may stay open.

use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use futures_util::future::BoxFuture;
use futures_util::{StreamExt, stream};
use staple_edge::{Body, Sink};
use staple_protocol::lines::Capped;
use staple_store::{Filter, Lease, Topic};
use staple_timeline::{Direction, Event, EventKind, Scope};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use super::tunnel::Tunnel;
use super::wire::{Order, Said, Ticking, Welcome, Wishes};
use crate::recorder::Recorder;
use crate::serving::Serving;
use crate::{ErrorKind, Node, Result, bodies};

const REVIEW_EVERY: Duration = Duration::from_secs(60);
const RETRY_TIME: Duration = Duration::from_secs(1);
const PARTING_TIME: Duration = Duration::from_secs(2);
const TICK: Duration = Duration::from_millis(25);

/// It closes when it is dropped.
pub type Connection = BoxFuture<'static, hyper::Result<()>>;

pub struct Warden {
    pub node: Node,
    pub tunnel: Arc<Tunnel>,
    pub serving: Arc<Serving>,
    pub lease: Lease,
    pub sink: Sink,
    pub recorder: Recorder,

    /// Counts the lines of output.
    pub recorded: watch::Sender<u64>,
    pub token: String,
    pub wishes: Wishes,
    pub welcome: Welcome,
}

impl Warden {
    pub async fn watch(self, mut connection: Connection) {
        let (user, slug) = (self.tunnel.user.clone(), self.welcome.slug.clone());
        tracing::info!(%user, tunnel = slug, "tunnel opened");

        let beside = async {
            self.tunnel.link.order(&Order::Begin, Body::default()).await.ok();
            tokio::join!(self.record_output(), self.send_rows());
            std::future::pending().await
        };
        let why = tokio::select! {
            _ = &mut connection => "its connection ended",
            why = self.until_dismissed() => why,
            never = beside => never,
        };
        self.step_down().await;
        drop(connection);
        // The requests that this breaks are recorded before the run ends.
        self.tunnel.requests.close();
        timeout(PARTING_TIME, self.tunnel.requests.wait()).await.ok();
        tracing::info!(%user, tunnel = slug, why, "tunnel closed");
        self.recorder.finish_by(self.node.until_stopping()).await;
    }

    async fn until_dismissed(&self) -> &'static str {
        let Some(relay) = self.node.relay() else { return "there is no relay" };
        let (order, why) = tokio::select! {
            () = relay.stopping.cancelled() => (Order::Redial, "the relay is stopping"),
            () = self.tunnel.replaced.cancelled() => taken_over(),
            () = self.node.until_revoked(self.token.clone()) => {
                let why = "The relay no longer accepts your token. Run `staple login` again.";
                (Order::Goodbye(ErrorKind::Unauthorized.because(why)), "its token was revoked")
            }
            verdict = self.until_unfit() => verdict,
        };
        self.step_down().await;
        timeout(PARTING_TIME, self.tunnel.link.order(&order, Body::default())).await.ok();
        if matches!(order, Order::Redial) {
            self.tunnel.calls.close();
            timeout(relay.limits.settings.drain_time, self.tunnel.calls.wait()).await.ok();
        }
        self.sink.begin_stopping();
        why
    }

    async fn until_unfit(&self) -> (Order, &'static str) {
        let mut changed = self.node.store.watch(Topic::Routing(&self.lease.instance));
        loop {
            match Box::pin(self.review()).await {
                Ok(Some(verdict)) => return verdict,
                Ok(None) => drop(timeout(REVIEW_EVERY, changed.changed()).await),
                Err(_) => sleep(RETRY_TIME).await,
            }
        }
    }

    async fn review(&self) -> Result<Option<(Order, &'static str)>> {
        let (store, id) = (&self.node.store, &self.lease.instance);
        match store.instance(id).await?.and_then(|instance| instance.tunnel_label) {
            Some(label) if label == self.tunnel.label => {}
            Some(_) => return Ok(Some((Order::Redial, "its label was rotated"))),
            None => {
                return Ok(Some((
                    Order::Goodbye(staple_store::Error::TunnelGone.into()),
                    "it was revoked",
                )));
            }
        }
        match store.leases_of(id).await?.first() {
            Some(lease) => Ok((!self.node.is(&lease.holder.node)).then(taken_over)),
            // The other nodes took this one for dead, as they may when the database was away.
            None => {
                store.lease(&self.lease).await?;
                sleep(RETRY_TIME).await;
                Ok(None)
            }
        }
    }

    /// New requests go elsewhere from now on.
    async fn step_down(&self) {
        let (node, id) = (&self.node, &self.lease.instance);
        let Some(relay) = node.relay() else { return };
        node.end_serving(&self.serving);
        let is_current = |open: &Arc<Tunnel>| Arc::ptr_eq(open, &self.tunnel);
        let was_current = {
            let mut tunnels = relay.tunnels.lock();
            tunnels.get(id).is_some_and(is_current) && tunnels.remove(id).is_some()
        };
        if was_current && !node.store.is_away() {
            node.store.release(id, &self.lease.holder.node).await.ok();
        }
    }

    async fn record_output(&self) {
        if !self.wishes.has_output {
            return;
        }
        let Ok(response) = self.tunnel.link.order(&Order::Output, Body::default()).await else {
            return;
        };
        let mut lines =
            std::pin::pin!(bodies::lines(response.into_body(), 2 * self.sink.limits().message));
        while let Some(said) = lines.next().await {
            said.inspect(|said| self.record(said));
            self.recorded.send_modify(|count| *count += 1);
        }
    }

    fn record(&self, Said { errand, event, body_base64 }: &Said) {
        let (runs, id) = (&self.node.runs, &self.lease.instance);
        let sink = match errand {
            Some(errand) => runs.find(id, errand),
            None if event.scope == Some(Scope::whole_server()) => runs.busiest(id),
            None => Some(self.sink.clone()),
        };
        let Event { kind, origin, exchange, scope, exit, dropped, cut, redacted, withheld, .. } =
            event.clone();
        let is_output = matches!(
            kind,
            EventKind::Message | EventKind::Stderr | EventKind::Exit | EventKind::Drop
        );
        if let Some(sink) = sink.filter(|_| is_output) {
            let event = Event {
                origin,
                exchange,
                scope,
                exit,
                dropped,
                redacted,
                withheld,
                ..sink.event(kind, Direction::ToClient)
            };
            sink.record(
                event,
                Capped { bytes: BASE64_STANDARD.decode(body_base64).unwrap_or_default(), cut },
            );
        }
    }

    async fn send_rows(&self) {
        let Some(Ticking { max_lag, after }) = self.wishes.ticker.clone() else { return };
        let (session, cursor) =
            after.unwrap_or((self.welcome.session.clone(), self.welcome.cursor));
        let follower = self.node.follow(&session, cursor, Filter::Activity);
        let follower = follower
            .into_next_sessions_of(self.lease.instance.clone())
            .lagging_at_most(max_lag.unwrap_or(u64::MAX));
        let updates = stream::unfold(follower, async |mut follower| {
            loop {
                sleep(TICK).await;
                match Box::pin(follower.next()).await {
                    Ok(update) => return Some((update, follower)),
                    Err(_) => sleep(RETRY_TIME).await,
                }
            }
        });
        self.tunnel.link.order(&Order::Rows, bodies::of_lines(updates)).await.ok();
    }
}

fn taken_over() -> (Order, &'static str) {
    let why = "Another `staple up` has taken this tunnel over.";
    (Order::Goodbye(ErrorKind::ServerFailed.because(why)), "it was taken over")
}
