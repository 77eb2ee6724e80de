//! Draws and waiting lists: taking buyers into a line, serving it, and following it.

mod turns;
mod usher;
mod watch;

use std::sync::Arc;

pub use self::usher::Usher;
use self::{turns::Desks, watch::EntryWatch};
use super::{Loops, Stores, sales::Sales};
use crate::{
    domain::{
        caller::Caller,
        error::Result,
        ids::{BuyerId, VoucherId},
        line::{
            entry::{Ahead, Entry},
            turns::{Reply, Wish},
        },
        order::Order,
        page::{Page, PageRequest},
    },
    ledger::Ledger,
};

pub struct Lines {
    desks: Desks,
    watch: Arc<EntryWatch>,
    ledger: Ledger,
}

impl Lines {
    pub fn new(stores: &Stores, sales: Arc<Sales>) -> Self {
        let ledger = stores.ledger.clone();
        Self { desks: Desks::new(stores, sales), watch: Arc::new(EntryWatch::new(ledger.clone())), ledger }
    }

    /// Starts the poller behind `follow`, which a process that serves subscriptions needs.
    pub fn start_polling(&self, loops: &Loops) {
        self.watch.clone().start_polling(loops);
    }

    /// Joins or leaves a line. It is idempotent. After an error, the change may or may not have been committed.
    pub async fn ask(&self, sale: VoucherId, caller: &Caller, wish: Wish) -> Result<Reply> {
        self.desks.ask(sale, caller, wish).await
    }

    pub async fn entry_of(&self, sale: VoucherId, buyer: &BuyerId) -> Result<Option<Entry>> {
        self.ledger.entry_of(sale, buyer).await
    }

    /// Follows an entry. The receiver wakes each time that the entry is read again, even if it has not changed.
    pub fn follow(&self, entry: &Entry) -> tokio::sync::watch::Receiver<Entry> {
        self.watch.watch(entry)
    }

    /// A page of a buyer's entries in all lines, newest first.
    pub async fn entries_of(&self, buyer: &BuyerId, page: PageRequest) -> Result<Page<Entry>> {
        self.ledger.entries_of(buyer, page).await
    }

    /// Whether the ranks in the line may be shown. Those of a draw are secret until it has closed.
    pub async fn is_ranked(&self, sale: VoucherId) -> Result<bool> {
        Ok(self.ledger.sale(sale).await?.and_then(|sale| sale.line).is_some_and(|line| !line.is_drawing()))
    }

    /// A page of a line's entries: by rank if the line `is_ranked`, and otherwise by arrival.
    pub async fn entries(&self, sale: VoucherId, is_ranked: bool, page: PageRequest) -> Result<Page<Entry>> {
        match is_ranked {
            true => self.ledger.entries_by_rank(sale, page).await,
            false => self.ledger.entries_by_arrival(sale, page).await,
        }
    }

    pub async fn count_ahead(&self, sale: VoucherId, ahead: Ahead) -> Result<i64> {
        self.ledger.count_ahead(sale, ahead).await
    }

    /// The order that an entry has won, which is its buyer's first.
    pub async fn order_won_by(&self, entry: &Entry) -> Result<Option<Order>> {
        Ok(self.ledger.orders_of(entry.voucher, &entry.buyer).await?.into_iter().next())
    }
}
