//! What went to a model and came back, for each of its messages.
//!
//! Each request repeats the whole conversation, so a message's exchanges are compressed against those
//! of the message before, and take room only for what is new.

use std::io::{Read, Write};

use crate::packing::damaged;
use crate::{Result, Store, UserId};

/// How many messages may have to be unpacked to read one.
const MAX_CHAIN: usize = 64;
/// A base this far back, as a power of two in bytes, can still be referred to.
const MAX_WINDOW_LOG: u32 = 27;
const MIN_WINDOW_LOG: u32 = 10;
/// Exchanges that format 1 stored begin with this, since they are compressed and not sealed.
const ZSTD_MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];

/// One message's exchanges, unpacked.
struct Unpacked {
    place: u64,
    json: Vec<u8>,
    /// How many messages had to be unpacked to get `json`.
    chain: usize,
}

impl Store {
    /// The JSON of a message's exchanges, unless it has none or they have been removed.
    pub async fn exchanges(&self, conversation: &str, place: usize) -> Result<Option<Vec<u8>>> {
        let latest = self.latest_exchanges(conversation, place + 1).await?;
        Ok(latest.filter(|latest| latest.place == place as u64).map(|latest| latest.json))
    }

    pub(crate) async fn put_exchanges(
        &self,
        conversation: &str,
        place: usize,
        json: &[u8],
    ) -> Result<()> {
        let base = self.latest_exchanges(conversation, place).await?;
        let base = base.filter(|base| base.chain < MAX_CHAIN);
        let packed = pack(json, base.as_ref().map_or(&[], |base| &base.json)).map_err(damaged)?;
        let sealed = self.sealer.seal_bytes(conversation, &packed)?;
        let text = "UPDATE messages SET exchanges = $3, exchanges_base = $4
                    WHERE conversation_id = $1 AND place = $2";
        let update = sql!(text, conversation, place, sealed, base.map(|base| base.place));
        self.execute(update).await.map(drop)
    }

    /// Removes the exchanges of each user's oldest conversations, until each user's take at most
    /// `limit` bytes. The messages stay.
    pub async fn trim_exchanges(&self, limit: u64) -> Result<()> {
        let text = "SELECT user_id, id, CAST(sum(length(exchanges)) AS BIGINT)
                    FROM conversations JOIN messages ON conversation_id = id
                    WHERE exchanges IS NOT NULL
                    GROUP BY user_id, id, updated_at_us ORDER BY user_id, updated_at_us DESC";
        let sizes: Vec<(UserId, String, u64)> = sql!(text).all(&self.database).await?;
        for of_one_user in sizes.chunk_by(|left, right| left.0 == right.0) {
            let mut total = 0;
            for (_, conversation, bytes) in of_one_user {
                let is_newest = total == 0;
                total += bytes;
                if total > limit && !is_newest {
                    let text = "UPDATE messages SET exchanges = NULL, exchanges_base = NULL
                                WHERE conversation_id = $1";
                    self.execute(sql!(text, conversation)).await?;
                }
            }
        }
        Ok(())
    }

    /// The exchanges of the last message before `end` that has any.
    async fn latest_exchanges(&self, conversation: &str, end: usize) -> Result<Option<Unpacked>> {
        let text = "SELECT place, exchanges FROM messages
                    WHERE conversation_id = $1 AND place < $2 AND exchanges IS NOT NULL
                      AND place >= (SELECT max(place) FROM messages
                                    WHERE conversation_id = $1 AND place < $2
                                      AND exchanges IS NOT NULL AND exchanges_base IS NULL)
                    ORDER BY place";
        let chain: Vec<(u64, Vec<u8>)> = sql!(text, conversation, end).all(&self.database).await?;
        let mut latest = None::<Unpacked>;
        for (count, (place, stored)) in (1..).zip(chain) {
            let packed = match stored.starts_with(&ZSTD_MAGIC) {
                true => Some(stored),
                false => self.sealer.open_bytes(conversation, &stored),
            };
            let packed = packed.ok_or_else(|| self.sealer.cannot_open())?;
            let base = latest.map(|earlier| earlier.json).unwrap_or_default();
            let json = unpack(&packed, &base).map_err(damaged)?;
            latest = Some(Unpacked { place, json, chain: count });
        }
        Ok(latest)
    }
}

fn pack(json: &[u8], base: &[u8]) -> std::io::Result<Vec<u8>> {
    let span = (base.len() + json.len()).next_power_of_two().ilog2();
    let mut encoder = zstd::Encoder::with_ref_prefix(Vec::new(), 3, base)?;
    encoder.window_log(span.clamp(MIN_WINDOW_LOG, MAX_WINDOW_LOG))?;
    encoder.long_distance_matching(true)?;
    encoder.write_all(json)?;
    encoder.finish()
}

fn unpack(packed: &[u8], base: &[u8]) -> std::io::Result<Vec<u8>> {
    let mut json = Vec::new();
    zstd::Decoder::with_ref_prefix(packed, base)?.read_to_end(&mut json)?;
    Ok(json)
}
