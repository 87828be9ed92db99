//! A relay's API, as a developer's machine calls it.

use std::net::Ipv4Addr;
use std::time::Duration;

use reqwest::{Client, Method, RequestBuilder, Response, redirect};
use secrecy::{ExposeSecret, SecretString};
use serde::Serialize;
use serde::de::DeserializeOwned;
use staple_accounts::Me;
use staple_catalog::{Mcp, McpList, ServerKind};
use staple_edge::{is_local_name, root_cause};
use staple_error::{Error, ErrorBody, ErrorKind, Result};
use staple_tunnel::{DialError, Handshake};
use url::Url;

use crate::address::parse_relay_url;

const CONNECT_TIME: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct Remote {
    pub(crate) url: Url,
    pub(crate) token: SecretString,
    pub(crate) client: Client,
}

impl Remote {
    /// A relay for which there is no token yet. `what` names the URL in an error.
    pub fn at(url: &str, what: &str) -> Result<Self> {
        let url = parse_relay_url(url, what)?;
        rustls::crypto::CryptoProvider::clone(&staple_edge::crypto()).install_default().ok();
        // A redirect could take the token somewhere else.
        let mut builder = Client::builder()
            .redirect(redirect::Policy::none())
            .connect_timeout(CONNECT_TIME)
            .http1_only();
        if let Some(name) =
            url.host_str().filter(|name| *name != "localhost" && is_local_name(name))
        {
            builder = builder.resolve(name, (Ipv4Addr::LOCALHOST, 0).into());
        }
        if url.scheme() == "http" {
            builder = builder.no_proxy().tls_certs_only([]);
        }
        let client =
            builder.build().map_err(|cause| ErrorKind::Unreachable.because(root_cause(&cause)))?;
        Ok(Self { url, token: "".into(), client })
    }

    pub fn origin(&self) -> &str {
        self.url.as_str().trim_end_matches('/')
    }

    /// A token that the relay no longer knows needs no revoking.
    pub(crate) async fn revoke_own_token(&self) {
        let revoke = async {
            match self.get::<Me>("me").await?.token_id {
                Some(id) => {
                    self.send(self.request(Method::DELETE, &format!("tokens/{id}"))).await.map(drop)
                }
                None => Ok(()),
            }
        };
        if let Err(error) = revoke.await
            && error.code != ErrorKind::Unauthorized
        {
            tracing::warn!("{error} The token that was stored is forgotten here, but not revoked.");
        }
    }

    pub async fn tunnels(&self) -> Result<Vec<Mcp>> {
        let mut mcps = self.get::<McpList>("mcps").await?.mcps;
        mcps.retain(|mcp| matches!(mcp.server.kind, ServerKind::Tunnel));
        Ok(mcps)
    }

    pub async fn relabel(&self, slug: &str, is_public: bool) -> Result<Mcp> {
        self.post(
            &format!(
                "mcps/{}/tunnel/{}",
                segment(slug),
                if is_public { "rotate" } else { "revoke" }
            ),
            &(),
        )
        .await
    }

    /// The outer error is the network's or a proxy's, and so may pass. The inner is the relay's.
    pub async fn dial(&self) -> Result<Result<Handshake>> {
        match staple_tunnel::dial(self.request(Method::GET, "tunnel")).await {
            Ok(handshake) => Ok(Ok(handshake)),
            Err(DialError::Failed(cause)) => Err(self.unreachable(&cause)),
            Err(DialError::Refused(response)) => self.refusal(*response).await.map(Err),
        }
    }

    pub async fn get<T: DeserializeOwned>(&self, route: &str) -> Result<T> {
        self.read(self.request(Method::GET, route)).await
    }

    pub async fn post<T: DeserializeOwned>(&self, route: &str, body: &impl Serialize) -> Result<T> {
        self.read(with_json(self.request(Method::POST, route), body)).await
    }

    pub fn request(&self, method: Method, route: &str) -> RequestBuilder {
        self.client
            .request(method, format!("{}/api/v1/{route}", self.origin()))
            .bearer_auth(self.token.expose_secret())
    }

    pub async fn read<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T> {
        let body =
            self.send(request).await?.bytes().await.map_err(|cause| self.unreachable(&cause))?;
        serde_json::from_slice(&body).map_err(|cause| self.unreachable(&cause))
    }

    pub async fn send(&self, request: RequestBuilder) -> Result<Response> {
        let response = request.send().await.map_err(|cause| self.unreachable(&cause))?;
        if response.status().is_success() {
            Ok(response)
        } else {
            Err(self.refusal(response).await?)
        }
    }

    /// The relay's own error, unless it is something else that has answered.
    async fn refusal(&self, response: Response) -> Result<Error> {
        let status = response.status();
        let body = response.bytes().await.unwrap_or_default();
        let why =
            || format!("{} answered HTTP {status}, and not as a Staple relay does.", self.origin());
        let ErrorBody { error } =
            serde_json::from_slice(&body).map_err(|_| ErrorKind::Unreachable.because(why()))?;
        let advice = format!(
            "{} refused the token. Run `staple login` again, or correct STAPLE_RELAY_TOKEN.",
            self.origin()
        );
        let is_about_token =
            error.code == ErrorKind::Unauthorized && !self.token.expose_secret().is_empty();
        Ok(if is_about_token { error.code.because(advice) } else { error })
    }

    pub fn unreachable(&self, cause: &(dyn std::error::Error + 'static)) -> Error {
        let cause = root_cause(cause);
        ErrorKind::Unreachable.because(format!(
            "Staple could not reach the relay at {}: {}.",
            self.origin(),
            cause.trim_end_matches('.')
        ))
    }
}

pub fn with_json(request: RequestBuilder, body: &impl Serialize) -> RequestBuilder {
    request
        .header(http::header::CONTENT_TYPE, "application/json")
        .body(serde_json::to_vec(body).unwrap_or_default())
}

/// Something that the user typed, as one segment of a path.
pub fn segment(text: &str) -> String {
    percent_encoding::utf8_percent_encode(text.trim(), percent_encoding::NON_ALPHANUMERIC)
        .to_string()
}
