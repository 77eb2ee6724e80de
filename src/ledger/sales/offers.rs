//! The present and past offers of vouchers. An edit stores the old offer once, and an order names its offer by version.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use chrono::NaiveDateTime;

use super::voucher_rows::VoucherRow;
use crate::{
    domain::{
        catalogue::{
            offer::{Offer, Offers},
            voucher::Voucher,
        },
        ids::VoucherId,
        order::Order,
        sale::Sale,
    },
    mysql::prelude::*,
};

/// Stores the offer that an edit has just replaced. `sale` already has the new version, and its row must be locked.
pub async fn retire(session: &mut Session, old: &Offer, sale: &Sale) -> Result<()> {
    use past_offers::{offer, table, through, version, voucher_id};

    let (time, json) = (sale.offered_after.unwrap_or_default().naive_utc(), serde_json::json!(old).to_string());
    let row =
        (voucher_id.eq(sale.voucher.0), version.eq(sale.deal.offer_version - 1), through.eq(time), offer.eq(json));
    session.run(|db| diesel::insert_into(table).values(row).execute(db)).await.map(drop)
}

/// Gives an order that was admitted before an edit, but is written after it, the offer version that its buyer saw.
pub async fn backdate(session: &mut Session, sales: &BTreeMap<VoucherId, Sale>, new: &mut [Order]) -> Result<()> {
    let is_late =
        |it: &&mut Order| sales.get(&it.voucher).is_some_and(|sale| sale.offered_after >= Some(it.created_at));
    let late = Vec::from_iter(new.iter_mut().filter(is_late));
    let offers = read(session, &late.iter().map(|order| order.voucher).collect()).await?;
    for order in late {
        if let Some((deal, offers)) = order.deal.as_mut().zip(offers.get(&order.voucher)) {
            deal.offer_version = offers.version_at(order.created_at);
        }
    }
    Ok(())
}

pub async fn find_all(mysql: Mysql, ids: Vec<VoucherId>) -> Result<Vec<Option<Arc<Offers>>>> {
    let found = read(&mut mysql.read().await?, &ids.iter().copied().collect()).await?;
    Ok(in_order(&ids, found.into_iter().map(|(id, offers)| (id, Arc::new(offers)))))
}

type PastOfferRow = (i64, NaiveDateTime, String, i32);

/// Reads the present and past offers of these vouchers. It is one statement, so a concurrent edit cannot hide an offer.
pub async fn read(session: &mut Session, ids: &BTreeSet<VoucherId>) -> Result<HashMap<VoucherId, Offers>> {
    let joined = vouchers::table.left_join(past_offers::table.on(past_offers::voucher_id.eq(vouchers::id)));
    let query = joined.order(past_offers::version);
    let rows: Vec<(VoucherRow, Option<PastOfferRow>)> = match Vec::from_iter(ids.iter().map(|id| id.0))[..] {
        [] => Vec::new(),
        // diesel caches the prepared statement for `=`, but not for `IN`.
        [id] => session.run(|db| query.filter(vouchers::id.eq(id)).load(db)).await?,
        ref ids => session.run(|db| query.filter(vouchers::id.eq_any(ids)).load(db)).await?,
    };
    let mut found = HashMap::new();
    for (row, past) in rows {
        let Voucher { id, details, extensions, .. } = row.read(None)?;
        let offers = found.entry(id).or_insert(Offers { past: Vec::new(), present: details.offer, extensions });
        if let Some((_, through, json, _)) = past {
            offers.past.push((through.and_utc(), serde_json::from_str(&json).map_err(Error::internal)?));
        }
    }
    Ok(found)
}
