//! `replay`: try a recorded call again.

use anyhow::Result;
use staple_timeline::Outcome;
use staple_workbench::{Node, ReplayRequest};

use crate::arguments::Replay;
use crate::exit::Ending;
use crate::terminal::{detail, json_line, print, rows};

pub async fn run(
    node: &Node,
    Replay { attempt, edits, arguments, output, target }: Replay,
) -> Result<Ending> {
    let on = target.choice(None, None)?;
    let timeout_ms =
        target.timeout.map(|timeout| u64::try_from(timeout.as_millis()).unwrap_or(u64::MAX));
    let request = ReplayRequest { arguments, set: edits, headers: target.headers, timeout_ms };
    let replay = node.replay(&attempt.parse()?, request, on.as_ref()).await?;
    if output.json {
        print(json_line(&replay)?).await?;
    } else {
        let came_back =
            node.detail(&replay.id.parse()?).await?.came_back.filter(|_| !replay.was_unreachable());
        let body = came_back.map(|half| format!("\n{}", detail::body(&half))).unwrap_or_default();
        print(rows::line(&replay) + &rows::explanation(&replay, 2) + &body).await?;
    }
    Ok(match replay.outcome {
        _ if replay.was_unreachable() => Ending::Unreachable,
        Outcome::Ok if !replay.supporting => Ending::Fine,
        _ => Ending::Failed,
    })
}
