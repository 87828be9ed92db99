//! `--run`: an HTTP server that Staple starts, with what it prints filed under the calls in flight.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use staple_catalog::TargetChoice;
use staple_edge::port_check::{is_listening, until_down, until_listening};
use staple_edge::{CommandLine, Output, Service, Target};
use staple_error::{ErrorKind, Result};
use staple_protocol::redact::Redactor;
use staple_recorder::{Runs, SharedRedactor, learn_environment};
use staple_store::InstanceId;
use staple_timeline::{Direction, Event, EventKind, Note, Scope};

const SHELL: [&str; 2] = if cfg!(windows) { ["cmd", "/C"] } else { ["sh", "-c"] };
/// How long `up` holds its start back for the server's.
const FIRST_START_TIME: Duration = Duration::from_secs(10);
const LAST_MOMENT: Duration = Duration::from_secs(2);
/// Early lines past this many go only to Staple's stderr.
const MAX_EARLY_LINES: usize = 2_000;

pub struct ManagedServer {
    command: CommandLine,
    variables: Vec<(String, String)>,
    target: Target,
    router: Arc<Mutex<OutputRouter>>,
    service: Option<Service>,
}

#[derive(Default)]
struct OutputRouter {
    /// What was printed before there was a run to record it in.
    early: Vec<Output>,
    destination: Option<(Runs, InstanceId)>,
}

impl ManagedServer {
    pub fn new(line: &str, choice: &mut TargetChoice) -> Result<Self> {
        let why = "--run starts an HTTP server, so give its port or URL as the target. For a \
                   stdio command, use --watch.";
        let target = Target::Url(choice.url().ok_or_else(|| ErrorKind::Invalid.because(why))?);
        let command = choice.command(SHELL[0], &[SHELL[1].into(), line.into()])?;
        choice.folder = None;
        let variables = std::mem::take(&mut choice.variables);

        Ok(Self { command, variables, target, router: Arc::default(), service: None })
    }

    /// Tells a redactor the secrets that the server is started with.
    pub fn teach(&self, redactor: &SharedRedactor) {
        let mut configuration = Redactor::default();
        for line in &self.command.arguments {
            configuration.script(line);
        }
        learn_environment(&mut configuration, &self.variables);
        redactor.adopt(&configuration);
        redactor.watch_command(&self.command);
    }

    pub fn folder(&self) -> &Path {
        &self.command.folder
    }

    /// A server that fails to start is no error here, since a save may mend it.
    pub async fn start_first(&mut self) -> Result<()> {
        if is_listening(&self.target).await {
            let why = format!(
                "Something listens at {} already. Stop it, or use --watch in place of --run.",
                self.target
            );
            return Err(ErrorKind::Invalid.because(why));
        }
        self.restart().await.map_err(|why| ErrorKind::Invalid.because(why))?;
        if tokio::time::timeout(FIRST_START_TIME, self.until_ready()).await.is_err() {
            tracing::warn!(
                "Nothing listens at {} yet. Is that where the command of --run serves?",
                self.target
            );
        }
        Ok(())
    }

    /// Fails only if not even the shell starts.
    pub async fn restart(&mut self) -> std::result::Result<(), String> {
        self.stop().await;
        let router = self.router.clone();
        let listener = Arc::new(move |output| router.lock().take(output));
        let started = Service::start(self.command.clone(), self.variables.clone(), listener);
        self.service = Some(started.map_err(|why| why.to_string())?);
        Ok(())
    }

    /// Resolves when it listens, or with its last words when it has ended instead.
    pub async fn until_ready(&self) -> std::result::Result<(), String> {
        let ended = async { self.service.as_ref()?.ended().await };
        tokio::select! {
            () = until_listening(&self.target) => Ok(()),
            Some((exit, tail)) = ended => {
                let redactor = SharedRedactor::default();
                self.teach(&redactor);
                Err(redactor.lock().sentence(Note::exited(exit, &tail).message))
            }
        }
    }

    pub fn record_into(&self, runs: &Runs, instance: &InstanceId) {
        let mut router = self.router.lock();
        router.destination = Some((runs.clone(), instance.clone()));
        std::mem::take(&mut router.early).into_iter().for_each(|output| router.take(output));
    }

    pub async fn stop(&mut self) {
        if let Some(service) = self.service.take() {
            service.stop().await;
            // A server that writes to a file of its own may outlast its shell by a moment.
            tokio::time::timeout(LAST_MOMENT, until_down(&self.target)).await.ok();
        }
    }
}

impl OutputRouter {
    fn take(&mut self, output: Output) {
        let Some((runs, instance)) = &self.destination else {
            let has_room = self.early.len() < MAX_EARLY_LINES || matches!(output, Output::Exit(..));
            return self.early.extend(has_room.then_some(output));
        };
        let Some(sink) = runs.busiest(instance) else { return };
        let (kind, exit, text) = match output {
            Output::Line(line) => (EventKind::Stderr, None, line),
            Output::Exit(exit, tail) => (EventKind::Exit, Some(exit), tail),
        };
        let scope = Some(Scope::whole_server());
        sink.record(Event { scope, exit, ..sink.event(kind, Direction::ToClient) }, text);
    }
}
