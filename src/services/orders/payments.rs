//! Records payments, of one order or of several.

use std::collections::HashSet;

use futures_util::future::try_join_all;

use super::Orders;
use crate::domain::{
    caller::Caller,
    error::{Result, UserErrorCode},
    ids::OrderId,
    input::{self, Checks},
    money::Money,
    order::{
        Order, Status,
        transition::{Action, Circumstances, Step, transition},
    },
    reason::Reason,
    rights::Right,
    sale::limit::MOST_PER_BUYER,
};

fn payment(caller: &Caller, reference: String, mut amount: Option<Money>, mut checks: Checks) -> Result<Action> {
    checks.text("paymentReference", &reference, input::PHRASE);
    amount.iter_mut().for_each(|amount| amount.check("amount", &mut checks));
    let (is_by_manager, by) = (!caller.may_everywhere(Right::Handle), caller.buyer.clone());
    checks.finish().map(|()| Action::Pay { reference, is_by_manager, amount, by })
}

impl Orders {
    pub async fn pay(&self, caller: &Caller, id: OrderId, reference: String, amount: Option<Money>) -> Result<Step> {
        self.handle(caller, id, payment(caller, reference, amount, Checks::default())?).await
    }

    /// Pays several orders of one buyer in one sale, all or none. Returns a step for each order, even if `ids` names it
    /// twice.
    pub async fn pay_all(
        &self,
        caller: &Caller,
        mut ids: Vec<OrderId>,
        reference: String,
        amount: Option<Money>,
    ) -> Result<Vec<Step>> {
        let (mut checks, mut seen) = (Checks::default(), HashSet::new());
        ids.retain(|id| seen.insert(*id));
        checks.require(!ids.is_empty(), "ids", Reason::Blank, "Must name an order.");
        checks.list("ids", ids.len(), MOST_PER_BUYER as usize, "orders");
        let action = payment(caller, reference, amount, checks)?;

        let find = async |id: &OrderId| self.decided(self.find_to_handle(caller, *id).await?, "ids").await;
        let orders = try_join_all(ids.iter().map(find)).await?;
        if orders.windows(2).any(|pair| pair[0].buyer != pair[1].buyer || pair[0].voucher != pair[1].voucher) {
            let advice = "The orders must be of one buyer in one sale.";
            return Err(UserErrorCode::Invalid.at("ids", Reason::OrdersDiffer, advice).into());
        }
        if orders.iter().any(|order| order.status == Status::Rejected) {
            let refuse = |order: Order| match order.status {
                Status::Rejected => transition(order, &action, Circumstances::default()),
                _ => Step { order, happened: None, fact: None, user_error: None },
            };
            let steps = Vec::from_iter(orders.into_iter().map(refuse));
            return self.ledger.keep_refusal(&action, &steps).await.map(|()| steps);
        }
        self.apply_to_all(ids, action).await
    }
}
