//! Finds sales, and retires them.

pub mod history;
pub mod offers;
pub mod sale_rows;
mod stops;
pub mod voucher_rows;

use std::ops::Range;

use diesel::{dsl::sql, sql_types::Bool};

use self::sale_rows::SaleRow;
use super::{Ledger, ROWS_PER_READ};
use crate::{
    domain::{clock::Time, ids::VoucherId, sale::Sale},
    mysql::prelude::*,
};

/// Each costs Redis two commands.
const IDLE_SALES_PER_ROUND: u64 = 1000;
/// Counted from a sale's last order or change. Longer than the sweeper and a failover take.
const BUSY_FOR_SECONDS: u32 = 15;

impl Ledger {
    pub async fn sale(&self, voucher: VoucherId) -> Result<Option<Sale>> {
        self.sales.ask(voucher).await
    }

    /// Waits for a change that is under way.
    pub async fn sale_at_rest(&self, voucher: VoucherId) -> Result<Option<Sale>> {
        let mut session = self.mysql.begin().await?;
        let sale = sale_rows::lock(&mut session, [voucher]).await?.pop();
        session.commit().await.map(|()| sale)
    }

    /// The sales that are not retired.
    pub async fn live_sales(&self) -> Result<Vec<Sale>> {
        self.live_sales_where("TRUE").await
    }

    /// The sales whose units go to their line.
    pub async fn lined_sales(&self) -> Result<Vec<Sale>> {
        self.live_sales_where("lined = TRUE").await
    }

    /// The live sales that are busy or about to begin, and this round's share of the others.
    pub async fn sales_for_round(&self, round: u64) -> Result<Vec<Sale>> {
        let live = sales::table.filter(sales::retired.eq(false)).count();
        let live: i64 = self.mysql.read().await?.run(|db| live.get_result(db)).await?;
        let (shares, now) = ((live as u64).div_ceil(IDLE_SALES_PER_ROUND).max(1), self.clock.now().naive_utc());
        self.live_sales_where(&format!(
            "(MOD(voucher_id, {shares}) = {} OR touched_at > UTC_TIMESTAMP(6) - INTERVAL {BUSY_FOR_SECONDS} SECOND
              OR begins_at BETWEEN '{now}' AND '{now}' + INTERVAL {BUSY_FOR_SECONDS} SECOND)",
            round % shares
        ))
        .await
    }

    async fn live_sales_where(&self, condition: &str) -> Result<Vec<Sale>> {
        let (mut session, mut all) = (self.mysql.read().await?, Vec::<Sale>::new());
        loop {
            let after = all.last().map_or(0, |sale| sale.voucher.0);
            let query = sales::table
                .filter(sales::retired.eq(false).and(sales::voucher_id.gt(after)).and(sql::<Bool>(condition)));
            let rows: Vec<SaleRow> =
                session.run(|db| query.order(sales::voucher_id).limit(ROWS_PER_READ).load(db)).await?;
            let is_last = rows.len() < ROWS_PER_READ as usize;
            all.extend(sale_rows::read_all(rows)?);
            if is_last {
                return Ok(all);
            }
        }
    }

    pub async fn sales_beginning(&self, during: Range<Time>) -> Result<Vec<VoucherId>> {
        let query = sales::table.filter(sales::begins_at.between(during.start.naive_utc(), during.end.naive_utc()));
        let query = query.order(sales::begins_at).select(sales::voucher_id).limit(ROWS_PER_READ);
        Ok(self.mysql.read().await?.run(|db| query.load(db)).await?.into_iter().map(VoucherId).collect())
    }

    /// Does nothing if the terms have changed meanwhile.
    pub async fn retire(&self, sale: &Sale) -> Result<()> {
        let unchanged = sales::table.find(sale.voucher.0).filter(sales::version.eq(sale.terms.version));
        let update = diesel::update(unchanged).set(sales::retired.eq(true));
        self.mysql.read().await?.run(|db| update.execute(db)).await.map(drop)
    }
}

pub(super) async fn find_all(mysql: Mysql, ids: Vec<VoucherId>) -> Result<Vec<Option<Sale>>> {
    let query = sales::table.filter(sales::voucher_id.eq_any(ids.iter().map(|id| id.0).collect::<Vec<_>>()));
    let rows = mysql.read().await?.run(|db| query.load::<SaleRow>(db)).await?;
    Ok(in_order(&ids, sale_rows::read_all(rows)?.into_iter().map(|sale| (sale.voucher, sale))))
}
