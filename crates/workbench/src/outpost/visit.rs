//! One connection to a relay, and what is done with each of its orders.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use http::header::HOST;
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use staple_edge::{Edge, Passage, Request, Response, Sink, Target, host_name, is_loopback};
use staple_probe::FOREIGN_HOST;
use staple_protocol::redact::Fingerprints;
use staple_timeline::{FaultCode, RunId};
use staple_tunnel::Line;
use tokio::sync::watch;
use tokio_util::task::{AbortOnDropHandle, TaskTracker};

use super::Side;
use super::output::Output;
use crate::relay::wire::{self, Order, Receipt};
use crate::serving::new_edge;
use crate::{Error, Update, bodies};

/// How long calls in flight get to finish when Staple stops.
const GRACE: Duration = Duration::from_millis(500);
const MAX_ERRANDS: usize = 32;
const MAX_UPDATE_BYTES: usize = 64 << 20;

#[derive(Clone)]
pub enum Ending {
    Lost,
    Redial,
    Goodbye(Error),
}

#[derive(Default)]
struct Standing {
    has_begun: bool,
    ending: Option<Ending>,
}

pub struct Visit {
    side: Arc<Side>,
    standing: watch::Sender<Standing>,
    output: Arc<Output>,
    errands: Mutex<HashMap<RunId, Errand>>,
    calls: TaskTracker,
    /// The fingerprints that a receipt last gave the relay.
    told: Mutex<Arc<Fingerprints>>,
}

/// A command's children for one of the relay's errands, which must run today's code.
struct Errand {
    edge: Arc<Edge>,
    sink: Sink,
    _flushing: AbortOnDropHandle<()>,
}

impl Visit {
    /// `None` if the connection ends before the relay is ready for agents.
    pub async fn begin(side: &Arc<Side>, line: Line) -> Option<Arc<Self>> {
        let visit = Arc::new(Self {
            side: side.clone(),
            standing: watch::Sender::default(),
            output: Arc::new(Output::new(&side.sink)),
            errands: Mutex::default(),
            calls: TaskTracker::new(),
            told: Mutex::default(),
        });
        side.visits.spawn(visit.clone().serve(line));
        let mut standing = visit.standing.subscribe();
        let has_begun =
            standing.wait_for(|now| now.has_begun || now.ending.is_some()).await.ok()?.has_begun;
        has_begun.then_some(visit)
    }

    pub async fn ending(&self) -> Ending {
        let mut standing = self.standing.subscribe();
        let ended = standing.wait_for(|now| now.ending.is_some()).await;
        ended.ok().and_then(|now| now.ending.clone()).unwrap_or(Ending::Lost)
    }

    /// The first reason is the one that counts.
    fn end(&self, ending: Ending) {
        self.standing.send_modify(|now| now.ending = now.ending.take().or(Some(ending)));
    }

    async fn serve(self: Arc<Self>, line: Line) {
        let service = service_fn(|request: http::Request<Incoming>| {
            let visit = self.clone();
            async move { Ok::<_, Infallible>(visit.obey(request.map(bodies::boxed)).await) }
        });
        let server = staple_tunnel::server().http2_only();
        let flushing = async {
            // Once it has been told to dial again, agents' output is for the next connection.
            tokio::select! {
                () = self.output.keep_flushing(None, &self.side.sink) => {}
                _ = self.ending() => std::future::pending().await,
            }
        };
        let stopped = async {
            self.side.stopping.cancelled().await;
            self.calls.close();
            tokio::time::timeout(GRACE, self.calls.wait()).await.ok();
            // The last answer has yet to be written out.
            tokio::time::sleep(GRACE / 20).await;
        };
        tokio::select! {
            _ = server.serve_connection(TokioIo::new(line.into_bytes()), service) => {}
            () = flushing => {}
            () = stopped => {}
        }
        self.end(Ending::Lost);
        let errands = std::mem::take(&mut *self.errands.lock());
        futures_util::future::join_all(errands.values().map(|errand| errand.edge.stop())).await;
    }

