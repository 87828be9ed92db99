//! Talking to a model's provider over HTTP. What the two APIs share is here.

mod anthropic;
mod errors;
mod openai;
mod results;

use std::sync::Once;
use std::time::Duration;

use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, USER_AGENT};
use reqwest::{Client, Method, Response, redirect};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use staple_protocol::lines::Capped;
use staple_protocol::redact::{REDACTED, Redactor};
use staple_protocol::sse::SseParser;
use staple_protocol::{Json, MAX_SAFE_INTEGER};
use url::{Host, Url};
use utoipa::ToSchema;

use crate::message::Carried;
use crate::{Finish, Message, Offered, Settings, Transcript};
pub use errors::ProviderError;

const CONNECT_TIME: Duration = Duration::from_secs(10);
/// A local model can take minutes to load, and then to read a long prompt.
const SILENCE_TIME: Duration = Duration::from_secs(600);
const LIST_TIME: Duration = Duration::from_secs(15);
/// How much of one answer is kept to be shown, and how much is read at all.
const MAX_KEPT_BYTES: usize = 8 << 20;
const MAX_READ_BYTES: usize = 128 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = ProviderApi)]
pub enum Api {
    /// Chat Completions, as OpenAI and many others serve it.
    #[default]
    Openai,
    /// Anthropic's Messages.
    Anthropic,
}

pub struct Provider {
    api: Api,
    base_url: Url,
    key: Option<SecretString>,
    client: Client,
}

/// One request to a provider and its answer, as they went over the wire, without the key.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[schema(as = ModelExchange)]
pub struct Exchange {
    pub url: String,
    pub request_headers: Vec<(String, String)>,
    pub request: String,
    #[schema(required)]
    pub status: Option<u16>,
    pub response: String,
    /// Only the start of the response is here.
    pub cut: bool,
}

/// What a model is asked.
pub(crate) struct Ask<'a> {
    pub settings: &'a Settings,
    pub history: &'a [Message],
    pub tools: &'a [Offered],
    /// It is to answer, and call nothing more.
    pub is_last: bool,
    pub sends_images: bool,
}

/// Where its answer goes as it comes.
pub(crate) struct Reading<'a> {
    pub transcript: &'a Transcript,
    /// Called whenever the message has gained a tool call.
    pub name: &'a (dyn Fn(&mut Message) + Sync),
}

/// Puts one API's events together into a message.
trait Assembler: Send {
    /// The error is the JSON text of one that the provider sent in mid-stream.
    fn take(&mut self, event: Json<'_>, message: &mut Message) -> Result<(), String>;

    /// `None` if the stream ended before the message did.
    fn finish(&mut self, said_done: bool, message: &mut Message) -> Option<Finish>;
}

impl Api {
    /// The message in a whole stream, without a connection or a transcript. It is for fuzzing.
    pub fn read_stream(self, stream: &[u8]) -> Message {
        let (mut assembler, mut message) =
            (self.assembler(), Message { carried: Some(Carried::default()), ..Message::default() });
        SseParser::new(MAX_KEPT_BYTES).push(stream, |event| {
            Json::parse(&event.data.bytes).map(|event| assembler.take(event, &mut message));
        });
        assembler.finish(true, &mut message);
        message
    }

