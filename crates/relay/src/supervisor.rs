//! Looking after an open tunnel: what flows beside its requests, and whether it may stay open.

use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use futures_util::future::BoxFuture;
use futures_util::{StreamExt, stream};
use staple_calling::Serving;
use staple_edge::{Body, Sink, bodies};
use staple_error::{ErrorKind, Result};
use staple_history::Follower;
use staple_protocol::lines::Capped;
use staple_recorder::Recording;
use staple_store::{Filter, Lease, Topic};
use staple_timeline::{Direction, Event, EventKind, Scope};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use crate::service::Relay;
use crate::tunnel::Tunnel;
use crate::wire::{Order, OutputLine, TickerRequest, TunnelOptions, Welcome};

const REVIEW_EVERY: Duration = Duration::from_secs(60);
const RETRY_TIME: Duration = Duration::from_secs(1);
const PARTING_TIME: Duration = Duration::from_secs(2);
const TICK: Duration = Duration::from_millis(25);

/// Drives a connection, which closes when this is dropped.
pub type ConnectionDriver = BoxFuture<'static, hyper::Result<()>>;

pub struct Supervisor {
    pub relay: Relay,
    pub tunnel: Arc<Tunnel>,
    pub serving: Arc<Serving>,
    pub lease: Lease,
    pub sink: Sink,
    pub recording: Recording,

    /// Counts the lines of output.
    pub recorded: watch::Sender<u64>,
    pub token: String,
    pub asked: TunnelOptions,
    pub welcome: Welcome,
}

impl Supervisor {
    pub async fn watch(self, mut connection: ConnectionDriver) {
        let user = self.tunnel.user.clone();
        let slug = self.welcome.slug.clone();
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
        self.recording.finish_by(self.relay.calling.cluster.until_stopping()).await;
    }

    async fn until_dismissed(&self) -> &'static str {
        let relay = &self.relay.shared;
        let (order, why) = tokio::select! {
            () = relay.stopping.cancelled() => (Order::Redial, "the relay is stopping"),
            () = self.tunnel.replaced.cancelled() => taken_over(),
            () = self.relay.accounts.until_revoked(self.token.clone()) => {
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
        let mut changed = self.relay.store.watch(Topic::Routing(&self.lease.instance));
        loop {
            match Box::pin(self.review()).await {
                Ok(Some(verdict)) => return verdict,
                Ok(None) => drop(timeout(REVIEW_EVERY, changed.changed()).await),
                Err(_) => sleep(RETRY_TIME).await,
            }
        }
    }

    async fn review(&self) -> Result<Option<(Order, &'static str)>> {
        let store = &self.relay.store;
        let id = &self.lease.instance;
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
            Some(lease) => {
                Ok((!self.relay.calling.cluster.is_this_node(&lease.holder.node)).then(taken_over))
            }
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
        let Relay { store, calling, shared: relay, .. } = &self.relay;
        let id = &self.lease.instance;
        calling.end_serving(&self.serving);
        let is_current = |open: &Arc<Tunnel>| Arc::ptr_eq(open, &self.tunnel);
        let was_current = {
            let mut tunnels = relay.tunnels.lock();
            tunnels.get(id).is_some_and(is_current) && tunnels.remove(id).is_some()
        };
        if was_current && !store.is_away() {
            store.release(id, &self.lease.holder.node).await.ok();
        }
    }

    async fn record_output(&self) {
        if !self.asked.has_output {
            return;
        }
        let Ok(response) = self.tunnel.link.order(&Order::Output, Body::default()).await else {
            return;
        };
        let mut lines =
            std::pin::pin!(bodies::lines(response.into_body(), 2 * self.sink.limits().message));
        while let Some(said) = lines.next().await {
            if let Some(said) = &said {
                self.record(said);
            }
            self.recorded.send_modify(|count| *count += 1);
        }
    }

    fn record(&self, OutputLine { errand, event, body_base64 }: &OutputLine) {
        let runs = &self.relay.calling.recorder.runs;
        let id = &self.lease.instance;
        let bytes = BASE64_STANDARD.decode(body_base64).unwrap_or_default();
        let body = Capped { bytes, cut: event.cut };
        let is_http_server = errand.is_none() && event.scope == Some(Scope::whole_server());
        if is_http_server && let Some(exit) = event.exit {
            return runs.server_ended(id, exit, body);
        }
        let sink = match errand {
            Some(errand) => runs.find(id, errand),
            None if is_http_server => runs.busiest(id),
            None => Some(self.sink.clone()),
        };
        let Event {
            kind, origin, exchange, scope, exit, dropped, stdout, redacted, withheld, ..
        } = event.clone();
        let is_output = matches!(
            kind,
            EventKind::Message | EventKind::Stderr | EventKind::Exit | EventKind::Drop
        );
        if is_output && let Some(sink) = sink {
            let event = Event {
                origin,
                exchange,
                scope,
                exit,
                dropped,
                stdout,
                redacted,
                withheld,
                ..sink.event(kind, Direction::ToClient)
            };
            sink.record(event, body);
        }
    }

    async fn send_rows(&self) {
        let Some(TickerRequest { max_lag, after }) = self.asked.ticker.clone() else { return };
        let (session, cursor) =
            after.unwrap_or((self.welcome.session.clone(), self.welcome.cursor));
        let follower = Follower::new(&self.relay.history, &session, cursor, Filter::Activity);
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
