//! Answering for a tunnel that is not connected, so that its user sees who called meanwhile.

use std::sync::Arc;
use std::time::Duration;

use staple_catalog::{Resolved, path_for_agents};
use staple_edge::{Edge, Options};
use staple_error::Result;
use staple_recorder::{Recording, Traffic};
use url::Url;

use crate::carrier::Through;
use crate::service::Relay;
use crate::sites::Site;

/// How long one run accepts requests.
const RUN_TIME: Duration = Duration::from_secs(60);
/// How long its last requests then get to end.
const LINGER: Duration = Duration::from_secs(2);

pub async fn offline_edge(relay: &Relay, site: &Site, label: &str) -> Result<Arc<Edge>> {
    if let Some(edge) = relay.shared.offline.lock().get(label) {
        return Ok(edge.clone());
    }
    let calling = &relay.calling;
    let sink = calling.recorder.new_run();
    let server = Resolved::for_agents(calling.catalog.instance(site.instance.as_str()).await?)?;
    let options = Options {
        // Which paths are open is for the tunnel to say, so none is refused as closed.
        allowed_paths: Vec::from_iter("/".parse()),
        external_url: Url::parse(&relay.shared.public.origin_of(label)).ok(),
        public_path: path_for_agents(&relay.store, &server.instance, &server.target),
        ..Options::default()
    };
    let edge = Arc::new(Through::Nowhere.into_edge(&server.target, options, &sink)?);
    let recording = Recording::start(
        &calling.recorder,
        site.instance.clone(),
        sink,
        calling.redactor_of(&server),
        Traffic::Agents(Arc::default()),
    );
    relay.shared.offline.lock().insert(label.into(), edge.clone());
    let shared = relay.shared.clone();
    let cluster = calling.cluster.clone();
    let label = label.to_owned();
    relay.shared.recording.spawn(async move {
        tokio::time::timeout(RUN_TIME, cluster.until_stopping()).await.ok();
        shared.offline.lock().remove(&label);
        tokio::time::timeout(LINGER, cluster.until_stopping()).await.ok();
        recording.finish_by(cluster.until_stopping()).await;
    });
    Ok(edge)
}
