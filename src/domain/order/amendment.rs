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

/// The most partial refunds that one order can have. Extensions, new codes and undone scans each have the same limit.
const MOST_OF_A_KIND: usize = 50;

#[derive(Clone, Debug)]
pub struct Amendment {
    pub wish: Wish,
    pub by: BuyerId,
    pub reason: Option<String>,
}

/// What an amendment asks for.
#[derive(Clone, Debug)]
pub enum Wish {
    Refund(Refund),
    Undo { redeemed_at: Time },
    Extend { until: Time },
    ReplaceCode { key: String },
}

#[derive(Clone, Debug, Default)]
pub struct Refund {
    /// How much to refund. `None` is all that is left.
    pub amount: Option<Decimal>,
    /// The caller's name for the refund, by which a repeat is recognised.
    pub reference: Option<String>,
    /// Whether to refund an order whose code has been redeemed.
    pub even_if_used: bool,
}

/// The kind of event and the journal fact that an amendment has made. `None` if it changed nothing, as for a repeat.
type Outcome = Result<Option<(Kind, Fact)>, UserError>;

impl Amendment {
    /// Amends the order. A refused amendment leaves the order as it was.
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

/// Refunds all or part of the price. For a price of 10.00, a refund of 4.00 leaves the order PAID. A refund of the
/// other 6.00 makes it REFUNDED, unless its code was used.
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

/// Takes back the scan that was made at `redeemed_at`, so that the code works again.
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
            check_room(circumstances.journal, FactKind::RedemptionUndone, "This scan stays.")?;
            order.status =
                if order.deal.as_ref().is_some_and(Deal::is_free) { Status::Confirmed } else { Status::Paid };
            let fact = Fact { undone: order.scan.take(), ..Fact::new(FactKind::RedemptionUndone, circumstances.now) };
            Ok(Some((Kind::RedemptionUndone, fact)))
        }
    }
}

/// Makes the code usable until `until`. A code that is already usable for that long is left as it is.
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
    // Only a digest is stored, since a buyer may put their own id into the key, where no erasure would find it.
    let reference = Some(base16ct::lower::encode_string(&Sha256::digest(key)));
    if circumstances.journal.iter().any(|fact| fact.kind == FactKind::CodeReplaced && fact.reference == reference) {
        return Ok(None);
    }
    check_unused(order, circumstances)?;
    check_room(circumstances.journal, FactKind::CodeReplaced, "It cannot get another code.")?;
    order.code = Some(Code::random());
    Ok(Some((Kind::CodeReplaced, Fact { reference, ..Fact::new(FactKind::CodeReplaced, circumstances.now) })))
}

/// Checks that the end of validity that an extension asks for lies in the future.
pub fn check_future(until: Time, now: Time) -> Result<(), UserError> {
    if until > now { Ok(()) } else { Err(Invalid.at("until", Reason::OutOfRange, "Must lie in the future.")) }
}

/// Checks that the order has an unused code, and that the code works but for its period of validity.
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
