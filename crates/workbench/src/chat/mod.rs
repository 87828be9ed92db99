//! The chat: providers, stored conversations, and the turns that this node is running.

mod conversations;
mod export;
mod markdown;
mod providers;
mod toolbox;
mod turns;

pub use conversations::{Conversation, ConversationHeading};
pub use providers::{Provider, ProviderChanges, ProviderChoice};
pub use turns::{ChatEvent, RunningTurn, TurnRequest, Turns};

use staple_chat::ProviderError;

use crate::{Error, ErrorKind};

impl From<ProviderError> for Error {
    fn from(error: ProviderError) -> Self {
        match error {
            ProviderError::Unreachable(_) => ErrorKind::Unreachable.because(error),
            _ => ErrorKind::ServerFailed.because(error),
        }
    }
}
