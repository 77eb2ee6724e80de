//! Handles setbacks, in which MySQL goes back in time: restores the orders that it has forgotten, and records each one.

use std::collections::HashSet;

use chrono::{NaiveDateTime, TimeDelta};
use diesel_async::{AsyncMysqlConnection, SimpleAsyncConnection};

use super::{
    Ledger,
    events::event_rows,
    orders::{
        order_rows::{KeyRow, ORDER_KEY, admitted, insert_confirmed, insert_rejected},
        record::{Sales, precedents},
    },
    sales::{history, offers, sale_rows},
};
use crate::{
    domain::{
        catalogue::history::{Author, ChangeKind},
        clock::Time,
        ids::{OrderId, VoucherId},
        order::{Admitted, uptime::LONGEST_BREAK},
        sale::{
            Sale,
            fault::LoadedSale,
            pruning::Pruning,
            setback::{Setback, decide_again},
        },
    },
    mysql::{literals::time, prelude::*},
};

/// The author that a voucher's history shows for the pause after a setback.
const AUTHOR: Author = Author { by: "flashgate", action: ChangeKind::UpdateSale };
/// An outage that ended at most this long before a loss is taken to be the failover that caused the loss.
const RECENT: TimeDelta = TimeDelta::seconds(30);

impl Ledger {
    /// Returns the candidates that `orders` does not hold with the same id, voucher, buyer and number. Each comes with
    /// whether the ledger knows its id at all, for example as a rejected order or under an alias.
    pub async fn unrecorded(&self, mut candidates: Vec<Admitted>) -> Result<Vec<(Admitted, bool)>> {
        if candidates.is_empty() {
            return Ok(Vec::new());
        }
        let ids = |orders: &[Admitted]| Vec::from_iter(orders.iter().map(|order| order.id.0));
        let mut session = self.mysql.read().await?;
        let query = orders::table.filter(orders::id.eq_any(ids(&candidates))).select(ORDER_KEY);
        let rows = session.run(|db| query.load::<KeyRow>(db)).await?;
        let held: HashSet<_> = rows.into_iter().map(admitted).collect::<Result<_>>()?;
        candidates.retain(|order| !held.contains(order));

        let query = rejected_orders::table.filter(rejected_orders::id.eq_any(ids(&candidates)));
        let rejected = session.run(|db| query.select(rejected_orders::id).load(db)).await?;
        let known: HashSet<_> = rejected.into_iter().map(OrderId).chain(held.iter().map(|order| order.id)).collect();
        Ok(candidates.into_iter().map(|order| (order.clone(), known.contains(&order.id))).collect())
    }

    /// Pauses the sale, and decides its forgotten orders again. `in_gate` is the sale as the caller read it from the
    /// gate.
    ///
    /// It checks under the sale's lock that MySQL has really lost something, and returns `None` otherwise. The returned
    /// sale is `None` if MySQL has forgotten the sale itself.
    pub async fn restore(
        &self,
        voucher: VoucherId,
        in_gate: Option<&LoadedSale>,
        forgotten: &[Admitted],
        noticed_at: Time,
    ) -> Result<Option<(Setback, Option<Sale>)>> {
        let mut session = self.mysql.begin().await?;
        let old = sale_rows::lock(&mut session, [voucher]).await?.pop();
        if old.as_ref().is_some_and(|sale| sale.pruning == Pruning::Deleting) {
            return session.rollback().await.map(|()| None);
        }
        let has_lost_terms = old.as_ref().zip(in_gate).is_some_and(|(sale, loaded)| loaded.has_foreign_terms(sale));
        let mut sales = Sales::from_iter(old.clone().map(|sale| (voucher, sale)));
        sales.values_mut().for_each(|sale| sale.pause_for_setback(in_gate.map(|it| &it.terms), noticed_at));

        let known = precedents(&mut session, forgotten, &sales).await?;
        let known_ids: HashSet<_> = known.confirmed.iter().chain(&known.rejected).map(|order| order.id).collect();
        let forgotten = Vec::from_iter(forgotten.iter().filter(|order| !known_ids.contains(&order.id)).cloned());
        if forgotten.is_empty() && !has_lost_terms {
            return session.rollback().await.map(|()| None);
        }
        let mut decided = decide_again(&forgotten, &mut sales, &known, self.clock.now());
        offers::backdate(&mut session, &sales, &mut decided).await?;
        insert_confirmed(&mut session, &decided).await?.map_err(|clash| Error::unavailable("MySQL", clash))?;
        insert_rejected(&mut session, &decided).await?;
        event_rows::store_restored(&mut session, &decided).await?;

        let sale = sales.remove(&voucher);
        if let Some((old, new)) = old.zip(sale.as_ref()) {
            history::keep(&mut session, AUTHOR.change_of_sale(&old, new, noticed_at)).await?;
            sale_rows::save(&mut session, new).await?;
        }
        let earliest = forgotten.iter().map(|order| order.id.time()).fold(noticed_at, Time::min);
        let lost = decided.iter().filter(|order| order.rejection.is_some()).count() as i64;
        let setback = Setback {
            voucher: Some(voucher),
            noticed_at,
            missing_from: last_safe_time(&mut session, earliest).await?,
            restored: decided.len() as i64 - lost,
            lost,
        };
        keep(&mut session, &setback).await?;
        session.commit().await.map(|()| Some((setback, sale)))
    }

