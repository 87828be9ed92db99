//! What follows a save, on the node that records: which red calls are tried again, and whether the
//! tools have changed.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use staple_calling::{Call, CallerSpec, Request, ToolList};
use staple_catalog::Connections;
use staple_error::{ErrorKind, Result};
use staple_history::{Attempt, last_try};
use staple_protocol::{Json, hints};
use staple_store::{Filter, Instance, Mark, Position, Query, Session};
use staple_timeline::{self as timeline, AttemptId, Failing};
use utoipa::ToSchema;

use crate::replay::{OnSave, ReplayRequest, Replays};

const MAX_REPLAYS: usize = 20;
/// How far back red calls are looked for.
const MAX_ROWS: usize = 200;
/// The rest of a definition differs with the revision that it was listed in.
const DEFINING: [&str; 5] = ["title", "description", "inputSchema", "outputSchema", "annotations"];

#[derive(Default, Serialize, Deserialize, ToSchema)]
pub struct Rechecked {
    /// Why the server did not come back.
    #[schema(required)]
    pub error: Option<String>,
    pub replayed: usize,
    /// The red calls that are neither read-only nor opted in.
    pub skipped: usize,
    pub tools_changed: bool,
}

struct RedCall {
    id: AttemptId,
    tool: String,
    failing: Failing,
    is_opted_in: bool,
}

impl Rechecked {
    pub fn failed(why: String) -> Self {
        Self { error: Some(why), ..Self::default() }
    }
}

impl RedCall {
    fn may_run(&self, tools: &ToolList) -> bool {
        self.is_opted_in || tools.definition(&self.tool).is_some_and(hints::is_read_only)
    }
}

impl Replays {
    pub async fn recheck(&self, instance: &str) -> Result<Rechecked> {
        let instance = self.calling.catalog.instance(instance).await?;
        if let Some(serving) = self.calling.serving(&instance.id) {
            serving.saved.send_replace(());
        }
        self.calling.pool.invalidate(&instance.id);
        let session = self.history.store.current_session(&instance.id).await?;
        let (before, mut calls) =
            tokio::try_join!(self.tools_last_seen(&instance, &session), self.red_calls(&session))?;
        let mut done = Rechecked::default();

        // Its user is waiting, and each step starts a command anew. So one call goes before the list.
        if let Some(first) = calls.iter().position(|call| call.may_run(&before)) {
            self.try_again(calls.remove(first), &mut done).await?;
        }
        if done.error.is_some() {
            return Ok(done);
        }
        let today = match self.tools_today(&instance).await? {
            Ok(today) => today,
            Err(why) => return Ok(Rechecked { error: Some(why), ..done }),
        };
        for call in calls {
            if !call.may_run(&today) {
                done.skipped += 1;
            } else if done.replayed < MAX_REPLAYS && done.error.is_none() {
                self.try_again(call, &mut done).await?;
            }
        }
        let was_listed = before.refreshed_at.is_some();
        done.tools_changed =
            was_listed && gist(before.allowed_by(&instance)) != gist(today.allowed_by(&instance));
        Ok(done)
    }

    async fn try_again(&self, call: RedCall, done: &mut Rechecked) -> Result<()> {
        let on_save = OnSave { failing: call.failing, only_if_read_only: !call.is_opted_in };
        match self.run_replay(&call.id, ReplayRequest::default(), None, Some(on_save)).await {
            Ok(row) if row.supporting => done.error = Some(words_of(row)),
            Ok(_) => done.replayed += 1,
            Err(refusal) if refusal.code == ErrorKind::Invalid => done.skipped += 1,
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// Agents' calls, the newest first, and one of each that is the same in tool and arguments.
    async fn red_calls(&self, session: &Session) -> Result<Vec<RedCall>> {
        let query = Query { method: Some("tools/call".into()), ..Filter::Problems.into() };
        let mut rows = Vec::new();
        let mut next = Some(u64::MAX);
        while rows.len() < MAX_ROWS
            && let Some(before) = next
        {
            let page = self
                .history
                .store
                .page(session, &query, Position::Before(before), MAX_ROWS)
                .await?;
            rows.extend(
                page.attempts.into_iter().rev().filter(timeline::Attempt::is_replayable_on_save),
            );
            next = page.next;
        }
        let mut opted_in = HashSet::new();
        for row in self.history.store.marked(session.key, Mark::ReplayOnSave).await? {
            opted_in.insert(self.identity(session, &row).await?);
        }
        let mut seen = HashSet::new();
        let mut calls = Vec::new();
        for row in rows {
            let id = row.id(&session.id);
            let identity = self.identity(session, &row).await?;
            if seen.insert(identity.clone())
                && let Some(failing) = self.last_try(&id, row).await?.failing()
            {
                calls.push(RedCall {
                    id,
                    failing,
                    is_opted_in: opted_in.contains(&identity),
                    tool: identity.0,
                });
            }
        }
        Ok(calls)
    }

    async fn identity(
        &self,
        session: &Session,
        row: &timeline::Attempt,
    ) -> Result<(String, String)> {
        let arguments = self
            .history
            .halves(session, row)
            .await?
            .arguments()
            .map(|arguments| arguments.to_string());
        Ok((row.tool.as_deref().unwrap_or_default().into(), arguments.unwrap_or_default()))
    }

    /// How the call went the last time that it was made unchanged.
    async fn last_try(
        &self,
        id: &AttemptId,
        original: timeline::Attempt,
    ) -> Result<timeline::Attempt> {
        let outcomes = self.history.replay_outcomes(id).await?;
        Ok(last_try(&outcomes).map_or(original, |(_, outcome)| outcome.clone()))
    }

    /// The tools as an agent or Staple last listed them, whichever was later.
    async fn tools_last_seen(&self, instance: &Instance, session: &Session) -> Result<ToolList> {
        let cached = self.calling.cached_tools(instance.id.as_str()).await?;
        match self.history.store.listings(session.key).await?.first() {
            Some(row) if Some(row.time) > cached.refreshed_at => Ok(ToolList::of(
                &self.history.store.listed_tools(session.key, row).await?,
                Some(row.time),
            )),
            _ => Ok(cached),
        }
    }

    /// The inner error is the server's.
    async fn tools_today(
        &self,
        instance: &Instance,
    ) -> Result<std::result::Result<ToolList, String>> {
        let mut watcher = self.calling.channel(instance.id.as_str(), CallerSpec::watcher()).await?;
        let listed = watcher.run(&Request::Tools, &Call::unattended()).await;
        watcher.hang_up();
        match listed?.error {
            None => self.calling.cached_tools(instance.id.as_str()).await.map(Ok),
            Some(why) => Ok(Err(why)),
        }
    }
}

fn gist(tools: ToolList) -> BTreeMap<String, [Option<Value>; 5]> {
    let value = |json: Option<Json<'_>>| serde_json::from_str(json?.text()).ok();
    let entry =
        |tool: Json<'_>| Some((tool.get("name")?.as_str()?.into(), tool.pick(DEFINING).map(value)));
    tools.definitions().into_iter().filter_map(entry).collect()
}

fn words_of(row: Attempt) -> String {
    let said: Vec<_> = row.notes.into_iter().map(|note| note.message).chain(row.error).collect();
    if said.is_empty() { row.outcome_text.unwrap_or(row.text) } else { said.join("\n") }
}
