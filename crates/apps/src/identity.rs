//! Who an app is: by its registration, or by the metadata document that its id is the URL of.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use staple_edge::{Body, is_loopback, read_up_to};
use staple_store::random;
use staple_timeline::{Fault, excerpt};
use url::{Position, Url};

use crate::grants::{App, Apps};
use crate::responses::Refusal;

const MAX_DOCUMENT_BYTES: usize = 64 << 10;
const FETCH_TIME: Duration = Duration::from_secs(5);
const MAX_NAME_CHARS: usize = 60;
const MAX_REDIRECT_URIS: usize = 20;
const MAX_URI_BYTES: usize = 2_000;

/// Schemes in which a browser would run or read something, instead of leaving for an app.
const UNSAFE_SCHEMES: [&str; 9] =
    ["about", "blob", "data", "file", "filesystem", "ftp", "javascript", "vbscript", "view-source"];

/// An app's metadata, as far as Staple reads it.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Registration {
    client_name: Option<String>,
    redirect_uris: Vec<String>,
    token_endpoint_auth_method: Option<String>,
    /// Only a document has it.
    #[serde(skip_serializing)]
    client_id: Option<String>,
}

impl Registration {
    fn check(&self) -> Result<(), Refusal> {
        if !(1..=MAX_REDIRECT_URIS).contains(&self.redirect_uris.len())
            || !self.redirect_uris.iter().all(|uri| is_safe(uri))
        {
            let why = "A redirect URI is https, http on loopback, or an app's own scheme, and \
                       has no fragment. Give at least one.";
            return Err(Refusal::new("invalid_redirect_uri", why));
        }
        Ok(())
    }

    /// One line, with nothing in it that could hide or reorder the page around it.
    fn name(&self) -> String {
        let is_hidden = |character: char| {
            character.is_control()
                || matches!(character, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        };
        let name = self.client_name.as_deref().unwrap_or_default().replace(is_hidden, " ");
        excerpt(
            Some(name.trim()).filter(|name| !name.is_empty()).unwrap_or("An app with no name"),
            MAX_NAME_CHARS,
        )
    }

    /// The registered URI that `given` is, exactly, or but for the port if it is on loopback.
    pub fn redirect_uri(&self, given: Option<&str>) -> Option<String> {
        let without_port = |uri: &str| {
            let url =
                Url::parse(uri).ok().filter(|url| url.as_str() == uri && is_on_loopback(url))?;
            Some([&url[..Position::AfterHost], &url[Position::BeforePath..]].concat())
        };
        let matches = |known: &String, given: &str| {
            known == given
                || without_port(given).is_some_and(|bare| Some(bare) == without_port(known))
        };
        match (given, &self.redirect_uris[..]) {
            (Some(given), known) => {
                known.iter().any(|known| matches(known, given)).then(|| given.into())
            }
            (None, [only]) => Some(only.clone()),
            (None, _) => None,
        }
    }
}

pub async fn register_app(apps: &Apps, mut registration: Registration) -> Result<Value, Refusal> {
    registration.check()?;
    registration.client_name = Some(registration.name());
    // RFC 7591's default is a secret, but MCP clients that name no method send none.
    let method = registration.token_endpoint_auth_method.get_or_insert("none".into());
    let secret = match method.as_str() {
        "none" => None,
        "client_secret_basic" | "client_secret_post" => Some(random::token()),
        _ => {
            let why =
                "token_endpoint_auth_method is none, client_secret_basic or client_secret_post.";
            return Err(Refusal::new("invalid_client_metadata", why));
        }
    };
    let mut answer = json!(registration);
    answer["client_id"] =
        apps.store.register_app(&answer.to_string(), secret.as_deref()).await?.into();
    answer["grant_types"] = json!(["authorization_code", "refresh_token"]);
    answer["response_types"] = json!(["code"]);
    if let Some(secret) = secret {
        answer["client_secret"] = secret.into();
        answer["client_secret_expires_at"] = 0.into();
    }
    Ok(answer)
}

pub async fn identify_app(apps: &Apps, client_id: &str) -> Result<(App, Registration), Refusal> {
    let has_metadata_document = is_document(client_id);
    let registration = if has_metadata_document {
        let unusable = |why| {
            Refusal::new(
                "invalid_client",
                format!("The app's metadata document cannot be used: {why}"),
            )
        };
        let read = tokio::time::timeout(FETCH_TIME, read_document(apps, client_id)).await;
        read.unwrap_or_else(|_| Err("it did not come in time.".into())).map_err(unusable)?
    } else {
        let known =
            apps.store.app(client_id).await?.and_then(|text| serde_json::from_str(&text).ok());
        known.ok_or_else(|| {
            Refusal::new(
                "invalid_client",
                "The app is not registered here. Have it connect afresh.",
            )
        })?
    };
    Ok((
        App { name: registration.name(), client_id: client_id.into(), has_metadata_document },
        registration,
    ))
}

async fn read_document(apps: &Apps, client_id: &str) -> Result<Registration, String> {
    let is_plain = |url: &Url| {
        url.path() != "/"
            && url.username().is_empty()
            && url.password().is_none()
            && url.fragment().is_none()
    };
    let url = Url::parse(client_id)
        .ok()
        .filter(is_plain)
        .ok_or("its URL has no path, or has more than one.")?;
    let mut request = http::Request::new(Body::default());
    request
        .headers_mut()
        .insert(http::header::ACCEPT, http::HeaderValue::from_static("application/json"));
    let response = match &apps.catalog.cluster.deployment.confinement {
        Some(confinement) => confinement.fetch(request, &url, FETCH_TIME).await,
        None => staple_edge::fetch_anywhere(request, &url, FETCH_TIME).await,
    };
    if let Some(Fault { message, .. }) = response.extensions().get() {
        return Err(message.clone());
    }
    if response.status() != http::StatusCode::OK {
        return Err(format!("it drew HTTP {}.", response.status().as_u16()));
    }
    let body = read_up_to(response.into_body(), MAX_DOCUMENT_BYTES)
        .await
        .ok_or("it broke off, or is larger than 64 KiB.")?;
    let document: Registration =
        serde_json::from_slice(&body).map_err(|_| "it is not a client's metadata in JSON.")?;
    if document.client_id.as_deref() != Some(client_id) {
        return Err("its client_id is not its own URL.".into());
    }
    document.check().map_err(|refusal| refusal.error_description)?;
    Ok(document)
}

pub fn is_document(client_id: &str) -> bool {
    client_id.starts_with("https://")
}

fn is_safe(uri: &str) -> bool {
    let is_sound = |url: Url| match url.scheme() {
        _ if url.fragment().is_some() || !url.username().is_empty() || url.password().is_some() => {
            false
        }
        "http" => is_on_loopback(&url),
        scheme => !UNSAFE_SCHEMES.contains(&scheme),
    };
    uri.len() <= MAX_URI_BYTES
        && !uri.contains(|character: char| character.is_control() || character == ' ')
        && Url::parse(uri).is_ok_and(is_sound)
}

fn is_on_loopback(url: &Url) -> bool {
    url.scheme() == "http" && url.host_str().is_some_and(is_loopback)
}
