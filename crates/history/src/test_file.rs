//! Making a test file of a session's calls.

use staple_error::{ErrorKind, Result};
use staple_recorder::unseal;
use staple_recording::check::{Choice, Sent, TestFileBuilder};
use staple_store::{Filter, Mark, Position, Session};
use staple_timeline::Attempt;

use crate::service::{History, shortened};

const PAGE_ROWS: usize = 1_000;

/// A test file is made in memory, and is meant to be read.
const MAX_CALLS: usize = 10_000;

/// The test file of `only` that row, or else of the rows that are kept, or else of the agents' calls.
pub async fn test_file(
    history: &History,
    session: &Session,
    only: Option<Attempt>,
) -> Result<String> {
    let mut rows = match only {
        Some(row) => vec![row],
        None => history.store.marked(session.key, Mark::Kept).await?,
    };
    let has_kept_rows = !rows.is_empty();
    if !has_kept_rows {
        rows = calls_of_agents(history, session).await?;
    }
    let mut draft = TestFileBuilder::default();
    if let Some(listing) = history.store.listings(session.key).await?.first() {
        draft.tools = Some(history.store.listed_tools(session.key, listing).await?);
    }
    for row in &rows {
        let halves = history.halves(session, row).await?;
        let is_whole = halves.came_back.is_some() || row.detail.answer.is_none();
        let (Some((_, mut sent)), true) = (halves.sent, is_whole) else { return Err(shortened()) };
        let (_, came_back) = halves.came_back.unwrap_or_default();
        let body = sent.body.clone();
        let withholds = sent.withheld > 0;
        let revealed = unseal(&history.store, &mut sent).ok().map(|_| &sent.body[..]);
        draft.add(row, Sent { body: &body, withholds, revealed }, &came_back.body);
    }
    // Rows that went before they were read have left no other trace.
    let now = history.store.session(&session.id).await?.ok_or_else(shortened)?;
    if !has_kept_rows && now.first_seq != session.first_seq {
        return Err(shortened());
    }
    draft
        .write()
        .map_err(|why| ErrorKind::Invalid.because(format!("Session {} {why}.", session.id)))
}

async fn calls_of_agents(history: &History, session: &Session) -> Result<Vec<Attempt>> {
    let mut choice = Choice::default();
    let mut next = Some(0);
    while let Some(after) = next {
        let page = history
            .store
            .page(session, &Filter::Activity.into(), Position::After(after), PAGE_ROWS)
            .await?;
        page.attempts.into_iter().for_each(|row| choice.offer(row));
        next = page.next;
        if choice.count() > MAX_CALLS {
            let why =
                format!("The session has over {MAX_CALLS} calls. Choose some with `staple keep`.");
            return Err(ErrorKind::Invalid.because(why));
        }
    }
    Ok(choice.into_rows())
}
