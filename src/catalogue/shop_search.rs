//! Pages of shops, by type, name and distance.

use std::sync::Arc;

use diesel::{
    dsl::sql,
    sql_types::{BigInt, Binary, Bool, Double},
};

use super::{
    Catalogue,
    shops::{ShopRow, fold_case},
};
use crate::{
    domain::{
        page::{Page, PageRequest, Position},
        place::{Circle, EARTH_RADIUS_METERS, Location},
        shop::{Shop, ShopFilter},
        text::fold,
    },
    mysql::prelude::*,
};

const MOST_FOLDED_AT_ONCE: i64 = 500;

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
    /// Makes some of the shops that the first release has written searchable. Tells whether there were any.
    pub async fn fold_stale_names(&self) -> Result<bool> {
        let stale = shops::table.filter(sql::<Bool>("search_is_stale = 1")).select((shops::id, shops::name));
        let stale: Vec<(i64, String)> =
            self.mysql.read().await?.run(|db| stale.order(shops::id).limit(MOST_FOLDED_AT_ONCE).load(db)).await?;
        if stale.is_empty() {
            return Ok(false);
        }
        // A shop that is renamed meanwhile is stale again, so nothing needs a lock.
        let mut session = self.mysql.begin().await?;
        for (id, name) in stale {
            let folded = (shops::search_name.eq(fold(&name).into_bytes()), shops::search_source.eq(name.into_bytes()));
            session.run(|db| diesel::update(shops::table.find(id)).set(folded).execute(db)).await?;
        }
        session.commit().await.map(|()| true)
    }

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
            // Not by a collation, since MySQL's and MariaDB's differ, and tell no emoji apart.
            let stale = sql::<Bool>("IF(search_is_stale, LOCATE(").bind::<Binary, _>(fold_case(name));
            let current = stale.sql(", folded_name), LOCATE(").bind::<Binary, _>(fold(name).into_bytes());
            query = query.filter(current.sql(", search_name)) > 0"));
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
