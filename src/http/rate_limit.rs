//! Rate limits. Each buyer has one for purchases and one for everything else. Callers without a token have one per
//! address.

use std::{
    hash::{BuildHasher, RandomState},
    net::IpAddr,
    num::NonZeroU32,
    sync::atomic::{AtomicU32, Ordering},
    time::Duration,
};

use governor::{DefaultKeyedRateLimiter, Quota, clock::Clock};

use crate::{config::Settings, domain::caller::Caller, graphql::ApiError};

/// Idle senders are forgotten after every so many charges. A sender is idle at most a second after its last request, so
/// memory grows with the requests of one second, and not with the number of callers.
const SWEEP_EVERY: u32 = 16_384;

/// A search counts as one more operation for this many rows.
const ROWS_PER_OPERATION: u64 = 20_000;

/// Which of a buyer's two limits an operation counts against. They are separate, so that a busy page cannot get its own
/// purchase refused.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Rate {
    Buying,
    Other,
}

#[derive(Clone, Copy, PartialEq)]
enum Work {
    Operation,
    Search { rows: u64 },
}

pub struct RateLimits {
    buyers: Limiter,
    addresses: Limiter,
    hasher: RandomState,
}

struct Limiter {
    rates: DefaultKeyedRateLimiter<(u64, Rate)>,
    per_second: u32,
    requests: AtomicU32,
}

impl Limiter {
    fn new(per_second: u32) -> Self {
        let quota = Quota::per_second(NonZeroU32::new(per_second).unwrap_or(NonZeroU32::MIN));
        Self { rates: DefaultKeyedRateLimiter::keyed(quota), per_second, requests: AtomicU32::new(1) }
    }

    fn charge(&self, key: (u64, Rate), work: Work) -> Result<(), ApiError> {
        if self.requests.fetch_add(1, Ordering::Relaxed).is_multiple_of(SWEEP_EVERY) {
            self.rates.retain_recent();
        }
        let operations = match work {
            Work::Operation => 1,
            // A search and its operation together cost at most one second's allowance, or it could never run.
            Work::Search { rows } => (rows / ROWS_PER_OPERATION).min(u64::from(self.per_second) - 1) as u32,
        };
        match NonZeroU32::new(operations).map(|operations| self.rates.check_key_n(&key, operations)) {
            Some(Ok(Err(until))) => {
                let wait = until.wait_time_from(self.rates.clock().now());
                // A refused search must also wait for one more operation, since its retry pays for that again.
                Err(ApiError::RateLimited(
                    wait + Duration::from_secs(u64::from(work != Work::Operation)) / self.per_second,
                ))
            }
            _ => Ok(()),
        }
    }
}

impl RateLimits {
    pub fn new(settings: &Settings) -> Self {
        Self {
            buyers: Limiter::new(settings.buyer_rate),
            addresses: Limiter::new(settings.address_rate),
            hasher: RandomState::new(),
        }
    }

    /// The meter for one request. Callers with a known role are the merchant's own people and systems, and have no
    /// limit.
    pub fn meter<'a>(&'a self, caller: Option<&Caller>, address: IpAddr) -> Meter<'a> {
        let account = match (caller, address) {
            (Some(caller), _) if caller.has_known_role() => None,
            (Some(caller), _) => Some((&self.buyers, self.hasher.hash_one(&caller.buyer))),
            (None, IpAddr::V4(address)) => Some((&self.addresses, self.hasher.hash_one(address))),
            // One household has a whole /64.
            (None, IpAddr::V6(address)) => Some((&self.addresses, self.hasher.hash_one(&address.segments()[..4]))),
        };
        Meter { account, can_buy: caller.is_some(), advanced: None }
    }
}

/// Charges one request to its sender. The default charges nothing.
#[derive(Default)]
pub struct Meter<'a> {
    /// The limiter, and the hash of the sender's buyer id or address. `None` if the sender has no limit.
    account: Option<(&'a Limiter, u64)>,
    can_buy: bool,
    /// The rate that `advance` has already charged for the present operation.
    advanced: Option<Rate>,
}

impl Meter<'_> {
    /// Charges an operation at its `likely` rate, before the costly parsing that finds out what it is.
    pub fn advance(&mut self, likely: Rate) -> Result<(), ApiError> {
        let paid = self.operation(likely);
        self.advanced = Some(self.own(likely));
        paid
    }

    /// Charges one operation, unless `advance` has already charged it at the same rate.
    pub fn operation(&mut self, rate: Rate) -> Result<(), ApiError> {
        if self.advanced.take() == Some(self.own(rate)) { Ok(()) } else { self.charge(rate, Work::Operation) }
    }

    /// Charges an operation that has failed its checks, unless `advance` has already charged it.
    pub fn mistake(&mut self) -> Result<(), ApiError> {
        if self.advanced.take().is_some() { Ok(()) } else { self.charge(Rate::Other, Work::Operation) }
    }

    pub fn search(&self, rows: u64) -> Result<(), ApiError> {
        if rows == 0 { Ok(()) } else { self.charge(Rate::Other, Work::Search { rows }) }
    }

    /// The rate that applies to this sender. A sender without a token has only `Rate::Other`.
    fn own(&self, rate: Rate) -> Rate {
        if self.can_buy { rate } else { Rate::Other }
    }

    fn charge(&self, rate: Rate, work: Work) -> Result<(), ApiError> {
        self.account.map_or(Ok(()), |(limiter, sender)| limiter.charge((sender, self.own(rate)), work))
    }
}
