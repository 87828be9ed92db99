//! Paging through a session's rows, and searching them.
//!
//! A search has no index, so that recording pays nothing for it. It scans a stretch at a time and
//! answers within a fixed time with what it has found and where to go on from.

use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use staple_timeline::Attempt;

use crate::query::Needle;
use crate::{Error, Filter, Query, Result, Session, SessionKey, Store, block, rows};

const TIME_PER_PAGE: Duration = Duration::from_millis(150);
const EVENTS_PER_STRETCH: u64 = 100_000;
const ROWS_PER_STRETCH: usize = 1_000;
const BLOCKS_PER_STRETCH: i64 = 16;

/// Which rows a page holds: those just before a seq, or those just after one.
#[derive(Clone, Copy, Debug)]
pub enum Position {
    Before(u64),
    After(u64),
}

#[derive(Debug)]
pub struct Page {
    /// Oldest first. The members of a batch are never split between pages.
    pub attempts: Vec<Attempt>,
    /// The seq to go on from in the same direction, unless the end has been reached. A search can
    /// have one after a page with few rows, or none.
    pub next: Option<u64>,
}

/// Seqs to look through, and which end to begin at.
#[derive(Clone)]
struct Stretch {
    seqs: RangeInclusive<u64>,
    newest_first: bool,
}

impl Stretch {
    fn order(&self) -> &'static str {
        if self.newest_first { "DESC" } else { "ASC" }
    }

    /// The part that comes first, as far as `bound`.
    fn up_to(&self, bound: u64) -> Self {
        let (low, high) = (*self.seqs.start(), *self.seqs.end());
        let seqs = if self.newest_first { bound.max(low)..=high } else { low..=bound.min(high) };
        Self { seqs, ..*self }
    }

    /// The seq that is looked at last.
    fn far_end(&self) -> u64 {
        if self.newest_first { *self.seqs.start() } else { *self.seqs.end() }
    }

    /// The part that is left once everything as far as `seq` has been looked at.
    fn beyond(&self, seq: u64) -> Self {
        let (low, high) = (*self.seqs.start(), *self.seqs.end());
        let seqs = if self.newest_first { low..=seq.saturating_sub(1) } else { seq + 1..=high };
        Self { seqs, ..*self }
    }
}

impl Store {
    pub async fn page(
        &self,
        session: &Session,
        query: &Query,
        position: Position,
        limit: usize,
    ) -> Result<Page> {
        let mut rest = match position {
            Position::Before(seq) => Stretch {
                seqs: 1..=session.last_seq.min(seq.saturating_sub(1)),
                newest_first: true,
            },
            Position::After(seq) => {
                Stretch { seqs: seq.saturating_add(1)..=session.last_seq, newest_first: false }
            }
        };
        let began = Instant::now();
        let mut attempts: Vec<Attempt> = Vec::new();
        let mut next = None;
        while !rest.seqs.is_empty() && attempts.len() <= limit && began.elapsed() < TIME_PER_PAGE {
            let (stretch, found) = match &query.text {
                Some(needle) => self.with_text(session.key, query, needle, &rest).await?,
                None => {
                    self.without_text(session.key, query, &rest, limit + 1 - attempts.len()).await?
                }
            };
            attempts.extend(found);
            rest = rest.beyond(stretch.far_end());
            next = (!rest.seqs.is_empty()).then(|| stretch.far_end());
        }
        if attempts.len() > limit
            && let Some(last) = attempts.get(limit.saturating_sub(1)).map(|row| row.seq)
        {
            attempts
                .retain(|row| if rest.newest_first { row.seq >= last } else { row.seq <= last });
            next = Some(last);
        }
        attempts.sort_by_key(|attempt| (attempt.seq, attempt.part));
        Ok(Page { attempts, next })
    }

    /// Splits rows into those that a query wants, and the others.
    pub async fn partition(
        &self,
        session: SessionKey,
        query: &Query,
        rows: Vec<Attempt>,
    ) -> Result<(Vec<Attempt>, Vec<Attempt>)> {
        let (admitted, mut others): (Vec<_>, Vec<_>) =
            rows.into_iter().partition(|row| query.admits(row));
        let Some(needle) = &query.text else { return Ok((admitted, others)) };
        let seqs = admitted.iter().flat_map(Attempt::events).collect();
        let hits = self.hits_among(session, needle, seqs).await?;
        let (matching, without): (Vec<_>, Vec<_>) =
            admitted.into_iter().partition(|row| has_any(row, &hits));
        others.extend(without);
        Ok((matching, others))
    }

    async fn without_text(
        &self,
        session: SessionKey,
        query: &Query,
        rest: &Stretch,
        wanted: usize,
    ) -> Result<(Stretch, Vec<Attempt>)> {
        let (low, high) = (*rest.seqs.start(), *rest.seqs.end());
        let mut stretch = match (query.needs_scan(), rest.newest_first) {
            (false, _) => rest.clone(),
            (true, true) => rest.up_to(high.saturating_sub(EVENTS_PER_STRETCH)),
            (true, false) => rest.up_to(low.saturating_add(EVENTS_PER_STRETCH)),
        };
        let wanted = if query.cause.is_some() { ROWS_PER_STRETCH } else { wanted };
        let mut found = self.select(session, query, &stretch, 0, wanted as u64).await?;
        // The limit may have fallen inside a batch.
        if found.len() == wanted
            && let Some(last) = found.last().map(|row| row.seq)
        {
            found.retain(|row| row.seq != last);
            let batch = Stretch { seqs: last..=last, ..*rest };
            found.extend(self.select(session, query, &batch, 0, u64::MAX).await?);
            stretch = stretch.up_to(last);
        }
        found.retain(|row| query.admits_cause_of(row));
        Ok((stretch, found))
    }

