//! Stored conversations: reading, renaming and deleting them.

use jiff::Timestamp;
use serde::Serialize;
use staple_chat::{Exchange, Finish, Message, Settings};

use staple_store as store;
use utoipa::ToSchema;

use crate::catalog::checked_name;
use crate::{ErrorKind, Node, Result};

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct ConversationHeading {
    pub id: String,
    pub title: String,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Timestamp,
    #[schema(value_type = String, format = DateTime)]
    pub updated_at: Timestamp,
    /// A turn of it is running.
    pub running: bool,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Conversation {
    #[serde(flatten)]
    pub heading: ConversationHeading,
    /// Those of its last turn.
    #[schema(required)]
    pub settings: Option<Settings>,
    pub messages: Vec<Message>,
}

impl From<&store::Conversation> for ConversationHeading {
    fn from(stored: &store::Conversation) -> Self {
        Self {
            id: stored.id.clone(),
            title: stored.title.clone().unwrap_or("New conversation".into()),
            created_at: stored.created_at,
            updated_at: stored.updated_at,
            running: stored.node.is_some(),
        }
    }
}

impl Conversation {
    pub(super) fn new(stored: &store::Conversation, messages: Vec<Message>) -> Self {
        let settings = stored.settings.as_deref().and_then(|text| serde_json::from_str(text).ok());
        Self { heading: stored.into(), settings, messages }
    }
}

impl Node {
    /// The one last written first.
    pub async fn conversations(&self) -> Result<Vec<ConversationHeading>> {
        Ok(self.store.conversations().await?.iter().map(Into::into).collect())
    }

    pub async fn new_conversation(&self) -> Result<Conversation> {
        self.conversation(&self.store.add_conversation().await?).await
    }

    pub async fn conversation(&self, id: &str) -> Result<Conversation> {
        let stored = self.stored_conversation(id).await?;
        let messages = match self.turns.get(id) {
            Some(turn) => turn.transcript.messages(),
            None => self.stored_messages(&stored).await?,
        };
        Ok(Conversation::new(&stored, messages))
    }

    pub async fn rename_conversation(&self, id: &str, title: &str) -> Result<Conversation> {
        self.store.rename_conversation(id, checked_name(title)?).await?;
        self.conversation(id).await
    }

    pub async fn delete_conversation(&self, id: &str) -> Result<()> {
        self.stored_conversation(id).await?;
        self.turns.get(id).inspect(|turn| turn.transcript.stop());
        Ok(self.store.delete_conversation(id).await?)
    }

    /// What was sent to the model for one of its messages, and what came back.
    pub async fn model_exchanges(&self, id: &str, message: &str) -> Result<Vec<Exchange>> {
        let place =
            self.conversation(id).await?.messages.iter().position(|known| known.id == message);
        let place =
            place.ok_or_else(|| ErrorKind::NotFound.because("There is no such message."))?;
        let stored = self.store.exchanges(id, place).await?;
        let exchanges = stored.map(|json| serde_json::from_slice(&json)).transpose();
        Ok(exchanges.map_err(store::Error::from)?.unwrap_or_default())
    }

    pub(super) async fn stored_conversation(&self, id: &str) -> Result<store::Conversation> {
        let found = self.store.conversation(id).await?;
        found.ok_or_else(|| ErrorKind::NotFound.because("There is no such conversation."))
    }

    /// What a node that died left unfinished is given as ended.
    pub(super) async fn stored_messages(
        &self,
        stored: &store::Conversation,
    ) -> Result<Vec<Message>> {
        let read = |body: &String| {
            let mut message: Message = serde_json::from_str(body).map_err(store::Error::from)?;
            if stored.node.is_none() {
                let died = message
                    .finish
                    .is_none()
                    .then(|| "Staple stopped in the middle of this answer.".into());
                message.error = message.error.take().or(died);
                // A message that was stored as it streamed may have calls that have no id yet.
                message.tool_calls.retain(|_| message.finish.is_some());
                message.settle(Finish::Error);
            }
            Ok(message)
        };
        self.store.messages(&stored.id).await?.iter().map(read).collect()
    }
}
