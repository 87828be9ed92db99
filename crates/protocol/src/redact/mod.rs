//! Taking secrets out of what is stored, logged or shown.
//!
//! A secret is found by the name that it goes under, or by its shape. Its value is then remembered,
//! so that it is also found where it has neither: in any later message, however that escapes it.

mod body;
mod command;
mod escapes;
mod finding;
mod fingerprints;
mod http;
mod known;
mod names;
mod passwords;
mod shapes;
mod splice;
mod values;
mod variables;

pub use fingerprints::Fingerprints;
pub use http::{carries_credential, is_key_segment};
pub use names::{Place, authenticates, is_credential};
pub use splice::{Redacted, Removed, restore};
pub use variables::Source;

use crate::Payload;
use escapes::Layers;
use finding::{Finding, Secrecy};
use known::Known;
use passwords::PasswordFields;

/// What stands in for a secret.
pub const REDACTED: &str = "[redacted]";

/// Redacts, and remembers what it took out. Each method gives `None` where nothing had to change.
#[derive(Default)]
pub struct Redactor {
    known: Known,
    fingerprints: Fingerprints,
    password_fields: PasswordFields,
    /// The last line of output began a private key, or was a part of one.
    is_inside_key: bool,
}

impl Redactor {
    /// Remembers a secret that may be sealed.
    pub fn learn(&mut self, secret: &str) {
        self.known.learn(secret, Secrecy::Sealed);
    }

    /// Remembers a secret that was taken out of a message, and is about to be sent again.
    pub fn learn_sent(&mut self, removed: &Removed) {
        self.learn(&removed.spelling);
        self.password_fields.learn_value(&removed.spelling);
    }

    /// Remembers a caller's credential, which is never stored at all.
    pub fn learn_credential(&mut self, credential: &str) {
        self.known.learn(credential, Secrecy::Credential);
    }

    /// Remembers for good the secrets that `configuration` has found in a server's settings. They
    /// are the user's own, so they may be sealed.
    pub fn adopt(&mut self, configuration: &Self) {
        for (secret, secrecy) in configuration.known.iter() {
            self.known.learn_for_good(secret, secrecy.min(Secrecy::Sealed));
        }
    }

    /// What lets a relay find the configured secrets without being told them.
    pub fn fingerprints(&self, salt: &str) -> Fingerprints {
        Fingerprints::of(self.known.configured(), salt)
    }

    pub fn set_fingerprints(&mut self, fingerprints: Fingerprints) {
        self.fingerprints = fingerprints;
    }

    /// Redacts what a client sent where an MCP message belongs.
    pub fn client_message(&mut self, body: &[u8]) -> Option<Redacted> {
        let layers = Layers::of(body);
        let mut findings = Vec::new();
        let mut numbers = Vec::new();
        for password in self.password_fields.find(&layers) {
            let start = password.text().as_ptr().addr() - body.as_ptr().addr();
            let span = start..start + password.text().len();
            match password.as_str() {
                Some(text) => {
                    self.learn(&text);
                    findings.push(Finding::sealed(span));
                }
                None => {
                    self.learn(password.text());
                    numbers.push(span);
                }
            }
        }
        numbers.sort_unstable_by_key(|number| number.start);
        findings.extend(self.find_and_learn(&layers));
        findings.retain(|finding| finding.secrecy != Secrecy::Suspected);
        splice::remove_with_numbers(body, findings, &numbers)
    }

    /// Redacts what a server sent where an MCP message belongs.
    pub fn server_message(&mut self, body: &[u8]) -> Option<Redacted> {
        self.password_fields.learn_from(body);
        let mut findings = self.find_and_learn(&Layers::of(body));
        let is_suspected = |finding: &Finding| finding.secrecy == Secrecy::Suspected;
        if findings.iter().any(is_suspected) && has_result(body) {
            findings.retain(|finding| !is_suspected(finding));
        }
        splice::remove(body, findings)
    }

    /// Redacts the next line that a process has printed.
    pub fn output(&mut self, line: &[u8]) -> Option<Redacted> {
        let mut findings = self.find_and_learn(&Layers::of(line));
        if self.is_inside_key && shapes::is_key_line(line) {
            findings.push(Finding::sealed(0..line.len()));
        } else {
            self.is_inside_key = shapes::opens_private_key(line);
        }
        splice::remove(line, findings)
    }

    /// Redacts free text, and learns nothing from it.
    pub fn text(&self, text: &[u8]) -> Option<Redacted> {
        splice::remove(text, self.find(&Layers::of(text)))
    }

    /// As [`Self::text`], for a result. Values that are only suspected stay in it.
    pub fn result(&self, result: String) -> String {
        let mut findings = self.find(&Layers::of(result.as_bytes()));
        findings.retain(|finding| finding.secrecy != Secrecy::Suspected);
        splice::remove(result.as_bytes(), findings).map_or(result, Redacted::into_text)
    }

    /// As [`Self::text`], for a sentence of Staple's own, which may quote a server.
    pub fn sentence(&self, text: String) -> String {
        self.text(text.as_bytes()).map_or(text, Redacted::into_text)
    }

    /// Takes out credentials alone, for an answer whose other secrets its reader may see.
    pub fn without_credentials(&self, text: String) -> String {
        let mut findings = self.find_known(&Layers::of(text.as_bytes()));
        findings.retain(|finding| finding.secrecy == Secrecy::Credential);
        splice::remove(text.as_bytes(), findings).map_or(text, Redacted::into_text)
    }

    fn find(&self, layers: &Layers<'_>) -> Vec<Finding> {
        let mut findings = self.find_known(layers);
        for (depth, layer) in layers.iter() {
            let spans = shapes::find(layer).into_iter().map(|found| found.span);
            findings.extend(layers.locate(depth, spans.map(Finding::sealed).collect()));
        }
        findings
    }

    fn find_and_learn(&mut self, layers: &Layers<'_>) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (depth, layer) in layers.iter() {
            let mut found_here = Vec::new();
            for shapes::Found { span, needs_context } in shapes::find(layer) {
                if needs_context && let Ok(secret) = str::from_utf8(&layer[span.clone()]) {
                    self.learn(secret);
                }
                found_here.push(Finding::sealed(span));
            }
            findings.extend(layers.locate(depth, found_here));
        }
        findings.extend(self.find_known(layers));
        findings
    }

    fn find_known(&self, layers: &Layers<'_>) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (depth, layer) in layers.iter() {
            let mut found_here = self.known.find(layer);
            found_here.extend(self.fingerprints.find(layer).into_iter().map(Finding::sealed));
            found_here.retain(|finding| values::stands_alone(layer, &finding.span));
            findings.extend(layers.locate(depth, found_here));
        }
        findings
    }

    /// Remembers a credential, and gives its stand-in.
    fn take(&mut self, credential: &str) -> &'static str {
        self.learn_credential(credential);
        stand_in(credential)
    }
}

/// An empty value stays empty, since that is often the bug.
fn stand_in(secret: &str) -> &'static str {
    if secret.is_empty() { "" } else { REDACTED }
}

fn has_result(body: &[u8]) -> bool {
    Payload::parse(body).messages().iter().any(|message| message.result().is_some())
}

fn changed(original: &str, redacted: String) -> Option<String> {
    (redacted != original).then_some(redacted)
}
