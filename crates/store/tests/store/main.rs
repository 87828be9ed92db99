//! The store's behaviour, on real database files.

#[cfg(test)]
mod fixture;
#[cfg(test)]
mod recordings;
#[cfg(test)]
mod search;
#[cfg(test)]
mod sharing;
