//! Figures over a whole session, for the views of its clients and its tools.

use std::collections::HashSet;

use staple_timeline::{Attempt, Outcome};

use crate::{Result, SessionKey, Store, rows};

/// How many of the newest `tools/list` rows are looked at for one that completes a list.
const RECENT_LISTS: i64 = 200;
const MAX_LISTINGS: usize = 8;
const MAX_NOTED: i64 = 10_000;

/// A session's rows that are alike in client, method, outcome and whether they were challenged.
#[derive(Clone, Debug)]
pub struct Tally {
    pub client: Option<String>,
    pub method: Option<String>,
    pub outcome: Outcome,
    /// The server asked for a sign-in.
    pub challenged: bool,
    /// They are not Staple's own.
    pub from_agent: bool,
    pub count: u64,
    /// The seq and part of the newest.
    pub latest: (u64, u32),
}

/// Agents' calls of one tool that took about the same time.
#[derive(Clone, Debug)]
pub struct Timing {
    pub tool: String,
    /// To three significant digits. Absent for calls that were never answered.
    pub latency_us: Option<u64>,
    pub calls: u64,
    pub failures: u64,
}

impl Store {
    pub async fn tallies(&self, session: SessionKey) -> Result<Vec<Tally>> {
        let sql = "SELECT client, method, outcome,
                     outcome <> 'ok' AND coalesce(detail ->> 'status', 0) = 401,
                     origin IN ('agent', 'app'), count(*), max(seq), part
                   FROM attempts WHERE session_key = $1 AND origin <> 'probe' GROUP BY \
                   1, 2, 3, 4, 5";
        let found = sqlx::query_as(sql).bind(session.0).fetch_all(&self.readers).await?;
        let tally = |(client, method, outcome, challenged, from_agent, count, seq, part): (
            _,
            _,
            String,
            _,
            _,
            _,
            _,
            _,
        )| {
            Ok(Tally {
                client,
                method,
                outcome: rows::variant(&outcome)?,
                challenged,
                from_agent,
                count,
                latest: (seq, part),
            })
        };
        found.into_iter().map(tally).collect()
    }

    /// By tool, and within a tool from the quickest to the slowest.
    pub async fn timings(&self, session: SessionKey) -> Result<Vec<Timing>> {
        let sql = "SELECT tool, CASE
                     WHEN latency_us < 1000 THEN latency_us
                     WHEN latency_us < 10000 THEN latency_us / 10 * 10
                     WHEN latency_us < 100000 THEN latency_us / 100 * 100
                     WHEN latency_us < 1000000 THEN latency_us / 1000 * 1000
                     ELSE latency_us / 10000 * 10000 END,
                     count(*), count(*) FILTER (WHERE problem)
                   FROM attempts WHERE session_key = $1 AND tool IS NOT NULL AND origin IN \
                   ('agent', 'app')
                   GROUP BY 1, 2 ORDER BY 1, 2";
        let found = sqlx::query_as(sql).bind(session.0).fetch_all(&self.readers).await?;
        Ok(found
            .into_iter()
            .map(|(tool, latency_us, calls, failures)| Timing { tool, latency_us, calls, failures })
            .collect())
    }

    /// The newest of agents' rows that may have a note with this code.
    pub async fn noted(&self, session: SessionKey, code: &str) -> Result<Vec<Attempt>> {
        let sql = "SELECT * FROM attempts
                   WHERE session_key = $1 AND origin IN ('agent', 'app') AND instr(detail, $2) > 0
                   ORDER BY seq DESC, part DESC LIMIT $3";
        self.fetch(sqlx::query(sql).bind(session.0).bind(code).bind(MAX_NOTED)).await
    }

    /// The row that last completed a list of the tools for each recent client, the newest first.
    pub async fn listings(&self, session: SessionKey) -> Result<Vec<Attempt>> {
        let sql = "SELECT * FROM attempts INDEXED BY attempts_lists
                   WHERE session_key = $1 AND method = 'tools/list' AND origin <> 'replay'
                   ORDER BY seq DESC, part DESC LIMIT $2";
        let mut lists = self.fetch(sqlx::query(sql).bind(session.0).bind(RECENT_LISTS)).await?;
        let mut clients = HashSet::new();
        lists.retain(|row| !row.detail.listing.is_empty() && clients.insert(row.client.clone()));
        lists.truncate(MAX_LISTINGS);
        Ok(lists)
    }
}
