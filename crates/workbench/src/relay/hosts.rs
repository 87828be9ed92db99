//! Where a request goes, by its `Host`: to the pages, to a tunnel, or to an endpoint for apps.

use std::net::IpAddr;
use std::time::Instant;

use axum::Router;
use axum::response::{IntoResponse, Redirect};
use http::header::{FORWARDED, HOST};
use http::{HeaderMap, HeaderName, HeaderValue, Method};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use staple_edge::{Caller, Request, Response, host_name};
use tower_service::Service;

use super::hop::{HOST_HEADER, NOT_HELD_HEADER};
use super::sites::Site;
use super::{Relay, SIGN_IN_LABEL};
use crate::api::Visitor;
use crate::peers::{NODE_HEADER, USER_HEADER};
use crate::{ErrorKind, Node, Result, bodies};

const FORWARDED_FOR: HeaderName = HeaderName::from_static("x-forwarded-for");

#[derive(Clone)]
pub struct Door {
    pub node: Node,
    pub pages: Router,
}

impl Door {
    pub async fn answer_outsider(&self, mut request: Request, from: IpAddr) -> Response {
        let Some(relay) = self.node.relay() else { return Response::default() };
        let visitor = relay.visitor(request.headers_mut(), from);
        let Some(label) = relay.label_in(request.headers()) else {
            request.extensions_mut().insert(Visitor(visitor));
            return self.to_pages(request).await;
        };
        let (began, call) =
            (Instant::now(), (request.method() != Method::GET).then(|| relay.calls.token()));
        let mut response = answered(relay.at_label(&self.node, &label, request).await);
        response.headers_mut().remove(NOT_HELD_HEADER);
        relay.metrics.count_agent(response.status(), began.elapsed());
        response.map(|body| bodies::holding(body, call))
    }

    pub async fn answer_node(&self, mut request: Request) -> Response {
        let Some(relay) =
            self.node.relay().filter(|_| self.node.is_called_by_peer(request.headers()))
        else {
            return answered(Err(
                ErrorKind::Unauthorized.because("This port is for the relay's own nodes.")
            ));
        };
        let Some(host) = request.headers_mut().remove(HOST_HEADER) else {
            return self.to_pages(request).await;
        };
        request.headers_mut().remove(NODE_HEADER);
        request.headers_mut().insert(HOST, host);
        *request.uri_mut() =
            request.uri().path_and_query().cloned().map(Into::into).unwrap_or_default();
        let label = relay.label_in(request.headers()).unwrap_or_default();
        let call = (request.method() != Method::GET).then(|| relay.calls.token());
        let response = relay.at_label(&self.node.clone().forwarded_if(true), &label, request).await;
        answered(response).map(|body| bodies::holding(body, call))
    }

    async fn to_pages(&self, request: Request) -> Response {
        let Ok(response) = self.pages.clone().call(request).await;
        response.map(bodies::boxed)
    }
}

fn answered(response: Result<Response>) -> Response {
    response.unwrap_or_else(|error| error.into_response().map(bodies::boxed))
}

impl Relay {
    /// Gives the client's address, and leaves that as all that the headers say of forwarding.
    fn visitor(&self, headers: &mut HeaderMap, from: IpAddr) -> IpAddr {
        let last = headers.get_all(FORWARDED_FOR).iter().next_back().filter(|_| self.trust_proxy);
        let told =
            last.and_then(|list| list.to_str().ok()?.rsplit(',').next()?.trim().parse().ok());
        let visitor = told.unwrap_or(from).to_canonical();
        let is_claim = |name: &&HeaderName| {
            let name = name.as_str();
            name.starts_with("x-forwarded-")
                || [FORWARDED.as_str(), "x-real-ip", NODE_HEADER, USER_HEADER, HOST_HEADER]
                    .contains(&name)
        };
        for name in headers.keys().filter(is_claim).cloned().collect::<Vec<_>>() {
            headers.remove(name);
        }
        headers.extend(
            HeaderValue::try_from(visitor.to_string()).map(|address| (FORWARDED_FOR, address)),
        );
        visitor
    }

    fn label_in(&self, headers: &HeaderMap) -> Option<String> {
        let (label, rest) = host_name(headers.get(HOST)?.to_str().ok()?).split_once('.')?;
        self.is_own_host(rest).then(|| label.to_ascii_lowercase())
    }

    async fn at_label(&self, node: &Node, label: &str, request: Request) -> Result<Response> {
        if label == SIGN_IN_LABEL {
            return Ok(self.at_callback(&request));
        }
        let missing = || ErrorKind::NotFound.because("There is no tunnel at this address.");
        let site = self.sites.at(node, label).await?.ok_or_else(missing)?;
        let held =
            self.tunnels.lock().get(&site.instance).filter(|tunnel| tunnel.label == label).cloned();
        match held {
            Some(tunnel) => tunnel.call(node, &site.instance, request).await,
            None => {
                let node = node.as_user(&site.user);
                match site.is_endpoint {
                    true => Box::pin(self.at_endpoint(&node, &site, request)).await,
                    false => Box::pin(self.elsewhere(&node, &site, label, request)).await,
                }
            }
        }
    }

    async fn elsewhere(
        &self,
        node: &Node,
        site: &Site,
        label: &str,
        request: Request,
    ) -> Result<Response> {
        if let Some(holder) = site.holder.as_ref().filter(|_| !node.is_forwarded) {
            if let Some(hop) = self.hops.to(holder).await {
                let response = hop.send(request).await;
                response
                    .headers()
                    .get(NOT_HELD_HEADER)
                    .inspect(|_| self.sites.doubt(label, holder));
                return Ok(response);
            }
            self.sites.doubt(label, holder);
        }
        self.limits.admit_agent(&site.instance)?;
        let mut response =
            self.offline.edge(node, site, label).await?.call(request, Caller::default()).await;
        response.headers_mut().insert(NOT_HELD_HEADER, HeaderValue::from_static("1"));
        Ok(response)
    }

    async fn at_endpoint(&self, node: &Node, site: &Site, request: Request) -> Result<Response> {
        if let Some(home) = node.home_of(&site.instance).await?
            && let Some(hop) = self.hops.to(&home.peer).await
        {
            return Ok(hop.send(request).await);
        }
        self.limits.admit_agent(&site.instance)?;
        Ok(node.at_endpoint(&site.instance, request).await)
    }

    /// The query goes on in the fragment, which reaches the page and no server's log.
    fn at_callback(&self, request: &Request) -> Response {
        let query = request.uri().query().filter(|_| request.uri().path() == "/callback");
        let query = utf8_percent_encode(query.unwrap_or_default(), NON_ALPHANUMERIC);
        let page = format!("{}/ui/signed-in#redirect={query}", self.origin());
        Redirect::to(&page).into_response().map(bodies::boxed)
    }
}
