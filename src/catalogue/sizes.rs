//! How many rows a search may have to read, so that a request can be charged for its work.

use diesel::{dsl::sql, sql_types::BigInt};

use super::Catalogue;
use crate::mysql::prelude::*;

#[derive(Clone, Copy, Default)]
pub struct Sizes {
    pub shops: u64,
    pub vouchers: u64,
}

impl Catalogue {
    /// The numbers of shops and vouchers, as `measure` last found them.
    pub fn sizes(&self) -> Sizes {
        *self.sizes.lock()
    }

    /// Estimates the numbers of shops and vouchers without the scan that a count would take. Ids count up from 1, so
    /// the estimate is the highest id, less the ids that imports have skipped.
    pub async fn measure(&self) -> Result<()> {
        let highest = |table| {
            sql::<BigInt>(&format!(
                "GREATEST((SELECT COALESCE(MAX(id), 0) FROM {table}), (SELECT last_id FROM id_counters WHERE name = '{table}'))
                 - (SELECT last_id FROM id_counters WHERE name = 'gaps:{table}')"
            ))
        };
        let (mysql, query) =
            (self.mysql.reserved_for(Purpose::Background), diesel::select((highest("shops"), highest("vouchers"))));
        let (shops, vouchers): (i64, i64) = mysql.read().await?.run(|db| query.get_result(db)).await?;
        *self.sizes.lock() = Sizes { shops: shops as u64, vouchers: vouchers as u64 };
        Ok(())
    }
}