    fn assembler(self) -> Box<dyn Assembler> {
        match self {
            Self::Openai => Box::new(openai::Stream::default()),
            Self::Anthropic => Box::new(anthropic::Stream::default()),
        }
    }
}

impl Provider {
    pub fn new(api: Api, base_url: Url, key: Option<SecretString>) -> Result<Self, ProviderError> {
        static CRYPTO: Once = Once::new();
        #[expect(
            deprecated,
            reason = "ring has no post-quantum key exchange, but builds without cmake"
        )]
        CRYPTO.call_once(|| drop(rustls::crypto::ring::default_provider().install_default()));
        // A redirect could take the key somewhere else.
        let mut builder =
            Client::builder().redirect(redirect::Policy::none()).connect_timeout(CONNECT_TIME);
        let is_local = match base_url.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        };
        if is_local {
            builder = builder.no_proxy();
        }
        if base_url.scheme() == "http" {
            // Reading the system's roots takes time, and fails where there are none.
            builder = builder.tls_certs_only([]);
        }
        let client = builder.read_timeout(SILENCE_TIME).build();
        Ok(Self {
            api,
            client: client.map_err(|cause| errors::unreachable(&base_url, &cause))?,
            base_url,
            key,
        })
    }

    /// The ids of its models, which also shows that it can be reached and takes the key.
    pub async fn models(&self) -> Result<Vec<String>, ProviderError> {
        let mut url = self.url("models");
        if self.api == Api::Anthropic {
            url.set_query(Some("limit=1000"));
        }
        let request = self.request(Method::GET, url, &mut Exchange::default()).timeout(LIST_TIME);
        let mut response =
            request.send().await.map_err(|cause| errors::unreachable(&self.base_url, &cause))?;
        let body = self.whole(&mut response).await;
        if !response.status().is_success() {
            return Err(errors::refusal(&response, &body, self.key.is_some()));
        }
        let listed = Json::parse(body.as_bytes()).and_then(|list| list.get("data"));
        let listed = listed.ok_or_else(|| errors::not_an_api(&self.base_url))?.elements();
        // Gemini lists its models under a prefix that it does not need.
        let id = |model: &Json<'_>| {
            Some(model.get("id")?.as_str()?.trim_start_matches("models/").to_owned())
        };
        let mut ids: Vec<_> = listed.iter().filter_map(id).collect();
        ids.sort();
        Ok(ids)
    }

    pub(crate) async fn stream(
        &self,
        ask: &Ask<'_>,
        reading: Reading<'_>,
        exchange: &mut Exchange,
    ) -> Result<Finish, ProviderError> {
        let origin = self.base_url.origin().ascii_serialization();
        let (path, body) = match self.api {
            Api::Openai => ("chat/completions", openai::request(ask, &origin)),
            Api::Anthropic => ("messages", anthropic::request(ask, &origin)),
        };
        let mut assembler = self.api.assembler();
        exchange.request = with_settings(body, ask.settings);
        let request =
            self.request(Method::POST, self.url(path), exchange).body(exchange.request.clone());
        let mut response =
            request.send().await.map_err(|cause| errors::unreachable(&self.base_url, &cause))?;
        exchange.status = Some(response.status().as_u16());
        if !response.status().is_success() {
            exchange.response = self.whole(&mut response).await;
            return Err(errors::refusal(&response, &exchange.response, self.key.is_some()));
        }

        let (mut failure, mut said_done, mut events) = (None, false, 0);
        let mut take = |data: &[u8]| {
            said_done |= data.trim_ascii() == b"[DONE]";
            let Some(event) =
                Json::parse(data).filter(|event| event.is_object() && failure.is_none())
            else {
                return said_done || failure.is_some();
            };
            events += 1;
            reading.transcript.extend(|message| {
                let calls = message.tool_calls.len();
                message.carried.get_or_insert_with(|| Carried {
                    origin: origin.clone(),
                    ..Carried::default()
                });
                failure = assembler.take(event, message).err();
                let has_new_call = message.tool_calls.len() > calls;
                has_new_call.then(|| (reading.name)(message)).is_some()
            });
            failure.is_some()
                || event.get("type").is_some_and(|kind| kind.text() == "\"message_stop\"")
        };
        let mut kept = Kept { provider: self, bytes: Capped::default(), exchange };
        let (mut parser, mut read, mut is_over) = (SseParser::new(MAX_KEPT_BYTES), 0, false);
        while !is_over
            && read < MAX_READ_BYTES
            && let Ok(Some(chunk)) = response.chunk().await
        {
            read += chunk.len();
            kept.bytes.extend(&chunk, MAX_KEPT_BYTES);
            parser.push(&chunk, |event| is_over |= take(&event.data.bytes));
        }
        // A last event may lack its blank line, and some providers answer without streaming at all.
        if let Some(event) = parser.finish() {
            take(&event.data.bytes);
        }
        take(&kept.bytes.bytes);

        let mut finish = None;
        reading.transcript.edit(|message| {
            finish = assembler.finish(said_done, message);
            message.carried.take_if(|carried| {
                carried.members.is_empty()
                    && carried.layout.is_empty()
                    && message.tool_calls.is_empty()
            });
        });
        match (failure, finish) {
            (Some(error), _) => Err(errors::in_stream(&self.redacted(error.as_bytes()))),
            (None, Some(finish)) if events > 0 => Ok(finish),
            _ if events == 0 && kept.bytes.bytes.trim_ascii_start().starts_with(b"<") => {
                Err(errors::not_an_api(&self.base_url))
            }
            _ => Err(ProviderError::Cut),
        }
    }

    fn url(&self, path: &str) -> Url {
        let (mut url, base) = (self.base_url.clone(), self.base_url.path().trim_end_matches('/'));
        // Anthropic's own SDKs are given the origin alone.
        url.set_path(&format!("{}/{path}", if base.is_empty() { "/v1" } else { base }));
        url
    }

    fn request(
        &self,
        method: Method,
        url: Url,
        exchange: &mut Exchange,
    ) -> reqwest::RequestBuilder {
        let mut headers = vec![
            (USER_AGENT.as_str(), concat!("staple/", env!("CARGO_PKG_VERSION")).to_owned()),
            (ACCEPT.as_str(), "application/json, text/event-stream".into()),
        ];
        headers.extend(
            (method == Method::POST).then(|| (CONTENT_TYPE.as_str(), "application/json".into())),
        );
        headers.extend(
            (self.api == Api::Anthropic).then(|| ("anthropic-version", "2023-06-01".into())),
        );
        let (name, scheme) = match self.api {
            Api::Openai => (AUTHORIZATION.as_str(), "Bearer "),
            Api::Anthropic => ("x-api-key", ""),
        };
        let shown = self.key.as_ref().map(|_| (name, format!("{scheme}{REDACTED}")));
        exchange.request_headers =
            headers.iter().cloned().chain(shown).map(|(n, v)| (n.into(), v)).collect();
        exchange.url = Redactor::default().url(url.as_str()).unwrap_or(url.to_string());
        headers.extend(
            self.key.as_ref().map(|key| (name, format!("{scheme}{}", key.expose_secret()))),
        );
        headers
            .into_iter()
            .fold(self.client.request(method, url), |request, (n, v)| request.header(n, v))
    }

    async fn whole(&self, response: &mut Response) -> String {
        let mut body = Capped::default();
        while !body.cut
            && let Ok(Some(chunk)) = response.chunk().await
        {
            body.extend(&chunk, MAX_KEPT_BYTES);
        }
        self.redacted(&body.bytes)
    }

    /// A provider may quote the key that it refuses.
    fn redacted(&self, bytes: &[u8]) -> String {
        let mut redactor = Redactor::default();
        redactor.learn(self.key.as_ref().map_or("", ExposeSecret::expose_secret));
        redactor.sentence(String::from_utf8_lossy(bytes).into())
    }
}

