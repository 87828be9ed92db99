//! Where OAuth metadata is looked for, and how what a server says of it is read.

use http::HeaderMap;
use http::header::WWW_AUTHENTICATE;
use serde::{Deserialize, Serialize};
use staple_edge::is_loopback;
use staple_protocol::Json;
use url::Url;

/// The parameters of a `WWW-Authenticate` header.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Challenge {
    pub resource_metadata: Option<String>,
    pub scope: Option<String>,
    pub error: Option<String>,
}

impl Challenge {
    pub fn of(headers: &HeaderMap) -> Option<Self> {
        headers.get(WWW_AUTHENTICATE)?;
        let mut challenge = Self::default();
        for header in headers.get_all(WWW_AUTHENTICATE) {
            let text = String::from_utf8_lossy(header.as_bytes());
            let mut rest = &*text;
            while let Some((before, after)) = rest.split_once('=') {
                let name = before.trim_end().rsplit([' ', ',']).next().unwrap_or_default();
                let value;
                (value, rest) = take_value(after.trim_start());
                match &*name.to_ascii_lowercase() {
                    "resource_metadata" => challenge.resource_metadata = Some(value),
                    "scope" => challenge.scope = Some(value),
                    "error" => challenge.error = Some(value),
                    _ => {}
                }
            }
        }
        Some(challenge)
    }
}

/// A token or a quoted string, and what follows it.
fn take_value(text: &str) -> (String, &str) {
    let Some(quoted) = text.strip_prefix('"') else {
        let (value, rest) = text.split_at(text.find([',', ' ']).unwrap_or(text.len()));
        return (value.into(), rest);
    };
    let (mut value, mut letters) = (String::new(), quoted.chars());
    while let Some(letter) = letters.next().filter(|letter| *letter != '"') {
        value.extend(if letter == '\\' { letters.next() } else { Some(letter) });
    }
    (value, letters.as_str())
}

/// A URL that a server supplied, if it is one that may be fetched or linked to.
pub fn web_url(text: &str) -> Option<Url> {
    let is_plain = |url: &Url| url.username().is_empty() && url.password().is_none();
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https") && is_plain(url))
}

pub fn is_local(url: &Url) -> bool {
    url.host_str().is_some_and(is_loopback)
}

pub fn is_secure(url: &Url) -> bool {
    url.scheme() == "https" || is_local(url)
}

/// Whether a `resource` is this very URL. This machine's several names count as one.
pub fn names(resource: &str, url: &Url) -> bool {
    web_url(resource)
        .is_some_and(|resource| is_same_origin(&resource, url) && resource.path() == url.path())
}

pub fn is_same_origin(left: &Url, right: &Url) -> bool {
    (left.scheme(), left.port_or_known_default()) == (right.scheme(), right.port_or_known_default())
        && (left.host() == right.host() || is_local(left) && is_local(right))
}

/// Where a server's protected resource metadata may be, if its challenge does not say.
pub fn resource_metadata_urls(server: &Url) -> Vec<Url> {
    let well_known = "/.well-known/oauth-protected-resource";
    at(server, [format!("{well_known}{}", server.path().trim_end_matches('/')), well_known.into()])
}

/// Where an issuer's metadata may be, in the order in which clients must try.
pub fn issuer_metadata_urls(issuer: &Url) -> Vec<Url> {
    let path = issuer.path().trim_end_matches('/');
    let paths = [
        format!("/.well-known/oauth-authorization-server{path}"),
        format!("/.well-known/openid-configuration{path}"),
        format!("{path}/.well-known/openid-configuration"),
    ];
    at(issuer, paths)
}

/// Where 2025-03-26 had a server's own authorization metadata.
pub fn legacy_issuer_url(server: &Url) -> Url {
    with_path(server, "/.well-known/oauth-authorization-server")
}

/// The strings in a member of a metadata document that is a list.
pub fn texts(list: Option<Json<'_>>) -> Vec<String> {
    list.iter()
        .flat_map(|list| list.elements())
        .filter_map(|item| Some(item.as_str()?.into()))
        .collect()
}

fn at(base: &Url, paths: impl IntoIterator<Item = String>) -> Vec<Url> {
    let mut urls: Vec<_> = paths.into_iter().map(|path| with_path(base, &path)).collect();
    urls.dedup();
    urls
}

pub(super) fn with_path(base: &Url, path: &str) -> Url {
    let mut url = base.clone();
    url.set_path(path);
    url.set_query(None);
    url.set_fragment(None);
    url
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_challenge_is_read_however_it_is_quoted() {
        let header = r#"Basic realm="scope=\"no\"", Bearer error=insufficient_scope,
            error_description="a, b", Scope = "read write",resource_metadata="https://a/b?c=d""#;
        let headers =
            HeaderMap::from_iter([(WWW_AUTHENTICATE, header.replace('\n', "").parse().unwrap())]);
        let expected = Challenge {
            resource_metadata: Some("https://a/b?c=d".into()),
            scope: Some("read write".into()),
            error: Some("insufficient_scope".into()),
        };
        assert_eq!(Challenge::of(&headers), Some(expected));
    }

    #[test]
    fn only_plain_web_urls_are_taken_from_a_server() {
        for text in ["javascript:alert(1)", "file:///etc/passwd", "/relative", "https://a:b@c/"] {
            assert_eq!(web_url(text), None, "{text}");
        }
    }
}
