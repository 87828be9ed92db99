//! The steps of Staple's own sign-in, told apart by what each request holds.

use serde::{Deserialize, Serialize};

use crate::{Event, Origin};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SignInStep {
    /// A request without a token, for the server to turn away.
    Challenge,
    Discovery,
    Registration,
    Visit,
    Token,
    Renewal,
    Revocation,
}

impl SignInStep {
    /// The step that a request is, if any. Only a sign-in sends the edge an absolute URL.
    pub(crate) fn of(request: &Event) -> Option<Self> {
        let url = request.path.as_deref().filter(|path| !path.starts_with('/'))?;
        let body = String::from_utf8_lossy(&request.body);
        let step = match request.http_method.as_deref()? {
            "GET" if url.contains("response_type=") => Self::Visit,
            "GET" => Self::Discovery,
            _ if body.contains("grant_type=refresh_token") => Self::Renewal,
            _ if body.contains("grant_type=") => Self::Token,
            _ if body.starts_with("token=") => Self::Revocation,
            _ if body.contains("\"redirect_uris\"") => Self::Registration,
            _ => Self::Challenge,
        };
        (request.origin == Origin::Playground).then_some(step)
    }

    /// What the client did, for a sentence that ends in the URL.
    pub(crate) fn action(self) -> &'static str {
        match self {
            Self::Challenge => "knocked without a token at",
            Self::Discovery => "looked up how to sign in at",
            Self::Registration => "registered as a client at",
            Self::Visit => "sent you to sign in at",
            Self::Token => "asked for a token at",
            Self::Renewal => "renewed its token at",
            Self::Revocation => "gave a token back at",
        }
    }
}
