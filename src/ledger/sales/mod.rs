//! Sales in the ledger. This file looks them up, and retires those that are long over.

pub mod history;
pub mod offers;
mod rounds;
pub mod sale_rows;
mod stops;
pub mod voucher_rows;
pub mod wave_rows;

use std::ops::Range;

use self::sale_rows::SaleRow;
use super::{Ledger, ROWS_PER_READ};
use crate::{
    domain::{clock::Time, ids::VoucherId, sale::Sale},
    mysql::prelude::*,
};

impl Ledger {
    pub async fn sale(&self, voucher: VoucherId) -> Result<Option<Sale>> {
        self.sales.ask(voucher).await
    }

    /// Reads the sale under the lock on its row, and so waits for any change that is under way.
    pub async fn sale_at_rest(&self, voucher: VoucherId) -> Result<Option<Sale>> {
        let mut session = self.mysql.begin().await?;
        let sale = sale_rows::lock(&mut session, [voucher]).await?.pop();
        session.commit().await.map(|()| sale)
    }

    pub async fn sales_beginning(&self, during: Range<Time>) -> Result<Vec<VoucherId>> {
        let query = sales::table.filter(sales::begins_at.between(during.start.naive_utc(), during.end.naive_utc()));
        let query = query.order(sales::begins_at).select(sales::voucher_id).limit(ROWS_PER_READ);
        Ok(self.mysql.read().await?.run(|db| query.load(db)).await?.into_iter().map(VoucherId).collect())
    }

    /// Marks the sale as retired, so that it is not kept in the gate. It does nothing if the terms have changed
    /// meanwhile.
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
