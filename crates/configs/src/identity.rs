//! Which entry of which project a wrapped command is.

use std::path::Path;

use sha2::{Digest, Sha256};

/// A file in one of these belongs to the project that the folder is in.
const CLIENT_FOLDERS: [&str; 5] = [".codex", ".cursor", ".gemini", ".vscode", ".zed"];

/// The folder of the project that a list belongs to.
pub fn project_of(file: &Path) -> Option<&Path> {
    let mut folders = file.ancestors().skip(1);
    folders.find(|folder| !CLIENT_FOLDERS.iter().any(|name| folder.ends_with(name)))
}

/// What `wrap` writes as `--entry`. An entry of one name has the same in all of a project's lists.
pub fn entry_id(project: &Path, name: &str) -> String {
    let project: std::path::PathBuf = project.components().collect();
    let hash = Sha256::digest(format!("{}\0{name}", project.display()));
    hash.iter().take(6).map(|byte| format!("{byte:02x}")).collect()
}
