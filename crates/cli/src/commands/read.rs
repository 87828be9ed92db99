//! `sessions`, `log` and `show`: reading recordings, whether or not a node runs.

use anyhow::Result;
use serde_json::json;
use staple_history::{Attempt, Search, Session};
use staple_node::{Node, Recordings};

use super::relay::recordings;
use crate::arguments::{Log, SessionAction, Sessions, Show};
use crate::exit::Ending;
use crate::terminal::{DIM, GREEN, detail, json_line, paint, plain, print, rows};

const PAGE_ROWS: usize = 2_000;
const NOTE_INDENT: usize = 22;

pub async fn sessions(node: &Node, Sessions { action, place, json }: Sessions) -> Result<Ending> {
    let recordings = recordings(node, &place).await?;
    let text = match action {
        Some(SessionAction::Delete { id }) => {
            recordings.delete_session(&id).await?;
            if json {
                json_line(&json!({ "deleted": id }))?
            } else {
                format!("Deleted session {id}.\n")
            }
        }
        Some(SessionAction::Rename { id, name }) => {
            let session = recordings.rename_session(&id, &name).await?;
            if json { json_line(&session)? } else { table(&[session]) }
        }
        Some(SessionAction::Rebuild { id }) => return rebuild(&recordings, id, json).await,
        None if json => {
            recordings.sessions().await?.iter().map(json_line).collect::<Result<_, _>>()?
        }
        None => table(&recordings.sessions().await?),
    };
    print(text).await?;
    Ok(Ending::Fine)
}

async fn rebuild(recordings: &Recordings, id: Option<String>, json: bool) -> Result<Ending> {
    let ids = match id {
        Some(id) => vec![id],
        None => recordings.sessions().await?.into_iter().map(|session| session.id).collect(),
    };
    for id in ids {
        let rebuilt = recordings.rebuild(&id).await?;
        print(match rebuilt.changed {
            _ if json => json_line(&rebuilt)?,
            1 => format!("Rebuilt session {}: 1 row changed.\n", plain(&rebuilt.session)),
            count => {
                format!("Rebuilt session {}: {count} rows changed.\n", plain(&rebuilt.session))
            }
        })
        .await?;
    }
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
        let name = plain(&session.name);
        let written = rows::local(session.updated_at, "%Y-%m-%d %H:%M");
        let unknown = if session.imported { "(imported)" } else { "(sealed with another key)" };
        let server = plain(session.target.as_deref().unwrap_or(unknown));
        let live = if session.live { paint(GREEN, "  (live)") } else { String::new() };
        format!("{id:<6} {name:width$}  {written}  {attempts:>8}  {problems:>8}  {server}{live}\n")
    });
    format!("{}\n{}", paint(DIM, heading), lines.collect::<String>())
}

pub async fn log(node: &Node, flags: Log) -> Result<Ending> {
    let recordings = recordings(node, &flags.place).await?;
    let session = recordings.session(flags.session.as_deref()).await?.id;
    let search = Search {
        problems: Some(flags.problems),
        all: Some(flags.all),
        text: flags.search,
        client: flags.client,
        tool: flags.tool,
        method: flags.method,
        outcome: flags.outcome.map(|name| serde_json::from_value(name.into())).transpose()?,
        slower_than_ms: flags.slower_than.map(|time| time.as_secs_f64() * 1000.0),
    };

    let render = |attempt: &Attempt| match flags.output.json {
        true => json_line(attempt),
        false => Ok(rows::line(attempt) + &rows::explanation(attempt, NOTE_INDENT)),
    };
    let mut after = 0;
    let mut first_cursor = None;
    let mut has_rows = false;
    let cursor = loop {
        let page = recordings.page_after(&session, &search, after, PAGE_ROWS).await?;
        // Rows that come later are left to --follow, or a busy session's log would never end.
        let cursor = *first_cursor.get_or_insert(page.cursor);
        let attempts = page
            .attempts
            .iter()
            .filter(|row| row.seq <= cursor && (!flags.follow || row.revision <= cursor));
        print(attempts.map(render).collect::<Result<String, _>>()?).await?;
        has_rows |= !page.attempts.is_empty();
        match page.next.filter(|next| *next < cursor) {
            Some(next) => after = next,
            None => break cursor,
        }
    };
    if !has_rows && !flags.output.json && !flags.follow {
        print(match flags.problems {
            _ if search.narrows() => "No row matches.\n".into(),
            true => "Nothing has gone wrong. That's the good outcome.\n".into(),
            false => format!("Session {session} has no rows yet.\n"),
        })
        .await?;
    }
    if !flags.follow {
        return Ok(Ending::Fine);
    }
    let mut follower = recordings.follow(&session, cursor, search).await?;
    loop {
        print(follower.next().await?.attempts.iter().map(render).collect::<Result<String, _>>()?)
            .await?;
    }
}

pub async fn show(node: &Node, Show { attempt, reveal, place, output }: Show) -> Result<Ending> {
    let recordings = recordings(node, &place).await?;
    let id = attempt.parse()?;
    let detail =
        if reveal { recordings.revealed(&id).await? } else { recordings.detail(&id).await? };
    print(if output.json { json_line(&detail)? } else { detail::render(&detail) }).await?;
    Ok(Ending::Fine)
}
