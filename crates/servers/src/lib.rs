//! The MCP servers that ship inside Staple.

pub mod assistant;
pub mod shop;
