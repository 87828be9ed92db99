//! The replays after one save. Calls whose clients open alike share one fresh connection, and so one
//! fresh process of a command.

use staple_calling::{Errand, ToolList, renew};
use staple_catalog::Resolved;
use staple_client::{Replay, ReplayConnection, ReplayError};
use staple_error::{ErrorKind, Result};
use staple_history::Attempt;
use staple_protocol::redact::Removed;
use staple_timeline::outcome_of_replay;

use super::Rechecked;
use super::red_calls::RedCall;
use crate::replay::{ReplayRequest, Replays, learn};

const MAX_REPLAYS: usize = 20;

pub struct Round<'a> {
    replays: &'a Replays,
    /// The lists to ask for beside the tools, until a connection has.
    lists: Option<Vec<&'static str>>,
    /// Today's tools, once a connection has listed them.
    pub tools: Option<ToolList>,
    pub done: Rechecked,
}

/// Replays that can share a connection.
struct Group {
    server: Resolved,
    replays: Vec<Replay>,
    secrets: Vec<Removed>,
}

impl<'a> Round<'a> {
    pub fn new(replays: &'a Replays, lists: Option<Vec<&'static str>>, done: Rechecked) -> Self {
        Self { replays, lists, tools: None, done }
    }

    /// Stops if the server turns out not to be there.
    pub async fn replay(&mut self, mut calls: Vec<RedCall>) -> Result<()> {
        let room = MAX_REPLAYS.saturating_sub(self.done.replayed);
        self.done.left_out += calls.len().saturating_sub(room);
        calls.truncate(room);
        for group in self.grouped(calls).await? {
            if self.done.error.is_none() {
                self.run(group).await?;
            }
        }
        Ok(())
    }

    async fn grouped(&mut self, calls: Vec<RedCall>) -> Result<Vec<Group>> {
        let mut groups: Vec<Group> = Vec::new();
        for call in calls {
            let Group { server, mut replays, secrets } = match self.prepare(call).await {
                Ok(alone) => alone,
                Err(refusal)
                    if matches!(refusal.code, ErrorKind::Invalid | ErrorKind::NotFound) =>
                {
                    self.done.left_out += 1;
                    continue;
                }
                Err(error) => return Err(error),
            };
            let is_alike = |group: &&mut Group| {
                group.server.launch == server.launch && group.replays[0].opens_like(&replays[0])
            };
            match groups.iter_mut().find(is_alike) {
                Some(group) => {
                    group.replays.append(&mut replays);
                    group.secrets.extend(secrets);
                }
                None => groups.push(Group { server, replays, secrets }),
            }
        }
        Ok(groups)
    }

    /// A group of one call.
    async fn prepare(&self, call: RedCall) -> Result<Group> {
        let unedited = ReplayRequest::default();
        let mut original = self.replays.original(&call.id, &unedited).await?;
        let mut server = self.replays.server_for(&original, None, None).await?;
        renew(&self.replays.calling, &mut server, false).await?;
        let secrets = std::mem::take(&mut original.secrets);
        let mut replay = self.replays.plan(original, &server, &unedited)?;
        replay.lists_tools = true;
        replay.only_if_read_only = call.tool.is_some() && !call.is_opted_in;
        replay.link.on_save = Some(call.failing);
        Ok(Group { server, replays: vec![replay], secrets })
    }

    async fn run(&mut self, Group { server, replays, secrets }: Group) -> Result<()> {
        let calling = &self.replays.calling;
        let errand = calling.begin_errand(&server, &[]).await?;
        learn(&errand, &secrets);
        let (has_come_back, tools) = self.converse(&errand, &replays).await;
        let rows = errand.finish().await.all();
        if let Some(tools) = tools {
            calling.store.set_tool_list(&server.instance.id, &tools).await?;
            self.tools = Some(ToolList::of(&tools, None));
        }
        if !has_come_back {
            let steps: Vec<_> =
                rows.into_iter().filter(|row| row.attempt.is_supporting()).collect();
            let step = outcome_of_replay(&steps, |row| &row.attempt);
            let step = step.map(|row| self.replays.history.row(&row.session, row.attempt.clone()));
            self.done.error =
                Some(step.map_or("It did not complete a handshake.".into(), words_of));
        }
        Ok(())
    }

    /// Says whether the server was there for each call, and gives its tools if it listed them.
    async fn converse(
        &mut self,
        errand: &Errand,
        replays: &[Replay],
    ) -> (bool, Option<Vec<String>>) {
        let mut open: Option<ReplayConnection> = None;
        let mut has_come_back = true;
        for replay in replays {
            let connection = match usable(open.take()).await {
                Some(connection) => Ok(connection),
                None => replay.connect(errand.edge.clone()),
            };
            let ran = match connection {
                Ok(connection) => {
                    replay.run_on(open.insert(connection), errand.interrupted()).await
                }
                Err(error) => Err(error),
            };
            match ran {
                Ok(true) => self.done.replayed += 1,
                Ok(false) => {
                    has_come_back = false;
                    break;
                }
                Err(ReplayError::NotReadOnly) => self.done.skipped += 1,
                Err(_) => self.done.left_out += 1,
            }
        }
        let Some(mut connection) = usable(open).await else { return (has_come_back, None) };
        let tools = tokio::select! {
            tools = self.survey(&mut connection) => tools,
            () = tokio::time::sleep(replays[0].timeout) => None,
            () = errand.interrupted() => None,
        };
        connection.close().await;
        (has_come_back, tools)
    }

    async fn survey(&mut self, connection: &mut ReplayConnection) -> Option<Vec<String>> {
        let tools = connection.tools().await?.to_vec();
        if let Some(lists) = self.lists.take() {
            let discovery = connection.is_modern().then_some("server/discover");
            for method in discovery.into_iter().chain(lists) {
                connection.ask(method).await.ok();
            }
        }
        Some(tools)
    }
}

/// Closes a connection that can take no more calls.
async fn usable(connection: Option<ReplayConnection>) -> Option<ReplayConnection> {
    let mut connection = connection?;
    if connection.is_usable().await {
        return Some(connection);
    }
    connection.close().await;
    None
}

fn words_of(row: Attempt) -> String {
    let said: Vec<_> = row.notes.into_iter().map(|note| note.message).chain(row.error).collect();
    if said.is_empty() { row.outcome_text.unwrap_or(row.text) } else { said.join("\n") }
}
