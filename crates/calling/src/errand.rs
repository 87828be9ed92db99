//! Something that Staple asks of a server for itself, such as a replay or a probe.
//!
//! Each is a run of its own with an edge of its own, which for a command means a fresh child. So it
//! runs today's code, and never disturbs a live agent.

use std::sync::Arc;

use staple_edge::{Edge, Sink};
use staple_recorder::{Recording, RunRows, SharedRedactor};
use tokio::sync::watch;

pub struct Errand {
    pub edge: Arc<Edge>,
    pub redactor: SharedRedactor,
    /// Its rows, as the recorder stores them.
    pub rows: RunRows,
    pub(crate) sink: Sink,
    pub(crate) recording: Recording,
    /// While it is held, the node waits for this errand before it closes.
    pub(crate) stopping: watch::Receiver<bool>,
}

impl Errand {
    /// Resolves when the node is stopping.
    pub async fn interrupted(&self) {
        self.stopping.clone().wait_for(|stopping| *stopping).await.ok();
        self.sink.begin_stopping();
    }

    /// Ends its children, and stores all that it recorded.
    pub async fn finish(self) -> RunRows {
        self.edge.stop().await;
        self.recording.finish().await;
        self.rows
    }
}
