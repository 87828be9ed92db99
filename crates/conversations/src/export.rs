//! A conversation as it may leave Staple: without the secrets that its user, model or tools have said.

use std::collections::BTreeSet;

use serde::Serialize;
use serde::de::DeserializeOwned;
use staple_error::Result;
use staple_protocol::redact::{Redacted, Redactor};
use staple_store as store;

use crate::service::{Conversation, Conversations};

impl Conversations {
    pub async fn redacted_conversation(&self, id: &str) -> Result<Conversation> {
        let mut conversation = self.conversation(id).await?;
        let mut redactor = self.redactor_for(&conversation).await;
        // The arguments go first, since the user may have said a password before it was one.
        for call in conversation.messages.iter_mut().flat_map(|message| &mut message.tool_calls) {
            if let Some(arguments) = redactor.client_message(call.arguments.as_bytes()) {
                call.arguments = Redacted::into_text(arguments);
            }
        }
        conversation.heading.title = redacted_title(&redactor, &conversation);
        conversation.settings = redacted(&redactor, &conversation.settings)?;
        conversation.messages = redacted(&redactor, &conversation.messages)?;
        Ok(conversation)
    }

    /// A redactor that knows the secrets of each server that the conversation has called.
    async fn redactor_for(&self, conversation: &Conversation) -> Redactor {
        let calls = conversation.messages.iter().flat_map(|message| &message.tool_calls);
        let instances: BTreeSet<_> = calls.filter_map(|call| call.mcp_id.as_deref()).collect();
        let mut redactor = Redactor::default();
        for instance in instances {
            if let Ok(server) = self.calling.server(instance).await {
                redactor.adopt(&self.calling.redactor_of(&server).lock());
            }
        }
        redactor
    }
}

/// A title that was cut out of the first message may end in the middle of a secret.
fn redacted_title(redactor: &Redactor, conversation: &Conversation) -> String {
    let title = &conversation.heading.title;
    match conversation.messages.first().map(|first| &first.text) {
        Some(text) if crate::service::title(text) == *title => {
            crate::service::title(&redactor.sentence(text.clone()))
        }
        _ => redactor.sentence(title.clone()),
    }
}

fn redacted<T: Serialize + DeserializeOwned>(redactor: &Redactor, value: &T) -> store::Result<T> {
    Ok(serde_json::from_str(&redactor.result(serde_json::to_string(value)?))?)
}
