//! Marks that show whether Redis has come back with older data. MySQL keeps the last one that Redis was given.

use futures_util::future::try_join_all;

use super::{
    Redis,
    keys::Keys,
    script::{args, script},
};
use crate::domain::{error::Result, ids::Partition};

impl Redis {
    /// Moves each partition's mark on to `new`. False if one is below `least`, which is then left as it is.
    pub async fn advance_marks(&self, key: fn(&Keys, Partition) -> String, least: i64, new: i64) -> Result<bool> {
        let advanced = Partition::all().map(|partition| async move {
            let keys = [key(self.keys(), partition)];
            self.eval::<bool>(script!(drains, "server/advance_mark.lua"), &keys, args![least, new]).await
        });
        Ok(!try_join_all(advanced).await?.contains(&false))
    }
}
