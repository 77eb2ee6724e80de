//! Pages of shops, by type, name and distance.

use std::sync::Arc;

use diesel::{
    dsl::sql,
    sql_types::{BigInt, Bool, Double},
};

use super::{Catalogue, name_holds, shops::ShopRow};
use crate::{
    domain::{
        catalogue::{
            place::{Circle, EARTH_RADIUS_METERS, Location},
            shop::{Shop, ShopFilter},
        },
        page::{Page, PageRequest, Position},
    },
    mysql::prelude::*,
};

type Rank = Box<dyn BoxableExpression<shops::table, diesel::mysql::Mysql, SqlType = BigInt>>;

/// By the haversine formula, in whole millimeters so that a cursor can name it exactly.
fn distance(from: Location) -> Rank {
    let diameter_mm = EARTH_RADIUS_METERS * 2000.0;
    Box::new(
        sql::<BigInt>(&format!("CAST(ROUND({diameter_mm} * ASIN(LEAST(1, SQRT(POW(SIN(RADIANS(latitude - "))
            .bind::<Double, _>(from.latitude)
            .sql(") / 2), 2) + COS(RADIANS(latitude)) * ")
            .bind::<Double, _>(from.latitude.to_radians().cos())
            .sql(" * POW(SIN(RADIANS(longitude - ")
            .bind::<Double, _>(from.longitude)
            .sql(") / 2), 2))))) AS SIGNED)"),
    )
}

impl Catalogue {
    pub async fn shops(&self, filter: &ShopFilter, page: PageRequest) -> Result<Page<Arc<Shop>>> {
        let rank = || {
            filter
                .near
                .map_or_else(|| Box::new(sql::<BigInt>("CAST(0 AS SIGNED)")) as Rank, |near| distance(near.centre))
        };
        let mut query = shops::table.select((shops::all_columns, rank())).limit(page.limit()).into_boxed();
        if let Some(shop_type) = filter.shop_type {
            query = query.filter(shops::type_id.eq(shop_type.0));
        }
        if let Some(name) = &filter.name {
            query = query.filter(sql::<Bool>(&name_holds(name)));
        }
        let after = page.after.unwrap_or(Position::by_id(0));
        query = match filter.near {
            None => query.filter(shops::id.gt(after.id)).order(shops::id),
            Some(near @ Circle { radius_meters, .. }) => {
                let bounds = near.bounds();
                let [here, across] =
                    bounds.longitudes.map(|range| shops::longitude.between(*range.start(), *range.end()));
                query
                    .filter(
                        shops::latitude
                            .between(*bounds.latitudes.start(), *bounds.latitudes.end())
                            .and(here.or(across)),
                    )
                    .filter(rank().le((radius_meters * 1000.0) as i64))
                    .filter(rank().gt(after.rank).or(rank().eq(after.rank).and(shops::id.gt(after.id))))
                    .order((rank(), shops::id))
            }
        };
        let rows: Vec<(ShopRow, i64)> =
            self.mysql.reserved_for(Purpose::Search).read().await?.run(|db| query.load(db)).await?;
        let items = rows
            .into_iter()
            .map(|(row, rank)| Shop::try_from(row).map(|shop| (Position { rank, id: shop.id.0 }, Arc::new(shop))));
        Ok(page.fill(items.collect::<Result<_>>()?))
    }
}
