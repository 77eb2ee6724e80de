//! Erases a buyer. One transaction replaces the id on the buyer's orders and entries with a random alias. The
//! `erasures` table then keeps the id until a worker has cleared its other traces.

mod events;
mod marks;
mod traces;

use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDateTime;
use diesel_async::SimpleAsyncConnection;

use super::{
    Ledger,
    line::entry_rows::{self, EntryRow},
    orders::{
        changes::closed_among,
        order_rows::{self, OrderRow, RejectedRow},
        scanners,
    },
    sales::{offers, sale_rows},
};
use crate::{
    domain::{
        clock::Time,
        erasure::{Erasure, Obstacle},
        ids::{BuyerId, OrderId, VoucherId},
        line::entry::{EntryStatus, StoredEntry},
        order::{Admitted, Order, transition::Circumstances},
        sale::Sale,
    },
    mysql::{
        literals::{bytes, list},
        prelude::*,
    },
};

/// The most reasons that a refused erasure lists.
const MOST_OBSTACLES: usize = 20;
/// The most unfinished erasures that a worker takes at once.
const MOST_AT_ONCE: i64 = 100;

/// What an erasure has moved to the alias: the confirmed orders, and how many rejected orders and line entries.
pub struct Erased {
    pub orders: Vec<Admitted>,
    pub rejections: usize,
    pub entries: usize,
}

impl Ledger {
    /// Gives the buyer's orders and entries an alias. It refuses while the buyer has an open order, waits in a line, or
    /// has `pending` orders, which only the gate has so far. It is idempotent.
    pub async fn erase(&self, buyer: &BuyerId, pending: &[OrderId]) -> Result<Erased> {
        retrying(|| self.try_erase(buyer, pending)).await
    }

    async fn try_erase(&self, buyer: &BuyerId, pending: &[OrderId]) -> Result<Erased> {
        let (mut session, id) = (self.mysql.begin().await?, buyer.as_str().as_bytes());
        // The locks are taken in the order that docs/architecture.md gives: orders, scanners, sales.
        let own_orders = || orders::table.filter(orders::buyer_id.eq(id)).select(orders::id).order(orders::id);
        let ids: Vec<i64> = session.run(|db| own_orders().load(db)).await?;
        let query = orders::table.filter(orders::id.eq_any(&ids)).order(orders::id).for_update();
        let mut orders = order_rows::read_all(session.run(|db| query.load::<OrderRow>(db)).await?)?;
        orders.retain(|order| order.buyer == *buyer);
        let alias = BuyerId::random_alias();
        scanners::rename(&mut session, buyer, &alias).await?;
        let own_entries = || entries::table.filter(entries::buyer_id.eq(id));
        let lines: Vec<i64> = session.run(|db| own_entries().select(entries::voucher_id).load(db)).await?;
        let sales = sale_rows::lock(&mut session, lines.iter().copied().map(VoucherId)).await?;
        let query = own_entries().filter(entries::voucher_id.eq_any(&lines));
        let entries = entry_rows::read_all(session.run(|db| query.load::<EntryRow>(db)).await?)?;
        // A line or a purchase may have given the buyer a new order while we waited for a lock.
        if session.run(|db| own_orders().load::<i64>(db)).await?.iter().any(|id| !ids.contains(id)) {
            return session.rollback().await.and(Err(Error::unavailable("The erasure", "the buyer has a new order")));
        }

        let now = self.clock.now();
        let obstacles = pending.iter().copied().map(Obstacle::Pending).chain(waiting(&sales, &entries, now));
        let obstacles = obstacles.chain(open_orders(&mut session, &orders, now).await?);
        let refusals = Vec::from_iter(obstacles.take(MOST_OBSTACLES).map(Into::into));
        if !refusals.is_empty() {
            return session.rollback().await.and(Err(Error::User(refusals)));
        }

        let (old, new) = (bytes(id), bytes(alias.as_str()));
        // Only the orders and entries that were checked get the alias, since the buyer may have made new ones since.
        let ids = list(&Vec::from_iter(orders.iter().map(|order| order.id)));
        for update in [
            format!("UPDATE orders SET buyer_id = {new} WHERE id IN ({ids})"),
            format!("UPDATE entries SET buyer_id = {new} WHERE buyer_id = {old} AND voucher_id IN ({})", list(&lines)),
        ] {
            session.run(|db| db.batch_execute(&update)).await?;
        }
        let update = diesel::sql_query(format!("UPDATE rejected_orders SET buyer_id = {new} WHERE buyer_id = {old}"));
        let rejections = session.run(|db| update.execute(db)).await?;
        let row = (
            erasures::alias.eq(alias.as_str().as_bytes()),
            erasures::buyer_id.eq(id),
            erasures::asked_at.eq(now.naive_utc()),
        );
        session.run(|db| diesel::insert_into(erasures::table).values(row).execute(db)).await?;
        session.commit().await?;
        let orders = orders.iter().map(|order| Admitted { buyer: alias.clone(), ..order.admitted() }).collect();
        Ok(Erased { orders, rejections, entries: entries.len() })
    }

