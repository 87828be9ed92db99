//! Reading a relay's URL as it was typed.

use staple_edge::is_local_name;
use staple_error::{ErrorKind, Result};
use url::{Host, Position, Url};

/// `what` names the argument in an error.
pub fn parse_relay_url(text: &str, what: &str) -> Result<Url> {
    let text = text.trim().trim_matches(['"', '\'']);
    let scheme = if is_local_name(text.split([':', '/']).next().unwrap_or_default()) {
        "http"
    } else {
        "https"
    };
    let url =
        Url::parse(&if text.contains("://") { text.into() } else { format!("{scheme}://{text}") });
    let why = match &url
        .as_ref()
        .map(|url| (url.scheme(), url.host(), &url[Position::BeforePath..], url.username()))
    {
        Ok(("https" | "http", Some(Host::Ipv4(_) | Host::Ipv6(_)), ..)) => {
            "needs a host name, such as localhost, since each tunnel gets a name under it"
        }
        Ok(("http", Some(Host::Domain(name)), ..)) if !is_local_name(name) => {
            "starts with https://, unless its host is localhost"
        }
        Ok(("https" | "http", _, "/", "")) => {
            return url.map_err(|cause| ErrorKind::Invalid.because(cause));
        }
        Ok(("https" | "http", ..)) => "is a whole host, with no path and no user name",
        _ => "is an address such as https://relay.example.com",
    };
    Err(ErrorKind::Invalid.because(format!("{what} {why}.")))
}
