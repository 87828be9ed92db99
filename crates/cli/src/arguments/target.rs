//! Naming a server on the command line.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use staple_catalog::{TargetChoice, TargetName, parse_header, parse_variable};
use staple_error::{ErrorKind, Result};

use super::parse_duration;

/// How to run a command.
#[derive(Args)]
pub struct Launch {
    /// Set a variable for the command
    #[arg(long = "env", value_name = "NAME=VALUE")]
    variables: Vec<String>,
    /// Run the command in this folder
    #[arg(long = "cwd", value_name = "FOLDER")]
    folder: Option<PathBuf>,
    /// A stdio server's command
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<String>,
}

/// The flags of every command that takes a target.
#[derive(Args)]
pub struct Target {
    /// The server: a URL, a port, or the slug of one that Staple knows
    #[arg(long, value_name = "TARGET")]
    on: Option<String>,
    /// A header for Staple's own requests. It is never added to an agent's
    #[arg(long = "header", short = 'H', value_name = "NAME: VALUE")]
    pub headers: Vec<String>,
    /// How long to wait, such as 30s: for `up` to connect, and otherwise for an answer
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    pub timeout: Option<Duration>,
    #[command(flatten)]
    pub launch: Launch,
}

/// A target that may also be the first argument.
#[derive(Args)]
pub struct Named {
    /// The server: a URL, a port, or the slug of one that Staple knows
    #[arg(value_name = "TARGET", conflicts_with = "on")]
    named: Option<String>,
    #[command(flatten)]
    pub target: Target,
}

impl Named {
    pub fn is_given(&self) -> bool {
        self.named.is_some() || self.target.is_given()
    }

    /// `command` is for the examples in the error.
    pub fn choice(&self, command: &str, name: Option<String>) -> Result<TargetChoice> {
        self.target.choice(self.named.as_deref(), name)?.ok_or_else(|| {
            ErrorKind::Invalid.because(format!(
                "Name your server: `staple {command} 3000`, `staple {command} URL` or \
                 `staple {command} -- COMMAND`. In its folder, `staple init` saves you that."
            ))
        })
    }
}

impl Launch {
    /// The target, if `text` or a command names one. Values are parsed here and not by clap,
    /// which would quote them in its errors, credentials and all.
    pub fn choice(&self, text: Option<&str>, name: Option<String>) -> Result<Option<TargetChoice>> {
        let target = match (text, self.command.split_first()) {
            (Some(text), None) => TargetName::Text(text.into()),
            (None, Some((program, arguments))) => {
                TargetName::Command(program.clone(), arguments.into())
            }
            (Some(_), Some(_)) => {
                return Err(
                    ErrorKind::Invalid.because("Give a target or a command after --, not both.")
                );
            }
            (None, None) if self.variables.is_empty() && self.folder.is_none() => return Ok(None),
            (None, None) => {
                return Err(ErrorKind::Invalid
                    .because("--env and --cwd need a command after --, or a slug."));
            }
        };
        let variables =
            self.variables.iter().map(|text| parse_variable(text)).collect::<Result<_>>()?;
        Ok(Some(TargetChoice {
            target,
            name,
            headers: Vec::new(),
            variables,
            folder: self.folder.clone(),
        }))
    }
}

impl Target {
    /// Whether it names a server.
    pub fn is_given(&self) -> bool {
        self.on.is_some() || !self.launch.command.is_empty()
    }

    /// A project's server, with these flags' headers and variables.
    pub fn applied_to(&self, choice: TargetChoice) -> Result<TargetChoice> {
        let headers = self.headers.iter().map(|text| parse_header(text)).collect::<Result<_>>()?;
        let variables =
            self.launch.variables.iter().map(|text| parse_variable(text)).collect::<Result<_>>()?;
        Ok(TargetChoice {
            headers,
            variables,
            folder: self.launch.folder.clone().or(choice.folder),
            ..choice
        })
    }

    pub fn choice(
        &self,
        first_argument: Option<&str>,
        name: Option<String>,
    ) -> Result<Option<TargetChoice>> {
        let headers = self.headers.iter().map(|text| parse_header(text)).collect::<Result<_>>()?;
        let choice = self.launch.choice(first_argument.or(self.on.as_deref()), name)?;
        Ok(choice.map(|choice| TargetChoice { headers, ..choice }))
    }
}