    async fn with_text(
        &self,
        session: SessionKey,
        query: &Query,
        needle: &Needle,
        rest: &Stretch,
    ) -> Result<(Stretch, Vec<Attempt>)> {
        // Going backwards, the first block is the one that the starting seq lies inside.
        let (condition, start) = match rest.newest_first {
            true => (
                "last_seq <= coalesce((SELECT min(last_seq) FROM blocks WHERE session_key = $1 \
                 AND last_seq >= $2), $2)",
                rest.seqs.end(),
            ),
            false => ("last_seq >= $2", rest.seqs.start()),
        };
        let text = format!(
            "SELECT first_seq, last_seq, data FROM blocks WHERE session_key = $1 AND {condition} \
             ORDER BY last_seq {} LIMIT $3",
            rest.order()
        );
        let blocks: Vec<(u64, u64, Vec<u8>)> =
            sql!(text, session, *start, BLOCKS_PER_STRETCH).all(&self.database).await?;
        let Some((first, last, _)) = blocks.last() else { return Ok((rest.clone(), Vec::new())) };
        let stretch = rest.up_to(if rest.newest_first { *first } else { *last });
        let scanned_to = blocks.iter().map(|(_, last, _)| *last).max().unwrap_or(0);
        let mut hits = scan(blocks, needle.clone()).await?;

        // A row is a candidate if it lasts until a hit, or until after all that was scanned.
        let least_revision = hits.first().copied().unwrap_or(scanned_to + 1);
        let mut rows = self.select(session, query, &stretch, least_revision, u64::MAX).await?;
        let later = rows.iter().flat_map(Attempt::events).filter(|seq| *seq > scanned_to).collect();
        hits.extend(self.hits_among(session, needle, later).await?);
        rows.retain(|row| has_any(row, &hits) && query.admits_cause_of(row));
        Ok((stretch, rows))
    }

    /// The seqs, among these, of the events that hold the text, in order.
    async fn hits_among(
        &self,
        session: SessionKey,
        needle: &Needle,
        mut seqs: Vec<u64>,
    ) -> Result<Vec<u64>> {
        seqs.sort_unstable();
        let mut hits = Vec::new();
        for some in seqs.chunks(512) {
            let events = self.events(session, some).await?.into_iter();
            hits.extend(events.filter(|(_, event)| needle.is_in(&event.body)).map(|(seq, _)| seq));
        }
        Ok(hits)
    }

    async fn select(
        &self,
        session: SessionKey,
        query: &Query,
        stretch: &Stretch,
        least_revision: u64,
        limit: u64,
    ) -> Result<Vec<Attempt>> {
        // SQLite would not choose the partial index by itself.
        let source = match query.filter {
            Filter::Activity => "attempts WHERE origin <> 'probe'",
            Filter::Problems => "attempts INDEXED BY attempts_problems WHERE problem",
            Filter::Everything => "attempts WHERE TRUE",
        };
        let text = format!(
            "SELECT * FROM {source} AND session_key = $1 AND seq BETWEEN $2 AND $3 AND \
             revision >= $4
               AND ($5 IS NULL OR client = $5) AND ($6 IS NULL OR tool = $6)
               AND ($7 IS NULL OR method = $7) AND ($8 IS NULL OR outcome = $8)
               AND ($9 IS NULL OR latency_us > $9) AND ($11 IS NULL OR time_us >= $11)
             ORDER BY seq {order}, part {order} LIMIT $10",
            order = stretch.order()
        );
        let select = sql!(
            text,
            session,
            *stretch.seqs.start(),
            *stretch.seqs.end(),
            least_revision,
            query.client.as_ref(),
            query.tool.as_ref(),
            query.method.as_ref(),
            query.outcome.map(rows::name).transpose()?,
            query.slower_than_us,
            limit,
            query.since,
        );
        self.fetch(select).await
    }
}

/// The seqs of the events in these blocks that hold the text, in order.
async fn scan(blocks: Vec<(u64, u64, Vec<u8>)>, needle: Needle) -> Result<Vec<u64>> {
    let scanning = tokio::task::spawn_blocking(move || {
        let mut hits = Vec::new();
        for (first, last, data) in blocks {
            block::visit(&data, first..=last, |seq, _, body| {
                hits.extend(needle.is_in(body).then_some(seq));
                Ok(())
            })?;
        }
        hits.sort_unstable();
        Ok(hits)
    });
    scanning.await.map_err(|cause| Error::Damaged(cause.to_string()))?
}

fn has_any(row: &Attempt, hits: &[u64]) -> bool {
    row.events().iter().any(|seq| hits.binary_search(seq).is_ok())
}
