//! Reading and following orders.

pub mod export_query;
mod history;
pub mod order_changes;
pub mod order_filter;

use std::sync::Arc;

use async_graphql::{Context, Enum, ID, Object, Subscription};
use async_stream::try_stream;
use futures_util::Stream;

use self::{history::OrderStep, order_filter::OrderFilter};
use super::{
    catalogue::{offer::Offer, shop::Shop, voucher::Voucher},
    money::Money,
    page::{DEFAULT_SIZE, Sorting, connection, edge},
    scalars::DateTime,
};
use crate::{
    domain::{
        catalogue::offer,
        ids::OrderId,
        order::{self, Rejection, Status},
        rights::{Right, Shops},
    },
    graphql::{
        budget::{
            List,
            lookups::{Cost, list_once, once, page_once},
        },
        context::Access,
        error::{ApiError, Nullable, Result, nullable},
    },
};

#[derive(Default)]
pub struct OrderQuery;

#[Object]
impl OrderQuery {
    /// An order by its id, in any status. Its buyer can read it, and so can `payments`, `support`, staff of its shop,
    /// and staff of the branch that scanned it. Others get null.
    async fn order(&self, ctx: &Context<'_>, #[graphql(desc = "The order.")] id: ID) -> Nullable<Order> {
        nullable(Order::find(ctx, OrderId::parse(&id))).await
    }

    /// For `support`, and a shop's till or staff: the order behind a code, without using it.
    async fn order_by_code(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "The code. Case, character width, spaces and dashes do not matter.")] code: String,
    ) -> Nullable<Order> {
        nullable(async {
            let read = ctx.services().orders.find_by_code(ctx.require(Right::LookUp)?, &code);
            let found = once(ctx, Cost::QUERY, code.clone(), read).await?;
            Ok(Arc::unwrap_or_clone(found).map(Order::typed))
        })
        .await
    }

    /// The caller's orders in MySQL, newest first. `order` and `Voucher.myOrder` also find PENDING ones.
    async fn my_orders(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "By default all but REJECTED. PENDING is refused.")] statuses: Option<Vec<OrderStatus>>,
        #[graphql(desc = "The page's size, up to 100.", default_with = "Some(DEFAULT_SIZE)")] first: Option<i32>,
        #[graphql(desc = "The previous page's `endCursor`.")] after: Option<String>,
    ) -> Result<OrderConnection> {
        let buyer_id = Some(ctx.buyer()?.buyer.as_str().into());
        let filter = OrderFilter { buyer_id, statuses, ..OrderFilter::default() }.within(Shops::All)?;
        Box::pin(list(ctx, filter, first, after)).await
    }

    /// For `payments`, `support`, and staff within their shops: the orders in MySQL, newest first. With `updatedSince`
    /// they are sorted by their last change, oldest first.
    async fn orders(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "Which orders.")] filter: Option<OrderFilter>,
        #[graphql(desc = "The page's size, up to 100.", default_with = "Some(DEFAULT_SIZE)")] first: Option<i32>,
        #[graphql(desc = "The previous page's `endCursor`.")] after: Option<String>,
    ) -> Result<OrderConnection> {
        Box::pin(list(ctx, filter.unwrap_or_default().for_caller(ctx.buyer()?)?, first, after)).await
    }
}

async fn list(
    ctx: &Context<'_>,
    mut filter: order::OrderFilter,
    first: Option<i32>,
    after: Option<String>,
) -> Result<OrderConnection> {
    // These fields need the order's voucher and cannot be null, so one order whose voucher was deleted would fail the
    // whole page. Such orders are left out if one of the fields is selected.
    let orders = [ctx.look_ahead().field("nodes"), ctx.look_ahead().field("edges").field("node")];
    filter.needs_voucher =
        orders.iter().any(|order| ["voucher", "offer", "refundedAmount"].iter().any(|it| order.field(it).exists()));
    let sorting = if filter.updated_since.is_some() { Sorting::ChangedOrders } else { Sorting::Orders };
    let read = ctx.services().orders.list(&filter, sorting.request(first, after)?);
    Ok(OrderConnection(sorting, page_once(ctx, Cost::QUERY, filter.needs_voucher.to_string(), read).await?))
}

connection!(OrderConnection, OrderEdge, Order, order::Order);
edge!(OrderEdge, Order);

#[derive(Default)]
pub struct OrderSubscription;

