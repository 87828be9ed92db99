//! The `endpoint` event that opens an HTTP+SSE stream.
//!
//! Its URL is opened in the path policy before the client can post to it. If it is absolute it is
//! also pointed back at the edge, since clients refuse an endpoint on another origin. A key of the
//! server's path is not left in it.

use std::io::{self, Write};
use std::pin::Pin;
use std::sync::{Arc, mpsc};
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use http::header::{CONTENT_ENCODING, CONTENT_LENGTH};
use http_body_util::BodyExt;
use hyper::body::{Body as HttpBody, Frame};
use staple_protocol::coding::{self, WriteFn};
use staple_protocol::sse::{SseEvent, SseParser};
use url::Position;

use super::addresses::Addresses;
use crate::policy::{Announcement, Paths};
use crate::{Body, BoxError, Response};

/// A stream that has not announced an endpoint within this many bytes is not going to.
const MAX_OPENING_BYTES: usize = 64 * 1024;

pub fn watch(
    response: Response,
    addresses: Addresses,
    paths: Arc<Paths>,
    exchange: u64,
) -> Response {
    let coding = response.headers().get(CONTENT_ENCODING).and_then(|value| value.to_str().ok());
    let coding = coding.unwrap_or_default();
    let rewrites = !coding::is_encoded(coding) && !response.headers().contains_key(CONTENT_LENGTH);
    let (sender, events) = mpsc::channel();
    let mut parser = SseParser::new(MAX_OPENING_BYTES);
    let mut seen = 0;
    let output = WriteFn(move |bytes: &[u8]| {
        parser.push(&bytes[..bytes.len().min(MAX_OPENING_BYTES)], |event| drop(sender.send(event)));
        seen += bytes.len();
        if seen > MAX_OPENING_BYTES { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(()) }
    });
    let opening = coding::decoder(coding, output).ok().map(|decoder| Opening { decoder, events });
    response.map(|body| {
        Watched {
            body,
            opening,
            rewrites,
            held: Vec::new(),
            addresses,
            paths,
            exchange,
            announcement: None,
        }
        .boxed_unsync()
    })
}

struct Opening {
    decoder: Box<dyn Write + Send>,
    events: mpsc::Receiver<SseEvent>,
}

struct Watched {
    body: Body,
    /// `None` once the first event with data has passed.
    opening: Option<Opening>,
    rewrites: bool,
    /// The start of a line that may turn out to hold an absolute URL.
    held: Vec<u8>,
    addresses: Addresses,
    paths: Arc<Paths>,
    exchange: u64,
    announcement: Option<Announcement>,
}

impl Watched {
    fn pass(&mut self, bytes: &[u8]) -> Bytes {
        let arrived = [&std::mem::take(&mut self.held), bytes].concat();
        let mut passed = Vec::with_capacity(arrived.len());
        for line in arrived.split_inclusive(|byte| matches!(byte, b'\n' | b'\r')) {
            let disguise =
                if may_begin_with(line, b"data:") { self.paths.disguise().cloned() } else { None };
            let may_rewrite = self.rewrites
                && self.opening.is_some()
                && (disguise.is_some() || may_hold_url(line));
            if may_rewrite && !line.ends_with(b"\n") && !line.ends_with(b"\r") {
                self.held = line.to_vec();
                break;
            }
            let rewritten = may_rewrite.then(|| self.rewritten(line)).flatten();
            let line = rewritten.as_ref().map_or(line, String::as_bytes);
            self.read(line);
            match (disguise, str::from_utf8(line)) {
                (Some(public), Ok(line)) if may_rewrite => {
                    passed.extend(public.disguised(line).bytes())
                }
                _ => passed.extend_from_slice(line),
            }
        }
        passed.into()
    }

    fn rewritten(&self, line: &[u8]) -> Option<String> {
        let line = str::from_utf8(line).ok()?;
        let url = line.strip_prefix("data:")?.trim();
        Some(line.replacen(url, &self.addresses.through_edge(url)?, 1))
    }

    fn read(&mut self, bytes: &[u8]) {
        let Some(Opening { decoder, events }) = &mut self.opening else { return };
        let readable = decoder.write_all(bytes).and_then(|()| decoder.flush()).is_ok();
        let first = events.try_iter().find(|event| !event.data.bytes.is_empty());
        if let Some(url) = first.as_ref().and_then(|event| self.addresses.own(event.endpoint()?)) {
            let endpoint = &url[Position::BeforePath..Position::AfterQuery];
            self.announcement = Some(self.paths.announce(endpoint, self.exchange));
        }
        if first.is_some() || !readable {
            self.opening = None;
        }
    }
}

fn may_hold_url(line: &[u8]) -> bool {
    may_begin_with(line, b"data: http") || may_begin_with(line, b"data:http")
}

/// Whether a line begins so, or could still once more of it has come.
fn may_begin_with(line: &[u8], start: &[u8]) -> bool {
    line.len() < MAX_OPENING_BYTES && (line.starts_with(start) || start.starts_with(line))
}

impl HttpBody for Watched {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        Poll::Ready(match ready!(Pin::new(&mut self.body).poll_frame(context)) {
            Some(Ok(frame)) if self.opening.is_some() => {
                Some(Ok(frame.map_data(|data| self.pass(&data))))
            }
            None if !self.held.is_empty() => {
                Some(Ok(Frame::data(std::mem::take(&mut self.held).into())))
            }
            next => next,
        })
    }

    fn is_end_stream(&self) -> bool {
        self.held.is_empty() && self.body.is_end_stream()
    }
}
