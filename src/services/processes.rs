//! Counts what this process is doing, reports that to Redis, and reads the reports of all processes for operators.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::{Loops, Stores, sales::Gatekeeper};
use crate::{
    config::Settings,
    domain::{
        clock::Time,
        error::Result,
        ids::{OrderId, Partition},
        queue::{Batch, Held},
    },
    redis::Redis,
    telemetry::{PROCESS_NAME, trace},
};

const PERIOD: Duration = Duration::from_millis(500);

/// The path by which an order reached the ledger. It is a label in the metrics.
#[derive(Clone, Copy, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Carrier {
    Queue,
    Sweeper,
    Line,
    /// The buyer's own request, in a mode without a gate.
    Direct,
}

/// This process's live counters, from which its reports are made.
#[derive(Default)]
pub struct Activity {
    /// What each partition's writer is working on.
    held: Mutex<[Held; Partition::COUNT]>,
    written: AtomicU64,
    /// How many of the written orders came from the sweeper.
    rescued: AtomicU64,
    /// How many messages this process's queue has taken over from other workers.
    pub taken_over: Arc<AtomicU64>,
}

/// A guard: a writer's batch is reported as held until this is dropped.
pub struct Holding<'a>(&'a Activity, Partition);

impl Activity {
    pub fn hold(&self, partition: Partition, batch: &Batch) -> Holding<'_> {
        self.held.lock()[partition.index()] = Held { messages: batch.messages, oldest: batch.oldest() };
        Holding(self, partition)
    }

    pub fn held(&self, partition: Partition) -> Held {
        self.held.lock()[partition.index()]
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
        self.0.held.lock()[self.1.index()] = Held::default();
    }
}

/// A process's latest report, as it is stored in Redis.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Process {
    pub name: String,
    pub version: String,
    pub role: String,
    pub queue: String,
    pub started_at: Time,
    pub reported_at: Time,
    pub held_messages: u64,
    /// The oldest order that the process holds, for each partition in which it holds any. `None` if it is no worker.
    pub oldest_held: Option<Vec<OrderId>>,
    pub orders_written: u64,
    pub orders_rescued: u64,
    pub messages_taken_over: u64,
}

#[derive(Clone)]
pub struct Processes(Redis);

impl Processes {
    pub fn new(stores: &Stores) -> Self {
        Self(stores.redis.clone())
    }

    /// Starts the loop that reports this process to Redis.
    pub fn start_reporting(stores: &Stores, keeper: Arc<dyn Gatekeeper>, settings: &Settings, loops: &Loops) {
        let own = Process {
            name: PROCESS_NAME.clone(),
            version: env!("CARGO_PKG_VERSION").into(),
            role: settings.role.to_string(),
            queue: settings.queue.to_string(),
            started_at: stores.clock.now(),
            oldest_held: settings.role.works().then(Vec::new),
            ..Process::default()
        };
        let context = (own, stores.redis.clone(), stores.clock.clone(), stores.activity.clone(), keeper);
        loops.repeat("process report", PERIOD, context, |(own, redis, clock, activity, keeper)| async move {
            let reported_at = clock.now();
            let held = Vec::from_iter(Partition::all().map(|it| keeper.buffered(it).and(activity.held(it))));
            let report = Process {
                reported_at,
                held_messages: held.iter().map(|it| it.messages as u64).sum(),
                oldest_held: own.oldest_held.map(|_| held.iter().filter_map(|it| it.oldest).collect()),
                orders_written: activity.written.load(Relaxed),
                orders_rescued: activity.rescued.load(Relaxed),
                messages_taken_over: activity.taken_over.load(Relaxed),
                ..own
            };
            redis.report_process(&report.name, serde_json::json!(report).to_string()).await
        });
    }

    /// The reports of all processes, the longest-running first.
    pub async fn list(&self) -> Result<Vec<Process>> {
        let reports = self.0.process_reports().await?;
        let mut all: Vec<Process> =
            reports.iter().flatten().filter_map(|json| serde_json::from_str(json).ok()).collect();
        all.sort_by_key(|process| process.started_at);
        Ok(all)
    }
}
