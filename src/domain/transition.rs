//! The rules by which an order moves on from CONFIRMED.

use chrono::TimeDelta;

use super::{
    clock::Time,
    code::Code,
    error::{UserError, UserErrorCode},
    order::{Order, Receipt, Status},
};

#[derive(Clone, Debug)]
pub enum Action {
    Pay {
        reference: String,
    },
    Cancel,
    Refund,
    Redeem {
        key: String,
    },
    /// Nothing happens but that time passes.
    Wait,
}

/// The order after an action. A refused action can still change it, by finding it overdue.
#[derive(Clone, Debug)]
pub struct Step {
    pub order: Order,
    pub user_error: Option<UserError>,
}

/// A repeat of an action that has succeeded is no error, and changes nothing. `Uptime` tells `overdue_through`.
pub fn transition(mut order: Order, action: &Action, now: Time, overdue_through: Option<Time>) -> Step {
    use Status::{Cancelled, Confirmed, Expired, Paid, Redeemed, Refunded};

    let before = order.status;
    // Strictly later, so that whoever follows changes by time sees each one.
    let now = now.max(order.updated_at + TimeDelta::microseconds(1));
    if order.status == Confirmed && order.pay_by.is_some() && order.pay_by <= overdue_through {
        order.status = Expired;
    }
    let is_free = order.code.is_some() && order.payment.is_none();
    let is_repeat =
        |receipt: &Option<Receipt>, reference| receipt.as_ref().is_some_and(|it| &it.reference == reference);
    let receipt = |reference: &String| Some(Receipt { at: now, reference: reference.clone() });
    let name = <&str>::from(order.status);

    let mut user_error = None;
    let mut refuse = |kind: UserErrorCode, field: &str, message: String| user_error = Some(kind.at(field, message));
    match (action, order.status) {
        (Action::Wait, _) | (Action::Cancel, Cancelled) | (Action::Refund, Refunded) => {}
        (Action::Pay { reference }, _) if is_repeat(&order.payment, reference) => {}
        (Action::Redeem { key }, _) if is_repeat(&order.redemption, key) => {}

        (Action::Pay { reference }, Confirmed) if !is_free => {
            (order.status, order.payment, order.code) = (Paid, receipt(reference), Some(Code::random()));
        }
        (Action::Cancel, Confirmed) => order.status = Cancelled,
        (Action::Refund, Paid) => order.status = Refunded,
        (Action::Redeem { key }, Paid | Confirmed) if order.code.is_some() => {
            (order.status, order.redemption) = (Redeemed, receipt(key));
        }

        (Action::Pay { .. }, _) if order.payment.is_some() => {
            refuse(UserErrorCode::Conflict, "paymentReference", "The order was paid under another reference.".into());
        }
        (Action::Pay { .. }, Cancelled | Expired) => {
            refuse(UserErrorCode::TooLate, "id", format!("The order is {name}. Return the money."));
        }
        (Action::Pay { .. }, _) if is_free => refuse(UserErrorCode::WrongState, "id", "The voucher is free.".into()),
        (Action::Redeem { .. }, _) => refuse(UserErrorCode::WrongState, "code", format!("The order is {name}.")),
        _ => refuse(UserErrorCode::WrongState, "id", format!("The order is {name}.")),
    }
    if order.status != before {
        order.updated_at = now;
    }
    Step { order, user_error }
}

#[cfg(test)]
mod tests;
