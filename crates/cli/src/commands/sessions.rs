//! `sessions`: listing, naming, rebuilding and deleting recordings.

use anyhow::{Result, ensure};
use serde_json::json;
use staple_history::{Reach, Session};
use staple_node::{Node, Recordings};

use super::relay::recordings;
use crate::arguments::{SessionAction, Sessions};
use crate::exit::Ending;
use crate::terminal::sessions::{by_server, table};
use crate::terminal::{DIM, count, json_line, paint, plain, print};

pub async fn run(node: &Node, flags: Sessions) -> Result<Ending> {
    let recordings = recordings(node, &flags.place).await?;
    let json = flags.json;
    match flags.action {
        Some(SessionAction::Delete { ids, server }) => {
            delete(&recordings, &ids, server, json).await
        }
        Some(SessionAction::Rename { id, name }) => {
            let session = recordings.rename_session(&id, &name).await?;
            print(if json { json_line(&session)? } else { table(&[session]) }).await?;
            Ok(Ending::Fine)
        }
        Some(SessionAction::Rebuild { id }) => rebuild(&recordings, id, json).await,
        None => list(recordings, &flags).await,
    }
}

async fn list(recordings: Recordings, flags: &Sessions) -> Result<Ending> {
    let every = everything(&recordings).await?;
    let mut sessions = if flags.all { every.clone() } else { recordings.sessions(false).await? };
    let hidden = every.len().saturating_sub(sessions.len());
    if let Some(wanted) = flags.search.as_deref().map(|text| text.trim().to_lowercase()) {
        sessions.retain(|session| {
            let Session { id, name, slug, server_name, target, .. } = session;
            let mut texts =
                [id, name].into_iter().chain([slug, server_name, target].into_iter().flatten());
            texts.any(|text| text.to_lowercase().contains(&wanted))
        });
    }
    if flags.by_server {
        sessions.sort_by(|left, right| left.server_name.cmp(&right.server_name));
    }
    let mut text = match sessions.is_empty() {
        _ if flags.json => sessions.iter().map(json_line).collect::<Result<_, _>>()?,
        true if every.is_empty() => {
            "Nothing has been recorded yet. Start with `staple demo` or `staple up`.\n".into()
        }
        true if flags.search.is_some() => "No session matches.\n".into(),
        true => String::new(),
        false if flags.by_server => by_server(&sessions),
        false => table(&sessions),
    };
    if hidden > 0 && !flags.json {
        let more = format!(
            "Not shown: {} from one-off commands or other projects. --all lists every one.",
            count(hidden, "session")
        );
        text += &format!("{}\n", paint(DIM, more));
    }
    print(text).await?;
    Ok(Ending::Fine)
}

async fn everything(recordings: &Recordings) -> Result<Vec<Session>> {
    Ok(recordings.clone().within(Reach::All).sessions(true).await?)
}

/// Every session is found first, so that a mistyped one leaves them all as they are.
async fn delete(
    recordings: &Recordings,
    named: &[String],
    server: Option<String>,
    json: bool,
) -> Result<Ending> {
    let mut ids = Vec::new();
    for name in named {
        ids.push(recordings.session(Some(name)).await?.id);
    }
    if let Some(server) = server {
        let is_named = |name: &Option<String>| {
            name.as_ref().is_some_and(|name| name.to_lowercase() == server.to_lowercase())
        };
        let mut own = recordings.sessions(true).await?;
        // A slug is one MCP's, where several servers may give themselves one name.
        let is_slug = own.iter().any(|session| is_named(&session.slug));
        own.retain(|session| is_named(if is_slug { &session.slug } else { &session.server_name }));
        ensure!(
            !own.is_empty(),
            "No session is of a server \"{server}\". `staple sessions --by-server` lists them."
        );
        ids.extend(own.into_iter().map(|session| session.id));
    }
    let mut seen = std::collections::HashSet::new();
    for id in ids.iter().filter(|id| seen.insert(*id)) {
        recordings.delete_session(id).await?;
        print(if json {
            json_line(&json!({ "deleted": id }))?
        } else {
            format!("Deleted session {}.\n", plain(id))
        })
        .await?;
    }
    Ok(Ending::Fine)
}

async fn rebuild(recordings: &Recordings, id: Option<String>, json: bool) -> Result<Ending> {
    let ids = match id {
        Some(id) => vec![id],
        None => everything(recordings).await?.into_iter().map(|session| session.id).collect(),
    };
    for id in ids {
        let rebuilt = recordings.rebuild(&id).await?;
        print(match rebuilt.changed {
            _ if json => json_line(&rebuilt)?,
            1 => format!("Rebuilt session {}: 1 row changed.\n", plain(&rebuilt.session)),
            count => {
                format!("Rebuilt session {}: {count} rows changed.\n", plain(&rebuilt.session))
            }
        })
        .await?;
    }
    Ok(Ending::Fine)
}
