//! What happens to an order after the purchase: finding, paying, cancelling, redeeming, amending and exporting it.

mod actions;
mod amendments;
pub mod expirer;
mod export;
mod finder;
mod payments;
mod spreadsheet;
mod till;
mod watch;

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use chrono::TimeDelta;
use futures_util::future::join_all;

use self::actions::Actions;
pub use self::{finder::OrderFinder, watch::OrderWatch};
use super::sales::Sales;
use crate::{
    cache::Cache,
    catalogue::Catalogue,
    domain::{
        caller::Caller,
        catalogue::offer::Offers,
        error::{Error, Result, UserError, within},
        ids::{BuyerId, OrderId, VoucherId},
        order::{
            Order, OrderFilter, Status,
            journal::{self, Fact},
            news::News,
            transition::{Action, Circumstances, Step, transition},
        },
        page::{Page, PageRequest},
        reason::Reason,
        rights::{Right, Shops},
    },
    ledger::Ledger,
    redis::Redis,
    services::Stores,
    telemetry::log_failure,
};

/// How long the read of a pending order's offer waits for MySQL before it falls back on the cache.
const PENDING_OFFER_TIMEOUT: Duration = Duration::from_secs(1);

pub struct Orders {
    watch: Arc<OrderWatch>,
    ledger: Ledger,
    catalogue: Catalogue,
    cache: Arc<Cache>,
    sales: Arc<Sales>,
    redis: Redis,
    actions: Actions,
}

impl Orders {
    pub fn new(stores: &Stores, sales: Arc<Sales>, watch: Arc<OrderWatch>, grace: TimeDelta) -> Self {
        Self {
            actions: Actions::new(&stores.ledger, &stores.redis, grace),
            ledger: stores.ledger.clone(),
            catalogue: stores.catalogue.clone(),
            cache: stores.cache.clone(),
            redis: stores.redis.clone(),
            sales,
            watch,
        }
    }

    pub fn watch(&self) -> &Arc<OrderWatch> {
        &self.watch
    }

    /// The order, if the caller is its buyer, may inspect its shop's orders, or manages a shop that has scanned it.
    /// Anybody else gets `None`, as if it did not exist.
    pub async fn find(&self, caller: &Caller, id: OrderId) -> Result<Option<Order>> {
        let Some(order) = self.watch.finder().find(id).await? else { return Ok(None) };
        let may_read = order.buyer == caller.buyer
            || self.allows(caller, Right::Inspect, &order).await?
            || !self.managed_scans(caller, &order).await?.is_empty();
        Ok(may_read.then_some(order))
    }

    /// A buyer's orders in a sale, oldest first, pending ones too.
    pub async fn of_buyer(&self, sale: VoucherId, buyer: &BuyerId) -> Result<Vec<Order>> {
        self.watch.finder().orders_of(sale, buyer).await
    }

    /// A page of the orders in MySQL. `filter` must already be narrowed to the shops that the caller may see.
    pub async fn list(&self, filter: &OrderFilter, page: PageRequest) -> Result<Page<Order>> {
        self.ledger.list_orders(filter, page).await
    }

    /// Whether the caller has `right` in the order's shop. A confirmed order names its shop. For any other, the shop is
    /// read from the voucher.
    pub async fn allows(&self, caller: &Caller, right: Right, order: &Order) -> Result<bool> {
        let scope = caller.scope(right);
        Ok(match (&order.deal, &scope) {
            (Some(deal), _) => scope.contains(deal.shop),
            (None, Shops::Only(shops)) if !shops.is_empty() => {
                self.cache.voucher(order.voucher).await?.is_some_and(|voucher| scope.contains(voucher.details.shop))
            }
            (None, _) => !scope.is_empty(),
        })
    }

    /// The order, if the caller has `Right::Handle` in its shop.
    async fn if_handled(&self, caller: &Caller, order: Option<Order>) -> Result<Option<Order>> {
        let Some(order) = order else { return Ok(None) };
        Ok(self.allows(caller, Right::Handle, &order).await?.then_some(order))
    }

    /// The past and present offers of the order's voucher. `None` if the voucher has been deleted, in which case the
    /// order is or will be REJECTED.
    pub async fn offers_for(&self, order: &Order) -> Result<Option<Arc<Offers>>> {
        let stored = self.catalogue.offers(order.voucher);
        if order.status != Status::Pending {
            return stored.await;
        }
        // A sale goes on while MySQL is away. No offer can change then, so the cached voucher's offer will do.
        match within(PENDING_OFFER_TIMEOUT, "MySQL", stored).await {
            Err(_) => Ok(self.cache.voucher(order.voucher).await?.map(|voucher| {
                let (present, extensions) = (voucher.details.offer.clone(), voucher.extensions.clone());
                Arc::new(Offers { past: Vec::new(), present, extensions })
            })),
            offers => offers,
        }
    }

