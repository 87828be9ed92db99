//! The edge's limits. Past any of them, traffic still flows.

const MIB: usize = 1 << 20;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// How many bytes of one message are recorded, before or after decompression.
    pub message: usize,
    /// How many bytes may be waiting to be stored, partial and decoded copies included.
    pub buffer: usize,
    /// How many children one command may have running.
    pub children: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { message: 64 * MIB, buffer: 128 * MIB, children: 16 }
    }
}
