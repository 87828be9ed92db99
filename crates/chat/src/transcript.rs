//! The messages of a running turn. Watchers follow them here, and stop the turn or approve its
//! calls.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::{broadcast, oneshot, watch};

use crate::{Message, ToolCall};

/// A watcher that is further behind than this begins again from the messages as they stand.
const BACKLOG: usize = 4_096;

#[derive(Clone, Debug)]
pub enum TranscriptChange {
    /// A new message, or one that replaces the message with the same id.
    Message(Box<Message>),
    /// More of the last message.
    Delta {
        message: String,
        text: String,
        reasoning: String,
    },
    Ended,
}

pub struct Transcript {
    /// Changes are sent while this lock is held, so that no change falls between a snapshot and its
    /// subscription.
    state: Mutex<State>,
    changes: broadcast::Sender<TranscriptChange>,
    stopped: watch::Sender<bool>,
}

struct State {
    messages: Vec<Message>,
    approvals: HashMap<String, oneshot::Sender<bool>>,
    has_ended: bool,
}

/// A handle for updating one tool call of the last message.
#[derive(Clone)]
pub struct CallSlot {
    pub(crate) transcript: Arc<Transcript>,
    pub id: String,
}

impl Transcript {
    pub fn new(messages: Vec<Message>) -> Arc<Self> {
        let state = State { messages, approvals: HashMap::new(), has_ended: false };
        let changes = broadcast::Sender::new(BACKLOG);
        let stopped = watch::Sender::new(false);
        Arc::new(Self { state: state.into(), changes, stopped })
    }

    pub fn messages(&self) -> Vec<Message> {
        self.state.lock().messages.clone()
    }

    /// The messages as they stand, and unless the turn is over, every change from there on.
    pub fn watch(&self) -> (Vec<Message>, Option<broadcast::Receiver<TranscriptChange>>) {
        let state = self.state.lock();
        (state.messages.clone(), (!state.has_ended).then(|| self.changes.subscribe()))
    }

    pub fn stop(&self) {
        self.stopped.send_replace(true);
    }

    pub async fn stopped(&self) {
        self.stopped.subscribe().wait_for(|stopped| *stopped).await.ok();
    }

    /// Approves or declines a call. Returns whether the call was waiting for approval.
    pub fn approve(&self, call: &str, is_approved: bool) -> bool {
        let waiting = self.state.lock().approvals.remove(call);
        waiting.is_some_and(|waiting| waiting.send(is_approved).is_ok())
    }

    pub fn end(&self) {
        let mut state = self.state.lock();
        state.has_ended = true;
        self.changes.send(TranscriptChange::Ended).ok();
    }

    pub(crate) fn is_stopped(&self) -> bool {
        *self.stopped.borrow()
    }

    pub(crate) fn await_approval(&self, call: &str) -> oneshot::Receiver<bool> {
        let (waiting, answered) = oneshot::channel();
        self.state.lock().approvals.insert(call.into(), waiting);
        answered
    }

    pub(crate) fn push(&self, message: Message) {
        let mut state = self.state.lock();
        self.changes.send(TranscriptChange::Message(Box::new(message.clone()))).ok();
        state.messages.push(message);
    }

    /// The last message, with its index.
    pub(crate) fn last(&self) -> Option<(usize, Message)> {
        let state = self.state.lock();
        let last = state.messages.last()?.clone();
        Some((state.messages.len() - 1, last))
    }

    pub(crate) fn edit(&self, edit: impl FnOnce(&mut Message)) {
        if let Some(last) = self.state.lock().messages.last_mut() {
            edit(last);
            self.changes.send(TranscriptChange::Message(Box::new(last.clone()))).ok();
        }
    }

    /// As [`Self::edit`], for an edit that only appends. Watchers are sent just the new text,
    /// unless `edit` returns true to have the whole message sent.
    pub(crate) fn extend(&self, edit: impl FnOnce(&mut Message) -> bool) {
        let mut state = self.state.lock();
        let Some(last) = state.messages.last_mut() else { return };
        let (text, reasoning) = (last.text.len(), last.reasoning.len());
        let sends_whole = edit(last);
        let change = match (last.text.get(text..), last.reasoning.get(reasoning..)) {
            (Some(""), Some("")) if !sends_whole => return,
            (Some(text), Some(reasoning)) if !sends_whole => TranscriptChange::Delta {
                message: last.id.clone(),
                text: text.into(),
                reasoning: reasoning.into(),
            },
            _ => TranscriptChange::Message(Box::new(last.clone())),
        };
        self.changes.send(change).ok();
    }
}

impl CallSlot {
    pub fn edit(&self, edit: impl FnOnce(&mut ToolCall)) {
        self.transcript.edit(|message| {
            if let Some(call) = message.tool_calls.iter_mut().find(|call| call.id == self.id) {
                edit(call);
            }
        });
    }

    /// Resolves when the user stops the turn.
    pub async fn stopped(&self) {
        self.transcript.stopped().await;
    }
}
