//! The `vouchers` table.

use std::sync::Arc;

use async_trait::async_trait;
use diesel::sql_types::{BigInt, Bool};

use super::{Mysql, catalogue::next_id, in_order, outdated, prelude::*, sales::SaleRow, shops::money};
use crate::domain::{
    batcher::group_by,
    clock::Time,
    error::RefusalKind,
    ids::{ShopId, VoucherId},
    page::{Page, PageRequest, Position},
    ports::{Subject, VoucherEdit},
    sale::Sale,
    voucher::{NewVoucher, Shelf, Voucher, VoucherDetails, VoucherFilter},
};

#[derive(Queryable, Insertable)]
#[diesel(table_name = vouchers, treat_none_as_default_value = false)]
struct VoucherRow {
    id: i64,
    shop_id: i64,
    title: String,
    subtitle: Option<String>,
    rules: Option<String>,
    price: String,
    value: String,
    currency: String,
    listed: bool,
    idempotency_key: Option<Vec<u8>>,
    input_digest: Vec<u8>,
}

type Joined = (VoucherRow, Option<SaleRow>);

fn read(row: VoucherRow, sale: Option<impl Into<Sale>>) -> Result<Voucher> {
    let details = VoucherDetails {
        shop: ShopId(row.shop_id),
        title: row.title,
        subtitle: row.subtitle,
        rules: row.rules,
        price: money(&row.price, row.currency.clone())?,
        value: money(&row.value, row.currency)?,
        listed: row.listed,
    };
    Ok(Voucher { id: VoucherId(row.id), details, sale: sale.map(Into::into) })
}

fn read_all(rows: Vec<Joined>) -> Result<Vec<Arc<Voucher>>> {
    rows.into_iter().map(|(row, sale)| read(row, sale).map(Arc::new)).collect()
}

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

pub async fn list(
    session: &mut Session,
    filter: &VoucherFilter,
    page: PageRequest,
    now: Time,
) -> Result<Page<Arc<Voucher>>> {
    let before = page.after.map_or(i64::MAX, |after| after.id);
    let query = vouchers::table.left_join(sales::table).filter(vouchers::id.lt(before));
    let mut query = query.order(vouchers::id.desc()).limit(page.limit()).into_boxed();
    if !filter.with_unlisted {
        query = query.filter(vouchers::listed);
    }
    if let Some(shop) = filter.shop {
        query = query.filter(vouchers::shop_id.eq(shop.0));
    }
    if let Some(has_sale) = filter.has_sale {
        query = query.filter(sales::voucher_id.nullable().is_not_null().eq(has_sale));
    }
    if let Some(current) = filter.current {
        query = query.filter(sales::ends_at.gt(now.naive_utc()).eq(current));
    }
    let found = read_all(session.run(|db| query.load(db)).await?)?;
    Ok(page.fill(found.into_iter().map(|voucher| (Position::by_id(voucher.id.0), voucher)).collect()))
}

pub async fn create(mut session: Session, new: NewVoucher, now: Time) -> Result<Voucher> {
    // The counter's lock also makes concurrent repeats of one key take turns.
    let id = VoucherId(next_id(&mut session, "vouchers").await?);
    let (idempotency_key, input_digest) = (new.idempotency_key.clone().map(String::into_bytes), new.digest());
    if let Some(key) = &idempotency_key {
        let query = vouchers::table.left_join(sales::table).filter(vouchers::idempotency_key.eq(key));
        if let Some((first, sale)) = session.run(|db| query.load::<Joined>(db)).await?.pop() {
            session.rollback().await?;
            let conflict = RefusalKind::Conflict.at("input.idempotencyKey", "This key was used with other input.");
            return if first.input_digest == input_digest { read(first, sale) } else { Err(conflict.into()) };
        }
    }
    super::shops::lock(&mut session, new.details.shop, "input.shopId").await?;

    let voucher = new.into_voucher(id, now);
    let VoucherDetails { shop, title, subtitle, rules, price, value, listed } = voucher.details.clone();
    let (price, value, currency) = (price.amount.to_string(), value.amount.to_string(), value.currency);
    let row = VoucherRow {
        id: id.0,
        shop_id: shop.0,
        title,
        subtitle,
        rules,
        price,
        value,
        currency,
        listed,
        idempotency_key,
        input_digest,
    };
    session.run(|db| diesel::insert_into(vouchers::table).values(row).execute(db)).await?;
    if let Some(sale) = &voucher.sale {
        session.run(|db| diesel::insert_into(sales::table).values(SaleRow::from(sale)).execute(db)).await?;
    }
    outdated::commit(session, &Subject::of_voucher(&voucher)).await.map(|()| voucher)
}

pub async fn edit(mut session: Session, id: VoucherId) -> Result<Option<(Voucher, Box<dyn VoucherEdit>)>> {
    let Some(row) = session.run(|db| vouchers::table.find(id.0).for_update().load::<VoucherRow>(db)).await?.pop()
    else {
        return session.rollback().await.map(|()| None);
    };
    let sale = super::sales::lock(&mut session, [id]).await?.pop();
    Ok(Some((read(row, sale)?, Box::new(session))))
}

#[async_trait]
impl VoucherEdit for Session {
    async fn save(mut self: Box<Self>, voucher: &Voucher) -> Result<()> {
        use vouchers::{listed, rules, subtitle, table, title};

        let new = &voucher.details;
        let changes = (title.eq(&new.title), subtitle.eq(&new.subtitle), rules.eq(&new.rules), listed.eq(new.listed));
        self.run(|db| diesel::update(table.find(voucher.id.0)).set(changes).execute(db)).await?;
        if let Some(sale) = &voucher.sale {
            super::sales::save(&mut self, sale).await?;
        }
        outdated::commit(*self, &Subject::of_voucher(voucher)).await
    }

    async fn delete(mut self: Box<Self>, voucher: &Voucher) -> Result<()> {
        self.run(|db| diesel::delete(sales::table.find(voucher.id.0)).execute(db)).await?;
        self.run(|db| diesel::delete(vouchers::table.find(voucher.id.0)).execute(db)).await?;
        outdated::commit(*self, &Subject::of_voucher(voucher)).await
    }
}
