//! The connection of a replay, which the other replays after a save can share.

use std::collections::HashSet;
use std::sync::Arc;

use bytes::Bytes;
use http::HeaderMap;
use staple_protocol::{Message, Payload, RequestId, code};

use crate::{Client, Failure, Host, Listing, NoHost, Rounds};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Health {
    Unopened,
    Open,
    /// The last call got an error, which is also how a dead process's last call is answered.
    InDoubt,
    Spent,
}

pub struct ReplayConnection {
    pub(crate) client: Client,
    pub(crate) health: Health,
    /// The `_meta` that each request needs, if the revision is a modern one.
    pub(crate) meta: Option<String>,
    /// The JSON text of each tool, once they have been listed.
    pub(crate) tools: Option<Vec<String>>,
    used_ids: HashSet<Option<RequestId>>,
}

impl ReplayConnection {
    pub(crate) fn new(client: Client) -> Self {
        Self { client, health: Health::Unopened, meta: None, tools: None, used_ids: HashSet::new() }
    }

    /// Whether another replay can be run on it.
    pub async fn is_usable(&mut self) -> bool {
        if self.health == Health::InDoubt {
            let is_gone = self.meta.is_none() && self.ask("ping").await.is_err();
            self.health = if is_gone { Health::Spent } else { Health::Open };
        }
        self.health != Health::Spent
    }

    /// Today's tools, which are listed once. `None` if the server gives no list.
    pub async fn tools(&mut self) -> Option<&[String]> {
        if self.tools.is_none() {
            let listed = self.rounds(Arc::new(NoHost)).list("tools/list", "tools").await;
            self.tools = match listed {
                Ok(Listing { items: Ok(tools), .. }) => Some(tools),
                Ok(Listing { items: Err(answer), .. })
                | Err(Failure::Status { answer: Some(answer), .. }) => {
                    let code = Message::parse(&answer).and_then(|answer| answer.error_code());
                    (code == Some(code::METHOD_NOT_FOUND)).then(Vec::new)
                }
                Err(_) => None,
            };
        }
        self.tools.as_deref()
    }

    pub fn is_modern(&self) -> bool {
        self.meta.is_some()
    }

    /// Sends a request that has no parameters, and gives its answer's text.
    pub async fn ask(&self, method: &str) -> Result<String, Failure> {
        self.rounds(Arc::new(NoHost)).ask(method, "{}").await
    }

    pub async fn close(self) {
        self.client.close().await;
    }

    pub(crate) async fn call(
        &mut self,
        body: Bytes,
        headers: HeaderMap,
        host: Arc<dyn Host>,
    ) -> Result<(), Failure> {
        // Calls from several MCP sessions may have had one id, which may not repeat in this one.
        let renumbered = match Payload::parse(&body).messages().first() {
            Some(request) if !self.used_ids.insert(request.request_id()) => {
                Some(request.json.with(&["id"], &self.client.next_id()))
            }
            _ => None,
        };
        let answer = self.rounds(host).call(renumbered.map_or(body, Into::into), headers).await?;
        if Message::parse(&answer).is_none_or(|answer| answer.result().is_none()) {
            self.health = Health::InDoubt;
        }
        Ok(())
    }

    fn rounds(&self, host: Arc<dyn Host>) -> Rounds<'_> {
        Rounds::new(&self.client, host, self.meta.clone())
    }
}
