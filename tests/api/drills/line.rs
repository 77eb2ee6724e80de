//! Promise 8: a draw and its waiting list, through a fault at the close and another while units come back.

use std::time::Duration;

use futures_util::future::join_all;
use rand::RngExt;
use tokio::time::sleep;

use super::{
    rig::{Fault, Part, Rig},
    round::try_to,
    seeded,
};
use crate::support::{
    client::BUY,
    line::{JOIN, by_ticket},
    redis::start_cluster,
    *,
};

const STOCK: usize = 30;
const RETURNS: usize = 20;
const PAUSE: Duration = Duration::from_millis(20);
const FAULTS: [(&str, Fault); 5] = [
    ("stream-group", Fault::Kill(Part::Worker)),
    ("stream", Fault::FlushAll),
    ("list", Fault::PromoteLaggingReplica),
    ("pubsub", Fault::Kill(Part::Mysql)),
    ("memory", Fault::Commit(proxy::Trap::CutReply)),
];

suite!(stream_group = "stream-group", stream = "stream", list = "list", pubsub = "pubsub", memory = "memory" => [
    the_line_is_served_in_order,
]);

/// Each queue meets one of the faults, and under scripts/drill all of them.
async fn the_line_is_served_in_order(queue: &str) {
    let (rig, site, admins) = Rig::start(queue, &[]).await;
    let (mut rng, own) = (seeded(), FAULTS.iter().position(|(name, _)| *name == queue).unwrap());
    for (_, fault) in FAULTS.into_iter().cycle().skip(own).take(knob("DRILL_FAULTS", 1).min(5) as usize) {
        println!("a line on {queue} meets {fault:?}");
        play(&site, &admins, async |voucher| {
            let (length, which) = (Duration::from_millis(rng.random_range(500..2000)), rng.random_range(0..2));
            rig.suffer(fault, length, which, &site, voucher).await;
        })
        .await;
    }
}

#[tokio::test]
async fn the_line_is_served_in_order_on_a_cluster() {
    let nodes = start_cluster(Vec::new).await;
    let site = Site::on_redis(&format!("redis-cluster://127.0.0.1:{}", nodes[0].port)).await;
    let server = site.serve(&[]).await;
    play(&site, &[server.admin(), server.admin()], async |_| {
        drop(join_all(nodes[..3].iter().map(|node| node.ask::<()>(&["FLUSHALL"]))).await)
    })
    .await;
}

async fn play(site: &Site, admins: &[Client], mut fault: impl AsyncFnMut(&str)) {
    let voucher = &admins[0].open_draw(STOCK as u32, json!({ "waitingList": true })).await;
    // Each repeats until it is answered.
    let join = async |api: &Client, buyer: &str| loop {
        let answer = try_to(api, buyer, JOIN, json!({ "id": voucher })).await["data"]["joinLine"].take();
        match answer["outcome"].as_str() {
            Some("JOINED" | "ALREADY_IN_LINE" | "ALREADY_ORDERED") => return,
            None => sleep(PAUSE).await,
            Some(outcome) => panic!("{buyer} heard {outcome}"),
        }
    };
    let mut entrants = Vec::from_iter((0..100).map(|number| format!("early-{number}")));
    join_all(entrants.iter().map(|buyer| join(&admins[0], buyer))).await;
    let late = Vec::from_iter((0..60).map(|number| format!("late-{number}")));

    let scripts = join_all(admins.iter().map(async |api| {
        loop {
            try_to(api, &rand::random::<u32>().to_string(), BUY, json!({ "id": voucher })).await;
            sleep(PAUSE / 4).await;
        }
    }));
    let story = async {
        admins[0].bring_close_near(voucher).await;
        let latecomers = async {
            for buyer in &late {
                join(&admins[1], buyer).await;
                sleep(PAUSE).await;
            }
        };
        // The sleep puts the fault close before the close.
        tokio::join!(latecomers, async { (sleep(Duration::from_millis(800)).await, fault(voucher).await) });
        until("the draw is served", async || site.winners(voucher).await.len() >= STOCK).await;

        let orders = site.orders(voucher).await;
        let returns = async {
            for (buyer, id) in orders.iter().take(RETURNS) {
                let cancel = "mutation($id: ID!) { cancelOrder(id: $id) { order { id } } }";
                until("it is cancelled", async || {
                    !try_to(&admins[1], buyer, cancel, json!({ "id": id })).await["data"].is_null()
                })
                .await;
                sleep(PAUSE).await;
            }
        };
        tokio::join!(returns, fault(voucher));
        until("the units are given out again", async || site.winners(voucher).await.len() >= STOCK + RETURNS).await;
        until("the audit passes", async || site.audit(&[]).await["ok"] == true).await;
    };
    tokio::select! {
        () = story => {}
        _ = scripts => {}
    }

    // The latecomers joined one by one, so those who were in time are the first of them.
    let line = admins[0].line(voucher).await;
    entrants.extend_from_slice(&late[..line["draw"]["entrants"].as_u64().unwrap() as usize - entrants.len()]);
    assert_eq!(site.winners(voucher).await, by_ticket(&line["draw"]["seed"], entrants)[..STOCK + RETURNS]);
    assert_eq!(site.count(&format!("entries WHERE voucher_id = {voucher}")).await, 160);
}
