//! Importing a session. It streams, so a file of any size takes the same memory.

use std::collections::HashMap;
use std::io::Read;

use staple_protocol::redact::Redactor;
use staple_recording::{ImportError, Importer, RowMark};
use staple_store::{MarkedRow, Packer, SessionKey};
use staple_timeline::{Event, EventKind, Reducer, RunId};

use crate::catalog::MAX_NAME_CHARS;
use crate::secrets::{redact, seal};
use crate::{ErrorKind, Node, Result, Session};

/// An import is stored in transactions of about this size, so that running nodes get their turn.
const BATCH_BYTES: usize = 4 << 20;

impl Node {
    /// Reads an export into a new session, which appears only once all of it has been read.
    pub async fn import(
        &self,
        file_name: &str,
        input: impl Read + Send + 'static,
    ) -> Result<Session> {
        let unreadable =
            |error: ImportError| ErrorKind::Invalid.because(format!("{file_name} {error}."));
        let importer = Importer::open(input).map_err(unreadable)?;
        let name: String = importer
            .header()
            .name
            .as_deref()
            .unwrap_or(file_name)
            .chars()
            .take(MAX_NAME_CHARS)
            .collect();
        let node = self.id().await?;
        let session = self.store.begin_import(&name, node).await?;
        let marks: Vec<_> = importer.header().marks.iter().filter_map(imported).collect();
        let filled = async {
            self.store.mark_in_advance(session.key, &marks).await?;
            self.fill(session.key, importer.map(|line| line.map_err(unreadable))).await
        };
        if let Err(error) = filled.await {
            self.store.delete_session(&session, node).await.ok();
            return Err(error);
        }
        self.session(Some(self.store.publish(session.key).await?.id.as_str())).await
    }

    async fn fill(
        &self,
        session: SessionKey,
        lines: impl Iterator<Item = Result<(u64, Event)>>,
    ) -> Result<()> {
        let mut rebuild = Rebuild::default();
        let (mut redactor, mut batch, mut bytes) = (Redactor::default(), Vec::new(), 0);
        for line in lines {
            let (seq, mut event) = line?;
            // A file that was not written by Staple may never have been redacted.
            let removed = redact(&mut redactor, &mut event);
            seal(&self.store, &mut event, &removed)?;
            bytes += size_of::<Event>() + event.headers.size() + event.body.len();
            batch.push((seq, event));
            if bytes >= BATCH_BYTES {
                rebuild.store(self, session, &std::mem::take(&mut batch), false).await?;
                bytes = 0;
            }
        }
        rebuild.store(self, session, &batch, true).await
    }
}

/// `None` for a mark of a later Staple's.
fn imported(RowMark { seq, part, mark }: &RowMark) -> Option<MarkedRow> {
    Some(MarkedRow {
        seq: *seq,
        part: *part,
        mark: serde_json::from_value(mark.as_str().into()).ok()?,
    })
}

/// Folds imported events into attempts, each run by itself as it was when it was recorded.
#[derive(Default)]
struct Rebuild {
    packer: Packer,
    folders: HashMap<RunId, Reducer>,
    last_seq: u64,
}

impl Rebuild {
    async fn store(
        &mut self,
        node: &Node,
        session: SessionKey,
        batch: &[(u64, Event)],
        is_last: bool,
    ) -> Result<()> {
        let mut changes = Vec::new();
        for (seq, event) in batch {
            self.last_seq = *seq;
            self.folders.entry(event.run.clone()).or_default().push(*seq, event);
            if event.kind == EventKind::RunEnd {
                changes.extend(
                    self.folders.remove(&event.run).into_iter().flat_map(|mut f| f.take_changes()),
                );
            }
        }
        for folder in self.folders.values_mut() {
            if is_last {
                folder.cut_short(self.last_seq);
            }
            changes.extend(folder.take_changes());
        }
        let mut stretches = Vec::new();
        for stretch in batch.chunk_by(|(left, _), (right, _)| left + 1 == *right) {
            stretches
                .push((stretch[0].0, self.packer.pack(stretch.iter().map(|(_, event)| event))?));
        }
        let mut append = node.store.append(session).await?;
        for (first_seq, blocks) in stretches {
            append.skip_to(first_seq);
            append.events(blocks).await?;
        }
        append.attempts(changes).await?;
        Ok(append.commit().await?)
    }
}
