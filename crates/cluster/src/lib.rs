//! This node among the others that share its store: who it is, how it is deployed, which node runs a
//! piece of work, and how work is passed on.

mod contact;
mod deployment;
mod membership;
mod placement;
pub mod ports;

pub use contact::{Contact, HOST_HEADER, Hop, NODE_HEADER, USER_HEADER};
pub use deployment::{Deployment, PublicUrl};
pub use membership::{Cluster, Visitor};
pub use placement::Work;
pub use ports::port_of;
