//! The rules by which an order moves on from CONFIRMED.

use chrono::TimeDelta;

use super::{Order, Receipt, Scan, Status, code::Code, event::Kind};
use crate::domain::{
    catalogue::offer::{Deal, Validity},
    clock::{Time, as_text},
    error::{UserError, UserErrorCode},
    ids::{BuyerId, OrderId, ShopId},
    reason::Reason,
};

#[derive(Clone, Debug)]
pub enum Action {
    Pay {
        reference: String,
        /// A manager's reference need only be unique within the shop.
        is_by_manager: bool,
    },
    Cancel,
    Refund,
    Redeem {
        key: String,
        by: BuyerId,
        shop: ShopId,
    },
    Undo {
        redeemed_at: Time,
    },
    /// Nothing happens but that time passes.
    Wait,
}

/// An action on all of these orders or on none. Only a payment has several.
pub type Command = (Vec<OrderId>, Action);

/// The order after an action. A refused action can still change it, by finding it overdue.
#[derive(Clone, Debug)]
pub struct Step {
    pub order: Order,
    /// `None` if the order is as it was.
    pub happened: Option<Kind>,
    pub user_error: Option<UserError>,
}

/// Takes back the payments among `steps` if any is refused. An order that was found to have ended stays so.
pub fn pay_all_or_none(steps: &mut [Step], before: &[Order]) {
    if steps.iter().any(|step| step.user_error.is_some()) {
        for (step, order) in steps.iter_mut().zip(before).filter(|(step, _)| step.happened == Some(Kind::Paid)) {
            (step.order, step.happened) = (order.clone(), None);
        }
    }
}

/// All that counts besides the order and the action.
#[derive(Clone, Copy, Default)]
pub struct Circumstances<'a> {
    pub now: Time,
    /// As `Uptime` tells it.
    pub overdue_through: Option<Time>,
    pub is_called_off: bool,
    /// Of the order's own offer.
    pub validity: Validity,
    /// The order's scans that have been undone.
    pub undone: &'a [Scan],
}

/// A repeat of an action that has succeeded is no error, and changes nothing.
pub fn transition(mut order: Order, action: &Action, circumstances: Circumstances) -> Step {
    let Circumstances { now, overdue_through, is_called_off, .. } = circumstances;
    let mut ending = None;
    if order.status == Status::Confirmed && is_called_off {
        (order.status, ending) = (Status::Cancelled, Some(Kind::Cancelled));
    } else if order.status == Status::Confirmed && order.pay_by.is_some() && order.pay_by <= overdue_through {
        (order.status, ending) = (Status::Expired, Some(Kind::Expired));
    }
    // Strictly later, so that whoever follows changes by time sees each one.
    let now = now.max(order.updated_at + TimeDelta::microseconds(1));
    // No action changes an order that has just ended.
    let (happened, user_error) = match act(&mut order, action, Circumstances { now, ..circumstances }) {
        Ok(happened) => (happened.or(ending), None),
        Err(user_error) => (ending, Some(user_error)),
    };
    if happened.is_some() {
        order.updated_at = now;
    }
    Step { order, happened, user_error }
}

fn act(order: &mut Order, action: &Action, circumstances: Circumstances) -> Result<Option<Kind>, UserError> {
    use Status::{Cancelled, Confirmed, Expired, Paid, Redeemed, Refunded};
    use UserErrorCode::{Conflict, TooLate, WrongState};

    let Circumstances { now, is_called_off, validity, undone, .. } = circumstances;
    let is_free = order.deal.as_ref().is_some_and(Deal::is_free);
    let is_repeat =
        |scan: &Scan| matches!(action, Action::Redeem { key, shop, .. } if *key == scan.key && *shop == scan.shop);
    let status = format!("The order is {}.", <&str>::from(order.status));
    let because = reason_of(order.status, is_called_off);

    Ok(match (action, order.status) {
        (Action::Wait, _) | (Action::Cancel, Cancelled) | (Action::Refund, Refunded) => None,
        (Action::Pay { reference, .. }, _) if order.payment.as_ref().is_some_and(|it| it.reference == *reference) => {
            None
        }
        _ if order.scan.as_ref().is_some_and(is_repeat) => None,
        (Action::Undo { redeemed_at }, _) if undone.iter().any(|scan| scan.was_at(*redeemed_at)) => None,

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
        (Action::Refund, Paid) => {
            order.status = Refunded;
            Some(Kind::Refunded)
        }
        _ if undone.iter().any(is_repeat) => {
            return Err(WrongState.at("code", Reason::ScanUndone, "This scan has been undone. Scan the code anew."));
        }
        (Action::Redeem { .. }, Paid) if is_called_off => {
            return Err(WrongState.at("code", Reason::SaleCalledOff, "The sale was called off."));
        }
        (Action::Redeem { key, by, shop }, Paid | Confirmed) if order.code.is_some() => {
            check_validity(order, &validity, now)?;
            (order.status, order.scan) =
                (Redeemed, Some(Scan { at: now, shop: *shop, key: key.clone(), by: Some(by.clone()) }));
            Some(Kind::Redeemed)
        }
        (Action::Undo { redeemed_at }, Redeemed)
            if order.scan.as_ref().is_some_and(|scan| scan.was_at(*redeemed_at)) =>
        {
            (order.status, order.scan) = (if is_free { Confirmed } else { Paid }, None);
            Some(Kind::RedemptionUndone)
        }

        (Action::Pay { .. }, _) if order.payment.is_some() => {
            return Err(Conflict.at(
                "paymentReference",
                Reason::PaidUnderAnotherReference,
                "The order was paid under another reference.",
            ));
        }
        (Action::Pay { .. }, Cancelled | Expired) => {
            return Err(TooLate.at("id", because, status + " Return the money."));
        }
        (Action::Pay { .. }, _) if is_free => {
            return Err(WrongState.at("id", Reason::VoucherIsFree, "The voucher is free."));
        }
        (Action::Redeem { .. }, _) => return Err(WrongState.at("code", because, status)),
        (Action::Undo { .. }, Redeemed) => {
            return Err(WrongState.at(
                "redeemedAt",
                Reason::RedeemedAtAnotherTime,
                "The code was used at another time.",
            ));
        }
        (Action::Undo { .. }, Confirmed | Paid) => return Err(WrongState.at("id", Reason::NotRedeemed, status)),
        _ => return Err(WrongState.at("id", because, status)),
    })
}

fn reason_of(status: Status, is_called_off: bool) -> Reason {
    match status {
        Status::Pending | Status::Confirmed => Reason::OrderUnpaid,
        Status::Paid => Reason::OrderPaid,
        Status::Redeemed => Reason::AlreadyRedeemed,
        Status::Cancelled if is_called_off => Reason::SaleCalledOff,
        Status::Cancelled => Reason::OrderCancelled,
        Status::Expired => Reason::OrderExpired,
        Status::Refunded => Reason::OrderRefunded,
        Status::Rejected => Reason::OrderRejected,
    }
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
