//! The commands and flags. They are public, and only ever grow.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand, ValueEnum};
use jiff::SignedDuration;
use staple_workbench::{
    AllowedPath, ErrorKind, Result, TargetChoice, TargetName, parse_header, parse_variable,
};

/// See what agents really do to your MCP server, and try a failed call again.
#[derive(Parser)]
#[command(
    name = "staple",
    version,
    max_term_width = 100,
    after_help = "New here? Run `staple demo`."
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// See the loop, on a small server with a bug in it
    Demo(Demo),
    /// Put Staple in front of a server: an agent URL, the pages and a ticker
    #[command(
        after_help = "Examples:\n  staple up 3000\n  staple up localhost:3000/mcp\n  staple up -- node server.js"
    )]
    Up(Up),
    /// Stand in for a stdio server in a client's configuration
    Stdio(Stdio),
    /// Serve the pages alone
    Serve(Serve),
    /// Find out why a server works in one client and fails in another. It calls no tool
    #[command(after_help = "Examples:\n  staple probe 3000\n  staple probe -- node server.js\n  \
                      staple probe 3000 --wait 30s --fail-on warning --junit probe.xml")]
    Probe(Probe),
    /// List the recordings
    Sessions(Sessions),
    /// Print a session's rows
    Log(Log),
    /// Print one attempt with both its halves
    Show(Show),
    /// Try a recorded call again
    Replay(Replay),
    /// Write a session to a file, without loss
    Export(Export),
    /// Read an export into a new session
    Import(Import),
    /// The demo's server, which `staple demo` starts
    #[command(hide = true)]
    DemoServer { price_list: PathBuf },
}

#[derive(Args, Clone, Copy)]
pub struct Json {
    /// Print JSON, an object to a line
    #[arg(long)]
    pub json: bool,
}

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

/// The flags of every command that listens for agents.
#[derive(Args)]
pub struct Listening {
    /// The agent port; 0 picks a free one [default: the one that this server had before]
    #[arg(long)]
    pub port: Option<u16>,
    /// The port of the pages and the API; 0 picks a free one [default: 7600]
    #[arg(long, value_name = "PORT")]
    pub ui_port: Option<u16>,
    /// Leave out the ticker
    #[arg(long, short)]
    pub quiet: bool,
    #[command(flatten)]
    pub output: Json,
}

#[derive(Args)]
pub struct Demo {
    #[command(flatten)]
    pub listening: Listening,
}

#[derive(Args)]
pub struct Up {
    /// The server: a URL, a port, or the slug of one that Staple knows
    #[arg(value_name = "TARGET", conflicts_with = "on")]
    pub named: Option<String>,
    /// What to call this server
    #[arg(long)]
    pub name: Option<String>,
    /// Record into a new session, not this server's current one
    #[arg(long)]
    pub new_session: bool,
    /// Also forward this path and all under it
    #[arg(long = "allow-path", value_name = "PATH")]
    pub allowed_paths: Vec<AllowedPath>,
    /// Pass the agent's Host header on, instead of the server's own
    #[arg(long)]
    pub keep_host: bool,
    /// Make agents present this bearer token
    #[arg(long, value_name = "TOKEN", env = "STAPLE_AGENT_TOKEN", hide_env_values = true)]
    pub agent_token: Option<String>,
    /// The public address of a tunnel (ngrok, cloudflared) in front of the agent port
    #[arg(long, value_name = "URL")]
    pub external_url: Option<String>,
    /// Do not probe the server at start-up
    #[arg(long)]
    pub no_probe: bool,
    #[command(flatten)]
    pub listening: Listening,
    #[command(flatten)]
    pub target: Target,
}

