//! Reading sales.

pub mod allowance;
pub mod entry;
pub mod entry_changes;
pub mod input;
pub mod seckill;
pub mod updates;

use std::sync::Arc;

use async_graphql::{Context, Enum, ID, Object, SimpleObject};
use base16ct::lower::encode_string as hex;
use strum::IntoEnumIterator;

use self::input::Wave;
use super::{books::TimelineStep, money::Money, order::OrderStatus, scalars::DateTime};
use crate::{
    domain::{
        catalogue::voucher,
        order::Status,
        rights::Right,
        sale::{Closed, Snapshot},
    },
    graphql::{
        budget::{
            List,
            lookups::{Cost, once},
        },
        context::Access,
        error::{Nullable, nullable},
    },
};

pub struct Sale {
    pub voucher: Arc<voucher::Voucher>,
    pub snapshot: Snapshot,
}

/// A voucher's flash sale. Its counts are at most 250 ms old, and stock = remaining + pending + sold + withheld.
#[Object]
impl Sale {
    /// The same as the voucher's id.
    async fn id(&self) -> ID {
        self.voucher.id.into()
    }

    /// Whether a new buyer can win now, or why not.
    async fn state(&self) -> SaleState {
        match self.snapshot.closed {
            Some(Closed::NotStarted) => SaleState::Upcoming,
            Some(Closed::Ended | Closed::NotFound | Closed::NotEligible) => SaleState::Ended,
            Some(Closed::Paused) => SaleState::Paused,
            Some(Closed::SoldOut) => SaleState::SoldOut,
            None => SaleState::Open,
        }
    }

    /// Whether the merchant has paused it. `state` shows this only between its beginning and its end.
    async fn paused(&self) -> bool {
        self.snapshot.terms.paused
    }

    /// The same as `Voucher.listed`, so that subscribers to the sale can see it.
    async fn listed(&self) -> bool {
        self.snapshot.terms.listed
    }

    /// All units on offer.
    async fn stock(&self) -> i32 {
        self.snapshot.terms.stock
    }

    /// Units that can be won now. Null while Redis is out of reach; `state` then follows MySQL.
    async fn remaining(&self) -> Option<i64> {
        self.snapshot.remaining()
    }

    /// Units held by PENDING orders. Null while Redis is out of reach.
    async fn pending(&self) -> Option<i64> {
        self.snapshot.pending
    }

    /// Units held by orders that are CONFIRMED, PAID or REDEEMED.
    async fn sold(&self) -> i64 {
        self.snapshot.sold
    }

    /// The most units that one buyer may hold.
    async fn per_buyer(&self) -> i32 {
        self.snapshot.terms.limit.per_buyer
    }

    /// How often a buyer may try again for each of `perBuyer` units, after an order has expired, or was cancelled or
    /// refunded.
    async fn retries(&self) -> i32 {
        self.snapshot.terms.limit.retries
    }

    /// The waves that have not come yet, earliest first.
    async fn waves(&self) -> List<Wave> {
        self.snapshot.terms.waves.all().iter().map(|wave| Wave { at: DateTime(wave.at), units: wave.units }).collect()
    }

    /// The units of the waves that have not come yet.
    async fn withheld(&self) -> i64 {
        self.snapshot.withheld()
    }

    /// When units next go on sale: its beginning, or its next wave. Null if none will.
    async fn next_units_at(&self) -> Option<DateTime> {
        self.snapshot.next_units_at.map(DateTime)
    }

    /// The first moment of the sale.
    async fn begins_at(&self) -> DateTime {
        DateTime(self.snapshot.terms.begins_at)
    }

    /// The first moment after the sale.
    async fn ends_at(&self) -> DateTime {
        DateTime(self.snapshot.terms.ends_at)
    }

    /// How long a buyer has to pay, from the order's confirmation. Null for no limit.
    async fn payment_window_seconds(&self) -> Option<i32> {
        self.voucher.sale.as_ref()?.payment_window_seconds
    }

    /// When the sale was called off. Its `state` and every new buyer's outcome are then ENDED for good, even before
    /// `beginsAt`.
    async fn cancelled_at(&self) -> Option<DateTime> {
        self.snapshot.terms.called_off_at.map(DateTime)
    }

    /// For staff of the shop: how many orders were made over time, from the first order to the last, in at most 120
    /// equal steps.
    async fn timeline(&self, ctx: &Context<'_>) -> Nullable<List<TimelineStep>> {
        nullable(async {
            ctx.require_in(Right::Manage, self.voucher.details.shop)?;
            let read = ctx.services().books.timeline(self.voucher.id);
            let timeline = once(ctx, Cost::QUERY, self.voucher.id.to_string(), read).await?;
            Ok(Some(Option::as_ref(&timeline).map(TimelineStep::all_of).unwrap_or_default()))
        })
        .await
    }

