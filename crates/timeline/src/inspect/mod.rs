//! Looking inside messages for what is wrong with them, and whose fault that is.
//!
//! Each check is a function from a message to the notes that it earns.

pub mod catalog;
pub mod headers;
pub mod numbers;
pub mod results;
pub mod schema;
