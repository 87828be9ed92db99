//! Which of the upstream's paths can be reached.
//!
//! A path is forwarded as it came, so it is judged as it came: either it equals a known path byte
//! for byte, or it lies under an allowed one and has nothing that a server might resolve upwards.

use std::collections::{HashMap, VecDeque};
use std::str::FromStr;
use std::sync::Arc;

use http::{HeaderMap, Uri};
use parking_lot::Mutex;
use percent_encoding::percent_decode_str;
use tokio::sync::watch;

use super::{PublicPath, Route};

const OAUTH_DISCOVERY: [&str; 3] = [
    "/.well-known/oauth-protected-resource",
    "/.well-known/oauth-authorization-server",
    "/.well-known/openid-configuration",
];
/// How many paths of each kind a server can get remembered.
const MAX_LEARNED: usize = 64;

/// A path that the user has opened, with everything under it.
#[derive(Clone, Debug)]
pub struct AllowedPath(String);

impl FromStr for AllowedPath {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let path = text.trim_end_matches('*').trim_end_matches('/');
        if !text.starts_with('/') || path.contains(['?', '#', '*']) || !is_plain(path) {
            return Err("give a path such as /health; everything under it is allowed too");
        }
        Ok(Self(path.into()))
    }
}

pub struct Paths {
    mcp: String,
    public: Option<PublicPath>,
    allowed: Vec<AllowedPath>,
    discovered: watch::Sender<Vec<String>>,
    endpoints: Mutex<Endpoints>,
}

#[derive(Default)]
struct Endpoints {
    /// By path and query, which is where the stream's token is.
    open: HashMap<String, u64>,
    /// Paths stay reachable after their streams end, so that the server itself says so.
    recent: VecDeque<String>,
}

/// Ties an endpoint to its stream until dropped.
pub struct Announcement {
    paths: Arc<Paths>,
    endpoint: String,
    stream: u64,
}

impl Paths {
    pub fn new(
        mcp: &str,
        public: Option<PublicPath>,
        allowed: Vec<AllowedPath>,
        discovered: watch::Sender<Vec<String>>,
    ) -> Self {
        Self { mcp: mcp.to_owned(), public, allowed, discovered, endpoints: Mutex::default() }
    }

    pub fn route(&self, uri: &Uri) -> Option<Route> {
        let path = uri.path();
        let endpoints = self.endpoints.lock();
        let stream = uri.path_and_query().and_then(|whole| endpoints.open.get(whole.as_str()));
        // Many servers redirect between the two spellings of their MCP path.
        let is_mcp = without_slash(path) == without_slash(&self.mcp);
        if stream.is_some() || !is_mcp && endpoints.recent.iter().any(|known| known == path) {
            return Some(Route::Messages { stream: stream.copied() });
        }
        drop(endpoints);
        let is_under = |base: &str| {
            let rest = path.strip_prefix(base);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/')) && is_plain(path)
        };
        if is_mcp {
            Some(Route::Mcp)
        } else if OAUTH_DISCOVERY.into_iter().any(is_under)
            || path
                .strip_prefix(without_slash(&self.mcp))
                .is_some_and(|r| OAUTH_DISCOVERY.contains(&r))
            || self.discovered.borrow().iter().any(|known| known == path)
        {
            Some(Route::OAuth)
        } else {
            self.allowed.iter().any(|allowed| is_under(&allowed.0)).then_some(Route::Allowed)
        }
    }

    /// The route of an agent's or an app's request, which is pointed at the server's own path if it
    /// came by the public one.
    pub fn route_from_outside(&self, uri: &mut Uri) -> Option<Route> {
        match &self.public {
            Some(public) if !public.translate(uri, &self.mcp) => {
                public.undisguise(uri);
                self.route(uri).filter(|route| public.leaves_open(*route))
            }
            _ => self.route(uri),
        }
    }

    /// The public path, if it keeps a key from agents and apps.
    pub fn disguise(&self) -> Option<&PublicPath> {
        self.public.as_ref().filter(|public| !public.stand_ins.is_empty())
    }

    /// Keeps a redirect for an agent or an app on the public path.
    pub fn redirect_outside(&self, headers: &mut HeaderMap) {
        if let Some(public) = &self.public {
            public.translate_redirect(headers, &self.mcp);
        }
    }

