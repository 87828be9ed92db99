//! The `.env` files that a server may load its secrets from.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use staple_edge::CommandLine;

const NAMES: [&str; 5] =
    [".env", ".env.local", ".env.development", ".env.development.local", ".dev.vars"];
const MAX_FILE_BYTES: u64 = 1 << 20;

#[derive(Default)]
pub struct EnvFiles(Vec<EnvFile>);

struct EnvFile {
    path: PathBuf,
    /// Its time and its size when it was last read.
    stamp: Option<(SystemTime, u64)>,
}

impl EnvFiles {
    pub fn add_folder(&mut self, folder: &Path) {
        for name in NAMES {
            self.add(folder.join(name));
        }
    }

    /// Loaders look in the working folder, beside the script or above it, or where a flag says.
    pub fn add_command(&mut self, command: &CommandLine) {
        self.add_folder(&command.folder);
        let mut is_env_file = false;
        for word in command.arguments.iter().flat_map(|word| word.split(['=', ' '])) {
            let path = command.folder.join(word);
            if is_env_file {
                self.add(path);
            } else if path.is_dir() {
                self.add_folder(&path);
            } else if path.is_file() {
                for folder in path.ancestors().skip(1).take(2) {
                    self.add_folder(folder);
                }
            }
            is_env_file = word.starts_with("--env-file");
        }
    }

    /// The variables in each file that is new, or has changed since the last call.
    pub fn read_changes(&mut self) -> Vec<(String, String)> {
        let mut variables = Vec::new();
        for file in &mut self.0 {
            // A password manager may serve the file as a pipe, which only the server is to read.
            let known = file.path.metadata().ok();
            let known = known.filter(|known| known.is_file() && known.len() <= MAX_FILE_BYTES);
            let stamp = known.and_then(|known| Some((known.modified().ok()?, known.len())));
            if stamp.is_some() && stamp != file.stamp {
                let bytes = std::fs::read(&file.path).unwrap_or_default();
                variables.extend(staple_configs::dotenv_readings(&bytes));
            }
            file.stamp = stamp;
        }
        variables
    }

    fn add(&mut self, path: PathBuf) {
        if self.0.iter().all(|file| file.path != path) {
            self.0.push(EnvFile { path, stamp: None });
        }
    }
}
