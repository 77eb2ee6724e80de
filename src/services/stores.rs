//! What every service is built from.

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
    /// The same ledger, through connections that no request can take.
    pub background: Ledger,
    /// And through those that are kept for events.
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
