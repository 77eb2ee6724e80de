//! A new sale, and changes to one.

use async_graphql::{InputObject, MaybeUndefined, SimpleObject};

use crate::{
    domain::{
        line::draw::Seed,
        sale::{
            audience::Audience,
            input::{NewDraw, NewSale},
            limit::Limit,
            patch::SalePatch,
            waves,
        },
    },
    graphql::schema::{payload::clearable, scalars::DateTime},
};

/// A new flash sale.
#[derive(InputObject)]
pub struct SaleInput {
    /// The units on offer, at least 1, those of all waves included.
    stock: i32,
    /// The first moment of the sale.
    begins_at: DateTime,
    /// The first moment after the sale.
    ends_at: DateTime,
    /// How long a buyer has to pay before the order expires. Null for no limit.
    payment_window_seconds: Option<i32>,
    /// Takes entries before the sale, and at `beginsAt` gives the units to entrants in random order.
    draw: Option<DrawInput>,
    /// Keeps a line once no unit is left, and gives it every unit that comes back. By default it is on for a sale with
    /// a draw, and off for any other.
    waiting_list: Option<bool>,
    /// Who may buy, if not everybody.
    audience: Option<AudienceInput>,
    /// Parts of the stock that go on sale later than `beginsAt`. Up to 100.
    waves: Option<Vec<Wave>>,
    /// The most units that one buyer may hold, up to 20.
    #[graphql(default_with = "Some(1)")]
    per_buyer: Option<i32>,
    /// How often a buyer may try again for each of `perBuyer` units, after an order has expired, or was cancelled or
    /// refunded. Up to 10. With `perBuyer: 2` and `retries: 1` a buyer can make 4 orders. No buyer makes more than 60.
    #[graphql(default_with = "Some(0)")]
    retries: Option<i32>,
}

/// A part of a sale's stock that goes on sale at a time of its own.
#[derive(SimpleObject, InputObject)]
#[graphql(input_name = "WaveInput")]
pub struct Wave {
    /// When the units go on sale: after the sale's `beginsAt`, and before its `endsAt`.
    pub at: DateTime,
    /// How many units go on sale, at least 1.
    pub units: i32,
}

fn read_waves(given: Vec<Wave>) -> Vec<waves::Wave> {
    given.into_iter().map(|Wave { at, units }| waves::Wave { at: at.0, units }).collect()
}

/// A new draw. Its sale must begin in the future.
#[derive(InputObject)]
struct DrawInput {
    /// When the draw begins to take entries, which must be before `beginsAt`. By default at once.
    entries_open_at: Option<DateTime>,
}

/// Only buyers whose token has this role may buy or join the line.
#[derive(InputObject)]
struct AudienceInput {
    /// Any role of your own, up to 255 characters.
    role: String,
    /// When the sale opens to everybody, so that the role gives early access. Null for never.
    until: Option<DateTime>,
}

impl From<AudienceInput> for Audience {
    fn from(input: AudienceInput) -> Self {
        Self::new(&input.role, input.until.map(|it| it.0))
    }
}

impl From<SaleInput> for NewSale {
    fn from(input: SaleInput) -> Self {
        let draw =
            |draw: DrawInput| NewDraw { entries_open_at: draw.entries_open_at.map(|it| it.0), seed: Seed::random() };
        Self {
            stock: input.stock,
            begins_at: input.begins_at.0,
            ends_at: input.ends_at.0,
            payment_window_seconds: input.payment_window_seconds,
            waiting_list: input.waiting_list.unwrap_or(input.draw.is_some()),
            draw: input.draw.map(draw),
            audience: input.audience.map(Into::into),
            waves: input.waves.map(read_waves).unwrap_or_default(),
            limit: Limit { per_buyer: input.per_buyer.unwrap_or(1), retries: input.retries.unwrap_or(0) },
        }
    }
}

/// Changes to a sale. A field that is left out keeps its value, and so does null unless the field says otherwise.
#[derive(InputObject)]
pub struct UpdateSaleInput {
    /// The new total stock, and not a difference, so that a repeat is harmless. It can go down only while the sale is
    /// paused or upcoming.
    stock: Option<i32>,
    /// The first moment of the sale. It cannot move once a draw has closed.
    begins_at: Option<DateTime>,
    /// The first moment after the sale.
    ends_at: Option<DateTime>,
    /// True pauses, and false resumes.
    paused: Option<bool>,
    /// For orders confirmed from now on: how long a buyer has to pay. Null removes the limit.
    payment_window_seconds: MaybeUndefined<i32>,
    /// Turns the waiting list on or off. Turning it off makes the waiting entries LOST, except those of a draw that has
    /// not closed yet, and those of a draw's winners.
    waiting_list: Option<bool>,
    /// Who may buy or join from now on. Null clears it.
    audience: MaybeUndefined<AudienceInput>,
    /// Replaces the waves that have not come yet. With an empty list, all their units go on sale now.
    waves: Option<Vec<Wave>>,
    /// The most units that one buyer may hold. Once the sale has been open, it can only rise.
    per_buyer: Option<i32>,
    /// How often a buyer may try again for each of `perBuyer` units. Once the sale has been open, it can only rise.
    retries: Option<i32>,
}

impl From<UpdateSaleInput> for SalePatch {
    fn from(input: UpdateSaleInput) -> Self {
        Self {
            stock: input.stock,
            begins_at: input.begins_at.map(|it| it.0),
            ends_at: input.ends_at.map(|it| it.0),
            paused: input.paused,
            payment_window_seconds: input.payment_window_seconds.into(),
            waiting_list: input.waiting_list,
            audience: clearable(input.audience, Into::into),
            waves: input.waves.map(read_waves),
            per_buyer: input.per_buyer,
            retries: input.retries,
        }
    }
}
