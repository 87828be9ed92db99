//! An instance with its secrets opened, and its placeholders filled in.

use std::path::PathBuf;

use percent_encoding::percent_decode_str;
use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use staple_client::{Credentials, oauth};
use staple_edge::{CommandLine, Environment, SECRET_VARIABLES, Target};
use staple_protocol::Headers;
use staple_protocol::redact::{REDACTED, Redactor, Source};
use staple_store::{Instance, InstanceEdit, Server};
use url::Url;

use super::parse;
use crate::callers::{Launch, credentials_in};
use crate::{ErrorKind, Node, Result};

/// Fills in the placeholders in a text.
pub type Expand = fn(&str) -> Result<String>;

type Pairs = Vec<(String, String)>;

/// What is sealed with a server.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Definition {
    Url(Url),
    Command(CommandLine),
    /// These two hold placeholders.
    UrlTemplate(String),
    CommandTemplate(CommandLine),
    /// What a tunnel leads to, on its developer's machine. It is never dialled or run from here.
    Tunnel(Target),
    /// Another, with the secrets in it that no rule would recognise.
    Concealing(Box<Definition>, Vec<String>),
}

/// What is sealed with an instance. Its values may hold placeholders.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Secrets {
    pub headers: Pairs,
    pub variables: Pairs,
    pub oauth: oauth::Settings,
}

/// What is kept with an instance, and is no secret.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    pub uses_oauth: bool,
    pub revision: Option<String>,
    pub roots: Vec<String>,
    /// It came from a client's list, whose wrapped entry may therefore turn up under its name.
    pub is_imported: bool,
    /// The entries of clients' lists that it is, each as `staple stdio` is given it by `--entry`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub entries: Vec<String>,
    /// Where `staple up` last ran in front of its URL, which is where its `.env` is likely to be.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<PathBuf>,
}

#[derive(Clone)]
pub struct Reachable {
    pub instance: Instance,
    pub target: Target,
    pub headers: Pairs,
    pub variables: Pairs,
    pub grant: oauth::Grant,
    /// A wrapped command runs as a client once started it.
    pub launch: Option<Launch>,
}

impl From<Target> for Definition {
    fn from(target: Target) -> Self {
        match target {
            Target::Url(url) => Self::Url(url),
            Target::Command(command) => Self::Command(command),
        }
    }
}

impl Definition {
    pub fn of(server: &Server) -> Result<Self> {
        Ok(unsealed(server.definition.as_ref()).ok_or(staple_store::Error::WrongKey)?)
    }

    pub fn command(&self) -> Option<&CommandLine> {
        match self {
            Self::Command(command) | Self::CommandTemplate(command) => Some(command),
            Self::Url(_) | Self::UrlTemplate(_) | Self::Tunnel(_) => None,
            Self::Concealing(plain, _) => plain.command(),
        }
    }

    /// It conceals those of `secrets` that it would otherwise show.
    pub fn concealing(self, secrets: &[String]) -> Self {
        let shown = self.shown();
        let mut held: Vec<_> =
            secrets.iter().filter(|secret| shown.contains(*secret)).cloned().collect();
        // A URL has escaped some of a secret's letters.
        let spells_one = |piece: &&str| {
            let plain = percent_decode_str(piece).decode_utf8_lossy();
            secrets.iter().any(|secret| plain.contains(secret) && !piece.contains(secret))
        };
        held.extend(shown.split(['/', '?', '&', '=']).filter(spells_one).map(String::from));
        held.sort();
        if held.is_empty() { self } else { Self::Concealing(Box::new(self), held) }
    }

    pub fn concealed(&self) -> &[String] {
        match self {
            Self::Concealing(_, secrets) => secrets,
            _ => &[],
        }
    }

    fn conceal(&self, text: String) -> String {
        self.concealed().iter().fold(text, |text, secret| text.replace(secret, REDACTED))
    }

