//! A client as the Clients tab shows it: how far it got, and where it differs from another.

use serde::Serialize;
use utoipa::ToSchema;

#[derive(Debug, Serialize, ToSchema)]
pub struct Client {
    pub name: String,
    /// The version that it gave in `clientInfo`.
    #[schema(required)]
    pub version: Option<String>,
    #[schema(required)]
    pub transport: Option<String>,
    /// The version agreed on, or if there was no agreement, the one that the client asked for.
    #[schema(required)]
    pub protocol_version: Option<String>,
    /// The names of the capabilities that it declared.
    pub capabilities: Vec<String>,
    /// Connected, signed in, listed and called, in that order.
    pub steps: Vec<Step>,
    pub calls: u64,
    pub problems: u64,
    /// If it stalled where another client did not.
    #[schema(required)]
    pub divergence: Option<Divergence>,
    /// If its rows cannot be told from another client's, a sentence that says so. Its steps, calls and
    /// problems may then be the other's.
    #[schema(required)]
    pub indistinct: Option<String>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Step {
    pub stage: Stage,
    pub state: StepState,
    /// The newest attempt that shows it.
    #[schema(required)]
    pub attempt: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Connected,
    SignedIn,
    Listed,
    Called,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum StepState {
    Done,
    Failed,
    /// It got further without this.
    NotNeeded,
    NotReached,
    /// It may have done this, in rows that cannot be told from another client's.
    Unknown,
}

impl Client {
    pub fn steps_passed(&self) -> usize {
        self.steps
            .iter()
            .take_while(|step| matches!(step.state, StepState::Done | StepState::NotNeeded))
            .count()
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Divergence {
    pub stage: Stage,
    /// The client that got further.
    pub other: String,
    /// What happened, as a sentence.
    pub text: String,
    /// The two attempts that are compared: those of this stage, or the last before it.
    #[schema(required)]
    pub attempt: Option<String>,
    #[schema(required)]
    pub other_attempt: Option<String>,
    pub contrasts: Vec<Contrast>,
}

/// One thing in which the two differ. A side that lacks it has null.
#[derive(Debug, Serialize, ToSchema)]
pub struct Contrast {
    pub what: String,
    #[schema(required)]
    pub own: Option<String>,
    #[schema(required)]
    pub other: Option<String>,
}
