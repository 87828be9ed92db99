//! Replay on save: bringing a server's new code up, and trying its red calls again.

mod managed;
mod saves;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use staple_calling::Calling;
use staple_catalog::{Resolved, TargetChoice};
use staple_edge::port_check::{until_down, until_listening};
use staple_edge::{Edge, Target};
use staple_error::Result;
use tokio::time::timeout;

use crate::recheck::Rechecked;
use managed::ManagedServer;
use saves::Saves;

/// How long a server that restarts itself gets to go down, before it is taken to reload in place.
const GOING_DOWN_TIME: Duration = Duration::from_millis(1_500);
/// How long after that it is still watched, since a build may come first.
const BUILDING_TIME: Duration = Duration::from_secs(30);
const COMING_BACK_TIME: Duration = Duration::from_secs(60);
pub struct Watch {
    saves: Saves,
    run: Option<ManagedServer>,
    /// The last save, if its server has not been seen to go down.
    unanswered: Option<BTreeSet<PathBuf>>,
}

/// What came of a save.
#[derive(Serialize)]
pub struct Saved {
    pub saved: Vec<String>,
    #[serde(flatten)]
    pub rechecked: Rechecked,
}

impl Watch {
    /// Begins to watch, and starts the server if there is a command `line` for it. That command takes
    /// over the choice's folder and variables. `home` is Staple's data folder.
    pub async fn begin(
        paths: &[PathBuf],
        home: &Path,
        line: Option<&str>,
        choice: &mut TargetChoice,
    ) -> Result<Self> {
        let mut run = line.map(|line| ManagedServer::new(line, choice)).transpose()?;
        let saves = match &run {
            Some(run) if paths.is_empty() => Saves::under(&[run.folder().to_owned()], home)?,
            _ => Saves::under(paths, home)?,
        };
        if let Some(run) = &mut run {
            run.start_first().await?;
        }
        Ok(Self { saves, run, unanswered: None })
    }

    /// From now on, what the server prints is recorded.
    pub fn attach(&self, calling: &Calling, server: &Resolved) {
        let redactor = calling.redactor_of(server);
        for folder in self.saves.roots().iter().flat_map(|root| root.ancestors().take(2)) {
            redactor.watch_folder(folder);
        }
        if let Some(run) = &self.run {
            run.teach(&redactor);
            run.record_into(&calling.recorder.runs, &server.instance.id);
        }
    }

    /// Waits for a save, brings the new code up behind `edge`, and then has `recheck` replay the calls.
    pub async fn next(
        &mut self,
        edge: &Edge,
        target: &Target,
        recheck: impl Future<Output = Result<Rechecked>>,
    ) -> Saved {
        let mut paths = match self.unanswered.take() {
            None => self.saves.next().await,
            Some(last) => tokio::select! {
                paths = self.saves.next() => paths,
                Ok(()) = timeout(BUILDING_TIME, until_down(target)) => last,
            },
        };
        let came_up = loop {
            edge.restart();
            if let Some(run) = &mut self.run
                && let Err(why) = run.restart().await
            {
                break Err(why);
            }
            tokio::select! {
                came_up = comes_up(self.run.as_ref(), target) => break came_up,
                more = self.saves.next() => paths.extend(more),
            }
        };
        let here = std::env::current_dir().unwrap_or_default();
        let saved = paths
            .iter()
            .map(|path| path.strip_prefix(&here).unwrap_or(path).display().to_string())
            .collect();
        self.unanswered = (came_up == Ok(false)).then_some(paths);
        let rechecked = match came_up {
            Ok(_) => recheck.await.unwrap_or_else(|error| Rechecked::failed(error.message)),
            Err(why) => Rechecked::failed(why),
        };
        if rechecked.tools_changed {
            edge.announce_new_tools();
        }
        Saved { saved, rechecked }
    }

    pub async fn stop(self) {
        if let Some(mut run) = self.run {
            run.stop().await;
        }
    }
}

/// Says whether it is sure to be a new process that answers now, or else why none does.
async fn comes_up(
    run: Option<&ManagedServer>,
    target: &Target,
) -> std::result::Result<bool, String> {
    let coming = async {
        match (run, target) {
            (Some(run), _) => run.until_ready().await.map(|()| true),
            (None, Target::Command(_)) => Ok(true),
            (None, Target::Url(_)) => {
                let went_down = timeout(GOING_DOWN_TIME, until_down(target)).await.is_ok();
                until_listening(target).await;
                Ok(went_down)
            }
        }
    };
    let late =
        |_| format!("Nothing has listened at {target} for {} seconds.", COMING_BACK_TIME.as_secs());
    timeout(COMING_BACK_TIME, coming).await.map_err(late)?
}
