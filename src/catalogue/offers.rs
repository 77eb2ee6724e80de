//! What vouchers have offered. An edit stores the old offer once, so the writer stores nothing for each order.

use std::{collections::BTreeSet, sync::Arc};

use chrono::NaiveDateTime;

use super::voucher_rows::VoucherRow;
use crate::{
    domain::{
        clock::Time,
        ids::{OrderId, VoucherId},
        offer::Offers,
        voucher::Voucher,
    },
    mysql::prelude::*,
};

/// The voucher's sale must be locked.
pub async fn retire(session: &mut Session, old: &Voucher, now: Time) -> Result<()> {
    use past_offers::{offer, table, through, voucher_id};

    // No order that is confirmed already may change its offer, whatever the clocks say.
    let newest = orders::table.filter(orders::voucher_id.eq(old.id.0)).select(diesel::dsl::max(orders::id));
    let newest: Option<i64> = session.run(|db| newest.get_result(db)).await?;
    let time = now.max(OrderId(newest.unwrap_or(0)).time()).naive_utc();
    let row = (voucher_id.eq(old.id.0), through.eq(time), offer.eq(serde_json::json!(old.details.offer).to_string()));
    // A clash means that no order can have this offer.
    session.run_unique(|db| diesel::insert_into(table).values(row).execute(db)).await.map(drop)
}

pub async fn find_all(mysql: Mysql, ids: Vec<VoucherId>) -> Result<Vec<Option<Arc<Offers>>>> {
    let (mut session, wanted) = (mysql.read().await?, BTreeSet::from_iter(ids.iter().map(|id| id.0)));
    // In this order, an edit in between leaves no order without its offer.
    let present: Vec<VoucherRow> =
        session.run(|db| vouchers::table.filter(vouchers::id.eq_any(&wanted)).load(db)).await?;
    let query = past_offers::table.filter(past_offers::voucher_id.eq_any(&wanted)).order(past_offers::through);
    let past: Vec<(i64, NaiveDateTime, String)> = session.run(|db| query.load(db)).await?;

    let read = |row: VoucherRow| {
        let voucher = row.read(None)?;
        let own = past.iter().filter(|(id, ..)| *id == voucher.id.0);
        let past =
            own.map(|(_, through, json)| Ok((through.and_utc(), serde_json::from_str(json).map_err(Error::internal)?)));
        Ok((voucher.id, Arc::new(Offers { past: past.collect::<Result<_>>()?, present: voucher.details.offer })))
    };
    Ok(in_order(&ids, present.into_iter().map(read).collect::<Result<Vec<_>>>()?))
}
