//! From what the user typed to an instance, with what is needed to reach its server.

use staple_edge::Target;
use staple_error::{ErrorKind, Result};
use staple_store::{Enrolment, Instance, InstanceEdit};
use url::Url;

use crate::choice::{TargetChoice, TargetName};
use crate::definition::Definition;
use crate::find_path::find_path;
use crate::launches::Launch;
use crate::parse::{Typed, parse_target};
use crate::resolved::Resolved;
use crate::service::Catalog;
use crate::settings::{Secrets, sealable};

/// Finds or makes the instance of a target. The choice's variables apply to it, unsaved.
pub async fn find_target(catalog: &Catalog, choice: &TargetChoice) -> Result<Resolved> {
    resolve_chosen(catalog, enrol(catalog, choice).await?, choice).await
}

/// A slug runs as its client last started it, if one has. A command that is spelled out has this
/// process's environment.
pub async fn resolve_chosen(
    catalog: &Catalog,
    instance: Instance,
    choice: &TargetChoice,
) -> Result<Resolved> {
    let is_spelled_out = matches!(choice.target, TargetName::Command(..));
    let launch =
        if is_spelled_out { None } else { Launch::find(&catalog.store, &instance, None).await? };
    located(match launch {
        Some(launch) => {
            Resolved { variables: choice.variables.clone(), ..Resolved::launched(instance, launch) }
        }
        None if instance.is_wrapped && !is_spelled_out && choice.variables.is_empty() => {
            catalog.as_last_launched(instance).await?
        }
        None => Resolved::with_secrets(choice.secrets(&instance), instance, catalog.expander())?,
    })
}

/// As [`find_target`], and keeps the choice's headers and variables with the instance.
pub async fn adopt_target(catalog: &Catalog, choice: &TargetChoice) -> Result<Resolved> {
    let instance = keep_target(catalog, choice).await?;
    if instance.server.is_tunnel {
        return Err(ErrorKind::Invalid
            .because(format!("{} is a tunnel, and runs on another machine.", instance.slug)));
    }
    resolve_chosen(catalog, instance, choice).await
}

pub async fn keep_target(catalog: &Catalog, choice: &TargetChoice) -> Result<Instance> {
    let instance = enrol(catalog, choice).await?;
    if choice.secrets_to_keep(&instance) == Secrets::of(&instance) {
        return Ok(instance);
    }
    catalog
        .store
        .edit_instance(&instance.id, |instance| {
            let credentials = Some(sealable(&choice.secrets_to_keep(instance))?);
            Ok(InstanceEdit { credentials, ..InstanceEdit::default() })
        })
        .await
}

/// The URL that was typed, with its path found if it had none.
pub async fn url_of(catalog: &Catalog, text: &str) -> Result<Url> {
    match parse_target(text)? {
        Typed::Url(url) => Ok(url),
        Typed::Origin(origin) => find_path(catalog, origin).await,
        Typed::Slug(slug) => {
            Err(ErrorKind::Invalid.because(format!("\"{slug}\" is not a URL or a port.")))
        }
    }
}

async fn enrol(catalog: &Catalog, choice: &TargetChoice) -> Result<Instance> {
    let target = match &choice.target {
        TargetName::Command(program, arguments) => {
            Target::Command(choice.command(program, arguments)?)
        }
        TargetName::Text(text) => match parse_target(text)? {
            Typed::Slug(slug) => return by_slug(catalog, &slug, choice).await,
            _ if choice.folder.is_some() || !choice.variables.is_empty() => {
                let why = "--env and --cwd are for a command, not for a URL.";
                return Err(ErrorKind::Invalid.because(why));
            }
            _ => Target::Url(url_of(catalog, text).await?),
        },
    };
    let suggested_name = &target.suggested_name();
    let name = choice.name.as_deref();
    let definition = sealable(&Definition::from(target))?;
    Ok(catalog.store.enrol(&Enrolment { definition, name, suggested_name }).await?)
}

async fn by_slug(catalog: &Catalog, slug: &str, choice: &TargetChoice) -> Result<Instance> {
    let instances = catalog.store.instances().await?;
    let Some(instance) = instances.iter().find(|instance| instance.slug == slug) else {
        let known: Vec<_> =
            instances.iter().map(|instance| instance.slug.as_str()).take(8).collect();
        let known =
            if known.is_empty() { String::new() } else { format!(" ({})", known.join(", ")) };
        return Err(ErrorKind::NotFound.because(format!(
            "\"{slug}\" is not a URL, a port or a server that Staple knows{known}. To run a \
             command, put it after --."
        )));
    };
    if choice.folder.is_some() || choice.name.as_ref().is_some_and(|name| *name != instance.name) {
        let why = format!(
            "\"{slug}\" has its name and folder already, so --name and --cwd do not apply."
        );
        return Err(ErrorKind::Invalid.because(why));
    }
    Ok(instance.clone())
}

/// A command that cannot be run is better said now than at the first call.
fn located(server: Resolved) -> Result<Resolved> {
    if let Target::Command(command) = &server.target
        && !server.instance.server.is_tunnel
    {
        command.locate_in(&server.environment(), &server.variables)?;
    }
    Ok(server)
}
