//! Running a test file's calls against a server.

use staple_calling::{Call, Channel, FailureCode, Request};
use staple_error::{ErrorKind, Result};
use staple_protocol::Json;
use staple_recorder::SharedRedactor;
use staple_recording::check::{Ask, Judge, Reply};

/// A server that is about to be checked.
pub struct Check {
    channel: Channel,
    redactor: SharedRedactor,
}

impl Check {
    /// Why one of a file's calls could never be sent, if there is such a one.
    pub fn fault_in(judge: &Judge<'_>) -> Option<(usize, String)> {
        judge.calls().iter().find_map(|call| {
            Some((call.line, request_for(judge, &call.ask).check().err()?.message))
        })
    }

    /// Connects, and shows the judge today's tools.
    pub async fn begin(mut channel: Channel, judge: &mut Judge<'_>) -> Result<Self> {
        let redactor = channel.redactor();
        judge.secrets().for_each(|secret| redactor.lock().learn(secret));
        judge.see_tools(&channel.refresh().await?.definitions());
        Ok(Self { channel, redactor })
    }

    /// Makes the calls in order, on one connection.
    pub async fn make_calls(mut self, judge: &mut Judge<'_>) -> Result<()> {
        for index in 0..judge.calls().len() {
            let execution = self
                .channel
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
            judge.judge_reply(index, reply, execution.metadata.attempt.clone());
            if self.channel.is_stopping() {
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
