//! Adding, changing and removing the catalog's servers.

use serde::Deserialize;
use staple_edge::Target;
use staple_error::{ErrorKind, Result};
use staple_protocol::redact::REDACTED;
use staple_store::{self as store, Instance, ServerEdit, ServerId};
use utoipa::ToSchema;

use crate::choice::{TargetChoice, TargetName};
use crate::definition::Definition;
use crate::names::checked_name;
use crate::service::Catalog;
use crate::settings::sealable;
use crate::targets::url_of;
use crate::views::Server;

const MAX_DESCRIPTION_CHARS: usize = 2_000;

/// What is left out stays as it is.
#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ServerChanges {
    pub name: Option<String>,
    pub description: Option<String>,
    pub enabled: Option<bool>,
    /// A URL, or a port on this machine.
    pub url: Option<String>,
    /// One line, split into words as a shell would. No shell runs it.
    pub command: Option<String>,
    /// Where a command runs. The default is where Staple does.
    pub folder: Option<String>,
}

impl Catalog {
    pub async fn servers(&self) -> Result<Vec<Server>> {
        let servers = self.store.servers().await?;
        let instances = self.store.instances().await?;
        let is_shown = |server: &&staple_store::Server| {
            let mut own =
                instances.iter().filter(|instance| instance.server.id == server.id).peekable();
            server.is_listed || own.peek().is_none() || own.any(|instance| !instance.is_unlisted)
        };
        Ok(servers.iter().filter(is_shown).map(|server| Server::new(server, &instances)).collect())
    }

    /// Gives the entry that the catalog has already, if it has one with that URL or command.
    pub async fn add_server(&self, changes: ServerChanges) -> Result<Server> {
        let name = changes
            .name
            .as_deref()
            .filter(|name| !name.is_empty())
            .map(checked_name)
            .transpose()?;
        let description = checked_description(&changes)?;
        let definition = self.definition_in(&changes, None).await?;
        let definition =
            definition.ok_or_else(|| ErrorKind::Invalid.because("Give a URL or a command."))?;
        let sealed = sealable(&definition)?;
        if let Some(known) = self.store.server_defined_as(&sealed).await? {
            self.offer_to_all(&known).await?;
            return self.described(known.as_str()).await;
        }
        let id =
            self.store.add_server(&sealed, name.unwrap_or(&definition.suggested_name())).await?;
        let edit = ServerEdit { description, enabled: changes.enabled, ..ServerEdit::default() };
        self.store.edit_server(&id, edit).await?;
        self.offer_to_all(&id).await?;
        self.described(id.as_str()).await
    }

    pub async fn change_server(&self, id: &str, changes: ServerChanges) -> Result<Server> {
        let server = self.stored_server(id).await?;
        if server.is_tunnel && (changes.url.is_some() || changes.command.is_some()) {
            return Err(
                ErrorKind::Invalid.because("Only `staple up` chooses what a tunnel leads to.")
            );
        }
        let before = Definition::of(&server).ok();
        let definition = self.definition_in(&changes, before.as_ref()).await?;
        let secrets = before.as_ref().map(Definition::concealed).unwrap_or_default();
        let definition = definition.map(|definition| definition.concealing(secrets));
        let definition = definition.filter(|definition| Some(definition) != before.as_ref());
        if definition.is_some() {
            self.idle_instances(&server).await?;
        }
        let changes_origin = definition.as_ref().is_some_and(|now| {
            before.as_ref().is_none_or(|before| before.has_other_origin_than(now))
        });
        let edit = ServerEdit {
            changes_origin,
            is_listed: None,
            name: changes.name.as_deref().map(checked_name).transpose()?,
            description: checked_description(&changes)?,
            enabled: changes.enabled,
            definition: definition.as_ref().map(sealable).transpose()?,
        };
        self.store.edit_server(&server.id, edit).await?;
        self.announce_rules().await?;
        self.described(id).await
    }

    pub async fn remove_server(&self, id: &str) -> Result<()> {
        let server = self.stored_server(id).await?;
        for instance in self.idle_instances(&server).await? {
            self.connections.invalidate(&instance.id).await.ok();
        }
        Ok(self.store.delete_server(&server.id).await?)
    }

