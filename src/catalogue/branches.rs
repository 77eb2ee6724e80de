//! The `voucher_shops` table, which finds by shop the vouchers that several shops take (a chain's vouchers).
//!
//! Such a voucher has a row for each of its shops, its own included. When a shop stops taking it, the row stays with
//! `is_current` false, since that shop's scans are still in the reports.

use std::{collections::HashMap, sync::Arc};

use diesel::{
    dsl::sql,
    sql_types::{BigInt, Bool},
};
use diesel_async::SimpleAsyncConnection;

use super::{Catalogue, conditions::distance};
use crate::{
    domain::{
        catalogue::{place::Location, voucher::Voucher},
        error::UserErrorCode,
        ids::{ShopId, VoucherId},
        reason::Reason,
    },
    mysql::{literals::list, prelude::*},
};

impl Catalogue {
    /// The shops that once took the voucher, and no longer do.
    pub async fn former_branches(&self, voucher: VoucherId) -> Result<Vec<ShopId>> {
        let rows = voucher_shops::table
            .filter(voucher_shops::voucher_id.eq(voucher.0).and(voucher_shops::is_current.eq(false)));
        let shops = self.mysql.read().await?.run(|db| rows.select(voucher_shops::shop_id).load(db)).await?;
        Ok(shops.into_iter().map(ShopId).collect())
    }
}

/// For each of the vouchers that several shops take, finds which of its shops is nearest to `place`.
pub async fn nearest(
    session: &mut Session,
    vouchers: impl Iterator<Item = &Arc<Voucher>>,
    place: Location,
) -> Result<HashMap<VoucherId, ShopId>> {
    let chains = Vec::from_iter(vouchers.filter(|it| !it.details.also_at.is_empty()).map(|it| it.id));
    if chains.is_empty() {
        return Ok(HashMap::new());
    }
    let query = sql::<(BigInt, BigInt)>(&format!(
        "voucher_id, id FROM (
             SELECT voucher_id, id, ROW_NUMBER() OVER (PARTITION BY voucher_id ORDER BY {}, id) AS place
             FROM voucher_shops STRAIGHT_JOIN shops ON id = shop_id
             WHERE voucher_id IN ({}) AND is_current AND latitude IS NOT NULL
         ) AS ranked WHERE place = 1",
        distance(place),
        list(&chains)
    ));
    let rows: Vec<(i64, i64)> = session.run(|db| diesel::select(query).load(db)).await?;
    Ok(rows.into_iter().map(|(voucher, shop)| (VoucherId(voucher), ShopId(shop))).collect())
}

/// Saves the voucher's branches if they differ from `before`. It refuses a shop that does not exist.
pub async fn save(session: &mut Session, before: &[ShopId], Voucher { id, details, .. }: &Voucher) -> Result<()> {
    if details.also_at == before {
        return Ok(());
    }
    let found = format!("id FROM shops WHERE id IN ({}) LOCK IN SHARE MODE", list(&details.also_at));
    let found: Vec<i64> = session.run(|db| diesel::select(sql::<BigInt>(&found)).load(db)).await?;
    if let Some(shop) = details.also_at.iter().find(|shop| !found.contains(&shop.0)) {
        let advice = if shop.0 > 0 { format!("There is no shop {shop}.") } else { "There is no such shop.".into() };
        return Err(UserErrorCode::NotFound.at("input.alsoAt", Reason::NoSuchShop, advice).into());
    }
    let rows = voucher_shops::table.filter(voucher_shops::voucher_id.eq(id.0));
    session.run(|db| diesel::update(rows).set(voucher_shops::is_current.eq(false)).execute(db)).await?;
    if !details.also_at.is_empty() {
        let insert = format!(
            "INSERT INTO voucher_shops (shop_id, voucher_id, is_current) VALUES {} ON DUPLICATE KEY UPDATE is_current = TRUE",
            list(&Vec::from_iter(details.shops().map(|shop| format!("({shop}, {id}, TRUE)"))))
        );
        session.run(|db| db.batch_execute(&insert)).await?;
    }
    Ok(())
}

pub async fn forget_voucher(session: &mut Session, id: VoucherId) -> Result<()> {
    let rows = voucher_shops::table.filter(voucher_shops::voucher_id.eq(id.0));
    session.run(|db| diesel::delete(rows).execute(db)).await.map(drop)
}

/// Deletes the rows of a shop that is being deleted, and which must be locked. It refuses if the shop still takes a
/// chain's voucher, or has scans of one that reports count.
pub async fn forget_shop(session: &mut Session, id: ShopId) -> Result<()> {
    let rows = || voucher_shops::table.filter(voucher_shops::shop_id.eq(id.0));
    let current = rows().filter(voucher_shops::is_current).select(voucher_shops::voucher_id).limit(1);
    if let Some(voucher) = session.run(|db| current.load::<i64>(db)).await?.pop() {
        let advice = format!("The shop is in the `alsoAt` of voucher {voucher}.");
        return Err(UserErrorCode::WrongState.at("id", Reason::ShopHasVouchers, advice).about(voucher).into());
    }
    let has_scanned = format!(
        "EXISTS(SELECT 1 FROM order_journal WHERE scanned_in = {id}) OR EXISTS(
             SELECT 1 FROM voucher_shops AS branch STRAIGHT_JOIN orders ON orders.voucher_id = branch.voucher_id
             WHERE branch.shop_id = {id} AND status = 'REDEEMED' AND redeemed_shop_id = {id}
         )"
    );
    if session.run(|db| diesel::select(sql::<Bool>(&has_scanned)).get_result(db)).await? {
        return Err(UserErrorCode::WrongState.at("id", Reason::ShopHasVouchers, "Codes have been used there.").into());
    }
    session.run(|db| diesel::delete(rows()).execute(db)).await.map(drop)
}
