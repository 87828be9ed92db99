//! A node's settings, from the environment.

use std::env;
use std::path::PathBuf;

use staple_workbench::{ErrorKind, Limits, Result, Settings, StoreConfig};

const MIB: usize = 1 << 20;
const DEFAULT_RETENTION_MIB: usize = 10 * 1024;

pub fn from_environment() -> Result<Settings> {
    let defaults = Limits::default();
    let mebibytes = |name, default: usize| {
        Ok::<_, staple_workbench::Error>(number(name, default)?.saturating_mul(MIB))
    };
    Ok(Settings {
        store: StoreConfig { home: home()?, secret_key: text("STAPLE_SECRET_KEY").map(Into::into) },
        limits: Limits {
            message: mebibytes("STAPLE_MAX_MESSAGE_MIB", defaults.message / MIB)?,
            buffer: mebibytes("STAPLE_BUFFER_MIB", defaults.buffer / MIB)?,
            children: number("STAPLE_MAX_CHILDREN", defaults.children)?,
        },
        retention_bytes: mebibytes("STAPLE_MAX_STORE_MIB", DEFAULT_RETENTION_MIB)? as u64,
        owner_token: text("STAPLE_TOKEN").map(Into::into),
    })
}

fn home() -> Result<PathBuf> {
    let given = env::var_os("STAPLE_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
    // A client's configuration is not read by a shell, so nothing has expanded a `~` in it.
    let expanded = given.map(|path| match (path.strip_prefix("~"), dirs::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path,
    });
    let home = expanded.or_else(|| Some(dirs::data_local_dir()?.join("staple")));
    home.and_then(|path| std::path::absolute(path).ok()).ok_or_else(|| {
        ErrorKind::Invalid.because("Staple cannot find a data folder. Name one with STAPLE_HOME.")
    })
}

/// A variable that is empty counts as unset.
fn text(name: &str) -> Option<String> {
    let value = env::var_os(name)?.to_string_lossy().trim().to_owned();
    Some(value).filter(|value| !value.is_empty())
}

fn number(name: &str, default: usize) -> Result<usize> {
    let Some(value) = text(name) else { return Ok(default) };
    let number = value.parse().ok().filter(|number| *number > 0);
    number.ok_or_else(|| {
        ErrorKind::Invalid
            .because(format!("{name} must be a whole number above 0, not \"{value}\"."))
    })
}
