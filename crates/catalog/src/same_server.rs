//! Recognising a server that is reached in another way than before: its script by another runner or
//! path, or its port by another name for this machine.
//!
//! Another folder, argument or option may mean another database, and so another server.

use std::path::{Path, PathBuf};

use staple_edge::{CommandLine, Target, is_loopback};
use staple_error::Result;
use staple_store::{Instance, ServerEdit};
use url::Url;

use crate::definition::Definition;
use crate::service::Catalog;
use crate::settings::{Preferences, grant_of, sealable};

/// Words that say how to run a script, and nothing of what it then does.
const RUNNERS: &[&str] = &[
    "--watch", "-u", "-y", "bun", "bunx", "deno", "exec", "fastmcp", "mcp", "node", "nodemon",
    "npm", "npx", "pnpm", "poetry", "py", "python", "run", "ts-node", "tsx", "uv", "watch",
];
const SCRIPTS: [&str; 6] = ["cjs", "js", "mjs", "mts", "py", "ts"];

/// The instance that `target` is another way to. `name` is the one that the user gave.
pub async fn recognise(
    catalog: &Catalog,
    target: &Target,
    name: Option<&str>,
) -> Result<Option<Instance>> {
    let mut instances = catalog.store.instances().await?;
    instances.retain(|instance| {
        // A client's entry has its own command, and a sign-in is for one URL.
        let is_tied = instance.is_wrapped
            || Preferences::of(instance).is_imported
            || grant_of(instance).tokens.is_some();
        let is_named_otherwise =
            name.zip(instance.given_name.as_deref()).is_some_and(|(new, old)| new != old);
        let is_same = match (Definition::of(&instance.server), target) {
            (Ok(Definition::Url(known)), Target::Url(url)) => is_same_port(&known, url),
            (Ok(Definition::Command(known)), Target::Command(command)) => {
                script_of(&known).is_some_and(|script| Some(script) == script_of(command))
            }
            _ => false,
        };
        is_same && !is_tied && !is_named_otherwise
    });
    Ok(instances.into_iter().min_by_key(|instance| instance.is_unlisted))
}

/// Makes `target` the way to an instance, unless its server is running or has other instances. Says
/// whether it did.
pub async fn repoint(catalog: &Catalog, instance: &Instance, target: Target) -> Result<bool> {
    let store = &catalog.store;
    let definition = sealable(&Definition::from(target))?;
    let is_free = store.leases_of(&instance.id).await?.is_empty()
        && store.instances_of(&instance.server.id).await?.len() == 1
        && store.server_defined_as(&definition).await?.is_none();
    if is_free {
        let edit = ServerEdit { definition: Some(definition), ..ServerEdit::default() };
        store.edit_server(&instance.server.id, edit).await?;
    }
    Ok(is_free)
}

pub fn is_same_port(known: &Url, url: &Url) -> bool {
    let is_local = |url: &Url| is_loopback(url.host_str().unwrap_or_default());
    let mut renamed = url.clone();
    is_local(known)
        && is_local(url)
        && renamed.set_host(known.host_str()).is_ok()
        && renamed == *known
}

/// The real folder, the real script and its arguments, if only runners stand before that script.
fn script_of(command: &CommandLine) -> Option<(PathBuf, PathBuf, Vec<&str>)> {
    let mut words = command.words().skip_while(|word| is_runner(word));
    let script = command.folder.join(words.next()?).canonicalize().ok()?;
    let is_script = SCRIPTS.contains(&script.extension()?.to_str()?);
    is_script.then_some((command.folder.canonicalize().ok()?, script, words.collect()))
}

fn is_runner(word: &str) -> bool {
    let name = Path::new(word).file_name().and_then(|name| name.to_str()).unwrap_or(word);
    // As in python3.12.
    let name = name
        .trim_end_matches(".exe")
        .trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
    RUNNERS.contains(&name)
}
