//! Limiting guesses at passwords and invitations.
//!
//! A try is paid for before it is checked, so that many at once get no further than one after another.
//! One that turns out to be right is paid back, which a general rate limiter cannot do.

use std::collections::HashMap;
use std::hash::Hash;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

pub struct Guesses<K> {
    /// How many may come at once.
    burst: u32,
    /// How long each one counts for.
    cost: Duration,
    /// When each key's guesses will all have been forgotten.
    paid_off_at: Mutex<HashMap<K, Instant>>,
}

impl<K: Eq + Hash> Guesses<K> {
    pub fn new(burst: u32, a_minute: u32) -> Self {
        Self { burst, cost: Duration::from_secs(60) / a_minute, paid_off_at: Mutex::default() }
    }

    /// The error is how long it is until the next try.
    pub fn admit(&self, key: K) -> Result<(), Duration> {
        let now = Instant::now();
        let mut all = self.paid_off_at.lock();
        let paid_off_at = all.entry(key).or_insert(now);
        let debt = paid_off_at.saturating_duration_since(now) + self.cost;
        let wait = debt.saturating_sub(self.cost * self.burst);
        if !wait.is_zero() {
            return Err(wait);
        }
        *paid_off_at = now + debt;
        Ok(())
    }

    pub fn pay_back(&self, key: &K) {
        if let Some(paid_off_at) = self.paid_off_at.lock().get_mut(key) {
            *paid_off_at = paid_off_at.checked_sub(self.cost).unwrap_or(*paid_off_at);
        }
    }

    pub fn forget_idle(&self) {
        self.paid_off_at.lock().retain(|_, paid_off_at| *paid_off_at > Instant::now());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_right_try_costs_nothing_and_forgives_no_wrong_one() {
        let guesses = Guesses::new(3, 1);
        let mut admitted = Vec::new();
        for is_right in [false, true, true, true, false, true, false, true] {
            admitted.push(guesses.admit("ann").is_ok());
            if is_right && admitted.ends_with(&[true]) {
                guesses.pay_back(&"ann");
            }
        }
        assert_eq!(admitted, [true, true, true, true, true, true, true, false]);
        assert!(guesses.admit("bob").is_ok());
    }
}
