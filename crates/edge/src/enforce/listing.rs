//! Taking the tools that a filter hides out of a response.

use bytes::Bytes;
use futures_util::stream;
use http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::Frame;
use staple_protocol::sse::{self, SseEvent, SseParser};

use super::MAX_JUDGED_BYTES;
use crate::Response;
use crate::policy::LivePermit;

pub fn hide_tools(mut response: Response, permit: LivePermit) -> Response {
    let content_type = response.headers().get(CONTENT_TYPE);
    let is_stream = content_type.is_some_and(|kind| sse::is_event_stream(kind.as_bytes()));
    response.headers_mut().remove(CONTENT_LENGTH);
    let sieve =
        Sieve { permit, is_stream, held: Vec::new(), line_is_empty: true, after_return: false };
    response.map(|body| {
        let frames = stream::unfold(Some((body, sieve)), async |state| {
            let (mut body, mut sieve) = state?;
            let (passed, rest) = match body.frame().await {
                Some(Ok(frame)) => {
                    (sieve.push(&frame.into_data().unwrap_or_default()), Some((body, sieve)))
                }
                Some(Err(error)) => return Some((Err(error), None)),
                None => (sieve.release(), None),
            };
            Some((Ok(Frame::data(Bytes::from(passed))), rest))
        });
        StreamBody::new(frames).boxed_unsync()
    })
}

/// Holds back one message at a time: an event of a stream, or else the whole body.
struct Sieve {
    permit: LivePermit,
    is_stream: bool,
    held: Vec<u8>,
    line_is_empty: bool,
    after_return: bool,
}

impl Sieve {
    fn push(&mut self, bytes: &[u8]) -> Vec<u8> {
        let mut passed = Vec::new();
        for piece in bytes.split_inclusive(|byte| matches!(byte, b'\n' | b'\r')) {
            let ends_crlf =
                std::mem::replace(&mut self.after_return, piece.ends_with(b"\r")) && piece == b"\n";
            let ends_line = piece.ends_with(b"\n") || self.after_return;
            let ends_event = !ends_crlf && self.line_is_empty && ends_line && piece.len() == 1;
            self.line_is_empty = ends_line;
            let trails_event = ends_crlf && self.held.is_empty();
            self.held.extend_from_slice(piece);
            // No list of tools is this large, and what is cannot be held for ever.
            if self.is_stream && (ends_event || trails_event) || self.held.len() > MAX_JUDGED_BYTES
            {
                passed.append(&mut self.release());
            }
        }
        // A standing stream is followed even without a filter, since one may be set while it
        // stands.
        if self.is_stream && self.permit.borrow().tools.is_none() {
            passed.append(&mut self.held);
        }
        passed
    }

    fn release(&mut self) -> Vec<u8> {
        let held = std::mem::take(&mut self.held);
        let rewritten = match self.is_stream {
            _ if memchr::memmem::find(&held, b"\"tools\"").is_none() => None,
            true => self.rewritten_event(&held),
            false => self.permit.borrow().without_hidden_tools(&held),
        };
        rewritten.map_or(held, String::into_bytes)
    }

    fn rewritten_event(&self, bytes: &[u8]) -> Option<String> {
        let mut found = None;
        SseParser::new(MAX_JUDGED_BYTES).push(bytes, |event| found = Some(event));
        let SseEvent { id, retry_ms, data, .. } = found.filter(SseEvent::is_message)?;
        let message = self.permit.borrow().without_hidden_tools(&data.bytes)?;
        let fields =
            [id.map(|id| format!("id: {id}\n")), retry_ms.map(|ms| format!("retry: {ms}\n"))];
        Some(
            fields.into_iter().flatten().collect::<String>()
                + &sse::frame(&message.replace('\n', "\ndata: ")),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stream_is_filtered_wherever_its_chunks_end() {
        let list = r#"data: {"id":1,"result":{"tools":[{"name":"a"}]}}"#;
        let stream = format!(": hello\r\n\r\nid: 7\r\n{list}\r\n\r\ndata: {{}}\n\n");
        let filtered = r#"data: {"id":1,"result":{"tools":[]}}"#;
        let expected =
            format!(": hello\r\n\r\nid: 7\nevent: message\n{filtered}\n\n\ndata: {{}}\n\n");
        for size in 1..stream.len() {
            let permit = crate::Permit { tools: Some(Default::default()), ..Default::default() };
            let (_, permit) = tokio::sync::watch::channel(permit.into());
            let mut sieve = Sieve {
                permit,
                is_stream: true,
                held: Vec::new(),
                line_is_empty: true,
                after_return: false,
            };
            let passed: Vec<_> =
                stream.as_bytes().chunks(size).flat_map(|chunk| sieve.push(chunk)).collect();
            assert_eq!(String::from_utf8(passed).unwrap(), expected);
        }
    }
}
