//! `sessions`, `log` and `show`: reading recordings, whether or not a node runs.

use anyhow::Result;
use serde_json::json;
use staple_workbench::{Attempt, Filter, Node, Position, Session};

use crate::arguments::{Log, SessionAction, Sessions, Show};
use crate::exit::Ending;
use crate::terminal::{DIM, GREEN, detail, json_line, paint, plain, print, rows};

const PAGE_ROWS: usize = 2_000;
const NOTE_INDENT: usize = 22;

pub async fn sessions(node: &Node, Sessions { action, json }: Sessions) -> Result<Ending> {
    let text = match action {
        Some(SessionAction::Delete { id }) => {
            node.delete_session(&id).await?;
            if json {
                json_line(&json!({ "deleted": id }))?
            } else {
                format!("Deleted session {id}.\n")
            }
        }
        None if json => node.sessions().await?.iter().map(json_line).collect::<Result<_, _>>()?,
        None => table(&node.sessions().await?),
    };
    print(text).await?;
    Ok(Ending::Fine)
}

fn table(sessions: &[Session]) -> String {
    if sessions.is_empty() {
        return "Nothing has been recorded yet. Start with `staple demo` or `staple up`.\n".into();
    }
    let names = sessions.iter().map(|session| plain(&session.name).chars().count());
    let width = names.max().unwrap_or(0).max("NAME".len());
    let heading = format!("ID     {:width$}  LAST WRITTEN          ROWS  PROBLEMS  SERVER", "NAME");
    let lines = sessions.iter().map(|session| {
        let Session { id, attempts, problems, .. } = session;
        let (name, written) =
            (plain(&session.name), rows::local(session.updated_at, "%Y-%m-%d %H:%M"));
        let unknown = if session.imported { "(imported)" } else { "(sealed with another key)" };
        let server = plain(session.target.as_deref().unwrap_or(unknown));
        let live = if session.live { paint(GREEN, "  (live)") } else { String::new() };
        format!("{id:<6} {name:width$}  {written}  {attempts:>8}  {problems:>8}  {server}{live}\n")
    });
    format!("{}\n{}", paint(DIM, heading), lines.collect::<String>())
}

pub async fn log(node: &Node, flags: Log) -> Result<Ending> {
    let session = node.session(flags.session.as_deref()).await?.id;
    let filter = match (flags.problems, flags.all) {
        (true, _) => Filter::Problems,
        (false, true) => Filter::Everything,
        (false, false) => Filter::Activity,
    };
    let render = |attempt: &Attempt| match flags.output.json {
        true => json_line(attempt),
        false => Ok(rows::line(attempt) + &rows::explanation(attempt, NOTE_INDENT)),
    };
    let (mut after, mut first_cursor) = (0, None);
    let cursor = loop {
        let page = node.page(&session, filter, Position::After(after), PAGE_ROWS).await?;
        // Rows that come later are left to --follow, or a busy session's log would never end.
        let cursor = *first_cursor.get_or_insert(page.cursor);
        let attempts = page
            .attempts
            .iter()
            .filter(|row| row.seq <= cursor && (!flags.follow || row.revision <= cursor));
        print(attempts.map(render).collect::<Result<String, _>>()?).await?;
        after = page.attempts.last().map_or(after, |last| last.seq);
        if !page.more || after >= cursor {
            break cursor;
        }
    };
    if after == 0 && !flags.output.json && !flags.follow {
        print(match filter {
            Filter::Problems => "Nothing has gone wrong. That's the good outcome.\n".into(),
            _ => format!("Session {session} has no rows yet.\n"),
        })
        .await?;
    }
    if !flags.follow {
        return Ok(Ending::Fine);
    }
    let mut follower = node.follow(&session, cursor, filter);
    loop {
        print(follower.next().await?.attempts.iter().map(render).collect::<Result<String, _>>()?)
            .await?;
    }
}

pub async fn show(node: &Node, Show { attempt, output }: Show) -> Result<Ending> {
    let detail = node.detail(&attempt.parse()?).await?;
    print(if output.json { json_line(&detail)? } else { detail::render(&detail) }).await?;
    Ok(Ending::Fine)
}
