//! The ledger's part of `flashgate prune`: it deletes an old sale's rows, in steps too short to hold up other sales.

use std::collections::BTreeSet;

use chrono::NaiveDateTime;
use diesel::{
    dsl::sql,
    sql_types::{BigInt, Datetime, Nullable},
};

use super::{
    Ledger,
    events::walk::MARGIN,
    orders::{
        journal,
        order_rows::{OrderRow, read_all},
    },
    sales::{offers, sale_rows},
};
use crate::{
    domain::{
        clock::{Time, storable},
        ids::{OrderId, VoucherId},
        order::{event::Event, transition::Circumstances},
        sale::{
            Sale,
            pruning::{Hindrance, Pruning},
        },
    },
    mysql::{literals::list, prelude::*},
};

const ROWS_PER_STEP: i64 = 1000;

impl Ledger {
    /// The sales that ended or were called off before a time, and those whose pruning was cut short.
    pub async fn sales_to_prune(&self, ended_before: Time) -> Result<Vec<Sale>> {
        let time = storable(ended_before).naive_utc();
        let is_over = sales::called_off_at.lt(time).or(sales::ends_at.lt(time)).or(sales::pruning.ne(0));
        let query = sales::table.filter(is_over).select(sales::voucher_id);
        let ids: Vec<i64> = self.mysql.read().await?.run(|db| query.load(db)).await?;
        self.sales_among(ids.into_iter().map(VoucherId).collect()).await
    }

    /// Sets the sale's pruning mark, and returns the stored sale. `Deleting` is final, and also retires the sale, so
    /// that nobody loads it into the gate.
    pub async fn set_pruning(&self, voucher: VoucherId, pruning: Pruning) -> Result<Option<Sale>> {
        let mut session = self.mysql.begin().await?;
        let mut found = sale_rows::lock(&mut session, [voucher]).await?.pop();
        if let Some(sale) = found.as_mut().filter(|sale| sale.pruning != Pruning::Deleting) {
            sale.pruning = pruning;
            sale.retired |= pruning == Pruning::Deleting;
            sale_rows::save(&mut session, sale).await?;
        }
        session.commit().await.map(|()| found)
    }

    /// Finds the first order that keeps the sale from being pruned, such as one that can still be paid or used. It
    /// reads the orders under locks, and so waits for actions that are under way.
    pub async fn open_order(&self, sale: &Sale) -> Result<Option<Hindrance>> {
        let mut session = self.mysql.read().await?;
        let offers = offers::read(&mut session, &BTreeSet::from([sale.voucher])).await?.remove(&sale.voucher);
        let (now, is_called_off, mut after) = (self.clock.now(), sale.terms.called_off_at.is_some(), 0);
        loop {
            let ids = next_ids(&mut session, "orders", sale.voucher, after).await?;
            let Some(last) = ids.last() else { return Ok(None) };
            after = *last;
            let query = orders::table.filter(orders::id.eq_any(ids)).order(orders::id).for_update();
            for order in read_all(session.run(|db| query.load::<OrderRow>(db)).await?)? {
                let validity = offers.as_ref().map(|it| it.validity_of(&order)).unwrap_or_default();
                let circumstances = Circumstances { now, validity, is_called_off, ..Circumstances::default() };
                if let Some(hindrance) = Hindrance::of(&order, circumstances) {
                    return Ok(Some(hindrance));
                }
            }
        }
    }

    /// Deletes the voucher's events. An event names its buyer, and no erasure could find it once its order is gone.
    /// Call this before deleting the orders, since their times tell where to look.
    pub async fn delete_events(&self, voucher: VoucherId) -> Result<()> {
        let without = |payload: &[u8]| -> Result<Option<Vec<u8>>> {
            let mut events: Vec<Event> = serde_json::from_slice(payload).unwrap_or_default();
            let before = events.len();
            events.retain(|event| event.voucher != voucher);
            (events.len() < before).then(|| serde_json::to_vec(&events).map_err(Error::internal)).transpose()
        };
        for table in ["orders", "rejected_orders"] {
            let ends = format!("MIN(id), MAX(updated_at) FROM {table} WHERE voucher_id = {voucher}");
            let query = diesel::select(sql::<(Nullable<BigInt>, Nullable<Datetime>)>(&ends));
            let ends: (Option<i64>, Option<NaiveDateTime>) =
                self.mysql.read().await?.run(|db| query.get_result(db)).await?;
            if let (Some(first), Some(last)) = ends {
                self.walk_events(OrderId(first).time() - MARGIN..=last.and_utc() + MARGIN, "TRUE", &without).await?;
            }
        }
        Ok(())
    }

    /// Deletes some of the sale's orders, with their journals. Returns how many, which is 0 once there are none left.
    pub async fn delete_some_orders(&self, voucher: VoucherId) -> Result<usize> {
        let (mut session, mut deleted) = (self.mysql.begin().await?, 0);
        for table in ["orders", "rejected_orders"] {
            let mut ids = next_ids(&mut session, table, voucher, 0).await?;
            let delete = format!("DELETE FROM {table} WHERE id IN ({}) AND voucher_id = {voucher}", list(&ids));
            deleted += session.run(|db| diesel::sql_query(delete).execute(db)).await?;
            // A rejected order can have the id of another sale's order, whose journal must stay.
            let others = orders::table.filter(orders::id.eq_any(&ids)).select(orders::id);
            let others: Vec<i64> = session.run(|db| others.load(db)).await?;
            ids.retain(|id| !others.contains(id));
            journal::delete(&mut session, &ids).await?;
        }
        session.commit().await.map(|()| deleted)
    }

    /// Deletes some of the sale's entries, gaps, scanners, setbacks and past offers. Returns how many rows, or 0 at the
    /// end.
    pub async fn delete_some_remains(&self, voucher: VoucherId) -> Result<usize> {
        let (mut session, mut deleted) = (self.mysql.read().await?, 0);
        for table in ["entries", "line_gaps", "scanners", "setbacks", "past_offers"] {
            let delete = format!("DELETE FROM {table} WHERE voucher_id = {voucher} LIMIT {ROWS_PER_STEP}");
            deleted += session.run(|db| diesel::sql_query(delete).execute(db)).await?;
        }
        Ok(deleted)
    }
}

async fn next_ids(session: &mut Session, table: &str, voucher: VoucherId, after: i64) -> Result<Vec<i64>> {
    let index = if table == "orders" { "orders_by_voucher" } else { "rejections_by_voucher" };
    let ids = format!(
        "id FROM {table} FORCE INDEX ({index}) WHERE voucher_id = {voucher} AND id > {after} ORDER BY id LIMIT {ROWS_PER_STEP}"
    );
    session.run(|db| diesel::select(sql::<BigInt>(&ids)).load(db)).await
}
