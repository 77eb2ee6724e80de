//! The name of every key and channel.
//!
//! All the keys that one script touches carry the same partition's hash tag, such as `{p7}`, as Redis Cluster requires.

use crate::domain::{
    catalogue::subject::Subject,
    ids::{Partition, VoucherId},
};

#[derive(Clone)]
pub struct Keys {
    prefix: String,
    /// Channels are shared by all of a server's numbered databases, so their names carry the number.
    database: u8,
}

impl Keys {
    /// A key that never exists. Health checks delete it to learn whether Redis takes writes.
    pub fn probe(&self, partition: Partition) -> String {
        self.tagged(partition, "probe")
    }

    pub fn new(prefix: &str, database: u8) -> Self {
        Self { prefix: prefix.into(), database }
    }

    /// A SCAN pattern for every key under the prefix.
    pub fn all(&self) -> String {
        self.pattern("*")
    }

    /// A SCAN pattern under the prefix. The prefix is escaped, since it may hold a wildcard.
    fn pattern(&self, rest: &str) -> String {
        String::from_iter(self.prefix.chars().flat_map(|letter| ['\\', letter])) + ":" + rest
    }

    fn tagged(&self, partition: Partition, name: impl std::fmt::Display) -> String {
        format!("{}:{{p{}}}:{name}", self.prefix, partition.index())
    }

    /// The hash with a sale's terms and orders. lua/lib/sale.lua describes its fields.
    pub fn sale(&self, voucher: VoucherId) -> String {
        self.tagged(voucher.partition(), format_args!("sale:{voucher}"))
    }

    /// The sorted set of the orders that are admitted and not yet settled.
    pub fn unsettled(&self, partition: Partition) -> String {
        self.tagged(partition, "unsettled")
    }

    /// The sorted set of the sales whose last unit went to an order that may still be unsettled.
    pub fn exhausted(&self, partition: Partition) -> String {
        self.tagged(partition, "exhausted")
    }

    /// The sorted set of the buyers who are being erased, and so get no further order.
    pub fn fences(&self, partition: Partition) -> String {
        self.tagged(partition, "fences")
    }

    /// The mark (see marks.rs) that shows whether Redis has gone back to before an erasure.
    pub fn erasure_mark(&self, partition: Partition) -> String {
        self.tagged(partition, "erased")
    }

    pub fn id_counter(&self, partition: Partition) -> String {
        self.tagged(partition, "ids")
    }

    /// A queue's key. Each backend has its own, so that a change of `queue` never meets a key of another type.
    pub fn queue(&self, backend: &str, partition: Partition) -> String {
        self.tagged(partition, format_args!("queue:{backend}"))
    }

    /// The id of the last message that the `stream` queue has acknowledged.
    pub fn stream_position(&self, partition: Partition) -> String {
        self.tagged(partition, "queue:stream:position")
    }

    /// How many messages the `stream` queue's reader has taken and not acknowledged.
    pub fn stream_held(&self, partition: Partition) -> String {
        self.tagged(partition, "queue:stream:held")
    }

    pub fn list_processing(&self, partition: Partition, worker: &str) -> String {
        self.tagged(partition, format_args!("queue:list:processing:{worker}"))
    }

    /// The sorted set of the `list` queue's workers that hold messages, scored by when they took them.
    pub fn list_busy_workers(&self, partition: Partition) -> String {
        self.tagged(partition, "queue:list:busy")
    }

    pub fn queue_channel(&self, partition: Partition) -> String {
        self.tagged(partition, format_args!("queue:pubsub:{}", self.database))
    }

    pub fn orders_channel(&self) -> String {
        format!("{}:orders:{}", self.prefix, self.database)
    }

    pub fn lock(&self, name: &str) -> String {
        format!("{}:lock:{name}", self.prefix)
    }

    pub fn cache(&self, subject: Subject) -> String {
        let (kind, id) = subject.to_parts();
        format!("{}:cache:{kind}:{id}", self.prefix)
    }

    /// A pattern for the cache's items.
    pub fn all_cached(&self) -> String {
        self.pattern("cache:*")
    }

    /// The mark (see marks.rs) that shows whether Redis has gone back to before an eviction from the cache.
    pub fn eviction_mark(&self, partition: Partition) -> String {
        self.tagged(partition, "evicted")
    }

    /// The hash of the pauses that MySQL does not have yet, by voucher id.
    pub fn held_pauses(&self, partition: Partition) -> String {
        self.tagged(partition, "pauses")
    }

    /// The hash from voucher id to shop id, which tells who may pause a sale while MySQL is away.
    pub fn shops_of_sales(&self, partition: Partition) -> String {
        self.tagged(partition, "shops")
    }

    /// The hash from voucher id to the time when the sale's last lease ends, in microseconds.
    pub fn leases(&self, partition: Partition) -> String {
        self.tagged(partition, "leases")
    }

    /// Two keys of the reconciler: one exists while a worker has the present round, and one says where the last round
    /// stopped.
    pub fn rounds(&self) -> [String; 2] {
        ["round", "round:cursor"].map(|name| self.tagged(VoucherId(0).partition(), name))
    }

    /// A copy of MySQL's newest uptime stamp.
    pub fn stamp(&self) -> String {
        self.tagged(VoucherId(0).partition(), "stamp")
    }

    /// Two keys: when each process last reported, and its report.
    pub fn processes(&self) -> [String; 2] {
        ["processes:heard", "processes:said"].map(|name| self.tagged(VoucherId(0).partition(), name))
    }

    /// The inverse of `sale`. `None` for any other key.
    pub fn voucher_of_sale(&self, key: &str) -> Option<VoucherId> {
        Some(VoucherId::parse(key.rsplit(':').next()?)).filter(|voucher| self.sale(*voucher) == key)
    }
}
