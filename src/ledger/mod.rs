//! The ledger: the sales, orders, line entries and events in MySQL. Where the gate disagrees with it, the ledger wins.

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

/// The handle through which services read and change the ledger. Each `Batcher` gathers concurrent lookups of one kind
/// into a single query.
#[derive(Clone)]
pub struct Ledger {
    mysql: Mysql,
    clock: Clock,
    sales: Batcher<VoucherId, Option<Sale>>,
    /// Looks up a buyer's orders in a sale.
    by_buyer: Batcher<(VoucherId, BuyerId), Vec<Order>>,
    entries: Batcher<(VoucherId, BuyerId), Option<Entry>>,
    /// Counts the buyers who have left a stretch of a sale's line.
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