    async fn obey(&self, mut request: Request) -> Response {
        let mut response = Response::default();
        match wire::detach(request.headers_mut()) {
            Some(Order::Forward { errand, host, passage }) => {
                return self.forward(request, errand, host, passage).await;
            }
            Some(Order::Begin) => self.standing.send_modify(|now| now.has_begun = true),
            Some(Order::EndErrand(run)) => {
                let errand = self.errands.lock().remove(&run);
                if let Some(Errand { edge, sink, .. }) = errand {
                    edge.stop().await;
                    let output = self.output.flush(Some(&run), &sink);
                    wire::attach(response.headers_mut(), &Receipt { output, ..Receipt::default() });
                }
            }
            Some(Order::Output) => *response.body_mut() = self.output.body(self.side.clone()),
            Some(Order::Rows) => self.take_rows(request).await,
            Some(Order::Redial) => self.end(Ending::Redial),
            Some(Order::Goodbye(why)) => self.end(Ending::Goodbye(why)),
            None => *response.status_mut() = http::StatusCode::NOT_IMPLEMENTED,
        }
        response
    }

    async fn forward(
        &self,
        mut request: Request,
        errand: Option<RunId>,
        host: Option<String>,
        passage: Passage,
    ) -> Response {
        let call = (request.method() != http::Method::GET).then(|| self.calls.token());
        request.headers_mut().remove(HOST);
        let host = host.filter(|host| self.side.may_name(host)).and_then(|host| host.parse().ok());
        request.headers_mut().extend(host.map(|host| (HOST, host)));
        // An HTTP server has no children, and what its discovery has opened is open to all.
        let errand = errand.filter(|_| matches!(self.side.target, Target::Command(_)));
        let (mut response, output) = match self.edge_for(errand.as_ref()) {
            Some((edge, sink)) => {
                let response = edge.deliver_carried(request, passage).await;
                (response, self.output.flush(errand.as_ref(), &sink))
            }
            None => (
                staple_edge::fault(
                    FaultCode::TooManyChildren,
                    "Too many copies of the command are running.",
                ),
                0,
            ),
        };
        let receipt = Receipt {
            fault: response.extensions_mut().remove(),
            output,
            secrets: self.new_secrets(),
        };
        wire::detach::<Receipt>(response.headers_mut());
        if receipt != Receipt::default() {
            wire::attach(response.headers_mut(), &receipt);
        }
        response.map(|body| bodies::holding(body, call))
    }

    /// A saved `.env` may have brought some, and the response that this goes with may hold one.
    fn new_secrets(&self) -> Option<Fingerprints> {
        let current = self.side.redactor.fingerprints();
        let told = std::mem::replace(&mut *self.told.lock(), current.clone());
        (!Arc::ptr_eq(&told, &current)).then(|| Arc::unwrap_or_clone(current))
    }

    fn edge_for(&self, errand: Option<&RunId>) -> Option<(Arc<Edge>, Sink)> {
        let Side { agents, sink, target, options, .. } = &*self.side;
        let Some(run) = errand else { return Some((agents.clone(), sink.clone())) };
        let mut errands = self.errands.lock();
        if !errands.contains_key(run) && errands.len() < MAX_ERRANDS {
            let sink = Sink::new(run.clone(), sink.limits());
            let options = staple_edge::Options { is_watched: false, ..options.clone() };
            let edge = Arc::new(new_edge(target, options, &sink).ok()?);
            let (output, own) = (self.output.clone(), sink.clone());
            let flushing =
                tokio::spawn(async move { output.keep_flushing(Some(own.run()), &own).await });
            errands.insert(
                run.clone(),
                Errand { edge, sink, _flushing: AbortOnDropHandle::new(flushing) },
            );
        }
        errands.get(run).map(|errand| (errand.edge.clone(), errand.sink.clone()))
    }

    async fn take_rows(&self, request: Request) {
        let mut updates =
            std::pin::pin!(bodies::lines::<Update>(request.into_body(), MAX_UPDATE_BYTES));
        while let Some(update) = updates.next().await {
            // After a redial, the next connection is sent them too.
            let Some(update) = update.filter(|_| self.standing.borrow().ending.is_none()) else {
                continue;
            };
            if let Some((ticker, row)) =
                self.side.hello.lock().wishes.ticker.as_mut().zip(update.attempts.last())
            {
                ticker.after = Some((row.session.clone(), update.cursor));
            }
            self.side.rows.send(update).await.ok();
        }
    }
}

impl Side {
    /// One port may serve several sites, and a relay may ask for none of the others.
    fn may_name(&self, host: &str) -> bool {
        let (name, Target::Url(url)) = (host_name(host), &self.target) else { return false };
        let is_public = name.split_once('.').is_some_and(|(_, rest)| {
            self.remote.url.host_str().is_some_and(|relay| relay.eq_ignore_ascii_case(rest))
        });
        is_public
            || name == FOREIGN_HOST
            || url
                .host_str()
                .is_some_and(|own| own == name || is_loopback(own) && is_loopback(name))
    }
}
