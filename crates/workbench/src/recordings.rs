//! Recordings wherever they are kept, so that a command reads a relay's as it reads this machine's.

use reqwest::Method;
use serde_json::{Value, json};
use staple_protocol::sse::SseParser;
use staple_store::{Mark, Position};
use staple_timeline::AttemptId;
use tokio::sync::mpsc;

use crate::api::SessionList;
use crate::remote::{segment, with_json};
use crate::{
    Attempt, AttemptDetail, AttemptPage, ErrorKind, Export, Feed, Format, Node, Rechecked, Remote,
    ReplayRequest, Result, Search, Session, TargetChoice,
};

const MAX_UPDATE_BYTES: usize = 256 << 20;

#[derive(Clone)]
pub enum Recordings {
    Here(Node),
    Relay(Remote),
}

/// An export on its way.
pub enum Download {
    Here(Box<Export>),
    Relay(Remote, Box<reqwest::Response>),
}

impl Recordings {
    pub async fn sessions(&self) -> Result<Vec<Session>> {
        match self {
            Self::Here(node) => node.sessions().await,
            Self::Relay(relay) => Ok(relay.get::<SessionList>("sessions").await?.sessions),
        }
    }

    /// Without an id, the one last written.
    pub async fn session(&self, id: Option<&str>) -> Result<Session> {
        match (self, id) {
            (Self::Here(node), _) => node.session(id).await,
            (Self::Relay(relay), Some(id)) => relay.get(&format!("sessions/{}", segment(id))).await,
            (Self::Relay(_), None) => self.sessions().await?.into_iter().next().ok_or_else(|| {
                ErrorKind::NotFound.because(
                    "The relay has recorded nothing of yours yet. Start with `staple up --relay`.",
                )
            }),
        }
    }

    pub async fn rename_session(&self, id: &str, name: &str) -> Result<Session> {
        match self {
            Self::Here(node) => node.rename_session(id, name).await,
            Self::Relay(relay) => {
                let request = relay.request(Method::PATCH, &format!("sessions/{}", segment(id)));
                relay.read(with_json(request, &json!({ "name": name }))).await
            }
        }
    }

    pub async fn delete_session(&self, id: &str) -> Result<()> {
        match self {
            Self::Here(node) => node.delete_session(id).await,
            Self::Relay(relay) => relay
                .send(relay.request(Method::DELETE, &format!("sessions/{}", segment(id))))
                .await
                .map(drop),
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
            Self::Here(node) => {
                node.page(session, &search.clone().into_query()?, Position::After(after), limit)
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
            Self::Here(node) => {
                return Ok(Feed::Read(Box::new(node.follow(
                    session,
                    cursor,
                    search.into_query()?,
                ))));
            }
            Self::Relay(relay) => relay,
        };
        let route = format!("sessions/{session}/feed?after={cursor}&{}", query(&search));
        let (mut response, (sender, updates)) =
            (relay.send(relay.request(Method::GET, &route)).await?, mpsc::channel(1));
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
            Self::Here(node) => node.detail(id).await,
            Self::Relay(relay) => relay.get(&route_of(id)).await,
        }
    }

    pub async fn revealed(&self, id: &AttemptId) -> Result<AttemptDetail> {
        match self {
            Self::Here(node) => node.revealed(id).await,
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
            Self::Here(node) => node.replay(id, request, on).await,
            Self::Relay(_) if on.is_some() => Err(ErrorKind::Invalid.because(
                "A relay replays only on the attempt's own server. For --on, export the session \
                 and import it here.",
            )),
            Self::Relay(relay) => relay.post(&format!("{}/replay", route_of(id)), &request).await,
        }
    }

    pub async fn set_mark(&self, id: &AttemptId, mark: Mark, is_on: bool) -> Result<()> {
        match self {
            Self::Here(node) => node.set_mark(id, mark, is_on).await,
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
            Self::Here(node) => {
                Ok(Download::Here(Box::new(node.export(Some(session), format).await?)))
            }
            Self::Relay(relay) => {
                let request = relay.request(
                    Method::GET,
                    &format!("sessions/{session}/export?format={}", format.name()),
                );
                Ok(Download::Relay(relay.clone(), Box::new(relay.send(request).await?)))
            }
        }
    }

    pub(crate) async fn recheck(&self, instance: &str) -> Result<Rechecked> {
        match self {
            Self::Here(node) => node.recheck(instance).await,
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

fn query(search: &Search) -> String {
    let Value::Object(parts) = json!(search) else { return String::new() };
    let given = parts.into_iter().filter(|(_, value)| !value.is_null());
    let pairs = given
        .map(|(name, value)| (name, value.as_str().map_or_else(|| value.to_string(), Into::into)));
    url::form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish()
}
