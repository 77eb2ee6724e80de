//! The `shops` table.

use std::sync::Arc;

use super::{
    Catalogue, blocks,
    keys::{self, Creation},
    outdated,
};
use crate::{
    domain::{
        catalogue::{
            place::Location,
            shop::{Shop, ShopDetails, ShopPatch},
            subject::Subject,
            text::fold,
        },
        error::{UserError, UserErrorCode},
        ids::{ShopId, ShopTypeId},
        money::Money,
        reason::Reason,
    },
    mysql::prelude::*,
};

#[derive(Queryable, Insertable, AsChangeset)]
#[diesel(table_name = shops, treat_none_as_default_value = false, treat_none_as_null = true)]
pub struct ShopRow {
    id: i64,
    name: String,
    type_id: Option<i64>,
    address: String,
    area: Option<String>,
    longitude: Option<f64>,
    latitude: Option<f64>,
    images: String,
    open_hours: Option<String>,
    average_price: Option<String>,
    average_currency: Option<String>,
    rating: Option<f64>,
    search_name: Vec<u8>,
    blocked: bool,
}

impl TryFrom<ShopRow> for Shop {
    type Error = Error;

    fn try_from(row: ShopRow) -> Result<Self> {
        let details = ShopDetails {
            name: row.name,
            address: row.address,
            shop_type: row.type_id.map(ShopTypeId),
            area: row.area,
            location: row.longitude.zip(row.latitude).map(|(longitude, latitude)| Location { longitude, latitude }),
            images: serde_json::from_str(&row.images).map_err(Error::internal)?,
            open_hours: row.open_hours,
            average_price: row
                .average_price
                .zip(row.average_currency)
                .map(|(amount, code)| Money::stored(&amount, code))
                .transpose()?,
            rating: row.rating,
        };
        Ok(Self { id: ShopId(row.id), details, blocked: row.blocked })
    }
}

impl From<Shop> for ShopRow {
    fn from(Shop { id, details, blocked }: Shop) -> Self {
        let (average_price, average_currency) =
            details.average_price.map(|it| (it.amount.to_string(), it.currency)).unzip();
        let (longitude, latitude) = details.location.map(|it| (it.longitude, it.latitude)).unzip();
        Self {
            id: id.0,
            search_name: fold(&details.name).into(),
            name: details.name,
            type_id: details.shop_type.map(|id| id.0),
            address: details.address,
            area: details.area,
            longitude,
            latitude,
            images: serde_json::Value::from(details.images).to_string(),
            open_hours: details.open_hours,
            average_price,
            average_currency,
            rating: details.rating,
            blocked,
        }
    }
}

pub async fn find_all(mysql: Mysql, ids: Vec<ShopId>) -> Result<Vec<Option<Arc<Shop>>>> {
    let query = shops::table.filter(shops::id.eq_any(ids.iter().map(|id| id.0).collect::<Vec<_>>()));
    let rows = mysql.read().await?.run(|db| query.load::<ShopRow>(db)).await?;
    let found: Vec<Shop> = rows.into_iter().map(Shop::try_from).collect::<Result<_>>()?;
    Ok(in_order(&ids, found.into_iter().map(|shop| (shop.id, Arc::new(shop)))))
}

pub async fn lock(session: &mut Session, id: ShopId, field: &str) -> Result<Shop> {
    let row = session.run(|db| shops::table.find(id.0).for_update().load::<ShopRow>(db)).await?.pop();
    row.ok_or_else(|| UserError::missing(Reason::NoSuchShop, field))?.try_into()
}

async fn require_type(session: &mut Session, details: &ShopDetails) -> Result<()> {
    if let Some(id) = details.shop_type {
        super::shop_types::lock(session, id, "input.typeId").await?;
    }
    Ok(())
}

impl Catalogue {
    pub async fn create_shop(&self, details: ShopDetails, key: Option<&str>) -> Result<Shop> {
        let mut session = self.mysql.begin().await?;
        let shop = match keys::begin(&mut session, "shops", None, key, details.essence()).await? {
            Creation::New(id) => Shop { id: ShopId(id), details, blocked: false },
            Creation::Repeat(id) => {
                let first = lock(&mut session, ShopId(id), "input.idempotencyKey").await?;
                return session.rollback().await.map(|()| first);
            }
        };
        require_type(&mut session, &shop.details).await?;
        session.run(|db| diesel::insert_into(shops::table).values(ShopRow::from(shop.clone())).execute(db)).await?;
        outdated::commit(session, &[Subject::Shop(shop.id)]).await.map(|()| shop)
    }

    pub async fn update_shop(&self, id: ShopId, patch: &ShopPatch, by: &str, is_admin: bool) -> Result<Shop> {
        let mut session = self.mysql.begin().await?;
        let shop = patch.apply(&lock(&mut session, id, "id").await?, is_admin)?;
        require_type(&mut session, &shop.details).await?;
        session.run(|db| diesel::update(shops::table.find(id.0)).set(ShopRow::from(shop.clone())).execute(db)).await?;
        if let Some(blocked) = patch.blocked {
            blocks::note(&mut session, id, blocked.then_some(by)).await?;
        }
        outdated::commit(session, &[Subject::Shop(id)]).await.map(|()| shop)
    }

    pub async fn delete_shop(&self, id: ShopId) -> Result<()> {
        let mut session = self.mysql.begin().await?;
        lock(&mut session, id, "id").await?;
        let own = vouchers::table.filter(vouchers::shop_id.eq(id.0)).select(vouchers::id).limit(1);
        if let Some(voucher) = session.run(|db| own.load::<i64>(db)).await?.pop() {
            let refusal = UserErrorCode::WrongState.at("id", Reason::ShopHasVouchers, "The shop still has vouchers.");
            return Err(refusal.about(voucher).into());
        }
        super::branches::forget_shop(&mut session, id).await?;
        blocks::note(&mut session, id, None).await?;
        keys::forget(&mut session, "shops", id.0).await?;
        session.run(|db| diesel::delete(shops::table.find(id.0)).execute(db)).await?;
        outdated::commit(session, &[Subject::Shop(id)]).await
    }
}
