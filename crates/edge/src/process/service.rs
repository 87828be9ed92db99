//! An HTTP server that Staple starts itself, and whose output it passes on.

use std::io::Write;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use staple_protocol::lines::Capped;
use staple_timeline::Exit;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::sync::{oneshot, watch};

use super::{Child, ChildSpec, StartError, Stderr};
use crate::CommandLine;

/// How long its pipes are read for once it is gone, should something else be holding them open.
const LINGER: Duration = Duration::from_millis(300);

/// What a service has to tell.
pub enum Output {
    Line {
        text: Capped,
        is_stdout: bool,
    },
    /// It ended without being asked to, after these last lines.
    Exit(Exit, Capped),
}

/// A running server, which is stopped when this is dropped.
pub struct Service {
    stop: oneshot::Sender<()>,
    ended: watch::Receiver<bool>,
}

type Listener = Arc<dyn Fn(Output) + Send + Sync>;

impl Service {
    /// All that it writes also goes to this process's standard error.
    pub fn start(
        command: CommandLine,
        variables: Vec<(String, String)>,
        listener: Listener,
    ) -> Result<Self, StartError> {
        let spec = ChildSpec {
            command,
            variables,
            environment: super::Environment::Inherited,
            is_watched: false,
        };
        let mut child = Child::start(&spec, [Stdio::piped(), Stdio::piped(), Stdio::piped()])?;
        let (stop, asked) = oneshot::channel();
        let (end, ended) = watch::channel(false);
        tokio::spawn(async move {
            // Its stdin stays open, since some servers exit when their stdin closes.
            let Some((_stdin, stdout, stderr)) = child.pipes() else { return };
            let tail = Arc::<Mutex<Stderr>>::default();
            let reading = [
                tokio::spawn(read(stderr, false, tail.clone(), listener.clone())),
                tokio::spawn(read(stdout, true, Arc::default(), listener.clone())),
            ];
            let exit = tokio::select! {
                exit = child.exited() => exit,
                _ = asked => Exit { expected: true, ..child.terminate().await },
            };
            // The pipes close as the last of its processes dies. A sweep also waits until those are
            // reaped, which in a container can take a second.
            let sweeping = tokio::spawn(async {
                child.sweep().await;
                tokio::time::sleep(LINGER).await;
            });
            tokio::select! { _ = futures_util::future::join_all(reading) => {} _ = sweeping => {} }
            if !exit.expected {
                listener(Output::Exit(exit, tail.lock().tail()));
            }
            end.send_replace(true);
        });
        Ok(Self { stop, ended })
    }

    pub async fn stop(mut self) {
        drop(self.stop);
        self.ended.wait_for(|has_ended| *has_ended).await.ok();
    }
}

async fn read(
    mut pipe: impl AsyncRead + Unpin,
    is_stdout: bool,
    lines: Arc<Mutex<Stderr>>,
    listener: Listener,
) {
    let mut buffer = vec![0; 8 * 1024];
    loop {
        let count = pipe.read(&mut buffer).await.unwrap_or(0);
        lines.lock().push(&buffer[..count], |text| listener(Output::Line { text, is_stdout }));
        if count == 0 {
            return;
        }
        let bytes = buffer[..count].to_vec();
        tokio::task::spawn_blocking(move || std::io::stderr().write_all(&bytes)).await.ok();
    }
}
