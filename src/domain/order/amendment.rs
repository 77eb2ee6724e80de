//! The rules for what is done to an order after its sale: refunding, undoing a scan, extending, and replacing the code.
//! Each adds a fact to the order's journal, by which its repeat is recognised.

use rust_decimal::Decimal;
use sha2::{Digest, Sha256};

use super::{
    Order, Status,
    code::Code,
    event::Kind,
    journal::{Fact, FactKind},
    transition::{Circumstances, wrong_status},
};
use crate::domain::{
    catalogue::offer::Deal,
    clock::Time,
    error::{
        UserError,
        UserErrorCode::{Conflict, Invalid, WrongState},
    },
    ids::BuyerId,
    reason::Reason,
};

/// An order can have so many partial refunds, so many extensions, and so many new codes.
const MOST_OF_A_KIND: usize = 50;

#[derive(Clone, Debug)]
pub struct Amendment {
    pub wish: Wish,
    pub by: BuyerId,
    pub reason: Option<String>,
}

#[derive(Clone, Debug)]
pub enum Wish {
    Refund(Refund),
    Undo { redeemed_at: Time },
    Extend { until: Time },
    ReplaceCode { key: String },
}

#[derive(Clone, Debug, Default)]
pub struct Refund {
    /// `None` is all that is left.
    pub amount: Option<Decimal>,
    pub reference: Option<String>,
    pub even_if_used: bool,
}

/// The event and the fact that it has made. `None` for a repeat.
type Outcome = Result<Option<(Kind, Fact)>, UserError>;

impl Amendment {
    /// Leaves the order as it was if it is refused.
    pub(super) fn apply(&self, order: &mut Order, circumstances: Circumstances) -> Outcome {
        let made = match &self.wish {
            Wish::Refund(wanted) => refund(order, wanted, circumstances),
            Wish::Undo { redeemed_at } => undo(order, *redeemed_at, circumstances),
            Wish::Extend { until } => extend(order, *until, circumstances),
            Wish::ReplaceCode { key } => replace_code(order, key, circumstances),
        }?;
        Ok(made.map(|(event, fact)| (event, Fact { by: Some(self.by.clone()), reason: self.reason.clone(), ..fact })))
    }
}

/// Of 10.00, a refund of 4.00 leaves the order PAID. A refund of the other 6.00 makes it REFUNDED, unless it was used.
fn refund(order: &mut Order, wanted: &Refund, circumstances: Circumstances) -> Outcome {
    let Circumstances { now, journal, is_called_off, .. } = circumstances;
    let Some(Deal { price, .. }) = order.deal.clone() else { return Err(wrong_status("id", order, is_called_off)) };
    let mut left = price.amount;
    for (earlier, refunded) in journal.iter().filter_map(|fact| Some((fact, fact.refunded()?.amount))) {
        if wanted.reference.is_some() && earlier.reference == wanted.reference {
            // Without an amount, a call asks for all that was left at its time.
            if wanted.amount.unwrap_or(left) == refunded {
                return Ok(None);
            }
            let advice = format!("This reference has refunded {refunded} {}.", price.currency);
            return Err(Conflict.at("reference", Reason::RefundedAnotherAmount, advice));
        }
        left -= refunded;
    }

    let is_used = order.status == Status::Redeemed;
    if !(matches!(order.status, Status::Paid | Status::Refunded) || (is_used && wanted.even_if_used)) {
        return Err(wrong_status("id", order, is_called_off));
    }
    if price.amount.is_zero() {
        return Err(WrongState.at("id", Reason::VoucherIsFree, "The voucher is free."));
    }
    if order.status == Status::Refunded || order.is_fully_refunded() {
        return wanted.reference.as_ref().map_or(Ok(None), |_| Err(nothing_is_left()));
    }

    let left = price.with_amount(price.amount - order.refunded);
    let amount = wanted.amount.unwrap_or(left.amount);
    if amount.normalize().scale() > price.amount.scale() {
        let advice = format!("{} has {} decimal places.", price.currency, price.amount.scale());
        return Err(Invalid.at("amount", Reason::TooManyDecimals, advice));
    }
    if amount > left.amount {
        let advice = format!("Only {} {} is left to refund.", left.amount, left.currency);
        return Err(Invalid.at("amount", Reason::MoreThanIsLeft, advice));
    }
    if amount < left.amount {
        check_room(journal, FactKind::MoneyReturned, "Refund all that is left.")?;
    }

    order.refunded += amount;
    let (event, kind) = if amount == left.amount && !is_used {
        order.status = Status::Refunded;
        (Kind::Refunded, FactKind::Refunded)
    } else {
        (Kind::MoneyReturned, FactKind::MoneyReturned)
    };
    let (amount, reference) = (Some(price.with_amount(amount)), wanted.reference.clone());
    Ok(Some((event, Fact { amount, reference, ..Fact::new(kind, now) })))
}

