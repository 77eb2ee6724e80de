//! The `Ledger` port.

use std::{collections::HashSet, ops::Range};

use async_trait::async_trait;
use sha2::{Digest, Sha256};

use super::{
    Mysql, lookup,
    order_rows::{KeyRow, ORDER_KEY, admitted},
    pool::retrying,
    prelude::*,
    record::record,
    sales::SaleRow,
    sell::sell,
};
use crate::domain::{
    batcher::Batcher,
    checkout::Attempt,
    clock::{Clock, Time},
    ids::{OrderId, VoucherId},
    order::Admitted,
    ports::{Ledger, Unreadable},
    sale::Sale,
    verdict::Verdicts,
};

const PAGE: i64 = 5000;

pub struct MysqlLedger {
    mysql: Mysql,
    clock: Clock,
    sales: Batcher<VoucherId, Option<Sale>>,
}

impl MysqlLedger {
    pub fn new(mysql: Mysql, clock: Clock) -> Self {
        Self { sales: lookup(&mysql, super::sales::find_all), mysql, clock }
    }
}

#[async_trait]
impl Ledger for MysqlLedger {
    async fn record(&self, orders: &[Admitted]) -> Result<Verdicts> {
        retrying(|| record(&self.mysql, &self.clock, orders)).await
    }

    async fn sell(&self, order: &Admitted) -> Result<Attempt> {
        retrying(|| sell(&self.mysql, &self.clock, order)).await
    }

    async fn set_aside(&self, unreadable: &Unreadable) -> Result<()> {
        use unreadable_messages::{created_at, digest, message, reason, table};

        let row = (
            digest.eq(Sha256::digest(&unreadable.message).to_vec()),
            message.eq(&unreadable.message[..unreadable.message.len().min(usize::from(u16::MAX))]),
            reason.eq(unreadable.reason.chars().take(255).collect::<String>()),
            created_at.eq(self.clock.now().naive_utc()),
        );
        // A clash means that it was set aside before.
        self.mysql.read().await?.run_unique(|db| diesel::insert_into(table).values(row).execute(db)).await.map(drop)
    }

    async fn sale(&self, voucher: VoucherId) -> Result<Option<Sale>> {
        self.sales.ask(voucher).await
    }

    async fn sale_at_rest(&self, voucher: VoucherId) -> Result<Option<Sale>> {
        let mut session = self.mysql.begin().await?;
        let sale = super::sales::lock(&mut session, [voucher]).await?.pop();
        session.commit().await.map(|()| sale)
    }

    async fn live_sales(&self) -> Result<Vec<Sale>> {
        let (mut session, mut all) = (self.mysql.read().await?, Vec::<Sale>::new());
        loop {
            let after = all.last().map_or(0, |sale| sale.voucher.0);
            let query = sales::table.filter(sales::retired.eq(false).and(sales::voucher_id.gt(after)));
            let rows: Vec<SaleRow> = session.run(|db| query.order(sales::voucher_id).limit(PAGE).load(db)).await?;
            let is_last = rows.len() < PAGE as usize;
            all.extend(rows.into_iter().map(Sale::from));
            if is_last {
                return Ok(all);
            }
        }
    }

    async fn sales_beginning(&self, during: Range<Time>) -> Result<Vec<VoucherId>> {
        let query = sales::table.filter(sales::begins_at.between(during.start.naive_utc(), during.end.naive_utc()));
        let query = query.order(sales::begins_at).select(sales::voucher_id).limit(PAGE);
        Ok(self.mysql.read().await?.run(|db| query.load(db)).await?.into_iter().map(VoucherId).collect())
    }

    async fn retire(&self, sale: &Sale) -> Result<()> {
        let unchanged = sales::table.find(sale.voucher.0).filter(sales::version.eq(sale.terms.version));
        let update = diesel::update(unchanged).set(sales::retired.eq(true));
        self.mysql.read().await?.run(|db| update.execute(db)).await.map(drop)
    }

    async fn orders_after(&self, sale: VoucherId, after: OrderId) -> Result<Vec<Admitted>> {
        let query = orders::table.filter(orders::voucher_id.eq(sale.0).and(orders::id.gt(after.0)));
        let query = query.order(orders::id).select(ORDER_KEY).limit(PAGE);
        self.mysql.read().await?.run(|db| query.load::<KeyRow>(db)).await?.into_iter().map(admitted).collect()
    }

    async fn strays(&self, mut candidates: Vec<Admitted>) -> Result<Vec<Admitted>> {
        let ids: Vec<_> = candidates.iter().map(|order| order.id.0).collect();
        let query = orders::table.filter(orders::id.eq_any(ids)).select(ORDER_KEY);
        let rows = self.mysql.read().await?.run(|db| query.load::<KeyRow>(db)).await?;
        let held: HashSet<_> = rows.into_iter().map(admitted).collect::<Result<_>>()?;
        candidates.retain(|order| !held.contains(order));
        Ok(candidates)
    }
}
