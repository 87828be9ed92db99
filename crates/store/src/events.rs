//! Reading events back out of their blocks.

use staple_protocol::Payload;
use staple_timeline::{Attempt, Event};
use std::collections::HashMap;

use crate::{Result, SessionKey, Store, block};

impl Store {
    /// The events with these seqs, which must ascend. Any that have been removed are left out.
    pub async fn events(&self, session: SessionKey, seqs: &[u64]) -> Result<Vec<(u64, Event)>> {
        let mut events = Vec::new();
        let mut unread = seqs;
        while let Some(next) = unread.first()
            && let Some((first, last, data)) = self.block_from(session, *next).await?
        {
            let (inside, beyond) = unread.split_at(unread.partition_point(|seq| *seq <= last));
            let end = inside.last().copied().unwrap_or(last);
            events.extend(block::unpack(&data, first..=end, |seq| {
                inside.binary_search(&seq).is_ok()
            })?);
            unread = beyond;
        }
        Ok(events)
    }

    /// The first `limit` bytes of the bodies of the events with these seqs, which must ascend.
    pub async fn body_starts(
        &self,
        session: SessionKey,
        seqs: &[u64],
        limit: u64,
    ) -> Result<HashMap<u64, Vec<u8>>> {
        let mut starts = HashMap::new();
        let mut unread = seqs;
        while let Some(next) = unread.first()
            && let Some((first, last, data)) = self.block_from(session, *next).await?
        {
            let (inside, beyond) = unread.split_at(unread.partition_point(|seq| *seq <= last));
            starts.extend(block::starts(&data, first, inside, limit)?);
            unread = beyond;
        }
        Ok(starts)
    }

    /// The next block's worth of events after a seq. Empty at the end of the session.
    pub async fn events_after(&self, session: SessionKey, after: u64) -> Result<Vec<(u64, Event)>> {
        match self.block_from(session, after + 1).await? {
            Some((first, last, data)) => block::unpack(&data, first..=last, |seq| seq > after),
            None => Ok(Vec::new()),
        }
    }

    /// The text of each tool in the list that a row completed.
    pub async fn listed_tools(
        &self,
        session: SessionKey,
        listing: &Attempt,
    ) -> Result<Vec<String>> {
        let mut tools = Vec::new();
        for (_, page) in self.events(session, &listing.detail.listing).await? {
            tools.extend(Payload::parse(&page.body).tools());
        }
        Ok(tools)
    }

    /// The block that holds `seq`, or else the first one after it.
    async fn block_from(
        &self,
        session: SessionKey,
        seq: u64,
    ) -> Result<Option<(u64, u64, Vec<u8>)>> {
        let text = "SELECT first_seq, last_seq, data FROM blocks
                    WHERE session_key = $1 AND last_seq >= $2 ORDER BY last_seq LIMIT 1";
        sql!(text, session, seq).optional(&self.database).await
    }
}
