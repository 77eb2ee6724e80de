//! Copies sales from the ledger into the gate. Only the loader opens a sale.

use std::{
    collections::HashMap,
    panic::AssertUnwindSafe,
    sync::Arc,
    time::{Duration, Instant},
};

use futures_util::{
    FutureExt,
    future::{BoxFuture, Shared},
};
use parking_lot::Mutex;
use tokio::sync::Semaphore;

use super::{Restorer, diagnose};
use crate::{
    cache::Cache,
    domain::{
        error::{Error, Result, within},
        ids::{OrderId, VoucherId, random_token},
        sale::{
            Sale, Terms,
            fault::{Fault, LoadedSale},
        },
    },
    gate::{Gate, LoadNeed},
    ledger::Ledger,
    redis::Redis,
    services::Stores,
};

/// How long a caller waits for a load or a repair. After that the job goes on in the background.
const LONGEST_WAIT_FOR_LOAD: Duration = Duration::from_millis(2000);
const LONGEST_WAIT_FOR_LOCK: Duration = Duration::from_secs(5);
/// How long the loader remembers that a sale is missing or retired (negative caching).
const ABSENCE_MEMORY: Duration = Duration::from_secs(2);
const MOST_LOADS_AT_ONCE: usize = 8;
const MOST_ATTEMPTS: usize = 3;
/// How many orders one call copies into the gate. Few, because Redis serves no other sale during the call.
const ORDERS_PER_CALL: usize = 250;

/// Whether a sale is in the gate after a load, and if not, why not.
#[derive(Clone, PartialEq)]
pub enum Presence {
    /// The gate has the sale, and decides on its buyers.
    Open,
    /// The voucher does not exist, or has no sale.
    Missing,
    /// The sale is long over, and stays out of the gate.
    Retired(Terms),
}

