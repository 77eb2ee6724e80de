//! An order's history.

use std::sync::Arc;

use async_graphql::{ID, Object};

use crate::{
    domain::order::journal::Fact,
    graphql::schema::{money::Money, scalars::DateTime},
};

/// An order's whole history, and the index of one fact in it.
pub struct OrderStep(pub Arc<Vec<Fact>>, pub usize);

impl OrderStep {
    fn fact(&self) -> &Fact {
        &self.0[self.1]
    }
}

/// One thing that has happened to an order.
#[Object]
impl OrderStep {
    /// When it happened.
    async fn at(&self) -> DateTime {
        DateTime(self.fact().at)
    }

    /// What happened: CONFIRMED, PAID, PAYMENT_REFUSED, REDEEMED, REDEMPTION_UNDONE, MONEY_RETURNED, REFUNDED,
    /// CANCELLED, EXPIRED, REJECTED, EXTENDED or CODE_REPLACED. The list may grow.
    async fn kind(&self) -> &'static str {
        self.fact().kind.into()
    }

    /// The `sub` of whoever did it, where that is known.
    async fn by(&self) -> Option<ID> {
        self.fact().by.as_ref().map(|by| by.as_str().into())
    }

    /// What was paid or refunded. A refused payment shows the sum that was sent for all of its orders together.
    async fn amount(&self) -> Option<Money> {
        self.fact().amount.as_ref().map(Into::into)
    }

    /// The caller's name for the payment or the refund.
    async fn reference(&self) -> Option<&str> {
        self.fact().reference.as_deref()
    }

    /// The reason that staff gave. A refused payment shows its `UserError.reason`, and a rejection its
    /// `rejectionReason`.
    async fn reason(&self) -> Option<&str> {
        self.fact().reason.as_deref()
    }

    /// The new `usableUntil` that an EXTENDED step gave the order.
    async fn until(&self) -> Option<DateTime> {
        self.fact().until.map(DateTime)
    }
}
