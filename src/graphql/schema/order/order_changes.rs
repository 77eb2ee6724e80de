//! The mutations of orders.

use async_graphql::{Context, ID, Object, SimpleObject};

use super::Order;
use crate::{
    domain::{
        error::{self, Error, UserErrorCode},
        ids::{OrderId, ShopId},
        order::{self, amendment::Refund, transition::Step},
        rights::Right,
    },
    graphql::{
        budget::List,
        context::Access,
        error::Result,
        schema::{
            money::Money,
            payload::{UserError, conclude, log},
            scalars::{DateTime, Decimal},
        },
    },
};

#[derive(Default)]
pub struct OrderMutation;

#[Object]
impl OrderMutation {
    /// For `payments`, and staff of the shop: records that the payment provider has the money. Safe to repeat.
    /// With the setting `managers_take_payments` off, a manager may neither pay nor refund.
    async fn pay_order(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "The order.")] id: ID,
        #[graphql(
            desc = "The provider's name for the payment. It must be unique, though a manager's only within the shop."
        )]
        payment_reference: String,
        #[graphql(desc = "What was collected. Any other sum than the price is refused.")] amount: Option<Money>,
    ) -> Result<OrderPayload> {
        let (caller, id, amount) = (ctx.cashier()?, OrderId::parse(&id), amount.map(Into::into));
        OrderPayload::of(ctx, Box::pin(ctx.services().orders.pay(caller, id, payment_reference, amount)).await)
    }

    /// For `payments`, and staff of the shop: `payOrder` for several orders of one buyer in one sale, under one
    /// reference. It pays all or none. Safe to repeat.
    async fn pay_orders(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "The orders, up to 20.")] ids: Vec<ID>,
        #[graphql(desc = "As for `payOrder`.")] payment_reference: String,
        #[graphql(desc = "What was collected for them all. Any other sum is refused.")] amount: Option<Money>,
    ) -> Result<OrdersPayload> {
        let (caller, ids) = (ctx.cashier()?, ids.iter().map(|id| OrderId::parse(id)).collect());
        let pay = ctx.services().orders.pay_all(caller, ids, payment_reference, amount.map(Into::into));
        OrdersPayload::of(ctx, Box::pin(pay).await)
    }

    /// For the order's buyer, `payments`, and staff of the shop: gives up an unpaid order, and puts its unit back on
    /// sale. Safe to repeat.
    async fn cancel_order(&self, ctx: &Context<'_>, #[graphql(desc = "The order.")] id: ID) -> Result<OrderPayload> {
        OrderPayload::of(ctx, Box::pin(ctx.services().orders.cancel(ctx.buyer()?, OrderId::parse(&id))).await)
    }

    /// For `payments`, and staff of the shop: records a refund, and moves no money. A refund of all that is left of an
    /// unused order makes it REFUNDED, and puts its unit back on sale. Any other refund leaves the status as it is.
    /// Safe to repeat.
    async fn refund_order(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "The order.")] id: ID,
        #[graphql(desc = "In the order's currency. By default all that has not been refunded yet.")] amount: Option<
            Decimal,
        >,
        #[graphql(
            desc = "Your name for this refund within the order, which makes a repeat harmless. Needed with `amount`."
        )]
        reference: Option<String>,
        #[graphql(desc = "Why, for the order's history. Up to 255 characters.")] reason: Option<String>,
        #[graphql(desc = "True allows the refund of a REDEEMED order.", default_with = "Some(false)")]
        even_if_used: Option<bool>,
    ) -> Result<OrderPayload> {
        let refund = Refund { amount: amount.map(|it| it.0), reference, even_if_used: even_if_used == Some(true) };
        let refund = ctx.services().orders.refund(ctx.cashier()?, OrderId::parse(&id), refund, reason);
        OrderPayload::of(ctx, Box::pin(refund).await)
    }

    /// For `support`, and staff of the shop: lets an unused code be used until a later time, even if it has lapsed. A
    /// code that already lasts that long is left as it is. Safe to repeat.
    async fn extend_order(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "The order.")] id: ID,
        #[graphql(desc = "Its new `usableUntil`, in the future.")] until: DateTime,
        #[graphql(desc = "Why, for the order's history. Up to 255 characters.")] reason: String,
    ) -> Result<OrderPayload> {
        let extend = ctx.services().orders.extend(ctx.require(Right::Assist)?, OrderId::parse(&id), until.0, reason);
        OrderPayload::of(ctx, Box::pin(extend).await)
    }

    /// For the buyer, `support`, and staff of the shop: voids an unused code, and gives the order a new one.
    async fn replace_code(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "The order.")] id: ID,
        #[graphql(desc = "Makes a retry safe: a repeat with the same key leaves the code as it is.")]
        idempotency_key: String,
    ) -> Result<OrderPayload> {
        let replace = ctx.services().orders.replace_code(ctx.buyer()?, OrderId::parse(&id), idempotency_key);
        OrderPayload::of(ctx, Box::pin(replace).await)
    }

    /// For a shop's till or staff: uses a code, which works once, and only within its validity.
    async fn redeem_order(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "The code. Case, character width, spaces and dashes do not matter.")] code: String,
        #[graphql(desc = "Makes a retry safe: a repeat with the same key in the same shop succeeds too.")]
        idempotency_key: Option<String>,
        #[graphql(
            desc = "The shop at which the scan is made. By default that is the only one of the voucher's shops that the caller works for, or else the voucher's own. A caller who works for several branches, and not for the voucher's own shop, must give it."
        )]
        shop_id: Option<ID>,
    ) -> Result<OrderPayload> {
        let shop = shop_id.map(|id| ShopId::parse(&id));
        let caller = shop.map_or_else(|| ctx.require(Right::Scan), |shop| ctx.require_in(Right::Scan, shop))?;
        let outcome = Box::pin(ctx.services().orders.redeem(caller, &code, shop, idempotency_key)).await;
        OrderPayload::showing(ctx, outcome, Order::typed)
    }

    /// For staff of the shop, or of the branch that made the scan: undoes the scan made at `redeemedAt`, and never a
    /// later one. Safe to repeat.
    async fn undo_redemption(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "The order.")] id: ID,
        #[graphql(desc = "The order's `redeemedAt`.")] redeemed_at: DateTime,
        #[graphql(desc = "Why, for the order's history. Up to 255 characters.")] reason: String,
    ) -> Result<OrderPayload> {
        let undo = ctx.services().orders.undo(ctx.require(Right::Manage)?, OrderId::parse(&id), redeemed_at.0, reason);
        OrderPayload::of(ctx, Box::pin(undo).await)
    }
}