impl Presence {
    fn of_absent(sale: Option<Sale>) -> Self {
        sale.map_or(Self::Missing, |sale| Self::Retired(sale.terms))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Job {
    Load,
    Repair,
}

/// The loads and repairs that are running. Callers who want the same one share it (single-flight).
type Jobs = HashMap<(VoucherId, Job), Shared<BoxFuture<'static, Result<Presence>>>>;

pub struct Loader {
    gate: Gate,
    ledger: Ledger,
    cache: Arc<Cache>,
    redis: Redis,
    restorer: Restorer,
    jobs: Mutex<Jobs>,
    /// Limits the loads and repairs that run at once to `MOST_LOADS_AT_ONCE`.
    turns: Semaphore,
    /// The sales that were lately found missing or retired. An entry cannot hide a new sale, because buyers ask the
    /// gate before they ask the loader.
    absent: moka::future::Cache<VoucherId, Presence>,
}

impl Loader {
    pub fn new(stores: &Stores) -> Self {
        let absent = moka::future::Cache::builder().max_capacity(10_000).time_to_live(ABSENCE_MEMORY).build();
        Self {
            gate: stores.gate.clone(),
            ledger: stores.background.clone(),
            cache: stores.cache.clone(),
            redis: stores.redis.clone(),
            restorer: Restorer::new(stores),
            jobs: Mutex::default(),
            turns: Semaphore::new(MOST_LOADS_AT_ONCE),
            absent,
        }
    }

    /// For a buyer whose sale is not in the gate: loads it, or tells why not.
    pub async fn find(self: &Arc<Self>, voucher: VoucherId) -> Result<Presence> {
        if let Some(presence) = self.absent.get(&voucher).await {
            return Ok(presence);
        }
        let presence = match self.cache.voucher(voucher).await? {
            Some(found) if found.sale.is_some() => self.load(voucher).await?,
            _ => Presence::Missing,
        };
        if presence != Presence::Open {
            self.absent.insert(voucher, presence.clone()).await;
        }
        Ok(presence)
    }

    pub async fn load(self: &Arc<Self>, voucher: VoucherId) -> Result<Presence> {
        within(LONGEST_WAIT_FOR_LOAD, "The sale", self.start(voucher, Job::Load)).await
    }

    /// The sale as the gate has it, loaded first if need be. `None` if the sale is missing or retired.
    pub async fn inspect(self: &Arc<Self>, voucher: VoucherId) -> Result<Option<LoadedSale>> {
        match self.gate.inspect(voucher).await? {
            None if self.load(voucher).await? == Presence::Open => {
                let loaded = self.gate.inspect(voucher).await?;
                loaded.map(Some).ok_or_else(|| Error::unavailable("The sale", "it is being loaded"))
            }
            found => Ok(found),
        }
    }

    /// Makes a loaded sale agree with the ledger. The sale goes on selling meanwhile, unless MySQL has gone back in
    /// time.
    pub async fn repair(self: &Arc<Self>, voucher: VoucherId) -> Result<()> {
        within(LONGEST_WAIT_FOR_LOAD, "The sale", self.start(voucher, Job::Repair)).await.map(drop)
    }

    /// Starts the job in a task of its own, or joins it if it is running already.
    fn start(self: &Arc<Self>, voucher: VoucherId, job: Job) -> Shared<BoxFuture<'static, Result<Presence>>> {
        let spawn = || {
            let loader = self.clone();
            let task = tokio::spawn(async move {
                let outcome = AssertUnwindSafe(loader.run(voucher, job)).catch_unwind().await;
                loader.jobs.lock().remove(&(voucher, job));
                outcome.unwrap_or_else(|_| Err(Error::internal("a load panicked")))
            });
            async { task.await.map_err(Error::internal)? }.boxed().shared()
        };
        self.jobs.lock().entry((voucher, job)).or_insert_with(spawn).clone()
    }

    async fn run(&self, voucher: VoucherId, job: Job) -> Result<Presence> {
        match self.ledger.sale(voucher).await? {
            Some(sale) if !sale.retired => {}
            gone => return Ok(Presence::of_absent(gone)),
        }
        let _turn = self.turns.acquire().await.map_err(Error::internal)?;
        let lock = self.redis.lock(&format!("load:{voucher}"), LONGEST_WAIT_FOR_LOCK).await?;
        let lock = lock.ok_or_else(|| Error::unavailable("The sale", "another process is loading it"))?;
        let outcome = match job {
            Job::Load => self.open(voucher).await,
            Job::Repair => self.mend(voucher).await.map(|()| Presence::Open),
        };
        lock.release().await;
        outcome
    }

    /// Loads the sale's orders and then its terms, which opens it. The load is marked with a token in Redis. If Redis
    /// loses its data halfway, the token is gone too, and the load starts over.
    async fn open(&self, voucher: VoucherId) -> Result<Presence> {
        for _ in 0..MOST_ATTEMPTS {
            let (token, started) = (random_token(), Instant::now());
            match self.gate.begin_load(voucher, &token).await? {
                LoadNeed::Nothing => return Ok(Presence::Open),
                LoadNeed::Terms => {}
                LoadNeed::Everything => self.merge_buyers(voucher).await?,
            }
            // The terms are read last, and under the lock on the sale's row. So a sale that was sealed for a change
            // opens with the outcome of that change.
            let sale = match self.ledger.sale_at_rest(voucher).await? {
                Some(sale) if !sale.retired => sale,
                gone => return self.restorer.unload(voucher).await.map(|()| Presence::of_absent(gone)),
            };
            self.gate.note_shop(voucher, sale.deal.shop).await?;
            if self.gate.set_terms_and_outwait_leases(&sale, Some(&token)).await? {
                tracing::info!(%voucher, orders = sale.recorded.count, took = ?started.elapsed(), "sale loaded");
                return Ok(Presence::Open);
            }
        }
        Err(Error::unavailable("The sale", "Redis keeps losing it"))
    }

    /// Copies all the sale's orders into the gate. The unsettled ones come first, so that an order that is settled
    /// meanwhile is then found in the ledger.
    async fn merge_buyers(&self, voucher: VoucherId) -> Result<()> {
        self.gate.restore_unsettled(voucher).await?;
        let mut orders = self.ledger.orders_after(voucher, OrderId(0)).await?;
        while let Some(last) = orders.last() {
            let settle = async {
                for chunk in orders.chunks(ORDERS_PER_CALL) {
                    self.gate.settle(chunk).await?;
                }
                Ok(())
            };
            (orders, ()) = tokio::try_join!(self.ledger.orders_after(voucher, last.id), settle)?;
        }
        Ok(())
    }

    async fn has_wrong_buyers(&self, voucher: VoucherId) -> Result<bool> {
        let diagnosis = diagnose(&self.gate, &self.ledger, voucher).await?;
        Ok(diagnosis.is_some_and(|it| matches!(it.fault, Some(Fault::WrongBuyers | Fault::LateBuyers))))
    }

    /// Does a repair: gives the ledger the orders that it has forgotten, gives the gate those that it lacks, and evicts
    /// from the gate those that the ledger will never hold.
    async fn mend(&self, voucher: VoucherId) -> Result<()> {
        // Restore before the merge, which could overwrite a forgotten order.
        if diagnose(&self.gate, &self.ledger, voucher).await?.is_some_and(|it| it.is_gate_ahead()) {
            self.restorer.restore(voucher).await?;
        }
        // Another process may have repaired the sale while this one waited for the lock.
        if !self.has_wrong_buyers(voucher).await? {
            return Ok(());
        }
        self.gate.begin_repair(voucher).await?;
        self.merge_buyers(voucher).await?;
        if self.has_wrong_buyers(voucher).await? {
            self.gate.evict(&self.restorer.restore(voucher).await?).await?;
            // The buyers now match, so a tally that still differs is itself damaged. Only a load counts anew.
            let diagnosis = diagnose(&self.gate, &self.ledger, voucher).await?;
            if diagnosis.is_some_and(|it| it.has_wrong_tally()) {
                self.restorer.unload(voucher).await?;
                self.open(voucher).await?;
            }
        }
        Ok(())
    }
}
