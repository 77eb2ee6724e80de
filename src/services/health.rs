//! Whether this process can reach its servers, and whether a load balancer should send it requests.
//!
//! Without Redis a process still takes payments and scans, and without MySQL it still sells. So in an outage that all
//! processes share, they stay ready, or the balancer would close every till. A process that is cut off alone reports
//! that it is not ready.
//!
//! The uptime stamp tells the two cases apart. Only a process that reaches both servers writes it, and one that has
//! lost a server reads it from the other. If the stamp goes on advancing, the outage is not shared.

use chrono::TimeDelta;
use metrics::gauge;
use parking_lot::Mutex;

use crate::domain::{
    clock::{Clock, Time},
    error::{Error, Result},
    order::uptime::LONGEST_BREAK,
};

/// How long other processes may still write stamps after a shared outage has begun.
const TIME_TO_NOTICE: TimeDelta = TimeDelta::seconds(1);

pub struct Health {
    pub redis: Condition,
    pub mysql: Condition,
    /// False for an API-only process in mode `queued`, which can sell without MySQL.
    needs_mysql: bool,
    serves_api: bool,
    /// The newest uptime stamp that this process has read during an outage.
    stamp: Mutex<Time>,
    clock: Clock,
}

impl Health {
    pub fn new(needs_mysql: bool, serves_api: bool, clock: Clock) -> Self {
        Self {
            redis: Condition::new("redis", "Redis is out of reach", clock.clone()),
            mysql: Condition::new("mysql", "MySQL is out of reach", clock.clone()),
            stamp: Mutex::default(),
            needs_mysql,
            serves_api,
            clock,
        }
    }

    /// Whether the process is ready, with "ok" or what is wrong. Anybody may read the text, so it never quotes a
    /// server's error.
    pub fn readiness(&self) -> (bool, &'static str) {
        let (obstacle, failing) = match (self.redis.obstacle(), self.mysql.obstacle()) {
            (Some(obstacle), Some(_)) => return (false, obstacle),
            (Some(obstacle), None) => (obstacle, &self.redis),
            (None, Some(obstacle)) if self.needs_mysql => (obstacle, &self.mysql),
            (None, _) => return (true, "ok"),
        };
        // A process that has never found the server working may have the wrong settings, so it is not ready.
        let (last_well, stamp) = (failing.state.lock().last_well, *self.stamp.lock());
        let is_shared = |since: Time| stamp < since + TIME_TO_NOTICE || stamp < self.clock.now() - LONGEST_BREAK;
        (self.serves_api && last_well.is_some_and(is_shared), obstacle)
    }

    pub fn note_stamp(&self, stamp: Time) {
        *self.stamp.lock() = stamp;
    }
}

/// The health of one server, Redis or MySQL, as the monitor last found it.
pub struct Condition {
    server: &'static str,
    out_of_reach: &'static str,
    state: Mutex<State>,
    clock: Clock,
}

#[derive(Default)]
struct State {
    /// The result of the last check: `Some(None)` if the server worked, or else the obstacle. `None` before the first
    /// check.
    last_look: Option<Option<&'static str>>,
    /// When the server was last found working, or during an outage, when the outage was noticed. `None` if it has never
    /// worked.
    last_well: Option<Time>,
}

impl Condition {
    fn new(server: &'static str, out_of_reach: &'static str, clock: Clock) -> Self {
        gauge!("flashgate_server_up", "server" => server).set(0);
        Self { server, out_of_reach, state: Mutex::default(), clock }
    }

    /// Why the server takes no writes, with the remedy. `None` if it works.
    pub fn obstacle(&self) -> Option<&'static str> {
        self.state.lock().last_look.unwrap_or(Some(self.out_of_reach))
    }

    /// Records the result of a check. Returns an error if the check failed or found an obstacle.
    pub fn note(&self, look: Result<Option<&'static str>>) -> Result<()> {
        let (obstacle, state) = (*look.as_ref().unwrap_or(&Some(self.out_of_reach)), &mut *self.state.lock());
        gauge!("flashgate_server_up", "server" => self.server).set(u8::from(obstacle.is_none()));
        let before = state.last_look.replace(obstacle);
        if before == Some(None) || obstacle.is_none() {
            state.last_well = Some(self.clock.now());
        }
        if before.flatten().is_some() && obstacle.is_none() {
            tracing::info!(server = self.server, "reachable again");
        }
        look?.map_or(Ok(()), |obstacle| Err(Error::internal(obstacle)))
    }
}
