//! Who may come in.
//!
//! The upstream sees its own `Host`, so its defence against DNS rebinding has to stand here.

use http::HeaderValue;
use http::header::{AUTHORIZATION, HOST, ORIGIN, WWW_AUTHENTICATE};
use staple_timeline::FaultCode;
use subtle::ConstantTimeEq;
use url::Url;

use super::{host_name, is_loopback};
use crate::{Request, Response, respond};

pub struct Admission {
    external_host: Option<String>,
    agent_token: Option<String>,
    /// An HTTP server judges `Origin` for itself. A command cannot.
    checks_origin: bool,
}

impl Admission {
    pub fn new(
        external_url: Option<&Url>,
        agent_token: Option<String>,
        checks_origin: bool,
    ) -> Self {
        let external_host = external_url.and_then(Url::host_str).map(Into::into);
        Self { external_host, agent_token, checks_origin }
    }

    /// The response that turns a request away, if it is to be. Takes the agent token off it.
    pub fn refusal(&self, request: &mut Request) -> Option<Response> {
        let has_token = self.take_token(request);
        let headers = request.headers();
        let text = |value: &HeaderValue| String::from_utf8_lossy(value.as_bytes()).into_owned();
        let is_own = |host: &HeaderValue| host.to_str().is_ok_and(|h| self.is_own(host_name(h)));
        let foreign_host = headers.get_all(HOST).iter().find(|host| !is_own(host));
        if foreign_host.is_some() || !headers.contains_key(HOST) {
            let host = foreign_host.map(text).unwrap_or_default();
            let message = format!("Staple does not answer to the Host \"{host}\".");
            return Some(respond::fault(FaultCode::HostRefused, message));
        }
        let mut origins = headers.get_all(ORIGIN).iter().map(text);
        if self.checks_origin
            && let Some(origin) = origins.find(|origin| !self.is_own_origin(origin))
        {
            let message = format!("Staple does not let pages from \"{origin}\" reach a command.");
            return Some(respond::fault(FaultCode::OriginRefused, message));
        }
        (!has_token).then(|| {
            let message = "This URL needs Staple's agent token, as `Authorization: Bearer …`.";
            let mut refusal = respond::fault(FaultCode::TokenRefused, message);
            let challenge = HeaderValue::from_static("Bearer realm=\"staple\"");
            refusal.headers_mut().insert(WWW_AUTHENTICATE, challenge);
            refusal
        })
    }

    fn take_token(&self, request: &mut Request) -> bool {
        let Some(expected) = &self.agent_token else { return true };
        let presented = request.headers().get(AUTHORIZATION).and_then(|value| value.to_str().ok());
        let matches =
            presented.and_then(|value| value.split_once(' ')).is_some_and(|(scheme, token)| {
                scheme.eq_ignore_ascii_case("bearer")
                    && bool::from(token.trim().as_bytes().ct_eq(expected.as_bytes()))
            });
        if matches {
            request.headers_mut().remove(AUTHORIZATION);
        }
        matches
    }

    fn is_own(&self, host: &str) -> bool {
        is_loopback(host)
            || self.external_host.as_ref().is_some_and(|own| host.eq_ignore_ascii_case(own))
    }

    fn is_own_origin(&self, origin: &str) -> bool {
        Url::parse(origin).is_ok_and(|url| url.host_str().is_some_and(|host| self.is_own(host)))
    }
}
