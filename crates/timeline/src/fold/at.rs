//! The event that is being folded, with its place in the session.

use crate::Event;

#[derive(Clone, Copy)]
pub struct At<'a> {
    pub seq: u64,
    pub event: &'a Event,
}
