//! Asking a model, and reading its answer as it streams.

use reqwest::Method;
use staple_protocol::Json;
use staple_protocol::lines::Capped;
use staple_protocol::sse::SseParser;

use super::{Api, Ask, Exchange, MAX_KEPT_BYTES, Provider, ProviderError, Reading};
use super::{anthropic, errors, openai};
use crate::message::Carried;
use crate::{Finish, Message, Settings};

/// How much of one answer is read at all.
const MAX_READ_BYTES: usize = 128 << 20;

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
}

impl Provider {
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
