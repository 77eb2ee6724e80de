//! Request batching: turns many small calls to a server into a few large ones.

use std::{collections::VecDeque, panic::AssertUnwindSafe, sync::Arc, time::Duration};

use futures_util::{
    FutureExt,
    future::{BoxFuture, join_all},
};
use parking_lot::Mutex;
use tokio::{
    sync::{Semaphore, SemaphorePermit, oneshot},
    time::timeout,
};

use super::error::{Error, Result};

/// The most requests that may wait in one batcher. Further requests fail as unavailable.
const MOST_WAITING: usize = 65_536;
/// How long a batch waits for one of the calls that it shares with other batchers, its siblings. It is then sent
/// anyway, so that a sibling whose calls hang delays it by no more than this.
const LONGEST_WAIT_FOR_SIBLINGS: Duration = Duration::from_millis(10);

/// Gathers requests, each with a key `K` and an answer `V`, into batches.
///
/// Requests that arrive while a call is in flight form the next call, so a lone request waits for nothing. A full batch
/// does not wait either, as long as fewer than `most_calls` calls are in flight.
pub struct Batcher<K, V>(Arc<Shared<K, V>>);

/// Answers a batch, with one value for each key and in their order.
type Call<K, V> = Box<dyn Fn(Vec<K>) -> BoxFuture<'static, Result<Vec<V>>> + Send + Sync>;
type Reply<V> = oneshot::Sender<Result<V>>;

struct Shared<K, V> {
    call: Call<K, V>,
    batch_size: usize,
    /// Each time that this many more requests are waiting, a further call starts, up to `most_calls`.
    worth_a_call: usize,
    most_calls: usize,
    /// The calls that this batcher shares with its siblings. See `Batcher::sharing`.
    shared_calls: Option<Arc<Semaphore>>,
    waiters: Mutex<Waiters<K, V>>,
}

struct Waiters<K, V> {
    waiting: VecDeque<(K, Reply<V>)>,
    /// How many tasks are running `serve`. Each makes one call at a time.
    calls: usize,
}

impl<K, V> Clone for Batcher<K, V> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<K: Send + 'static, V: Send + 'static> Batcher<K, V> {
    pub fn new<C, F>(batch_size: usize, most_calls: usize, context: C, call: fn(C, Vec<K>) -> F) -> Self
    where
        C: Clone + Send + Sync + 'static,
        F: Future<Output = Result<Vec<V>>> + Send + 'static,
    {
        Self(Arc::new(Shared {
            call: Box::new(move |keys| call(context.clone(), keys).boxed()),
            batch_size,
            worth_a_call: batch_size,
            most_calls,
            shared_calls: None,
            waiters: Mutex::new(Waiters { waiting: VecDeque::new(), calls: 0 }),
        }))
    }

    /// Makes a batch that is not full wait for a permit from `calls`. Batchers that share a few permits send fewer and
    /// fuller batches. A full batch needs no permit.
    pub fn sharing(mut self, calls: Arc<Semaphore>) -> Self {
        if let Some(unused) = Arc::get_mut(&mut self.0) {
            unused.shared_calls = Some(calls);
        }
        self
    }

    /// Starts a further call once `waiting` requests wait, without waiting for a full batch. When there is a backlog,
    /// the batches are still full.
    pub fn overlapping_from(mut self, waiting: usize) -> Self {
        if let Some(unused) = Arc::get_mut(&mut self.0) {
            unused.worth_a_call = waiting;
        }
        self
    }

    pub async fn ask(&self, key: K) -> Result<V> {
        let answer = self.join(key)?;
        answer.await.map_err(|_| Error::internal("a batch ended without an answer"))?
    }

    fn join(&self, key: K) -> Result<oneshot::Receiver<Result<V>>> {
        let (sender, answer) = oneshot::channel();
        let mut waiters = self.0.waiters.lock();
        if waiters.waiting.len() >= MOST_WAITING {
            return Err(Error::unavailable("The server", "too many requests wait for a batch"));
        }
        waiters.waiting.push_back((key, sender));
        let is_worth_a_call = waiters.waiting.len().is_multiple_of(self.0.worth_a_call);
        if waiters.calls == 0 || (is_worth_a_call && waiters.calls < self.0.most_calls) {
            waiters.calls += 1;
            drop(waiters);
            tokio::spawn(self.0.clone().serve());
        }
        Ok(answer)
    }
}

impl<K, V> Shared<K, V> {
    async fn serve(self: Arc<Self>) {
        loop {
            // Lets the requests that are ready to run join this batch.
            tokio::task::yield_now().await;
            let _shared_call = self.wait_for_siblings().await;
            let Some((keys, senders)) = self.next_batch() else { return };
            let answers = AssertUnwindSafe((self.call)(keys)).catch_unwind().await;
            match answers.unwrap_or_else(|_| Err(Error::internal("a batch panicked"))) {
                Ok(values) => senders.into_iter().zip(values).for_each(|(to, value)| drop(to.send(Ok(value)))),
                Err(error) => senders.into_iter().for_each(|to| drop(to.send(Err(error.clone())))),
            }
        }
    }

    async fn wait_for_siblings(&self) -> Option<SemaphorePermit<'_>> {
        let calls = self.shared_calls.as_ref()?;
        let is_thin = (1..self.batch_size).contains(&self.waiters.lock().waiting.len());
        if is_thin { timeout(LONGEST_WAIT_FOR_SIBLINGS, calls.acquire()).await.ok()?.ok() } else { None }
    }

    /// Takes the next batch, without the callers who have given up. `None` if nobody waits, which ends the serving
    /// task.
    fn next_batch(&self) -> Option<(Vec<K>, Vec<Reply<V>>)> {
        let mut waiters = self.waiters.lock();
        let batch: (Vec<_>, Vec<_>) = std::iter::from_fn(|| waiters.waiting.pop_front())
            .filter(|(_, sender)| !sender.is_closed())
            .take(self.batch_size)
            .unzip();
        if batch.0.is_empty() {
            waiters.calls -= 1;
            return None;
        }
        Some(batch)
    }
}

/// Splits `items` by key. Each group keeps its order.
pub fn group_by<K: Ord, T>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> std::collections::BTreeMap<K, Vec<T>> {
    let mut groups = std::collections::BTreeMap::<K, Vec<T>>::new();
    for item in items {
        groups.entry(key(&item)).or_default().push(item);
    }
    groups
}

/// Makes one call for each group in a batch, all at once, and gives the answers in the batch's order.
pub async fn call_by_group<G: Ord + Clone, K, V, F: Future<Output = Result<Vec<V>>>>(
    batch: Vec<(G, K)>,
    call: impl Fn(G, Vec<K>) -> F,
) -> Vec<Result<V>> {
    let mut answers = Vec::from_iter(batch.iter().map(|_| None));
    let groups = group_by(batch.into_iter().enumerate(), |(_, (group, _))| group.clone());
    let calls = groups.into_iter().map(|(group, requests)| {
        let (places, keys): (Vec<_>, Vec<_>) = requests.into_iter().map(|(place, (_, key))| (place, key)).unzip();
        call(group, keys).map(|outcome| (places, outcome))
    });
    for (places, outcome) in join_all(calls).await {
        match outcome {
            Ok(values) => places.into_iter().zip(values).for_each(|(place, value)| answers[place] = Some(Ok(value))),
            Err(error) => places.into_iter().for_each(|place| answers[place] = Some(Err(error.clone()))),
        }
    }
    answers
        .into_iter()
        .map(|answer| answer.unwrap_or_else(|| Err(Error::internal("a call left out an answer"))))
        .collect()
}

#[cfg(test)]
mod tests;
