//! Reads and writes `order_journal`, which holds each order's amendments and refused payments.

use std::collections::HashMap;

use chrono::NaiveDateTime;
use diesel_async::SimpleAsyncConnection;

use crate::{
    domain::{
        clock::Time,
        erasure::Erasure,
        ids::{BuyerId, OrderId, ShopId},
        money::Money,
        order::{
            Scan,
            journal::Fact,
            transition::{Action, Step},
        },
    },
    ledger::Ledger,
    mysql::{
        literals::{bytes, list, time},
        prelude::*,
    },
};

/// The most refused payments that a search by payment reference reads.
const MOST_FOUND: i64 = 1000;

/// One fact of an order's journal. The four `scan…` columns describe the scan that an undo has taken back.
#[derive(Queryable, Insertable)]
#[diesel(table_name = order_journal, treat_none_as_default_value = false)]
struct FactRow {
    order_id: i64,
    /// The fact's position in its order's journal. With `order_id` it is the primary key.
    place: i32,
    kind: String,
    /// NULL for an old undo whose time was not stored.
    happened_at: Option<NaiveDateTime>,
    done_by: Option<Vec<u8>>,
    amount: Option<String>,
    currency: Option<String>,
    reference: Option<Vec<u8>>,
    reason: Option<Vec<u8>>,
    usable_until: Option<NaiveDateTime>,
    scanned_at: Option<NaiveDateTime>,
    scanned_in: Option<i64>,
    scan_key: Option<Vec<u8>>,
    scanned_by: Option<Vec<u8>>,
}

impl FactRow {
    fn of(order: OrderId, place: usize, fact: &Fact) -> Self {
        let scan = fact.undone.as_ref();
        Self {
            order_id: order.0,
            place: place as i32,
            kind: <&str>::from(fact.kind).into(),
            happened_at: Some(fact.at.naive_utc()),
            done_by: fact.by.as_ref().map(|by| by.as_str().into()),
            amount: fact.amount.as_ref().map(|money| money.amount.to_string()),
            currency: fact.amount.as_ref().map(|money| money.currency.clone()),
            reference: fact.reference.clone().map(Into::into),
            reason: fact.reason.clone().map(Into::into),
            usable_until: fact.until.map(|time| time.naive_utc()),
            scanned_at: scan.map(|scan| scan.at.naive_utc()),
            scanned_in: scan.map(|scan| scan.shop.0),
            scan_key: scan.map(|scan| scan.key.clone().into()),
            scanned_by: scan.and_then(|scan| Some(scan.by.as_ref()?.as_str().into())),
        }
    }

    fn read(self) -> Result<Fact> {
        let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
        let unknown = |_| Error::internal(format_args!("order {} has an unknown kind of fact", self.order_id));
        let money = self.amount.zip(self.currency).map(|(amount, currency)| Money::stored(&amount, currency));
        Ok(Fact {
            kind: self.kind.parse().map_err(unknown)?,
            at: self.happened_at.or(self.scanned_at).unwrap_or_default().and_utc(),
            is_undated: self.happened_at.is_none(),
            by: self.done_by.and_then(|by| BuyerId::stored(&by)),
            amount: money.transpose()?,
            reference: self.reference.map(text),
            reason: self.reason.map(text),
            until: self.usable_until.map(|time| time.and_utc()),
            undone: self.scanned_at.zip(self.scanned_in).map(|(at, shop)| Scan {
                at: at.and_utc(),
                shop: ShopId(shop),
                key: text(self.scan_key.unwrap_or_default()),
                by: self.scanned_by.and_then(|by| BuyerId::stored(&by)),
            }),
        })
    }
}

/// The journals of the orders that have been read so far.
#[derive(Default)]
pub struct Journals(HashMap<OrderId, Vec<Fact>>);

impl Journals {
    /// Reads the journals of these orders, skipping any that are loaded already.
    pub async fn load(&mut self, session: &mut Session, orders: &[OrderId]) -> Result<()> {
        let new = Vec::from_iter(orders.iter().filter(|id| !self.0.contains_key(*id)).map(|id| id.0));
        if new.is_empty() {
            return Ok(());
        }
        self.0.extend(new.iter().map(|id| (OrderId(*id), Vec::new())));
        let query = order_journal::table.filter(order_journal::order_id.eq_any(new));
        let query = query.order((order_journal::order_id, order_journal::place));
        for row in session.run(|db| query.load::<FactRow>(db)).await? {
            self.0.entry(OrderId(row.order_id)).or_default().push(row.read()?);
        }
        Ok(())
    }

    /// The order's facts, oldest first. The list is empty for an order that has not been loaded.
    pub fn of(&self, order: OrderId) -> &[Fact] {
        self.0.get(&order).map_or(&[], |journal| journal)
    }

