//! The state machine of an order: the rules by which it moves on from CONFIRMED.

use chrono::TimeDelta;

use super::{Order, Receipt, Scan, Status, amendment::Amendment, code::Code, event::Kind, journal::Fact};
use crate::domain::{
    catalogue::offer::{Deal, Validity},
    clock::{Time, as_text},
    error::{UserError, UserErrorCode},
    ids::{BuyerId, OrderId, ShopId},
    money::Money,
    reason::Reason,
};

/// What is done to a confirmed order.
#[derive(Clone, Debug)]
pub enum Action {
    Pay {
        reference: String,
        /// Whether a shop's manager records the payment. A manager's reference need only be unique within the shop.
        is_by_manager: bool,
        /// What was collected for all the orders of the payment, if the caller says.
        amount: Option<Money>,
        by: BuyerId,
    },
    Cancel,
    Redeem {
        /// The code that was typed, which may have been replaced since it was looked up. `None` skips that check, for a
        /// trial such as `Obstacle::of` makes.
        code: Option<Code>,
        /// The till's idempotency key.
        key: String,
        by: BuyerId,
        shop: ShopId,
    },
    Amend(Amendment),
    /// Does nothing itself, but lets `transition` end an order that is overdue or whose sale was called off.
    Wait,
}

/// An action on all of these orders or on none. Only a payment has several.
pub type Command = (Vec<OrderId>, Action);

/// The order after an action. A refused action can still change it, by finding it overdue.
#[derive(Clone, Debug)]
pub struct Step {
    pub order: Order,
    /// The kind of event that the change makes. `None` if the order is unchanged.
    pub happened: Option<Kind>,
    /// What the action adds to the order's journal.
    pub fact: Option<Fact>,
    pub user_error: Option<UserError>,
}

/// Refuses a payment if the sum that was collected differs from the total price of its orders. An earlier refusal takes
/// precedence.
pub fn check_sum(steps: &mut [Step], collected: &Money) {
    let due = steps.iter().filter_map(|step| step.order.deal.as_ref()).map(|deal| deal.price.clone());
    let due = due.reduce(|sum, price| sum.with_amount(sum.amount + price.amount));
    if let Some(Money { amount, currency }) = due.filter(|due| due != collected)
        && steps.iter().all(|step| step.user_error.is_none())
    {
        let advice = format!("The sum to collect is {amount} {currency}.");
        steps[0].user_error = Some(UserErrorCode::Invalid.at("amount", Reason::WrongAmount, advice));
    }
}

/// Takes back the payments among `steps` if any step is refused. An order that was found to have ended stays ended.
pub fn pay_all_or_none(steps: &mut [Step], before: &[Order]) {
    if steps.iter().any(|step| step.user_error.is_some()) {
        for (step, order) in steps.iter_mut().zip(before).filter(|(step, _)| step.happened == Some(Kind::Paid)) {
            (step.order, step.happened) = (order.clone(), None);
        }
    }
}

/// Everything that `transition` needs to know besides the order and the action.
#[derive(Clone, Copy, Default)]
pub struct Circumstances<'a> {
    pub now: Time,
    /// An unpaid order expires if its deadline is at or before this time. It comes from `Uptime::overdue_through`.
    pub overdue_through: Option<Time>,
    pub is_called_off: bool,
    /// When the order's code can be used, by the order's own offer and its extensions.
    pub validity: Validity,
    /// The order's journal, oldest first. Only a scan and an amendment need it.
    pub journal: &'a [Fact],
}

impl<'a> Circumstances<'a> {
    /// The order's scans that have been undone.
    pub(super) fn undone(self) -> impl Iterator<Item = &'a Scan> {
        self.journal.iter().filter_map(|fact| fact.undone.as_ref())
    }
}

/// Applies an action to an order. First, a CONFIRMED order is cancelled if its sale was called off, or expires if it is
/// overdue. Actions are idempotent: a repeat of one that has succeeded is no error, and changes nothing.
pub fn transition(mut order: Order, action: &Action, circumstances: Circumstances) -> Step {
    let Circumstances { now, overdue_through, is_called_off, .. } = circumstances;
    let mut ending = None;
    if order.status == Status::Confirmed && is_called_off {
        (order.status, ending) = (Status::Cancelled, Some(Kind::Cancelled));
    } else if order.status == Status::Confirmed && order.pay_by.is_some() && order.pay_by <= overdue_through {
        (order.status, ending) = (Status::Expired, Some(Kind::Expired));
    }
    // Each change is strictly later than the last, so that whoever follows changes by time sees every one.
    let now = now.max(order.updated_at + TimeDelta::microseconds(1));
    // No action changes an order that has just ended.
    let circumstances = Circumstances { now, ..circumstances };
    let outcome = match action {
        Action::Amend(amendment) => amendment.apply(&mut order, circumstances).map(Option::unzip),
        _ => act(&mut order, action, circumstances).map(|happened| (happened, None)),
    };
    let (happened, fact, user_error) = match outcome {
        Ok((happened, fact)) => (happened.or(ending), fact, None),
        Err(user_error) => (ending, None, Some(user_error)),
    };
    if happened.is_some() {
        order.updated_at = now;
    }
    Step { order, happened, fact, user_error }
}

