//! How a command behaves as a process.

use std::time::Duration;

use crate::Transport;
use crate::check::Need::*;
use crate::check::{checks, error, info, warning};
use crate::clients::Client::*;
use crate::ledger::Seen;
use crate::visit::Visit;
use crate::wire::{Conversation, Reply};

checks! {
    STDOUT_NOISE = error("stdout_noise", &[Command])
        .expects("stdout must carry nothing but JSON-RPC messages, one to a line")
        .fix("Log to stderr, and silence libraries that print a banner, such as dotenv.")
        .trips(&[ClaudeDesktop])
        .source("https://github.com/firecrawl/firecrawl-mcp-server/issues/98");
    SERVER_EXITED = error("server_exited", &[Command])
        .expects("a server must stay up until its stdin is closed")
        .fix("Open the linked row for the last of its stderr, and answer that request with an \
              error instead.");
    NEEDS_SHELL_ENVIRONMENT = warning("needs_shell_environment", &[Command, Legacy])
        .expects("a server should start with only the few variables that clients pass on")
        .fix("Put the variables that it needs under env in the client's configuration, and give \
              them to Staple with --env.")
        .trips(&[ClaudeDesktop, Codex, TypeScriptSdk]);
    SLOW_START = info("slow_start", &[Command])
        .expects("a server should answer within 5 seconds of starting, as some clients \
                  give up at 10")
        .fix("Put off slow work until after the handshake, and install the package instead of \
              fetching it at each start.");
    STDIN_CLOSE_IGNORED = info("stdin_close_ignored", &[Command])
        .expects("a server should exit promptly once its stdin is closed")
        .fix("Exit at the end of stdin, even if timers or connections are still open.");
}

const QUICK_START: Duration = Duration::from_secs(5);
/// The edge sends SIGTERM after this long.
const QUICK_EXIT: Duration = Duration::from_secs(1);

pub fn time_start(visit: &Visit, hello: &Reply, took: Duration) {
    if hello.answer.is_some() && visit.transport() == Transport::Stdio {
        let text = format!("The first answer took {:.1} seconds", took.as_secs_f64());
        visit
            .ledger
            .judge(&SLOW_START, (took > QUICK_START).then(|| Seen::new(text, hello.proof())));
    }
}

/// `death` is how a child ended that had a bare environment, where one with all of it did not.
pub fn judge_environment(visit: &Visit, death: Option<&Reply>) {
    let seen = death.map(|reply| {
        let text = format!("Without the shell's variables, the handshake {}", reply.fate());
        Seen::new(text, reply.proof())
    });
    visit.ledger.judge(&NEEDS_SHELL_ENVIRONMENT, seen);
}

pub async fn close_stdin(talk: &mut Conversation<'_>) {
    let visit = talk.visit;
    let Some(child) = talk.duplex.as_mut().filter(|_| visit.transport() == Transport::Stdio) else {
        return;
    };
    if let Some((took, proof)) = child.close_stdin(visit).await {
        visit.ledger.pass(&SERVER_EXITED);
        let text = "The server was still running a second after its stdin was closed";
        visit
            .ledger
            .judge(&STDIN_CLOSE_IGNORED, (took >= QUICK_EXIT).then(|| Seen::new(text, proof)));
    }
}
