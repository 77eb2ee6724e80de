//! Finds orders, whether they are pending in the gate or stored in the ledger. Concurrent lookups are batched.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
    time::Duration,
};

use async_trait::async_trait;
use futures_util::future::try_join_all;

use crate::{
    domain::{
        batcher::{Batcher, call_by_group},
        error::{Result, UserErrorCode, within},
        ids::{BuyerId, OrderId, VoucherId},
        order::Order,
        reason::Reason,
    },
    kept::{Absence, Buyers},
    ledger::Ledger,
    services::{Stores, sales::Gatekeeper},
};

/// How long a lookup waits for Redis or MySQL when the other of the two could answer instead.
const FIRST_SOURCE_TIMEOUT: Duration = Duration::from_secs(1);
/// How many buyers one call to the gate looks up. Few, because each can have 60 orders, and Redis serves nobody else
/// while it reads them.
const BUYERS_PER_CALL: usize = 128;

pub struct OrderFinder {
    keeper: Arc<dyn Gatekeeper>,
    ledger: Ledger,
    by_id: Batcher<Sought, Result<Option<Order>>>,
    by_buyer: Batcher<(VoucherId, BuyerId), Result<InGate>>,
}

/// An order to look up.
#[derive(Clone, Copy)]
struct Sought {
    id: OrderId,
    /// False if the gate has settled the order, so that only the ledger need be asked.
    may_be_pending: bool,
}

/// One buyer's orders in a sale, as far as the gate knows them.
struct InGate {
    orders: Vec<Sought>,
    /// False if the ledger may have more.
    is_whole: bool,
}

impl OrderFinder {
    pub fn new(stores: &Stores, keeper: Arc<dyn Gatekeeper>) -> Self {
        let by_id = Batcher::new(500, 4, (keeper.clone(), stores.ledger.clone()), find_all);
        let by_buyer = Batcher::new(BUYERS_PER_CALL, 4, keeper.clone(), ask_gate);
        Self { keeper, ledger: stores.ledger.clone(), by_id, by_buyer }
    }

    pub async fn find(&self, id: OrderId) -> Result<Option<Order>> {
        self.by_id.ask(Sought { id, may_be_pending: true }).await?
    }

    /// A buyer's orders in a sale, oldest first. The gate is asked first, so that the crowd that has no order never
    /// reaches MySQL.
    pub async fn orders_of(&self, sale: VoucherId, buyer: &BuyerId) -> Result<Vec<Order>> {
        match within(FIRST_SOURCE_TIMEOUT, "Redis", self.by_buyer.ask((sale, buyer.clone()))).await.flatten() {
            Ok(known) => {
                let found = try_join_all(known.orders.into_iter().map(async |it| self.by_id.ask(it).await?)).await?;
                let recorded = if known.is_whole { Vec::new() } else { self.ledger.orders_of(sale, buyer).await? };
                let own = found.into_iter().flatten().filter(|order| order.buyer == *buyer).chain(recorded);
                Ok(BTreeMap::from_iter(own.map(|order| (order.id, order))).into_values().collect())
            }
            // Without Redis a pending order cannot be seen. So if the ledger has none, fail instead of answering
            // "none".
            Err(error) => Some(self.ledger.orders_of(sale, buyer).await?).filter(|own| !own.is_empty()).ok_or(error),
        }
    }

    /// The orders that a second try replaces: the buyer's released orders up to and including `after`. Fails unless
    /// `after` is the buyer's own order for this voucher.
    pub async fn replaced(&self, voucher: VoucherId, buyer: &BuyerId, after: OrderId) -> Result<Vec<OrderId>> {
        let own = self.ledger.orders_of(voucher, buyer).await?;
        let is_own = own.iter().any(|order| order.id == after)
            || self.find(after).await?.is_some_and(|order| order.buyer == *buyer && order.voucher == voucher);
        if !is_own {
            let advice = "`after` must be one of your own orders for this voucher.";
            return Err(UserErrorCode::NotFound.at("after", Reason::NoSuchOrder, advice).into());
        }
        let released = own.iter().filter(|order| order.id <= after && order.status.has_released_its_unit());
        Ok(released.map(|order| order.id).collect())
    }
}

