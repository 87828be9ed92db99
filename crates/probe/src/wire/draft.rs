//! A request that has not been sent yet, and can still be made wrong on purpose.

use std::time::Duration;

use http::header::{ACCEPT, AsHeaderName, CONTENT_TYPE, IntoHeaderName, USER_AGENT};
use http::{HeaderMap, HeaderValue, Method, Request, Uri};
use staple_client::header_map;

use crate::visit::Visit;

const OWN_USER_AGENT: &str = concat!("staple-probe/", env!("CARGO_PKG_VERSION"));

#[derive(Clone)]
pub struct Draft {
    /// How a finding's sentence begins, if it is about this request.
    pub label: String,
    pub request: Request<String>,
    pub patience: Duration,
    /// A server may well fail to answer it, and whoever sent it will judge that.
    pub provokes: bool,
}

impl Draft {
    /// A request to the MCP endpoint, with the probe's credentials and no body.
    pub fn bare(visit: &Visit, method: Method, label: impl Into<String>) -> Self {
        let mut request = Request::new(String::new());
        (*request.method_mut(), *request.uri_mut()) = (method, visit.state.lock().uri.clone());
        Self { label: label.into(), request, patience: visit.probe.patience, provokes: false }
            .header(USER_AGENT, OWN_USER_AGENT)
            .header(ACCEPT, "application/json, text/event-stream")
            .headers(&header_map(visit.probe.credentials.headers.iter().cloned()))
    }

    pub fn post(visit: &Visit, label: impl Into<String>, body: impl Into<String>) -> Self {
        let mut draft = Self::bare(visit, Method::POST, label);
        *draft.request.body_mut() = body.into();
        draft.header(CONTENT_TYPE, "application/json")
    }

    pub fn stream(visit: &Visit, label: impl Into<String>) -> Self {
        Self::bare(visit, Method::GET, label).header(ACCEPT, "text/event-stream")
    }

    pub fn header(mut self, name: impl IntoHeaderName, value: &str) -> Self {
        if let Ok(value) = HeaderValue::from_str(value) {
            self.request.headers_mut().insert(name, value);
        }
        self
    }

    pub fn headers(mut self, headers: &HeaderMap) -> Self {
        self.request.headers_mut().extend(headers.clone());
        self
    }

    pub fn without(mut self, name: impl AsHeaderName) -> Self {
        self.request.headers_mut().remove(name);
        self
    }

    /// Takes off the probe's credentials.
    pub fn anonymous(self, visit: &Visit) -> Self {
        let (credentials, uri) = (&visit.probe.credentials, self.request.uri());
        let fields = uri.query().into_iter().flat_map(|query| query.split('&'));
        let plain: Vec<_> =
            fields.filter(|field| credentials.query.iter().all(|own| own != field)).collect();
        let mark = if plain.is_empty() { "" } else { "?" };
        let uri = format!("{}{mark}{}", uri.path(), plain.join("&")).parse().unwrap_or_default();
        credentials.headers.iter().fold(self.to(uri), |draft, (name, _)| draft.without(name))
    }

    pub fn to(mut self, uri: Uri) -> Self {
        *self.request.uri_mut() = uri;
        self
    }

    pub fn labelled(self, label: impl Into<String>) -> Self {
        Self { label: label.into(), ..self }
    }

    pub fn within(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    pub fn provoking(self) -> Self {
        Self { provokes: true, ..self }
    }
}
