//! The list of sessions.

use std::collections::BTreeMap;

use staple_history::Session;

use super::{BOLD, DIM, GREEN, RED, paint, plain, rows};

pub fn table(sessions: &[Session]) -> String {
    let names = sessions.iter().map(|session| plain(&session.name).chars().count());
    let width = names.max().unwrap_or(0).max("NAME".len());
    let heading = format!("ID     {:width$}  LAST WRITTEN          ROWS  PROBLEMS  SERVER", "NAME");
    let lines = sessions.iter().map(|session| {
        let Session { id, attempts, open_problems, .. } = session;
        let name = plain(&session.name);
        let written = rows::local(session.updated_at, "%Y-%m-%d %H:%M");
        let unknown = if session.imported { "(imported)" } else { "(sealed with another key)" };
        let server = plain(session.target.as_deref().unwrap_or(unknown));
        let live = match session.live {
            _ if session.server_down => paint(RED, "  (down)"),
            true => paint(GREEN, "  (live)"),
            false => String::new(),
        };
        format!(
            "{id:<6} {name:width$}  {written}  {attempts:>8}  {open_problems:>8}  {server}{live}\n"
        )
    });
    format!("{}\n{}", paint(DIM, heading), lines.collect::<String>())
}

/// A table for each server.
pub fn by_server(sessions: &[Session]) -> String {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for session in sessions {
        let other = if session.imported { "Imported" } else { "Removed" };
        groups
            .entry(session.server_name.as_deref().unwrap_or(other))
            .or_default()
            .push(session.clone());
    }
    let tables =
        groups.iter().map(|(name, own)| format!("{}\n{}", paint(BOLD, plain(name)), table(own)));
    tables.collect::<Vec<_>>().join("\n")
}