/// The answer to a change of an order.
#[derive(SimpleObject)]
pub struct OrderPayload {
    /// The order as it now stands, also when the change was refused.
    order: Option<Order>,
    /// Why the change was refused.
    user_errors: List<UserError>,
}

impl OrderPayload {
    fn of(ctx: &Context<'_>, outcome: error::Result<Step>) -> Result<Self> {
        Self::showing(ctx, outcome, Order::from)
    }

    fn showing(ctx: &Context<'_>, outcome: error::Result<Step>, show: fn(order::Order) -> Order) -> Result<Self> {
        if let Ok(Step { order, user_error: Some(user_error), .. }) = outcome {
            log(ctx, Some(order.id.0), Some(&Error::from(user_error.clone())));
            return Ok(Self { order: Some(show(order)), user_errors: List::from_iter([user_error.into()]) });
        }
        let (step, user_errors) = conclude(ctx, outcome, |step| step.order.id.0)?;
        Ok(Self { order: step.map(|step| show(step.order)), user_errors })
    }
}

/// The answer to `payOrders`.
#[derive(SimpleObject)]
pub struct OrdersPayload {
    /// The orders as they now stand, also when their state refuses the payment.
    orders: List<Order>,
    /// Why no order was paid. Errors with the code TOO_LATE come first.
    user_errors: List<UserError>,
}

impl OrdersPayload {
    fn of(ctx: &Context<'_>, outcome: error::Result<Vec<Step>>) -> Result<Self> {
        let mut refusals = Vec::from_iter(outcome.iter().flatten().filter_map(|Step { order, user_error, .. }| {
            let refusal = user_error.clone()?;
            let field = if refusal.field == "id" { "ids".into() } else { refusal.field };
            let message = format!("Order {}: {}", order.id, refusal.message);
            Some(error::UserError { field, message, ..refusal }.about(order.id.0))
        }));
        refusals.sort_by_key(|refusal| refusal.code != UserErrorCode::TooLate);
        let orders = outcome.iter().flatten().map(|step| step.order.clone().into()).collect();
        let outcome = if refusals.is_empty() { outcome } else { Err(Error::User(refusals)) };
        Ok(Self { orders, user_errors: conclude(ctx, outcome, |_| None)?.1 })
    }
}
