//! Builds the SQL condition for lapsed orders, which are paid but whose codes can never be used.

use std::collections::{BTreeMap, BTreeSet};

use diesel::{
    dsl::sql,
    sql_types::{BigInt, Bool},
};

use crate::{
    domain::{clock::Time, ids::VoucherId},
    ledger::{ROWS_PER_READ, sales::offers},
    mysql::{
        literals::{list, time},
        prelude::*,
    },
};

pub struct Lapsed {
    /// The vouchers that may have lapsed orders.
    pub vouchers: BTreeSet<VoucherId>,
    /// An SQL condition that is true of a row of `orders` if that order has lapsed.
    pub condition: String,
}

/// Works out which orders have lapsed by `now`, among the vouchers that meet the SQL condition `of_vouchers`. Each
/// offer has its own validity, but most lead to the same clause. Vouchers are grouped by clause, so the condition stays
/// short.
pub async fn among(session: &mut Session, of_vouchers: &str, now: Time) -> Result<Lapsed> {
    let candidates = format!(
        "voucher_id, called_off_at IS NOT NULL FROM sales STRAIGHT_JOIN vouchers ON id = voucher_id
         WHERE recorded > 0 AND {of_vouchers}
           AND (called_off_at IS NOT NULL OR usable_until <= {} OR usable_days IS NOT NULL OR offer_version > 0)
           AND (SELECT 1 FROM orders FORCE INDEX (orders_by_voucher_and_status)
                WHERE orders.voucher_id = vouchers.id AND status = 'PAID' LIMIT 1)",
        time(now)
    );
    let candidates: Vec<(i64, bool)> =
        session.run(|db| diesel::select(sql::<(BigInt, Bool)>(&candidates)).load(db)).await?;
    let mut alike = BTreeMap::<String, Vec<_>>::new();
    for chunk in candidates.chunks(ROWS_PER_READ as usize) {
        let offers = offers::read(session, &chunk.iter().map(|(id, _)| VoucherId(*id)).collect()).await?;
        for (voucher, is_called_off) in chunk.iter().map(|(id, is_called_off)| (VoucherId(*id), *is_called_off)) {
            let Some(offers) = offers.get(&voucher) else { continue };
            if is_called_off {
                alike.entry("TRUE".into()).or_default().push(voucher);
                continue;
            }
            // `extendOrders` covers the orders made up to its call. `spared` is the latest call whose extension still
            // runs.
            let spared = offers.extensions.iter().filter(|it| it.until > now).map(|it| it.at).max();
            let not_spared = spared.map_or("TRUE".into(), |at| format!("created_at > {}", time(at)));
            let not_extended = format!("(extended_until IS NULL OR extended_until <= {}) AND {not_spared}", time(now));
            for (version, offer) in offers.past.iter().map(|(_, offer)| offer).chain([&offers.present]).enumerate() {
                if let Some(paid_by) = offer.validity.ended_if_paid_by(now) {
                    let holds =
                        format!("offer_version = {version} AND paid_at <= {} AND {not_extended}", time(paid_by));
                    alike.entry(holds).or_default().push(voucher);
                }
            }
        }
    }
    let any = alike.iter().fold("FALSE".into(), |any: String, (holds, vouchers)| {
        any + &format!(" OR {holds} AND voucher_id IN ({})", list(vouchers))
    });
    Ok(Lapsed {
        vouchers: alike.into_values().flatten().collect(),
        condition: format!("(status = 'PAID' AND ({any}))"),
    })
}
