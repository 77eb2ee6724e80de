//! The `seckill` mutation, as async-graphql executes it. Plain purchases take the fast path in `engine::purchase`.

use std::sync::Arc;

use async_graphql::{Context, Enum, ID, Object};
use futures_util::future::try_join_all;
use parking_lot::Mutex;
use tokio::sync::OwnedSemaphorePermit;

use crate::{
    domain::{
        error::{self, Error},
        ids::{OrderId, VoucherId},
        order::{
            self,
            purchase::{Attempt, Outcome, Own},
        },
        sale::Closed,
    },
    graphql::{
        budget::{
            List,
            lookups::{Cost, once},
        },
        context::Access,
        error::{Nullable, Result, nullable},
        schema::{catalogue::voucher::Voucher, order::Order},
    },
    services::checkout::Wanted,
};

#[derive(Default)]
pub struct SeckillMutation;

#[Object]
impl SeckillMutation {
    /// For any caller with a token: tries to win `quantity` units, all or none. Safe to repeat, also after an error.
    async fn seckill(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "The voucher on sale.")] voucher_id: ID,
        #[graphql(
            default_with = "Some(true)",
            desc = "Answer once MySQL has the order. It is still PENDING only after 5 s, or while MySQL is known to be away. With `false` the answer is sooner, but a fault can take the win back."
        )]
        await_confirmation: Option<bool>,
        #[graphql(
            default_with = "Some(1)",
            desc = "How many orders the buyer wants to have in all, so that a repeat is harmless."
        )]
        quantity: Option<i32>,
        #[graphql(
            desc = "The buyer's latest order, as `Voucher.allowance` gives it. Send it to buy again after an order has expired, or was cancelled or refunded: such orders, up to and including this one, then do not count towards `quantity`. If the buyer already has an order later than this one, no more are made."
        )]
        after: Option<ID>,
    ) -> Result<SeckillPayload> {
        let voucher = VoucherId::parse(&voucher_id);
        let attempt = match ctx.data_opt() {
            Some(Decided(attempt)) => attempt.clone()?,
            None => {
                let leave = || ctx.data_opt::<Arc<LanePermit>>().map_or((), |place| place.leave());
                let (quantity, after) = (quantity.unwrap_or(1), after.map(|id| OrderId::parse(&id)));
                let wanted = Wanted { voucher, quantity, after, waits: await_confirmation != Some(false) };
                ctx.services().checkout.buy(wanted, ctx.buyer()?, leave).await?
            }
        };
        Ok(SeckillPayload { voucher, attempt })
    }
}

/// A request's place in its lane of requests in flight. A new winner gives it up before waiting for the commit.
pub struct LanePermit(Mutex<Option<OwnedSemaphorePermit>>);

impl LanePermit {
    pub fn new(permit: OwnedSemaphorePermit) -> Arc<Self> {
        Arc::new(Self(Mutex::new(Some(permit))))
    }

    fn leave(&self) {
        self.0.lock().take();
    }
}

/// The result of a compiled purchase whose answer needs the resolvers after all. `seckill` finds it in the context, and
/// so does not buy a second time.
pub struct Decided(pub error::Result<Attempt>);

/// What came of an attempt to buy. Where several apply, the first in this list is given.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
pub enum SeckillOutcome {
    /// No new order was made. The buyer already has `quantity` orders, or an order later than `after`, or all the
    /// orders that the sale allows. REJECTED orders do not count, nor do those up to `after` that gave their unit back.
    AlreadyOrdered,
    /// The id is not that of a listed voucher with a sale.
    NotFound,
    /// The sale has an audience, and the buyer's token lacks its role.
    NotEligible,
    /// The sale has not begun.
    NotStarted,
    /// The sale is over.
    Ended,
    /// The merchant has paused the sale.
    Paused,
    /// No unit is left, or all go to those in line. A cancellation, a restock or a wave can bring some back.
    SoldOut,
    /// `quantity` is above the sale's `perBuyer`, or needs more orders than the buyer has left.
    OverLimit,
    /// Some units are left, but fewer than are needed. None was taken.
    NotEnough,
    /// The buyer has won.
    Accepted,
}

impl From<Outcome> for SeckillOutcome {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::AlreadyOrdered => Self::AlreadyOrdered,
            Outcome::Closed(Closed::NotFound) => Self::NotFound,
            Outcome::Closed(Closed::NotEligible) => Self::NotEligible,
            Outcome::Closed(Closed::NotStarted) => Self::NotStarted,
            Outcome::Closed(Closed::Ended) => Self::Ended,
            Outcome::Closed(Closed::Paused) => Self::Paused,
            Outcome::Closed(Closed::SoldOut) => Self::SoldOut,
            Outcome::OverLimit => Self::OverLimit,
            Outcome::NotEnough => Self::NotEnough,
            Outcome::Accepted => Self::Accepted,
        }
    }
}

pub struct SeckillPayload {
    voucher: VoucherId,
    attempt: Attempt,
}

/// One of the buyer's orders, which is read first if the attempt has only its id.
async fn read(ctx: &Context<'_>, own: &Own) -> Result<Arc<order::Order>> {
    match own {
        Own::AtHand(order) => Ok(order.clone()),
        Own::Unread(id) => {
            let found = ctx.services().checkout.read_order(ctx.buyer()?, *id);
            let find = async { found.await?.ok_or_else(|| Error::unavailable("The order", "its sale awaits repair")) };
            once(ctx, Cost::PAID, id.to_string(), find).await
        }
    }
}

/// The answer to `seckill`.
#[Object]
impl SeckillPayload {
    /// Whether the buyer has won, or why not.
    async fn outcome(&self) -> SeckillOutcome {
        self.attempt.outcome.into()
    }

    /// The last of `orders`. An order that is PENDING can still be lost or REJECTED.
    async fn order(&self, ctx: &Context<'_>) -> Nullable<Order> {
        Some(read(ctx, self.attempt.orders.last()?).await.map(Into::into))
    }

    /// The buyer's orders that count towards `quantity`, oldest first. A buyer who is refused more units still sees the
    /// earlier orders here. With ACCEPTED, orders that gave their unit back are left out.
    async fn orders(&self, ctx: &Context<'_>) -> Result<List<Order>> {
        let orders = try_join_all(self.attempt.orders.iter().map(|own| read(ctx, own))).await?;
        Ok(orders.into_iter().filter(|order| Attempt::shows(self.attempt.outcome, order)).map(Into::into).collect())
    }

    /// The voucher, for refreshing the page. It is read only if selected.
    async fn voucher(&self, ctx: &Context<'_>) -> Nullable<Voucher> {
        nullable(Box::pin(Voucher::visible(ctx, self.voucher))).await
    }
}
