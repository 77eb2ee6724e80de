//! What vouchers have offered. An edit stores the old offer once, so the writer stores nothing for each order.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use chrono::NaiveDateTime;

use super::voucher_rows::VoucherRow;
use crate::{
    domain::{
        catalogue::{offer::Offers, voucher::Voucher},
        clock::Time,
        ids::{OrderId, VoucherId},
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
    let found = read(&mut mysql.read().await?, &ids.iter().copied().collect()).await?;
    Ok(in_order(&ids, found.into_iter().map(|(id, offers)| (id, Arc::new(offers)))))
}

type PastOfferRow = (i64, NaiveDateTime, String);

/// In one statement, so that an edit leaves no order without its offer.
pub async fn read(session: &mut Session, ids: &BTreeSet<VoucherId>) -> Result<HashMap<VoucherId, Offers>> {
    let joined = vouchers::table.left_join(past_offers::table.on(past_offers::voucher_id.eq(vouchers::id)));
    let query = joined.order(past_offers::through);
    let rows: Vec<(VoucherRow, Option<PastOfferRow>)> = match Vec::from_iter(ids.iter().map(|id| id.0))[..] {
        [] => Vec::new(),
        // This form stays prepared.
        [id] => session.run(|db| query.filter(vouchers::id.eq(id)).load(db)).await?,
        ref ids => session.run(|db| query.filter(vouchers::id.eq_any(ids)).load(db)).await?,
    };
    let mut found = HashMap::new();
    for (row, past) in rows {
        let Voucher { id, details, .. } = row.read(None)?;
        let offers = found.entry(id).or_insert(Offers { shop: details.shop, past: Vec::new(), present: details.offer });
        if let Some((_, through, json)) = past {
            offers.past.push((through.and_utc(), serde_json::from_str(&json).map_err(Error::internal)?));
        }
    }
    Ok(found)
}
