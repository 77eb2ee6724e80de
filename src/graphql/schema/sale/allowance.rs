//! What a buyer may still buy.

use async_graphql::{ID, SimpleObject};

use crate::domain::sale::limit;

/// How much more the caller may buy in a sale. To buy n more units, call `seckill(quantity: held + n, after: after)`.
#[derive(SimpleObject)]
pub struct Allowance {
    /// How many of the caller's orders hold a unit, PENDING ones too.
    held: i32,
    /// How many more units the caller may ask for now.
    more: i32,
    /// How many further orders the caller can ever make in this sale. At 0, an order that is given up cannot be
    /// replaced.
    orders_left: i32,
    /// The caller's latest order, if any. Pass it to `seckill` as `after`.
    after: Option<ID>,
}

impl From<limit::Allowance> for Allowance {
    fn from(limit::Allowance { held, more, orders_left, latest }: limit::Allowance) -> Self {
        Self { held, more, orders_left, after: latest.map(Into::into) }
    }
}
