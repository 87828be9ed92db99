//! Storing one batch of a run's events, with the attempts that they change.

use std::cell::RefCell;
use std::collections::HashSet;
use std::sync::LazyLock;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use memchr::memmem::Finder;

use staple_edge::{Captured, Sink};
use staple_store::{Error, InstanceId, OpenRun, Packer, Result, Session, SessionKey};
use staple_timeline::{Direction, Event, EventKind, Fault, FaultCode, Reducer, Scope};

use super::Traffic;
use crate::Node;

/// How long calls in flight can keep a run in a session that is no longer the current one.
const HANDOVER_TIME: Duration = Duration::from_secs(5);
const MAX_LOOKED_UP: usize = 4_096;
static LISTS_TOOLS: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("\"tools/list\""));

thread_local! {
    /// Its compressor is large, so runs share one for each thread.
    static PACKER: RefCell<Packer> = RefCell::default();
}

pub struct Writer {
    node: Node,
    instance: InstanceId,
    sink: Sink,
    traffic: Traffic,
    folder: Reducer,
    /// A batch whose commit was not confirmed: its session, its first seq, and the folder after it.
    doubt: Option<(Session, u64, Reducer)>,
    /// The session that the folder's rows are in.
    session: Option<Session>,
    superseded_at: Option<Instant>,
    /// Scopes whose handshake has been looked for in the store.
    looked_up: HashSet<Scope>,
    has_recalled_tools: bool,
}

impl Writer {
    pub fn new(node: Node, instance: InstanceId, sink: Sink, traffic: Traffic) -> Self {
        Self {
            node,
            instance,
            sink,
            traffic,
            doubt: None,
            folder: Reducer::default(),
            session: None,
            superseded_at: None,
            looked_up: HashSet::new(),
            has_recalled_tools: false,
        }
    }

    pub fn has_written(&self) -> bool {
        self.session.is_some()
    }

    pub fn next_deadline_us(&self) -> Option<u64> {
        self.folder.next_deadline_us()
    }

    /// Stores all of the batch or none of it, so that it can be tried again.
    pub async fn write(&mut self, batch: &mut Vec<Captured>) -> Result<()> {
        if self.had_gone_through(batch).await? {
            return Ok(());
        }
        let session = self.destination().await?;
        self.recall_handshakes(batch).await?;
        self.recall_tools(session.key, batch).await?;
        for replay in batch.iter_mut().filter_map(|captured| captured.event.replay.as_mut()) {
            replay.session.take_if(|original| *original == session.id);
        }
        let written = self.append(&session, batch).await;
        match written {
            Ok(()) => self.session = Some(session),
            Err(Error::SessionGone) => self.start_afresh(self.folder.has_pending()),
            Err(_) => {}
        }
        written
    }

    /// A connection can break between a commit and its confirmation, and no call may be stored twice.
    async fn had_gone_through(&mut self, batch: &[Captured]) -> Result<bool> {
        let Some((session, first_seq, _)) = &self.doubt else { return Ok(false) };
        // Taking the lock waits for a commit that is still under way.
        let stored = match self.node.store.append(session.key).await {
            Err(Error::SessionGone) => None,
            locked => locked
                .map(drop)
                .and(self.node.store.events(session.key, &[*first_seq]).await)?
                .pop(),
        };
        let identity = |event: &Event| (event.run.clone(), event.offset_us, event.kind);
        let is_ours = stored.map(|(_, event)| identity(&event))
            == batch.first().map(|first| identity(&first.event));
        if let Some((session, _, folder)) = self.doubt.take().filter(|_| is_ours) {
            (self.session, self.folder) = (Some(session), folder);
        }
        Ok(is_ours)
    }

    async fn append(&mut self, session: &Session, batch: &[Captured]) -> Result<()> {
        let blocks = PACKER
            .with_borrow_mut(|packer| packer.pack(batch.iter().map(|captured| &captured.event)))?;
        let node = self.node.id().await?;
        // Folding needs the seqs, which are certain only under the lock. They are nearly always the
        // expected ones, so it is done first, while the database may be busy with the last batch.
        let expected_seq = session.last_seq + 1;
        let mut folder = self.folded(batch, expected_seq);
        let mut append = self.node.store.append(session.key).await?;
        let first_seq = append.next_seq();
        if first_seq != expected_seq {
            folder = self.folded(batch, first_seq);
        }
        append.events(blocks).await?;
        append.attempts(folder.take_changes()).await?;
        if batch.last().is_some_and(|last| last.event.kind == EventKind::RunEnd) {
            append.close_run(self.sink.run()).await?;
        } else if self.session.is_none() {
            append.open_run(self.sink.run(), node).await?;
        }
        if let Err(error) = append.commit().await {
            self.doubt = Some((session.clone(), first_seq, folder));
            return Err(error);
        }
        self.folder = folder;
        self.node.events_stored.fetch_add(batch.len() as u64, Relaxed);
        Ok(())
    }