    /// Redacted, with its placeholders as they are.
    pub fn shown(&self) -> String {
        match self {
            Self::Url(url) => Target::Url(url.clone()).to_string(),
            Self::UrlTemplate(text) => {
                Redactor::default().address(text).unwrap_or_else(|| text.clone())
            }
            Self::Command(line) | Self::CommandTemplate(line) => {
                Target::Command(line.clone()).to_string()
            }
            Self::Tunnel(target) => target.to_string(),
            Self::Concealing(plain, _) => self.conceal(plain.shown()),
        }
    }

    /// Whether `other` leads to somebody else: another origin, or another program.
    pub fn has_other_origin_than(&self, other: &Self) -> bool {
        self.origin() != other.origin()
    }

    fn origin(&self) -> String {
        match self {
            Self::Url(url) | Self::Tunnel(Target::Url(url)) => url.origin().ascii_serialization(),
            Self::UrlTemplate(text) => text.split('/').take(3).collect::<Vec<_>>().join("/"),
            Self::Command(line)
            | Self::CommandTemplate(line)
            | Self::Tunnel(Target::Command(line)) => {
                // A runner such as npx is told the program by its first word that is no flag.
                let mut words =
                    line.words().filter(|word| !word.starts_with('-') && *word != "run");
                format!("{:?}", [words.next(), words.next()])
            }
            Self::Concealing(plain, _) => plain.origin(),
        }
    }

    pub fn suggested_name(&self) -> String {
        match self {
            Self::Url(url) => Target::Url(url.clone()).suggested_name(),
            Self::UrlTemplate(_) | Self::Concealing(..) | Self::Tunnel(_) => String::new(),
            Self::Command(line) | Self::CommandTemplate(line) => {
                Target::Command(line.clone()).suggested_name()
            }
        }
    }

    pub fn target(self, expand: Expand) -> Result<Target> {
        Ok(match self {
            Self::Url(url) => Target::Url(url),
            Self::Command(command) => Target::Command(command),
            Self::Tunnel(target) => target,
            Self::Concealing(plain, _) => plain.target(expand)?,
            Self::UrlTemplate(text) => {
                let url = Url::parse(&expand(&text)?)
                    .ok()
                    .filter(|url| matches!(url.scheme(), "http" | "https"));
                let why =
                    "With its variables filled in, this server's URL is not an http or https one.";
                Target::Url(url.ok_or_else(|| ErrorKind::Invalid.because(why))?)
            }
            Self::CommandTemplate(CommandLine { program, arguments, folder }) => {
                Target::Command(CommandLine {
                    program: expand(&program)?,
                    arguments: arguments.iter().map(|word| expand(word)).collect::<Result<_>>()?,
                    folder: expand(&folder.to_string_lossy())?.into(),
                })
            }
        })
    }
}

impl Secrets {
    pub fn of(instance: &Instance) -> Self {
        unsealed(instance.credentials.as_ref()).unwrap_or_default()
    }
}

impl Preferences {
    pub fn of(instance: &Instance) -> Self {
        serde_json::from_str(&instance.settings).unwrap_or_default()
    }

    /// The edit that stores them.
    pub fn edit(&self) -> InstanceEdit {
        InstanceEdit { settings: serde_json::to_string(self).ok(), ..InstanceEdit::default() }
    }
}

pub fn grant_of(instance: &Instance) -> oauth::Grant {
    unsealed(instance.grant.as_ref()).unwrap_or_default()
}

impl Node {
    /// A relay's environment is its operator's, and none of its users' business.
    pub(crate) fn expander(&self) -> Expand {
        if self.relay().is_some() { refuse_placeholders } else { expand }
    }

    pub(crate) fn reachable(&self, instance: Instance) -> Result<Reachable> {
        Reachable::with_secrets(Secrets::of(&instance), instance, self.expander())
    }
}

impl Reachable {
    /// A tunnel for agents, who bring their own credentials, so that nothing in the instance's can
    /// keep it shut.
    pub fn for_agents(instance: Instance) -> Result<Self> {
        Self::with_secrets(Secrets::of(&instance), instance, |text| Ok(text.into()))
    }

