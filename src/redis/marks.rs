//! Marks, which show whether Redis or MySQL has come back with older data.
//!
//! A mark is a time that only rises. It is written to one server, and then the other keeps a copy. A server whose mark
//! is lower than the copy has lost writes.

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
    /// Raises each partition's mark to `new`. A mark below `least` is left as it is, and makes the result false.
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
