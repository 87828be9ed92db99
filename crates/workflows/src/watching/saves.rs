//! Noticing saves. The system says only that something has happened, and a walk finds out what:
//! so editors' renames, new folders and lost events all come to the same thing.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use ignore::WalkBuilder;
use notify::{RecommendedWatcher, RecursiveMode, Watcher};
use staple_error::{Error, ErrorKind, Result};
use tokio::sync::Notify;
use tokio::time::timeout;

const QUIET_TIME: Duration = Duration::from_millis(50);
/// A folder that is never quiet is looked at this often.
const MAX_WAIT: Duration = Duration::from_millis(500);
const NEVER_SOURCE: [&str; 5] = [".git", "node_modules", "target", "__pycache__", ".DS_Store"];

pub struct Saves {
    roots: Vec<PathBuf>,
    home: PathBuf,
    watcher: RecommendedWatcher,
    changed_somewhere: Arc<Notify>,
    /// Something has happened since the last walk.
    is_stale: bool,
    folders: HashSet<PathBuf>,
    files: BTreeMap<PathBuf, (Option<SystemTime>, u64)>,
}

impl Saves {
    /// `home` is Staple's data folder.
    pub fn under(paths: &[PathBuf], home: &Path) -> Result<Self> {
        let real = |path: &PathBuf| {
            path.canonicalize().map_err(|cause| {
                ErrorKind::Invalid
                    .because(format!("{} cannot be watched: {cause}.", path.display()))
            })
        };
        let changed_somewhere = Arc::new(Notify::new());
        let watcher = notify::recommended_watcher({
            let changed_somewhere = changed_somewhere.clone();
            move |event: notify::Result<notify::Event>| {
                // The walk itself opens folders.
                if !event.is_ok_and(|event| event.kind.is_access()) {
                    changed_somewhere.notify_one();
                }
            }
        });
        let mut saves = Self {
            roots: paths.iter().map(real).collect::<Result<_>>()?,
            home: home.canonicalize().unwrap_or_default(),
            watcher: watcher.map_err(cannot_watch)?,
            changed_somewhere,
            is_stale: false,
            folders: HashSet::new(),
            files: BTreeMap::new(),
        };
        saves.walk().1.map_or(Ok(saves), Err)
    }

    pub fn roots(&self) -> &[PathBuf] {
        &self.roots
    }

    /// The files that the next save changes. Nothing is lost if this is dropped.
    pub async fn next(&mut self) -> BTreeSet<PathBuf> {
        loop {
            if !self.is_stale {
                self.changed_somewhere.notified().await;
                self.is_stale = true;
            }
            let quiet = async {
                while timeout(QUIET_TIME, self.changed_somewhere.notified()).await.is_ok() {}
            };
            timeout(MAX_WAIT, quiet).await.ok();
            let (changed, error) = self.walk();
            if let Some(error) = error {
                tracing::warn!("{error}");
            }
            if !changed.is_empty() {
                return changed;
            }
        }
    }

    fn walk(&mut self) -> (BTreeSet<PathBuf>, Option<Error>) {
        let mut folders = HashSet::new();
        let mut files = BTreeMap::new();
        for root in &self.roots {
            // An editor replaces a file, and a build a folder, so it is the parent that is sure to last.
            if !root.is_dir() {
                folders.extend(root.parent().map(Path::to_owned));
            }
            let home = self.home.clone();
            let mut walk = WalkBuilder::new(root);
            walk.hidden(false).ignore(false).require_git(false);
            walk.filter_entry(move |entry| {
                entry.path() != home && is_source(&entry.file_name().to_string_lossy())
            });
            for entry in walk.build().flatten() {
                if entry.file_type().is_some_and(|kind| kind.is_dir()) {
                    folders.insert(entry.into_path());
                } else if let Ok(known) = entry.path().metadata() {
                    files.insert(entry.into_path(), (known.modified().ok(), known.len()));
                }
            }
        }
        // A folder may have been removed and made again since the last walk, so all are watched anew.
        let mut error = None;
        for folder in &folders {
            let failure = self.watcher.watch(folder, RecursiveMode::NonRecursive).err();
            error = error.or(failure
                .filter(|failure| matches!(failure.kind, notify::ErrorKind::MaxFilesWatch))
                .map(cannot_watch));
        }
        // What was written into a new folder before it was watched has raised no event.
        self.is_stale = !folders.is_subset(&self.folders);
        let differs = |path: &&PathBuf| self.files.get(*path) != files.get(*path);
        let changed = self.files.keys().chain(files.keys()).filter(differs).cloned().collect();
        self.folders = folders;
        self.files = files;
        (changed, error)
    }
}

fn is_source(name: &str) -> bool {
    let is_an_editors = name.starts_with(".#")
        || name.starts_with('#') && name.ends_with('#')
        || ["~", ".swp", ".swo", ".swx", "___jb_tmp___", "___jb_old___"]
            .iter()
            .any(|ending| name.ends_with(ending));
    !is_an_editors && !NEVER_SOURCE.contains(&name)
}

fn cannot_watch(cause: notify::Error) -> Error {
    ErrorKind::Invalid
        .because(format!("Staple cannot watch all those files: {cause}. Name fewer with --watch."))
}