/// A response as far as it has come. It is put on record when dropped, as it is by a Stop.
struct Kept<'a> {
    provider: &'a Provider,
    bytes: Capped,
    exchange: &'a mut Exchange,
}

impl Drop for Kept<'_> {
    fn drop(&mut self) {
        (self.exchange.response, self.exchange.cut) =
            (self.provider.redacted(&self.bytes.bytes), self.bytes.cut);
    }
}

/// Both APIs name their sampling settings alike. The user's extra parameters go on last.
fn with_settings(body: String, settings: &Settings) -> String {
    let sampling = [("temperature", settings.temperature), ("top_p", settings.top_p)];
    let sampling =
        sampling.into_iter().filter_map(|(key, value)| Some((key.into(), value?.to_string())));
    let extra = settings.extra().map(Json::members).unwrap_or_default();
    let members = sampling.chain(extra.into_iter().map(|(key, value)| (key, value.to_string())));
    members.fold(body, |body, (key, value)| {
        Json::parse(body.as_bytes()).map_or(body.clone(), |b| b.with(&[&key], &value))
    })
}

/// The JSON text of an object, from names and JSON text.
fn object<'a>(members: impl IntoIterator<Item = (&'a str, String)>) -> String {
    let members: Vec<_> =
        members.into_iter().map(|(key, value)| format!("{}:{value}", Json::quote(key))).collect();
    format!("{{{}}}", members.join(","))
}

fn array(elements: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", elements.into_iter().collect::<Vec<_>>().join(","))
}

fn tokens(usage: Json<'_>, key: &str) -> Option<u64> {
    Some(usage.get(key)?.as_i64()?.unsigned_abs().min(MAX_SAFE_INTEGER >> 16))
}

/// What is said to a model that has used up its rounds.
const LAST_ROUND: &str = "There are no more tool calls. Give your final answer with what you have.";
