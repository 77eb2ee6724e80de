//! The SQL that searches for shops and for vouchers share: names, distances and counts.

use diesel::sql_types::BigInt;

use super::Catalogue;
use crate::{
    domain::{
        catalogue::{
            place::{Circle, EARTH_RADIUS_METERS, Location},
            text::fold,
        },
        page::MOST_COUNTED,
    },
    mysql::{literals::bytes, prelude::*},
};

/// The condition that a name contains the typed text. Both are folded by `fold` and compared as bytes, since the
/// collations of MySQL and MariaDB differ, and do not tell emoji apart.
pub fn name_holds(table: &str, typed: &str) -> String {
    format!("LOCATE({}, {table}.search_name) > 0", bytes(fold(typed)))
}

/// The SQL for a shop's distance from a place, by the haversine formula. It is in whole millimeters, so that a cursor
/// can name it exactly.
pub fn distance(Location { longitude, latitude }: Location) -> String {
    let (diameter, scale) = (EARTH_RADIUS_METERS * 2000.0, latitude.to_radians().cos());
    format!(
        "CAST(ROUND({diameter:e} * ASIN(LEAST(1, SQRT(POW(SIN(RADIANS(latitude - {latitude:e}) / 2), 2) \
         + COS(RADIANS(latitude)) * {scale:e} * POW(SIN(RADIANS(longitude - {longitude:e}) / 2), 2))))) AS SIGNED)"
    )
}

pub fn is_within(circle: Circle) -> String {
    let between = |column, range: std::ops::RangeInclusive<f64>| {
        format!("{column} BETWEEN {:e} AND {:e}", range.start(), range.end())
    };
    let bounds = circle.bounds();
    let [here, across] = bounds.longitudes.map(|range| between("longitude", range));
    let (latitudes, radius) = (between("latitude", bounds.latitudes), (circle.radius_meters * 1000.0) as i64);
    format!("{latitudes} AND ({here} OR {across}) AND {} <= {radius}", distance(circle.centre))
}

pub fn all_of(conditions: impl IntoIterator<Item = Option<String>>) -> String {
    conditions.into_iter().flatten().fold("TRUE".into(), |all, next| format!("{all} AND ({next})"))
}

impl Catalogue {
    /// Counts the matching rows, and stops at `MOST_COUNTED`.
    pub(super) async fn count(&self, tables: &str, conditions: &str) -> Result<i64> {
        #[derive(QueryableByName)]
        struct Row {
            #[diesel(sql_type = BigInt)]
            total: i64,
        }

        let query = diesel::sql_query(format!(
            "SELECT COUNT(*) AS total FROM (SELECT 1 FROM {tables} WHERE {conditions} LIMIT {MOST_COUNTED}) AS counted"
        ));
        let mut session = self.mysql.reserved_for(Purpose::Search).read().await?;
        Ok(session.run(|db| query.get_result::<Row>(db)).await?.total)
    }
}
