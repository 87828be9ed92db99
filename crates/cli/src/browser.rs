//! Opening a URL in the user's browser. It is an argument of its own, and no shell ever sees it.

use std::process::{Command, Stdio};

const OPENER: &[&str] = if cfg!(target_os = "macos") {
    &["open"]
} else if cfg!(windows) {
    &["rundll32", "url.dll,FileProtocolHandler"]
} else {
    &["xdg-open"]
};

/// The URL has been printed too, so nothing is lost if this fails.
pub fn open(url: &str) {
    let chosen = std::env::var("BROWSER").ok().filter(|program| !program.is_empty());
    let words = chosen.as_deref().map_or(OPENER.to_vec(), |program| vec![program]);
    let mut command = Command::new(words[0]);
    for name in staple_edge::SECRET_VARIABLES {
        command.env_remove(name);
    }
    command
        .args(&words[1..])
        .arg(url)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    if let Ok(mut opener) = command.spawn() {
        std::thread::spawn(move || opener.wait());
    }
}
