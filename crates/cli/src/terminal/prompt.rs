//! Asking whoever is at the terminal.

use std::io::{self, IsTerminal, Write};

pub fn is_possible() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// `None` means that they ended the input instead.
pub async fn ask(question: &str, is_secret: bool) -> io::Result<Option<String>> {
    write!(io::stderr(), "{question}{} ", if question.ends_with(']') { "" } else { ":" })?;
    let read = move || {
        if is_secret {
            return console::Term::stderr().read_secure_line().map(Some);
        }
        let mut line = String::new();
        Ok((io::stdin().read_line(&mut line)? > 0)
            .then(|| line.trim_end_matches(['\r', '\n']).into()))
    };
    tokio::task::spawn_blocking(read).await?
}

pub async fn confirm(question: &str) -> io::Result<bool> {
    let answer = ask(&format!("{question} [y/N]"), false).await?.unwrap_or_default();
    Ok(matches!(&*answer.trim().to_ascii_lowercase(), "y" | "yes"))
}
