//! Line framing for stdio: one message, or one line of stderr, up to each line feed.

/// Bytes gathered up to a limit, which remember whether more were offered.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Capped {
    pub bytes: Vec<u8>,
    /// Whether bytes past the limit were left out.
    pub cut: bool,
}

impl Capped {
    pub fn extend(&mut self, more: &[u8], limit: usize) {
        let room = if self.cut { 0 } else { limit.saturating_sub(self.bytes.len()) };
        self.cut |= more.len() > room;
        self.bytes.extend_from_slice(&more[..more.len().min(room)]);
    }

    /// Gives up what is held, and takes no more.
    pub fn shed(&mut self) {
        *self = Self { bytes: Vec::new(), cut: true };
    }

    pub fn was_shed(&self) -> bool {
        self.cut && self.bytes.is_empty()
    }
}

/// Splits a byte stream into lines, wherever its chunks happen to end.
///
/// A line is given without its line feed, and keeps a carriage return before it.
#[derive(Debug)]
pub struct LineParser {
    line: Capped,
    limit: usize,
}

impl LineParser {
    /// Lines longer than `limit` bytes are cut there.
    pub fn new(limit: usize) -> Self {
        Self { line: Capped::default(), limit }
    }

    pub fn push(&mut self, mut chunk: &[u8], mut each: impl FnMut(Capped)) {
        while let Some(end) = memchr::memchr(b'\n', chunk) {
            self.line.extend(&chunk[..end], self.limit);
            each(std::mem::take(&mut self.line));
            chunk = &chunk[end + 1..];
        }
        self.line.extend(chunk, self.limit);
    }

    /// How many bytes of an unfinished line are held.
    pub fn held(&self) -> usize {
        self.line.bytes.len()
    }

    /// Gives up what is held of the unfinished line, which then comes out empty and cut.
    pub fn shed(&mut self) {
        self.line.shed();
    }

    /// The last line, if the stream ended without a line feed.
    pub fn finish(&mut self) -> Option<Capped> {
        Some(std::mem::take(&mut self.line)).filter(|line| *line != Capped::default())
    }
}