#[Subscription]
impl OrderSubscription {
    /// For whoever may read the order: its present state, then each change. Ends with NOT_FOUND if there is none.
    async fn order_updated(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "The order.")] id: ID,
    ) -> Result<impl Stream<Item = Result<Order>> + use<>> {
        let (orders, caller) = (&ctx.services().orders, ctx.buyer()?);
        let first = orders.find(caller, OrderId::parse(&id)).await?.ok_or(ApiError::NotFound("order"))?;
        let (mut states, mut seen) = (ctx.services().orders.watch().follow(&first), first.clone());
        Ok(try_stream! {
            yield first.into();
            loop {
                let is_news = |state: &Option<order::Order>| state.as_ref().is_none_or(|order| order.is_later_than(&seen));
                let state = states.wait_for(is_news).await.ok().and_then(|state| state.clone());
                // After a fault, the id can belong to another buyer's or another sale's order.
                let order = state.filter(|it| it.buyer == seen.buyer && it.voucher == seen.voucher).ok_or(ApiError::NotFound("order"))?;
                for state in order.states_after(&seen) {
                    yield state.into();
                }
                seen = order;
            }
        })
    }
}

pub struct Order(Arc<order::Order>, Reached);

/// How the caller found an order. A caller who has typed its code may see that code in the answer.
enum Reached {
    ByCode,
    Otherwise,
}

impl From<Arc<order::Order>> for Order {
    fn from(order: Arc<order::Order>) -> Self {
        Self(order, Reached::Otherwise)
    }
}

impl From<order::Order> for Order {
    fn from(order: order::Order) -> Self {
        Arc::new(order).into()
    }
}

impl Order {
    /// An order that the caller has found by typing its code.
    pub fn typed(order: order::Order) -> Self {
        Self(Arc::new(order), Reached::ByCode)
    }

    /// The order with this id, if the caller may read it.
    async fn find(ctx: &Context<'_>, id: OrderId) -> Result<Option<Self>> {
        let found = once(ctx, Cost::LOOKUP, id.to_string(), ctx.services().orders.find(ctx.buyer()?, id)).await?;
        Ok(Arc::unwrap_or_clone(found).map(Into::into))
    }

    async fn find_offer(&self, ctx: &Context<'_>) -> Result<Option<Arc<offer::Offer>>> {
        let key = match &self.0.deal {
            Some(deal) => format!("version {} of {}", deal.offer_version, self.0.voucher),
            None => self.0.id.to_string(),
        };
        let read = async {
            Ok(ctx.services().orders.offers_for(&self.0).await?.map(|offers| Arc::new(offers.of(&self.0).clone())))
        };
        once(ctx, Cost::LOOKUP, key, read).await.map(Arc::unwrap_or_clone)
    }

    /// When the order's code can be used, with any extensions.
    async fn find_validity(&self, ctx: &Context<'_>) -> Result<offer::Validity> {
        let key = format!("{} {}", self.0.voucher, self.0.is_pending());
        let offers = once(ctx, Cost::LOOKUP, key, ctx.services().orders.offers_for(&self.0)).await?;
        Ok(Option::as_ref(&offers).map(|offers| offers.validity_of(&self.0)).unwrap_or_default())
    }
}

/// One buyer's claim to one unit of a sale.
#[Object]
impl Order {
    /// A 63-bit integer that rises with time. Keep it as a string.
    async fn id(&self) -> ID {
        self.0.id.into()
    }

    /// How far the order has come.
    async fn status(&self) -> OrderStatus {
        self.0.status.into()
    }

    /// The `sub` of the buyer's token.
    async fn buyer_id(&self) -> ID {
        self.0.buyer.as_str().into()
    }

    /// What was won, even if it is no longer listed.
    async fn voucher(&self, ctx: &Context<'_>) -> Result<Voucher> {
        Voucher::existing(ctx, self.0.voucher).await
    }

    /// The voucher as it stood when the order was made. Show this, and not `voucher`, for what was bought.
    async fn offer(&self, ctx: &Context<'_>) -> Result<Offer> {
        Ok(Offer(self.find_offer(ctx).await?.ok_or(ApiError::NotFound("voucher"))?))
    }

    /// The first moment at which the code can be used. Null for no limit.
    async fn usable_from(&self, ctx: &Context<'_>) -> Nullable<DateTime> {
        nullable(async { Ok(self.find_validity(ctx).await?.from.map(DateTime)) }).await
    }

    /// The first moment at which the code can no longer be used, after any extensions. Null for no limit. A validity's
    /// `days` count only once the order has a code.
    async fn usable_until(&self, ctx: &Context<'_>) -> Nullable<DateTime> {
        nullable(async { Ok(self.find_validity(ctx).await?.end_for(&self.0).map(DateTime)) }).await
    }

    /// Whether a till would take its code now.
    async fn usable(&self, ctx: &Context<'_>) -> Result<bool> {
        let read = ctx.services().orders.is_usable(&self.0, ctx.services().clock.now());
        Ok(*once(ctx, Cost::LOOKUP, format!("usable {} {:?}", self.0.id, self.0.status), read).await?)
    }

    /// When the buyer won.
    async fn created_at(&self) -> DateTime {
        DateTime(self.0.created_at)
    }

    /// When MySQL committed it. Null while PENDING, and when REJECTED.
    async fn confirmed_at(&self) -> Option<DateTime> {
        self.0.confirmed_at.map(DateTime)
    }

