//! The first place where a client that stalls differs from one that works.

use serde::Serialize;
use utoipa::ToSchema;

use super::{Client, Stage, Step, StepState};
use crate::detail::Halves;
use crate::{Node, Result};

/// The request headers that servers most often treat clients differently by.
const TELLING_HEADERS: [&str; 6] =
    ["accept", "authorization", "content-type", "host", "mcp-protocol-version", "origin"];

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

impl Node {
    pub(super) async fn divergence(
        &self,
        own: &Client,
        other: &Client,
    ) -> Result<Option<Divergence>> {
        let passed = own.steps_passed();
        let Some(step) = own.steps.get(passed).filter(|_| other.steps_passed() > passed) else {
            return Ok(None);
        };
        // If it never took this step, what it was told in the last one is where to look.
        let compared =
            own.steps[..=passed].iter().zip(&other.steps).rfind(|(own, _)| own.attempt.is_some());
        let (attempt, other_attempt) = compared
            .map_or((None, None), |(own, other)| (own.attempt.clone(), other.attempt.clone()));
        let (own_facts, other_facts) = (
            self.facts(own, attempt.as_deref()).await?,
            self.facts(other, other_attempt.as_deref()).await?,
        );
        let differing =
            own_facts.into_iter().zip(other_facts).filter(|((_, own), (_, other))| own != other);
        Ok(Some(Divergence {
            stage: step.stage,
            other: other.name.clone(),
            text: sentence(step, &own.name, &other.name),
            attempt,
            other_attempt,
            contrasts: differing
                .map(|((what, own), (_, other))| Contrast { what, own, other })
                .collect(),
        }))
    }

    /// What can be compared of a client and one of its attempts, always in the same order.
    async fn facts(
        &self,
        client: &Client,
        attempt: Option<&str>,
    ) -> Result<Vec<(String, Option<String>)>> {
        let halves = match attempt.and_then(|id| id.parse().ok()) {
            Some(id) => self.halves_of(&id).await?,
            None => None,
        };
        let sent = halves.as_ref().and_then(|halves| halves.sent.as_ref()).map(|(_, event)| event);
        let came_back =
            halves.as_ref().and_then(|halves| halves.came_back.as_ref()).map(|(_, event)| event);
        let answer = halves.as_ref().and_then(Halves::answer);
        let mut facts = vec![
            ("Transport".into(), client.transport.clone()),
            ("Protocol version".into(), client.protocol_version.clone()),
            (
                "Capabilities".into(),
                Some(client.capabilities.join(", ")).filter(|all| !all.is_empty()),
            ),
            (
                "Path".into(),
                sent.and_then(|event| Some(event.path.as_ref()?.split('?').next()?.into())),
            ),
        ];
        facts.extend(TELLING_HEADERS.map(|name| {
            (
                format!("Header {name}"),
                sent.and_then(|event| event.headers.get(name)).map(Into::into),
            )
        }));
        facts.extend([
            (
                "HTTP status".into(),
                came_back.and_then(|event| event.status).map(|status| status.to_string()),
            ),
            (
                "Content type of the answer".into(),
                came_back.and_then(|event| event.headers.get("content-type")).map(Into::into),
            ),
            (
                "JSON-RPC error".into(),
                answer.and_then(|answer| answer.error_code()).map(|code| code.to_string()),
            ),
        ]);
        Ok(facts)
    }
}

fn sentence(step: &Step, own: &str, other: &str) -> String {
    match (step.stage, step.state == StepState::Failed) {
        (Stage::Connected, true) => format!("{own} could not connect. {other} could."),
        (Stage::Connected, false) => {
            format!("{own} reached your server, but never finished connecting. {other} did.")
        }
        (Stage::SignedIn, _) => {
            format!("{own} was asked to sign in, and has not got past that. {other} is in.")
        }
        (Stage::Listed, true) => format!(
            "{own} asked for the tools, and did not get a list that it can use. {other} did."
        ),
        (Stage::Listed, false) => {
            format!("{own} connected, but never asked for the tools. {other} did.")
        }
        (Stage::Called, true) => {
            format!("None of {own}'s calls has worked. {other} has made one that did.")
        }
        (Stage::Called, false) => {
            format!("{own} got the tool list, but has not called a tool. {other} has.")
        }
    }
}
