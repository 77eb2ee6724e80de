//! The `shop_types` table.

use super::{
    Catalogue,
    keys::{self, Creation},
    outdated,
};
use crate::{
    domain::{
        catalogue::{
            shop::{MOST_SHOP_TYPES, ShopType, ShopTypeDetails, ShopTypePatch},
            subject::Subject,
        },
        error::{UserError, UserErrorCode},
        ids::ShopTypeId,
        reason::Reason,
    },
    mysql::prelude::*,
};

#[derive(Queryable, Insertable, AsChangeset)]
#[diesel(table_name = shop_types, treat_none_as_null = true)]
pub struct Row {
    id: i64,
    name: String,
    icon: Option<String>,
    position: i32,
}

impl From<Row> for ShopType {
    fn from(Row { id, name, icon, position }: Row) -> Self {
        Self { id: ShopTypeId(id), details: ShopTypeDetails { name, icon, position } }
    }
}

impl From<&ShopType> for Row {
    fn from(shop_type: &ShopType) -> Self {
        let ShopTypeDetails { name, icon, position } = shop_type.details.clone();
        Self { id: shop_type.id.0, name, icon, position }
    }
}

pub async fn find_all(session: &mut Session) -> Result<Vec<ShopType>> {
    let query = shop_types::table.order((shop_types::position, shop_types::id));
    Ok(session.run(|db| query.load::<Row>(db)).await?.into_iter().map(Into::into).collect())
}

pub async fn lock(session: &mut Session, id: ShopTypeId, field: &str) -> Result<ShopType> {
    let row = session.run(|db| shop_types::table.find(id.0).for_update().load::<Row>(db)).await?.pop();
    Ok(row.ok_or_else(|| UserError::missing(Reason::NoSuchShopType, field))?.into())
}

impl Catalogue {
    pub async fn create_shop_type(&self, details: ShopTypeDetails, key: Option<&str>) -> Result<ShopType> {
        let mut session = self.mysql.begin().await?;
        let new = match keys::begin(&mut session, "shop_types", None, key, details.essence()).await? {
            Creation::New(id) => ShopType { id: ShopTypeId(id), details },
            Creation::Repeat(id) => {
                let first = lock(&mut session, ShopTypeId(id), "input.idempotencyKey").await?;
                return session.rollback().await.map(|()| first);
            }
        };
        if session.run(|db| shop_types::table.count().get_result::<i64>(db)).await? >= MOST_SHOP_TYPES {
            let too_many = format!("There can be at most {MOST_SHOP_TYPES} shop types.");
            return Err(UserErrorCode::WrongState.at("input", Reason::TooManyShopTypes, too_many).into());
        }
        session.run(|db| diesel::insert_into(shop_types::table).values(Row::from(&new)).execute(db)).await?;
        outdated::commit(session, &[Subject::ShopTypes]).await.map(|()| new)
    }

    pub async fn update_shop_type(&self, id: ShopTypeId, patch: &ShopTypePatch) -> Result<ShopType> {
        let mut session = self.mysql.begin().await?;
        let new = ShopType { id, details: patch.apply(lock(&mut session, id, "id").await?.details)? };
        session.run(|db| diesel::update(shop_types::table.find(id.0)).set(Row::from(&new)).execute(db)).await?;
        outdated::commit(session, &[Subject::ShopTypes]).await.map(|()| new)
    }

    pub async fn delete_shop_type(&self, id: ShopTypeId) -> Result<()> {
        let mut session = self.mysql.begin().await?;
        lock(&mut session, id, "id").await?;
        let in_use = diesel::select(diesel::dsl::exists(shops::table.filter(shops::type_id.eq(id.0))));
        if session.run(|db| in_use.get_result(db)).await? {
            return Err(UserErrorCode::WrongState
                .at("id", Reason::ShopTypeInUse, "Shops still have this type.")
                .into());
        }
        keys::forget(&mut session, "shop_types", id.0).await?;
        session.run(|db| diesel::delete(shop_types::table.find(id.0)).execute(db)).await?;
        outdated::commit(session, &[Subject::ShopTypes]).await
    }
}
