//! What a caller can ask of a server, and what can come of asking once.

use staple_client::Failure;
use staple_error::{Error, ErrorKind, Result};
use staple_protocol::Json;

use crate::pooled::Pooled;

/// Each list method, with the member of its result that holds the items.
const LISTS: [(&str, &str); 3] = [
    ("prompts/list", "prompts"),
    ("resources/list", "resources"),
    ("resources/templates/list", "resourceTemplates"),
];

const READS: [&str; 3] = ["completion/complete", "prompts/get", "resources/read"];

/// Parameters and arguments are JSON text.
pub enum Request {
    Tools,
    Tool { name: String, arguments: String, as_task: bool },
    Other { method: String, params: String },
}

pub enum Outcome {
    /// The text of a JSON-RPC response.
    Answered(String),
    Failed {
        failure: Failure,
        /// The connection had been open before this request.
        was_reused: bool,
    },
    /// The specification forbids sending it, for this reason.
    Forbidden(String),
    TimedOut,
    Cancelled,
    Broke(Error),
}

/// What may make a refused request worth sending again.
pub enum Remedy {
    Renew,
    Reconnect,
}

impl Request {
    pub fn check(&self) -> Result<()> {
        let params = match self {
            Self::Tools => return Ok(()),
            Self::Tool { arguments, .. } => arguments,
            Self::Other { method, params }
                if READS.contains(&&**method) || list_key(method).is_some() =>
            {
                params
            }
            Self::Other { .. } => {
                let methods =
                    LISTS.map(|(method, _)| method).into_iter().chain(READS).collect::<Vec<_>>();
                return Err(ErrorKind::Invalid
                    .because(format!("The method is one of {}.", methods.join(", "))));
            }
        };
        let is_object = Json::parse(params.as_bytes()).is_some_and(Json::is_object);
        is_object
            .then_some(())
            .ok_or_else(|| ErrorKind::Invalid.because("params must be a JSON object."))
    }
}

pub fn list_key(method: &str) -> Option<&'static str> {
    LISTS.into_iter().find(|(listed, _)| *listed == method).map(|(_, key)| key)
}

impl Outcome {
    pub async fn remedy(&self, pooled: &Pooled) -> Option<Remedy> {
        let Self::Failed { failure, was_reused } = self else { return None };
        if failure.has_status(&[401]) {
            return Some(Remedy::Renew);
        }
        // Some servers answer 400 where they should answer 404, so the status alone does not tell.
        let may_be_forgotten = *was_reused && failure.has_status(&[400, 404, 405]);
        (may_be_forgotten && !pooled.connection.get()?.is_known().await)
            .then_some(Remedy::Reconnect)
    }
}