    /// When the order last changed: by a new status, a refund, `extendOrder` or a new code.
    async fn updated_at(&self) -> DateTime {
        DateTime(self.0.updated_at)
    }

    /// The payment deadline to show. Null while PENDING, for a free voucher, and without a payment window.
    async fn pay_by(&self) -> Option<DateTime> {
        self.0.pay_by.map(DateTime)
    }

    /// When the payment was recorded.
    async fn paid_at(&self) -> Option<DateTime> {
        self.0.payment.as_ref().map(|payment| DateTime(payment.at))
    }

    /// The payment provider's name for the payment.
    async fn payment_reference(&self) -> Option<&str> {
        self.0.payment.as_ref().map(|payment| payment.reference.as_str())
    }

    /// When the code was used.
    async fn redeemed_at(&self) -> Option<DateTime> {
        self.0.scan.as_ref().map(|scan| DateTime(scan.at))
    }

    /// Where the code was used.
    async fn redeemed_in(&self, ctx: &Context<'_>) -> Nullable<Shop> {
        nullable(Shop::find(ctx, self.0.scan.as_ref()?.shop)).await
    }

    /// For tills and staff of its shops: the `sub` of whoever used the code.
    async fn redeemed_by(&self, ctx: &Context<'_>) -> Nullable<ID> {
        nullable(async {
            let (caller, scan) = (ctx.buyer()?, self.0.scan.as_ref());
            let is_own_scan = scan.is_some_and(|scan| caller.may(Right::Scan, scan.shop));
            let read = ctx.services().orders.scans_in(caller, &self.0, None);
            if !is_own_scan && once(ctx, Cost::LOOKUP, self.0.voucher.to_string(), read).await?.is_empty() {
                return Err(Right::Scan.into());
            }
            Ok(scan.and_then(|scan| Some(scan.by.as_ref()?.as_str().into())))
        })
        .await
    }

    /// All that has been refunded, in whole or in parts.
    async fn refunded_amount(&self, ctx: &Context<'_>) -> Result<Money> {
        let price = match &self.0.deal {
            Some(deal) => deal.price.clone(),
            None => self.find_offer(ctx).await?.ok_or(ApiError::NotFound("voucher"))?.price.clone(),
        };
        Ok((&price.with_amount(self.0.refunded)).into())
    }

    /// For `support`, `payments` and staff of the shop: all that has happened to it, oldest first.
    async fn history(&self, ctx: &Context<'_>) -> Nullable<List<OrderStep>> {
        nullable(async {
            let (orders, caller) = (&ctx.services().orders, ctx.require(Right::Inspect)?);
            let allows = orders.allows(caller, Right::Inspect, &self.0);
            if !*once(ctx, Cost::LOOKUP, format!("inspects {}", self.0.voucher), allows).await? {
                return Err(Right::Inspect.into());
            }
            let facts = list_once(ctx, Cost::QUERY, self.0.id.to_string(), orders.history(&self.0)).await?;
            Ok(Some((0..facts.len()).map(|place| OrderStep(facts.clone(), place)).collect()))
        })
        .await
    }

    /// When the order became REFUNDED. `history` has the time of every refund.
    async fn refunded_at(&self) -> Option<DateTime> {
        self.0.refunded_at().map(DateTime)
    }

    /// What the buyer shows at the till. Set from PAID on, or from CONFIRMED on for a free voucher. While unused, it is
    /// null except to its buyer, `payments`, admins and whoever has just typed it.
    async fn code(&self, ctx: &Context<'_>) -> Option<String> {
        let may_read = || matches!(self.1, Reached::ByCode) || ctx.buyer().is_ok_and(|it| it.may_read_code(&self.0));
        self.0.code.as_ref().filter(|_| may_read()).map(ToString::to_string)
    }

    /// Why MySQL refused a REJECTED order.
    async fn rejection_reason(&self) -> Option<RejectionReason> {
        self.0.rejection.map(Into::into)
    }
}

/// The states of an order.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
#[graphql(remote = "Status")]
pub enum OrderStatus {
    /// Admitted in Redis, and not yet in MySQL.
    Pending,
    /// Committed in MySQL: the unit belongs to the buyer.
    Confirmed,
    /// The merchant has the money.
    Paid,
    /// Used at the till.
    Redeemed,
    /// Given up before payment, or its sale was called off. The unit went back.
    Cancelled,
    /// Not paid in time. The unit went back on sale.
    Expired,
    /// Paid, then refunded in full while unused. The unit went back on sale.
    Refunded,
    /// Admitted, but refused by MySQL, which happens only after Redis has lost data. The buyer may try again.
    Rejected,
}

/// Why an order was REJECTED.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
#[graphql(remote = "Rejection")]
enum RejectionReason {
    /// No unit was left.
    SoldOut,
    /// The buyer already had an order that this one would have duplicated.
    Duplicate,
    /// The sale had been stopped or deleted, or the order's id was taken.
    Other,
}
