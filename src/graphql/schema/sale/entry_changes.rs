//! Joining and leaving a line.

use std::sync::Arc;

use async_graphql::{ComplexObject, Context, Enum, ID, Object, SimpleObject};

use super::entry::Entry;
use crate::{
    domain::{
        error::{self, UserErrorCode},
        ids::{OrderId, VoucherId},
        line::{
            entry::EntryStatus,
            turns::{self, Reply, Wish},
        },
        reason::Reason,
    },
    graphql::{
        budget::{
            List,
            lookups::{Cost, once},
        },
        context::Access,
        error::{Nullable, Result, nullable},
        schema::{order::Order, payload::UserError},
    },
};

#[derive(Default)]
pub struct EntryMutation;

#[Object]
impl EntryMutation {
    /// For any caller with a token: enters the draw, or joins the waiting list. Safe to repeat, also after an error.
    async fn join_line(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "The voucher on sale.")] voucher_id: ID,
    ) -> Result<JoinPayload> {
        let reply = ctx.services().checkout.join_line(VoucherId::parse(&voucher_id), ctx.buyer()?);
        let Reply { outcome, entry, order } = Box::pin(reply).await?;
        let outcome = outcome.unwrap_or(turns::JoinOutcome::NotFound);
        metrics::counter!("flashgate_join_line_total", "outcome" => <&str>::from(outcome)).increment(1);
        Ok(JoinPayload { outcome: outcome.into(), entry: entry.map(Into::into), order })
    }

    /// For any caller with a token: gives up their place. Safe to repeat. WRONG_STATE once the buyer has won.
    async fn leave_line(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "The voucher on sale.")] voucher_id: ID,
    ) -> Result<EntryPayload> {
        let entry =
            Box::pin(ctx.services().lines.ask(VoucherId::parse(&voucher_id), ctx.buyer()?, Wish::Leave)).await?.entry;
        let user_error = match entry.as_ref().map(|entry| entry.status) {
            None => Some(error::UserError::missing(Reason::NoSuchEntry, "voucherId")),
            Some(EntryStatus::Won) => Some(UserErrorCode::WrongState.at(
                "voucherId",
                Reason::EntryHasWon,
                "The entry has won. Cancel its order instead.",
            )),
            Some(_) => None,
        };
        Ok(EntryPayload { entry: entry.map(Into::into), user_errors: user_error.into_iter().map(Into::into).collect() })
    }
}

/// What came of an attempt to join. Where several apply, the first in this list is given.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
#[graphql(remote = "turns::JoinOutcome")]
enum JoinOutcome {
    /// The buyer has an order for this voucher, in any status but REJECTED.
    AlreadyOrdered,
    /// The buyer's entry is WAITING.
    AlreadyInLine,
    /// The id is not that of a listed voucher with a sale.
    NotFound,
    /// The sale has an audience, and the buyer's token lacks its role.
    NotEligible,
    /// The sale is over.
    Ended,
    /// The sale takes no entries now: it has no line, entries have not opened, or they have closed.
    NoLine,
    /// Units are left and nobody waits. Call `seckill`.
    OnSale,
    /// The buyer is in line. An entry without a ticket after the draw is on the waiting list, and was not in the draw.
    Joined,
}

/// The answer to `joinLine`.
#[derive(SimpleObject)]
#[graphql(complex)]
pub struct JoinPayload {
    /// Whether the buyer has joined, or why not.
    outcome: JoinOutcome,
    /// The buyer's entry in any status, if they have one.
    entry: Option<Entry>,
    #[graphql(skip)]
    order: Option<OrderId>,
}

#[ComplexObject]
impl JoinPayload {
    /// The buyer's latest order, for ALREADY_ORDERED.
    #[graphql(name = "order")]
    async fn find_order(&self, ctx: &Context<'_>) -> Nullable<Order> {
        let id = self.order?;
        nullable(async {
            let read = ctx.services().checkout.read_order(ctx.buyer()?, id);
            Ok(Arc::unwrap_or_clone(once(ctx, Cost::PAID, id.to_string(), read).await?).map(Into::into))
        })
        .await
    }
}

/// The answer to `leaveLine`.
#[derive(SimpleObject)]
pub struct EntryPayload {
    /// The entry as it now stands, also when the change was refused.
    entry: Option<Entry>,
    /// Why the change was refused.
    user_errors: List<UserError>,
}
