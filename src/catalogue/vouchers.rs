//! The `vouchers` table.

use std::sync::Arc;

use diesel::sql_types::{BigInt, Bool};

use super::{Catalogue, next_id, outdated, shops::money};
use crate::{
    domain::{
        batcher::group_by,
        error::UserErrorCode,
        ids::{ShopId, VoucherId},
        page::{Page, PageRequest, Position},
        sale::Sale,
        subject::Subject,
        voucher::{NewVoucher, Shelf, Voucher, VoucherDetails, VoucherFilter},
    },
    ledger::{
        line_rows,
        sale_rows::{self, SaleRow},
    },
    mysql::prelude::*,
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

fn read_joined((row, sale): Joined) -> Result<Voucher> {
    read(row, sale.map(Sale::try_from).transpose()?)
}

fn read(row: VoucherRow, sale: Option<Sale>) -> Result<Voucher> {
    let details = VoucherDetails {
        shop: ShopId(row.shop_id),
        title: row.title,
        subtitle: row.subtitle,
        rules: row.rules,
        price: money(&row.price, row.currency.clone())?,
        value: money(&row.value, row.currency)?,
        listed: row.listed,
    };
    Ok(Voucher { id: VoucherId(row.id), details, sale })
}

fn read_all(rows: Vec<Joined>) -> Result<Vec<Arc<Voucher>>> {
    rows.into_iter().map(|row| read_joined(row).map(Arc::new)).collect()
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

impl Catalogue {
    pub async fn vouchers(&self, filter: &VoucherFilter, page: PageRequest) -> Result<Page<Arc<Voucher>>> {
        let mut session = self.mysql.reserved_for(Purpose::Search).read().await?;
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
            query = query.filter(sales::ends_at.gt(self.clock.now().naive_utc()).eq(current));
        }
        let found = read_all(session.run(|db| query.load(db)).await?)?;
        Ok(page.fill(found.into_iter().map(|voucher| (Position::by_id(voucher.id.0), voucher)).collect()))
    }

    pub async fn create_voucher(&self, new: NewVoucher) -> Result<Voucher> {
        let mut session = self.mysql.begin().await?;
        // The counter's lock also makes concurrent repeats of one key take turns.
        let id = VoucherId(next_id(&mut session, "vouchers").await?);
        let (idempotency_key, input_digest) = (new.idempotency_key.clone().map(String::into_bytes), new.digest());
        if let Some(key) = &idempotency_key {
            let query = vouchers::table.left_join(sales::table).filter(vouchers::idempotency_key.eq(key));
            if let Some((first, sale)) = session.run(|db| query.load::<Joined>(db)).await?.pop() {
                session.rollback().await?;
                let conflict =
                    UserErrorCode::Conflict.at("input.idempotencyKey", "This key was used with other input.");
                return if first.input_digest == input_digest {
                    read_joined((first, sale))
                } else {
                    Err(conflict.into())
                };
            }
        }
        super::shops::lock(&mut session, new.details.shop, "input.shopId").await?;

        let voucher = new.to_voucher(id, self.clock.now())?;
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
            sale_rows::insert(&mut session, sale, new.sale.and_then(|sale| sale.draw).map(|draw| draw.seed)).await?;
        }
        outdated::commit(session, &Subject::of_voucher(&voucher)).await.map(|()| voucher)
    }

    /// Locks the voucher and its sale until the edit is saved or dropped.
    pub async fn edit_voucher(&self, id: VoucherId, may_stop: bool) -> Result<Option<(Voucher, VoucherEdit)>> {
        let mut session =
            self.mysql.reserved_for(if may_stop { Purpose::Stop } else { Purpose::Write }).begin().await?;
        let Some(row) = session.run(|db| vouchers::table.find(id.0).for_update().load::<VoucherRow>(db)).await?.pop()
        else {
            return session.rollback().await.map(|()| None);
        };
        let sale = line_rows::lock(&mut session, id, &self.clock).await?.map(|locked| locked.sale);
        Ok(Some((read(row, sale)?, VoucherEdit(session))))
    }
}

pub struct VoucherEdit(Session);

impl VoucherEdit {
    pub async fn save(mut self, voucher: &Voucher) -> Result<()> {
        use vouchers::{listed, rules, subtitle, table, title};

        let new = &voucher.details;
        let changes = (title.eq(&new.title), subtitle.eq(&new.subtitle), rules.eq(&new.rules), listed.eq(new.listed));
        self.0.run(|db| diesel::update(table.find(voucher.id.0)).set(changes).execute(db)).await?;
        if let Some(sale) = &voucher.sale {
            sale_rows::save(&mut self.0, sale).await?;
        }
        outdated::commit(self.0, &Subject::of_voucher(voucher)).await
    }

    pub async fn delete(mut self, voucher: &Voucher) -> Result<()> {
        sale_rows::delete(&mut self.0, voucher.id).await?;
        self.0.run(|db| diesel::delete(vouchers::table.find(voucher.id.0)).execute(db)).await?;
        outdated::commit(self.0, &Subject::of_voucher(voucher)).await
    }
}
