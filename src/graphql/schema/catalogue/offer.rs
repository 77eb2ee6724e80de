//! What a voucher promises, and when its codes can be used.

use std::sync::Arc;

use async_graphql::{InputObject, Object, SimpleObject};

use crate::{
    domain::catalogue::offer,
    graphql::schema::{money::Money, scalars::DateTime},
};

pub struct Offer(pub Arc<offer::Offer>);

/// A voucher as it stood when an order was made.
#[Object]
impl Offer {
    /// Its name.
    async fn title(&self) -> &str {
        &self.0.title
    }

    /// A line to show beneath the title.
    async fn subtitle(&self) -> Option<&str> {
        self.0.subtitle.as_deref()
    }

    /// The conditions of use.
    async fn rules(&self) -> Option<&str> {
        self.0.rules.as_deref()
    }

    /// What it cost the buyer.
    async fn price(&self) -> Money {
        (&self.0.price).into()
    }

    /// What it buys in the shop.
    async fn value(&self) -> Money {
        (&self.0.value).into()
    }

    /// When its code can be used. Null for always.
    async fn validity(&self) -> Option<Validity> {
        Validity::of(self.0.validity)
    }
}

/// When a code can be used. With both `until` and `days`, the earlier end counts.
#[derive(SimpleObject, InputObject)]
#[graphql(input_name = "ValidityInput")]
pub struct Validity {
    /// The first moment at which the code can be used.
    from: Option<DateTime>,
    /// The first moment at which the code can no longer be used. It must not be before the sale's end.
    until: Option<DateTime>,
    /// How many days of 24 hours the code lasts. They count from when the buyer got the code, or from `from` if that is
    /// later.
    days: Option<i32>,
}

impl Validity {
    pub fn of(validity: offer::Validity) -> Option<Self> {
        let offer::Validity { from, until, days } = validity;
        (validity != offer::Validity::default()).then(|| Self {
            from: from.map(DateTime),
            until: until.map(DateTime),
            days,
        })
    }
}

impl From<Validity> for offer::Validity {
    fn from(Validity { from, until, days }: Validity) -> Self {
        Self { from: from.map(|it| it.0), until: until.map(|it| it.0), days }
    }
}
