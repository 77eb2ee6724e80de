//! Events, by which webhooks tell the merchant's systems of each committed change of an order, and their retries.

use std::time::Duration;

use chrono::{
    TimeDelta,
    serde::{ts_microseconds, ts_microseconds_option},
};
use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};
use strum::{EnumIter, EnumString, IntoStaticStr, VariantNames};

use super::{Order, Rejection, Status, journal::Fact};
use crate::domain::{
    catalogue::offer::Deal,
    clock::{Time, as_text},
    erasure::Erasure,
    ids::{BuyerId, OrderId, ShopId, VoucherId},
    money::Money,
};

/// How long an event is kept, so that it can be sent again. For a failed event this counts from the failure.
pub const KEPT_FOR: TimeDelta = TimeDelta::days(7);
/// How long a refused event is retried before it counts as failed.
pub const RETRIED_FOR: TimeDelta = TimeDelta::days(3);
/// Where the count of attempts stops, since the pause has stopped growing by then. Retries still go on.
pub const MOST_ATTEMPTS: i32 = 12;
/// The pause before the first retry. It doubles with each attempt (exponential backoff), and has 20% of jitter.
const FIRST_PAUSE_SECONDS: f64 = 5.0;
const LONGEST_PAUSE_SECONDS: f64 = 3600.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, EnumIter, EnumString, IntoStaticStr, VariantNames)]
#[strum(ascii_case_insensitive)]
pub enum Kind {
    #[strum(serialize = "order.confirmed")]
    Confirmed,
    #[strum(serialize = "order.paid")]
    Paid,
    #[strum(serialize = "order.redeemed")]
    Redeemed,
    #[strum(serialize = "order.redemption_undone")]
    RedemptionUndone,
    #[strum(serialize = "order.cancelled")]
    Cancelled,
    #[strum(serialize = "order.expired")]
    Expired,
    #[strum(serialize = "order.refunded")]
    Refunded,
    #[strum(serialize = "order.rejected")]
    Rejected,
    #[strum(serialize = "order.money_returned")]
    MoneyReturned,
    #[strum(serialize = "order.extended")]
    Extended,
    #[strum(serialize = "order.code_replaced")]
    CodeReplaced,
}

/// An order as a change left it, without its code. Every order stores one as JSON, so the JSON names are short.
#[derive(Clone, Serialize, Deserialize)]
pub struct Event {
    #[serde(rename = "o")]
    pub order: OrderId,
    #[serde(rename = "v")]
    pub voucher: VoucherId,
    #[serde(rename = "b")]
    buyer: BuyerId,
    #[serde(rename = "n", default, skip_serializing_if = "is_first")]
    number: u8,
    #[serde(rename = "s")]
    status: Status,
    #[serde(rename = "t", with = "ts_microseconds")]
    pub at: Time,
    #[serde(rename = "d", with = "ts_microseconds_option", default, skip_serializing_if = "Option::is_none")]
    pay_by: Option<Time>,
    #[serde(rename = "p", skip_serializing_if = "Option::is_none")]
    payment: Option<(Time, String)>,
    /// The shop in which the code was used, unless that is the order's own shop.
    #[serde(rename = "i", skip_serializing_if = "Option::is_none")]
    branch: Option<ShopId>,
    #[serde(rename = "r", skip_serializing_if = "Option::is_none")]
    rejection: Option<Rejection>,
    /// The event's original id, once its buyer has been erased. The id is a digest that covers the buyer, and so would
    /// change with the alias.
    #[serde(rename = "e", skip_serializing_if = "Option::is_none")]
    kept_id: Option<String>,
    /// Whether the order was restored after MySQL had forgotten it. The receiver may then know of later changes.
    #[serde(rename = "x", default, skip_serializing_if = "std::ops::Not::not")]
    is_restored: bool,
    #[serde(rename = "a", skip_serializing_if = "Option::is_none")]
    amended: Option<Box<Amended>>,
}

/// The fields that only an order with a refund or an extension needs. They are boxed, so that other events stay small.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Amended {
    /// The amount and the reference of the refund that this event reports.
    refund: Option<(Money, Option<String>)>,
    /// The sum of all the order's refunds.
    refunded: Option<Money>,
    /// When the code was used, if that is earlier than this event.
    redeemed_at: Option<Time>,
    /// The end of validity given by the extension that this event reports.
    usable_until: Option<Time>,
}

fn is_first(number: &u8) -> bool {
    *number == 0
}

