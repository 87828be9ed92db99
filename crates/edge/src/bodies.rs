//! Wrapping HTTP bodies: tying their life to something else's, and carrying JSON Lines in them.

use bytes::Bytes;
use futures_util::{Stream, StreamExt, stream};
use http::header::CONTENT_TYPE;
use http_body_util::{BodyExt, BodyStream, StreamBody};
use hyper::body::{Body as HttpBody, Frame};
use serde::Serialize;
use serde::de::DeserializeOwned;

use staple_protocol::lines::LineParser;
use staple_protocol::sse;

use crate::{Body, BoxError};

pub fn boxed(body: impl HttpBody<Data = Bytes, Error: Into<BoxError>> + Send + 'static) -> Body {
    body.map_err(Into::into).boxed_unsync()
}

/// Keeps `held` until the body is over.
pub fn holding(body: Body, held: impl Send + 'static) -> Body {
    let keep = move |error| {
        let _ = &held;
        error
    };
    body.map_err(keep).boxed_unsync()
}

/// Ends a body early, should `end` resolve.
pub fn until(body: Body, end: impl Future<Output = ()> + Send + 'static) -> Body {
    boxed(StreamBody::new(BodyStream::new(body).take_until(end)))
}

pub fn is_stream<B>(response: &http::Response<B>) -> bool {
    response.headers().get(CONTENT_TYPE).is_some_and(|kind| sse::is_event_stream(kind.as_bytes()))
}

/// Values as JSON Lines.
pub fn of_lines(values: impl Stream<Item: Serialize> + Send + 'static) -> Body {
    let line =
        |value| Ok::<_, BoxError>(Frame::data((serde_json::to_string(&value)? + "\n").into()));
    boxed(StreamBody::new(values.map(line)))
}

/// The other end of [`of_lines`]. A line that cannot be read, or is past `limit`, is a `None`.
pub fn lines<T: DeserializeOwned>(body: Body, limit: usize) -> impl Stream<Item = Option<T>> {
    let mut parser = LineParser::new(limit);
    let pieces = body.into_data_stream().take_while(|piece| std::future::ready(piece.is_ok()));
    pieces.flat_map(move |piece| {
        let mut values = Vec::new();
        parser.push(&piece.unwrap_or_default(), |line| {
            values.push(serde_json::from_slice(&line.bytes).ok())
        });
        stream::iter(values)
    })
}
