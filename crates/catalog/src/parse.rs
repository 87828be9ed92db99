//! Reading a TARGET, a header or a variable as it was typed.

use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::{HeaderName, HeaderValue};
use percent_encoding::percent_decode_str;
use staple_error::{ErrorKind, Result};
use staple_protocol::redact::Redactor;
use url::{Host, Url};

const SCRIPT_ENDINGS: [&str; 7] = [".js", ".mjs", ".cjs", ".ts", ".py", ".exe", ".jar"];

#[derive(Debug, PartialEq)]
pub enum Typed {
    Url(Url),
    /// An address with no path, which Staple has to find.
    Origin(Url),
    Slug(String),
}

pub fn parse_target(text: &str) -> Result<Typed> {
    let text = text.trim().trim_matches(['"', '\'', '<', '>', '“', '”', '\u{feff}', '\u{200b}']);
    let refuse = |why: &str| {
        let shown = Redactor::default().command(text.split(' ')).join(" ");
        ErrorKind::Invalid.because(format!("\"{shown}\" is not a target: {why}."))
    };
    let is_script =
        SCRIPT_ENDINGS.iter().any(|ending| text.ends_with(ending)) && !text.contains(':');
    let is_slug = text.starts_with(char::is_alphabetic) && !text.contains(['.', ':', '/', '\\']);
    let bare_port =
        text.strip_prefix(':').unwrap_or(text).starts_with(|c: char| c.is_ascii_digit())
            && text.split('/').next().is_some_and(|first| !first.contains('.'));
    let spelled = match text.split_once("://") {
        _ if text.is_empty() => return Err(refuse("give a URL, a port, or a command after --")),
        _ if text.contains(char::is_whitespace)
            || text.starts_with(['.', '/', '~'])
            || is_script =>
        {
            return Err(refuse("to run a command, put it after --, as in `-- node server.js`"));
        }
        Some((scheme, _)) if !matches!(&*scheme.to_ascii_lowercase(), "http" | "https") => {
            return Err(refuse("a URL starts with http:// or https://"));
        }
        Some(_) => text.to_owned(),
        None if ["http:", "https:", "http/", "https/"]
            .iter()
            .any(|typo| text.starts_with(typo)) =>
        {
            return Err(refuse("a URL starts with http:// or https://"));
        }
        None if bare_port => format!("http://localhost:{}", text.trim_start_matches(':')),
        None if is_slug && !text.eq_ignore_ascii_case("localhost") => {
            return Ok(Typed::Slug(text.to_lowercase()));
        }
        None if Path::new(text).is_file() => {
            return Err(refuse("to run a file, put its command after --"));
        }
        None => format!("http://{text}"),
    };
    let mut url = match Url::parse(&spelled) {
        Ok(url) if url.port() != Some(0) => url,
        Ok(_) | Err(url::ParseError::InvalidPort) => {
            return Err(refuse("a port is a number from 1 to 65535"));
        }
        Err(cause) => return Err(refuse(&cause.to_string())),
    };
    let is_public_name = matches!(url.host(), Some(Host::Domain(name)) if name.contains('.'));
    let authority = spelled.split(['/', '?']).nth(2).unwrap_or_default();
    if !text.contains("://") && is_public_name && !authority.contains(':') {
        url.set_scheme("https").ok();
    }
    url.set_fragment(None);
    let has_path =
        spelled.split('?').next().is_some_and(|address| address.matches('/').count() > 2);
    Ok(if has_path { Typed::Url(url) } else { Typed::Origin(url) })
}

/// The header that a URL's `user:password@` stands for.
pub fn basic_authorization(url: &Url) -> Option<(String, String)> {
    let pair = format!("{}:{}", url.username(), url.password().unwrap_or_default());
    let encoded = BASE64_STANDARD.encode(percent_decode_str(&pair).collect::<Vec<_>>());
    (pair != ":").then(|| ("authorization".into(), format!("Basic {encoded}")))
}

/// `Name: value`, with the name in lower case. Errors never quote the value.
pub fn parse_header(text: &str) -> Result<(String, String)> {
    let pair = text.split_once(':').map(|(name, value)| (name.trim(), value.trim()));
    let valid = pair.filter(|(name, value)| {
        name.parse::<HeaderName>().is_ok() && HeaderValue::from_bytes(value.as_bytes()).is_ok()
    });
    let (name, value) = valid.ok_or_else(|| {
        ErrorKind::Invalid.because("Write a header as 'Name: value', on one line.")
    })?;
    Ok((name.to_ascii_lowercase(), value.into()))
}

pub fn parse_headers(texts: &[String]) -> Result<Vec<(String, String)>> {
    texts.iter().map(|text| parse_header(text)).collect()
}

/// `NAME=VALUE`. Errors never quote the value.
pub fn parse_variable(text: &str) -> Result<(String, String)> {
    let pair = text.split_once('=').filter(|(name, _)| !name.is_empty() && !name.contains(' '));
    let (name, value) =
        pair.ok_or_else(|| ErrorKind::Invalid.because("Write --env as NAME=VALUE."))?;
    Ok((name.into(), value.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_can_be_typed_in_many_ways() {
        let (url, origin) =
            (|t: &str| Typed::Url(t.parse().unwrap()), |t: &str| Typed::Origin(t.parse().unwrap()));
        for (text, expected) in [
            ("3000", origin("http://localhost:3000")),
            (":3000", origin("http://localhost:3000")),
            ("3000/mcp", url("http://localhost:3000/mcp")),
            ("localhost:3000", origin("http://localhost:3000")),
            (" localhost:3000/mcp\r", url("http://localhost:3000/mcp")),
            ("127.0.0.1:3000/", url("http://127.0.0.1:3000/")),
            ("[::1]:3000/mcp#top", url("http://[::1]:3000/mcp")),
            ("HTTP://Localhost:3000/Mcp?a=/b", url("http://localhost:3000/Mcp?a=/b")),
            ("mcp.example.com/v1", url("https://mcp.example.com/v1")),
            ("dev.example.com:8080/mcp", url("http://dev.example.com:8080/mcp")),
            ("Shop", Typed::Slug("shop".into())),
        ] {
            assert_eq!(parse_target(text).unwrap(), expected, "{text}");
        }
    }

    #[test]
    fn a_mistyped_target_is_told_why() {
        for (text, why) in [
            ("", "give a URL"),
            ("70000", "a port is"),
            ("0", "a port is"),
            ("30oo", "a port is"),
            ("localhost:port/mcp", "a port is"),
            ("htp://localhost:3000", "starts with http://"),
            ("http:/localhost:3000", "starts with http://"),
            ("http//localhost:3000", "starts with http://"),
            ("http://", "empty host"),
            ("server.js", "after --"),
            ("./server", "after --"),
            ("node server --token hunter22", "node server --token [redacted]"),
        ] {
            let message = parse_target(text).unwrap_err().message;
            assert!(message.contains(why), "{text}: {message}");
        }
    }
}
