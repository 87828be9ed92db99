//! The first place where a client that stalls differs from one that works.

use staple_error::Result;

use crate::client_views::{Client, Contrast, Divergence, Stage, Step, StepState};
use crate::halves::Halves;
use crate::service::History;

/// The request headers that servers most often treat clients differently by.
const TELLING_HEADERS: [&str; 6] =
    ["accept", "authorization", "content-type", "host", "mcp-protocol-version", "origin"];

pub async fn divergence(
    history: &History,
    own: &Client,
    other: &Client,
) -> Result<Option<Divergence>> {
    let passed = own.steps_passed();
    if other.steps_passed() <= passed {
        return Ok(None);
    }
    let Some(step) = own.steps.get(passed) else { return Ok(None) };
    // If it never took this step, what it was told in the last one is where to look.
    let compared =
        own.steps[..=passed].iter().zip(&other.steps).rfind(|(own, _)| own.attempt.is_some());
    let (attempt, other_attempt) =
        compared.map_or((None, None), |(own, other)| (own.attempt.clone(), other.attempt.clone()));
    let own_facts = facts(history, own, attempt.as_deref()).await?;
    let other_facts = facts(history, other, other_attempt.as_deref()).await?;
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
    history: &History,
    client: &Client,
    attempt: Option<&str>,
) -> Result<Vec<(String, Option<String>)>> {
    let halves = match attempt.and_then(|id| id.parse().ok()) {
        Some(id) => history.halves_of(&id).await?,
        None => None,
    };
    let sent = halves.as_ref().and_then(|halves| halves.sent.as_ref()).map(|(_, event)| event);
    let came_back =
        halves.as_ref().and_then(|halves| halves.came_back.as_ref()).map(|(_, event)| event);
    let answer = halves.as_ref().and_then(Halves::answer);
    let mut facts = vec![
        ("Transport".into(), client.transport.clone()),
        ("Protocol version".into(), client.protocol_version.clone()),
        ("Capabilities".into(), Some(client.capabilities.join(", ")).filter(|all| !all.is_empty())),
        (
            "Path".into(),
            sent.and_then(|event| Some(event.path.as_ref()?.split('?').next()?.into())),
        ),
    ];
    facts.extend(TELLING_HEADERS.map(|name| {
        (format!("Header {name}"), sent.and_then(|event| event.headers.get(name)).map(Into::into))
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
