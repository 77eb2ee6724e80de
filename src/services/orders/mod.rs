//! Takes orders from CONFIRMED to the till, or back on sale.

mod actions;
pub mod expirer;
mod finder;
mod watch;

use std::{collections::BTreeSet, sync::Arc};

use futures_util::future::join_all;

pub use self::{actions::Actions, finder::OrderFinder, watch::OrderWatch};
use super::sales::Sales;
use crate::{
    cache::Cache,
    domain::{
        caller::Caller,
        code::Code,
        error::{Error, Result, UserError},
        ids::{OrderId, VoucherId, random_token},
        input::{self, Checks},
        order::{Order, Status},
        transition::{Action, Step, transition},
    },
    ledger::Ledger,
    redis::Redis,
    telemetry::log_failure,
};

pub struct Orders {
    pub finder: Arc<OrderFinder>,
    pub watch: Arc<OrderWatch>,
    pub ledger: Ledger,
    pub cache: Arc<Cache>,
    pub sales: Arc<Sales>,
    pub redis: Redis,
    pub actions: Actions,
}

impl Orders {
    /// Someone else's order is as good as none.
    pub async fn find(&self, caller: &Caller, id: OrderId) -> Result<Option<Order>> {
        Ok(self.finder.find(id).await?.filter(|order| caller.may_see(order)))
    }

    /// Another shop's code is as good as none.
    pub async fn find_by_code(&self, caller: &Caller, code: &str) -> Result<Option<Order>> {
        let Some(code) = Code::parse(code) else { return Ok(None) };
        let Some(order) = self.ledger.order_by_code(&code).await? else { return Ok(None) };
        let voucher = self.cache.voucher(order.voucher).await?;
        Ok(voucher.filter(|voucher| caller.runs_till_of(voucher.details.shop)).map(|_| order))
    }

    pub async fn pay(&self, caller: &Caller, id: OrderId, reference: String) -> Result<Step> {
        let mut checks = Checks::default();
        checks.text("paymentReference", &reference, input::PHRASE);
        checks.finish()?;
        self.change(caller, id, Action::Pay { reference }).await
    }

    pub async fn redeem(&self, caller: &Caller, code: &str, key: Option<String>) -> Result<Step> {
        let mut checks = Checks::default();
        checks.optional_text("idempotencyKey", key.as_deref(), input::PHRASE);
        checks.finish()?;
        let order = self.find_by_code(caller, code).await?.ok_or_else(|| UserError::no_such("code", "code"))?;
        // A key of our own lets the ledger repeat a commit whose answer was lost.
        self.apply(order.id, Action::Redeem { key: key.unwrap_or_else(random_token) }).await
    }

    pub async fn change(&self, caller: &Caller, id: OrderId, action: Action) -> Result<Step> {
        let order = self.find(caller, id).await?.ok_or_else(|| UserError::no_such("order", "id"))?;
        let order = self.watch.decided(order).await;
        match order.status {
            Status::Pending => Err(Error::unavailable("The order", "it is still pending")),
            Status::Rejected => Ok(transition(order.clone(), &action, order.updated_at, None)),
            _ => self.apply(id, action).await,
        }
    }

    async fn apply(&self, id: OrderId, action: Action) -> Result<Step> {
        let step = self.actions.apply(id, action).await?;
        self.announce(std::slice::from_ref(&step.order)).await;
        Ok(step)
    }

    /// The change is committed, so nothing here may fail it. Polling and the reconciler make up
    /// for what does not arrive.
    async fn announce(&self, orders: &[Order]) {
        let released = orders.iter().filter(|order| order.status.has_released_its_unit());
        let sales: BTreeSet<_> = released.map(|order| order.voucher).collect();
        let restocks = join_all(sales.into_iter().map(|voucher| self.restock(voucher)));
        let ids: Vec<_> = orders.iter().map(|order| order.id).collect();
        let (restocked, woken) = tokio::join!(restocks, self.redis.orders_changed(&ids));
        log_failure("putting a unit back on sale", restocked.into_iter().collect::<Result<()>>());
        log_failure("waking an order's watchers", woken);
    }

    async fn restock(&self, voucher: VoucherId) -> Result<()> {
        let Some(sale) = self.ledger.sale(voucher).await? else { return Ok(()) };
        self.sales.publish(&sale).await
    }
}