impl From<&Order> for Event {
    fn from(order: &Order) -> Self {
        Self {
            order: order.id,
            voucher: order.voucher,
            buyer: order.buyer.clone(),
            number: order.number,
            status: order.status,
            at: order.updated_at,
            pay_by: order.pay_by,
            payment: order.payment.as_ref().map(|payment| (payment.at, payment.reference.clone())),
            branch: order
                .scan
                .as_ref()
                .zip(order.deal.as_ref())
                .and_then(|(scan, deal)| (scan.shop != deal.shop).then_some(scan.shop)),
            rejection: order.rejection,
            kept_id: None,
            is_restored: false,
            amended: None,
        }
    }
}

impl Event {
    /// The event for a change after the confirmation. `fact` is what the change has added to the journal.
    pub fn of_change(order: &Order, fact: Option<&Fact>) -> Self {
        let price = order.deal.as_ref().map(|deal| &deal.price);
        let amended = Amended {
            refund: fact.and_then(|fact| Some((fact.refunded()?.clone(), fact.reference.clone()))),
            refunded: price.filter(|_| !order.refunded.is_zero()).map(|price| price.with_amount(order.refunded)),
            redeemed_at: order.scan.as_ref().map(|scan| scan.at).filter(|at| *at != order.updated_at),
            usable_until: fact.and_then(|fact| fact.until),
        };
        Self { amended: (amended != Amended::default()).then(|| Box::new(amended)), ..order.into() }
    }

    pub fn restored(order: &Order) -> Self {
        Self { is_restored: true, ..order.into() }
    }

    /// The event's id. It is a digest of the change alone, and so is the same wherever the event is stored. The way it
    /// is computed must never change.
    pub fn id(&self) -> String {
        if let Some(id) = &self.kept_id {
            return id.clone();
        }
        let change = json!([self.order, self.voucher, self.buyer, self.status, self.at.timestamp_micros()]);
        format!("evt_{}", base16ct::lower::encode_string(&Sha256::digest(change.to_string())[..16]))
    }

    /// Replaces the buyer with the alias if the event belongs to the erasure, and tells whether it did.
    pub fn erase(&mut self, erasure: &Erasure) -> bool {
        let is_theirs = self.buyer == erasure.buyer && erasure.orders.contains_key(&self.order);
        if is_theirs {
            (self.kept_id, self.buyer) = (Some(self.id()), erasure.alias.clone());
        }
        is_theirs
    }

    /// The JSON body of the webhook. `deal` is the order's own. A rejected order has none, so pass its sale's deal, or
    /// `None` if the sale is gone too.
    pub fn body(&self, kind: Kind, deal: Option<&Deal>) -> String {
        let (paid_at, reference) = self.payment.as_ref().map(|(at, reference)| (as_text(*at), reference)).unzip();
        let Amended { refund, refunded, redeemed_at, usable_until } =
            self.amended.as_deref().cloned().unwrap_or_default();
        let mut data = json!({
            "id": self.order.to_string(),
            "status": self.status,
            "buyerId": self.buyer,
            "voucherId": self.voucher.to_string(),
            "shopId": deal.map(|deal| deal.shop.to_string()),
            "price": deal.map(|deal| &deal.price),
            "createdAt": as_text(self.order.time()),
            "updatedAt": as_text(self.at),
            "payBy": self.pay_by.map(as_text),
            "paidAt": paid_at,
            "paymentReference": reference,
            "redeemedAt": (self.status == Status::Redeemed).then(|| as_text(redeemed_at.unwrap_or(self.at))),
            "rejectionReason": self.rejection,
        });
        // These fields appear only when they apply, so that an event that is sent again has the body that it had.
        if !is_first(&self.number) {
            data["number"] = self.number.into();
        }
        if let Some(branch) = self.branch {
            data["branchId"] = branch.to_string().into();
        }
        if let Some((amount, reference)) = refund {
            data["refund"] = json!({ "amount": amount, "reference": reference });
        }
        if let Some(refunded) = refunded {
            data["refundedAmount"] = json!(refunded);
        }
        if let Some(until) = usable_until {
            data["usableUntil"] = as_text(until).into();
        }
        if self.is_restored {
            data["restored"] = true.into();
        }
        json!({ "type": <&str>::from(kind), "timestamp": as_text(self.at), "data": data }).to_string()
    }
}

/// One row of the outbox: events of one kind whose deliveries have all gone the same way so far.
#[derive(Clone)]
pub struct EventBatch {
    pub kind: Kind,
    pub events: Vec<Event>,
    /// The time of the batch's last event. When the batch is split, every part keeps this time, so that a reader who
    /// walks the rows by time cannot miss a part.
    pub happened_at: Time,
    pub state: State,
    /// When delivery was asked for: when the events were stored, or when they were last asked to be sent again.
    /// `RETRIED_FOR` counts from here.
    pub asked_at: Time,
    pub attempts: i32,
    /// When the next attempt is due.
    pub due_at: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, IntoStaticStr)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum State {
    Waiting,
    Done,
    Failed,
}

