//! Erasing a buyer.

use async_graphql::{Context, ID, Object, SimpleObject};

use super::payload::{UserError, conclude};
use crate::{
    domain::rights::Right,
    graphql::{budget::List, context::Access, error::Result},
};

#[derive(Default)]
pub struct ErasureMutation;

#[Object]
impl ErasureMutation {
    /// For admins: replaces a buyer's id by a random one wherever it is stored, within seconds. It is refused with
    /// WRONG_STATE while the buyer has an order that is pending, can be paid or can be used, is owed a refund for a
    /// sale that was called off, or waits in a line. Safe to repeat.
    async fn erase_buyer(
        &self,
        ctx: &Context<'_>,
        #[graphql(desc = "The `sub` of the buyer's tokens.")] buyer_id: ID,
    ) -> Result<ErasurePayload> {
        ctx.require(Right::Administer)?;
        let (erased, user_errors) = conclude(ctx, Box::pin(ctx.services().eraser.erase(&buyer_id)).await, |_| None)?;
        let (orders, entries) = erased.map(|it| (it.orders.len() + it.rejections, it.entries)).unwrap_or_default();
        Ok(ErasurePayload { orders, entries, user_errors })
    }
}

/// The answer to `eraseBuyer`.
#[derive(SimpleObject)]
pub struct ErasurePayload {
    /// How many orders this call has removed the buyer's id from, REJECTED ones too.
    orders: usize,
    /// How many entries in lines this call has removed the buyer's id from.
    entries: usize,
    /// Why nothing was erased: up to 20 of the orders and lines that stand in the way.
    user_errors: List<UserError>,
}
