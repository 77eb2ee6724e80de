//! Faults in company: several at a time, each beginning before the last has been recovered from, while every mutation runs.

use std::{cell::Cell, collections::BTreeSet, time::Duration};

use futures_util::future::join_all;
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use tokio::time::sleep;

use super::{
    QUEUES,
    errands::{Errands, Verdict},
    rig::{FAULTS, Fault, Rig},
    round::{Data, Kind, play},
    seeded,
};
use crate::support::{receiver::Receiver, *};

/// So many faults can be under way at once.
const LANES: u64 = 3;
const MOST_FAULTS_IN_A_ROUND: u64 = 42;
const BETWEEN_ERRANDS: Duration = Duration::from_millis(200);
const REPORT: &str = "query($from: DateTime!, $until: DateTime!) {
  salesReport(from: $from, until: $until, first: 100) { nodes { voucher { id } confirmed paid redeemed refunded } }
}";

/// The seed picks the queue, and scripts/drill takes them all.
#[tokio::test]
async fn the_promises_hold_through_faults_in_company() {
    let (mut rng, faults) = (seeded(), knob("DRILL_SWARM", 0));
    let chosen = std::env::var("DRILL_QUEUE").ok();
    match (faults, chosen.as_deref()) {
        (0, _) => swarm(QUEUES.choose(&mut rng).unwrap(), 3 * 2 * LANES, &mut rng).await,
        (_, Some(queue)) => swarm(queue, faults, &mut rng).await,
        (_, None) => {
            for queue in QUEUES {
                swarm(queue, faults, &mut rng).await;
            }
        }
    }
}

/// In a round, at most one of the servers loses data, since no promise but 1, 2 and 5 holds through both.
async fn swarm(queue: &str, faults: u64, rng: &mut StdRng) {
    let receiver = Receiver::start().await;
    let (mut rig, site, admins) = Rig::start(queue, &receiver.settings(&[])).await;
    rig.has_overlapping_faults = true;
    until("a worker sends webhooks", async || site.count("webhooks").await > 0).await;
    let (errands, rounds) = (Errands::new(&admins).await, faults.div_ceil(MOST_FAULTS_IN_A_ROUND).max(3));
    let mut round = async |data: Data| {
        let lanes = Vec::from_iter((0..LANES).map(|lane| plan(data, lane, faults.div_ceil(rounds * LANES), rng)));
        println!("{queue} meets {lanes:?}");
        let faults = lanes.iter().map(Vec::len).sum::<usize>();
        let suffer = async |voucher: &str| suffer_with_errands(&rig, &site, voucher, lanes, &errands, data).await;
        let outcome = play(&site, &admins, Kind::Swarmed, &mut StdRng::from_rng(rng), suffer).await;
        println!("swarmed {queue} {data:?} faults {faults} requests {}", outcome.requests);
    };

    let (mut from, mut reports) = (in_seconds(0), Vec::new());
    for data in [Data::Kept, Data::LostByRedis].into_iter().cycle().take((rounds - rounds / 3) as usize) {
        round(data).await;
        let period = json!({ "from": std::mem::replace(&mut from, in_seconds(0)), "until": from });
        assert_eq!(site.audit(&[]).await["setbacks"]["total"], 0, "promise 12: a false alarm");
        assert_eq!(site.count("orders WHERE buyer_id LIKE 'intruder-%'").await, 0, "promise 6");
        reports.push((admins[0].ask(REPORT, period.clone()).await, period));
    }
    assert_eq!(mutations_but(&errands.played.borrow()), [""; 0], "play each mutation in an errand");
    check_events(&site, &receiver).await;
    for _ in 0..rounds / 3 {
        round(Data::LostByMysql).await;
    }
    let sums = "SELECT CONCAT(COUNT(*), ' setbacks, restored ', COALESCE(SUM(restored), 0), ', lost ', COALESCE(SUM(lost), 0))";
    println!("{queue} has had {}", site.sql::<String>(&format!("{sums} FROM setbacks")).await[0]);
    for (report, period) in reports {
        assert_eq!(admins[1].ask(REPORT, period.clone()).await, report, "promise 11: the report of {period}");
    }
}

