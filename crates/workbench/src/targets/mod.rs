//! From what the user typed to an instance, with what is needed to reach its server.

mod addresses;
mod entries;
mod find_path;
mod parse;
mod reachable;

use std::path::PathBuf;

use staple_edge::{CommandLine, Target};
use staple_store::{Enrolment, Instance, InstanceEdit};
use url::Url;

use crate::{ErrorKind, Node, Result};
pub use addresses::{agent_address, path_for_agents, path_for_apps};
pub use entries::Entry;
use parse::Typed;
pub use parse::{parse_header, parse_headers, parse_variable};
pub use reachable::{Definition, Preferences, Reachable, Secrets, grant_of, sealable, unsealed};

#[derive(Clone)]
pub enum TargetName {
    /// A URL, a bare port or a slug.
    Text(String),
    /// A program and its arguments.
    Command(String, Vec<String>),
}

/// A target, and the flags that go with one.
#[derive(Clone)]
pub struct TargetChoice {
    pub target: TargetName,
    pub name: Option<String>,
    pub headers: Vec<(String, String)>,
    pub variables: Vec<(String, String)>,
    pub folder: Option<PathBuf>,
}

impl TargetChoice {
    pub fn of(target: TargetName) -> Self {
        Self { target, name: None, headers: Vec::new(), variables: Vec::new(), folder: None }
    }

    /// The instance's secrets with this choice's variables. A command that is spelled out has only
    /// those, and a slug has them on top of its own.
    fn secrets(&self, instance: &Instance) -> Secrets {
        let mut secrets = Secrets::of(instance);
        let is_spelled_out = matches!(self.target, TargetName::Command(..));
        let is_given = |name: &String| self.variables.iter().any(|(given, _)| given == name);
        secrets.variables.retain(|(name, _)| !is_spelled_out && !is_given(name));
        secrets.variables.extend(self.variables.iter().cloned());
        secrets
    }

    fn secrets_to_keep(&self, instance: &Instance) -> Secrets {
        let mut secrets = self.secrets(instance);
        if !self.headers.is_empty() {
            secrets.headers.clone_from(&self.headers);
        }
        secrets
    }

    /// The URL or the origin that it gives, unless it is a slug or a command.
    pub(crate) fn url(&self) -> Option<Url> {
        match &self.target {
            TargetName::Text(text) => match parse::target(text).ok()? {
                Typed::Url(url) | Typed::Origin(url) => Some(url),
                Typed::Slug(_) => None,
            },
            TargetName::Command(..) => None,
        }
    }

    /// A command in this choice's folder, once it is known that it can be run.
    pub(crate) fn command(&self, program: &str, arguments: &[String]) -> Result<CommandLine> {
        let folder = self.folder.clone().unwrap_or_else(|| ".".into());
        let folder = std::path::absolute(&folder).map_err(|cause| {
            ErrorKind::Invalid.because(format!("The working folder is unusable: {cause}."))
        })?;
        let folder = folder.components().collect();
        let command = CommandLine { program: program.into(), arguments: arguments.into(), folder };
        command.locate(&self.variables)?;
        Ok(command)
    }
}

impl Node {
    /// By its id or its slug.
    pub(crate) async fn instance(&self, id: &str) -> Result<Instance> {
        let instance = self.store.instance(&id.into()).await?;
        instance.ok_or_else(|| {
            ErrorKind::NotFound
                .because(format!("There is no MCP \"{id}\". `staple mcps list` lists them."))
        })
    }

    pub(crate) async fn server(&self, instance: &str) -> Result<Reachable> {
        self.as_agents_have_it(self.instance(instance).await?).await
    }

    /// Finds or makes the instance of a target. The choice's variables apply to it, unsaved.
    pub(crate) async fn find(&self, choice: &TargetChoice) -> Result<Reachable> {
        self.chosen(self.enrol(choice).await?, choice).await
    }

    /// A slug runs as its client last started it, if one has. A command that is spelled out has this
    /// process's environment.
    pub(crate) async fn chosen(
        &self,
        instance: Instance,
        choice: &TargetChoice,
    ) -> Result<Reachable> {
        let is_spelled_out = matches!(choice.target, TargetName::Command(..));
        let launch = if is_spelled_out { None } else { self.launch(&instance, None).await? };
        located(match launch {
            Some(launch) => Reachable {
                variables: choice.variables.clone(),
                ..Reachable::launched(instance, launch)
            },
            None if instance.is_wrapped && !is_spelled_out && choice.variables.is_empty() => {
                self.as_last_launched(instance).await?
            }
            None => Reachable::with_secrets(choice.secrets(&instance), instance, self.expander())?,
        })
    }

    /// As [`Self::find`], and keeps the choice's headers and variables with the instance.
    pub(crate) async fn adopt(&self, choice: &TargetChoice) -> Result<Reachable> {
        let instance = self.keep(choice).await?;
        if instance.server.is_tunnel {
            return Err(ErrorKind::Invalid
                .because(format!("{} is a tunnel, and runs on another machine.", instance.slug)));
        }
        self.chosen(instance, choice).await
    }

    pub(crate) async fn keep(&self, choice: &TargetChoice) -> Result<Instance> {
        let instance = self.enrol(choice).await?;
        if choice.secrets_to_keep(&instance) == Secrets::of(&instance) {
            return Ok(instance);
        }
        self.store
            .edit_instance(&instance.id, |instance| {
                let credentials = Some(sealable(&choice.secrets_to_keep(instance))?);
                Ok(InstanceEdit { credentials, ..InstanceEdit::default() })
            })
            .await
    }

    /// The URL that was typed, with its path found if it had none.
    pub(crate) async fn url_of(&self, text: &str) -> Result<Url> {
        match parse::target(text)? {
            Typed::Url(url) => Ok(url),
            Typed::Origin(origin) => self.find_path(origin).await,
            Typed::Slug(slug) => {
                Err(ErrorKind::Invalid.because(format!("\"{slug}\" is not a URL or a port.")))
            }
        }
    }

    async fn enrol(&self, choice: &TargetChoice) -> Result<Instance> {
        let target = match &choice.target {
            TargetName::Command(program, arguments) => {
                Target::Command(choice.command(program, arguments)?)
            }
            TargetName::Text(text) => match parse::target(text)? {
                Typed::Slug(slug) => return self.by_slug(&slug, choice).await,
                _ if choice.folder.is_some() || !choice.variables.is_empty() => {
                    let why = "--env and --cwd are for a command, not for a URL.";
                    return Err(ErrorKind::Invalid.because(why));
                }
                _ => Target::Url(self.url_of(text).await?),
            },
        };
        let (suggested_name, name) = (&target.suggested_name(), choice.name.as_deref());
        let definition = sealable(&Definition::from(target))?;
        Ok(self.store.enrol(&Enrolment { definition, name, suggested_name }).await?)
    }

    async fn by_slug(&self, slug: &str, choice: &TargetChoice) -> Result<Instance> {
        let instances = self.store.instances().await?;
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
        if choice.folder.is_some()
            || choice.name.as_ref().is_some_and(|name| *name != instance.name)
        {
            let why = format!(
                "\"{slug}\" has its name and folder already, so --name and --cwd do not apply."
            );
            return Err(ErrorKind::Invalid.because(why));
        }
        Ok(instance.clone())
    }
}

/// A command that cannot be run is better said now than at the first call.
fn located(server: Reachable) -> Result<Reachable> {
    if let Target::Command(command) = &server.target
        && !server.instance.server.is_tunnel
    {
        command.locate_in(&server.environment(), &server.variables)?;
    }
    Ok(server)
}
