//! The ledger: sales, orders, entries and events in MySQL, which has the last word on them.

mod books;
mod erasure;
mod events;
pub mod line;
mod orders;
mod pruning;
pub mod sales;
mod setbacks;

pub use self::{
    books::census::{Newest, OrderCount},
    erasure::Erased,
    events::{WebhookBacklog, outbox::Claim},
    orders::journal::Journals,
};
use crate::{
    domain::{
        batcher::Batcher,
        clock::Clock,
        ids::{BuyerId, VoucherId},
        line::{Stretch, entry::Entry},
        order::Order,
        sale::Sale,
    },
    mysql::{Mysql, lookup},
};

/// Long lists are read this many rows at a time.
const ROWS_PER_READ: i64 = 5000;

#[derive(Clone)]
pub struct Ledger {
    mysql: Mysql,
    clock: Clock,
    sales: Batcher<VoucherId, Option<Sale>>,
    by_buyer: Batcher<(VoucherId, BuyerId), Vec<Order>>,
    entries: Batcher<(VoucherId, BuyerId), Option<Entry>>,
    gaps: Batcher<(VoucherId, Stretch), i64>,
    last_count: std::sync::Arc<events::LastCount>,
}

impl Ledger {
    pub fn new(mysql: Mysql, clock: Clock) -> Self {
        let (sales, by_buyer) =
            (lookup(&mysql, "sales", sales::find_all), lookup(&mysql, "orders", orders::find_by_buyers));
        let entries = lookup(&mysql, "entries", line::entries::find_by_buyers);
        let gaps = lookup(&mysql, "gaps", line::gaps::count_all);
        Self { entries, gaps, mysql, clock, sales, by_buyer, last_count: Default::default() }
    }
}
