//! Where OAuth metadata is looked for, and which of a server's URLs can be trusted.

use staple_edge::is_loopback;
use staple_protocol::Json;
use url::Url;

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
    let is_same_host = left.host() == right.host() || (is_local(left) && is_local(right));
    let is_same_port = left.port_or_known_default() == right.port_or_known_default();
    left.scheme() == right.scheme() && is_same_host && is_same_port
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
    let items = list.map(Json::elements).unwrap_or_default();
    items.into_iter().filter_map(|item| Some(item.as_str()?.into())).collect()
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
    fn only_plain_web_urls_are_taken_from_a_server() {
        for text in ["javascript:alert(1)", "file:///etc/passwd", "/relative", "https://a:b@c/"] {
            assert_eq!(web_url(text), None, "{text}");
        }
    }
}
