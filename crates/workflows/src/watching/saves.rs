//! Noticing saves. The system says only that something has happened, and a walk finds out what:
//! so editors' renames, new folders and lost events all come to the same thing.

use super::own_writes::{OwnWrites, is_source};
use ignore::gitignore::Gitignore;
use staple_edge::Activity;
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

pub struct Save {
    pub paths: BTreeSet<PathBuf>,
    /// When the last of them was written.
    pub at: SystemTime,
}

pub struct Saves {
    own_writes: OwnWrites,
    roots: Vec<PathBuf>,
    home: PathBuf,
    watcher: RecommendedWatcher,
    changed_somewhere: Arc<Notify>,
    /// Something has happened since the last walk.
    is_stale: bool,
    folders: HashSet<PathBuf>,
    files: Files,
}

/// Each with when it was written, and its size.
type Files = BTreeMap<PathBuf, (Option<SystemTime>, u64)>;

impl Saves {
    /// `home` is Staple's data folder.
    pub fn under(paths: &[PathBuf], home: &Path, activity: Activity) -> Result<Self> {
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
            own_writes: OwnWrites::new(activity),
            roots: paths.iter().map(real).collect::<Result<_>>()?,
            home: home.canonicalize().unwrap_or_default(),
            watcher: watcher.map_err(cannot_watch)?,
            changed_somewhere,
            is_stale: false,
            folders: HashSet::new(),
            files: BTreeMap::new(),
        };
        let (files, error) = saves.walk();
        saves.files = files;
        error.map_or(Ok(saves), Err)
    }

    pub fn roots(&self) -> &[PathBuf] {
        &self.roots
    }

    /// The files that the next save changes. Nothing is lost if this is dropped.
    pub async fn next(&mut self) -> Save {
        loop {
            if !self.is_stale {
                self.changed_somewhere.notified().await;
                self.is_stale = true;
            }
            let quiet = async {
                while timeout(QUIET_TIME, self.changed_somewhere.notified()).await.is_ok() {}
            };
            timeout(MAX_WAIT, quiet).await.ok();
            let (files, error) = self.walk();
            if let Some(error) = error {
                tracing::warn!("{error}");
            }
            let save = self.changes_in(&files);
            self.files = files;
            if !save.paths.is_empty() {
                return save;
            }
        }
    }

    fn changes_in(&mut self, files: &Files) -> Save {
        let mut save = Save { paths: BTreeSet::new(), at: SystemTime::UNIX_EPOCH };
        let paths: BTreeSet<_> = self.files.keys().chain(files.keys()).collect();
        for path in paths.into_iter().filter(|path| self.files.get(*path) != files.get(*path)) {
            // A file that was removed has no time, and one that was moved here has an old one.
            let a_moment_ago = SystemTime::now() - MAX_WAIT;
            let written =
                files.get(path).and_then(|(time, _)| *time).filter(|time| *time > a_moment_ago);
            let at = written.unwrap_or(SystemTime::now() - QUIET_TIME).min(SystemTime::now());
            let is_new = !self.files.contains_key(path);
            if self.roots.contains(path) || self.own_writes.is_save(path, at, is_new) {
                save.paths.insert(path.clone());
                save.at = save.at.max(at);
            }
        }
        save
    }

    fn walk(&mut self) -> (Files, Option<Error>) {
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
            let (listed, _) = Gitignore::new(root.join(".gitignore"));
            walk.filter_entry(move |entry| {
                let is_asked_for =
                    || entry.path().is_file() && listed.matched(entry.path(), false).is_whitelist();
                entry.path() != home
                    && (is_source(&entry.file_name().to_string_lossy()) || is_asked_for())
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
        self.folders = folders;
        (files, error)
    }
}

fn cannot_watch(cause: notify::Error) -> Error {
    ErrorKind::Invalid
        .because(format!("Staple cannot watch all those files: {cause}. Name fewer with --watch."))
}
