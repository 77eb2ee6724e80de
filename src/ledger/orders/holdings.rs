//! Finds the vouchers whose orders belong in the reports and order lists of some shops.

use crate::{
    domain::ids::{ShopId, VoucherId},
    mysql::prelude::*,
};

pub struct Holdings {
    /// The shops' own vouchers that have any orders, rejected ones included.
    pub own: Vec<VoucherId>,
    /// Other shops' vouchers that these shops take as branches, or once took.
    pub taken: Vec<VoucherId>,
}

impl Holdings {
    pub async fn of(session: &mut Session, shops: &[ShopId]) -> Result<Self> {
        let shops = Vec::from_iter(shops.iter().map(|shop| shop.0));
        let own = sales::table.filter(sales::shop_id.eq_any(&shops).and((sales::recorded + sales::rejected).gt(0)));
        let own = session.run(|db| own.select(sales::voucher_id).load(db)).await?;
        let taken = voucher_shops::table.inner_join(sales::table.on(sales::voucher_id.eq(voucher_shops::voucher_id)));
        let taken = taken.filter(voucher_shops::shop_id.eq_any(&shops).and(sales::shop_id.ne_all(&shops)));
        let taken = session.run(|db| taken.select(sales::voucher_id).distinct().load(db)).await?;
        let [own, taken] = [own, taken].map(|ids: Vec<i64>| ids.into_iter().map(VoucherId).collect());
        Ok(Self { own, taken })
    }
}
