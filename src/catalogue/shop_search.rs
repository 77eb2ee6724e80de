//! Pages of shops, by type, name and distance.

use std::sync::Arc;

use diesel::{
    dsl::sql,
    sql_types::{BigInt, Bool},
};

use super::{
    Catalogue,
    conditions::{all_of, distance, is_within, name_holds},
    shops::ShopRow,
};
use crate::{
    domain::{
        catalogue::shop::{Shop, ShopFilter},
        page::{Page, PageRequest, Position},
        rights::Shops,
    },
    mysql::{literals::list, prelude::*},
};

fn conditions(ShopFilter { shop_type, name, near, blocked_of }: &ShopFilter) -> String {
    all_of([
        match blocked_of {
            Shops::All => None,
            Shops::Only(shops) => Some(format!("NOT blocked OR id IN ({})", list(shops))),
        },
        shop_type.map(|id| format!("type_id = {id}")),
        name.as_ref().map(|name| name_holds("shops", name)),
        near.map(is_within),
    ])
}

impl Catalogue {
    pub async fn shops(&self, filter: &ShopFilter, page: PageRequest) -> Result<Page<Arc<Shop>>> {
        let rank = filter.near.map_or("CAST(0 AS SIGNED)".into(), |near| distance(near.centre));
        let (rank, after) = (|| sql::<BigInt>(&rank), page.after.unwrap_or(Position::by_id(0)));
        let query = shops::table.select((shops::all_columns, rank())).filter(sql::<Bool>(&conditions(filter)));
        let query = query.limit(page.limit()).into_boxed();
        let query = match filter.near {
            None => query.filter(shops::id.gt(after.id)).order(shops::id),
            Some(_) => query
                .filter(rank().gt(after.rank).or(rank().eq(after.rank).and(shops::id.gt(after.id))))
                .order((rank(), shops::id)),
        };
        let rows: Vec<(ShopRow, i64)> =
            self.mysql.reserved_for(Purpose::Search).read().await?.run(|db| query.load(db)).await?;
        let items = rows
            .into_iter()
            .map(|(row, rank)| Shop::try_from(row).map(|shop| (Position { rank, id: shop.id.0 }, Arc::new(shop))));
        Ok(page.fill(items.collect::<Result<_>>()?))
    }

    pub async fn has_blocked_shops(&self) -> Result<bool> {
        let query = diesel::select(diesel::dsl::exists(shops::table.filter(shops::blocked.eq(true))));
        self.mysql.reserved_for(Purpose::Search).read().await?.run(|db| query.get_result(db)).await
    }

    pub async fn count_shops(&self, filter: &ShopFilter) -> Result<i64> {
        self.count("shops", &conditions(filter)).await
    }
}
