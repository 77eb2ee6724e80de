//! An order's journal, which holds its rare facts: refunds, refused payments, undone scans, extensions and replaced
//! codes. An order that is bought, paid and used has none. An order's history is its journal, merged with its own
//! times.

use strum::{EnumString, IntoStaticStr};

use super::{
    Order, Scan, Status,
    transition::{Action, Step},
};
use crate::domain::{catalogue::offer::Offers, clock::Time, ids::BuyerId, money::Money};

/// The most refused payments that one order's journal keeps. Later ones are not recorded.
const MOST_REFUSED_PAYMENTS: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum FactKind {
    Confirmed,
    Paid,
    PaymentRefused,
    Redeemed,
    RedemptionUndone,
    /// A refund that leaves the status as it is.
    MoneyReturned,
    Refunded,
    Cancelled,
    Expired,
    Rejected,
    Extended,
    CodeReplaced,
}

/// One thing that has happened to an order.
#[derive(Clone, Debug)]
pub struct Fact {
    pub kind: FactKind,
    pub at: Time,
    /// Marks an undo from an early release, which kept no time for it. `at` is then the time of the undone scan, and
    /// reports leave out both the scan and the undo.
    pub is_undated: bool,
    pub by: Option<BuyerId>,
    pub amount: Option<Money>,
    /// The caller's name for a payment or a refund. For a replaced code it is the digest of the idempotency key.
    pub reference: Option<String>,
    pub reason: Option<String>,
    /// The end of validity that an extension has given.
    pub until: Option<Time>,
    /// The scan that an undo has taken back.
    pub undone: Option<Scan>,
}

impl Fact {
    pub fn new(kind: FactKind, at: Time) -> Self {
        let (by, amount, reference, reason, until, undone) = Default::default();
        Self { kind, at, is_undated: false, by, amount, reference, reason, until, undone }
    }

    /// The fact for a refused payment, which belongs in the journal of every order that the payment names. `None` if
    /// the action is no payment, or was not refused.
    pub fn of_refusal(action: &Action, steps: &[Step], now: Time) -> Option<Self> {
        let Action::Pay { reference, amount, by, .. } = action else { return None };
        let refusal = steps.iter().find_map(|step| step.user_error.as_ref())?;
        Some(Self {
            by: Some(by.clone()),
            amount: amount.clone(),
            reference: Some(reference.clone()),
            reason: Some(<&str>::from(refusal.reason).into()),
            ..Self::new(FactKind::PaymentRefused, steps.iter().map(|step| step.order.updated_at).fold(now, Time::max))
        })
    }

    /// Whether this refused payment should be added: the journal has room for it, and does not have it already.
    pub fn is_news_to(&self, journal: &[Fact]) -> bool {
        let refused = Vec::from_iter(journal.iter().filter(|fact| fact.kind == FactKind::PaymentRefused));
        let is_repeat = |fact: &&Fact| fact.reference == self.reference && fact.amount == self.amount;
        refused.len() < MOST_REFUSED_PAYMENTS && !refused.iter().any(is_repeat)
    }

    /// The amount that was refunded. `None` unless this fact is a refund.
    pub fn refunded(&self) -> Option<&Money> {
        self.amount.as_ref().filter(|_| matches!(self.kind, FactKind::MoneyReturned | FactKind::Refunded))
    }

    /// The scan that this fact has undone, and the time of the undo. `None` unless it is an undo that reports count.
    pub fn undone_in_the_books(&self) -> Option<(&Scan, Time)> {
        self.undone.as_ref().filter(|_| !self.is_undated).map(|scan| (scan, self.at))
    }
}

/// All that has happened to the order, oldest first. `offers` is `None` if its voucher is gone.
pub fn history(order: &Order, journal: Vec<Fact>, offers: Option<&Offers>) -> Vec<Fact> {
    let confirmed =
        order.confirmed_at.map(|at| Fact { by: Some(order.buyer.clone()), ..Fact::new(FactKind::Confirmed, at) });
    let paid = order.payment.as_ref().map(|payment| Fact {
        amount: order.deal.as_ref().map(|deal| deal.price.clone()),
        reference: Some(payment.reference.clone()),
        ..Fact::new(FactKind::Paid, payment.at)
    });
    let ending = match order.status {
        Status::Cancelled => Some(FactKind::Cancelled),
        Status::Expired => Some(FactKind::Expired),
        Status::Rejected => Some(FactKind::Rejected),
        _ => None,
    };
    let reason = order.rejection.map(|rejection| <&str>::from(rejection).into());
    let ended = ending.map(|kind| Fact { reason, ..Fact::new(kind, order.updated_at) });

    // The journal was read after the order, so it may already have the undo of the order's own scan.
    let mut scans = Vec::from_iter(journal.iter().filter_map(|fact| fact.undone.as_ref()).chain(&order.scan));
    scans.dedup_by_key(|scan| scan.at);
    let scans = scans.into_iter().map(|scan| Fact { by: scan.by.clone(), ..Fact::new(FactKind::Redeemed, scan.at) });

    let is_over = ending.is_some() || order.status == Status::Refunded;
    let open_until = order.scan.as_ref().map(|scan| scan.at).or(is_over.then_some(order.updated_at));
    let extended = offers.into_iter().flat_map(|offers| offers.extensions_of(order));
    let extended = extended.filter(|extension| open_until.is_none_or(|end| extension.at < end));
    let extended = extended.map(|it| Fact { until: Some(it.until), ..Fact::new(FactKind::Extended, it.at) });

    let mut all = Vec::from_iter(confirmed.into_iter().chain(paid).chain(ended).chain(scans).chain(extended));
    all.extend(journal.into_iter().map(|fact| match fact.kind {
        FactKind::CodeReplaced => Fact { reference: None, ..fact },
        _ => fact,
    }));
    all.sort_by_key(|fact| fact.at);
    all
}
