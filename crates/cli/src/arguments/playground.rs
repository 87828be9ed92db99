//! The flags of `staple tools` and `staple call`.

use clap::Args;

use super::{Json, Named, Target};

/// How Staple's own client connects.
#[derive(Args)]
pub struct Connecting {
    /// Speak this revision, such as 2025-06-18 [default: whichever the server has]
    #[arg(long, value_name = "DATE")]
    pub revision: Option<String>,
    /// Sign in if the server asks. On a terminal that is the default
    #[arg(long)]
    pub sign_in: bool,
    #[command(flatten)]
    pub output: Json,
}

#[derive(Args)]
pub struct Tools {
    #[command(flatten)]
    pub connecting: Connecting,
    #[command(flatten)]
    pub target: Named,
}

#[derive(Args)]
pub struct Call {
    pub tool: String,
    /// An argument. The tool's schema types the value; NAME:=JSON sends it as written
    #[arg(value_name = "NAME=VALUE")]
    pub pairs: Vec<String>,
    /// The arguments as one object, which NAME=VALUE adds to
    #[arg(long = "args", value_name = "JSON")]
    pub arguments: Option<String>,
    /// Send the call even if the tool is not listed, or the arguments do not fit its schema
    #[arg(long)]
    pub no_check: bool,
    /// Accept the server's form with this value in it
    #[arg(long = "answer", value_name = "NAME=VALUE")]
    pub answers: Vec<String>,
    /// Accept the server's form with its defaults
    #[arg(long)]
    pub accept: bool,
    /// Ask for a task, where the tool leaves that to its caller
    #[arg(long)]
    pub task: bool,
    #[command(flatten)]
    pub connecting: Connecting,
    #[command(flatten)]
    pub target: Target,
}
