//! Two rates for each buyer, and one for each address without a token.

use std::{
    hash::{BuildHasher, RandomState},
    net::IpAddr,
    num::NonZeroU32,
    sync::atomic::{AtomicU32, Ordering},
    time::Duration,
};

use governor::{DefaultKeyedRateLimiter, Quota, clock::Clock};

use crate::{config::Settings, domain::caller::Caller, graphql::ApiError};

/// A key counts for at most a second after its last request, and idle ones are dropped after this
/// many requests. So memory follows the requests of one second, not the number of callers.
const SWEEP_EVERY: u32 = 16_384;

/// A search counts as one more operation for this many rows.
const ROWS_PER_OPERATION: u64 = 20_000;

/// They are apart, so that a busy page cannot get its own purchase refused.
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
            // With the operation itself, at most a second's allowance, or it could never run.
            Work::Search { rows } => (rows / ROWS_PER_OPERATION).min(u64::from(self.per_second) - 1) as u32,
        };
        match NonZeroU32::new(operations).map(|operations| self.rates.check_key_n(&key, operations)) {
            Some(Ok(Err(until))) => {
                let wait = until.wait_time_from(self.rates.clock().now());
                // The repeat is charged for its operation again.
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

    /// Staff are the merchant's own systems, and have no limit.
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
    account: Option<(&'a Limiter, u64)>,
    can_buy: bool,
    advanced: Option<Rate>,
}

impl Meter<'_> {
    /// Pays for the operation before costly work finds out what it is.
    pub fn advance(&mut self, likely: Rate) -> Result<(), ApiError> {
        let paid = self.operation(likely);
        self.advanced = Some(self.own(likely));
        paid
    }

    pub fn operation(&mut self, rate: Rate) -> Result<(), ApiError> {
        if self.advanced.take() == Some(self.own(rate)) { Ok(()) } else { self.charge(rate, Work::Operation) }
    }

    /// For an operation that has failed its checks.
    pub fn mistake(&mut self) -> Result<(), ApiError> {
        if self.advanced.take().is_some() { Ok(()) } else { self.charge(Rate::Other, Work::Operation) }
    }

    pub fn search(&self, rows: u64) -> Result<(), ApiError> {
        if rows == 0 { Ok(()) } else { self.charge(Rate::Other, Work::Search { rows }) }
    }

    fn own(&self, rate: Rate) -> Rate {
        if self.can_buy { rate } else { Rate::Other }
    }

    fn charge(&self, rate: Rate, work: Work) -> Result<(), ApiError> {
        self.account.map_or(Ok(()), |(limiter, sender)| limiter.charge((sender, self.own(rate)), work))
    }
}
