//! The writer's transaction: it locks the sales, decides a batch of admitted orders, inserts them, and updates the
//! sales' counts. The rules for confirming or rejecting an order are in `domain::order::verdict`.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use diesel::dsl::Eq;
use sha2::{Digest, Sha256};

use super::{
    order_rows::{KeyRow, ORDER_KEY, RejectedRow, admitted, insert_confirmed, insert_rejected, read_all},
    stages,
};
use crate::{
    domain::{
        batcher::group_by,
        error::within,
        ids::VoucherId,
        order::{
            Admitted, Order, Status,
            verdict::{Precedents, Verdicts, decide},
        },
        queue::Unreadable,
        sale::Sale,
    },
    ledger::{
        Ledger,
        events::event_rows,
        sales::{offers, sale_rows},
    },
    mysql::prelude::*,
};

/// How long the writer waits for a COMMIT. Winners are waiting too, so if the connection has gone silent, the batch is
/// soon tried again on another.
const COMMIT_TIMEOUT: Duration = Duration::from_secs(2);

pub type Sales = BTreeMap<VoucherId, Sale>;

impl Ledger {
    /// Decides and commits orders that the gate has admitted. It is idempotent.
    pub async fn record(&self, batch: &[Admitted]) -> Result<Verdicts> {
        retrying(|| async {
            let mut session = self.mysql.begin().await?;
            let locked = sale_rows::lock(&mut session, sales_of(batch)).await?;
            self.record_under(session, locked, batch).await
        })
        .await
    }

    /// Like `record`, but it does not wait for a sale whose row is locked. It leaves out the orders of such sales, and
    /// returns those sales with the verdicts.
    pub async fn record_unless_held(&self, mut batch: Vec<Admitted>) -> Result<(Verdicts, BTreeSet<VoucherId>)> {
        let (mut session, mut passed_over) = (self.mysql.begin().await?, sales_of(&batch));
        let locked = sale_rows::lock_free(&mut session, passed_over.iter().copied()).await?;
        locked.iter().for_each(|sale| _ = passed_over.remove(&sale.voucher));
        batch.retain(|order| !passed_over.contains(&order.voucher));
        Ok((self.record_under(session, locked, &batch).await?, passed_over))
    }

    async fn record_under(&self, mut session: Session, locked: Vec<Sale>, batch: &[Admitted]) -> Result<Verdicts> {
        let locked: Sales = locked.into_iter().map(|sale| (sale.voucher, sale)).collect();

        // Almost every batch holds only new orders, so it is first decided without reading earlier ones. If that guess
        // is wrong, the insert violates a unique key, and the batch is decided again with its precedents.
        let mut sales = locked.clone();
        let mut verdicts = decide(batch, &mut sales, &Precedents::default(), self.clock.now());
        offers::backdate(&mut session, &locked, &mut verdicts.new).await?;
        let never_rejected = verdicts.rejected.is_empty() && locked.values().all(|sale| sale.rejected == 0);
        if !(never_rejected && insert_confirmed(&mut session, &verdicts.new).await?.is_ok()) {
            let known = precedents(&mut session, batch, &locked).await?;
            sales = locked.clone();
            verdicts = decide(batch, &mut sales, &known, self.clock.now());
            offers::backdate(&mut session, &locked, &mut verdicts.new).await?;
            insert_confirmed(&mut session, &verdicts.new).await?.map_err(|clash| Error::unavailable("MySQL", clash))?;
            insert_rejected(&mut session, &verdicts.new).await?;
        }
        event_rows::store_new(&mut session, &verdicts.new).await?;

        let counted = sales.values().filter(|sale| locked.get(&sale.voucher) != Some(sale));
        sale_rows::save_counts(&mut session, &Vec::from_iter(counted)).await?;
        within(COMMIT_TIMEOUT, "MySQL", session.commit()).await.map(|()| verdicts)
    }

    /// Stores a queue message that could not be read as orders, so that an operator can look at it.
    pub async fn set_aside(&self, unreadable: &Unreadable) -> Result<()> {
        use unreadable_messages::{created_at, digest, table};

        let row = (
            digest.eq(Sha256::digest(&unreadable.message).to_vec()),
            columns_of(unreadable),
            created_at.eq(self.clock.now().naive_utc()),
        );
        // A duplicate key means that the same message was set aside before.
        self.mysql.read().await?.run_unique(|db| diesel::insert_into(table).values(row).execute(db)).await.map(drop)
    }
}

fn sales_of(batch: &[Admitted]) -> BTreeSet<VoucherId> {
    batch.iter().map(|order| order.voucher).collect()
}

/// The message and the reason as values for `unreadable_messages`, each cut to the length of its column.
pub fn columns_of(
    Unreadable { message, reason }: &Unreadable,
) -> (Eq<unreadable_messages::message, &[u8]>, Eq<unreadable_messages::reason, String>) {
    (
        unreadable_messages::message.eq(&message[..message.len().min(usize::from(u16::MAX))]),
        unreadable_messages::reason.eq(String::from_iter(reason.chars().take(255))),
    )
}

/// Reads what the ledger already holds under the order ids and the buyers of a batch.
pub async fn precedents(session: &mut Session, batch: &[Admitted], sales: &Sales) -> Result<Precedents> {
    use rejected_orders as rejected;
    let ids: Vec<_> = batch.iter().map(|order| order.id.0).collect();
    let by_id: Vec<KeyRow> =
        session.run(|db| orders::table.filter(orders::id.eq_any(&ids)).select(ORDER_KEY).load(db)).await?;
    let mut known =
        Precedents { confirmed: by_id.into_iter().map(admitted).collect::<Result<_>>()?, ..Precedents::default() };
    for (voucher, orders) in group_by(batch, |order| order.voucher) {
        if let Some(sale) = sales.get(&voucher).filter(|sale| !sale.terms.waves.is_empty()) {
            let earliest = orders.iter().map(|order| order.id.time()).min().unwrap_or_default();
            known.by_stage.insert(voucher, session.run(|db| stages::count_after(db, sale, earliest)).await?);
        }
        let buyers: Vec<_> = orders.iter().map(|order| order.buyer.as_str().as_bytes()).collect();
        let query = orders::table.filter(orders::voucher_id.eq(voucher.0).and(orders::buyer_id.eq_any(buyers)));
        for (key, status) in
            session.run(|db| query.select((ORDER_KEY, orders::status)).load::<(KeyRow, String)>(db)).await?
        {
            let order = admitted(key)?;
            if status.parse().is_ok_and(Status::has_released_its_unit) {
                *known.released.entry((voucher, order.buyer.clone())).or_default() += 1;
            }
            known.confirmed.push(order);
        }
    }
    let query = rejected::table.filter(rejected::id.eq_any(&ids));
    known.rejected =
        read_all(session.run(|db| query.load::<RejectedRow>(db)).await?)?.iter().map(Order::admitted).collect();
    Ok(known)
}
