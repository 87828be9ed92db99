//! How an edge is set up.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use url::Url;

use crate::forward::Confinement;
use crate::policy::{AllowedPath, PublicPath};
use crate::process::Environment;
use crate::rules::LiveRules;
use crate::{Activity, Carrier};

/// How an edge treats its callers and its upstream.
#[derive(Clone, Default)]
pub struct Options {
    pub allowed_paths: Vec<AllowedPath>,
    /// What OAuth discovery has named. Edges made from clones share it, so a browser that an
    /// errand sends to sign in finds those paths open on the agents' edge.
    pub discovered_paths: watch::Sender<Vec<String>>,
    /// Pass the agent's `Host` on, instead of the upstream's own.
    pub keep_host: bool,
    /// The origin of a tunnel that is in front of the edge.
    pub external_url: Option<Url>,
    /// Other URLs at which agents reach the same server, through another edge.
    pub aliases: Vec<Url>,
    /// A bearer token that agents must present. It is the edge's own, and goes no further.
    pub agent_token: Option<String>,
    /// Variables for a command, on top of those that it inherits.
    pub variables: Vec<(String, String)>,
    /// What a command inherits.
    pub environment: Environment,
    /// The path at which agents and apps find the server, if that is not the server's own.
    pub public_path: Option<PublicPath>,
    /// Without any, nothing is switched off or filtered.
    pub rules: Option<LiveRules>,
    /// How long connecting may take. Nothing else has a time limit.
    pub connect_timeout: Option<Duration>,
    /// Takes each request to the server, which this edge then neither dials nor runs.
    pub carrier: Option<Arc<dyn Carrier>>,
    /// Holds a sign-in to public addresses.
    pub confinement: Option<Arc<Confinement>>,
    /// A command's MCP sessions outlast a child that exits, since a save may mend it.
    pub is_watched: bool,
    /// Is told of each call, if the server's source is watched.
    pub activity: Option<Activity>,
}