    /// Why a path that has no route was refused.
    pub fn refusal(&self, uri: &Uri) -> String {
        let path = uri.path();
        let mcp = &self.mcp;
        if self.public.is_some() {
            // Either MCP path would give a secret away.
            format!("Staple has nothing at {path}. Use the whole URL that you were given.")
        } else if is_plain(path) {
            format!("Staple forwards {mcp}, not {path}. `--allow-path {path}` would open it.")
        } else {
            format!(
                "{path} has a dot segment or an encoded slash, which even --allow-path refuses."
            )
        }
    }

    /// Opens a path that OAuth discovery has named.
    pub fn discover(&self, path: &str) {
        self.discovered.send_if_modified(|known| {
            let is_new = is_plain(path) && !known.iter().any(|other| other == path);
            if is_new {
                known.drain(..known.len().saturating_sub(MAX_LEARNED - 1));
                known.push(path.to_owned());
            }
            is_new
        });
    }

    pub fn discovered(&self) -> watch::Receiver<Vec<String>> {
        self.discovered.subscribe()
    }

    /// Opens the endpoint that an HTTP+SSE stream has announced.
    pub fn announce(self: &Arc<Self>, endpoint: &str, stream: u64) -> Announcement {
        let path = endpoint.split('?').next().unwrap_or(endpoint);
        let mut endpoints = self.endpoints.lock();
        endpoints.open.insert(endpoint.to_owned(), stream);
        if !endpoints.recent.iter().any(|known| known == path) {
            endpoints.recent.truncate(MAX_LEARNED - 1);
            endpoints.recent.push_front(path.to_owned());
        }
        Announcement { paths: self.clone(), endpoint: endpoint.to_owned(), stream }
    }
}

impl Drop for Announcement {
    fn drop(&mut self) {
        let mut endpoints = self.paths.endpoints.lock();
        if endpoints.open.get(&self.endpoint) == Some(&self.stream) {
            endpoints.open.remove(&self.endpoint);
        }
    }
}

fn without_slash(path: &str) -> &str {
    path.strip_suffix('/').unwrap_or(path)
}

/// Whether every server will take a path to mean what it says.
fn is_plain(path: &str) -> bool {
    path.split('/').all(|segment| {
        let decoded = percent_decode_str(segment).decode_utf8_lossy();
        // Some servers drop `;parameters` before they resolve dots, and some decode twice.
        let name = decoded.split(';').next().unwrap_or_default().trim_end();
        let is_risky = |character: char| {
            matches!(character, '/' | '\\' | '%' | '\u{fffd}') || character.is_control()
        };
        !matches!(name, "." | "..") && !decoded.contains(is_risky)
    })
}

impl std::fmt::Display for AllowedPath {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}/", self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths() -> Arc<Paths> {
        Arc::new(Paths::new(
            "/mcp",
            None,
            vec!["/docs/".parse().unwrap()],
            watch::Sender::default(),
        ))
    }

    fn route(paths: &Paths, uri: &str) -> Option<Route> {
        paths.route(&uri.parse().unwrap())
    }

    #[test]
    fn only_known_paths_have_a_route() {
        for (uri, expected) in [
            ("/mcp?key=1", Route::Mcp),
            ("/mcp/", Route::Mcp),
            ("/.well-known/oauth-protected-resource/mcp", Route::OAuth),
            ("/mcp/.well-known/openid-configuration", Route::OAuth),
            ("/docs", Route::Allowed),
            ("/docs/a%20b/c.html", Route::Allowed),
        ] {
            assert_eq!(route(&paths(), uri), Some(expected), "{uri}");
        }
        for uri in [
            "/",
            "/mcp//",
            "//mcp",
            "/mcpx",
            "/mcp/../admin",
            "/docsx",
            "/docs/../admin",
            "/docs/%2e%2E/admin",
            "/docs/..;/admin",
            "/docs/..%2fadmin",
            "/docs/..%5cadmin",
            "/docs/%252e%252e/admin",
            "/docs/%c0%ae%c0%ae/admin",
            "/.well-known/security.txt",
            "/.well-known/openid-configuration/../../admin",
            "/admin/.well-known/openid-configuration",
        ] {
            assert_eq!(route(&paths(), uri), None, "{uri}");
        }
    }

    #[test]
    fn an_endpoint_belongs_to_its_stream_while_that_is_open() {
        let paths = paths();
        let announcement = paths.announce("/messages?s=1", 7);
        assert_eq!(route(&paths, "/messages?s=1"), Some(Route::Messages { stream: Some(7) }));
        drop(announcement);
        assert_eq!(route(&paths, "/messages?s=1"), Some(Route::Messages { stream: None }));
    }
}