#[async_trait]
impl Buyers for OrderFinder {
    async fn are_absent(&self, absence: &Absence, buyers: &[BuyerId]) -> Result<Vec<bool>> {
        let Self { keeper, ledger, .. } = self;
        let in_sales = absence.sales.iter().map(|sale| async move {
            let known = keeper.orders_of(*sale, buyers).await?;
            let recorded = if known.is_whole { Vec::new() } else { ledger.order_ids_of(*sale, buyers).await? };
            let orders = known.ids.iter().enumerate().chain(recorded.iter().enumerate());
            Result::<_>::Ok(Vec::from_iter(orders.filter(|(_, own)| !own.is_empty()).map(|(reader, _)| reader)))
        });
        let in_lines = absence.lines.iter().map(|sale| async move {
            let entries = try_join_all(buyers.iter().map(|buyer| ledger.entry_of(*sale, buyer))).await?;
            Result::<_>::Ok(Vec::from_iter(
                entries.into_iter().enumerate().filter_map(|(reader, entry)| entry.and(Some(reader))),
            ))
        });
        let (in_sales, in_lines) = tokio::try_join!(try_join_all(in_sales), try_join_all(in_lines))?;
        let mut absent = vec![true; buyers.len()];
        in_sales.into_iter().chain(in_lines).flatten().for_each(|reader| absent[reader] = false);
        Ok(absent)
    }
}

async fn ask_gate(keeper: Arc<dyn Gatekeeper>, batch: Vec<(VoucherId, BuyerId)>) -> Result<Vec<Result<InGate>>> {
    let keeper = &keeper;
    let in_sale = |sale, buyers: Vec<BuyerId>| async move {
        let known = keeper.orders_of(sale, &buyers).await?;
        let sought = |id: &OrderId| Sought { id: *id, may_be_pending: known.pending.contains(id) };
        let own = |ids: &Vec<OrderId>| InGate { orders: ids.iter().map(sought).collect(), is_whole: known.is_whole };
        Ok(known.ids.iter().map(own).collect())
    };
    Ok(call_by_group(batch, in_sale).await)
}

/// Looks up a batch of orders. The gate is read before the ledger. The other way round, an order that is committed and
/// settled between the two reads would be found in neither.
async fn find_all(
    (keeper, ledger): (Arc<dyn Gatekeeper>, Ledger),
    sought: Vec<Sought>,
) -> Result<Vec<Result<Option<Order>>>> {
    let ids = Vec::from_iter(sought.iter().map(|it| it.id));
    let unsettled = Vec::from_iter(sought.iter().filter(|it| it.may_be_pending).map(|it| it.id));
    let by_id = |orders: Vec<Order>| orders.into_iter().map(|order| (order.id, order)).collect::<HashMap<_, _>>();
    let pending = within(FIRST_SOURCE_TIMEOUT, "Redis", keeper.find_unsettled(&unsettled)).await;
    let pending = pending.map(|orders| by_id(orders.into_iter().map(|order| order.pending()).collect()));
    let recorded = match &pending {
        Ok(pending) if ids.iter().all(|id| pending.contains_key(id)) => {
            within(FIRST_SOURCE_TIMEOUT, "MySQL", ledger.orders(&ids)).await
        }
        _ => ledger.orders(&ids).await,
    };
    let sources = [recorded.map(by_id), pending];
    let answer = |id| match sources.iter().flatten().find_map(|orders| orders.get(id)) {
        Some(order) => Ok(Some(order.clone())),
        None => sources.iter().find_map(|source| source.as_ref().err().cloned()).map_or(Ok(None), Err),
    };
    Ok(ids.iter().map(answer).collect())
}
