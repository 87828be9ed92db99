//! `replay`: try a recorded call again.

use std::io;

use anyhow::Result;
use staple_calling::Whose;
use staple_node::Node;
use staple_timeline::{EventKind, Outcome};
use staple_workflows::ReplayRequest;

use crate::arguments::{Replay, milliseconds};
use crate::exit::Ending;
use crate::signals;
use crate::terminal::{complain, detail, json_line, print, prompt, rows};

pub async fn run(
    node: &Node,
    Replay { attempt, edits, arguments, as_me, yes, place, output, target }: Replay,
) -> Result<Ending> {
    let recordings = super::relay::recordings(node, &place).await?;
    let on = target.choice(None, None)?;
    let timeout_ms = target.timeout.map(milliseconds);
    let request = ReplayRequest {
        arguments,
        set: edits,
        headers: target.headers,
        caller: as_me.then_some(Whose::Own),
        timeout_ms,
    };
    let id = attempt.parse()?;
    let original = recordings.detail(&id).await?;
    if original.destructive
        && !yes
        && !confirm(original.attempt.tool.as_deref().unwrap_or_default()).await?
    {
        return Ok(Ending::Refused);
    }
    let Some(replay) =
        signals::unless_stopped(node, recordings.replay(&id, request, on.as_ref())).await?
    else {
        return Ok(Ending::Failed);
    };
    if output.json {
        print(json_line(&replay)?).await?;
    } else {
        // Its session may have been deleted meanwhile, which does not change how it went.
        let detail = recordings.detail(&replay.id.parse()?).await.ok();
        let (came_back, comparison) =
            detail.map_or((None, None), |detail| (detail.came_back, detail.comparison));
        let came_back =
            came_back.filter(|half| half.kind != EventKind::Exit && !replay.was_unreachable());
        let body = came_back.map(|half| format!("\n{}", detail::body(&half))).unwrap_or_default();
        let comparison = comparison.as_ref().map(detail::comparison).unwrap_or_default();
        print(rows::line(&replay) + &rows::explanation(&replay, 2) + &body + &comparison).await?;
    }
    Ok(match replay.outcome {
        _ if replay.was_unreachable() => Ending::Unreachable,
        Outcome::Ok if !replay.supporting => Ending::Fine,
        _ => Ending::Failed,
    })
}

/// Asks whoever is at the terminal. A script has nobody to ask, and meant what it ran.
async fn confirm(tool: &str) -> io::Result<bool> {
    complain(&format!(
        "Your server says that {tool} may be destructive, and its effects will happen again."
    ));
    if prompt::is_possible() { prompt::confirm("Try it again?").await } else { Ok(true) }
}