    /// Appends a fact to an order's journal, which must have been loaded. If the order is not locked, another
    /// transaction can take the same `place`. The insert then fails, and the caller must try again.
    pub async fn add(&mut self, session: &mut Session, order: OrderId, fact: &Fact) -> Result<()> {
        let row = FactRow::of(order, self.of(order).len() + 1, fact);
        session.run(|db| diesel::insert_into(order_journal::table).values(row).execute(db)).await?;
        self.0.entry(order).or_default().push(fact.clone());
        Ok(())
    }

    /// If the action is a payment that was refused, notes that in the journal of each of its orders. It skips a repeat,
    /// and a journal that already has the most refused payments allowed.
    pub async fn add_refusal(
        &mut self,
        session: &mut Session,
        action: &Action,
        steps: &[Step],
        now: Time,
    ) -> Result<()> {
        let Some(fact) = Fact::of_refusal(action, steps, now) else { return Ok(()) };
        let orders = Vec::from_iter(steps.iter().map(|step| step.order.id));
        self.load(session, &orders).await?;
        for order in orders {
            if fact.is_news_to(self.of(order)) {
                self.add(session, order, &fact).await?;
            }
        }
        Ok(())
    }
}

impl Ledger {
    pub async fn journals(&self, orders: &[OrderId]) -> Result<Journals> {
        let mut journals = Journals::default();
        journals.load(&mut self.mysql.read().await?, orders).await.map(|()| journals)
    }

    /// Notes the refusal of a payment that never reaches `apply`, since one of its orders was rejected. It is
    /// idempotent.
    pub async fn keep_refusal(&self, action: &Action, steps: &[Step]) -> Result<()> {
        retrying(|| async {
            let mut session = self.mysql.read().await?;
            Journals::default().add_refusal(&mut session, action, steps, self.clock.now()).await
        })
        .await
    }
}

/// The orders for which a payment was refused under this reference.
pub async fn refused_under(session: &mut Session, reference: &str) -> Result<Vec<i64>> {
    let is_such = order_journal::reference.eq(reference.as_bytes()).and(order_journal::kind.eq("PAYMENT_REFUSED"));
    let query = order_journal::table.filter(is_such).select(order_journal::order_id).limit(MOST_FOUND);
    session.run(|db| query.load(db)).await
}

/// Replaces an erased buyer's id with the alias in the journal: as the author of a fact or a scan, and where staff have
/// written it into a reason on the buyer's own orders. It is idempotent.
pub async fn erase(session: &mut Session, erasure: &Erasure) -> Result<()> {
    use order_journal::{order_id, place, reason, table};

    let [old, new] = [&erasure.buyer, &erasure.alias].map(|it| bytes(it.as_str()));
    for (who, when) in [("done_by", "happened_at"), ("scanned_by", "scanned_at")] {
        let update =
            format!("UPDATE order_journal SET {who} = {new} WHERE {who} = {old} AND {when} <= {}", time(erasure.at));
        session.run(|db| db.batch_execute(&update)).await?;
    }
    let query = table.filter(order_id.eq_any(Vec::from_iter(erasure.orders.keys().map(|id| id.0))));
    let rows: Vec<(i64, i32, Option<Vec<u8>>)> =
        session.run(|db| query.select((order_id, place, reason)).load(db)).await?;
    for (order, number, text) in rows {
        let redacted = text.as_ref().map(|text| erasure.redact(text));
        if redacted != text {
            session.run(|db| diesel::update(table.find((order, number))).set(reason.eq(redacted)).execute(db)).await?;
        }
    }
    Ok(())
}

pub async fn delete(session: &mut Session, orders: &[i64]) -> Result<()> {
    let delete = format!("DELETE FROM order_journal WHERE order_id IN ({})", list(orders));
    session.run(|db| db.batch_execute(&delete)).await
}

/// A subquery for the ids of the orders that have had a MONEY_RETURNED refund since `start`.
///
/// Scans are found by a key on `updated_at`, since a used order was normally last changed by its scan. Such a refund
/// moves `updated_at`, so the scans of these orders must be found through the journal instead.
pub fn refunded_since(start: Time) -> String {
    format!("SELECT order_id FROM order_journal WHERE kind = 'MONEY_RETURNED' AND happened_at >= {}", time(start))
}

/// An SQL condition on a row of `order_journal`: the fact is a refund of either kind.
pub const IS_REFUND: &str = "kind IN ('MONEY_RETURNED', 'REFUNDED')";
/// An SQL condition on a row of `order_journal`: the fact is an undone scan with a known time. Reports count only
/// those.
pub const IS_DATED_UNDO: &str = "kind = 'REDEMPTION_UNDONE' AND happened_at IS NOT NULL";
