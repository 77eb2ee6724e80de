//! Buying.

use std::sync::{Arc, LazyLock};

use async_graphql::{Context, Enum, ID, Object};
use metrics::{Counter, counter};
use strum::{EnumIter, IntoEnumIterator, IntoStaticStr};

use super::{
    context::{Access, Services},
    error::{Nullable, Result, nullable},
    order::Order,
    voucher::Voucher,
};
use crate::domain::{
    caller::Caller,
    error::{self, Error},
    ids::VoucherId,
    order::Attempt,
    sale::Closed,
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
            default_with = "Some(false)",
            desc = "Wait up to 5 s for MySQL's decision. If that runs out, or too many wait, the order is still PENDING."
        )]
        await_confirmation: Option<bool>,
    ) -> Result<SeckillPayload> {
        let voucher = VoucherId::parse(&voucher_id);
        let attempt = match ctx.data_opt() {
            Some(Decided(attempt)) => attempt.clone()?,
            None => buy(ctx.services(), voucher, ctx.buyer()?).await?,
        };
        let outcome = SeckillOutcome::of(&attempt);
        let mut payload = SeckillPayload { voucher, outcome, attempt, decided: None };
        if await_confirmation == Some(true) {
            payload.decided = Box::pin(payload.await_decision(ctx)).await?;
        }
        Ok(payload)
    }
}

/// The attempt of a compiled purchase whose answer needs the resolvers after all. It must not be made twice.
pub struct Decided(pub error::Result<Attempt>);

pub async fn buy(services: &Services, voucher: VoucherId, caller: &Caller) -> error::Result<Attempt> {
    let attempt = services.checkout.buy(voucher, caller).await?;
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
    /// No unit is left, or all go to those in line. A cancellation or a restock can bring some back.
    SoldOut,
    /// The buyer has won.
    Accepted,
}

impl SeckillOutcome {
    pub fn of(attempt: &Attempt) -> Self {
        match attempt {
            Attempt::Accepted(_) => Self::Accepted,
            Attempt::AlreadyOrdered(_) => Self::AlreadyOrdered,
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
    outcome: SeckillOutcome,
    attempt: Attempt,
    decided: Option<Order>,
}

impl SeckillPayload {
    async fn present_order(&self, ctx: &Context<'_>) -> Result<Option<Order>> {
        match &self.attempt {
            Attempt::Closed(_) => Ok(None),
            Attempt::Accepted(order) => Ok(Some(order.clone().into())),
            Attempt::AlreadyOrdered(id) => {
                let _place = ctx.services().waiting_room.enter()?;
                let order = Box::pin(ctx.services().orders.find(ctx.buyer()?, *id)).await?;
                Ok(Some(order.ok_or_else(|| Error::unavailable("The order", "its sale awaits repair"))?.into()))
            }
        }
    }

    async fn await_decision(&self, ctx: &Context<'_>) -> Result<Option<Order>> {
        let Some(Order(order)) = self.present_order(ctx).await? else { return Ok(None) };
        let Ok(_place) = ctx.services().waiting_room.enter() else { return Ok(Some(Order(order))) };
        Ok(Some(ctx.services().orders.watch.decided(Arc::unwrap_or_clone(order)).await.into()))
    }
}

/// The answer to `seckill`.
#[Object]
impl SeckillPayload {
    /// Whether the buyer has won, or why not.
    async fn outcome(&self) -> SeckillOutcome {
        self.outcome
    }

    /// The buyer's order, for ACCEPTED and ALREADY_ORDERED. Check its status: after a fault it can be REJECTED.
    async fn order(&self, ctx: &Context<'_>) -> Nullable<Order> {
        nullable(async {
            match &self.decided {
                Some(order) => Ok(Some(order.clone())),
                None => self.present_order(ctx).await,
            }
        })
        .await
    }

    /// The voucher, for refreshing the page. It is read only if selected.
    async fn voucher(&self, ctx: &Context<'_>) -> Nullable<Voucher> {
        nullable(Box::pin(Voucher::visible(ctx, self.voucher))).await
    }
}