    pub(super) fn with_secrets(
        secrets: Secrets,
        instance: Instance,
        expand: Expand,
    ) -> Result<Self> {
        let fill = |pairs: Pairs| {
            pairs.into_iter().map(|(n, v)| Ok((n, expand(&v)?))).collect::<Result<Pairs>>()
        };
        let mut headers = fill(secrets.headers)?;
        headers.retain(|(_, value)| !value.is_empty());
        let (target, grant) =
            (Definition::of(&instance.server)?.target(expand)?, grant_of(&instance));
        Ok(Self {
            target,
            headers,
            variables: fill(secrets.variables)?,
            grant,
            instance,
            launch: None,
        })
    }

    /// The launch has all that the command needs, so the instance's own settings play no part.
    pub fn launched(instance: Instance, launch: Launch) -> Self {
        Self {
            instance,
            target: Target::Command(launch.command.clone()),
            headers: Vec::new(),
            variables: Vec::new(),
            grant: oauth::Grant::default(),
            launch: Some(launch),
        }
    }

    pub fn environment(&self) -> Environment {
        match &self.launch {
            Some(launch) => Environment::Recorded(launch.variables.clone()),
            None => Environment::Inherited,
        }
    }

    /// The instance's own credentials: any that are written into its URL, its headers, and the
    /// token that signing in has brought.
    pub fn credentials(&self) -> Credentials {
        let mut credentials = Credentials::default();
        if let Target::Url(url) = &self.target {
            credentials = credentials_in(&Headers::default(), url.as_str());
            credentials.headers.extend(parse::basic_authorization(url));
        }
        credentials.headers.extend(self.headers.iter().cloned());
        if let Some(tokens) = &self.grant.tokens {
            credentials.headers.retain(|(name, _)| name != "authorization");
            credentials
                .headers
                .push(("authorization".into(), format!("Bearer {}", tokens.access_token)));
        }
        credentials
    }

    /// Its target, redacted.
    pub fn shown(&self) -> String {
        self.conceal(self.target.to_string())
    }

    /// A text about its target, without the secrets that no rule would recognise.
    pub fn conceal(&self, text: String) -> String {
        match Definition::of(&self.instance.server) {
            Ok(definition) => definition.conceal(text),
            Err(_) => text,
        }
    }

    /// A redactor that has met every secret in this server's settings.
    pub fn configured_secrets(&self) -> Redactor {
        let mut redactor = Redactor::default();
        self.target.redacted(&mut redactor);
        if let Ok(definition) = Definition::of(&self.instance.server) {
            definition.concealed().iter().for_each(|secret| redactor.learn(secret));
        }
        redactor.learn(self.instance.tunnel_secret.as_deref().unwrap_or_default());
        for (name, value) in &self.credentials().headers {
            redactor.header(name, value);
            redactor.learn_variable(name, value, Source::Given);
        }
        if let Some(Launch { variables, given, .. }) = &self.launch {
            for (name, value) in variables {
                let source = if given.contains(name) { Source::Given } else { Source::Inherited };
                redactor.learn_variable(name, value, source);
            }
        }
        redactor
    }
}

/// Fills in placeholders from this process's environment, which never gives up Staple's own
/// secrets.
fn expand(text: &str) -> Result<String> {
    let lookup =
        |name: &str| std::env::var(name).ok().filter(|_| !SECRET_VARIABLES.contains(&name));
    staple_configs::expand(text, lookup).map_err(|name| {
        ErrorKind::Invalid.because(format!(
            "This server needs the variable {name}, which is not set where Staple runs. Set it, or \
             put its value in the server's settings."
        ))
    })
}

fn refuse_placeholders(text: &str) -> Result<String> {
    staple_configs::expand(text, |_| None).map_err(|name| {
        ErrorKind::Invalid.because(format!(
            "A relay fills in no variables. Put the value of {name} in the server's settings."
        ))
    })
}

pub fn sealable(value: &impl Serialize) -> Result<SecretString> {
    let text = serde_json::to_string(value);
    Ok(text
        .map_err(|cause| ErrorKind::Invalid.because(format!("That cannot be stored: {cause}.")))?
        .into())
}

pub fn unsealed<T: DeserializeOwned>(secret: Option<&SecretString>) -> Option<T> {
    serde_json::from_str(secret?.expose_secret()).ok()
}
