//! Talking to a server that may do anything, and keeping what it did in a form fit for judging.

mod conversation;
mod draft;
mod duplex;
mod exchange;
mod reply;

pub use conversation::{CLIENT_INFO, Conversation};
pub use draft::Draft;
pub use duplex::Duplex;
pub use exchange::{Ending, Exchange};
pub use reply::{Miss, Reply};

use staple_timeline::excerpt;

/// Something that the server said, short enough for a sentence and on one line.
pub fn quote(text: &str) -> String {
    let start = excerpt(text, 400).split_whitespace().collect::<Vec<_>>().join(" ");
    format!("“{}”", excerpt(&start, 120))
}