fn undo(order: &mut Order, redeemed_at: Time, circumstances: Circumstances) -> Outcome {
    if circumstances.undone().any(|scan| scan.was_at(redeemed_at)) {
        return Ok(None);
    }
    match (&order.scan, order.status) {
        (None, Status::Confirmed | Status::Paid) => {
            Err(UserError { reason: Reason::NotRedeemed, ..wrong_status("id", order, false) })
        }
        (None, _) => Err(wrong_status("id", order, circumstances.is_called_off)),
        (Some(scan), _) if !scan.was_at(redeemed_at) => {
            Err(WrongState.at("redeemedAt", Reason::RedeemedAtAnotherTime, "The code was used at another time."))
        }
        // The code would work again, with nothing paid for it.
        _ if order.is_fully_refunded() => Err(nothing_is_left()),
        _ => {
            order.status =
                if order.deal.as_ref().is_some_and(Deal::is_free) { Status::Confirmed } else { Status::Paid };
            let fact = Fact { undone: order.scan.take(), ..Fact::new(FactKind::RedemptionUndone, circumstances.now) };
            Ok(Some((Kind::RedemptionUndone, fact)))
        }
    }
}

/// A code that can be used until then already is left as it is.
fn extend(order: &mut Order, until: Time, circumstances: Circumstances) -> Outcome {
    let Circumstances { now, journal, validity, .. } = circumstances;
    if journal.iter().any(|fact| fact.until == Some(until)) {
        return Ok(None);
    }
    check_unused(order, circumstances)?;
    check_future(until, now)?;
    if validity.end_for(order).is_none_or(|end| end >= until) {
        return Ok(None);
    }
    check_room(journal, FactKind::Extended, "It cannot be extended again.")?;
    order.extended_until = Some(until);
    Ok(Some((Kind::Extended, Fact { until: Some(until), ..Fact::new(FactKind::Extended, now) })))
}

fn replace_code(order: &mut Order, key: &str, circumstances: Circumstances) -> Outcome {
    // A buyer may put their own id into the key, where no erasure would find it.
    let reference = Some(base16ct::lower::encode_string(&Sha256::digest(key)));
    if circumstances.journal.iter().any(|fact| fact.kind == FactKind::CodeReplaced && fact.reference == reference) {
        return Ok(None);
    }
    check_unused(order, circumstances)?;
    check_room(circumstances.journal, FactKind::CodeReplaced, "It cannot get another code.")?;
    order.code = Some(Code::random());
    Ok(Some((Kind::CodeReplaced, Fact { reference, ..Fact::new(FactKind::CodeReplaced, circumstances.now) })))
}

/// For the time that an extension gives.
pub fn check_future(until: Time, now: Time) -> Result<(), UserError> {
    if until > now { Ok(()) } else { Err(Invalid.at("until", Reason::OutOfRange, "Must lie in the future.")) }
}

/// The order must have a code that only time can have voided.
fn check_unused(order: &Order, Circumstances { is_called_off, .. }: Circumstances) -> Result<(), UserError> {
    match order.status {
        Status::Paid if is_called_off => Err(WrongState.at("id", Reason::SaleCalledOff, "The sale was called off.")),
        Status::Paid | Status::Confirmed if order.code.is_some() => Ok(()),
        _ => Err(wrong_status("id", order, is_called_off)),
    }
}

fn check_room(journal: &[Fact], kind: FactKind, advice: &str) -> Result<(), UserError> {
    if journal.iter().filter(|fact| fact.kind == kind).count() < MOST_OF_A_KIND {
        return Ok(());
    }
    Err(WrongState.at("id", Reason::TooManyChanges, format!("This has been done {MOST_OF_A_KIND} times. {advice}")))
}

fn nothing_is_left() -> UserError {
    WrongState.at("id", Reason::OrderRefunded, "All its money has been refunded.")
}
