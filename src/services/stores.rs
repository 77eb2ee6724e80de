//! The handles to Redis and MySQL, and the stores on top of them, from which every service is built.

use std::{sync::Arc, time::Duration};

use super::processes::Activity;
use crate::{
    cache::{Cache, Strategy},
    catalogue::Catalogue,
    domain::clock::Clock,
    gate::Gate,
    ledger::Ledger,
    mysql::{Mysql, Purpose},
    redis::Redis,
};

pub struct Stores {
    pub redis: Redis,
    pub clock: Clock,
    pub gate: Gate,
    pub ledger: Ledger,
    /// The same ledger, through the connection pool of the background loops, which requests cannot use up (a bulkhead).
    pub background: Ledger,
    /// The same ledger, through the connection pool for sending and pruning events.
    pub events: Ledger,
    pub catalogue: Catalogue,
    pub cache: Arc<Cache>,
    pub activity: Arc<Activity>,
}

impl Stores {
    pub fn new(redis: Redis, mysql: Mysql, clock: Clock, ttl: Duration, strategy: Option<Arc<dyn Strategy>>) -> Self {
        let catalogue = Catalogue::new(mysql.clone(), clock.clone());
        Self {
            gate: Gate::new(redis.clone()),
            background: Ledger::new(mysql.reserved_for(Purpose::Background), clock.clone()),
            events: Ledger::new(mysql.reserved_for(Purpose::Events), clock.clone()),
            ledger: Ledger::new(mysql, clock.clone()),
            cache: Arc::new(Cache::new(catalogue.clone(), redis.clone(), clock.clone(), ttl, strategy)),
            activity: Arc::default(),
            catalogue,
            redis,
            clock,
        }
    }
}
