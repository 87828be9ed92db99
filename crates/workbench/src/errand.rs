//! Something that Staple asks of a server for itself, such as a replay or a probe.
//!
//! Each is a run of its own with an edge of its own, which for a command means a fresh child. So it
//! runs today's code, and never disturbs a live agent.

use std::sync::Arc;

use staple_edge::{Edge, Options, Sink, Target};
use staple_protocol::redact::Source;
use staple_timeline::RunId;
use tokio::sync::watch;

use crate::recorder::{Recorder, Traffic};
use crate::relay::Through;
use crate::secrets::SharedRedactor;
use crate::serving::new_edge;
use crate::targets::Reachable;
use crate::{Node, Result};

pub struct Errand {
    pub edge: Arc<Edge>,
    pub redactor: SharedRedactor,
    sink: Sink,
    recorder: Recorder,
    /// While it is held, the node waits for this errand before it closes.
    stopping: watch::Receiver<bool>,
}

impl Node {
    /// `given` are headers that the user gave for this errand, and are redacted like the server's
    /// own.
    pub(crate) async fn begin_errand(
        &self,
        server: &Reachable,
        given: &[(String, String)],
    ) -> Result<Errand> {
        self.begin_errand_with(server, given, |options| options).await
    }

    pub(crate) async fn begin_errand_with(
        &self,
        server: &Reachable,
        given: &[(String, String)],
        adjust: impl FnOnce(Options) -> Options,
    ) -> Result<Errand> {
        // A node that is in front of no server is told of no change, so it looks for itself. It does so
        // once it has the permit, which begins as `server` says, and that may have been read long ago.
        let permit = self.permits.of(&server.instance);
        self.reload_permits().await?;
        let options = adjust(Options {
            variables: server.variables.clone(),
            environment: server.environment(),
            permit: Some(permit),
            aliases: Vec::from_iter(self.agent_url_of(server).await?),
            confinement: self.relay().map(|relay| relay.confinement.clone()),
            is_watched: false,
            public_path: None,
            ..self.serving_of(server).map(|serving| serving.options.clone()).unwrap_or_default()
        });
        let sink = self.new_run();
        let edge = Arc::new(if server.instance.server.is_tunnel {
            let through =
                Through::Errand(self.clone(), server.instance.id.clone(), sink.run().clone());
            self.edge_through(through, &server.target, options, &sink)?
        } else {
            if self.relay().is_some() && matches!(server.target, Target::Command(_)) {
                self.require_local_pages()?;
            }
            new_edge(&server.target, options, &sink)?
        });
        // A call with side effects must not be sent when its outcome cannot be told.
        self.id().await?;
        let redactor = self.redactor_of(server);
        for (name, value) in given {
            redactor.lock().learn_variable(name, value, Source::Given);
        }
        let instance = server.instance.id.clone();
        let recorder =
            Recorder::start(self, instance, sink.clone(), redactor.clone(), Traffic::Errand);
        Ok(Errand { edge, redactor, sink, recorder, stopping: self.stopping.subscribe() })
    }

    /// Where agents can reach a server now, through whichever node.
    pub(crate) async fn agent_url_of(&self, server: &Reachable) -> Result<Option<url::Url>> {
        let mut leases = self.store.leases_of(&server.instance.id).await?.into_iter();
        Ok(leases.find_map(|lease| lease.agent_url?.split('?').next()?.parse().ok()))
    }
}

impl Errand {
    pub fn run(&self) -> &RunId {
        self.sink.run()
    }

    /// Resolves when the node is stopping.
    pub async fn interrupted(&self) {
        self.stopping.clone().wait_for(|stopping| *stopping).await.ok();
        self.sink.begin_stopping();
    }

    /// Ends its children, and stores all that it recorded.
    pub async fn finish(self) -> RunId {
        self.edge.stop().await;
        self.recorder.finish().await;
        self.sink.run().clone()
    }
}
