//! A child's stderr: its lines as they come, and the last of them for when it dies.

use std::collections::VecDeque;

use staple_protocol::lines::{Capped, LineParser};

const MAX_LINE_BYTES: usize = 64 * 1024;
const TAIL_LINES: usize = 40;
const TAIL_BYTES: usize = 4 * 1024;

pub struct Stderr {
    parser: LineParser,
    tail: VecDeque<Vec<u8>>,
}

impl Default for Stderr {
    fn default() -> Self {
        Self { parser: LineParser::new(MAX_LINE_BYTES), tail: VecDeque::new() }
    }
}

impl Stderr {
    /// Takes the next bytes. No bytes mean that the stream has ended.
    pub fn push(&mut self, bytes: &[u8], mut each: impl FnMut(Capped)) {
        let Self { parser, tail } = self;
        let mut keep = |line: Capped| {
            // Whole lines only, since half of a secret would not be recognised.
            tail.push_back(line.bytes.clone());
            let size = |tail: &VecDeque<Vec<u8>>| tail.iter().map(Vec::len).sum::<usize>();
            while tail.len() > TAIL_LINES || tail.len() > 1 && size(tail) > TAIL_BYTES {
                tail.pop_front();
            }
            each(line);
        };
        match bytes {
            [] => parser.finish().into_iter().for_each(keep),
            _ => parser.push(bytes, &mut keep),
        }
    }

    pub fn tail(&self) -> Capped {
        Capped { bytes: Vec::from(self.tail.clone()).join(&b'\n'), cut: false }
    }
}
