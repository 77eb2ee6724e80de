use futures_util::future::join_all;
use proptest::{collection::vec, prelude::*};
use tokio::task::yield_now;

use super::*;

const FAILS: usize = 7;

#[derive(Default)]
struct Calls {
    batches: Vec<Vec<usize>>,
    in_flight: usize,
    most_in_flight: usize,
}

/// Takes a while, doubles each key, and fails a batch that holds `FAILS`.
async fn double(calls: Arc<Mutex<Calls>>, keys: Vec<usize>) -> Result<Vec<usize>> {
    {
        let calls = &mut *calls.lock();
        calls.batches.push(keys.clone());
        calls.in_flight += 1;
        calls.most_in_flight = calls.most_in_flight.max(calls.in_flight);
    }
    pause(keys[0] % 5).await;
    calls.lock().in_flight -= 1;
    if keys.contains(&FAILS) {
        Err(Error::internal("on purpose"))
    } else {
        Ok(keys.iter().map(|key| key * 2).collect())
    }
}

async fn pause(yields: usize) {
    for _ in 0..yields {
        yield_now().await;
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn each_caller_gets_its_own_answer_within_the_bounds(
        callers in vec((0..6_usize, prop::bool::weighted(0.2)), 1..30),
        batch_size in 1..6_usize,
        worth_a_call in 1..6_usize,
        most_calls in 1..4_usize,
    ) {
        let (calls, arrivals) = (Arc::<Mutex<Calls>>::default(), Mutex::new(Vec::new()));
        let batcher = Batcher::new(batch_size, most_calls, calls.clone(), double).overlapping_from(worth_a_call);
        let ask = async |(key, (delay, gives_up)): (usize, &(usize, bool))| {
            pause(*delay).await;
            if *gives_up {
                return batcher.ask(key).now_or_never();
            }
            arrivals.lock().push(key);
            Some(batcher.ask(key).await)
        };
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        let answers = runtime.block_on(join_all(callers.iter().enumerate().map(ask)));

        let calls = calls.lock();
        prop_assert_eq!(calls.batches.concat(), arrivals.into_inner());
        prop_assert!(calls.most_in_flight <= most_calls && calls.batches.iter().all(|batch| batch.len() <= batch_size));
        for batch in &calls.batches {
            for key in batch {
                let answer = answers[*key].clone().unwrap().ok();
                prop_assert_eq!(answer, (!batch.contains(&FAILS)).then_some(key * 2));
            }
        }
    }
}

#[tokio::test]
async fn a_sibling_whose_call_hangs_holds_up_nobody_for_good() {
    let shared = Arc::new(Semaphore::new(1));
    let hanging = Batcher::<usize, usize>::new(8, 1, (), |(), _| std::future::pending()).sharing(shared.clone());
    let healthy = Batcher::new(8, 1, Arc::default(), double).sharing(shared.clone());
    let _unanswered = hanging.join(1).unwrap();
    while shared.available_permits() > 0 {
        yield_now().await;
    }
    assert_eq!(healthy.ask(2).await.unwrap(), 4);
}

#[tokio::test]
async fn calls_that_overlap_early_still_take_a_backlog_in_full_batches() {
    let calls = Arc::<Mutex<Calls>>::default();
    let batcher = Batcher::new(100, 3, calls.clone(), double).overlapping_from(10);
    join_all((101..351).map(|key| batcher.join(key).unwrap())).await;
    let calls = calls.lock();
    assert_eq!((Vec::from_iter(calls.batches.iter().map(Vec::len)), calls.most_in_flight), (vec![100, 100, 50], 3));
}
