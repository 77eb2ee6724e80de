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

/// A caller waits this long. The work goes on without it.
const LONGEST_WAIT_FOR_LOAD: Duration = Duration::from_millis(2000);
const LONGEST_WAIT_FOR_LOCK: Duration = Duration::from_secs(5);
const ABSENCE_MEMORY: Duration = Duration::from_secs(2);
const MOST_LOADS_AT_ONCE: usize = 8;
const MOST_ATTEMPTS: usize = 3;
/// Other sales wait while Redis takes one in.
const ORDERS_PER_CALL: usize = 250;

#[derive(Clone, PartialEq)]
pub enum Presence {
    Open,
    Missing,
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

type Jobs = HashMap<(VoucherId, Job), Shared<BoxFuture<'static, Result<Presence>>>>;

pub struct Loader {
    gate: Gate,
    ledger: Ledger,
    cache: Arc<Cache>,
    redis: Redis,
    restorer: Restorer,
    jobs: Mutex<Jobs>,
    turns: Semaphore,
    /// Sales that do not belong in the gate. A new sale is not hidden by it: buyers ask the gate first.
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

    /// The sale as the gate has it, loaded first if need be. `None` if it does not belong there.
    pub async fn inspect(self: &Arc<Self>, voucher: VoucherId) -> Result<Option<LoadedSale>> {
        match self.gate.inspect(voucher).await? {
            None if self.load(voucher).await? == Presence::Open => {
                let loaded = self.gate.inspect(voucher).await?;
                loaded.map(Some).ok_or_else(|| Error::unavailable("The sale", "it is being loaded"))
            }
            found => Ok(found),
        }
    }

    /// Makes an open sale and the ledger agree. It goes on selling meanwhile, unless MySQL has gone back in time.
    pub async fn repair(self: &Arc<Self>, voucher: VoucherId) -> Result<()> {
        within(LONGEST_WAIT_FOR_LOAD, "The sale", self.start(voucher, Job::Repair)).await.map(drop)
    }

    /// Joins the job if it is running already.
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

    /// A wipe halfway takes the token with it, and the load starts over.
    async fn open(&self, voucher: VoucherId) -> Result<Presence> {
        for _ in 0..MOST_ATTEMPTS {
            let (token, started) = (random_token(), Instant::now());
            match self.gate.begin_load(voucher, &token).await? {
                LoadNeed::Nothing => return Ok(Presence::Open),
                LoadNeed::Terms => {}
                LoadNeed::Everything => self.merge_buyers(voucher).await?,
            }
            // Read last and at rest, so that a sale sealed for a change opens with that change.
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

    /// Unsettled orders first: one that is settled meanwhile is then found in the ledger.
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

    async fn mend(&self, voucher: VoucherId) -> Result<()> {
        // Before the merge, which could write over a forgotten order.
        if diagnose(&self.gate, &self.ledger, voucher).await?.is_some_and(|it| it.is_gate_ahead()) {
            self.restorer.restore(voucher).await?;
        }
        // Another process may have done it while we waited for the lock.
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
