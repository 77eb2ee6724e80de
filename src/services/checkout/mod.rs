//! Buying: the purchase itself, the seller of each `mode`, and the loops that carry `queued` orders into the ledger.

mod admissions;
mod confirmer;
mod direct;
mod locked;
mod queued;
mod refusals;
mod waiting_room;
mod writer;

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use metrics::{Counter, counter};

pub use self::{admissions::Admissions, writer::Writer};
use self::{confirmer::Confirmer, direct::Direct, locked::Locked, queued::Queued, waiting_room::WaitingRoom};
use super::{Stores, health::Health, line::Lines, orders::Orders, sales::Loader};
use crate::domain::{
    caller::Caller,
    error::Result,
    ids::{OrderId, VoucherId},
    line::turns::{Reply, Wish},
    order::{
        Order,
        purchase::{Ask, Attempt, Outcome},
    },
};

/// How long a buyer waits for Redis before hearing UNAVAILABLE.
const PURCHASE_TIMEOUT: Duration = Duration::from_millis(2500);

/// Who decides a purchase. Each mode has its own.
#[async_trait]
trait Seller: Send + Sync {
    /// Decides one purchase. It is idempotent. After an error, the buyer may or may not have won.
    async fn buy(&self, voucher: VoucherId, caller: &Caller, ask: Ask) -> Result<Attempt>;
}

/// The `mode` setting, with what that mode's seller needs.
pub enum Selling {
    Direct,
    Locked,
    Queued(Admissions, Arc<Loader>),
}

/// The arguments of `seckill`.
#[derive(Clone, Copy)]
pub struct Wanted {
    pub voucher: VoucherId,
    pub quantity: i32,
    /// For a second try, the buyer's latest order. Orders up to it whose units went back do not count towards
    /// `quantity`.
    pub after: Option<OrderId>,
    /// Whether the buyer waits until MySQL has the orders.
    pub waits: bool,
}

/// Everything that runs in the lane for purchases: buying, joining a line, and reading the orders that an answer names.
/// Steps that wait for MySQL take a place in the `WaitingRoom`.
pub struct Checkout {
    seller: Box<dyn Seller>,
    confirmer: Confirmer,
    waiting_room: WaitingRoom,
    orders: Arc<Orders>,
    lines: Arc<Lines>,
    /// The metric of each outcome, looked up once.
    outcomes: Vec<(Outcome, Counter)>,
}

impl Checkout {
    pub fn new(
        stores: &Stores,
        selling: Selling,
        orders: Arc<Orders>,
        lines: Arc<Lines>,
        health: Arc<Health>,
        max_in_flight: usize,
    ) -> Self {
        let waiting_room = WaitingRoom::new(max_in_flight);
        let counted =
            |outcome: Outcome| (outcome, counter!("flashgate_seckill_total", "outcome" => <&str>::from(outcome)));
        Self {
            seller: match selling {
                Selling::Direct => Box::new(Direct::new(stores)),
                Selling::Locked => Box::new(Locked::new(stores)),
                Selling::Queued(admissions, loader) => {
                    Box::new(Queued::new(stores, admissions, loader, waiting_room.clone()))
                }
            },
            confirmer: Confirmer::new(stores, orders.watch().clone(), health, waiting_room.clone()),
            outcomes: Outcome::all().map(counted).collect(),
            waiting_room,
            orders,
            lines,
        }
    }

    /// Runs one purchase. `leave` gives up the request's place in its lane, and is called for a new winner who is about
    /// to wait for the commit.
    pub async fn buy(&self, wanted: Wanted, caller: &Caller, leave: impl FnOnce()) -> Result<Attempt> {
        let (Wanted { voucher, quantity, after, waits }, mut replaced) = (wanted, Vec::new());
        if let Some(after) = after {
            let _place = self.waiting_room.enter()?;
            replaced = Box::pin(self.orders.watch().finder().replaced(voucher, &caller.buyer, after)).await?;
        }
        let ask = Ask::new(quantity, after, replaced.len(), waits)?;
        let mut attempt = self.seller.buy(voucher, caller, ask).await?;
        if waits && self.confirmer.is_worth_waiting_for(&attempt) {
            // Boxed, so that it does not enlarge the future of every purchase that is refused.
            attempt = Box::pin(self.confirmer.confirm((voucher, &caller.buyer, ask), attempt, leave)).await?;
        }
        attempt.leave_out(&replaced);
        if let Some((_, count)) = self.outcomes.iter().find(|(outcome, _)| *outcome == attempt.outcome) {
            count.increment(1);
        }
        Ok(attempt)
    }

    /// Puts the caller in the sale's line. It is idempotent. After an error, the buyer may or may not be in line.
    pub async fn join_line(&self, voucher: VoucherId, caller: &Caller) -> Result<Reply> {
        let _place = self.waiting_room.enter()?;
        self.lines.ask(voucher, caller, Wish::Join).await
    }

    /// Reads an earlier order that the answer to a purchase names.
    pub async fn read_order(&self, caller: &Caller, id: OrderId) -> Result<Option<Order>> {
        let _place = self.waiting_room.enter()?;
        self.orders.find(caller, id).await
    }
}