fn act(order: &mut Order, action: &Action, circumstances: Circumstances) -> Result<Option<Kind>, UserError> {
    use Status::{Cancelled, Confirmed, Expired, Paid, Redeemed};
    use UserErrorCode::{Conflict, TooLate, WrongState};

    let Circumstances { now, is_called_off, validity, .. } = circumstances;
    let is_free = order.deal.as_ref().is_some_and(Deal::is_free);
    let is_repeat =
        |scan: &Scan| matches!(action, Action::Redeem { key, shop, .. } if *key == scan.key && *shop == scan.shop);

    Ok(match (action, order.status) {
        (Action::Redeem { code, .. }, _) if code.is_some() && *code != order.code => {
            return Err(UserError::missing(Reason::NoSuchCode, "code"));
        }
        (Action::Wait, _) | (Action::Cancel, Cancelled) => None,
        (Action::Pay { reference, .. }, _) if order.payment.as_ref().is_some_and(|it| it.reference == *reference) => {
            None
        }
        _ if order.scan.as_ref().is_some_and(is_repeat) => None,

        (Action::Pay { reference, .. }, Confirmed) if !is_free => {
            if let Some(until) = validity.until.filter(|until| *until <= now) {
                return Err(TooLate.at(
                    "id",
                    Reason::NoLongerUsable,
                    format!("The code could be used until {}. Return the money.", as_text(until)),
                ));
            }
            let payment = Receipt { at: now, reference: reference.clone() };
            (order.status, order.payment, order.code) = (Paid, Some(payment), Some(Code::random()));
            Some(Kind::Paid)
        }
        (Action::Cancel, Confirmed) => {
            order.status = Cancelled;
            Some(Kind::Cancelled)
        }
        _ if circumstances.undone().any(is_repeat) => {
            return Err(WrongState.at("code", Reason::ScanUndone, "This scan has been undone. Scan the code anew."));
        }
        (Action::Redeem { .. }, Paid) if is_called_off => {
            return Err(WrongState.at("code", Reason::SaleCalledOff, "The sale was called off."));
        }
        (Action::Redeem { key, by, shop, .. }, Paid | Confirmed) if order.code.is_some() => {
            check_validity(order, &validity, now)?;
            (order.status, order.scan) =
                (Redeemed, Some(Scan { at: now, shop: *shop, key: key.clone(), by: Some(by.clone()) }));
            Some(Kind::Redeemed)
        }

        (Action::Pay { .. }, _) if order.payment.is_some() => {
            return Err(Conflict.at(
                "paymentReference",
                Reason::PaidUnderAnotherReference,
                "The order was paid under another reference.",
            ));
        }
        (Action::Pay { .. }, Cancelled | Expired) => {
            let UserError { reason, message, .. } = wrong_status("id", order, is_called_off);
            return Err(TooLate.at("id", reason, message + " Return the money."));
        }
        (Action::Pay { .. }, _) if is_free => {
            return Err(WrongState.at("id", Reason::VoucherIsFree, "The voucher is free."));
        }
        (Action::Redeem { .. }, _) => return Err(wrong_status("code", order, is_called_off)),
        _ => return Err(wrong_status("id", order, is_called_off)),
    })
}

/// The refusal of an action that the order's status rules out.
pub(super) fn wrong_status(field: &str, order: &Order, is_called_off: bool) -> UserError {
    let reason = match order.status {
        Status::Pending | Status::Confirmed => Reason::OrderUnpaid,
        Status::Paid => Reason::OrderPaid,
        Status::Redeemed => Reason::AlreadyRedeemed,
        Status::Cancelled if is_called_off => Reason::SaleCalledOff,
        Status::Cancelled => Reason::OrderCancelled,
        Status::Expired => Reason::OrderExpired,
        Status::Refunded => Reason::OrderRefunded,
        Status::Rejected => Reason::OrderRejected,
    };
    UserErrorCode::WrongState.at(field, reason, format!("The order is {}.", <&str>::from(order.status)))
}

fn check_validity(order: &Order, validity: &Validity, now: Time) -> Result<(), UserError> {
    let (reason, words, time) = match (validity.from, validity.end_for(order)) {
        (Some(from), _) if now < from => (Reason::NotYetUsable, "The code cannot be used before", from),
        (_, Some(until)) if until <= now => (Reason::NoLongerUsable, "The code could be used until", until),
        _ => return Ok(()),
    };
    Err(UserErrorCode::WrongState.at("code", reason, format!("{words} {}.", as_text(time))))
}

#[cfg(test)]
mod tests;
