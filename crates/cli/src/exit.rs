//! How the process ends.

use std::io;

use staple_error::{Error, ErrorKind};
use staple_timeline::Exit;

use crate::terminal;

#[derive(Clone, Copy, Debug)]
pub enum Ending {
    Fine,
    /// The thing examined failed.
    Failed,
    /// Wrong usage, or input that cannot be read.
    Refused,
    Unreachable,
    /// The way that the server under `staple stdio` ended.
    Like(Exit),
}

pub fn leave(outcome: anyhow::Result<Ending>) -> ! {
    let ending = outcome.unwrap_or_else(|error| {
        // The reader has what it wanted, as with `staple log | head`.
        if error
            .downcast_ref::<io::Error>()
            .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
        {
            return Ending::Fine;
        }
        terminal::complain(&format!("{error:#}"));
        match error.downcast_ref::<Error>().map(|error| error.code) {
            Some(ErrorKind::Unreachable | ErrorKind::Unauthorized | ErrorKind::TooMany) => {
                Ending::Unreachable
            }
            Some(
                ErrorKind::Disabled
                | ErrorKind::ServerFailed
                | ErrorKind::SignInNeeded
                | ErrorKind::SignInFailed,
            ) => Ending::Failed,
            _ => Ending::Refused,
        }
    });
    std::process::exit(match ending {
        Ending::Fine => 0,
        Ending::Failed => 1,
        Ending::Refused => 2,
        Ending::Unreachable => 3,
        Ending::Like(Exit { signal: Some(signal), .. }) => die_by(signal),
        Ending::Like(Exit { code, .. }) => code.unwrap_or(1),
    })
}

/// Dies by the same signal where that leaves no core dump of ours, and else exits as a shell would.
fn die_by(signal: i32) -> i32 {
    #[cfg(unix)]
    {
        use signal_hook::consts::{SIGHUP, SIGINT, SIGKILL, SIGPIPE, SIGTERM, SIGUSR1, SIGUSR2};
        if [SIGHUP, SIGINT, SIGKILL, SIGPIPE, SIGTERM, SIGUSR1, SIGUSR2].contains(&signal) {
            signal_hook::low_level::emulate_default_handler(signal).ok();
        }
    }
    128 + signal
}
