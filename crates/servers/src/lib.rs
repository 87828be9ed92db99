//! The MCP servers that ship inside Staple.

pub mod shop;