#[derive(Args)]
pub struct Probe {
    /// The server: a URL, a port, or the slug of one that Staple knows
    #[arg(value_name = "TARGET", conflicts_with = "on")]
    pub named: Option<String>,
    /// Exit with 1 on a finding this grave, or graver
    #[arg(long, value_enum, default_value_t, value_name = "SEVERITY")]
    pub fail_on: FailOn,
    /// Set aside the check with this code
    #[arg(long = "ignore", value_name = "CODE", value_delimiter = ',')]
    pub ignored: Vec<String>,
    /// Also write the report as JUnit XML to this file, or to - for standard output
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Wait up to this long for a server that is still starting
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    pub wait: Option<Duration>,
    /// Watch a quiet stream this long for a keep-alive
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    pub idle: Option<Duration>,
    /// List the checks, and probe nothing
    #[arg(long)]
    pub list_checks: bool,
    #[command(flatten)]
    pub output: Json,
    #[command(flatten)]
    pub target: Target,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum FailOn {
    #[default]
    Error,
    Warning,
    Info,
    Never,
}

#[derive(Args)]
pub struct Stdio {
    /// What to call this server
    #[arg(long)]
    pub name: Option<String>,
    #[command(flatten)]
    pub launch: Launch,
}

#[derive(Args)]
pub struct Serve {
    /// Where to listen [default: 127.0.0.1:7600]
    #[arg(long, value_name = "ADDRESS")]
    pub listen: Option<SocketAddr>,
    #[command(flatten)]
    pub output: Json,
}

#[derive(Args)]
pub struct Sessions {
    #[command(subcommand)]
    pub action: Option<SessionAction>,
    /// Print JSON, an object to a line
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum SessionAction {
    /// Delete a session for good
    Delete { id: String },
    /// Give a session another name
    Rename { id: String, name: String },
}

#[derive(Args)]
pub struct Log {
    /// [default: the session last written or imported]
    pub session: Option<String>,
    /// Only the rows that failed
    #[arg(long)]
    pub problems: bool,
    /// The probe's rows too
    #[arg(long)]
    pub all: bool,
    /// Only rows with this text in a payload
    #[arg(long, value_name = "TEXT")]
    pub search: Option<String>,
    /// Only this client's rows
    #[arg(long, value_name = "NAME")]
    pub client: Option<String>,
    /// Only calls of this tool
    #[arg(long, value_name = "NAME")]
    pub tool: Option<String>,
    /// Only rows with this JSON-RPC method
    #[arg(long)]
    pub method: Option<String>,
    /// Only rows with this outcome
    #[arg(long, value_parser = ["ok", "failed", "benign", "pending", "cancelled"])]
    pub outcome: Option<String>,
    /// Only rows that took longer than this, such as 500ms
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    pub slower_than: Option<Duration>,
    /// Keep printing. An id comes again when its row changes
    #[arg(long, short)]
    pub follow: bool,
    #[command(flatten)]
    pub output: Json,
}

#[derive(Args)]
pub struct Show {
    /// An id from `staple log`, such as x7k2-12
    pub attempt: String,
    #[command(flatten)]
    pub output: Json,
}

#[derive(Args)]
pub struct Replay {
    /// An id from `staple log`, such as x7k2-12
    pub attempt: String,
    /// Change an argument. The tool's schema types the value; NAME:=JSON sends it as written
    #[arg(value_name = "NAME=VALUE")]
    pub edits: Vec<String>,
    /// Replace all the arguments with this object
    #[arg(long = "args", value_name = "JSON")]
    pub arguments: Option<String>,
    /// Do not ask before replaying a tool that is marked destructive
    #[arg(long, short)]
    pub yes: bool,
    #[command(flatten)]
    pub output: Json,
    #[command(flatten)]
    pub target: Target,
}

#[derive(Args)]
pub struct Export {
    /// [default: the session last written or imported]
    pub session: Option<String>,
    /// Write to this file, not to standard output
    #[arg(long = "output", short = 'o', value_name = "FILE")]
    pub file: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// With -o, say what was written as JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Format {
    /// JSON Lines, which `staple import` reads
    #[default]
    Jsonl,
    /// An HTTP Archive, for other tools. It leaves out stderr and exits
    Har,
}

#[derive(Args)]
pub struct Import {
    /// An export, or - for standard input
    pub file: PathBuf,
    #[command(flatten)]
    pub output: Json,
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

pub fn milliseconds(duration: Duration) -> u64 {
    u64::try_from(duration.as_millis()).unwrap_or(u64::MAX)
}

/// A bare number is seconds.
fn parse_duration(text: &str) -> std::result::Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let duration = seconds.or_else(|| text.parse::<SignedDuration>().ok()?.try_into().ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("give a time such as 30, 500ms or 2m")
}
