//! The user's rules on messages. While there are none, no body is touched or held back.

mod chain;
mod gate;
mod requests;
mod responses;
mod rewrites;
mod tool_filter;

pub use chain::{LiveRules, Objection, Rule, Rules, SwitchedOff};
pub use gate::{Framing, Gate};
pub use requests::{judge_line, judge_request};
pub use responses::{Rewriter, decoded, rewrite_response, rewrite_standing_stream};
pub use rewrites::Rewrites;
pub use tool_filter::ToolFilter;
