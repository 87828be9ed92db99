//! `log` and `show`: reading recordings, whether or not a node runs.

use anyhow::Result;
use staple_history::{Attempt, Search, parse_problem_id};
use staple_node::Node;

use super::relay::recordings;
use crate::arguments::{Log, Show};
use crate::exit::Ending;
use crate::terminal::{DIM, count, detail, indented, json_line, paint, print, rows};

const PAGE_ROWS: usize = 2_000;
const NOTE_INDENT: usize = 22;

pub async fn log(node: &Node, flags: Log) -> Result<Ending> {
    let recordings = recordings(node, &flags.place).await?;
    let of_problem = flags.problem.as_deref().map(parse_problem_id).transpose()?;
    let named = flags.session.or(of_problem.map(|(session, _)| session.to_string()));
    let session = recordings.session(named.as_deref()).await?.id;
    let search = Search {
        problems: Some(flags.problems),
        all: Some(flags.all),
        since: flags.since,
        problem: flags.problem,
        text: flags.search,
        client: flags.client,
        tool: flags.tool,
        method: flags.method,
        outcome: flags.outcome.map(|name| serde_json::from_value(name.into())).transpose()?,
        slower_than_ms: flags.slower_than.map(|time| time.as_secs_f64() * 1000.0),
    };

    let hides_background = !flags.output.json && !flags.all && !search.narrows();
    let render = |row: &Attempt| match flags.output.json {
        true => json_line(&row.clone().without_problem()),
        false if row.background && hides_background => Ok(String::new()),
        false => Ok(rows::line(row)
            + &rows::briefs(row, NOTE_INDENT)
            + &rows::explanation(row, NOTE_INDENT)),
    };
    let mut after = 0;
    let mut first_cursor = None;
    let mut rows = 0;
    let mut hidden = 0;
    let cursor = loop {
        let page = recordings.page_after(&session, &search, after, PAGE_ROWS).await?;
        // Rows that come later are left to --follow, or a busy session's log would never end.
        let cursor = *first_cursor.get_or_insert(page.cursor);
        let attempts = page
            .attempts
            .iter()
            .filter(|row| row.seq <= cursor && (!flags.follow || row.revision <= cursor));
        rows += attempts.clone().count();
        hidden += attempts.clone().filter(|row| row.background && hides_background).count();
        print(attempts.map(render).collect::<Result<String, _>>()?).await?;
        match page.next.filter(|next| *next < cursor) {
            Some(next) => after = next,
            None => break cursor,
        }
    };
    if hidden > 0 && !flags.follow {
        let total = format!(
            "{}, {hidden} of them in the background. --all prints those too.",
            count(rows, "row")
        );
        print(paint(DIM, total) + "\n").await?;
    }
    if rows == 0 && !flags.output.json && !flags.follow {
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

pub async fn show(
    node: &Node,
    Show { attempt, reveal, markdown, place, output }: Show,
) -> Result<Ending> {
    let recordings = recordings(node, &place).await?;
    let id = attempt.parse()?;
    if markdown {
        print(indented(&recordings.bug_report(&id).await?, 0)).await?;
        return Ok(Ending::Fine);
    }
    let detail =
        if reveal { recordings.revealed(&id).await? } else { recordings.detail(&id).await? };
    print(if output.json { json_line(&detail)? } else { detail::render(&detail) }).await?;
    Ok(Ending::Fine)
}
