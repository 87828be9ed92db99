//! The flags of the commands that work on recordings.

use jiff::Timestamp;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand, ValueEnum};

use super::{Json, Place, Target, parse_duration, parse_since};

#[derive(Args)]
pub struct Sessions {
    #[command(subcommand)]
    pub action: Option<SessionAction>,
    /// Only those with this text in their id, name or server
    #[arg(long, value_name = "TEXT")]
    pub search: Option<String>,
    /// Group them by server
    #[arg(long)]
    pub by_server: bool,
    /// Also other projects', and those of servers that were used only in passing or never started
    #[arg(long)]
    pub all: bool,
    #[command(flatten)]
    pub place: Place,
    /// Print JSON, an object to a line
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum SessionAction {
    /// Delete sessions for good
    Delete {
        /// Each an id, a name or an MCP's slug
        #[arg(value_name = "ID", required_unless_present = "server")]
        ids: Vec<String>,
        /// Every session of the MCP with this slug, or of the server with this name
        #[arg(long, value_name = "NAME")]
        server: Option<String>,
    },
    /// Give a session another name
    Rename { id: String, name: String },
    /// Work a session's rows out again from its events, with this version's judgement
    Rebuild {
        /// [default: every session]
        id: Option<String>,
    },
}

#[derive(Args)]
pub struct Problems {
    /// An id, a name or an MCP's slug [default: the session last written or imported]
    pub session: Option<String>,
    /// The fixed and the expected ones too
    #[arg(long)]
    pub all: bool,
    /// Say that this failure is right. It takes a problem's id, or one of its rows'
    #[arg(long, value_name = "ID", conflicts_with_all = ["session", "all", "reopen"])]
    pub expect: Option<String>,
    /// Undo that
    #[arg(long, value_name = "ID", conflicts_with_all = ["session", "all"])]
    pub reopen: Option<String>,
    #[command(flatten)]
    pub place: Place,
    #[command(flatten)]
    pub output: Json,
}

#[derive(Args)]
pub struct Log {
    /// An id, a name or an MCP's slug [default: the session last written or imported]
    pub session: Option<String>,
    /// Only the rows that failed
    #[arg(long)]
    pub problems: bool,
    /// The probe's rows too, and without --json, the background rows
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
    /// Only rows from this time on, such as 10m, 14:30 or 2026-12-29
    #[arg(long, value_name = "TIME", value_parser = parse_since)]
    pub since: Option<Timestamp>,
    /// Only the rows of this problem
    #[arg(long, value_name = "ID")]
    pub problem: Option<String>,
    /// Keep printing. An id comes again when its row changes
    #[arg(long, short)]
    pub follow: bool,
    #[command(flatten)]
    pub place: Place,
    #[command(flatten)]
    pub output: Json,
}

#[derive(Args)]
pub struct Show {
    /// An id from `staple log`, such as x7k2-12
    pub attempt: String,
    /// Show its sealed secrets in place of [redacted]
    #[arg(long)]
    pub reveal: bool,
    /// Print it as a bug report
    #[arg(long, conflicts_with_all = ["reveal", "json"])]
    pub markdown: bool,
    #[command(flatten)]
    pub place: Place,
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
    /// Use this MCP's own credentials, or the environment that a client last gave it, and not the
    /// original caller's
    #[arg(long)]
    pub as_me: bool,
    /// Do not ask before replaying a tool that may be destructive
    #[arg(long, short)]
    pub yes: bool,
    #[command(flatten)]
    pub place: Place,
    #[command(flatten)]
    pub output: Json,
    #[command(flatten)]
    pub target: Target,
}

#[derive(Args)]
pub struct Export {
    /// A session, or one row, such as x7k2-12 [default: the session last written or imported]
    pub session: Option<String>,
    /// Write to this file, not to standard output
    #[arg(long = "output", short = 'o', value_name = "FILE")]
    pub file: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    #[command(flatten)]
    pub place: Place,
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
    /// The calls and their answers, for `staple check`
    Test,
}

#[derive(Args)]
pub struct Import {
    /// An export, or - for standard input
    pub file: PathBuf,
    #[command(flatten)]
    pub output: Json,
}