    /// What an administrator adds on a relay is for all of its users.
    pub async fn offer_to_all(&self, id: &ServerId) -> Result<()> {
        if self.cluster.deployment.shares_catalog {
            self.store
                .edit_server(id, ServerEdit { is_listed: Some(true), ..ServerEdit::default() })
                .await?;
        }
        Ok(())
    }

    pub async fn stored_server(&self, id: &str) -> Result<store::Server> {
        let found = self.store.servers().await?.into_iter().find(|server| server.id.as_str() == id);
        found.ok_or_else(|| ErrorKind::NotFound.because("There is no such server."))
    }

    /// A running node goes on with the target that it started with, so that cannot change under it.
    pub async fn require_idle(&self, instance: &Instance) -> Result<()> {
        // A tunnel is told to end.
        match !instance.server.is_tunnel && !self.store.leases_of(&instance.id).await?.is_empty() {
            false => Ok(()),
            true => Err(ErrorKind::Invalid.because(format!(
                "Staple is running in front of {}. Stop that `staple up` or `staple stdio` first.",
                instance.slug
            ))),
        }
    }

    async fn idle_instances(&self, server: &store::Server) -> Result<Vec<Instance>> {
        let instances = self.store.instances_of(&server.id).await?;
        for instance in &instances {
            self.require_idle(instance).await?;
        }
        Ok(instances)
    }

    async fn described(&self, id: &str) -> Result<Server> {
        Ok(Server::new(&self.stored_server(id).await?, &self.store.instances().await?))
    }

    async fn definition_in(
        &self,
        changes: &ServerChanges,
        before: Option<&Definition>,
    ) -> Result<Option<Definition>> {
        let invalid = |why: &str| Err(ErrorKind::Invalid.because(why));
        let given = |text: &Option<String>| text.clone().filter(|text| !text.trim().is_empty());
        let url = given(&changes.url);
        let line = given(&changes.command);
        let folder = given(&changes.folder);
        if url.iter().chain(&line).any(|text| text.contains(REDACTED)) {
            return invalid("Put the real value in place of [redacted].");
        }
        let earlier = before.and_then(Definition::command);
        let words = match (url, line, earlier) {
            (Some(_), Some(_), _) => return invalid("Give a URL or a command, not both."),
            (Some(url), ..) if staple_configs::has_placeholder(&url) => {
                return Ok(Some(Definition::UrlTemplate(url.trim().into())));
            }
            (Some(url), ..) => return Ok(Some(Target::Url(url_of(self, &url).await?).into())),
            (None, Some(line), _) => shlex::split(&escape_windows_paths(&line)),
            (None, None, Some(command)) if folder.is_some() => {
                Some(command.words().map(Into::into).collect())
            }
            (None, None, _) => return Ok(None),
        };
        let Some((program, arguments)) = words.as_deref().and_then(<[String]>::split_first) else {
            return invalid("The command has a quote that is never closed.");
        };
        self.require_command_setup()?;
        let folder = folder.map(Into::into).or(earlier.map(|command| command.folder.clone()));
        let choice = TargetChoice {
            folder,
            ..TargetChoice::of(TargetName::Command(program.clone(), vec![]))
        };
        let command = choice.command(program, arguments)?;
        let expands = command.words().any(staple_configs::has_placeholder);
        Ok(Some(if expands {
            Definition::CommandTemplate(command)
        } else {
            Definition::Command(command)
        }))
    }
}

fn checked_description(changes: &ServerChanges) -> Result<Option<&str>> {
    let description = changes.description.as_deref().map(str::trim);
    if description.is_some_and(|text| text.chars().count() > MAX_DESCRIPTION_CHARS) {
        let why = format!("A description has up to {MAX_DESCRIPTION_CHARS} characters.");
        return Err(ErrorKind::Invalid.because(why));
    }
    Ok(description)
}

/// On Windows a backslash is part of a path, and escapes nothing.
fn escape_windows_paths(line: &str) -> String {
    if cfg!(windows) { line.replace('\\', "\\\\") } else { line.into() }
}
