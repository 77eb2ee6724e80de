//! Buying.

use std::sync::{Arc, LazyLock};

use async_graphql::{Context, Enum, ID, Object};
use metrics::{Counter, counter};
use parking_lot::Mutex;
use strum::{EnumIter, IntoEnumIterator, IntoStaticStr};
use tokio::sync::OwnedSemaphorePermit;

use crate::{
    domain::{
        caller::Caller,
        error::{self, Error},
        ids::VoucherId,
        order::Attempt,
        sale::Closed,
    },
    graphql::{
        context::{Access, Services},
        error::{Nullable, Result, nullable},
        schema::{catalogue::voucher::Voucher, order::Order},
    },
};

#[derive(Default)]
pub struct SeckillMutation;

#[Object]
impl SeckillMutation {
    /// For any caller with a token: tries to win one unit. Safe to repeat, also after an error.
    async fn seckill(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "The voucher on sale.")] voucher_id: ID,
        #[graphql(
            default_with = "Some(true)",
            desc = "Answer once MySQL has the order. It is still PENDING only after 5 s, or while MySQL is known to be away. With `false` the answer is sooner, but a fault can take the win back."
        )]
        await_confirmation: Option<bool>,
    ) -> Result<SeckillPayload> {
        let voucher = VoucherId::parse(&voucher_id);
        let attempt = match ctx.data_opt() {
            Some(Decided(attempt)) => attempt.clone()?,
            None => {
                let leave = || ctx.data_opt::<Arc<Place>>().map_or((), |place| place.leave());
                buy(ctx.services(), voucher, ctx.buyer()?, await_confirmation != Some(false), leave).await?
            }
        };
        Ok(SeckillPayload { voucher, attempt })
    }
}

/// A request's place among those in flight.
pub struct Place(Mutex<Option<OwnedSemaphorePermit>>);

impl Place {
    pub fn new(permit: OwnedSemaphorePermit) -> Arc<Self> {
        Arc::new(Self(Mutex::new(Some(permit))))
    }

    fn leave(&self) {
        self.0.lock().take();
    }
}

/// The attempt of a compiled purchase whose answer needs the resolvers after all. It must not be made twice.
pub struct Decided(pub error::Result<Attempt>);

/// A winner who waits calls `leave` to give up the request's place, so that a crowd of them keeps no buyer out.
/// `backlog_limit` bounds that crowd.
pub async fn buy(
    services: &Services,
    voucher: VoucherId,
    caller: &Caller,
    waits: bool,
    leave: impl FnOnce(),
) -> error::Result<Attempt> {
    let mut attempt = services.checkout.buy(voucher, caller).await?;
    if waits && services.confirmer.is_worth_waiting_for(&attempt) {
        leave();
        // Boxed, so that it does not enlarge the future of every purchase that is refused.
        attempt = Box::pin(services.confirmer.confirm(attempt, &caller.buyer)).await?;
    }
    OUTCOMES[SeckillOutcome::of(&attempt) as usize].increment(1);
    Ok(attempt)
}

static OUTCOMES: LazyLock<Vec<Counter>> = LazyLock::new(|| {
    SeckillOutcome::iter()
        .map(|outcome| counter!("flashgate_seckill_total", "outcome" => <&str>::from(outcome)))
        .collect()
});

/// What came of an attempt to buy. Where several apply, the first in this list is given.
#[derive(Clone, Copy, PartialEq, Eq, Enum, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum SeckillOutcome {
    /// The buyer has an order for this voucher, in any status but REJECTED.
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
    /// The buyer has won.
    Accepted,
}

impl SeckillOutcome {
    pub fn of(attempt: &Attempt) -> Self {
        match attempt {
            Attempt::Accepted(_) => Self::Accepted,
            Attempt::AlreadyOrdered(_) | Attempt::Repeated(_) => Self::AlreadyOrdered,
            Attempt::Closed(Closed::NotFound) => Self::NotFound,
            Attempt::Closed(Closed::NotEligible) => Self::NotEligible,
            Attempt::Closed(Closed::NotStarted) => Self::NotStarted,
            Attempt::Closed(Closed::Ended) => Self::Ended,
            Attempt::Closed(Closed::Paused) => Self::Paused,
            Attempt::Closed(Closed::SoldOut) => Self::SoldOut,
        }
    }
}

pub struct SeckillPayload {
    voucher: VoucherId,
    attempt: Attempt,
}

impl SeckillPayload {
    async fn present_order(&self, ctx: &Context<'_>) -> Result<Option<Order>> {
        match &self.attempt {
            Attempt::Closed(_) => Ok(None),
            Attempt::Accepted(order) | Attempt::Repeated(order) => Ok(Some(order.clone().into())),
            Attempt::AlreadyOrdered(id) => {
                let _place = ctx.services().waiting_room.enter()?;
                let order = Box::pin(ctx.services().orders.find(ctx.buyer()?, *id)).await?;
                Ok(Some(order.ok_or_else(|| Error::unavailable("The order", "its sale awaits repair"))?.into()))
            }
        }
    }
}

/// The answer to `seckill`.
#[Object]
impl SeckillPayload {
    /// Whether the buyer has won, or why not.
    async fn outcome(&self) -> SeckillOutcome {
        SeckillOutcome::of(&self.attempt)
    }

    /// The buyer's order, for ACCEPTED and ALREADY_ORDERED. One that is PENDING can still be lost or REJECTED.
    async fn order(&self, ctx: &Context<'_>) -> Nullable<Order> {
        nullable(self.present_order(ctx)).await
    }

    /// The voucher, for refreshing the page. It is read only if selected.
    async fn voucher(&self, ctx: &Context<'_>) -> Nullable<Voucher> {
        nullable(Box::pin(Voucher::visible(ctx, self.voucher))).await
    }
}
