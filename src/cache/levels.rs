//! Reads one kind of value from the first level that has it: the process, then Redis, then MySQL.

use std::{sync::Arc, time::Duration};

use chrono::TimeDelta;
use futures_util::{FutureExt, future::BoxFuture};
use metrics::counter;
use serde::{Serialize, de::DeserializeOwned};
use tokio::sync::Semaphore;

use super::{
    known_ids::KnownIds,
    local::{Found, LocalLevel},
    shared::SharedLevel,
    strategy::{Slot, Strategy},
};
use crate::{
    catalogue::Catalogue,
    domain::{
        catalogue::subject::Subject,
        error::{Error, Result, within},
    },
    kept::{Topic, note_topic},
};

/// The most loads at once while Redis is away, and how long another waits for its turn.
const MOST_UNSHIELDED_LOADS: usize = 256;
const LONGEST_WAIT_TO_LOAD: Duration = Duration::from_millis(250);
/// Warming reloads an item that would expire sooner than this.
const WARM_FOR: TimeDelta = TimeDelta::seconds(10);

pub type Load<K, V> = for<'a> fn(&'a Catalogue, K) -> BoxFuture<'a, Result<Found<V>>>;

/// The cache for one kind of value `V`, such as shops, looked up by `K`.
pub struct Levels<K, V> {
    catalogue: Catalogue,
    subject: fn(K) -> Subject,
    load: Load<K, V>,
    local: LocalLevel<V>,
    shared: Arc<SharedLevel>,
    known_ids: Option<Arc<KnownIds>>,
    /// Limits the loads from MySQL while Redis is away, and so cannot shield it.
    unshielded: Semaphore,
}

fn count(level: &'static str) {
    counter!("flashgate_cache_reads_total", "level" => level).increment(1);
}

impl<K, V> Levels<K, V>
where
    K: Copy + Send + Sync + 'static,
    V: Serialize + DeserializeOwned + Send + Sync + 'static,
{
    pub fn new(
        catalogue: Catalogue,
        shared: Arc<SharedLevel>,
        known_ids: Option<Arc<KnownIds>>,
        subject: fn(K) -> Subject,
        load: Load<K, V>,
    ) -> Self {
        let unshielded = Semaphore::new(MOST_UNSHIELDED_LOADS);
        Self { catalogue, subject, load, local: LocalLevel::new(), shared, known_ids, unshielded }
    }

    pub async fn get(&self, key: K) -> Result<Found<V>> {
        note_topic(Topic::Item((self.subject)(key)));
        match &self.shared.strategy {
            Some(strategy) => self.local.get((self.subject)(key), || self.fetch(key, &**strategy)).await,
            None => {
                count("mysql");
                (self.load)(&self.catalogue, key).await
            }
        }
    }

    /// Makes sure that Redis has the item, and will not let it expire in the next moments.
    pub async fn warm(&self, key: K) -> Result<Found<V>> {
        let slot = self.slot(key);
        match slot.look().await? {
            Some(item) if item.fresh_for > WARM_FOR => decode(&item.json),
            _ => decode(&slot.load(slot.permit().await).await?),
        }
    }

    pub async fn forget(&self, key: K) {
        self.local.forget((self.subject)(key)).await;
    }

    async fn fetch(&self, key: K, strategy: &dyn Strategy) -> Result<Found<V>> {
        let slot = self.slot(key);
        match slot.look().await {
            Ok(Some(item)) if item.is_fresh() => {
                count("redis");
                decode(&item.json)
            }
            Ok(Some(expired)) => decode(&strategy.refill(slot, Some(expired.json)).await?),
            Ok(None) if self.may_exist(slot.subject).await => decode(&strategy.refill(slot, None).await?),
            Ok(None) => Ok(None),
            Err(_) => {
                let turn = async { self.unshielded.acquire().await.map_err(Error::internal) };
                let _turn =
                    within(LONGEST_WAIT_TO_LOAD, "The catalogue", turn).await.inspect_err(|_| count("refused"))?;
                if self.may_exist(slot.subject).await { decode(&slot.load(None).await?) } else { Ok(None) }
            }
        }
    }

    async fn may_exist(&self, subject: Subject) -> bool {
        let Some(known_ids) = &self.known_ids else { return true };
        let may_exist = known_ids.may_exist(subject.to_parts().1).await;
        if !may_exist {
            count("filter");
        }
        may_exist
    }

    fn slot(&self, key: K) -> Slot {
        let (catalogue, load) = (self.catalogue.clone(), self.load);
        let load = move || {
            let catalogue = catalogue.clone();
            count("mysql");
            async move { serde_json::to_string(&load(&catalogue, key).await?).map_err(Error::internal) }.boxed()
        };
        let is_readable = |json: &str| decode::<V>(json).is_ok();
        Slot { shared: self.shared.clone(), subject: (self.subject)(key), load: Arc::new(load), is_readable }
    }
}

fn decode<V: DeserializeOwned>(json: &str) -> Result<Found<V>> {
    serde_json::from_str(json).map_err(Error::internal)
}