/// A fault, its length, which of two like processes it meets, and the pause after it.
type Step = (Fault, Duration, usize, Duration);

fn plan(data: Data, lane: u64, count: u64, rng: &mut StdRng) -> Vec<Step> {
    let is_allowed = |fault: &Fault| match data {
        Data::LostByRedis => true,
        Data::Kept => fault.data() == Data::Kept,
        Data::LostByMysql => fault.data() == Data::Kept && !matches!(fault, Fault::LoseSale),
    };
    let allowed = Vec::from_iter(FAULTS.into_iter().filter(is_allowed));
    let mut step = |_| {
        let [length, pause] = [20..800, 0..400].map(|millis| Duration::from_millis(rng.random_range(millis)));
        (*allowed.choose(rng).unwrap(), length, rng.random_range(0..2), pause)
    };
    let mut steps = Vec::from_iter((0..count).map(&mut step));
    // So that the round does lose what it may.
    match (lane, data) {
        (0, Data::LostByMysql) => steps[0] = (Fault::RewindMysql, Duration::from_secs(1), 0, Duration::ZERO),
        (0, Data::LostByRedis) => steps[0].0 = Fault::PromoteLaggingReplica,
        _ => {}
    }
    steps
}

async fn suffer_with_errands(
    rig: &Rig,
    site: &Site,
    voucher: &str,
    lanes: Vec<Vec<Step>>,
    errands: &Errands<'_>,
    data: Data,
) -> Data {
    let is_over = Cell::new(false);
    let faults = async {
        let lane = async |steps: Vec<Step>| {
            for (fault, length, which, pause) in steps {
                rig.suffer(fault, length, which, site, voucher).await;
                sleep(pause).await;
            }
        };
        join_all(lanes.into_iter().map(lane)).await;
        is_over.set(true);
    };
    // A MySQL that goes back in time takes back answers, so an errand may then fail, or never end.
    let is_judged = data != Data::LostByMysql;
    let all_errands = async {
        tokio::join!(
            repeat(&is_over, is_judged, async || errands.use_orders().await),
            repeat(&is_over, is_judged, async || errands.look_after_an_order().await),
            repeat(&is_over, is_judged, async || errands.stop_a_sale(data == Data::Kept).await),
            repeat(&is_over, is_judged, async || errands.serve_a_line().await),
            repeat(&is_over, is_judged, async || errands.keep_the_catalogue().await),
        );
    };
    if is_judged {
        tokio::join!(faults, all_errands);
    } else {
        tokio::select! { biased; () = faults => {}, () = all_errands => {} }
    }
    data
}

async fn repeat(is_over: &Cell<bool>, is_judged: bool, errand: impl AsyncFn() -> Verdict) {
    while !is_over.get() {
        assert_eq!(errand().await.err().filter(|_| is_judged), None);
        sleep(BETWEEN_ERRANDS).await;
    }
}

/// Promise 9: the receiver has heard how each order began and how it stands, and of no order that MySQL lacks.
async fn check_events(site: &Site, receiver: &Receiver) {
    // A killed worker's claims, and the pauses between retries, outlast a test's patience.
    let hurry = "UPDATE events SET due_at = UTC_TIMESTAMP(6) WHERE state = 'WAITING' AND due_at > UTC_TIMESTAMP(6)";
    site.execute(hurry).await;
    let changes = "SELECT id, 'CONFIRMED' FROM orders UNION SELECT id, status FROM orders
        UNION SELECT id, 'REJECTED' FROM rejected_orders";
    let changes = BTreeSet::<(String, String)>::from_iter(site.sql(changes).await);
    until("every change is heard", async || {
        site.execute(&format!("{hurry} AND claim IS NULL")).await;
        receiver.changes().is_superset(&changes)
    })
    .await;
    let orders = BTreeSet::from_iter(changes.iter().map(|(id, _)| id));
    assert_eq!(receiver.changes().iter().find(|(id, _)| !orders.contains(id)), None, "promise 9");
}