    /// Records a setback if MySQL's newest uptime stamp is older than `copy`, a stamp that it once had. Returns `None`
    /// if the stamp is not older, as when another process has recorded the setback first.
    pub async fn note_lost_stamps(&self, copy: Time) -> Result<Option<Setback>> {
        let mut session = self.mysql.begin().await?;
        let query = uptime::table.select(uptime::newest_stamp).for_update();
        let newest: Option<NaiveDateTime> = session.run(|db| query.load(db)).await?.pop().flatten();
        let Some(missing_from) = newest.map(|stamp| stamp.and_utc()).filter(|newest| *newest < copy) else {
            return session.rollback().await.map(|()| None);
        };
        let setback = Setback { voucher: None, noticed_at: self.clock.now(), missing_from, restored: 0, lost: 0 };
        keep(&mut session, &setback).await?;
        let catch_up = diesel::update(uptime::table.find(1)).set(uptime::newest_stamp.eq(copy.naive_utc()));
        session.run(|db| catch_up.execute(db)).await?;
        session.commit().await.map(|()| Some(setback))
    }
}

/// The time up to which MySQL has surely lost nothing. `earliest` is the earliest time from which something is known to
/// be missing.
///
/// Stamps come more often than `LONGEST_BREAK`. So a loss that began more than that before `earliest` has either cost
/// stamps too or ended in an outage, and both are looked for here.
async fn last_safe_time(session: &mut Session, earliest: Time) -> Result<Time> {
    let guess = (earliest - LONGEST_BREAK).naive_utc();
    let query = uptime::table.select((uptime::stamped_at, uptime::serving_since, uptime::outage_from));
    let (stamped_at, serving_since, outage_from): (Option<NaiveDateTime>, Option<NaiveDateTime>, _) =
        session.run(|db| query.load(db)).await?.pop().unwrap_or((None, None, None));
    let outage_from = Option::filter(outage_from, |_| serving_since >= Some(guess - RECENT));
    let by_stamps = setbacks::table.filter(setbacks::voucher_id.eq(0).and(setbacks::noticed_at.ge(guess)));
    let by_stamps: Vec<NaiveDateTime> = session.run(|db| by_stamps.select(setbacks::missing_from).load(db)).await?;
    Ok(by_stamps.into_iter().chain(stamped_at).chain(outage_from).fold(guess, NaiveDateTime::min).and_utc())
}

/// Stores a setback. A large sale is restored in several transactions, whose counts add up in one row.
async fn keep(session: &mut Session, setback: &Setback) -> Result<()> {
    let Setback { voucher, restored, lost, .. } = setback;
    let (voucher, noticed_at, from) =
        (voucher.unwrap_or_default(), time(setback.noticed_at), time(setback.missing_from));
    let insert = format!(
        "INSERT INTO setbacks (voucher_id, noticed_at, missing_from, restored, lost)
         VALUES ({voucher}, {noticed_at}, {from}, {restored}, {lost}) ON DUPLICATE KEY UPDATE
         missing_from = LEAST(missing_from, {from}), restored = restored + {restored}, lost = lost + {lost}"
    );
    session.run(|db| db.batch_execute(&insert)).await
}

/// Reads every recorded setback, newest first.
pub async fn read_all(db: &mut AsyncMysqlConnection) -> QueryResult<Vec<Setback>> {
    let rows: Vec<(i64, NaiveDateTime, NaiveDateTime, i64, i64)> =
        setbacks::table.order(setbacks::noticed_at.desc()).load(db).await?;
    let read = |(voucher, noticed_at, missing_from, restored, lost): (_, NaiveDateTime, NaiveDateTime, _, _)| Setback {
        voucher: (voucher > 0).then_some(VoucherId(voucher)),
        noticed_at: noticed_at.and_utc(),
        missing_from: missing_from.and_utc(),
        restored,
        lost,
    };
    Ok(rows.into_iter().map(read).collect())
}
