//! From what the user typed to an instance, with what is needed to reach its server.

mod find_path;
mod parse;

use std::path::PathBuf;

use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use staple_client::Credentials;
use staple_edge::{CommandLine, Target};
use staple_protocol::Headers;
use staple_protocol::redact::Redactor;
use staple_store::{Enrolment, Instance};
use url::Url;

use crate::recorder::credentials_in;
use crate::{ErrorKind, Node, Result};
use parse::Typed;
pub use parse::{parse_header, parse_headers, parse_variable};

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

/// What is sealed with an instance.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Secrets {
    pub headers: Vec<(String, String)>,
    pub variables: Vec<(String, String)>,
}

/// An instance with its secrets opened.
#[derive(Clone)]
pub struct Reachable {
    pub instance: Instance,
    pub target: Target,
    pub secrets: Secrets,
}

impl Reachable {
    pub fn open(instance: Instance) -> Result<Self> {
        let target = unsealed(instance.definition.as_ref()).ok_or(staple_store::Error::WrongKey)?;
        Ok(Self {
            target,
            secrets: unsealed(instance.credentials.as_ref()).unwrap_or_default(),
            instance,
        })
    }

    /// The instance's own credentials: its headers, and any that are written into its URL.
    pub fn credentials(&self) -> Credentials {
        let mut credentials = Credentials::default();
        if let Target::Url(url) = &self.target {
            credentials = credentials_in(&Headers::default(), url.as_str());
            credentials.headers.extend(parse::basic_authorization(url));
        }
        credentials.headers.extend(self.secrets.headers.iter().cloned());
        credentials
    }

    /// A redactor that already knows every secret in this server's configuration.
    pub fn redactor(&self, more_headers: &[(String, String)]) -> Redactor {
        let mut redactor = Redactor::default();
        self.target.redacted(&mut redactor);
        for (name, value) in self.secrets.headers.iter().chain(more_headers) {
            redactor.header(name, value);
            redactor.learn_variable(name, value);
        }
        redactor.keep_known();
        if matches!(self.target, Target::Command(_)) {
            for (name, value) in std::env::vars_os() {
                redactor.learn_inherited(&name.to_string_lossy(), &value.to_string_lossy());
                redactor.keep_known();
            }
        }
        for (name, value) in &self.secrets.variables {
            redactor.learn_variable(name, value);
            redactor.keep_known();
        }
        redactor
    }
}

impl TargetChoice {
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
    pub(crate) async fn instance(&self, id: &str) -> Result<Instance> {
        let instance = self.store.instance(&id.into()).await?;
        instance.ok_or_else(|| ErrorKind::NotFound.because("There is no such MCP."))
    }

    pub(crate) async fn server(&self, instance: &str) -> Result<Reachable> {
        Reachable::open(self.instance(instance).await?)
    }

    /// Finds or makes the instance of a target. The choice's variables apply to it, unsaved.
    pub(crate) async fn find(&self, choice: &TargetChoice) -> Result<Reachable> {
        let target = match &choice.target {
            TargetName::Command(program, arguments) => {
                Target::Command(choice.command(program, arguments)?)
            }
            TargetName::Text(text) => match parse::target(text)? {
                Typed::Url(url) => Target::Url(url),
                Typed::Origin(origin) => Target::Url(self.find_path(origin).await?),
                Typed::Slug(slug) => return self.by_slug(&slug, choice).await,
            },
        };
        if matches!(target, Target::Url(_))
            && (choice.folder.is_some() || !choice.variables.is_empty())
        {
            return Err(
                ErrorKind::Invalid.because("--env and --cwd are for a command, not for a URL.")
            );
        }
        let (definition, suggested_name) = (sealable(&target)?, &target.suggested_name());
        let enrolment = Enrolment { definition, name: choice.name.as_deref(), suggested_name };
        let mut found = Reachable::open(self.store.enrol(&enrolment).await?)?;
        found.secrets.variables.clone_from(&choice.variables);
        Ok(found)
    }

    /// As [`Self::find`], and keeps the choice's headers and variables with the instance.
    pub(crate) async fn adopt(&self, choice: &TargetChoice) -> Result<Reachable> {
        let mut found = self.find(choice).await?;
        if !choice.headers.is_empty() {
            found.secrets.headers.clone_from(&choice.headers);
        }
        if found.secrets != unsealed(found.instance.credentials.as_ref()).unwrap_or_default() {
            self.store.set_credentials(&found.instance.id, &sealable(&found.secrets)?).await?;
        }
        Ok(found)
    }

    async fn by_slug(&self, slug: &str, choice: &TargetChoice) -> Result<Reachable> {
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
        let mut found = Reachable::open(instance.clone())?;
        let variables = &mut found.secrets.variables;
        variables.retain(|(name, _)| choice.variables.iter().all(|(given, _)| given != name));
        variables.extend(choice.variables.iter().cloned());
        if let Target::Command(command) = &found.target {
            command.locate(variables)?;
        }
        Ok(found)
    }
}

fn sealable(value: &impl Serialize) -> Result<SecretString> {
    let text = serde_json::to_string(value);
    Ok(text
        .map_err(|cause| {
            ErrorKind::Invalid.because(format!("The target cannot be stored: {cause}."))
        })?
        .into())
}

fn unsealed<T: DeserializeOwned>(secret: Option<&SecretString>) -> Option<T> {
    serde_json::from_str(secret?.expose_secret()).ok()
}