    /// For staff of the shop: when an order first took the last unit of the stock. A later restock or cancellation does
    /// not change this time.
    async fn sold_out_at(&self, ctx: &Context<'_>) -> Nullable<DateTime> {
        nullable(async {
            ctx.require_in(Right::Manage, self.voucher.details.shop)?;
            let read = ctx.services().books.sold_out_at(self.voucher.id);
            Ok(once(ctx, Cost::LOOKUP, self.voucher.id.to_string(), read).await?.map(DateTime))
        })
        .await
    }

    /// Its draw, if it has one.
    async fn draw(&self) -> Option<Draw> {
        let line = self.snapshot.line.as_ref()?;
        let (draw, result) = line.draw.as_ref().map(|draw| (draw, draw.result.as_ref()))?;
        Some(Draw {
            entries_open_at: DateTime(draw.entries_open_at),
            seed_hash: hex(&draw.seed_hash),
            seed: result.map(|result| hex(&result.seed.0)),
            entrants: result.map_or(line.waiting, |result| result.entrants),
            last_winning_ticket: line.last_winning().map(|ticket| hex(&ticket.0)),
        })
    }

    /// Whether it keeps a line once no unit is left.
    async fn waiting_list(&self) -> bool {
        self.snapshot.line.as_ref().is_some_and(|line| line.waiting_list)
    }

    /// Buyers in line now.
    async fn waiting(&self) -> i64 {
        self.snapshot.line.as_ref().map_or(0, |line| line.waiting)
    }

    /// Who may buy, if not everybody.
    async fn audience(&self) -> Option<Audience> {
        let audience = self.snapshot.terms.audience.as_ref()?;
        Some(Audience { role: audience.role.to_string(), until: audience.until.map(DateTime) })
    }

    /// For staff of the shop: what must still be refunded, if the sale was called off. Otherwise null. Do not poll it.
    async fn owed_amount(&self, ctx: &Context<'_>) -> Nullable<Money> {
        nullable(async {
            ctx.require_in(Right::Manage, self.voucher.details.shop)?;
            let read = ctx.services().books.owed(self.voucher.id);
            Ok(Option::as_ref(&*once(ctx, Cost::QUERY, self.voucher.id.to_string(), read).await?).map(Into::into))
        })
        .await
    }

    /// For staff of the shop: the number of orders in each status. It reads all the sale's orders, so do not poll it.
    async fn order_counts(&self, ctx: &Context<'_>) -> Nullable<List<OrderCount>> {
        nullable(async {
            ctx.require_in(Right::Manage, self.voucher.details.shop)?;
            let read = ctx.services().books.count_orders(self.voucher.id);
            let mut counts = once(ctx, Cost::QUERY, self.voucher.id.to_string(), read).await?.to_vec();
            counts.extend(self.snapshot.pending.map(|count| (Status::Pending, count)));
            let count = |status| counts.iter().find(|(counted, _)| *counted == status).map_or(0, |(_, count)| *count);
            Ok(Some(Status::iter().map(|status| OrderCount { status: status.into(), count: count(status) }).collect()))
        })
        .await
    }
}

/// A draw that anybody can check.
#[derive(SimpleObject)]
struct Draw {
    /// When `joinLine` begins to take entries. They close at the sale's `beginsAt`.
    entries_open_at: DateTime,
    /// SHA-256 of the seed's 32 bytes, in hex. Public from the start.
    seed_hash: String,
    /// The seed from which the tickets are computed, in hex. Null for everybody until entries have closed.
    seed: Option<String>,
    /// How many buyers are in the draw. The number is fixed once entries have closed.
    entrants: i64,
    /// The highest ticket that won in the draw itself, so that every entrant can check their own result.
    last_winning_ticket: Option<String>,
}

/// The buyers whom a sale admits.
#[derive(SimpleObject)]
struct Audience {
    /// The role that a buyer's token must have.
    role: String,
    /// From then on everybody may buy. Null for never.
    until: Option<DateTime>,
}

/// How many of a sale's orders have one status.
#[derive(SimpleObject)]
struct OrderCount {
    /// The status.
    status: OrderStatus,
    /// The number of orders.
    count: i64,
}

/// The states of a sale. Where several apply, the first in this list is given.
#[derive(Clone, Copy, PartialEq, Eq, Enum)]
#[graphql(remote = "crate::domain::sale::State")]
pub enum SaleState {
    /// It has not begun.
    Upcoming,
    /// It is over, or was called off.
    Ended,
    /// The merchant has paused it.
    Paused,
    /// No unit is left for now, or all go to those in line.
    SoldOut,
    /// Buyers can win.
    Open,
}
