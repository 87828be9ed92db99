//! Credentials in headers and URLs.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::percent_decode_str;

use super::names::is_routine;
use super::{Place, Redactor, changed, is_credential};
use crate::Headers;

/// A scheme stays, since the wrong one is often the bug. Any other first word may be the secret.
const SCHEMES: &[&str] =
    &["apikey", "aws4-hmac-sha256", "basic", "bearer", "digest", "dpop", "negotiate", "token"];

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
            _ if is_credential(name, Place::Header) => self.keeping_scheme(value),
            _ => {
                let is_url = value.contains('?') || value.contains("://");
                let value = is_url.then(|| self.url(value)).flatten().unwrap_or(value.to_owned());
                let scrubbed = self.text(value.as_bytes());
                scrubbed.and_then(|bytes| String::from_utf8(bytes).ok()).unwrap_or(value)
            }
        };
        changed(value, redacted)
    }

    /// Redacts the user information, query and fragment of a URL or a path.
    pub fn url(&mut self, url: &str) -> Option<String> {
        if !url.bytes().any(|byte| matches!(byte, b'?' | b'#' | b'@')) {
            return None;
        }
        let (address, mut rest) = url.split_at(url.find(['?', '#']).unwrap_or(url.len()));
        let mut redacted = self.user_information(address).unwrap_or(address.to_owned());
        while let Some((mark, after)) = rest.split_at_checked(1) {
            let (fields, next) = after.split_at(after.find('#').unwrap_or(after.len()));
            redacted.extend([mark, &self.fields(fields)]);
            rest = next;
        }
        changed(url, redacted)
    }

    /// Redacts `name=value&…`, as in a query or a form.
    pub(super) fn fields(&mut self, fields: &str) -> String {
        let mut redacted = String::with_capacity(fields.len() + 1);
        for field in fields.split('&') {
            match field.split_once('=') {
                Some((name, value))
                    if is_credential(&unescape(name), Place::Field) || holds_credential(value) =>
                {
                    self.learn(&unescape(value));
                    self.learn(&unescape(&value.replace('+', " ")));
                    redacted.extend([name, "=", self.take(value), "&"]);
                }
                _ => redacted.extend([field, "&"]),
            }
        }
        redacted.pop();
        redacted
    }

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
            self.learn(password);
        }
        (kept + self.take(rest)).trim_end().to_owned()
    }

    fn cookie(&mut self, cookie: &str) -> String {
        match cookie.split_once('=') {
            Some((name, value)) => format!("{name}={}", self.take(value)),
            None => self.take(cookie.trim()).to_owned(),
        }
    }

    fn user_information(&mut self, address: &str) -> Option<String> {
        let (scheme, rest) = address.split_once("://")?;
        let at = rest.split('/').next()?.rfind('@')?;
        let (user, host) = rest.split_at(at);
        let (name, secret) = user.split_at(user.find(':').map_or(0, |colon| colon + 1));
        self.learn(&unescape(secret));
        Some(format!("{scheme}://{name}{}{host}", self.take(secret)))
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