    /// All that has happened to the order, oldest first.
    pub async fn history(&self, order: &Order) -> Result<Vec<Fact>> {
        if order.is_pending() {
            return Ok(Vec::new());
        }
        let ids = [order.id];
        let (journals, offers) = tokio::try_join!(self.ledger.journals(&ids), self.offers_for(order))?;
        Ok(journal::history(order, journals.of(order.id).to_vec(), offers.as_deref()))
    }

    pub async fn cancel(&self, caller: &Caller, id: OrderId) -> Result<Step> {
        let order = match self.watch.finder().find(id).await? {
            Some(order) if order.buyer == caller.buyer => Some(order),
            found => self.if_handled(caller, found).await?,
        };
        self.change(order, Action::Cancel).await
    }

    /// Applies an action that needs `Right::Handle` in the order's shop.
    async fn handle(&self, caller: &Caller, id: OrderId, action: Action) -> Result<Step> {
        // A caller who may change any order skips the lookup. A user error then means that the order is pending,
        // rejected or unknown, which the slower path below deals with.
        if caller.may_everywhere(Right::Handle) {
            match self.apply(id, action.clone()).await {
                Err(Error::User(_)) => {}
                outcome => return outcome,
            }
        }
        self.change(self.find_to_handle(caller, id).await?, action).await
    }

    async fn find_to_handle(&self, caller: &Caller, id: OrderId) -> Result<Option<Order>> {
        self.if_handled(caller, self.watch.finder().find(id).await?).await
    }

    /// The order once the ledger has confirmed or rejected it, which waits if it is pending. `field` is the argument
    /// that an error names.
    async fn decided(&self, order: Option<Order>, field: &str) -> Result<Order> {
        let unknown = || UserError::missing(Reason::NoSuchOrder, field);
        match self.watch.decided(order.ok_or_else(unknown)?.into()).await.ok_or_else(unknown)? {
            order if order.status == Status::Pending => Err(Error::unavailable("The order", "it is still pending")),
            order => Ok(Arc::unwrap_or_clone(order)),
        }
    }

    /// Applies an action to an order that the caller is allowed to change. `None` is reported as an unknown order.
    async fn change(&self, order: Option<Order>, action: Action) -> Result<Step> {
        match self.decided(order, "id").await? {
            order if order.status == Status::Rejected => {
                let step = transition(order, &action, Circumstances::default());
                self.ledger.keep_refusal(&action, std::slice::from_ref(&step)).await.map(|()| step)
            }
            order => self.apply(order.id, action).await,
        }
    }

    async fn apply(&self, id: OrderId, action: Action) -> Result<Step> {
        self.apply_to_all(vec![id], action).await?.pop().ok_or_else(|| Error::internal("an action has no step"))
    }

    async fn apply_to_all(&self, ids: Vec<OrderId>, action: Action) -> Result<Vec<Step>> {
        let steps = self.actions.apply(ids, action).await?;
        self.restock_after(steps.iter().map(|step| &step.order)).await;
        Ok(steps)
    }

    /// Tells all processes that the orders have changed, and puts their released units back on sale. The change is
    /// already committed, so this cannot fail. Polling and the reconciler make up for what does not arrive.
    async fn announce(&self, orders: &[Order]) {
        self.redis.announce(News::of_changes(orders.iter().map(|order| order.id).collect()));
        self.restock_after(orders).await;
    }

    /// Gives the gate the new terms of each sale in which one of these orders has released its unit.
    async fn restock_after(&self, orders: impl IntoIterator<Item = &Order>) {
        let released = orders.into_iter().filter(|order| order.status.has_released_its_unit());
        let sales: BTreeSet<_> = released.map(|order| order.voucher).collect();
        let restocked = join_all(sales.into_iter().map(|voucher| self.restock(voucher))).await;
        log_failure("putting a unit back on sale", restocked.into_iter().collect::<Result<()>>());
    }

    async fn restock(&self, voucher: VoucherId) -> Result<()> {
        let Some(sale) = self.ledger.sale(voucher).await? else { return Ok(()) };
        self.sales.publish(&sale).await
    }
}
