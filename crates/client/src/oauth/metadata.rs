//! From a server's URL to the authorization server that guards it.

use http::Request;
use http::header::{ACCEPT, CONTENT_TYPE, LOCATION};
use staple_protocol::Json;
use staple_timeline::excerpt;
use url::Url;

use super::authorizer::{Authorizer, Result, refused};
use super::discovery::{
    is_same_origin, is_secure, issuer_metadata_urls, legacy_issuer_url, resource_metadata_urls,
    texts, web_url, with_path,
};
use crate::challenge::Challenge;

const MAX_REDIRECTS: usize = 3;

pub struct Resource {
    /// The resource's URL as the server spells it. A token must be asked for in that spelling.
    pub name: String,
    pub scopes: Vec<String>,
}

pub struct Issuer {
    pub name: String,
    pub authorization_endpoint: Url,
    pub token_endpoint: Url,
    pub registration_endpoint: Option<Url>,
    pub revocation_endpoint: Option<Url>,
    pub scopes: Vec<String>,
    pub authentication_methods: Vec<String>,
    pub reads_client_metadata: bool,
    pub sends_iss: bool,
}

impl Authorizer {
    /// Asks for something without credentials, to see what the server answers with.
    pub(super) async fn request_challenge(&self) -> Result<Challenge> {
        let request = Request::post(self.server.as_str())
            .header(ACCEPT, "application/json, text/event-stream")
            .header(CONTENT_TYPE, "application/json");
        let list = staple_protocol::request(r#""staple-sign-in""#, "tools/list", None);
        Ok(Challenge::of(&self.fetch(request, list).await?.head.headers).unwrap_or_default())
    }

    pub(super) async fn discover(&self, challenge: &Challenge) -> Result<(Resource, Issuer)> {
        let pointer = challenge.resource_metadata.as_deref().and_then(web_url);
        let candidates = pointer.into_iter().chain(resource_metadata_urls(&self.server)).collect();
        let Some(text) = self.first_document(candidates).await? else {
            let resource = Resource { name: self.server.to_string(), scopes: Vec::new() };
            return Ok((resource, self.own_issuer(challenge).await?));
        };
        let metadata = Json::parse(text.as_bytes()).unwrap_or(Json::EMPTY_OBJECT);
        let name = metadata.get("resource").and_then(Json::as_str).unwrap_or_default();
        let covers_agent_url = self.agent_url.as_ref().is_some_and(|url| covers(&name, url));
        if !covers(&name, &self.server) && !covers_agent_url {
            return Err(refused(format!(
                "The server's metadata is for the resource \"{}\", and not for {}. A token for it \
                 could be meant for someone else.",
                excerpt(&name, 200),
                self.server,
            )));
        }
        let issuer = texts(metadata.get("authorization_servers")).into_iter().next();
        let issuer = issuer
            .ok_or_else(|| refused("The server's metadata names no authorization server."))?;
        let resource =
            Resource { name: name.into(), scopes: texts(metadata.get("scopes_supported")) };
        Ok((resource, self.issuer(&issuer).await?))
    }

    async fn issuer(&self, name: &str) -> Result<Issuer> {
        let url = secure("authorization server", name)?;
        let shown = excerpt(name, 200);
        let text = self.first_document(issuer_metadata_urls(&url)).await?;
        let text = text
            .ok_or_else(|| refused(format!("The authorization server {shown} has no metadata.")))?;
        let issuer = Issuer::read(&text)?;
        // Servers built on a URL type put a slash on a bare origin in one place and not the other.
        let is_same_bare_origin =
            url.path() == "/" && issuer.name.trim_end_matches('/') == name.trim_end_matches('/');
        if issuer.name != name && !is_same_bare_origin {
            let claimed = excerpt(&issuer.name, 200);
            return Err(refused(format!(
                "The metadata of {shown} is that of another issuer, \"{claimed}\"."
            )));
        }
        Ok(issuer)
    }

    /// Under 2025-03-26 a server was its own authorization server, at fixed paths by default.
    async fn own_issuer(&self, challenge: &Challenge) -> Result<Issuer> {
        if let Some(text) = self.first_document(vec![legacy_issuer_url(&self.server)]).await? {
            return Issuer::read(&text);
        }
        if challenge.resource_metadata.is_some() {
            return Err(refused(
                "The resource metadata that the server points at could not be read.",
            ));
        }
        let at = |path| with_path(&self.server, path);
        Ok(Issuer {
            name: self.server.origin().ascii_serialization(),
            authorization_endpoint: secure("authorization_endpoint", at("/authorize").as_str())?,
            token_endpoint: at("/token"),
            registration_endpoint: Some(at("/register")),
            revocation_endpoint: None,
            scopes: Vec::new(),
            authentication_methods: Vec::new(),
            reads_client_metadata: false,
            sends_iss: false,
        })
    }

    async fn first_document(&self, candidates: Vec<Url>) -> Result<Option<String>> {
        let mut tried = Vec::new();
        for mut url in candidates {
            for _ in 0..=MAX_REDIRECTS {
                if tried.contains(&url) {
                    break;
                }
                let fetched = self.fetch(Request::get(url.as_str()), String::new()).await?;
                if fetched.document().is_some() {
                    return Ok(Some(fetched.text));
                }
                tried.push(url.clone());
                let location = fetched.head.headers.get(LOCATION);
                url = location.and_then(|to| url.join(to.to_str().ok()?).ok()).unwrap_or(url);
            }
        }
        Ok(None)
    }
}

impl Issuer {
    fn read(text: &str) -> Result<Self> {
        let metadata = Json::parse(text.as_bytes()).unwrap_or(Json::EMPTY_OBJECT);
        let optional =
            |key| metadata.get(key).and_then(Json::as_str).map(|url| secure(key, &url)).transpose();
        let required = |key| {
            optional(key)?.ok_or_else(|| {
                refused(format!("The authorization server's metadata has no {key}."))
            })
        };
        let says = |key| metadata.get(key).is_some_and(Json::is_true);
        let challenge_methods = texts(metadata.get("code_challenge_methods_supported"));
        if !challenge_methods.iter().any(|name| name == "S256") {
            return Err(refused(
                "The authorization server does not list S256 in code_challenge_methods_supported, \
                 and MCP forbids signing in without PKCE.",
            ));
        }
        Ok(Self {
            name: metadata.get("issuer").and_then(Json::as_str).unwrap_or_default().into(),
            authorization_endpoint: required("authorization_endpoint")?,
            token_endpoint: required("token_endpoint")?,
            registration_endpoint: optional("registration_endpoint")?,
            revocation_endpoint: optional("revocation_endpoint").unwrap_or_default(),
            scopes: texts(metadata.get("scopes_supported")),
            authentication_methods: texts(metadata.get("token_endpoint_auth_methods_supported")),
            reads_client_metadata: says("client_id_metadata_document_supported"),
            sends_iss: says("authorization_response_iss_parameter_supported"),
        })
    }
}

fn secure(what: &str, text: &str) -> Result<Url> {
    web_url(text).filter(is_secure).ok_or_else(|| {
        let shown = excerpt(text, 200);
        refused(format!("The {what} \"{shown}\" is neither an https URL nor one on this machine."))
    })
}

/// Whether a resource is this URL, or a path above it on the same origin.
fn covers(resource: &str, url: &Url) -> bool {
    web_url(resource).is_some_and(|resource| {
        let rest = url.path().strip_prefix(resource.path().trim_end_matches('/'));
        is_same_origin(&resource, url)
            && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    })
}
