//! Looking inside messages for what is wrong with them, and whose fault that is.
//!
//! Each check is a function from a message to the notes that it earns.

pub mod catalog;
pub mod headers;
pub mod numbers;
pub mod results;
pub mod schema;

/// Several items in a sentence, cut short if there are many.
fn listed(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    const SHOWN: usize = 6;
    let mut items = items.into_iter();
    let shown: Vec<_> =
        items.by_ref().take(SHOWN).map(|item| crate::excerpt(item.as_ref(), 80)).collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
