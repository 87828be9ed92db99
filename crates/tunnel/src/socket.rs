//! A WebSocket's binary messages as a stream of bytes, with a heartbeat under it.
//!
//! The heartbeat is a pong that nobody asked for. Unlike a ping it needs no answer, which could
//! queue behind a large body, and anything at all that arrives counts as a sign of life.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::Bytes;
use futures_util::{SinkExt, StreamExt};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::time::{Instant, Interval, MissedTickBehavior};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;

const BEAT_EVERY: Duration = Duration::from_secs(2);
/// Beats are counted instead of time, so that a side that was paused does not blame the other.
const MAX_SILENT_BEATS: u32 = 3;
const MAX_WRITE_BYTES: usize = 32 * 1024;

pub trait Transport: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Transport for T {}

pub struct Socket {
    messages: WebSocketStream<Box<dyn Transport>>,
    unread: Bytes,
    beats: Interval,
    silent_beats: u32,
}

impl Socket {
    pub fn new(messages: WebSocketStream<Box<dyn Transport>>) -> Self {
        let mut beats = tokio::time::interval_at(Instant::now() + BEAT_EVERY, BEAT_EVERY);
        beats.set_missed_tick_behavior(MissedTickBehavior::Delay);
        Self { messages, unread: Bytes::new(), beats, silent_beats: 0 }
    }

    fn beat(&mut self, context: &mut Context<'_>) -> io::Result<()> {
        while self.beats.poll_tick(context).is_ready() {
            self.silent_beats += 1;
            if self.silent_beats > MAX_SILENT_BEATS {
                return Err(io::Error::new(io::ErrorKind::TimedOut, "the other side fell silent"));
            }
            // If the pong cannot go out now, other bytes are on their way, and are a sign of life.
            if let Poll::Ready(Ok(())) = self.messages.poll_ready_unpin(context) {
                self.messages.start_send_unpin(Message::Pong(Bytes::new())).ok();
                drop(self.messages.poll_flush_unpin(context));
            }
        }
        Ok(())
    }

    /// Keeps the heartbeat going for as long as the connection waits.
    fn or_beat<T>(
        &mut self,
        poll: Poll<io::Result<T>>,
        context: &mut Context<'_>,
    ) -> Poll<io::Result<T>> {
        if poll.is_pending() {
            self.beat(context)?;
        }
        poll
    }
}

impl AsyncRead for Socket {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        while self.unread.is_empty() {
            let next = self.messages.poll_next_unpin(context);
            let next = next.map(|message| message.transpose().map_err(io::Error::other));
            match ready!(self.or_beat(next, context))? {
                Some(Message::Binary(bytes)) => self.unread = bytes,
                Some(Message::Close(_)) | None => return Poll::Ready(Ok(())),
                Some(_) => {}
            }
            self.silent_beats = 0;
        }
        let count = self.unread.len().min(buffer.remaining());
        buffer.put_slice(&self.unread.split_to(count));
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Socket {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        let room = self.messages.poll_ready_unpin(context).map_err(io::Error::other);
        ready!(self.or_beat(room, context))?;
        let bytes = &bytes[..bytes.len().min(MAX_WRITE_BYTES)];
        let message = Message::Binary(Bytes::copy_from_slice(bytes));
        Poll::Ready(
            self.messages.start_send_unpin(message).map(|()| bytes.len()).map_err(io::Error::other),
        )
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        let flushed = self.messages.poll_flush_unpin(context).map_err(io::Error::other);
        self.or_beat(flushed, context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        let closed = self.messages.poll_close_unpin(context).map_err(io::Error::other);
        self.or_beat(closed, context)
    }
}
