//! Copying a response's body on its way to the client.

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::body::{Body as HttpBody, Frame, SizeHint};
use staple_protocol::sse;
use staple_timeline::{Direction, Event, Fault, FaultCode};

use super::copy::BodyCopy;
use super::stream::StreamCopy;
use super::{Tap, hang_up};
use crate::respond::root_cause;
use crate::{Body, BoxError, Broken};

pub fn tap(body: Body, head: Event, tap: Tap) -> Body {
    let content_type = head.headers.get("content-type").unwrap_or_default();
    let succeeded = head.status.is_some_and(|status| status < 300);
    let copy = if succeeded && sse::is_event_stream(content_type.as_bytes()) {
        Copy::Stream(StreamCopy::begin(head, tap))
    } else {
        Copy::Whole(BodyCopy::new(&tap.sink, head, body.size_hint().lower(), false), tap)
    };
    let mut download = Download { body, copy: Some(copy), error: None };
    // A body that is known to be empty is never polled.
    if download.body.is_end_stream() {
        download.finish(None);
    }
    download.boxed_unsync()
}

#[expect(
    clippy::large_enum_variant,
    reason = "the large one is the usual one, and is boxed with its body"
)]
enum Copy {
    Whole(BodyCopy, Tap),
    Stream(StreamCopy),
}

struct Download {
    body: Body,
    /// `None` once the end is recorded.
    copy: Option<Copy>,
    error: Option<BoxError>,
}

impl Download {
    fn finish(&mut self, fault: Option<Fault>) {
        match self.copy.take() {
            Some(Copy::Whole(mut copy, mut tap)) => {
                // The latency runs to the last byte.
                let now = tap.sink.event(tap.kind, Direction::ToClient);
                copy.event.time = now.time;
                copy.event.offset_us = now.offset_us;
                tap.restore(&mut copy.event, &mut copy.body);
                copy.event.fault = copy.event.fault.take().or(fault.map(Box::new));
                tap.push(copy.finish());
                tap.is_open = false;
            }
            Some(Copy::Stream(stream)) => stream.finish(fault),
            None => {}
        }
    }
}

impl HttpBody for Download {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        if let Some(error) = self.error.take() {
            return Poll::Ready(Some(Err(error)));
        }
        let frame = match ready!(Pin::new(&mut self.body).poll_frame(context)).transpose() {
            Ok(frame) => frame,
            Err(error) => {
                self.finish(Some(fault_of(&error)));
                // An error closes the connection, so first give what came before it a turn to go
                // out.
                self.error = Some(error);
                context.waker().wake_by_ref();
                return Poll::Pending;
            }
        };
        match (&mut self.copy, frame.as_ref().and_then(Frame::data_ref)) {
            (Some(Copy::Whole(copy, _)), Some(data)) => copy.extend(data),
            (Some(Copy::Stream(stream)), Some(data)) => stream.extend(data),
            _ => {}
        }
        if frame.as_ref().is_none_or(Frame::is_trailers) || self.body.is_end_stream() {
            self.finish(None);
        }
        Poll::Ready(frame.map(Ok))
    }

    fn is_end_stream(&self) -> bool {
        self.error.is_none() && self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

fn fault_of(error: &BoxError) -> Fault {
    let lost = || {
        Fault::new(
            FaultCode::ConnectionLost,
            format!("Your server broke off its response: {}.", root_cause(&**error)),
        )
    };
    error.downcast_ref().map_or_else(lost, |Broken(fault)| fault.clone())
}

impl Drop for Download {
    fn drop(&mut self) {
        if self.copy.is_some() {
            self.finish(Some(hang_up()));
        }
    }
}
