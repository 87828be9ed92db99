//! Holding one direction of a stdio conversation to a permit, a line at a time.

use std::borrow::Cow;

use super::MAX_JUDGED_BYTES;
use crate::policy::{LivePermit, Permit};

pub struct LineGate {
    permit: LivePermit,
    held: Vec<u8>,
    /// The start of the current line went on before there was anything to hold it to.
    is_mid_line: bool,
}

impl LineGate {
    pub fn new(permit: LivePermit) -> Self {
        Self { permit, held: Vec::new(), is_mid_line: false }
    }

    /// The bytes that may go on now. `judge` is given each whole line while the permit restricts
    /// anything, and gives what is to go in its place. No bytes mean that the stream has ended.
    pub fn pass<'a>(
        &mut self,
        bytes: &'a [u8],
        mut judge: impl FnMut(&Permit, Vec<u8>) -> Vec<u8>,
    ) -> Cow<'a, [u8]> {
        if self.held.is_empty() && !self.permit.borrow().restricts() {
            self.is_mid_line = !bytes.ends_with(b"\n");
            return bytes.into();
        }
        let (permit, mut passed) = (self.permit.borrow().clone(), Vec::new());
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            let ends_line = piece.ends_with(b"\n");
            if self.is_mid_line {
                passed.extend_from_slice(piece);
                self.is_mid_line = !ends_line;
                continue;
            }
            self.held.extend_from_slice(piece);
            if ends_line || self.held.len() > MAX_JUDGED_BYTES {
                passed.append(&mut judge(&permit, std::mem::take(&mut self.held)));
            }
        }
        if bytes.is_empty() && !self.held.is_empty() {
            passed = judge(&permit, std::mem::take(&mut self.held));
        }
        passed.into()
    }
}
