//! Seeded faults under load. scripts/drill runs the same tests at length.
//!
//! The seed fixes the faults, their order and their lengths. It cannot fix how the processes interleave.

mod books;
mod errands;
mod failover;
mod history;
mod line;
mod rig;
mod round;
mod swarm;
mod topologies;
mod webhooks;

use std::time::Duration;

use rand::{RngExt, SeedableRng, rngs::StdRng, seq::SliceRandom};

use self::{
    rig::{FAULTS, Rig},
    round::Kind,
};
use crate::support::*;

const QUEUES: [&str; 5] = ["stream-group", "stream", "list", "pubsub", "memory"];

suite!(stream_group = "stream-group", stream = "stream", list = "list", pubsub = "pubsub", memory = "memory" => [
    the_promises_hold_through_faults,
]);

/// A failing test shows what it has printed.
fn seeded() -> StdRng {
    let seed = knob("DRILL_SEED", 1);
    println!("DRILL_SEED={seed}");
    StdRng::seed_from_u64(seed)
}

/// By default the backends share the faults out, so that each fault happens once. A second pass has plain sales.
async fn the_promises_hold_through_faults(queue: &str) {
    let (mut rng, mut faults, share) = (seeded(), FAULTS, FAULTS.len().div_ceil(QUEUES.len()));
    faults.shuffle(&mut rng);
    let faults = faults.into_iter().cycle().skip(share * QUEUES.iter().position(|it| *it == queue).unwrap());
    let (rig, site, admins) = Rig::start(queue, &[]).await;

    let mut outcomes = Vec::new();
    for (turn, fault) in faults.take(knob("DRILL_FAULTS", share as u64) as usize).enumerate() {
        let kind = if (turn / FAULTS.len()).is_multiple_of(2) { Kind::Campaign } else { Kind::Plain };
        let (length, which) = (Duration::from_millis(rng.random_range(500..3500)), rng.random_range(0..2));
        println!("{queue} meets {fault:?} in a sale of kind {kind:?}");
        let suffer = async |voucher: &str| rig.suffer(fault, length, which, &site, voucher).await;
        let outcome = round::play(&site, &admins, kind, &mut StdRng::from_rng(&mut rng), suffer).await;
        let (requests, seconds) = (outcome.requests, outcome.recovery.as_secs_f64());
        println!("drilled {queue} {fault:?} requests {requests} recovery {seconds:.2}");
        outcomes.push(outcome);
    }
    for round::Outcome { voucher, history, .. } in outcomes {
        assert_eq!(round::ledger(&site, &voucher).await, history.ledger, "a later fault changed sale {voucher}");
    }
}
