//! Feeds the subscriptions that follow an entry in a line. One poller serves all those of this process.

use std::{collections::HashMap, sync::Arc, time::Duration};

use futures_util::future::try_join_all;
use parking_lot::Mutex;
use tokio::sync::watch;

use crate::{
    domain::{
        error::Result,
        ids::{BuyerId, VoucherId},
        line::entry::Entry,
    },
    ledger::Ledger,
    services::Loops,
};

const PERIOD: Duration = Duration::from_millis(250);

pub struct EntryWatch {
    ledger: Ledger,
    watched: Mutex<HashMap<VoucherId, HashMap<BuyerId, Watched>>>,
}

struct Watched {
    sender: watch::Sender<Entry>,
    /// The line's count of changes when the entry was last read. While the count is the same, the entry need not be
    /// read again. `None` makes the next poll read it.
    read_at: Option<i64>,
}

impl EntryWatch {
    pub fn new(ledger: Ledger) -> Self {
        Self { ledger, watched: Mutex::default() }
    }

    pub fn start_polling(self: Arc<Self>, loops: &Loops) {
        loops.repeat("entry poller", PERIOD, self, |watch| async move {
            try_join_all(watch.sales().into_iter().map(|sale| watch.refresh(sale))).await.map(drop)
        });
    }

    pub fn watch(&self, entry: &Entry) -> watch::Receiver<Entry> {
        let new = || Watched { sender: watch::Sender::new(entry.clone()), read_at: None };
        let mut all = self.watched.lock();
        let watched = all.entry(entry.voucher).or_default().entry(entry.buyer.clone()).or_insert_with(new);
        // The entry may have changed since the caller read it, so the next poll reads it again.
        watched.read_at = None;
        watched.sender.subscribe()
    }

    /// Drops the entries that nobody follows any more, and returns the sales of the rest.
    fn sales(&self) -> Vec<VoucherId> {
        let mut all = self.watched.lock();
        all.retain(|_, buyers| {
            buyers.retain(|_, watched| !watched.sender.is_closed());
            !buyers.is_empty()
        });
        all.keys().copied().collect()
    }

    async fn refresh(&self, sale: VoucherId) -> Result<()> {
        let changes = self.ledger.sale(sale).await?.and_then(|sale| Some(sale.line?.changes));
        let due = self.set_read_at(sale, changes);
        let found = try_join_all(due.iter().map(|(buyer, _)| self.ledger.entry_of(sale, buyer))).await;
        let found = found.inspect_err(|_| _ = self.set_read_at(sale, None))?;
        for ((_, sender), entry) in due.into_iter().zip(found) {
            entry.map(|entry| sender.send_replace(entry));
        }
        Ok(())
    }

    /// Sets `read_at` for all the sale's watched entries. Returns those that had another value, and so must be read
    /// again.
    fn set_read_at(&self, sale: VoucherId, read_at: Option<i64>) -> Vec<(BuyerId, watch::Sender<Entry>)> {
        let mut all = self.watched.lock();
        let buyers = all.get_mut(&sale).into_iter().flatten();
        let due = buyers
            .filter_map(|(buyer, it)| (std::mem::replace(&mut it.read_at, read_at) != read_at).then_some((buyer, it)));
        due.map(|(buyer, it)| (buyer.clone(), it.sender.clone())).collect()
    }
}
