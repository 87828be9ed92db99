//! Rewriting what a server answers, as the rules ask.

use std::borrow::Cow;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::stream;
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::Frame;
use staple_protocol::sse::{self, SseEvent, SseParser};
use staple_timeline::FaultCode;

use super::chain::{LiveRules, Rules};
use super::gate::{Framing, Gate, MAX_JUDGED_BYTES};
use super::rewrites::Rewrites;
use crate::{Response, bodies, reading, respond, whole};

/// Applies the rules to a server's output as it streams by.
pub struct Rewriter {
    gate: Gate,
    framing: Framing,
    pub rewrites: Rewrites,
}

impl Rewriter {
    pub fn new(rules: LiveRules, framing: Framing) -> Self {
        Self { gate: Gate::new(rules, framing), framing, rewrites: Rewrites::default() }
    }

    /// The bytes that may go on now. Empty `bytes` mean that the output has ended.
    pub fn pass<'a>(&mut self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        let Self { gate, framing, rewrites } = self;
        gate.pass(bytes, |rules, held| {
            let rewrite = |message: &[u8]| {
                let delivered = rules.rewrite(message)?;
                let text = delivered.body.clone();
                rewrites.add(message.to_vec(), delivered);
                Some(text)
            };
            let rewritten = match framing {
                Framing::Whole => rewrite(&held),
                Framing::Lines => rewrite(held.trim_ascii_end()).map(|line| line + "\n"),
                Framing::Events => rewrite_event(&held, rewrite),
            };
            rewritten.map_or(held, String::into_bytes)
        })
    }
}

fn rewrite_event(bytes: &[u8], rewrite: impl Fn(&[u8]) -> Option<String>) -> Option<String> {
    let mut found = None;
    SseParser::new(MAX_JUDGED_BYTES).push(bytes, |event| found = Some(event));
    let SseEvent { id, retry_ms, data, .. } = found.filter(SseEvent::is_message)?;
    let message = rewrite(&data.bytes)?;
    let id = id.map(|id| format!("id: {id}\n")).unwrap_or_default();
    let retry = retry_ms.map(|ms| format!("retry: {ms}\n")).unwrap_or_default();
    Some(id + &retry + &sse::frame(&message.replace('\n', "\ndata: ")))
}

/// The response carries its [`Rewrites`] in its extensions, for the tee.
pub fn rewrite_response(mut response: Response, rules: LiveRules) -> Response {
    let framing = if bodies::is_stream(&response) { Framing::Events } else { Framing::Whole };
    let rewriter = Rewriter::new(rules, framing);
    response.headers_mut().remove(CONTENT_LENGTH);
    response.extensions_mut().insert(rewriter.rewrites.clone());
    response.map(|body| {
        let frames = stream::unfold(Some((body, rewriter)), async |state| {
            let (mut body, mut rewriter) = state?;
            let data = |passed: Cow<'_, [u8]>| Ok(Frame::data(Bytes::from(passed.into_owned())));
            Some(match body.frame().await {
                Some(Ok(frame)) => match frame.data_ref() {
                    Some(bytes) if !bytes.is_empty() => {
                        (data(rewriter.pass(bytes)), Some((body, rewriter)))
                    }
                    _ => (data(Cow::default()), Some((body, rewriter))),
                },
                Some(Err(error)) => (Err(error), None),
                None => (data(rewriter.pass(&[])), None),
            })
        });
        StreamBody::new(frames).boxed_unsync()
    })
}

/// A response whose messages can be read, from a server that compresses though asked not to.
pub async fn decoded(response: Response) -> Response {
    if reading::coding_of(response.headers()).is_none() {
        return response;
    }
    let (mut head, body) = response.into_parts();
    match reading::decoded(&head.headers, body, MAX_JUDGED_BYTES).await {
        Ok(bytes) => {
            head.headers.remove(CONTENT_ENCODING);
            Response::from_parts(head, whole(bytes))
        }
        Err((_, why)) => respond::fault(FaultCode::Undecodable, why),
    }
}

/// Holds a standing stream to the rules as they change, and ends the stream if that cannot be done.
pub fn rewrite_standing_stream(response: Response, mut rules: LiveRules) -> Response {
    let is_compressed = reading::coding_of(response.headers()).is_some();
    let response = if is_compressed { response } else { rewrite_response(response, rules.clone()) };
    let must_end = async move {
        let ends_it =
            |now: &Arc<Rules>| now.switched_off.is_some() || is_compressed && now.restricts();
        if rules.wait_for(ends_it).await.is_err() {
            std::future::pending().await
        }
    };
    response.map(|body| bodies::until(body, must_end))
}

#[cfg(test)]
mod tests {
    use staple_protocol::lines::Capped;
    use staple_timeline::Event;
    use tokio::sync::watch;

    use super::*;
    use crate::{Rule, ToolFilter};

    const LIST: &str = r#"{"id":1,"result":{"tools":[{"name":"a"}]}}"#;
    const FILTERED: &str = r#"{"id":1,"result":{"tools":[]}}"#;

    fn excluding_a() -> Arc<Rules> {
        let filter = ToolFilter { allowed: None, excluded: ["a".into()].into() };
        Arc::new(Rules { switched_off: None, chain: vec![Rule::ToolFilter(filter)] })
    }

    #[test]
    fn a_list_is_filtered_wherever_its_chunks_end_and_the_servers_words_are_kept() {
        for (framing, sent, expected) in [
            (Framing::Whole, LIST.to_owned(), FILTERED.to_owned()),
            (Framing::Lines, format!("noise\n{LIST}\r\n{{}}"), format!("noise\n{FILTERED}\n{{}}")),
            (
                Framing::Events,
                format!(": hello\r\n\r\nid: 7\r\ndata: {LIST}\r\n\r\ndata: {{}}\n\n"),
                format!(
                    ": hello\r\n\r\nid: 7\nevent: message\ndata: {FILTERED}\n\n\ndata: {{}}\n\n"
                ),
            ),
        ] {
            for size in 1..sent.len() {
                let mut rewriter = Rewriter::new(watch::channel(excluding_a()).1, framing);
                let chunks = sent.as_bytes().chunks(size).chain([&[][..]]);
                let passed: Vec<_> =
                    chunks.flat_map(|chunk| rewriter.pass(chunk).into_owned()).collect();
                assert_eq!(String::from_utf8(passed).unwrap(), expected);

                let mut event = Event::default();
                let mut body = Capped { bytes: FILTERED.into(), cut: false };
                rewriter.rewrites.restore(&mut event, &mut body, usize::MAX);
                assert_eq!(body.bytes, LIST.as_bytes());
                assert_eq!(event.delivered.unwrap().body, FILTERED);
            }
        }
    }

    #[test]
    fn a_filter_that_is_set_midway_holds_from_the_next_message() {
        let first = format!("data: {LIST}\r\n\r\n");
        let second = format!("data: {LIST}\n\n");
        for cut in 1..=first.len() {
            let (rules, live) = watch::channel(Arc::default());
            let mut rewriter = Rewriter::new(live, Framing::Events);
            let mut passed = rewriter.pass(&first.as_bytes()[..cut]).into_owned();
            rules.send_replace(excluding_a());
            passed.extend(&*rewriter.pass(format!("{}{second}", &first[cut..]).as_bytes()));
            let expected = format!("{first}event: message\ndata: {FILTERED}\n\n");
            assert_eq!(String::from_utf8(passed).unwrap(), expected, "{cut}");
        }
    }
}
