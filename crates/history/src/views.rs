//! What the API and `--json` give. These fields are public, and only ever grow.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use staple_timeline::{
    self as timeline, Direction, Note, Origin, Outcome, Recheck, RowKind, SessionId, Wording,
};
use utoipa::ToSchema;

/// One row of the timeline.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Attempt {
    /// `<session>-<seq>`, and `.<part>` for the later members of a batch.
    pub id: String,
    pub session: String,
    pub seq: u64,
    pub part: u32,
    /// Grows whenever the row changes.
    pub revision: u64,
    #[schema(value_type = String, format = DateTime)]
    pub time: Timestamp,
    /// What was sent, as a sentence.
    pub text: String,
    /// The part of `text` that is a name or a path.
    #[schema(required)]
    pub subject: Option<String>,
    /// What came back, as a sentence.
    #[schema(required)]
    pub outcome_text: Option<String>,
    /// The outcome in a word or three.
    #[schema(required)]
    pub verdict: Option<String>,
    pub glyph: String,
    #[schema(required)]
    pub outcome_glyph: Option<String>,
    #[schema(required)]
    pub client: Option<String>,
    pub origin: Origin,
    /// Which way its first half went.
    pub direction: Direction,
    #[schema(required)]
    pub method: Option<String>,
    #[schema(required)]
    pub tool: Option<String>,
    pub outcome: Outcome,
    /// Whether it counts towards the Problems tally.
    pub problem: bool,
    /// The round trip, as seen from the edge.
    #[schema(required)]
    pub latency_ms: Option<f64>,
    /// The HTTP status.
    #[schema(required)]
    pub status: Option<u16>,
    /// The start of what the failing side said.
    #[schema(required)]
    pub error: Option<String>,
    pub notes: Vec<Note>,
    /// On a DROP row, how many events were lost.
    #[schema(required)]
    pub dropped: Option<u64>,
    /// The id of the attempt that this replays.
    #[schema(required)]
    pub replay_of: Option<String>,
    /// It is a replay whose arguments were changed.
    pub edited: bool,
    /// On a replay that a save led to, what it found.
    #[schema(required)]
    pub recheck: Option<Recheck>,
    pub replayable: bool,
    /// It can be kept for the session's test file.
    #[serde(default)]
    #[schema(required)]
    pub keepable: bool,
    /// It is a background row: it only prepared for a replay or cleaned up after one, as its handshake does.
    pub supporting: bool,
}

impl Attempt {
    pub fn new(session: &SessionId, attempt: timeline::Attempt) -> Self {
        let wording = Wording::of(&attempt);
        let replay = attempt.detail.replay.as_deref();

        Self {
            id: attempt.id(session).to_string(),
            session: session.to_string(),
            seq: attempt.seq,
            part: attempt.part,
            revision: attempt.revision,
            time: attempt.time,
            text: wording.text,
            subject: wording.subject,
            outcome_text: wording.outcome_text,
            verdict: wording.verdict.map(Into::into),
            glyph: wording.glyph.into(),
            outcome_glyph: wording.outcome_glyph.map(Into::into),
            origin: attempt.origin,
            direction: attempt.detail.direction,
            outcome: attempt.outcome(),
            problem: attempt.is_problem(),
            latency_ms: attempt.latency_us.map(|latency| latency as f64 / 1000.0),
            status: attempt.detail.status,
            dropped: if attempt.detail.kind == RowKind::Drop { attempt.detail.count } else { None },
            replay_of: replay.map(|replay| replay.original(session).to_string()),
            edited: replay.is_some_and(|replay| replay.edited),
            recheck: attempt.recheck(),
            replayable: attempt.is_client_request() && !attempt.detail.cut,
            keepable: attempt.is_testable() && !attempt.is_pending(),
            supporting: attempt.is_supporting(),
            client: attempt.client.map(Into::into),
            method: attempt.method.map(Into::into),
            tool: attempt.tool.map(Into::into),
            error: attempt.detail.error,
            notes: attempt.detail.notes,
        }
    }

    /// Whether it failed because the server could not be reached or started.
    pub fn was_unreachable(&self) -> bool {
        self.notes.iter().any(|note| {
            matches!(&*note.code, Note::SERVER_UNREACHABLE | Note::START_FAILED | Note::TUNNEL_DOWN)
        })
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct AttemptPage {
    /// Oldest first.
    pub attempts: Vec<Attempt>,
    /// There may be further rows in the direction of paging.
    pub more: bool,
    /// If so, the `before` or `after` to go on with. A search answers in a fixed time with what it
    /// has found so far.
    #[schema(required)]
    pub next: Option<u64>,
    /// How much of the session has been looked through, from 0 to 1.
    pub progress: f64,
    /// Where to begin the feed so as to miss nothing that happens after this page.
    pub cursor: u64,
    /// The session's Problems tally.
    pub problems: u64,
}

/// The recorded traffic of one MCP.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Session {
    pub id: String,
    pub name: String,
    /// Its instance. An imported session has none.
    #[schema(required)]
    pub mcp_id: Option<String>,
    /// The server's URL or command, redacted.
    #[schema(required)]
    pub target: Option<String>,
    /// The URL that agents can connect to now.
    #[schema(required)]
    pub mcp_url: Option<String>,
    /// Agents have to present the agent token there.
    pub needs_agent_token: bool,
    /// A running node is recording into it.
    pub live: bool,
    pub imported: bool,
    /// It has a read-only link.
    pub shared: bool,
    /// How many of its rows are kept as a test.
    pub kept: u64,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Timestamp,
    #[schema(value_type = String, format = DateTime)]
    pub updated_at: Timestamp,
    pub events: u64,
    /// How many rows it has, without the probe's. Background rows count, though the pages show only the
    /// failed ones.
    pub attempts: u64,
    pub problems: u64,
    /// The id of its instance's newest report, and how many findings that has.
    #[schema(required)]
    pub report: Option<String>,
    #[schema(required)]
    pub findings: Option<u64>,
    /// The probe that `staple up` runs as it starts, until that is over.
    #[schema(required)]
    pub probing: Option<Probing>,
}

/// How far the probe that a node runs as it starts has got.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Probing {
    /// The server is not listening yet.
    Waiting,
    Running,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct SessionList {
    pub sessions: Vec<Session>,
}
