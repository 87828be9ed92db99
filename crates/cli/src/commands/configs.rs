//! `mcps import`, `wrap` and `unwrap`: other programs' configuration files.

use std::collections::HashMap;
use std::fs;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use serde_json::json;
use staple_configs::{Client, Rewritten};
use staple_workbench::{EntryStatus, ImportRequest, Node};

use crate::arguments::Rewrite;
use crate::exit::Ending;
use crate::files;
use crate::terminal::{json_line, mcps, plain, print, prompt};

/// A file in one of these belongs to the project that the folder is in.
const CLIENT_FOLDERS: [&str; 5] = [".codex", ".cursor", ".gemini", ".vscode", ".zed"];

pub async fn import(
    node: &Node,
    file: &Path,
    (client, folder): (Option<Client>, Option<PathBuf>),
    inputs: &[String],
    dry_run: bool,
    json: bool,
) -> Result<Ending> {
    let path = (file.as_os_str() != "-").then(|| std::path::absolute(file)).transpose()?;
    let bytes = files::read(path.as_deref())?;
    let project = path.iter().flat_map(|path| path.ancestors().skip(1));
    let project = project
        .into_iter()
        .find(|folder| !CLIENT_FOLDERS.iter().any(|name| folder.ends_with(name)));
    let pair = |text: &String| text.split_once('=').map(|(id, value)| (id.into(), value.into()));
    let inputs: Option<HashMap<_, _>> = inputs.iter().map(pair).collect();
    let mut request = ImportRequest {
        file_name: path.as_ref().map(|path| path.to_string_lossy().into()),
        client,
        folder: folder.as_deref().or(project).map(|folder| folder.to_string_lossy().into()),
        inputs: inputs.context("Write --input as ID=VALUE.")?,
        dry_run: true,
        ..ImportRequest::default()
    };
    if !dry_run && !json && path.is_some() && io::stdin().is_terminal() {
        for input in node.import_mcps_from(&bytes, &request).await?.inputs {
            let question = input.description.as_ref().unwrap_or(&input.id);
            let answer = prompt::ask(&plain(question), input.password).await?;
            request
                .inputs
                .extend(answer.filter(|value| !value.is_empty()).map(|value| (input.id, value)));
        }
    }
    let outcome = node.import_mcps_from(&bytes, &ImportRequest { dry_run, ..request }).await?;
    print(if json { json_line(&outcome)? } else { mcps::imported(&outcome, dry_run) }).await?;
    let skipped =
        outcome.entries.iter().filter(|entry| entry.status == EntryStatus::Skipped).count();
    Ok(if skipped > 0 && skipped == outcome.entries.len() { Ending::Failed } else { Ending::Fine })
}

pub async fn rewrite(Rewrite { file, names }: Rewrite, wraps: bool, json: bool) -> Result<Ending> {
    let before = files::read(Some(&file))?;
    // A client that is started from a desktop has no shell's PATH to find Staple on.
    let staple = std::env::current_exe()?;
    let rewritten = match wraps {
        true => staple_configs::wrap(&before, &names, &staple.to_string_lossy()),
        false => staple_configs::unwrap(&before, &names),
    };
    let Rewritten { bytes, changes } =
        rewritten.map_err(|error| anyhow!("{} {error}.", file.display()))?;
    let backup = (bytes != before).then(|| replace(&file, &bytes)).transpose();
    let backup = backup.with_context(|| format!("{} was left as it is", file.display()))?;
    let done = if wraps { "wrapped" } else { "unwrapped" };
    if json {
        let entries = changes.iter().map(|change| {
            let status = change.skipped.map_or(done, |_| "skipped");
            json!({ "name": change.name, "status": status, "reason": change.skipped })
        });
        print(json_line(
            &json!({ "file": file, "backup": backup, "entries": entries.collect::<Vec<_>>() }),
        )?)
        .await?;
    } else {
        print(mcps::rewritten(&changes, done, backup.as_deref())).await?;
    }
    Ok(Ending::Fine)
}

/// Keeps the file as it was under a name that is not taken, and gives that name.
fn replace(file: &Path, bytes: &[u8]) -> io::Result<PathBuf> {
    let real = fs::canonicalize(file)?;
    let endings =
        ["staple-backup".into()].into_iter().chain((2..).map(|n| format!("staple-backup-{n}")));
    let backup =
        endings.map(|ending: String| real.with_added_extension(ending)).find(|path| !path.exists());
    let backup = backup.unwrap_or_default();
    files::draft_like(&real, &fs::read(&real)?)?.persist_noclobber(&backup)?;
    files::write(&real, bytes)?;
    Ok(backup)
}
