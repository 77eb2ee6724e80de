//! What this process is doing, and what the others say of themselves.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use serde::{Deserialize, Serialize};

use super::{Loops, Stores, sales::Gatekeeper};
use crate::{
    domain::{clock::Time, error::Result, ids::OrderId},
    redis::Redis,
    telemetry::{PROCESS_NAME, trace},
};

const PERIOD: Duration = Duration::from_millis(500);

/// What has brought an order to the ledger.
#[derive(Clone, Copy, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Carrier {
    Queue,
    Sweeper,
    Line,
    /// The buyer's own request, in a mode without a gate.
    Direct,
}

#[derive(Default)]
pub struct Activity {
    held: AtomicU64,
    written: AtomicU64,
    rescued: AtomicU64,
}

/// Counts messages as held until it is dropped.
pub struct Holding<'a>(&'a Activity, u64);

impl Activity {
    pub fn hold(&self, messages: usize) -> Holding<'_> {
        self.held.fetch_add(messages as u64, Relaxed);
        Holding(self, messages as u64)
    }

    pub fn note_written(&self, carrier: Carrier, orders: impl ExactSizeIterator<Item = OrderId>) {
        let count = orders.len() as u64;
        metrics::counter!("flashgate_orders_written_total", "carrier" => <&str>::from(carrier)).increment(count);
        self.written.fetch_add(count, Relaxed);
        self.rescued.fetch_add(if carrier == Carrier::Sweeper { count } else { 0 }, Relaxed);
        trace("committed", orders);
    }
}

impl Drop for Holding<'_> {
    fn drop(&mut self) {
        self.0.held.fetch_sub(self.1, Relaxed);
    }
}

/// Processes of several releases read each other's JSON, so a new field needs a default.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Process {
    pub name: String,
    pub version: String,
    pub role: String,
    pub queue: String,
    pub started_at: Time,
    pub held_messages: u64,
    pub orders_written: u64,
    pub orders_rescued: u64,
}

pub struct Processes(Redis);

impl Processes {
    /// Also starts reporting this one.
    pub fn start(stores: &Stores, keeper: Arc<dyn Gatekeeper>, role: String, queue: String, loops: &Loops) -> Self {
        let (name, version, started_at) = (PROCESS_NAME.clone(), env!("CARGO_PKG_VERSION").into(), stores.clock.now());
        let own = Process { name, version, role, queue, started_at, ..Process::default() };
        let context = (own, stores.redis.clone(), stores.activity.clone(), keeper);
        loops.repeat("process report", PERIOD, context, |(own, redis, activity, keeper)| async move {
            let report = Process {
                held_messages: activity.held.load(Relaxed) + keeper.buffered_messages() as u64,
                orders_written: activity.written.load(Relaxed),
                orders_rescued: activity.rescued.load(Relaxed),
                ..own
            };
            redis.report_process(&report.name, serde_json::json!(report).to_string()).await
        });
        Self(stores.redis.clone())
    }

    /// Oldest first.
    pub async fn list(&self) -> Result<Vec<Process>> {
        let reports = self.0.process_reports().await?;
        let mut all: Vec<Process> =
            reports.iter().flatten().filter_map(|json| serde_json::from_str(json).ok()).collect();
        all.sort_by_key(|process| process.started_at);
        Ok(all)
    }
}
