//! What a node tells its user, or a caller of its API, when it cannot do what was asked.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub code: ErrorKind,
    /// Names the cause, and where it can, what to do about it.
    pub message: String,
    /// In how many seconds a limit will let the request through.
    #[serde(skip)]
    pub retry_after: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ErrorKind {
    Invalid,
    Unauthorized,
    Forbidden,
    NotFound,
    TooLarge,
    /// A limit of the relay's has been reached.
    TooMany,
    Unreachable,
    /// The server or the instance is switched off.
    Disabled,
    /// The server answered, with an error.
    ServerFailed,
    SignInNeeded,
    SignInFailed,
    Store,
}

impl ErrorKind {
    pub fn because(self, message: impl ToString) -> Error {
        Error { code: self, message: message.to_string(), retry_after: None }
    }
}

impl From<staple_store::Error> for Error {
    fn from(error: staple_store::Error) -> Self {
        use staple_store::Error::*;
        match error {
            SessionGone | InstanceGone | RowGone => ErrorKind::NotFound.because(error),
            TunnelGone => ErrorKind::Unauthorized.because(error),
            SlugTaken | ServerExists | NameTaken => ErrorKind::Invalid.because(error),
            _ => ErrorKind::Store.because(error),
        }
    }
}

impl From<staple_edge::StartError> for Error {
    fn from(error: staple_edge::StartError) -> Self {
        ErrorKind::Invalid.because(error)
    }
}
