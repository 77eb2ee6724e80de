//! Finds and creates vouchers.

use std::sync::Arc;

use diesel::{
    dsl::sql,
    sql_types::{BigInt, Bool},
};

use super::{
    Catalogue,
    keys::{self, Creation},
    name_holds, outdated,
};
use crate::{
    domain::{
        batcher::group_by,
        catalogue::{
            subject::Subject,
            voucher::{NewVoucher, Shelf, Voucher, VoucherFilter},
        },
        error::UserError,
        ids::{ShopId, VoucherId},
        page::{Page, PageRequest, Position},
        reason::Reason,
        rights::Shops,
        sale::input::NewSale,
    },
    ledger::sales::{
        sale_rows,
        voucher_rows::{VoucherRow, read_all},
    },
    mysql::prelude::*,
};

pub async fn find_all(mysql: Mysql, ids: Vec<VoucherId>) -> Result<Vec<Option<Arc<Voucher>>>> {
    let query = vouchers::table
        .left_join(sales::table)
        .filter(vouchers::id.eq_any(ids.iter().map(|id| id.0).collect::<Vec<_>>()));
    let found = read_all(mysql.read().await?.run(|db| query.load(db)).await?)?;
    Ok(in_order(&ids, found.into_iter().map(|voucher| (voucher.id, voucher))))
}

pub async fn find_shelves(mysql: Mysql, shops: Vec<ShopId>) -> Result<Vec<Option<Arc<Shelf>>>> {
    #[derive(QueryableByName)]
    struct Row {
        #[diesel(sql_type = BigInt)]
        shop_id: i64,
        #[diesel(sql_type = BigInt)]
        id: i64,
        #[diesel(sql_type = Bool)]
        listed: bool,
    }

    let query = diesel::sql_query(format!(
        "SELECT shop_id, id, listed FROM (
           SELECT shop_id, id, listed, ROW_NUMBER() OVER (PARTITION BY shop_id ORDER BY id DESC) AS place
           FROM `vouchers` WHERE shop_id IN ({})
         ) AS shelves WHERE place <= {} ORDER BY id DESC",
        vec!["?"; shops.len()].join(", "),
        Shelf::SIZE,
    ));
    let query = shops.iter().fold(query.into_boxed(), |query, shop| query.bind::<BigInt, _>(shop.0));
    let rows: Vec<Row> = mysql.read().await?.run(|db| query.load(db)).await?;
    let shelf = |rows: Vec<Row>| Arc::new(Shelf(rows.iter().map(|row| (VoucherId(row.id), row.listed)).collect()));
    let shelves = group_by(rows, |row| ShopId(row.shop_id)).into_iter().map(|(shop, rows)| (shop, shelf(rows)));
    Ok(in_order(&shops, shelves).into_iter().map(|shelf| Some(shelf.unwrap_or_default())).collect())
}

impl Catalogue {
    pub async fn vouchers(&self, filter: &VoucherFilter, page: PageRequest) -> Result<Page<Arc<Voucher>>> {
        let mut session = self.mysql.reserved_for(Purpose::Search).read().await?;
        let before = page.after.map_or(i64::MAX, |after| after.id);
        let query = vouchers::table.left_join(sales::table).filter(vouchers::id.lt(before));
        let mut query = query.order(vouchers::id.desc()).limit(page.limit()).into_boxed();
        if let Shops::Only(shops) = &filter.unlisted_of {
            query = query
                .filter(vouchers::listed.or(vouchers::shop_id.eq_any(Vec::from_iter(shops.iter().map(|shop| shop.0)))));
        }
        if let Some(listed) = filter.listed {
            query = query.filter(vouchers::listed.eq(listed));
        }
        if let Some(title) = &filter.title {
            query = query.filter(sql::<Bool>(&name_holds(title)));
        }
        if let Some(shop) = filter.shop {
            query = query.filter(vouchers::shop_id.eq(shop.0));
        }
        if let Some(has_sale) = filter.has_sale {
            query = query.filter(sales::voucher_id.nullable().is_not_null().eq(has_sale));
        }
        if let Some(current) = filter.current {
            let runs_on = sales::ends_at.gt(self.clock.now().naive_utc()).and(sales::called_off_at.is_null());
            query = query.filter(sales::voucher_id.nullable().is_not_null().and(runs_on.eq(current)));
        }
        let found = read_all(session.run(|db| query.load(db)).await?)?;
        Ok(page.fill(found.into_iter().map(|voucher| (Position::by_id(voucher.id.0), voucher)).collect()))
    }

    pub async fn create_voucher(&self, new: NewVoucher) -> Result<Voucher> {
        let mut session = self.mysql.begin().await?;
        let (shop, key) = (Some(new.details.shop), new.idempotency_key.as_deref());
        let id = match keys::begin(&mut session, "vouchers", shop, key, new.essence()).await? {
            Creation::New(id) => VoucherId(id),
            Creation::Repeat(id) => {
                let query = vouchers::table.left_join(sales::table).filter(vouchers::id.eq(id));
                let first = read_all(session.run(|db| query.load(db)).await?)?.pop();
                session.rollback().await?;
                let first = first.ok_or_else(|| UserError::missing(Reason::NoSuchVoucher, "input.idempotencyKey"))?;
                return Ok(Arc::unwrap_or_clone(first));
            }
        };
        super::shops::lock(&mut session, new.details.shop, "input.shopId").await?;

        let voucher = new.to_voucher(id, self.clock.now())?;
        let row = VoucherRow::from(&voucher);
        session.run(|db| diesel::insert_into(vouchers::table).values(row).execute(db)).await?;
        if let Some(sale) = &voucher.sale {
            sale_rows::insert(&mut session, sale, new.sale.as_ref().and_then(NewSale::seed)).await?;
        }
        outdated::commit(session, &Subject::of_voucher(&voucher)).await.map(|()| voucher)
    }
}
