//! From what the user typed to an instance, with what is needed to reach its server.

use crate::same_server::{recognise, repoint};
use staple_edge::Target;
use staple_error::{ErrorKind, Result};
use staple_store::{Enrolment, Instance, InstanceEdit, slugify};
use url::Url;

use crate::choice::{TargetChoice, TargetName};
use crate::definition::Definition;
use crate::find_path::find_path;
use crate::launches::Launch;
use crate::parse::{Typed, parse_target};
use crate::resolved::Resolved;
use crate::service::Catalog;
use crate::settings::{Secrets, Watching, sealable};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    InPassing,
    Lasting,
}

/// Finds the instance of a target, or makes an unlisted one. The choice's variables apply to it, unsaved.
pub async fn find_target(catalog: &Catalog, choice: &TargetChoice) -> Result<Resolved> {
    resolve_chosen(catalog, enrol(catalog, choice, Use::InPassing).await?, choice).await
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
        None => as_typed(
            Resolved::with_secrets(choice.secrets(&instance), instance, catalog.expander())?,
            choice,
        )?,
    })
}

/// A server that has been recognised is still reached in the way that the user typed.
fn as_typed(mut server: Resolved, choice: &TargetChoice) -> Result<Resolved> {
    match (&choice.target, &mut server.target, choice.url()) {
        (TargetName::Command(program, arguments), target, _) => {
            *target = Target::Command(choice.command(program, arguments)?);
        }
        (_, Target::Url(known), Some(typed)) => drop(known.set_host(typed.host_str())),
        _ => {}
    }
    Ok(server)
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
    let instance = enrol(catalog, choice, Use::Lasting).await?;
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

async fn enrol(catalog: &Catalog, choice: &TargetChoice, purpose: Use) -> Result<Instance> {
    let target = match &choice.target {
        TargetName::Command(program, arguments) => {
            Target::Command(choice.command(program, arguments)?)
        }
        TargetName::Text(text) => match parse_target(text)? {
            Typed::Slug(slug) => {
                return put_to(catalog, by_slug(catalog, &slug, choice).await?, purpose).await;
            }
            _ if choice.folder.is_some() || !choice.variables.is_empty() => {
                let why = "--env and --cwd are for a command, not for a URL.";
                return Err(ErrorKind::Invalid.because(why));
            }
            _ => Target::Url(url_of(catalog, text).await?),
        },
    };
    let suggested_name = &target.suggested_name();
    let name = choice.name.as_deref();
    let definition = sealable(&Definition::from(target.clone()))?;
    let enrolment = Enrolment { definition, name, suggested_name };
    if catalog.store.enrolled(&enrolment).await?.is_none()
        && let Some(known) = recognise(catalog, &target, name).await?
    {
        let may_move = purpose == Use::Lasting || known.is_unlisted;
        // Once it has moved, it is found below like any other.
        let has_moved = may_move && repoint(catalog, &known, target).await?;
        if !has_moved && (name.is_none() || known.given_name.is_some()) {
            return put_to(catalog, known, purpose).await;
        }
    }
    Ok(match purpose {
        Use::InPassing => catalog.store.enrol_in_passing(&enrolment).await?,
        Use::Lasting => catalog.store.enrol(&enrolment).await?,
    })
}

async fn put_to(catalog: &Catalog, instance: Instance, purpose: Use) -> Result<Instance> {
    if purpose == Use::Lasting && instance.is_unlisted {
        catalog.store.set_listed(&instance.id, true).await?;
    }
    Ok(instance)
}

async fn by_slug(catalog: &Catalog, slug: &str, choice: &TargetChoice) -> Result<Instance> {
    let instances = catalog.store.instances().await?;
    let named = instances.iter().filter(|instance| slugify(&instance.name) == slug);
    let found = instances.iter().find(|instance| instance.slug == slug);
    // A server chooses its own name, so one that two have would be a guess.
    let Some(instance) = found.or(named.clone().next().filter(|_| named.count() == 1)) else {
        let listed = instances.iter().filter(|instance| !instance.is_unlisted);
        let known: Vec<_> = listed.map(|instance| instance.slug.as_str()).take(8).collect();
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

/// The instance that a choice names by its slug, if it is a slug.
pub async fn named_by_slug(catalog: &Catalog, choice: &TargetChoice) -> Result<Option<Instance>> {
    match &choice.target {
        TargetName::Text(text) => match parse_target(text)? {
            Typed::Slug(slug) => by_slug(catalog, &slug, choice).await.map(Some),
            _ => Ok(None),
        },
        TargetName::Command(..) => Ok(None),
    }
}

/// Keeps how an instance is run and watched, for `staple up SLUG`.
pub async fn keep_watching(
    catalog: &Catalog,
    instance: &Instance,
    watching: &Watching,
) -> Result<()> {
    let watching = Some(watching.clone());
    if Secrets::of(instance).watching == watching || instance.has_unreadable_credentials {
        return Ok(());
    }
    let edit = |instance: &Instance| {
        let credentials = Some(sealable(&Secrets { watching, ..Secrets::of(instance) })?);
        Ok(InstanceEdit { credentials, ..InstanceEdit::default() })
    };
    catalog.store.edit_instance(&instance.id, edit).await.map(drop)
}
