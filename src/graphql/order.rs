//! Reading and following orders.

use std::sync::Arc;

use async_graphql::{Context, Enum, ID, InputObject, Object, Subscription};
use async_stream::try_stream;
use futures_util::Stream;

use super::{
    context::Access,
    error::{ApiError, Nullable, Result, nullable},
    page::{DEFAULT_SIZE, Sorting, connection, edge},
    scalars::DateTime,
    voucher::Voucher,
};
use crate::domain::{
    ids::{OrderId, VoucherId},
    order::{self, Rejection, Status},
};

#[derive(Default)]
pub struct OrderQuery;

#[Object]
impl OrderQuery {
    /// The caller's own order in any status, or for an admin anyone's. Otherwise null.
    async fn order(&self, ctx: &Context<'_>, #[graphql(desc = "The order.")] id: ID) -> Nullable<Order> {
        nullable(async {
            Ok(Box::pin(ctx.services().orders.find(ctx.buyer()?, OrderId::parse(&id))).await?.map(Into::into))
        })
        .await
    }

    /// For a shop's till or an admin: the order behind a code, without using it.
    async fn order_by_code(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "In any case and width, with or without spaces and dashes.")] code: String,
    ) -> Nullable<Order> {
        nullable(async { Ok(Box::pin(ctx.services().orders.find_by_code(ctx.till()?, &code)).await?.map(Into::into)) })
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
        Box::pin(OrderFilter { buyer_id, statuses, ..OrderFilter::default() }.list(ctx, first, after)).await
    }

    /// For admins: orders in MySQL, newest first, or with `updatedSince` by their last change, oldest first.
    async fn orders(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "Which orders.")] filter: Option<OrderFilter>,
        #[graphql(desc = "The page's size, up to 100.", default_with = "Some(DEFAULT_SIZE)")] first: Option<i32>,
        #[graphql(desc = "The previous page's `endCursor`.")] after: Option<String>,
    ) -> Result<OrderConnection> {
        ctx.admin()?;
        Box::pin(filter.unwrap_or_default().list(ctx, first, after)).await
    }
}

/// An order must match every field that is given.
#[derive(Default, InputObject)]
struct OrderFilter {
    /// Orders for this voucher.
    voucher_id: Option<ID>,
    /// Orders of this buyer.
    buyer_id: Option<ID>,
    /// By default all but REJECTED. PENDING is refused.
    statuses: Option<Vec<OrderStatus>>,
    /// The order that was paid under this reference.
    payment_reference: Option<String>,
    /// Orders last changed at or after this time.
    updated_since: Option<DateTime>,
}

impl OrderFilter {
    async fn list(self, ctx: &Context<'_>, first: Option<i32>, after: Option<String>) -> Result<OrderConnection> {
        if self.statuses.iter().flatten().any(|status| *status == OrderStatus::Pending) {
            return Err(ApiError::BadRequest("PENDING orders are not in MySQL yet, and cannot be listed.".into()));
        }
        let sorting = if self.updated_since.is_some() { Sorting::ChangedOrders } else { Sorting::Orders };
        let filter = order::OrderFilter {
            voucher: self.voucher_id.map(|id| VoucherId::parse(&id)),
            buyer: self.buyer_id.map(|id| id.0),
            statuses: self.statuses.map(|statuses| statuses.into_iter().map(Into::into).collect()),
            payment_reference: self.payment_reference,
            updated_since: self.updated_since.map(|time| time.0),
        };
        Ok(OrderConnection(
            sorting,
            ctx.services().orders.ledger.list_orders(&filter, sorting.request(first, after)?).await?,
        ))
    }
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
        let (orders, caller) = (&ctx.services().orders, ctx.buyer()?.clone());
        let first = orders.find(&caller, OrderId::parse(&id)).await?.ok_or(ApiError::NotFound("order"))?;
        let (mut states, mut seen) = (orders.watch.watch(&first), first.status);
        Ok(try_stream! {
            yield first.into();
            loop {
                let is_news = |state: &Option<order::Order>| state.as_ref().is_none_or(|order| order.status > seen);
                let state = states.wait_for(is_news).await.ok().and_then(|state| state.clone());
                let order = state.filter(|order| caller.may_see(order)).ok_or(ApiError::NotFound("order"))?;
                for state in order.states_after(seen) {
                    yield state.into();
                }
                seen = order.status;
            }
        })
    }
}

#[derive(Clone)]
pub struct Order(pub Arc<order::Order>);

impl From<order::Order> for Order {
    fn from(order: order::Order) -> Self {
        Self(Arc::new(order))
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

    /// When the buyer won.
    async fn created_at(&self) -> DateTime {
        DateTime(self.0.id.time())
    }

    /// When the status last changed.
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
        self.0.redemption.as_ref().map(|redemption| DateTime(redemption.at))
    }

    /// What the buyer shows at the till. Set from PAID on, or from CONFIRMED on for a free voucher.
    async fn code(&self) -> Option<String> {
        self.0.code.as_ref().map(ToString::to_string)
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
    /// Given up before payment. The unit went back on sale.
    Cancelled,
    /// Not paid in time. The unit went back on sale.
    Expired,
    /// Paid, then refunded unused. The unit went back on sale.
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
    /// The buyer already had an order for the voucher.
    Duplicate,
    /// The sale had been stopped or deleted, or the order's id was taken.
    Other,
}
