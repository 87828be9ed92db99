//! The probe: why a server works in one client and silently fails in another.
//!
//! It goes through the edge like any caller, never calls a tool, and leaves no MCP session or child
//! behind. Each module of [`areas`] holds a table of checks, and the requests that decide them.

mod areas;
mod check;
mod clients;
mod junit;
mod ledger;
mod report;
mod visit;
mod wire;

pub use areas::{FOREIGN_HOST, catalog};
pub use check::{CheckDescription, Severity};
pub use clients::{Standing, Verdict};
pub use ledger::Observations;
pub use report::{CheckResult, Finding, Heading, Report, Server, Status, Tally, Transport};
pub use visit::{DEFAULT_PATIENCE, Probe};
