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

/// Something that the server said, on one line. It is shortened only once it has been redacted,
/// since half of a secret would not be recognised.
pub fn quote(text: &str) -> String {
    let words = excerpt(text, 4_000).replace(['“', '”'], "\"");
    format!("“{}”", words.split_whitespace().collect::<Vec<_>>().join(" "))
}

/// A sentence with each of its quotations cut to a length that can be read.
pub fn shorten_quotes(sentence: &str) -> String {
    let shorten = |piece: &str| match piece.split_once('”') {
        Some((quoted, rest)) => format!("{}”{rest}", excerpt(quoted, 120)),
        None => piece.to_owned(),
    };
    sentence.split('“').map(shorten).collect::<Vec<_>>().join("“")
}
