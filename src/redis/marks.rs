//! Marks that show whether a server has come back with older data. The other server keeps the last one that it was given.

use futures_util::future::try_join_all;

use super::{
    Redis,
    keys::Keys,
    script::{args, script},
};
use crate::domain::{
    clock::{Time, from_micros},
    error::Result,
    ids::Partition,
};

impl Redis {
    /// Moves each partition's mark on to `new`. False if one is below `least`, which is then left as it is.
    pub async fn advance_marks(&self, key: fn(&Keys, Partition) -> String, least: i64, new: i64) -> Result<bool> {
        let advanced = Partition::all().map(|partition| async move {
            let keys = [key(self.keys(), partition)];
            self.eval::<bool>(script!(drains, "server/advance_mark.lua"), &keys, args![least, new]).await
        });
        Ok(!try_join_all(advanced).await?.contains(&false))
    }

    /// The newest uptime stamp that MySQL is known to have committed.
    pub async fn stamp(&self) -> Result<Time> {
        let key = self.keys().stamp();
        Ok(from_micros(self.command::<Option<i64>>("GET", &key, args![key]).await?.unwrap_or(0)))
    }

    pub async fn copy_stamp(&self, stamp: Time) -> Result<()> {
        let script = script!(drains, "server/advance_mark.lua");
        self.eval(script, &[self.keys().stamp()], args![0, stamp.timestamp_micros()]).await
    }
}
