//! How a command behaves as a process.

use std::time::Duration;

use crate::Transport;
use crate::catalog::stdio::*;
use crate::connection::Connection;
use crate::context::Context;
use crate::ledger::Failure;
use crate::wire::Reply;

const QUICK_START: Duration = Duration::from_secs(5);
/// The edge sends SIGTERM after this long.
const QUICK_EXIT: Duration = Duration::from_secs(1);

pub fn time_start(context: &Context, first_reply: &Reply, took: Duration) {
    if first_reply.answer.is_some() && context.transport() == Transport::Stdio {
        let text = format!("The first answer took {:.1} seconds", took.as_secs_f64());
        let slow = (took > QUICK_START).then(|| first_reply.shows(text));
        context.ledger.judge(&SLOW_START, slow);
    }
}

/// `death` is the reply of a child that died with a bare environment, though it lived with the full
/// one.
pub fn judge_environment(context: &Context, death: Option<&Reply>) {
    let failure = death.map(|reply| {
        let text = format!("Without the shell's variables, the handshake {}", reply.outcome());
        reply.shows(text)
    });
    context.ledger.judge(&NEEDS_SHELL_ENVIRONMENT, failure);
}

pub async fn close_stdin(connection: &mut Connection<'_>) {
    let context = connection.context;
    if context.transport() == Transport::Stdio
        && let Some(child) = &mut connection.duplex
        && let Some((took, evidence)) = child.close_stdin(context).await
    {
        context.ledger.pass(&SERVER_EXITED);
        let text = "The server was still running a second after its stdin was closed";
        let slow = (took >= QUICK_EXIT).then(|| Failure::new(text, evidence));
        context.ledger.judge(&STDIN_CLOSE_IGNORED, slow);
    }
}