    /// A copy of the folder that has taken the batch, since the commit may fail.
    fn folded(&self, batch: &[Captured], first_seq: u64) -> Reducer {
        let mut folder = self.folder.clone();
        for (seq, Captured { event, .. }) in (first_seq..).zip(batch) {
            folder.push(seq, event);
            if let (Traffic::Agents(held), Some(caller)) = (&self.traffic, &event.caller) {
                held.name(caller, folder.latest_client());
            }
        }
        folder
    }

    /// The instance's current session, unless calls in an earlier one are about to be answered.
    async fn destination(&mut self) -> Result<Session> {
        let current = self.node.store.current_session(&self.instance).await?;
        let Some(earlier) = self.session.clone().filter(|session| session.key != current.key)
        else {
            return Ok(current);
        };
        let waited = self.superseded_at.get_or_insert_with(Instant::now).elapsed();
        if self.folder.has_pending() && waited < HANDOVER_TIME {
            return Ok(earlier);
        }
        let strands_calls = self.folder.has_pending();
        let end = self.sink.own(self.sink.event(EventKind::RunEnd, Direction::ToClient));
        match self.append(&earlier, &[end]).await {
            Ok(()) | Err(Error::SessionGone) => self.start_afresh(strands_calls),
            Err(error) => return Err(error),
        }
        Ok(current)
    }

    /// The answers to calls that are left behind will come as no surprise.
    fn start_afresh(&mut self, strands_calls: bool) {
        self.folder =
            if strands_calls { Reducer::resuming(Vec::new()) } else { Reducer::default() };
        (self.session, self.superseded_at) = (None, None);
        self.looked_up.clear();
        self.has_recalled_tools = false;
    }

    /// Copies in each client's last tool list when this run is about to see its first, so that a
    /// change is noticed across a restart.
    async fn recall_tools(&mut self, session: SessionKey, batch: &mut Vec<Captured>) -> Result<()> {
        let asks = |event: &&Event| {
            event.direction == Direction::ToServer && LISTS_TOOLS.find(&event.body).is_some()
        };
        if !self.has_recalled_tools
            && let Some(request) = batch.iter().map(|captured| &captured.event).find(asks)
        {
            let (time, offset_us) = (request.time, request.offset_us);
            for listing in self.node.store.listings(session).await?.into_iter().rev() {
                let client = serde_json::to_string(&listing.client)?;
                let tools = self.node.listed_tools(session, &listing).await?.join(",");
                let body = format!(r#"{{"client":{client},"tools":[{tools}]}}"#).into_bytes();
                let blank = self.sink.event(EventKind::ToolList, Direction::ToClient);
                batch.insert(0, self.sink.own(Event { time, offset_us, body, ..blank }));
            }
            self.has_recalled_tools = true;
        }
        Ok(())
    }

    /// Copies in the handshake of each MCP session that began before this run, or in another
    /// session, so that its client keeps its name and a run can be rebuilt from its own events.
    async fn recall_handshakes(&mut self, batch: &mut Vec<Captured>) -> Result<()> {
        let mut recalled = Vec::new();
        for Captured { event, .. } in batch.iter() {
            let Some(scope) = event.scope.as_ref() else { continue };
            if self.folder.knows(scope) || self.looked_up.contains(scope) {
                continue;
            }
            if let Some((session, seq)) = self.node.store.opener(&self.instance, scope).await?
                && let Some((_, hello)) = self.node.store.events(session, &[seq]).await?.pop()
            {
                let Event { origin, client, headers, body, redacted, withheld, sealed, .. } = hello;
                let (scope, time, offset_us) = (Some(scope.clone()), event.time, event.offset_us);
                let blank = self.sink.event(EventKind::Handshake, Direction::ToServer);
                recalled.push(Event {
                    time,
                    offset_us,
                    origin,
                    client,
                    scope,
                    headers,
                    body,
                    redacted,
                    withheld,
                    sealed,
                    ..blank
                });
            }
            if self.looked_up.len() == MAX_LOOKED_UP {
                self.looked_up.clear();
            }
            self.looked_up.insert(scope.clone());
        }
        batch.splice(..0, recalled.into_iter().map(|event| self.sink.own(event)));
        Ok(())
    }
}

/// Ends a run on behalf of its dead node.
pub async fn end_abandoned(node: &Node, OpenRun { session, run, .. }: &OpenRun) -> Result<()> {
    let message = "Staple was killed, or its machine stopped. The last moments may be missing.";
    let end = Event {
        run: run.clone(),
        offset_us: 0,
        fault: Some(Box::new(Fault::new(FaultCode::EndedAbruptly, message))),
        ..node.settings.new_run().event(EventKind::RunEnd, Direction::ToClient)
    };
    let mut folder = Reducer::resuming(node.store.pending(*session, run).await?);
    let mut append = node.store.append(*session).await?;
    if append.close_run(run).await? {
        folder.push(append.next_seq(), &end);
        append.events(Packer::default().pack([&end])?).await?;
        append.attempts(folder.take_changes()).await?;
        append.commit().await?;
    }
    Ok(())
}
