//! Whether this process can reach its servers, and whether a load balancer should send it requests.
//!
//! Without Redis a process still takes payments and scans, and without MySQL it still sells. So in an outage that all
//! processes share, they stay ready, or a balancer would close every till. One that is cut off alone drops out. It knows by
//! the uptime stamp, which only a process with both servers writes, and which it reads from the server that it still has.

use chrono::TimeDelta;
use metrics::gauge;
use parking_lot::Mutex;

use crate::domain::{
    clock::{Clock, Time},
    error::{Error, Result},
    order::uptime::LONGEST_BREAK,
};

/// The others may go on stamping for so long after an outage has begun for all.
const TIME_TO_NOTICE: TimeDelta = TimeDelta::seconds(1);

pub struct Health {
    pub redis: Condition,
    pub mysql: Condition,
    needs_mysql: bool,
    serves_api: bool,
    /// The newest uptime stamp that it has read during an outage.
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

    /// Whether it is ready, and "ok" or what is wrong. Anybody may read that, so it never quotes a server.
    pub fn readiness(&self) -> (bool, &'static str) {
        let (obstacle, failing) = match (self.redis.obstacle(), self.mysql.obstacle()) {
            (Some(obstacle), Some(_)) => return (false, obstacle),
            (Some(obstacle), None) => (obstacle, &self.redis),
            (None, Some(obstacle)) if self.needs_mysql => (obstacle, &self.mysql),
            (None, _) => return (true, "ok"),
        };
        // One that has never worked may have the wrong settings.
        let (last_well, stamp) = (failing.state.lock().last_well, *self.stamp.lock());
        let is_shared = |since: Time| stamp < since + TIME_TO_NOTICE || stamp < self.clock.now() - LONGEST_BREAK;
        (self.serves_api && last_well.is_some_and(is_shared), obstacle)
    }

    pub fn note_stamp(&self, stamp: Time) {
        *self.stamp.lock() = stamp;
    }
}

/// Of one server.
pub struct Condition {
    server: &'static str,
    out_of_reach: &'static str,
    state: Mutex<State>,
    clock: Clock,
}

#[derive(Default)]
struct State {
    /// `None` until the first look.
    last_look: Option<Option<&'static str>>,
    /// When it was last found well, or first found not to be after that.
    last_well: Option<Time>,
}

impl Condition {
    fn new(server: &'static str, out_of_reach: &'static str, clock: Clock) -> Self {
        gauge!("flashgate_server_up", "server" => server).set(0);
        Self { server, out_of_reach, state: Mutex::default(), clock }
    }

    /// Why it takes no writes, with the remedy.
    pub fn obstacle(&self) -> Option<&'static str> {
        self.state.lock().last_look.unwrap_or(Some(self.out_of_reach))
    }

    /// Takes the outcome of a look, and fails if that has found an obstacle.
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
