//! A relay's limits. Each node counts for itself, and each refusal names its setting.

use std::hash::Hash;
use std::net::{IpAddr, Ipv6Addr};
use std::num::NonZeroU32;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use governor::clock::Clock;
use governor::{DefaultKeyedRateLimiter as Limiter, Quota};
use staple_error::{Error, ErrorKind, Result};
use staple_store::{InstanceId, Store, UserId};
use staple_timeline::excerpt;

use crate::guesses::Guesses;

/// So that a flood of requests is no flood of rows.
const REFUSALS_RECORDED_A_SECOND: u32 = 2;

#[derive(Clone, Copy)]
pub struct RelayLimits {
    /// How many tunnels one user may have open.
    pub tunnels: usize,
    /// Agents' requests a second, for one tunnel or endpoint.
    pub tunnel_rate: usize,
    /// How many requests may be open in one tunnel.
    pub tunnel_requests: usize,
    /// One user's requests a second to the API.
    pub user_rate: usize,
    /// How long a sender may keep the relay waiting.
    pub sender_time: Duration,
    /// How long calls in flight get when the relay stops.
    pub drain_time: Duration,
}

impl Default for RelayLimits {
    fn default() -> Self {
        Self {
            tunnels: 20,
            tunnel_rate: 200,
            tunnel_requests: 500,
            user_rate: 200,
            sender_time: Duration::from_secs(30),
            drain_time: Duration::from_secs(10),
        }
    }
}

/// The address that a request to a relay came from, in the request's extensions.
#[derive(Clone, Copy)]
pub struct ClientAddress(pub IpAddr);

pub struct Limiters {
    pub settings: RelayLimits,
    pub refused: AtomicU64,
    agents: Limiter<InstanceId>,
    rows: Limiter<InstanceId>,
    /// A user's guests are counted apart from the user.
    users: Limiter<(UserId, bool)>,
    guesses_at_name: Guesses<String>,
    guesses_from: Guesses<IpAddr>,
    /// What apps ask of the authorization server before anybody has approved them.
    strangers: Limiter<IpAddr>,
}

impl Limiters {
    pub fn new(settings: RelayLimits) -> Self {
        let count = |number: usize| {
            NonZeroU32::new(u32::try_from(number).unwrap_or(u32::MAX)).unwrap_or(NonZeroU32::MIN)
        };
        let a_second = |rate: usize| Quota::per_second(count(rate.min(1_000_000_000)));

        Self {
            settings,
            refused: AtomicU64::new(0),
            agents: Limiter::keyed(a_second(settings.tunnel_rate)),
            rows: Limiter::keyed(a_second(REFUSALS_RECORDED_A_SECOND as usize)),
            users: Limiter::keyed(a_second(settings.user_rate)),
            guesses_at_name: Guesses::new(10, 2),
            guesses_from: Guesses::new(30, 6),
            strangers: Limiter::keyed(Quota::per_minute(count(60)).allow_burst(count(120))),
        }
    }

    pub fn admit_agent(&self, instance: &InstanceId) -> Result<()> {
        self.admit(
            &self.agents,
            instance,
            "This server is being called more often than the relay's STAPLE_TUNNEL_RATE allows.",
        )
    }

    pub fn admit_user(&self, view: &Store) -> Result<()> {
        let why = "You are calling the API more often than the relay's STAPLE_USER_RATE allows.";
        self.admit(&self.users, &(view.user().clone(), view.is_guest()), why)
    }

    pub fn admit_guess(&self, name: Option<&str>, from: IpAddr) -> Result<()> {
        let why = "There have been too many tries. Wait a little, and try again.";
        let refuse = |wait| self.refusal(why, wait);
        self.guesses_from.admit(network_of(from)).map_err(refuse)?;
        name.map_or(Ok(()), |name| self.guesses_at_name.admit(excerpt(name, 100)).map_err(refuse))
    }

    /// A try that was admitted has turned out to be right, and so was no guess.
    pub fn forgive_guess(&self, name: Option<&str>, from: IpAddr) {
        self.guesses_from.pay_back(&network_of(from));
        if let Some(name) = name {
            self.guesses_at_name.pay_back(&excerpt(name, 100));
        }
    }

    pub fn admit_stranger(&self, from: IpAddr) -> Result<()> {
        self.admit(
            &self.strangers,
            &network_of(from),
            "This address has asked too often. Wait a little.",
        )
    }

    pub fn admit_tunnel(&self, others: usize) -> Result<()> {
        let limit = self.settings.tunnels;
        let why = || {
            format!(
                "You have {limit} tunnels open, which is the relay's STAPLE_MAX_TUNNELS. Stop one first."
            )
        };
        if others < limit { Ok(()) } else { Err(self.refusal(&why(), Duration::from_secs(5))) }
    }

    pub fn too_many_requests(&self) -> Error {
        let why =
            "This tunnel has as many requests open as the relay's STAPLE_TUNNEL_REQUESTS allows.";
        self.refusal(why, Duration::from_secs(1))
    }

    pub fn is_worth_a_row(&self, instance: &InstanceId) -> bool {
        self.rows.check_key(instance).is_ok()
    }

    pub fn forget_idle(&self) {
        self.agents.retain_recent();
        self.rows.retain_recent();
        self.users.retain_recent();
        self.guesses_at_name.forget_idle();
        self.guesses_from.forget_idle();
        self.strangers.retain_recent();
    }

    fn admit<K: Clone + Eq + Hash>(&self, limiter: &Limiter<K>, key: &K, why: &str) -> Result<()> {
        limiter
            .check_key(key)
            .map_err(|until| self.refusal(why, until.wait_time_from(limiter.clock().now())))
    }

    fn refusal(&self, why: &str, wait: Duration) -> Error {
        self.refused.fetch_add(1, Relaxed);
        Error { retry_after: Some(wait.as_secs() + 1), ..ErrorKind::TooMany.because(why) }
    }
}

/// Whoever has one IPv6 address has the rest of its /64.
fn network_of(address: IpAddr) -> IpAddr {
    match address {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}
