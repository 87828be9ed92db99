//! The agentic loop: ask the model, run what it calls, and ask again until it has an answer.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use staple_timeline::excerpt;
use tokio::sync::oneshot;

use crate::names::resolve_tools;
use crate::provider::{Exchange, Prompt, Provider, ProviderError};
use crate::{
    Approval, CallSlot, CallStatus, Finish, Message, OfferedTool, Role, Settings, ToolCall,
    Transcript,
};

const MAX_RETRIES: u32 = 3;
/// A provider that asks for a longer pause than this is not waited for.
const MAX_PAUSE: Duration = Duration::from_secs(60);
/// How often a message is stored while it streams. It bounds what a `kill -9` can lose.
const SAVE_EVERY: Duration = Duration::from_millis(500);

/// What a turn needs of the node that it runs in.
pub trait Toolbox: Sync {
    /// Calls a tool. The future must finish soon after [`CallSlot::stopped`] resolves.
    fn call(
        &self,
        tool: &OfferedTool,
        arguments: &str,
        slot: CallSlot,
    ) -> impl Future<Output = CallResult> + Send;

    /// Stores the message at this index of the conversation, with its exchanges with the provider
    /// if they are given.
    fn keep(
        &self,
        index: usize,
        message: &Message,
        exchanges: Option<&[Exchange]>,
    ) -> impl Future<Output = ()> + Send;
}

/// How a tool call ended.
#[derive(Default)]
pub struct CallResult {
    /// JSON text.
    pub result: Option<String>,
    pub error: Option<String>,
    pub attempt: Option<String>,
    pub duration_ms: Option<f64>,
}

pub struct Turn<T> {
    pub provider: Provider,
    pub settings: Settings,
    pub tools: Vec<OfferedTool>,
    pub toolbox: T,
    pub transcript: Arc<Transcript>,
    /// When this turn is a retry, the answer that it replaces. That answer stays stored unless the
    /// retry succeeds.
    pub earlier_answer: Option<Message>,
}

/// A valid call, which is made once it has any approval that it needs.
struct ReadyCall<'a> {
    slot: CallSlot,
    tool: &'a OfferedTool,
    arguments: &'a str,
    approval: Option<oneshot::Receiver<bool>>,
}

impl<T: Toolbox> Turn<T> {
    /// Runs the turn to its end. A provider's error is both returned and put on the last message.
    pub async fn run(&self) -> Result<(), ProviderError> {
        let mut sends_images = self.settings.images != Some(false);
        for round in 0.. {
            let is_last = round == self.settings.rounds();
            let note = is_last.then(|| {
                format!(
                    "It used up its {round} rounds of tool calls, and was asked for its answer."
                )
            });
            let history = self.transcript.messages();
            self.transcript.push(Message {
                model: Some(self.settings.model.clone()),
                note,
                ..Message::new(Role::Assistant)
            });
            let mut exchanges = Vec::new();
            let earlier_answer = if round == 0 { self.earlier_answer.as_ref() } else { None };
            let answered = tokio::select! {
                answered = self.ask(&history, is_last, &mut sends_images, &mut exchanges) => answered,
                () = self.transcript.stopped() => Ok(Finish::Stopped),
                never = self.save_periodically(), if earlier_answer.is_none() => never,
            };
            let finish = *answered.as_ref().unwrap_or(&Finish::Error);
            if let Some(earlier) = earlier_answer
                && matches!(finish, Finish::Error | Finish::Stopped)
            {
                self.fall_back_to(earlier, answered.as_ref().err()).await;
                return answered.map(drop);
            }
            self.transcript.edit(|message| {
                self.assign_call_ids(message, &history);
                message.finish = Some(finish);
                message.waiting = None;
                message.error = answered.as_ref().err().map(ToString::to_string);
            });
            let calls = self.transcript.last().map(|(_, last)| last.tool_calls).unwrap_or_default();
            // Whether to go on depends on the calls, since providers' finish reasons are
            // unreliable.
            let goes_on = finish == Finish::Done && !is_last && !calls.is_empty();
            // Each call is stored as begun before it is sent, so that after a crash a call that ran
            // never looks unmade.
            let mut ready = Vec::new();
            if goes_on {
                ready.extend(calls.iter().filter_map(|call| self.prepare(call)));
            }
            self.keep(Some(&exchanges)).await;
            tokio::select! {
                _ = join_all(ready.into_iter().map(|call| self.call(call))) => {}
                never = self.save_periodically() => never,
            }
            if !calls.is_empty() {
                self.transcript.edit(|message| message.settle(finish));
                if self.transcript.is_stopped() {
                    self.transcript.edit(|message| message.finish = Some(Finish::Stopped));
                }
                self.keep(None).await;
            }
            if !goes_on || self.transcript.is_stopped() {
                return answered.map(drop);
            }
        }
        Ok(())
    }

