//! Recordings as tests: marking rows, making a test file of them, and running one's calls.

use staple_protocol::Json;
use staple_recording::check::{Ask, Choice, Draft, Judge, Reply, Sent};
use staple_store::{Filter, Mark, Position, Session};
use staple_timeline::{Attempt, AttemptId};

use crate::export::shortened;
use crate::secrets::{SharedRedactor, unseal};
use crate::{Call, ErrorKind, FailureCode, Node, Playground, Request, Result};

const PAGE_ROWS: usize = 1_000;
/// A test file is made in memory, and is meant to be read.
const MAX_CALLS: usize = 10_000;

/// A server that is about to be checked.
pub struct Check {
    playground: Playground,
    redactor: SharedRedactor,
}

impl Node {
    pub async fn set_mark(&self, id: &AttemptId, mark: Mark, is_on: bool) -> Result<()> {
        let (session, row) = self.stored_attempt(id).await?;
        let (fits, needed) = match mark {
            Mark::Kept => (row.is_testable(), "a tools/call, resources/read or prompts/get"),
            Mark::ReplayOnSave => (row.is_testable() && row.tool.is_some(), "a tools/call"),
        };
        if is_on && !fits {
            return Err(ErrorKind::Invalid
                .because(format!("{id} is not {needed} that was recorded whole.")));
        }
        Ok(self.store.set_mark(session.key, &row, mark, is_on).await?)
    }

    /// Of the rows that are kept, or if none is, of the agents' calls.
    pub(crate) async fn test_file(&self, session: &Session) -> Result<String> {
        let mut rows = self.store.marked(session.key, Mark::Kept).await?;
        let has_kept_rows = !rows.is_empty();
        if !has_kept_rows {
            rows = self.calls_of_agents(session).await?;
        }
        let mut draft = Draft::default();
        if let Some(listing) = self.store.listings(session.key).await?.first() {
            draft.tools = Some(self.listed_tools(session.key, listing).await?);
        }
        for row in &rows {
            let halves = self.halves(session, row).await?;
            let is_whole = halves.came_back.is_some() || row.detail.answer.is_none();
            let (_, mut sent) = halves.sent.filter(|_| is_whole).ok_or_else(shortened)?;
            let (_, came_back) = halves.came_back.unwrap_or_default();
            let (body, withholds) = (sent.body.clone(), sent.withheld > 0);
            let revealed = unseal(&self.store, &mut sent).ok().map(|_| &sent.body[..]);
            draft.add(row, Sent { body: &body, withholds, revealed }, &came_back.body);
        }
        // Rows that went before they were read have left no other trace.
        let now = self.store.session(&session.id).await?.ok_or_else(shortened)?;
        if !has_kept_rows && now.first_seq != session.first_seq {
            return Err(shortened());
        }
        draft
            .write()
            .map_err(|why| ErrorKind::Invalid.because(format!("Session {} {why}.", session.id)))
    }

    async fn calls_of_agents(&self, session: &Session) -> Result<Vec<Attempt>> {
        let (mut choice, mut next) = (Choice::default(), Some(0));
        while let Some(after) = next {
            let page = self
                .store
                .page(session, &Filter::Activity.into(), Position::After(after), PAGE_ROWS)
                .await?;
            page.attempts.into_iter().for_each(|row| choice.offer(row));
            next = page.next;
            if choice.count() > MAX_CALLS {
                let why = format!(
                    "The session has over {MAX_CALLS} calls. Choose some with `staple keep`."
                );
                return Err(ErrorKind::Invalid.because(why));
            }
        }
        Ok(choice.into_rows())
    }
}

impl Check {
    /// Why one of a file's calls could never be sent, if there is such a one.
    pub fn fault_in(judge: &Judge<'_>) -> Option<(usize, String)> {
        judge.calls().iter().find_map(|call| {
            Some((call.line, request_for(judge, &call.ask).check().err()?.message))
        })
    }

    /// Connects, and shows the judge today's tools.
    pub async fn begin(mut playground: Playground, judge: &mut Judge<'_>) -> Result<Self> {
        let redactor = playground.redactor();
        judge.secrets().for_each(|secret| redactor.lock().learn(secret));
        judge.see_tools(&playground.refresh().await?.definitions());
        Ok(Self { playground, redactor })
    }

    /// Makes the calls in order, on one connection.
    pub async fn make_calls(mut self, judge: &mut Judge<'_>) -> Result<()> {
        for index in 0..judge.calls().len() {
            let execution = self
                .playground
                .run(&request_for(judge, &judge.calls()[index].ask), &Call::unattended())
                .await?;
            let said = execution.result.as_ref().or(execution.metadata.reply.as_ref());
            // Whatever is compared may be printed, or written into the file.
            let said = said.map(|said| self.redactor.lock().result(said.get().into()));
            let reply = match (
                execution.metadata.code,
                said.as_ref().and_then(|said| Json::parse(said.as_bytes())),
            ) {
                (None | Some(FailureCode::ToolError), Some(result)) => Reply::Result(result),
                (Some(FailureCode::RpcError), Some(error)) => Reply::Error(error),
                _ => Reply::None(execution.error.as_deref().unwrap_or_default()),
            };
            judge.see_reply(index, reply, execution.metadata.attempt.clone());
            if self.playground.is_stopping() {
                return Err(ErrorKind::ServerFailed
                    .because("The check was stopped before it had finished."));
            }
        }
        Ok(())
    }
}

fn request_for(judge: &Judge<'_>, ask: &Ask<'_>) -> Request {
    match ask {
        Ask::Tool { name, arguments } => Request::Tool {
            name: name.clone(),
            arguments: judge.filled(*arguments),
            as_task: false,
        },
        Ask::Other { method, params } => {
            Request::Other { method: method.clone(), params: judge.filled(*params) }
        }
    }
}
