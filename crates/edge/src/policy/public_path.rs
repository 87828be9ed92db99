//! An MCP path for agents and apps that is not the server's own.
//!
//! It keeps a key in the server's path from them, or puts a secret in front of a path that anyone
//! could guess.

use http::header::LOCATION;
use http::{HeaderMap, Uri};
use subtle::ConstantTimeEq;

use super::Route;

#[derive(Clone, Debug)]
pub struct PublicPath {
    pub path: String,
    /// The server's own path is closed to agents and apps.
    pub is_only_way: bool,
    /// Each key in the server's path, and what stands in for it in an HTTP+SSE endpoint.
    pub stand_ins: Vec<(String, String)>,
}

impl PublicPath {
    /// Points a request for this path at the server's, and says whether it was one.
    pub(crate) fn translate(&self, uri: &mut Uri, servers_path: &str) -> bool {
        let Some(path) = swapped(uri.path(), &self.path, servers_path) else { return false };
        let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
        *uri = (path + &query).parse().unwrap_or_default();
        true
    }

    /// A text with a stand-in for each key.
    pub(crate) fn disguised(&self, text: &str) -> String {
        self.stand_ins.iter().fold(text.into(), |text, (key, stand_in)| text.replace(key, stand_in))
    }

    /// Puts back the keys of an endpoint that was announced in disguise.
    pub(crate) fn undisguise(&self, uri: &mut Uri) {
        for (key, stand_in) in &self.stand_ins {
            *uri = uri.to_string().replace(stand_in, key).parse().unwrap_or_default();
        }
    }

    /// Whether a request that did not come by this path may take a route. The endpoint of an open
    /// HTTP+SSE stream is known only to the client that came by it.
    pub(crate) fn leaves_open(&self, route: Route) -> bool {
        !self.is_only_way || !matches!(route, Route::Mcp | Route::Messages { stream: None })
    }

    /// Many servers redirect between the two spellings of their path, with and without a last slash.
    pub(crate) fn translate_redirect(&self, headers: &mut HeaderMap, servers_path: &str) {
        let translated = || {
            let location = headers.get(LOCATION)?.to_str().ok()?;
            let target: Uri = location.parse().ok()?;
            let address = location.split('?').next()?;
            let origin = address.strip_suffix(target.path())?;
            let path = swapped(target.path(), servers_path, &self.path)?;
            format!("{origin}{path}{}", &location[address.len()..]).parse().ok()
        };
        if let Some(location) = translated() {
            headers.insert(LOCATION, location);
        }
    }
}

/// `to`, ending as `path` does, if `path` is `from` with or without a last slash.
fn swapped(path: &str, from: &str, to: &str) -> Option<String> {
    let bare = path.strip_suffix('/').unwrap_or(path);
    let is_same = bare.as_bytes().ct_eq(from.trim_end_matches('/').as_bytes());
    let swapped = to.trim_end_matches('/').to_owned() + &path[bare.len()..];
    bool::from(is_same).then(|| if swapped.is_empty() { "/".into() } else { swapped })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_and_its_redirect_keep_their_slash_and_their_query() {
        let public =
            PublicPath { path: "/secret/mcp".into(), is_only_way: true, stand_ins: Vec::new() };
        for (sent, expected) in [
            ("/secret/mcp?a=1", Some("/mcp?a=1")),
            ("/secret/mcp/", Some("/mcp/")),
            ("/secret/mcpx", None),
            ("/secret/../mcp", None),
            ("/mcp", None),
        ] {
            let mut uri = sent.parse().unwrap();
            let translated = public.translate(&mut uri, "/mcp").then(|| uri.to_string());
            assert_eq!(translated.as_deref(), expected, "{sent}");
        }
        for (sent, expected) in [
            ("https://a.test/mcp/?a=1", "https://a.test/secret/mcp/?a=1"),
            ("/mcp", "/secret/mcp"),
            ("/login", "/login"),
        ] {
            let mut headers = HeaderMap::from_iter([(LOCATION, sent.parse().unwrap())]);
            public.translate_redirect(&mut headers, "/mcp");
            assert_eq!(headers[LOCATION], expected);
        }
    }
}
