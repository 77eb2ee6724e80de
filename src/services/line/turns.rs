//! Gathers the buyers who join or leave a line into shared transactions (group commit). One such request is a turn.

use std::{sync::Arc, time::Duration};

use crate::{
    domain::{
        batcher::{Batcher, call_by_group},
        caller::Caller,
        clock::Clock,
        error::{Error, Result, within},
        ids::{Partition, VoucherId},
        line::turns::{JoinOutcome, Reply, Turn, Turns, Wish},
        sale::Sale,
    },
    ledger::Ledger,
    services::{Stores, sales::Sales},
};

const MOST_PER_TRANSACTION: usize = 500;
const MOST_TRANSACTIONS: usize = 2;
/// How long a turn may take, from joining a batch to its commit.
const LONGEST_WAIT: Duration = Duration::from_secs(8);

/// One batcher for each partition, so that one sale's locked row holds up few other sales.
pub struct Desks(Vec<Batcher<(VoucherId, Turn), Result<Reply>>>);

impl Desks {
    pub fn new(stores: &Stores, sales: Arc<Sales>) -> Self {
        let desk = Desk { sales, ledger: stores.ledger.clone(), clock: stores.clock.clone() };
        let batcher = |_| Batcher::new(MOST_PER_TRANSACTION, MOST_TRANSACTIONS, desk.clone(), Desk::take_all);
        Self(Partition::all().map(batcher).collect())
    }

    pub async fn ask(&self, sale: VoucherId, caller: &Caller, wish: Wish) -> Result<Reply> {
        let turn = Turn { caller: caller.clone(), wish };
        within(LONGEST_WAIT, "The line", self.0[sale.partition().index()].ask((sale, turn))).await?
    }
}

/// What a batcher needs to decide and commit a batch of turns.
#[derive(Clone)]
struct Desk {
    sales: Arc<Sales>,
    ledger: Ledger,
    clock: Clock,
}

impl Desk {
    async fn take_all(self, batch: Vec<(VoucherId, Turn)>) -> Result<Vec<Result<Reply>>> {
        let desk = &self;
        Ok(call_by_group(batch, |sale, turns| async move { desk.take(sale, &turns).await }).await)
    }

    async fn take(&self, voucher: VoucherId, batch: &[Turn]) -> Result<Vec<Reply>> {
        let no_sale = || Ok(vec![Reply::default(); batch.len()]);
        let Some(mut before) = self.ledger.sale(voucher).await? else { return no_sale() };
        let mut known = self.look_up(&before, batch).await?;
        // A sale without a line is answered without locking its row, which the writer needs.
        if before.line.is_none() {
            return Ok(batch.iter().map(|turn| known.take(&mut before, turn, self.clock.now())).collect());
        }
        if before.terms.lined && before.line.as_ref().is_some_and(|line| !line.is_active()) {
            self.sales.clear_line(&before).await?;
            before.terms.lined = false;
        }
        let Some((sale, replies)) = self.ledger.take_turns(voucher, batch, &known).await? else {
            return no_sale();
        };
        self.sales.snapshots().forget(voucher);
        // The gate is stopped before anybody hears that they are in line, or a newcomer could still buy ahead of them.
        if sale.terms.lined && !(before.terms.lined && sale.is_cut_off()) {
            self.sales.publish_stop(&sale).await?;
        } else if replies.iter().any(|reply| reply.outcome == Some(JoinOutcome::OnSale)) {
            // Before a buyer is told to buy a free unit instead, the gate must know of that unit.
            self.sales.publish(&sale).await?;
        }
        Ok(replies)
    }

    /// Looks up the latest order of each buyer who wants to join, and how many orders the gate has admitted. The line's
    /// transaction cannot see pending orders by itself.
    async fn look_up(&self, sale: &Sale, batch: &[Turn]) -> Result<Turns> {
        let is_drawing = sale.line.as_ref().is_some_and(|line| line.is_drawing());
        let joiners =
            Vec::from_iter(batch.iter().filter(|turn| turn.wish == Wish::Join).map(|turn| turn.caller.buyer.clone()));
        if is_drawing || joiners.is_empty() {
            return Ok(Turns::default());
        }
        let keeper = self.sales.keeper();
        let admitted = keeper.load_and_inspect(sale.voucher).await?.map(|loaded| loaded.orders);
        let found = match admitted {
            Some(_) => Some(keeper.orders_of(sale.voucher, &joiners).await?).filter(|it| it.is_loaded).map(|it| it.ids),
            None if sale.line.is_some() => Some(Vec::new()),
            None => Some(self.ledger.order_ids_of(sale.voucher, &joiners).await?),
        };
        let found = found.ok_or_else(|| Error::unavailable("The sale", "it is being loaded"))?;
        let orders = joiners.into_iter().zip(found).filter_map(|(buyer, ids)| Some((buyer, ids.into_iter().max()?)));
        Ok(Turns { orders: orders.collect(), admitted: admitted.unwrap_or(0), ..Turns::default() })
    }
}
