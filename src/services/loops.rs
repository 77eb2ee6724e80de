//! Runs the background loops, retries them after errors and panics, and stops them at shutdown.

use std::{
    panic::AssertUnwindSafe,
    time::{Duration, Instant},
};

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use futures_util::FutureExt;
use parking_lot::Mutex;
use tokio::time::sleep;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::{
    domain::{
        clock::rest_after,
        error::{Error, Result},
    },
    telemetry,
};

#[derive(Clone, Default)]
pub struct Loops {
    stop: CancellationToken,
    tasks: TaskTracker,
}

impl Loops {
    /// Runs `round` again and again with a `pause` between, and retries it with backoff when it fails. A shutdown
    /// cancels it even in the middle of a round.
    pub fn repeat<C, F>(&self, name: &'static str, pause: Duration, context: C, round: fn(C) -> F)
    where
        C: Clone + Send + Sync + 'static,
        F: Future<Output = Result<()>> + Send + 'static,
    {
        self.spawn(async move {
            loop {
                persist(name, || round(context.clone())).await;
                sleep(pause).await;
            }
        });
    }

    /// Runs `work` until told to stop.
    pub fn spawn(&self, work: impl Future<Output = ()> + Send + 'static) {
        self.tasks.spawn(self.stop.clone().run_until_cancelled_owned(work));
    }

    /// Runs work that a shutdown does not cancel. The work gets a token that fires then, and must end by itself.
    pub fn spawn_finishing<F: Future<Output = ()> + Send + 'static>(&self, work: impl FnOnce(CancellationToken) -> F) {
        self.tasks.spawn(work(self.stop.clone()));
    }

    /// Cancels the loops, and waits for the work of `spawn_finishing`, such as a writer that finishes its batch.
    pub async fn stop(&self) {
        self.stop.cancel();
        self.tasks.close();
        self.tasks.wait().await;
    }
}

/// Retries through any failure, a panic included, until `attempt` succeeds.
pub async fn persist<T, F: Future<Output = Result<T>>>(name: &'static str, mut attempt: impl FnMut() -> F) -> T {
    let mut pauses = pauses();
    loop {
        let outcome = AssertUnwindSafe(attempt()).catch_unwind().await;
        match outcome.unwrap_or_else(|_| Err(Error::internal("it panicked"))) {
            Ok(value) => return value,
            Err(error) => {
                metrics::counter!("flashgate_worker_failures_total", "worker" => name).increment(1);
                telemetry::warn_sparingly(name, &error);
                sleep(pauses.next().unwrap_or_default()).await;
            }
        }
    }
}

/// Lets a loop read only what has changed since its last round.
#[derive(Default)]
pub struct Bookmark(Mutex<Option<Instant>>);

impl Bookmark {
    /// Runs `round`, and gives it the time at which the last round began. It gets `None` at first and after a failure,
    /// and must then read everything.
    pub async fn advance<T, F>(&self, round: impl FnOnce(Option<Instant>) -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        let (began, last) = (Instant::now(), self.0.lock().take());
        round(last).await.inspect(|_| *self.0.lock() = Some(began))
    }
}

/// Runs `work`, and then rests for longer the longer it took. So however many rows it reads, it takes a small share of
/// MySQL's time.
pub async fn sparingly(work: impl Future<Output = Result<()>>) -> Result<()> {
    let began = Instant::now();
    let outcome = work.await;
    sleep(rest_after(began.elapsed())).await;
    outcome
}

fn pauses() -> ExponentialBackoff {
    let pauses =
        ExponentialBuilder::new().with_min_delay(Duration::from_millis(50)).with_max_delay(Duration::from_millis(500));
    pauses.with_jitter().without_max_times().build()
}

#[cfg(test)]
mod tests {
    use std::sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    };

    use super::*;

    #[tokio::test]
    async fn a_loop_outlives_its_panics_and_errors() {
        let (loops, rounds, done) = (Loops::default(), Arc::new(AtomicUsize::new(0)), CancellationToken::new());
        loops.repeat("test", Duration::ZERO, (rounds, done.clone()), |(rounds, done)| async move {
            match rounds.fetch_add(1, Ordering::SeqCst) {
                0 => panic!("on purpose"),
                1 => return Err(Error::internal("on purpose")),
                _ => done.cancel(),
            }
            Ok(())
        });
        tokio::time::timeout(Duration::from_secs(40), done.cancelled()).await.unwrap();
        loops.stop().await;
    }
}
