//! Importing a session. It streams, so a file of any size takes the same memory.

use std::io::Read;

use staple_catalog::MAX_NAME_CHARS;
use staple_error::{ErrorKind, Result};
use staple_protocol::redact::Redactor;
use staple_recorder::{redact, seal};
use staple_recording::{ImportError, Importer, RowMark, RowPlace};
use staple_store::{MarkedRow, Packer, SessionKey};
use staple_timeline::{AttemptId, Event, RowChange};

use crate::refold::Refold;
use crate::service::History;
use crate::views::Session;

/// An import is stored in transactions of about this size, so that running nodes get their turn.
const BATCH_BYTES: usize = 4 << 20;

/// Reads an export into a new session, which appears only once all of it has been read.
pub async fn import(
    history: &History,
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
    let node = history.cluster.id().await?;
    let session = history.store.begin_import(&name, node).await?;
    let marks: Vec<_> = importer.header().marks.iter().filter_map(imported).collect();
    let row = importer.header().row;
    let filled = async {
        history.store.mark_in_advance(session.key, &marks).await?;
        fill(history, session.key, importer.map(|line| line.map_err(unreadable))).await
    };
    if let Err(error) = filled.await {
        history.store.delete_session(&session, node).await.ok();
        return Err(error);
    }
    let project = history.reach.project().and_then(|project| project.folder.to_str());
    let id = history.store.publish(session.key, project).await?.id;
    let row =
        row.map(|RowPlace { seq, part }| AttemptId { session: id.clone(), seq, part }.to_string());
    Ok(Session { row, ..history.session(Some(id.as_str())).await? })
}

async fn fill(
    history: &History,
    session: SessionKey,
    lines: impl Iterator<Item = Result<(u64, Event)>>,
) -> Result<()> {
    let mut refold = Refold::default();
    let mut redactor = Redactor::default();
    let mut batch = Vec::new();
    let mut bytes = 0;
    for line in lines {
        let (seq, mut event) = line?;
        // A file that was not written by Staple may never have been redacted.
        let removed = redact(&mut redactor, &mut event);
        seal(&history.store, &mut event, &removed)?;
        bytes += size_of::<Event>() + event.headers.size() + event.body.len();
        batch.push((seq, event));
        if bytes >= BATCH_BYTES {
            append(history, session, &batch, refold.push(&batch)).await?;
            batch.clear();
            bytes = 0;
        }
    }
    append(history, session, &batch, refold.push(&batch)).await?;
    append(history, session, &[], refold.finish()).await
}

async fn append(
    history: &History,
    session: SessionKey,
    batch: &[(u64, Event)],
    changes: Vec<RowChange>,
) -> Result<()> {
    let mut packer = Packer::default();
    let mut stretches = Vec::new();
    for stretch in batch.chunk_by(|(left, _), (right, _)| left + 1 == *right) {
        stretches.push((stretch[0].0, packer.pack(stretch.iter().map(|(_, event)| event))?));
    }
    let mut append = history.store.append(session).await?;
    for (first_seq, blocks) in stretches {
        append.skip_to(first_seq);
        append.events(blocks).await?;
    }
    append.attempts(changes).await?;
    Ok(append.commit().await?)
}

/// `None` for a mark that a later Staple has added.
fn imported(RowMark { seq, part, mark }: &RowMark) -> Option<MarkedRow> {
    Some(MarkedRow {
        seq: *seq,
        part: *part,
        mark: serde_json::from_value(mark.as_str().into()).ok()?,
    })
}
