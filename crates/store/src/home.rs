//! The data folder and the files in it, all private to the user.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::{Error, NodeId, Result, random};

pub struct Home(PathBuf);

impl Home {
    pub fn prepare(path: &Path, has_database: bool) -> Result<Self> {
        let home = Self(path.to_owned());
        home.try_prepare(has_database).map_err(|cause| home.error(cause))?;
        Ok(home)
    }

    fn try_prepare(&self, has_database: bool) -> io::Result<()> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        {
            use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
            builder.mode(0o700);
            // An empty folder was made for us. One with other things in it is not ours to close.
            let was_writable = self.0.metadata().is_ok_and(|meta| !meta.permissions().readonly());
            if was_writable && fs::read_dir(&self.0)?.next().is_none() {
                fs::set_permissions(&self.0, fs::Permissions::from_mode(0o700)).ok();
            }
        }
        builder.recursive(true).create(self.0.join("nodes"))?;
        if !has_database {
            return Ok(());
        }
        // SQLite gives its other files this one's mode. The file must never be opened here once it
        // exists: closing it would drop the locks that SQLite holds on it in this process.
        match private().create_new(true).open(self.database()) {
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
            _ => Ok(()),
        }
    }

    pub fn error(&self, cause: io::Error) -> Error {
        Error::Home { path: self.0.clone(), cause }
    }

    pub fn database(&self) -> PathBuf {
        self.0.join("staple.db")
    }

    /// Waits until no other process is setting the store up, and keeps them out until dropped.
    pub async fn lock_for_setup(&self) -> Result<File> {
        self.take_turn("setup.lock").await
    }

    pub async fn take_turn(&self, name: &str) -> Result<File> {
        let path = self.0.join(name);
        let locked = tokio::task::spawn_blocking(move || lock(&path)).await;
        locked.map_err(io::Error::other).flatten().map_err(|cause| self.error(cause))
    }

    /// The contents of the key file, which is made on first use.
    pub async fn secret_key(&self) -> Result<String> {
        let path = self.0.join("secret.key");
        if !path.exists() {
            let _alone = self.lock_for_setup().await?;
            create_key(&path).map_err(|cause| self.error(cause))?;
        }
        fs::read_to_string(path).map_err(|cause| self.error(cause))
    }

    /// Locks a node's file. The system frees the lock when the process ends, however it ends.
    pub fn lock_node(&self, node: &NodeId) -> Result<File> {
        lock(&self.node_file(node)).map_err(|cause| self.error(cause))
    }

    pub fn node_is_alive(&self, node: &NodeId) -> bool {
        File::open(self.node_file(node)).is_ok_and(|file| file.try_lock_shared().is_err())
    }

    pub fn forget_node(&self, node: &NodeId) {
        fs::remove_file(self.node_file(node)).ok();
    }

    fn node_file(&self, node: &NodeId) -> PathBuf {
        self.0.join("nodes").join(format!("{}.lock", node.as_str()))
    }
}

fn create_key(path: &Path) -> io::Result<()> {
    if path.exists() {
        return Ok(());
    }
    let draft = path.with_extension("new");
    let mut file = private().create(true).truncate(true).open(&draft)?;
    writeln!(file, "{}", random::text(52))?;
    file.sync_all()?;
    fs::rename(draft, path)
}

fn lock(path: &Path) -> io::Result<File> {
    let file = private().create(true).truncate(false).open(path)?;
    file.lock()?;
    Ok(file)
}

pub fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true);
    options
}
