//! The name of every key and channel.
//!
//! All that one script touches carries its partition's hash tag, as Redis Cluster requires.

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
    /// Never exists.
    pub fn probe(&self, partition: Partition) -> String {
        self.tagged(partition, "probe")
    }

    pub fn new(prefix: &str, database: u8) -> Self {
        Self { prefix: prefix.into(), database }
    }

    /// A pattern for all of them.
    pub fn all(&self) -> String {
        self.pattern("*")
    }

    /// The prefix is escaped, since it may hold a wildcard.
    fn pattern(&self, rest: &str) -> String {
        String::from_iter(self.prefix.chars().flat_map(|letter| ['\\', letter])) + ":" + rest
    }

    fn tagged(&self, partition: Partition, name: impl std::fmt::Display) -> String {
        format!("{}:{{p{}}}:{name}", self.prefix, partition.index())
    }

    pub fn sale(&self, voucher: VoucherId) -> String {
        self.tagged(voucher.partition(), format_args!("sale:{voucher}"))
    }

    pub fn unsettled(&self, partition: Partition) -> String {
        self.tagged(partition, "unsettled")
    }

    pub fn exhausted(&self, partition: Partition) -> String {
        self.tagged(partition, "exhausted")
    }

    pub fn fences(&self, partition: Partition) -> String {
        self.tagged(partition, "fences")
    }

    pub fn erasure_mark(&self, partition: Partition) -> String {
        self.tagged(partition, "erased")
    }

    pub fn id_counter(&self, partition: Partition) -> String {
        self.tagged(partition, "ids")
    }

    /// Each backend has its own, so that a change of `queue` never meets a key of another type.
    pub fn queue(&self, backend: &str, partition: Partition) -> String {
        self.tagged(partition, format_args!("queue:{backend}"))
    }

    pub fn stream_position(&self, partition: Partition) -> String {
        self.tagged(partition, "queue:stream:position")
    }

    pub fn stream_held(&self, partition: Partition) -> String {
        self.tagged(partition, "queue:stream:held")
    }

    pub fn list_processing(&self, partition: Partition, worker: &str) -> String {
        self.tagged(partition, format_args!("queue:list:processing:{worker}"))
    }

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

    pub fn eviction_mark(&self, partition: Partition) -> String {
        self.tagged(partition, "evicted")
    }

    pub fn held_pauses(&self, partition: Partition) -> String {
        self.tagged(partition, "pauses")
    }

    pub fn shops_of_sales(&self, partition: Partition) -> String {
        self.tagged(partition, "shops")
    }

    pub fn leases(&self, partition: Partition) -> String {
        self.tagged(partition, "leases")
    }

    /// The mark of the reconciler's present round, and where its last one stopped.
    pub fn rounds(&self) -> [String; 2] {
        ["round", "round:cursor"].map(|name| self.tagged(VoucherId(0).partition(), name))
    }

    /// A copy of MySQL's newest uptime stamp.
    pub fn stamp(&self) -> String {
        self.tagged(VoucherId(0).partition(), "stamp")
    }

    /// When each process was last heard from, and what it said.
    pub fn processes(&self) -> [String; 2] {
        ["processes:heard", "processes:said"].map(|name| self.tagged(VoucherId(0).partition(), name))
    }

    pub fn voucher_of_sale(&self, key: &str) -> Option<VoucherId> {
        Some(VoucherId::parse(key.rsplit(':').next()?)).filter(|voucher| self.sale(*voucher) == key)
    }
}