/// What came of one event in one round of sending.
#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    Untried,
    Delivered,
    /// The delivery failed. The duration is the shortest pause that the receiver has asked for.
    Refused(Duration),
}

/// First attempts and retries are sent separately, each in its own lane, so that refused events delay no new one.
#[derive(Clone, Copy, PartialEq)]
pub enum Lane {
    First,
    Retry,
}

impl EventBatch {
    /// Splits the batch by the fate of each event. The delivered events form one part and the untried ones another.
    /// Each refused event gets a part of its own, so that it holds up no other.
    pub fn split(&self, fates: &[Fate], now: Time) -> Vec<Self> {
        let with =
            |fate| self.events.iter().zip(fates).filter(move |(_, own)| **own == fate).map(|(event, _)| event.clone());
        let part = |events, state| Self { events, state, ..*self };
        let retries = self.events.iter().zip(fates).filter_map(|(event, fate)| {
            let Fate::Refused(least) = fate else { return None };
            let pause = (FIRST_PAUSE_SECONDS * 2_f64.powi(self.attempts)).min(LONGEST_PAUSE_SECONDS);
            let due_at = now + Duration::from_secs_f64(pause * rand::random_range(0.8..1.2)).max(*least);
            // A failed event is deleted by its `asked_at`, so that is set to `RETRIED_FOR` before the failure.
            let has_failed = self.asked_at + RETRIED_FOR <= now;
            let (state, asked_at) =
                if has_failed { (State::Failed, now - RETRIED_FOR) } else { (State::Waiting, self.asked_at) };
            let attempts = (self.attempts + 1).min(MOST_ATTEMPTS);
            Some(Self { attempts, asked_at, due_at, ..part(vec![event.clone()], state) })
        });
        let rest =
            [part(with(Fate::Delivered).collect(), State::Done), part(with(Fate::Untried).collect(), State::Waiting)];
        rest.into_iter().filter(|batch| !batch.events.is_empty()).chain(retries).collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*};

    use super::*;
    use crate::domain::samples::{admitted, noon, sale};

    fn event(number: i64) -> Event {
        Event::from(&admitted(number, 1, "ann").confirmed(&sale(1, 1), noon()))
    }

    #[test]
    fn a_stored_event_keeps_its_id() {
        let stored = r#"{"o":7,"v":1,"b":"ann","s":"CONFIRMED","t":1741464452000000,"d":1741464512000000}"#;
        assert_eq!(serde_json::to_string(&event(7)).unwrap(), stored);
        assert_eq!(serde_json::from_str::<Event>(stored).unwrap().id(), "evt_0c258376a57bfdf40536075729676c12");
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_split_loses_no_event_and_retries_with_backoff(fates in vec(0..3_usize, 1..9), attempts in 0..2000, hours in 0..100_i64) {
            let fates = Vec::from_iter(fates.into_iter().map(|fate| [Fate::Untried, Fate::Delivered, Fate::Refused(Duration::ZERO)][fate]));
            let (events, now) = ((1..=fates.len() as i64).map(event).collect(), noon() + TimeDelta::hours(hours));
            let batch = EventBatch { kind: Kind::Confirmed, events, happened_at: noon(), state: State::Waiting, asked_at: noon(), attempts, due_at: now };
            let parts = batch.split(&fates, now);
            prop_assert_eq!(parts.iter().map(|part| part.events.len()).sum::<usize>(), fates.len());
            for (part, event) in parts.iter().flat_map(|part| part.events.iter().map(move |event| (part, event))) {
                let pause = (part.due_at - now).as_seconds_f64() / (5.0 * 2_f64.powi(attempts)).min(3600.0);
                match fates[event.order.0 as usize - 1] {
                    Fate::Untried => prop_assert_eq!((part.state, part.due_at), (State::Waiting, now)),
                    Fate::Delivered => prop_assert_eq!(part.state, State::Done),
                    Fate::Refused(_) => {
                        prop_assert!(part.events.len() == 1 && (0.8..1.2).contains(&pause));
                        prop_assert_eq!(part.state, if hours < 72 { State::Waiting } else { State::Failed });
                        prop_assert!(part.asked_at + RETRIED_FOR >= now);
                    }
                }
            }
        }
    }
}
