//! Running a stdio server as a child.

mod child;
mod pump;
mod service;
mod stand_in;
mod stderr;

pub use child::{Child, Environment, Launch, SECRET_VARIABLES, StartError};
pub use service::{Output, Service};
pub use stand_in::StandIn;
pub use stderr::Stderr;
