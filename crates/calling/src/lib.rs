//! The one way in which Staple calls a server. Each call names its caller: whose credentials it
//! presents, which environment it runs in, and which connection it uses. Nothing here ever falls back
//! to somebody else's.

mod call;
mod caller;
mod channel;
mod conclusion;
mod credentials;
mod errand;
mod execution;
mod forwarded;
mod original;
mod pool;
mod pooled;
mod renewal;
mod request;
mod sending;
mod service;
mod serving;
mod tool_list;

pub use call::{Call, CallEvent};
pub use caller::{CallerSpec, Whose};
pub use channel::{Channel, DEFAULT_TIMEOUT};
pub use credentials::{Presented, has_credential};
pub use errand::Errand;
pub use execution::{Execution, FailureCode};
pub use original::{as_it_ran, presented_again};
pub use pool::Pool;
pub use renewal::{authorizer, renew, sign_in_error};
pub use request::Request;
pub use service::{Calling, Serving, Tunnels, new_edge};
pub use tool_list::{ToolList, Violation, typed_arguments};
