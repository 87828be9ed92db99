//! The flags of `staple chat`.

use clap::{Args, ValueEnum};

use super::{Json, Target};

#[derive(Args)]
pub struct Chat {
    /// What to say, or - for standard input
    pub prompt: String,
    #[arg(long, short)]
    pub model: String,
    /// An OpenAI-compatible API, such as http://localhost:11434/v1. STAPLE_PROVIDER_KEY gives its
    /// key
    #[arg(long, value_name = "URL")]
    pub base_url: Option<String>,
    /// One of yours, or ollama, llama-cpp, lm-studio, openai, anthropic, openrouter or gemini
    #[arg(long, value_name = "NAME")]
    pub provider: Option<String>,
    /// The system prompt
    #[arg(long, value_name = "TEXT")]
    pub system: Option<String>,
    #[arg(long, value_name = "NUMBER")]
    pub temperature: Option<f64>,
    #[arg(long, value_name = "NUMBER")]
    pub top_p: Option<f64>,
    /// The most tokens in each of the model's messages
    #[arg(long, value_name = "COUNT")]
    pub max_tokens: Option<u32>,
    /// After this many rounds of tool calls, ask the model for its answer [default: 10]
    #[arg(long, value_name = "COUNT")]
    pub max_rounds: Option<u32>,
    /// More members for each request to the provider, as an object
    #[arg(long, value_name = "JSON")]
    pub extra: Option<String>,
    /// Offer only these tools
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub tools: Option<Vec<String>>,
    /// Which calls wait for you. With nobody at the terminal, those are denied
    #[arg(long, value_enum, default_value_t, value_name = "WHEN")]
    pub approval: Approval,
    /// The same as --approval never
    #[arg(long, short)]
    pub yes: bool,
    /// Add this turn to a stored conversation
    #[arg(long = "continue", value_name = "CONVERSATION")]
    pub conversation: Option<String>,
    #[command(flatten)]
    pub output: Json,
    #[command(flatten)]
    pub target: Target,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Approval {
    Always,
    Never,
    /// Those of every tool that is not marked as read-only, or as not destructive
    #[default]
    Destructive,
}
