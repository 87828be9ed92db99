//! Copying a request's body on its way to the upstream.

use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::body::{Body as HttpBody, Frame, SizeHint};

use super::HeldBack;
use super::copy::BodyCopy;
use crate::{Body, BoxError, whole};

/// How long the rest of a body is waited for once the upstream has no use for it.
const DRAIN_TIME: Duration = Duration::from_secs(2);

type Next = Option<Result<Frame<Bytes>, BoxError>>;

/// The client did not finish sending its request.
#[derive(Debug, thiserror::Error)]
#[error("the client did not finish sending its request")]
pub struct UploadBroke;

/// Gives the body to forward, and where to hold the response's events if it is still arriving.
pub async fn tap(body: Body, copy: BodyCopy) -> (Body, Option<HeldBack>) {
    let mut upload = Upload { body, copy: Some(copy), first: None, held_back: None, drains: false };
    // Nearly every request comes in one piece, and then needs no wrapper.
    let first = upload.frame().await;
    if upload.copy.is_none() {
        match first {
            None => return (Body::default(), None),
            Some(Ok(frame)) => return (whole(frame.into_data().unwrap_or_default()), None),
            Some(Err(_)) => {}
        }
    }
    let held_back = upload.copy.as_ref().map(|_| HeldBack::new(Some(Vec::new()).into()));
    upload.first = first;
    upload.held_back = held_back.clone();
    upload.drains = true;
    (upload.boxed_unsync(), held_back)
}

struct Upload {
    body: Body,
    /// `None` once the request is recorded.
    copy: Option<BodyCopy>,
    /// A frame that has been copied and has yet to be forwarded.
    first: Next,
    held_back: Option<HeldBack>,
    /// Read the rest if dropped early, so that a refused call's row still says what was asked.
    drains: bool,
}

impl Upload {
    fn finish(&mut self) {
        let Some(copy) = self.copy.take() else { return };
        let sink = copy.sink.clone();
        let mut held_back = self.held_back.as_ref().map(|held| held.lock());
        let response = held_back.as_mut().and_then(|held| held.take()).unwrap_or_default();
        copy.finish().into_iter().chain(response).for_each(|captured| sink.push(captured));
    }
}

impl HttpBody for Upload {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Next> {
        if self.first.is_some() {
            return Poll::Ready(self.first.take());
        }
        let next = ready!(Pin::new(&mut self.body).poll_frame(context));
        let data = next.as_ref().and_then(|frame| frame.as_ref().ok()?.data_ref());
        if let Some((copy, data)) = self.copy.as_mut().zip(data) {
            copy.extend(data);
        }
        if !matches!(next, Some(Ok(_))) || self.body.is_end_stream() {
            self.finish();
        }
        Poll::Ready(next.map(|frame| frame.map_err(|_| BoxError::from(UploadBroke))))
    }

    fn is_end_stream(&self) -> bool {
        self.first.is_none() && self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        let first = self.first.as_ref().and_then(|frame| frame.as_ref().ok()?.data_ref());
        match self.body.size_hint().exact() {
            Some(rest) => SizeHint::with_exact(rest + first.map_or(0, Bytes::len) as u64),
            None => SizeHint::default(),
        }
    }
}

impl Drop for Upload {
    fn drop(&mut self) {
        if !self.drains || self.copy.is_none() {
            return self.finish();
        }
        let Ok(runtime) = tokio::runtime::Handle::try_current() else {
            return self.finish();
        };
        let mut rest = Upload {
            body: std::mem::take(&mut self.body),
            copy: self.copy.take(),
            first: None,
            held_back: self.held_back.take(),
            drains: false,
        };
        runtime.spawn(async move {
            let drain = async { while let Some(Ok(_)) = rest.frame().await {} };
            tokio::time::timeout(DRAIN_TIME, drain).await.ok();
        });
    }
}