    /// Puts the earlier answer in the place of a retry that has failed or was stopped.
    async fn fall_back_to(&self, earlier: &Message, error: Option<&ProviderError>) {
        let note = match error {
            Some(error) => {
                format!("Trying again failed, so this is still the earlier answer. {error}")
            }
            None => "Trying again was stopped, so this is still the earlier answer.".into(),
        };
        self.transcript.edit(|retry| {
            *retry = Message { id: retry.id.clone(), note: Some(note), ..earlier.clone() };
        });
        self.keep(None).await;
    }

    async fn ask(
        &self,
        history: &[Message],
        is_last: bool,
        sends_images: &mut bool,
        exchanges: &mut Vec<Exchange>,
    ) -> Result<Finish, ProviderError> {
        let mut retries = 0;
        loop {
            let prompt = Prompt {
                settings: &self.settings,
                history,
                tools: &self.tools,
                is_last,
                sends_images: *sends_images,
            };
            let exchange = exchanges.push_mut(Exchange::default());
            let error = match self.provider.stream(&prompt, &self.transcript, exchange).await {
                Ok(finish) => return Ok(finish),
                Err(error) => error,
            };
            match error {
                ProviderError::Busy { pause, .. }
                    if retries < MAX_RETRIES && pause.is_none_or(|p| p <= MAX_PAUSE) =>
                {
                    let pause = pause.unwrap_or(Duration::from_secs(1 << retries));
                    let waiting = format!(
                        "The provider is busy. Trying again in {} s.",
                        pause.as_secs_f64().ceil()
                    );
                    self.transcript.edit(|message| message.waiting = Some(waiting));
                    tokio::time::sleep(pause).await;
                    self.transcript.edit(|message| message.waiting = None);
                    retries += 1;
                }
                ProviderError::NoImages(_) if *sends_images && prompt.has_images() => {
                    *sends_images = false;
                    let note = "This model does not take images, so they were left out.";
                    self.transcript.edit(|message| message.note = Some(note.into()));
                }
                error => return Err(error),
            }
        }
    }

    /// Gives a new id to each call whose id is missing or already used in the conversation.
    fn assign_call_ids(&self, message: &mut Message, history: &[Message]) {
        let mut taken: HashSet<_> =
            history.iter().flat_map(|m| &m.tool_calls).map(|call| call.id.clone()).collect();
        for call in &mut message.tool_calls {
            while call.id.is_empty() || !taken.insert(call.id.clone()) {
                call.id = crate::message::new_id("call");
            }
        }
        resolve_tools(message, &self.tools);
    }

    /// Fails a call that names no tool or has invalid arguments. Any other call gets its first
    /// status.
    fn prepare<'a>(&'a self, call: &'a ToolCall) -> Option<ReadyCall<'a>> {
        let slot = CallSlot { transcript: self.transcript.clone(), id: call.id.clone() };
        let Some(tool) = self.tools.iter().find(|offered| offered.name == call.name) else {
            let names: Vec<_> = self.tools.iter().map(|offered| offered.name.as_str()).collect();
            let known =
                if names.is_empty() { "none".into() } else { excerpt(&names.join(", "), 1_000) };
            let why = format!(
                "There is no tool \"{}\". The tools are: {known}.",
                excerpt(&call.name, 200)
            );
            slot.edit(|call| call.fail(&why));
            return None;
        };
        let Some(arguments) = call.object_arguments() else {
            let why =
                format!("The arguments are not a JSON object: {}", excerpt(&call.arguments, 500));
            slot.edit(|call| call.fail(&why));
            return None;
        };
        let waits = match self.settings.approval.unwrap_or_default() {
            Approval::Always => true,
            Approval::Never => false,
            Approval::Destructive => tool.is_destructive(),
        };
        let approval = waits.then(|| self.transcript.await_approval(&call.id));
        let status = if waits { CallStatus::AwaitingApproval } else { CallStatus::Calling };
        slot.edit(|call| call.status = status);
        Some(ReadyCall { slot, tool, arguments, approval })
    }

    async fn call(&self, ReadyCall { slot, tool, arguments, approval }: ReadyCall<'_>) {
        if let Some(answered) = approval {
            let is_approved = tokio::select! {
                answer = answered => answer == Ok(true),
                () = self.transcript.stopped() => return,
            };
            if !is_approved {
                return slot.edit(|call| call.fail("The user did not allow this call."));
            }
            slot.edit(|call| call.status = CallStatus::Calling);
            self.keep(None).await;
        }
        let ran = self.toolbox.call(tool, arguments, slot.clone()).await;
        slot.edit(|call| {
            call.status =
                if ran.error.is_some() { CallStatus::Error } else { CallStatus::Completed };
            call.result = ran.result;
            call.error = ran.error;
            call.attempt = ran.attempt;
            call.duration_ms = ran.duration_ms;
            call.progress = None;
            call.questions.clear();
        });
    }

    async fn keep(&self, exchanges: Option<&[Exchange]>) {
        if let Some((index, message)) = self.transcript.last() {
            self.toolbox.keep(index, &message, exchanges).await;
        }
    }

    async fn save_periodically<Never>(&self) -> Never {
        loop {
            tokio::time::sleep(SAVE_EVERY).await;
            self.keep(None).await;
        }
    }
}
