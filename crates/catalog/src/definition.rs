//! What a server is: a URL, a command or a tunnel, perhaps with placeholders in it.

use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use staple_edge::{CommandLine, SECRET_VARIABLES, Target};
use staple_error::{ErrorKind, Result};
use staple_protocol::redact::{REDACTED, Redactor};
use staple_store::Server;
use url::Url;

use crate::settings::unsealed;

/// Fills in the placeholders in a text.
pub type Expand = fn(&str) -> Result<String>;

/// What is sealed with a server.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Definition {
    Url(Url),
    Command(CommandLine),
    /// The two templates hold placeholders.
    UrlTemplate(String),
    CommandTemplate(CommandLine),
    /// What a tunnel leads to, on its developer's machine. It is never dialled or run from here.
    Tunnel(Target),
    /// Another definition, and the secrets in it that redaction would not recognise by itself.
    Concealing(Box<Definition>, Vec<String>),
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

    /// The same definition, which from now on hides each of `secrets` that it would otherwise show.
    pub fn concealing(self, secrets: &[String]) -> Self {
        let shown = self.shown();
        let mut held: Vec<_> =
            secrets.iter().filter(|secret| shown.contains(*secret)).cloned().collect();
        // A URL has escaped some of a secret's characters.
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

    pub fn conceal(&self, text: String) -> String {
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

/// Fills in placeholders from this process's environment, which never gives up Staple's own
/// secrets.
pub fn expand_variables(text: &str) -> Result<String> {
    staple_configs::expand(text, public_variable).map_err(|name| {
        ErrorKind::Invalid.because(format!(
            "This server needs the variable {name}, which is not set where Staple runs. Set it, or \
             put its value in the server's settings."
        ))
    })
}

/// A relay's environment is its operator's, and is kept from its users.
pub fn refuse_placeholders(text: &str) -> Result<String> {
    staple_configs::expand(text, |_| None).map_err(|name| {
        ErrorKind::Invalid.because(format!(
            "A relay fills in no variables. Put the value of {name} in the server's settings."
        ))
    })
}

/// A variable of this process, unless it is one of Staple's own secrets.
pub fn public_variable(name: &str) -> Option<String> {
    if SECRET_VARIABLES.contains(&name) { None } else { std::env::var(name).ok() }
}
