//! Recordings wherever they are kept, so that a command reads a relay's as it reads this machine's.

use reqwest::Method;
use serde::Serialize;
use serde_json::{Value, json};
use staple_api::BugReport;
use staple_api::Services;
use staple_catalog::TargetChoice;
use staple_error::{ErrorKind, Result};
use staple_history::{
    Attempt, AttemptDetail, AttemptPage, Export, Follower, Format, Rebuilt, Search, Session,
    SessionList, Update,
};
use staple_history::{ProblemPage, ProblemQuery, Reach};
use staple_protocol::sse::SseParser;
use staple_relay::{Remote, segment, with_json};
use staple_store::{Mark, Position};
use staple_timeline::AttemptId;
use staple_workflows::{Rechecked, ReplayRequest, Replays};
use tokio::sync::mpsc;

const MAX_UPDATE_BYTES: usize = 256 << 20;

#[derive(Clone)]
pub enum Recordings {
    Here(Box<Replays>),
    Relay(Remote),
}

/// A session's updates: read from the store, or sent by a relay.
pub enum Feed {
    Read(Box<Follower>),
    Sent(mpsc::Receiver<Update>),
}

impl Feed {
    /// Waits until the session has moved on.
    pub async fn next(&mut self) -> Result<Update> {
        match self {
            Self::Read(follower) => follower.next().await,
            Self::Sent(updates) => updates
                .recv()
                .await
                .ok_or_else(|| ErrorKind::Unreachable.because("The relay has ended the feed.")),
        }
    }

    /// What has changed so far, which may be nothing.
    pub async fn now(&mut self) -> Result<Update> {
        match self {
            Self::Read(follower) => follower.now().await,
            Self::Sent(updates) => Ok(updates.try_recv().unwrap_or_default()),
        }
    }
}

/// An export on its way.
pub enum Download {
    Here(Box<Export>),
    Relay(Remote, Box<reqwest::Response>),
}

impl Recordings {
    pub fn here(services: &Services) -> Self {
        Self::Here(Box::new(services.replays()))
    }

    /// The same recordings, with these in view. A relay has no projects.
    pub fn within(self, reach: Reach) -> Self {
        match self {
            Self::Here(here) => {
                Self::Here(Box::new(Replays { history: here.history.within(reach), ..*here }))
            }
            relay => relay,
        }
    }

    pub async fn sessions(&self, with_unlisted: bool) -> Result<Vec<Session>> {
        match self {
            Self::Here(here) => here.history.sessions(with_unlisted).await,
            Self::Relay(relay) => Ok(relay
                .get::<SessionList>(&format!("sessions?all={with_unlisted}"))
                .await?
                .sessions),
        }
    }

    /// Without an id, the session last written.
    pub async fn session(&self, id: Option<&str>) -> Result<Session> {
        match (self, id) {
            (Self::Here(here), _) => here.history.session(id).await,
            (Self::Relay(relay), Some(id)) => relay.get(&format!("sessions/{}", segment(id))).await,
            (Self::Relay(_), None) => {
                self.sessions(true).await?.into_iter().next().ok_or_else(|| {
                    ErrorKind::NotFound.because(
                    "The relay has recorded nothing of yours yet. Start with `staple up --relay`.",
                )
                })
            }
        }
    }

    pub async fn rename_session(&self, id: &str, name: &str) -> Result<Session> {
        match self {
            Self::Here(here) => here.history.rename_session(id, name).await,
            Self::Relay(relay) => {
                let request = relay.request(Method::PATCH, &format!("sessions/{}", segment(id)));
                relay.read(with_json(request, &json!({ "name": name }))).await
            }
        }
    }

    pub async fn delete_session(&self, id: &str) -> Result<()> {
        match self {
            Self::Here(here) => here.history.delete_session(id).await,
            Self::Relay(relay) => relay
                .send(relay.request(Method::DELETE, &format!("sessions/{}", segment(id))))
                .await
                .map(drop),
        }
    }

    pub async fn rebuild(&self, id: &str) -> Result<Rebuilt> {
        match self {
            Self::Here(here) => staple_history::rebuild(&here.history, id).await,
            Self::Relay(relay) => {
                relay.post(&format!("sessions/{}/rebuild", segment(id)), &()).await
            }
        }
    }

    /// The id of the session whose problems are asked for, by `named` or by default.
    pub async fn troubled_session(&self, named: Option<&str>) -> Result<String> {
        match (self, named) {
            (Self::Here(here), None) => {
                Ok(staple_history::troubled_session(&here.history).await?.to_string())
            }
            _ => Ok(self.session(named).await?.id),
        }
    }

    pub async fn problems(&self, session: &str, wanted: &ProblemQuery) -> Result<ProblemPage> {
        match self {
            Self::Here(here) => staple_history::problems(&here.history, session, wanted).await,
            Self::Relay(relay) => {
                relay
                    .get(&format!("sessions/{}/problems?{}", segment(session), query(wanted)))
                    .await
            }
        }
    }

    pub async fn bug_report(&self, id: &AttemptId) -> Result<String> {
        match self {
            Self::Here(here) => staple_history::bug_report(&here.history, id).await,
            Self::Relay(relay) => {
                Ok(relay.get::<BugReport>(&format!("{}/report", route_of(id))).await?.markdown)
            }
        }
    }

