//! Credentials in headers and URLs.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::percent_decode_str;

use super::names::is_routine;
use super::{Place, Redactor, authenticates, changed, is_credential, shapes, stand_in, values};
use crate::Headers;
use crate::mirror::PARAM_PREFIX;

/// A scheme stays, since the wrong one is often the bug. Any other first word may be the secret.
const SCHEMES: &[&str] =
    &["apikey", "aws4-hmac-sha256", "basic", "bearer", "digest", "dpop", "negotiate", "token"];

/// Whether a request's header may be what proves its sender, by its name or by its value's shape.
pub fn carries_credential(name: &str, value: &str) -> bool {
    let is_shaped = || !value.contains("://") && !shapes::find(value.as_bytes()).is_empty();
    !is_routine(name) && (is_credential(name, Place::Header) || is_shaped())
}

/// Whether a segment of a server's path is a key.
pub fn is_key_segment(segment: &str) -> bool {
    let plain = unescape(segment);
    values::looks_random(&plain) || shapes::begins_like_token(&plain)
}

impl Redactor {
    pub fn headers(&mut self, headers: &Headers) -> Option<Headers> {
        if headers.iter().all(|(name, _)| is_routine(name)) {
            return None;
        }
        let mut redacted = Headers::with_capacity(headers.size());
        for (name, value) in headers.iter() {
            redacted.push(name, self.header(name, value).as_deref().unwrap_or(value).as_bytes());
        }
        (redacted != *headers).then_some(redacted)
    }

    /// Redacts the value of one header, whose name is in lower case.
    pub fn header(&mut self, name: &str, value: &str) -> Option<String> {
        let redacted = match name {
            _ if is_routine(name) => return None,
            "cookie" => value.split(';').map(|one| self.cookie(one)).collect::<Vec<_>>().join(";"),
            "set-cookie" => match value.split_once(';') {
                Some((cookie, attributes)) => format!("{};{attributes}", self.cookie(cookie)),
                None => self.cookie(value),
            },
            // A client's own session id, or an argument that a header repeats, may stand in a
            // message as well. The rules for messages judge it there.
            _ if is_credential(name, Place::Header) && !authenticates(name) => {
                stand_in(value).into()
            }
            _ if !name.starts_with(PARAM_PREFIX) && carries_credential(name, value) => {
                self.keeping_scheme(value)
            }
            _ => {
                let is_url = value.contains('?') || value.contains("://");
                let value = is_url.then(|| self.url(value)).flatten().unwrap_or(value.to_owned());
                self.sentence(value)
            }
        };
        changed(value, redacted)
    }

    /// Redacts the user information, query and fragment of a URL or a path.
    pub fn url(&mut self, url: &str) -> Option<String> {
        if !url.bytes().any(|byte| matches!(byte, b'?' | b'#' | b'@')) {
            return None;
        }
        let without_password = self.user_information(url);
        let whole = without_password.as_deref().unwrap_or(url);
        let (address, mut rest) = whole.split_at(whole.find(['?', '#']).unwrap_or(whole.len()));
        let mut redacted = address.to_owned();
        while let Some((mark, after)) = rest.split_at_checked(1) {
            let (fields, next) = after.split_at(after.find('#').unwrap_or(after.len()));
            redacted.extend([mark, &self.fields(fields)]);
            rest = next;
        }
        changed(url, redacted)
    }

    /// As [`Self::url`], for the URL of a server or a provider, which may have a key in its path.
    pub fn address(&mut self, url: &str) -> Option<String> {
        let redacted = self.url(url).unwrap_or_else(|| url.to_owned());
        let (address, rest) =
            redacted.split_at(redacted.find(['?', '#']).unwrap_or(redacted.len()));
        let mut segments: Vec<&str> = address.split('/').collect();
        // The scheme, the gap between its slashes and the host come first.
        for segment in segments.iter_mut().skip(3) {
            if is_key_segment(segment) {
                *segment = self.take(segment);
            }
        }
        changed(url, segments.join("/") + rest)
    }

    /// Redacts `name=value&…`, as in a query or a form.
    pub(super) fn fields(&mut self, fields: &str) -> String {
        let mut redacted = String::with_capacity(fields.len() + 1);
        for field in fields.split('&') {
            match field.split_once('=') {
                Some((name, value))
                    if is_credential(&unescape(name), Place::Field) || holds_credential(value) =>
                {
                    self.learn_credential(&unescape(&value.replace('+', " ")));
                    redacted.extend([name, "=", self.take(value), "&"]);
                }
                _ => redacted.extend([field, "&"]),
            }
        }
        redacted.pop();
        redacted
    }

    /// Redacts a credential, and keeps the auth scheme before it.
    pub(super) fn keeping_scheme(&mut self, value: &str) -> String {
        let mut rest = value.trim();
        let mut kept = String::new();
        // `Bearer Bearer …` is a common bug, and worth seeing.
        while let Some((word, after)) = rest.split_once(' ').or(Some((rest, "")))
            && SCHEMES.iter().any(|scheme| word.eq_ignore_ascii_case(scheme))
        {
            kept.extend([word, " "]);
            rest = after.trim_start();
        }
        if kept.eq_ignore_ascii_case("basic ")
            && let Ok(pair) = BASE64_STANDARD.decode(rest)
            && let Some((_, password)) = String::from_utf8_lossy(&pair).split_once(':')
        {
            self.learn_credential(password);
        }
        (kept + self.take(rest)).trim_end().to_owned()
    }

    /// A short value is more likely a preference than a credential, so it is not remembered.
    fn cookie(&mut self, cookie: &str) -> String {
        let (name, value) = cookie.split_at(cookie.find('=').map_or(0, |equals| equals + 1));
        let value = value.trim();
        if value.len() >= values::DISTINCTIVE_BYTES {
            self.learn_credential(value);
        }
        format!("{name}{}", stand_in(value))
    }

    /// The URL without its password, or without a user's name that stands alone and so is a token.
    fn user_information(&mut self, url: &str) -> Option<String> {
        let authority = url.find("://")? + "://".len();
        let secret = shapes::url_password(url.as_bytes(), authority).or_else(|| {
            let host = url[authority..].split(['/', '?', '#']).next()?;
            Some(authority..authority + host.rfind('@')?)
        })?;
        let stand_in = self.take(&url[secret.clone()]);
        Some([&url[..secret.start], stand_in, &url[secret.end..]].concat())
    }
}

/// Whether a field's value is a URL with a credential of its own, as a `resource` may be.
fn holds_credential(value: &str) -> bool {
    let url = unescape(value);
    let host = url.split_once("://").and_then(|(_, rest)| rest.split(['/', '?', '#']).next());
    let mut fields = url.split(['?', '&', '#']).skip(1).filter_map(|field| field.split_once('='));
    host.is_some_and(|host| host.contains('@'))
        || fields.any(|(name, _)| is_credential(name, Place::Field))
}

fn unescape(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}
