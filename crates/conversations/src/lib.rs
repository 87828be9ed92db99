//! The chat as a node has it: providers, stored conversations, and the turns that are running.

mod export;
mod markdown;
mod providers;
mod service;
mod toolbox;
mod turns;

pub use providers::{Provider, ProviderChanges, ProviderChoice, Providers};
pub use service::{Conversation, ConversationHeading, Conversations, RunningTurn};
pub use turns::{ChatEvent, TurnRequest};