    pub async fn page_after(
        &self,
        session: &str,
        search: &Search,
        after: u64,
        limit: usize,
    ) -> Result<AttemptPage> {
        match self {
            Self::Here(here) => {
                here.history
                    .page(session, &search.clone().into_query()?, Position::After(after), limit)
                    .await
            }
            Self::Relay(relay) => {
                relay
                    .get(&format!(
                        "sessions/{session}/attempts?after={after}&limit={limit}&{}",
                        query(search)
                    ))
                    .await
            }
        }
    }

    pub async fn follow(&self, session: &str, cursor: u64, search: Search) -> Result<Feed> {
        let relay = match self {
            Self::Here(here) => {
                return Ok(Feed::Read(Box::new(Follower::new(
                    &here.history,
                    session,
                    cursor,
                    search.into_query()?,
                ))));
            }
            Self::Relay(relay) => relay,
        };
        let route = format!("sessions/{session}/feed?after={cursor}&{}", query(&search));
        let mut response = relay.send(relay.request(Method::GET, &route)).await?;
        let (sender, updates) = mpsc::channel(1);
        tokio::spawn(async move {
            let mut parser = SseParser::new(MAX_UPDATE_BYTES);
            while let Ok(Some(piece)) = response.chunk().await {
                let mut read = Vec::new();
                parser.push(&piece, |event| {
                    read.extend(serde_json::from_slice(&event.data.bytes).ok())
                });
                for update in read {
                    sender.send(update).await.ok()?;
                }
            }
            Some(())
        });
        Ok(Feed::Sent(updates))
    }

    pub async fn detail(&self, id: &AttemptId) -> Result<AttemptDetail> {
        match self {
            Self::Here(here) => here.history.detail(id).await,
            Self::Relay(relay) => relay.get(&route_of(id)).await,
        }
    }

    pub async fn revealed(&self, id: &AttemptId) -> Result<AttemptDetail> {
        match self {
            Self::Here(here) => here.history.revealed(id).await,
            Self::Relay(relay) => relay.get(&format!("{}/revealed", route_of(id))).await,
        }
    }

    pub async fn replay(
        &self,
        id: &AttemptId,
        request: ReplayRequest,
        on: Option<&TargetChoice>,
    ) -> Result<Attempt> {
        match self {
            Self::Here(here) => here.replay(id, request, on).await,
            Self::Relay(_) if on.is_some() => Err(ErrorKind::Invalid.because(
                "A relay replays only on the attempt's own server. For --on, export the session \
                 and import it here.",
            )),
            Self::Relay(relay) => relay.post(&format!("{}/replay", route_of(id)), &request).await,
        }
    }

    pub async fn set_mark(&self, id: &AttemptId, mark: Mark, is_on: bool) -> Result<()> {
        match self {
            Self::Here(here) => here.history.set_mark(id, mark, is_on).await,
            Self::Relay(relay) => {
                let route =
                    format!("{}/marks/{}", route_of(id), json!(mark).as_str().unwrap_or_default());
                relay
                    .send(relay.request(if is_on { Method::PUT } else { Method::DELETE }, &route))
                    .await
                    .map(drop)
            }
        }
    }

    pub async fn export(&self, session: &str, format: Format) -> Result<Download> {
        match self {
            Self::Here(here) => Ok(Download::Here(Box::new(
                staple_history::export(&here.history, Some(session), format).await?,
            ))),
            Self::Relay(relay) => {
                let request = relay.request(
                    Method::GET,
                    &format!("sessions/{session}/export?format={}", format.name()),
                );
                Ok(Download::Relay(relay.clone(), Box::new(relay.send(request).await?)))
            }
        }
    }

    pub async fn export_row(&self, id: &AttemptId, format: Format) -> Result<Download> {
        match self {
            Self::Here(here) => Ok(Download::Here(Box::new(
                staple_history::export_row(&here.history, id, format).await?,
            ))),
            Self::Relay(relay) => {
                let request = relay.request(
                    Method::GET,
                    &format!("{}/export?format={}", route_of(id), format.name()),
                );
                Ok(Download::Relay(relay.clone(), Box::new(relay.send(request).await?)))
            }
        }
    }

    pub(crate) async fn recheck(&self, instance: &str) -> Result<Rechecked> {
        match self {
            Self::Here(here) => here.recheck(instance).await,
            Self::Relay(relay) => relay.post(&format!("mcps/{instance}/recheck"), &()).await,
        }
    }
}

impl Download {
    pub async fn next_piece(&mut self) -> Result<Option<Vec<u8>>> {
        match self {
            Self::Here(export) => export.next_piece().await,
            Self::Relay(relay, response) => Ok(response
                .chunk()
                .await
                .map_err(|cause| relay.unreachable(&cause))?
                .map(Into::into)),
        }
    }

    /// How many events have been written and of how many, where that is known.
    pub fn progress(&self) -> Option<(u64, u64)> {
        match self {
            Self::Here(export) => Some(export.progress()),
            Self::Relay(..) => None,
        }
    }
}

fn route_of(id: &AttemptId) -> String {
    format!("attempts/{}", segment(&id.to_string()))
}

fn query(search: &impl Serialize) -> String {
    let Value::Object(parts) = json!(search) else { return String::new() };
    let given = parts.into_iter().filter(|(_, value)| !value.is_null());
    let pairs = given
        .map(|(name, value)| (name, value.as_str().map_or_else(|| value.to_string(), Into::into)));
    url::form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish()
}
