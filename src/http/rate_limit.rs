//! A rate for each buyer, and for each address without a token.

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

#[derive(Clone, Copy, PartialEq)]
pub enum Work {
    Operation,
    Search { rows: u64 },
}

pub struct RateLimits {
    buyers: Limiter,
    addresses: Limiter,
    hasher: RandomState,
}

struct Limiter {
    rates: DefaultKeyedRateLimiter<u64>,
    per_second: u32,
    requests: AtomicU32,
}

impl Limiter {
    fn new(per_second: u32) -> Self {
        let quota = Quota::per_second(NonZeroU32::new(per_second).unwrap_or(NonZeroU32::MIN));
        Self { rates: DefaultKeyedRateLimiter::keyed(quota), per_second, requests: AtomicU32::new(1) }
    }

    fn charge(&self, key: u64, work: Work) -> Result<(), ApiError> {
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
    pub fn charge(&self, caller: Option<&Caller>, address: IpAddr, work: Work) -> Result<(), ApiError> {
        match caller {
            Some(caller) if caller.has_known_role() => Ok(()),
            Some(caller) => self.buyers.charge(self.hasher.hash_one(&caller.buyer), work),
            None => self.addresses.charge(
                match address {
                    IpAddr::V4(address) => self.hasher.hash_one(address),
                    // One household has a whole /64.
                    IpAddr::V6(address) => self.hasher.hash_one(&address.segments()[..4]),
                },
                work,
            ),
        }
    }
}
