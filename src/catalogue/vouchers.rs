//! Finds and creates vouchers.

use std::sync::Arc;

use diesel::sql_types::{BigInt, Nullable};

use super::{
    Catalogue, branches,
    keys::{self, Creation},
    outdated,
};
use crate::{
    domain::{
        batcher::group_by,
        catalogue::{
            history::{Author, ChangeKind},
            subject::Subject,
            voucher::{NewVoucher, ShopVouchers, Voucher, shop_is_blocked},
        },
        error::UserError,
        ids::{ShopId, VoucherId},
        reason::Reason,
        sale::input::NewSale,
    },
    ledger::sales::{
        history, sale_rows,
        voucher_rows::{VoucherRow, read_all},
        wave_rows,
    },
    mysql::{literals::list, prelude::*},
};

pub async fn find_all(mysql: Mysql, ids: Vec<VoucherId>) -> Result<Vec<Option<Arc<Voucher>>>> {
    read_by_id(&mut mysql.read().await?, &ids).await
}

pub async fn read_by_id(session: &mut Session, ids: &[VoucherId]) -> Result<Vec<Option<Arc<Voucher>>>> {
    let query =
        vouchers::table.left_join(sales::table).filter(vouchers::id.eq_any(Vec::from_iter(ids.iter().map(|id| id.0))));
    let found = read_all(session.run(|db| query.load(db)).await?)?;
    Ok(in_order(ids, found.into_iter().map(|voucher| (voucher.id, voucher))))
}

pub async fn find_ids_by_shop(mysql: Mysql, shops: Vec<ShopId>) -> Result<Vec<Option<Arc<ShopVouchers>>>> {
    #[derive(QueryableByName)]
    struct Row {
        #[diesel(sql_type = BigInt)]
        shop_id: i64,
        #[diesel(sql_type = BigInt)]
        id: i64,
        /// The shop that owns the voucher, if the voucher is unlisted.
        #[diesel(sql_type = Nullable<BigInt>)]
        draft_of: Option<i64>,
    }

    let query = diesel::sql_query(format!(
        "SELECT shop_id, id, draft_of FROM (
             SELECT taken.*, ROW_NUMBER() OVER (PARTITION BY shop_id ORDER BY id DESC) AS place FROM (
                 SELECT shop_id, id, IF(listed, NULL, shop_id) AS draft_of FROM `vouchers` WHERE shop_id IN ({shops})
                 UNION ALL
                 SELECT branch.shop_id, id, IF(listed, NULL, vouchers.shop_id)
                 FROM voucher_shops AS branch STRAIGHT_JOIN vouchers ON id = voucher_id
                 WHERE branch.shop_id IN ({shops}) AND is_current AND branch.shop_id <> vouchers.shop_id
             ) AS taken
         ) AS ranked WHERE place <= {} ORDER BY id DESC",
        ShopVouchers::SIZE,
        shops = list(&shops),
    ));
    let rows: Vec<Row> = mysql.read().await?.run(|db| query.load(db)).await?;
    let list_of = |rows: Vec<Row>| {
        Arc::new(ShopVouchers(rows.iter().map(|it| (VoucherId(it.id), it.draft_of.map(ShopId))).collect()))
    };
    let lists = group_by(rows, |row| ShopId(row.shop_id)).into_iter().map(|(shop, rows)| (shop, list_of(rows)));
    Ok(in_order(&shops, lists).into_iter().map(|ids| Some(ids.unwrap_or_default())).collect())
}

impl Catalogue {
    pub async fn create_voucher(&self, new: NewVoucher, by: &str) -> Result<Voucher> {
        let mut session = self.mysql.begin().await?;
        let (shop, key) = (Some(new.details.shop), new.idempotency_key.as_deref());
        let id = match keys::begin(&mut session, "vouchers", shop, key, new.essence()).await? {
            Creation::New(id) => VoucherId(id),
            Creation::Repeat(id) => {
                let first = read_by_id(&mut session, &[VoucherId(id)]).await?.pop().flatten();
                session.rollback().await?;
                let first = first.ok_or_else(|| UserError::missing(Reason::NoSuchVoucher, "input.idempotencyKey"))?;
                return Ok(Arc::unwrap_or_clone(first));
            }
        };
        if super::shops::lock(&mut session, new.details.shop, "input.shopId").await?.blocked && new.details.listed {
            return Err(shop_is_blocked().into());
        }

        let now = self.clock.now();
        let voucher = new.to_voucher(id, now)?;
        history::keep(&mut session, Author { by, action: ChangeKind::CreateVoucher }.change_of(None, &voucher, now))
            .await?;
        branches::save(&mut session, &[], &voucher).await?;
        let row = VoucherRow::from(&voucher);
        session.run(|db| diesel::insert_into(vouchers::table).values(row).execute(db)).await?;
        if let Some(sale) = &voucher.sale {
            sale_rows::insert(&mut session, sale, new.sale.as_ref().and_then(NewSale::seed)).await?;
            wave_rows::save(&mut session, None, sale).await?;
        }
        outdated::commit(session, &Subject::of_voucher(&voucher)).await.map(|()| voucher)
    }
}