    /// The oldest unfinished erasures that were asked for before `time`.
    pub async fn erasures_before(&self, time: Time) -> Result<Vec<Erasure>> {
        let (mut session, mut found) = (self.mysql.read().await?, Vec::new());
        let query = erasures::table.filter(erasures::asked_at.lt(time.naive_utc())).order(erasures::asked_at);
        let rows: Vec<(Vec<u8>, Vec<u8>, NaiveDateTime)> = session.run(|db| query.limit(MOST_AT_ONCE).load(db)).await?;
        for (alias, buyer, at) in rows {
            let rejected = rejected_orders::table.filter(rejected_orders::buyer_id.eq(&alias));
            let mut orders = order_rows::read_all(session.run(|db| rejected.load::<RejectedRow>(db)).await?)?;
            let confirmed = orders::table.filter(orders::buyer_id.eq(&alias));
            orders.extend(order_rows::read_all(session.run(|db| confirmed.load::<OrderRow>(db)).await?)?);
            let orders = orders.into_iter().map(|order| (order.id, order)).collect();
            let names = BuyerId::stored(&buyer).zip(BuyerId::stored(&alias));
            let (buyer, alias) = names.ok_or_else(|| Error::internal("a row of erasures is unreadable"))?;
            found.push(Erasure { buyer, alias, at: at.and_utc(), orders });
        }
        Ok(found)
    }

    pub async fn finish_erasure(&self, erasure: &Erasure) -> Result<()> {
        let delete = diesel::delete(erasures::table.find(erasure.alias.as_str().as_bytes()));
        self.mysql.read().await?.run(|db| delete.execute(db)).await.map(drop)
    }
}

/// An obstacle for each line in which the buyer still waits.
fn waiting(sales: &[Sale], entries: &[StoredEntry], now: Time) -> Vec<Obstacle> {
    let running = sales.iter().filter(|sale| !sale.terms.has_ended(now));
    let lines = BTreeMap::from_iter(running.filter_map(|sale| Some((sale.voucher, sale.line.as_ref()?))));
    let waits =
        |it: &&StoredEntry| lines.get(&it.voucher).is_some_and(|line| line.status_of(it) == EntryStatus::Waiting);
    entries.iter().filter(waits).map(|entry| Obstacle::Waiting(entry.voucher)).collect()
}

async fn open_orders(session: &mut Session, orders: &[Order], now: Time) -> Result<Vec<Obstacle>> {
    let called_off = closed_among(session, orders).await?.called_off;
    let offers = offers::read(session, &BTreeSet::from_iter(orders.iter().map(|order| order.voucher))).await?;
    let obstacle = |order: &Order| {
        let validity = offers.get(&order.voucher).map(|it| it.validity_of(order)).unwrap_or_default();
        let is_called_off = called_off.contains(&order.voucher);
        Obstacle::of(order, Circumstances { now, validity, is_called_off, ..Circumstances::default() })
    };
    Ok(orders.iter().filter_map(obstacle).collect())
}
