//! The stored form of events: many to a block, compressed together.
//!
//! A block is one or two zstd frames. Inside, each event is the length of its head (four bytes, little
//! endian), the head as JSON, the length of its body (eight bytes) and the body. Repeated headers
//! cost almost nothing this way, and the head can gain fields without a migration. Seqs are not in
//! the block, so it is packed before the write lock is taken.

use std::io::{self, Cursor, Read};
use std::ops::RangeInclusive;

use staple_timeline::Event;
use zstd::zstd_safe::{
    CCtx, CParameter, ParamSwitch, SafeResult, WriteBuf, compress_bound, get_error_name,
};

use crate::{Error, Result};

/// A block is closed once it holds this much, so that opening one row stays quick.
const BLOCK_BYTES: usize = 256 * 1024;
const LEVEL: i32 = -1;
/// A large body is mostly prose or base64, where looking for repeats is slow and finds little. This
/// level looks less. Literals are entropy-coded to make up for it, which fast levels would skip.
const LARGE_BODY_LEVEL: i32 = -30;

/// Consecutive events, ready to store.
#[derive(Clone, Debug)]
pub struct Block {
    pub(crate) events: u64,
    pub(crate) data: Vec<u8>,
}

/// Packs events into blocks. It keeps its buffers between calls.
#[derive(Default)]
pub struct Packer {
    context: CCtx<'static>,
    plain: Vec<u8>,
}

impl Packer {
    pub fn pack<'a>(&mut self, events: impl IntoIterator<Item = &'a Event>) -> Result<Vec<Block>> {
        let mut blocks = Vec::new();
        let mut count = 0;
        self.plain.clear();
        for event in events {
            self.write_head(event)?;
            count += 1;
            if self.plain.len() + event.body.len() < BLOCK_BYTES {
                self.plain.extend_from_slice(&event.body);
            } else {
                blocks.push(self.close(std::mem::take(&mut count), &event.body)?);
            }
        }
        if count > 0 {
            blocks.push(self.close(count, &[])?);
        }
        Ok(blocks)
    }

    fn write_head(&mut self, event: &Event) -> Result<()> {
        let start = self.plain.len() + 4;
        self.plain.resize(start, 0);
        serde_json::to_writer(&mut self.plain, event)?;
        let length = u32::try_from(self.plain.len() - start).map_err(damaged)?;
        self.plain[start - 4..start].copy_from_slice(&length.to_le_bytes());
        self.plain.extend((event.body.len() as u64).to_le_bytes());
        Ok(())
    }

    /// The last body is a frame of its own, compressed from where it lies, since it may be very large.
    fn close(&mut self, events: u64, last_body: &[u8]) -> Result<Block> {
        let parts = [&self.plain[..], last_body];
        let capacity = parts.iter().map(|part| compress_bound(part.len())).sum();
        let mut data = Cursor::new(Vec::with_capacity(capacity));
        for part in parts.into_iter().filter(|part| !part.is_empty()) {
            compress(&mut self.context, &mut data, part)
                .map_err(|code| damaged(get_error_name(code)))?;
            data.set_position(data.get_ref().len() as u64);
        }
        self.plain.clear();
        Ok(Block { events, data: data.into_inner() })
    }
}

fn compress(context: &mut CCtx<'_>, into: &mut impl WriteBuf, part: &[u8]) -> SafeResult {
    if part.len() < BLOCK_BYTES {
        return context.compress(into, part, LEVEL);
    }
    context.set_parameter(CParameter::CompressionLevel(LARGE_BODY_LEVEL))?;
    context.set_parameter(CParameter::LiteralCompressionMode(ParamSwitch::Enable))?;
    context.compress2(into, part)
}

/// The events of a block whose seqs are `wanted`. Reading stops at the end of `seqs`.
pub fn unpack(
    data: &[u8],
    seqs: RangeInclusive<u64>,
    wanted: impl Fn(u64) -> bool,
) -> Result<Vec<(u64, Event)>> {
    let mut events = Vec::new();
    visit(data, seqs, |seq, head, body| {
        if wanted(seq) {
            events
                .push((seq, Event { body: std::mem::take(body), ..serde_json::from_slice(head)? }));
        }
        Ok(())
    })?;
    Ok(events)
}

/// The first `limit` bytes of the bodies of a block's events whose seqs are `wanted`. A large body is
/// the last of its block, so the rest of it is never decompressed.
pub fn starts(
    data: &[u8],
    first_seq: u64,
    wanted: &[u64],
    limit: u64,
) -> Result<Vec<(u64, Vec<u8>)>> {
    let read = || {
        let mut plain = io::BufReader::with_capacity(1 << 14, zstd::Decoder::with_buffer(data)?);
        let mut starts = Vec::new();
        let mut unread = 0;
        for seq in first_seq..=wanted.last().copied().unwrap_or(0) {
            skip(&mut plain, unread)?;
            let head = read_length::<4>(&mut plain)?;
            skip(&mut plain, head)?;
            unread = read_length::<8>(&mut plain)?;
            if wanted.binary_search(&seq).is_ok() {
                let mut start = Vec::new();
                unread -= plain.by_ref().take(unread.min(limit)).read_to_end(&mut start)? as u64;
                starts.push((seq, start));
            }
        }
        io::Result::Ok(starts)
    };
    read().map_err(damaged)
}

fn skip(reader: &mut impl Read, bytes: u64) -> io::Result<()> {
    io::copy(&mut reader.take(bytes), &mut io::sink()).map(drop)
}

fn read_length<const N: usize>(reader: &mut impl Read) -> io::Result<u64> {
    let mut length = [0; 8];
    reader.read_exact(&mut length[..N])?;
    Ok(u64::from_le_bytes(length))
}

/// Gives the seq, head and body of each of a block's events in turn.
pub fn visit(
    data: &[u8],
    seqs: RangeInclusive<u64>,
    mut each: impl FnMut(u64, &[u8], &mut Vec<u8>) -> Result<()>,
) -> Result<()> {
    let mut plain =
        io::BufReader::with_capacity(1 << 16, zstd::Decoder::with_buffer(data).map_err(damaged)?);
    let mut head = Vec::new();
    let mut body = Vec::new();
    for seq in seqs {
        read_sized::<4>(&mut plain, &mut head)
            .and_then(|()| read_sized::<8>(&mut plain, &mut body))
            .map_err(damaged)?;
        each(seq, &head, &mut body)?;
    }
    Ok(())
}

/// Reads a length of `N` bytes, and then that many bytes.
fn read_sized<const N: usize>(reader: &mut impl Read, bytes: &mut Vec<u8>) -> io::Result<()> {
    let mut left = read_length::<N>(reader)?;
    bytes.clear();
    // A piece at a time, so that a damaged length cannot ask for all of memory at once.
    while left > 0 {
        let start = bytes.len();
        let piece = left.min(BLOCK_BYTES as u64);
        bytes.resize(start + piece as usize, 0);
        reader.read_exact(&mut bytes[start..])?;
        left -= piece;
    }
    Ok(())
}

fn damaged(cause: impl ToString) -> Error {
    Error::Damaged(format!("a block of events is unreadable ({})", cause.to_string()))
}
