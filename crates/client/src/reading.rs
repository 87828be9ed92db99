//! Reading a response, JSON or event stream alike, as the messages in it.

use http::header::CONTENT_TYPE;
use http::response::Parts;
use http_body_util::BodyExt;
use staple_edge::Response;
use staple_protocol::Payload;
use staple_protocol::lines::Capped;
use staple_protocol::sse::{self, SseParser};
use tokio::sync::mpsc;

/// The longest message that the client reads. The edge records it on the way whatever its size.
const MAX_MESSAGE_BYTES: usize = 64 << 20;

/// What one of a client's responses has brought.
#[derive(Debug)]
pub enum ResponsePart {
    Head(Box<Parts>),
    Message(String),
    /// The URL that an HTTP+SSE server takes messages at.
    Endpoint(String),
    /// The response is over. A stream that can be resumed gives its last event id and retry in ms.
    End(Option<(String, u64)>),
}

/// Sends everything in a response to `heard`. `None` if the receiver has gone.
pub async fn read(response: Response, parts: &mpsc::Sender<ResponsePart>) -> Option<()> {
    let (head, mut body) = response.into_parts();
    let is_stream =
        head.headers.get(CONTENT_TYPE).is_some_and(|t| sse::is_event_stream(t.as_bytes()));
    parts.send(ResponsePart::Head(Box::new(head))).await.ok()?;

    let mut parser = SseParser::new(MAX_MESSAGE_BYTES);
    let mut whole = Capped::default();
    let mut last_id = None;
    let mut retry_ms = 0;
    while let Some(Ok(frame)) = body.frame().await {
        let bytes = frame.into_data().unwrap_or_default();
        let mut pieces = Vec::new();
        if is_stream {
            parser.push(&bytes, |event| {
                pieces.extend(event.endpoint().map(|url| ResponsePart::Endpoint(url.into())));
                pieces.extend(messages(if event.is_message() { &event.data.bytes } else { &[] }));
                last_id = event.id.or(last_id.take());
                retry_ms = event.retry_ms.unwrap_or(retry_ms);
            });
        } else {
            whole.extend(&bytes, MAX_MESSAGE_BYTES);
        }
        for piece in pieces {
            parts.send(piece).await.ok()?;
        }
    }
    for piece in messages(&whole.bytes) {
        parts.send(piece).await.ok()?;
    }
    parts.send(ResponsePart::End(last_id.map(|id| (id, retry_ms)))).await.ok()
}

fn messages(bytes: &[u8]) -> Vec<ResponsePart> {
    let payload = Payload::parse(bytes);
    payload
        .messages()
        .iter()
        .map(|message| ResponsePart::Message(message.json.to_string()))
        .collect()
}
