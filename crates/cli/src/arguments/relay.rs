//! The flags for hosting a relay, and for using one.

use std::net::SocketAddr;
use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum};

use super::Json;

#[derive(Args)]
pub struct Serve {
    /// Where to listen [default: 127.0.0.1:7600, or the port of a public URL that is served
    /// directly]
    #[arg(long, value_name = "ADDRESS")]
    pub listen: Option<SocketAddr>,
    #[command(flatten)]
    pub store: Database,
    #[command(flatten)]
    pub output: Json,
    #[command(flatten)]
    pub hosting: Hosting,
}

#[derive(Args)]
#[command(next_help_heading = "As a relay")]
pub struct Hosting {
    /// Be a relay at this address. Each tunnel gets a host under it
    #[arg(long, value_name = "URL")]
    pub public_url: Option<String>,
    /// The certificate chain, in PEM, for the public host and *.that
    #[arg(long, value_name = "FILE", requires_all = ["public_url", "tls_key"])]
    pub tls_cert: Option<PathBuf>,
    /// The certificate's private key, in PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    pub tls_key: Option<PathBuf>,
    /// Take the client's address from X-Forwarded-For, which only a proxy can have set
    #[arg(long, requires = "public_url")]
    pub trust_proxy: bool,
    /// Where the relay's other nodes reach this one [default: a free loopback port]
    #[arg(long, value_name = "ADDRESS", requires = "public_url")]
    pub node_listen: Option<SocketAddr>,
    /// Let sign-ins go to this origin, though it is not a public one
    #[arg(long = "sign-in-origin", value_name = "URL", requires = "public_url")]
    pub sign_in_origins: Vec<String>,
    #[arg(long, value_enum, default_value_t, value_name = "FORMAT", requires = "public_url")]
    pub log_format: LogFormat,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum LogFormat {
    #[default]
    Text,
    Json,
}

#[derive(Args)]
pub struct Database {
    /// Keep everything in PostgreSQL, at postgres://…. STAPLE_DATABASE does the same
    #[arg(long, value_name = "URL")]
    pub database: Option<String>,
}

#[derive(Args)]
pub struct Backup {
    pub file: PathBuf,
    #[command(flatten)]
    pub store: Database,
    #[command(flatten)]
    pub output: Json,
}

/// Whose recordings a command works on.
#[derive(Args)]
pub struct Place {
    /// Use this relay's sessions, not this machine's
    #[arg(long, value_name = "URL", global = true)]
    pub relay: Option<String>,
}

#[derive(Args)]
pub struct Login {
    /// The relay, such as https://relay.example.com
    pub url: String,
    /// Your name there
    #[arg(long)]
    pub name: Option<String>,
    /// Read the password from standard input
    #[arg(long, requires = "name")]
    pub password_stdin: bool,
    /// Read an API token from standard input, and store that
    #[arg(long, conflicts_with_all = ["name", "password_stdin"])]
    pub token_stdin: bool,
    #[command(flatten)]
    pub output: Json,
}

#[derive(Args)]
pub struct Logout {
    pub url: String,
    #[command(flatten)]
    pub output: Json,
}

#[derive(Args)]
pub struct Tunnels {
    #[command(subcommand)]
    pub action: Option<TunnelAction>,
    /// The relay
    #[arg(long, value_name = "URL", global = true)]
    pub relay: Option<String>,
    /// Print JSON, an object to a line
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum TunnelAction {
    /// Give a tunnel a new URL. The old one stops working
    Rotate { slug: String },
    /// Take a tunnel's URL away, and end it
    Revoke { slug: String },
}

#[derive(Args)]
pub struct AcceptKey {
    #[command(flatten)]
    pub store: Database,
}
