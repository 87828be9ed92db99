//! A transport on which every answer comes down one stream.
//!
//! That is HTTP+SSE, and also how the edge gives the probe a command's own lines.

use std::time::Duration;

use http::{Method, Uri};
use staple_client::resolve;
use staple_edge::{BareEnvironment, Farewell};
use staple_protocol::sse::SseEvent;
use tokio::time::Instant;

use super::{Draft, Miss, Reply, quote};
use crate::visit::Visit;

pub struct Duplex {
    /// The GET that opened it.
    pub stream: Reply,
    /// As the server wrote it.
    pub announced: String,
    pub endpoint: Uri,
    /// How the command ended, once it has.
    exit: Option<Miss>,
}

impl Duplex {
    /// Gives back the GET's reply if it announces no endpoint.
    pub async fn open(visit: &Visit, bare_environment: bool) -> Result<Self, Box<Reply>> {
        let mut draft = Draft::stream(visit, "A GET of the event stream");
        if bare_environment {
            draft.request.extensions_mut().insert(BareEnvironment);
        }
        let (base, deadline) = (draft.request.uri().clone(), Instant::now() + draft.patience);
        let mut stream = visit.fetch(draft).await;
        while stream.exchange.is_success()
            && let Some(event) = stream.exchange.next(deadline).await
        {
            match event.endpoint().and_then(|url| Some((url.to_owned(), resolve(&base, url)?))) {
                Some((announced, endpoint)) => {
                    return Ok(Self { stream, announced, endpoint, exit: None });
                }
                None if event.is_message() => break,
                None => {}
            }
        }
        Err(Box::new(stream))
    }

    /// The next event, or why there is none. A deadline that passes is not a reason.
    pub async fn next(&mut self, deadline: Instant) -> Result<Option<SseEvent>, Miss> {
        let event = self.stream.exchange.next(deadline).await;
        if let Some(Farewell { exit, stderr }) = event.as_ref().and_then(Farewell::read) {
            let last_words = telling_line(&stderr).map(|line| format!(" after {}", quote(line)));
            self.exit = Some(Miss::Exited(exit.sentence() + &last_words.unwrap_or_default()));
        }
        match (&self.exit, &event, self.stream.exchange.ending) {
            (Some(exit), ..) => Err(exit.clone()),
            (None, None, Some(super::Ending::Flooded)) => Err(Miss::Endless),
            (None, None, Some(_)) => Err(Miss::Closed),
            _ => Ok(event),
        }
    }

    /// Closes a command's stdin, and gives how long it then took to exit, if it was still running.
    pub async fn close_stdin(&mut self, visit: &Visit) -> Option<(Duration, u64)> {
        self.exit.is_none().then_some(())?;
        let (began, draft) = (Instant::now(), Draft::bare(visit, Method::DELETE, "Closing stdin"));
        let proof = visit.fetch(draft.to(self.endpoint.clone())).await.proof();
        while let Ok(Some(_)) = self.next(began + visit.probe.patience).await {}
        Some((began.elapsed(), proof))
    }
}

/// The line of a stack trace that says what went wrong, or failing that the last.
fn telling_line(stderr: &str) -> Option<&str> {
    let lines = || stderr.lines().map(str::trim).rev().filter(|line| !line.is_empty());
    let names_error =
        |line: &&str| ["Error:", "Error [", "error:"].iter().any(|w| line.contains(w));
    lines().find(names_error).or(lines().next())
}
