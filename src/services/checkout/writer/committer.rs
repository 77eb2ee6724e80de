//! Commits the writer's batches, and tells the buyers who wait for them.
//!
//! Much of a transaction's cost is fixed. When a crowd is spread over many sales, each of the 16 partitions has only a
//! few orders at a time, so the partitions share one transaction (a group commit). A large batch has its own.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use metrics::{counter, histogram};
use tracing::debug_span;

use crate::{
    domain::{
        batcher::Batcher,
        error::{Result, within},
        ids::{Partition, VoucherId},
        order::{Admitted, verdict::Verdicts},
    },
    ledger::Ledger,
    redis::Redis,
    services::{
        Stores,
        orders::OrderWatch,
        processes::{Activity, Carrier},
    },
    telemetry::warn_sparingly,
};

/// The timeout of a shared transaction. All its partitions wait for it, so after this long each commits by itself.
const LONGEST_SHARED_TRANSACTION: Duration = Duration::from_millis(1500);

/// What a shared transaction has decided, and the sales that it skipped because their rows were locked.
type Shared = Arc<(Verdicts, BTreeSet<VoucherId>)>;

#[derive(Clone)]
pub struct Committer {
    ledger: Ledger,
    announcer: Announcer,
    /// Gathers small batches into the shared transaction. The `bool` says whether a buyer waits for the batch.
    shared: Batcher<(Vec<Admitted>, bool), Shared>,
    /// A batch with fewer orders than this joins the shared transaction. Such batches from all partitions together fit
    /// into `write_batch_size`.
    thin_below: usize,
}

impl Committer {
    pub fn new(stores: &Stores, watch: Arc<OrderWatch>, batch_size: usize) -> Self {
        let announcer = Announcer { redis: stores.redis.clone(), activity: stores.activity.clone(), watch };
        let shared = Batcher::new(Partition::COUNT, 1, (stores.background.clone(), announcer.clone()), commit_together);
        Self { ledger: stores.background.clone(), announcer, shared, thin_below: batch_size / Partition::COUNT }
    }

    /// Commits a small batch in the shared transaction. Gives the verdicts, and the orders that were skipped because
    /// their sale's row was locked. `None` if the batch is empty or too large, or the transaction failed.
    pub async fn commit_shared(&self, orders: &[Admitted], is_awaited: bool) -> Option<(Verdicts, Vec<Admitted>)> {
        if !(1..self.thin_below).contains(&orders.len()) {
            return None;
        }
        let outcome = self.shared.ask((orders.to_vec(), is_awaited)).await;
        let (verdicts, passed_over) = &*outcome.inspect_err(|error| warn_sparingly("a shared commit", error)).ok()?;
        let own = BTreeSet::from_iter(orders.iter().map(|order| order.voucher));
        let left = orders.iter().filter(|order| passed_over.contains(&order.voucher));
        Some((verdicts.about(|sale| own.contains(&sale)), left.cloned().collect()))
    }

    /// Commits the orders in a transaction of their own, which waits for the locks on their sales.
    pub async fn commit(&self, orders: &[Admitted], carrier: Carrier, is_awaited: bool) -> Result<Verdicts> {
        let mut verdicts = self.ledger.record(orders).await?;
        self.announcer.announce(orders.len(), &mut verdicts, carrier, is_awaited);
        Ok(verdicts)
    }
}

async fn commit_together(
    (ledger, announcer): (Ledger, Announcer),
    batches: Vec<(Vec<Admitted>, bool)>,
) -> Result<Vec<Shared>> {
    let orders = || batches.iter().flat_map(|(orders, _)| orders);
    let commit = ledger.record_unless_held(orders().cloned().collect());
    let (mut verdicts, passed_over) = within(LONGEST_SHARED_TRANSACTION, "MySQL", commit).await?;
    let committed = orders().filter(|order| !passed_over.contains(&order.voucher)).count();
    if committed > 0 {
        let _span = debug_span!("shared commit", deliveries = batches.len(), orders = committed).entered();
        announcer.announce(committed, &mut verdicts, Carrier::Queue, batches.iter().any(|(_, is_awaited)| *is_awaited));
    }
    let shared = Arc::new((verdicts, passed_over));
    Ok(vec![shared; batches.len()])
}

/// Makes a commit known: to the winners, to the other processes, and in the metrics.
#[derive(Clone)]
struct Announcer {
    redis: Redis,
    watch: Arc<OrderWatch>,
    activity: Arc<Activity>,
}

impl Announcer {
    /// `orders` is how many orders the transaction was given, repeats included. This empties `verdicts.new`.
    fn announce(&self, orders: usize, verdicts: &mut Verdicts, carrier: Carrier, is_awaited: bool) {
        let new = std::mem::take(&mut verdicts.new);
        histogram!("flashgate_write_batch_size").record(orders as f64);
        self.activity.note_written(carrier, new.iter().map(|order| order.id));
        counter!("flashgate_orders_repeated_total", "carrier" => <&str>::from(carrier))
            .increment((orders - new.len()) as u64);
        if carrier == Carrier::Sweeper && !new.is_empty() {
            tracing::warn!(orders = new.len(), "the sweeper has rescued orders that no queue delivered");
        }
        let latency = histogram!("flashgate_confirmation_seconds");
        for order in &new {
            match order.rejection {
                None => latency.record((order.updated_at - order.created_at).as_seconds_f64()),
                Some(reason) => counter!("flashgate_rejections_total", "reason" => <&str>::from(reason)).increment(1),
            }
        }
        self.redis.announce(self.watch.tell(new, is_awaited));
    }
}
