//! The rules by which an order moves on from CONFIRMED.

use chrono::TimeDelta;

use super::{
    clock::Time,
    code::Code,
    error::{Refusal, RefusalKind},
    order::{Order, Receipt, Status},
};

#[derive(Clone, Debug)]
pub enum Event {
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

/// The order after an event. A refused event can still change it, by finding it overdue.
#[derive(Clone, Debug)]
pub struct Step {
    pub order: Order,
    pub refusal: Option<Refusal>,
}

/// A repeat of an event that has succeeded is no refusal, and changes nothing.
pub fn transition(mut order: Order, event: &Event, now: Time, grace: TimeDelta) -> Step {
    use Status::{Cancelled, Confirmed, Expired, Paid, Redeemed, Refunded};

    let before = order.status;
    // Strictly later, so that whoever follows changes by time sees each one.
    let now = now.max(order.updated_at + TimeDelta::microseconds(1));
    if order.status == Confirmed && order.pay_by.is_some_and(|pay_by| now >= pay_by + grace) {
        order.status = Expired;
    }
    let is_free = order.code.is_some() && order.payment.is_none();
    let is_repeat =
        |receipt: &Option<Receipt>, reference| receipt.as_ref().is_some_and(|it| &it.reference == reference);
    let receipt = |reference: &String| Some(Receipt { at: now, reference: reference.clone() });
    let name = <&str>::from(order.status);

    let mut refusal = None;
    let mut refuse = |kind: RefusalKind, field: &str, message: String| refusal = Some(kind.at(field, message));
    match (event, order.status) {
        (Event::Wait, _) | (Event::Cancel, Cancelled) | (Event::Refund, Refunded) => {}
        (Event::Pay { reference }, _) if is_repeat(&order.payment, reference) => {}
        (Event::Redeem { key }, _) if is_repeat(&order.redemption, key) => {}

        (Event::Pay { reference }, Confirmed) if !is_free => {
            (order.status, order.payment, order.code) = (Paid, receipt(reference), Some(Code::random()));
        }
        (Event::Cancel, Confirmed) => order.status = Cancelled,
        (Event::Refund, Paid) => order.status = Refunded,
        (Event::Redeem { key }, Paid | Confirmed) if order.code.is_some() => {
            (order.status, order.redemption) = (Redeemed, receipt(key));
        }

        (Event::Pay { .. }, _) if order.payment.is_some() => {
            refuse(RefusalKind::Conflict, "paymentReference", "The order was paid under another reference.".into());
        }
        (Event::Pay { .. }, Cancelled | Expired) => {
            refuse(RefusalKind::TooLate, "id", format!("The order is {name}. Return the money."));
        }
        (Event::Pay { .. }, _) if is_free => refuse(RefusalKind::WrongState, "id", "The voucher is free.".into()),
        (Event::Redeem { .. }, _) => refuse(RefusalKind::WrongState, "code", format!("The order is {name}.")),
        _ => refuse(RefusalKind::WrongState, "id", format!("The order is {name}.")),
    }
    if order.status != before {
        order.updated_at = now;
    }
    Step { order, refusal }
}
