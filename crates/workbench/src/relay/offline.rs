//! Answering for a tunnel that is not connected, so that its user sees who called meanwhile.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use staple_edge::{Edge, Options};
use url::Url;

use super::carrier::Through;
use super::sites::Site;
use crate::recorder::{Recorder, Traffic};
use crate::targets::{Reachable, path_for_agents};
use crate::{Node, Result};

/// How long one run takes such requests, and then how long those that it has taken get to end.
const RUN_TIME: Duration = Duration::from_secs(60);
const LINGER: Duration = Duration::from_secs(2);

/// By label.
#[derive(Default)]
pub struct Offline(Mutex<HashMap<String, Arc<Edge>>>);

impl Offline {
    pub async fn edge(&self, node: &Node, site: &Site, label: &str) -> Result<Arc<Edge>> {
        if let Some(edge) = self.0.lock().get(label) {
            return Ok(edge.clone());
        }
        let (relay, sink) = (node.require_relay()?, node.new_run());
        let server = Reachable::for_agents(node.instance(site.instance.as_str()).await?)?;
        let options = Options {
            // Which paths are open is for the tunnel to say, so none is refused as closed.
            allowed_paths: Vec::from_iter("/".parse()),
            external_url: Url::parse(&relay.origin_of(label)).ok(),
            public_path: path_for_agents(&node.store, &server.instance, &server.target),
            ..Options::default()
        };
        let edge = Arc::new(node.edge_through(Through::Nowhere, &server.target, options, &sink)?);
        let recorder = Recorder::start(
            node,
            site.instance.clone(),
            sink,
            node.redactor_of(&server),
            Traffic::Agents(Arc::default()),
        );
        self.0.lock().insert(label.into(), edge.clone());
        let (node, label) = (node.clone(), label.to_owned());
        relay.recording.spawn(async move {
            tokio::time::timeout(RUN_TIME, node.until_stopping()).await.ok();
            node.relay().map(|relay| relay.offline.0.lock().remove(&label));
            tokio::time::timeout(LINGER, node.until_stopping()).await.ok();
            recorder.finish_by(node.until_stopping()).await;
        });
        Ok(edge)
    }
}
