//! Amends an order: refunds it, gives it more time, or replaces its code.

use rust_decimal::Decimal;

use super::Orders;
use crate::domain::{
    caller::Caller,
    clock::Time,
    error::Result,
    ids::OrderId,
    input::{Checks, PHRASE},
    order::{
        amendment::{Amendment, Refund, Wish},
        transition::{Action, Step},
    },
    reason::Reason,
    rights::Right,
};

/// Builds the action for an amendment. Fails with every error in `checks`, and also if `reason` is blank or too long.
pub(super) fn amendment(caller: &Caller, wish: Wish, reason: Option<String>, mut checks: Checks) -> Result<Action> {
    checks.optional_text("reason", reason.as_deref(), PHRASE);
    checks.finish().map(|()| Action::Amend(Amendment { wish, by: caller.buyer.clone(), reason }))
}

impl Orders {
    pub async fn refund(&self, caller: &Caller, id: OrderId, refund: Refund, reason: Option<String>) -> Result<Step> {
        let mut checks = Checks::default();
        if let Some(amount) = refund.amount {
            checks.require(amount > Decimal::ZERO, "amount", Reason::OutOfRange, "Must be more than 0.");
            let advice = "A refund with an amount needs a reference, which makes a repeat harmless.";
            checks.require(refund.reference.is_some(), "reference", Reason::Blank, advice);
        }
        checks.optional_text("reference", refund.reference.as_deref(), PHRASE);
        self.handle(caller, id, amendment(caller, Wish::Refund(refund), reason, checks)?).await
    }

    pub async fn extend(&self, caller: &Caller, id: OrderId, until: Time, reason: String) -> Result<Step> {
        let mut checks = Checks::default();
        checks.time("until", until);
        self.assist(caller, id, false, amendment(caller, Wish::Extend { until }, Some(reason), checks)?).await
    }

    pub async fn replace_code(&self, caller: &Caller, id: OrderId, key: String) -> Result<Step> {
        let mut checks = Checks::default();
        checks.text("idempotencyKey", &key, PHRASE);
        self.assist(caller, id, true, amendment(caller, Wish::ReplaceCode { key }, None, checks)?).await
    }

    /// Applies an action that needs `Right::Assist`. With `buyer_may`, the order's own buyer is allowed too.
    async fn assist(&self, caller: &Caller, id: OrderId, buyer_may: bool, action: Action) -> Result<Step> {
        let order = self.watch.finder().find(id).await?;
        let may = match &order {
            Some(order) => {
                (buyer_may && order.buyer == caller.buyer) || self.allows(caller, Right::Assist, order).await?
            }
            None => false,
        };
        self.change(order.filter(|_| may), action).await
    }
}
