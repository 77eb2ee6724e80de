//! Promise 9, through killed workers, a killed MySQL, and a receiver that fails one request in five.

use std::{
    collections::BTreeSet,
    sync::atomic::{AtomicUsize, Ordering},
};

use flashgate::local::LocalMysql;
use futures_util::{StreamExt, stream};

use super::round::try_to;
use crate::support::{
    client::rush,
    receiver::{Answer, Receiver},
    *,
};

/// scripts/drill makes 20,000 orders.
#[tokio::test]
async fn the_receiver_hears_every_change_and_no_other() {
    let (folder, receiver, orders) =
        (tempfile::tempdir().unwrap(), Receiver::start().await, knob("DRILL_EVENTS", 1500) as usize);
    let mut mysql = LocalMysql::start(folder.path(), &[]).await.unwrap();
    let site = Site::on(&site::shared_url("TEST_REDIS_URL"), &mysql.url()).await;
    let (api, settings) = (site.serve(&[("role", "api")]).await, receiver.settings(&[("role", "worker")]));
    let mut workers = [site.serve(&settings).await, site.serve(&settings).await];
    let requests = AtomicUsize::new(0);
    receiver.answer(move |_| {
        Answer::Status(if requests.fetch_add(1, Ordering::Relaxed).is_multiple_of(5) { 500 } else { 200 })
    });
    let voucher = api.admin().open_sale(orders as u32).await;

    let business = async {
        let winners = rush(&[&api], &voucher, 0..orders).await.winners;
        let cancel = async |(buyer, id): (&String, &String)| {
            let (api, cancel) = (api.anonymous(), "mutation($id: ID!) { cancelOrder(id: $id) { order { id } } }");
            until("it is cancelled", async || {
                !try_to(&api, buyer, cancel, json!({ "id": id })).await["data"].is_null()
            })
            .await;
        };
        stream::iter(winners.iter().step_by(2)).for_each_concurrent(48, cancel).await;
    };
    let faults = async {
        for (step, part) in [1, 0, 2, 1, 0].into_iter().enumerate() {
            until("events flow", async || receiver.requests() > orders * (step + 1) / 6).await;
            workers.get_mut(part).map_or(&mut mysql.process, |worker| &mut worker.process).restart().await.unwrap();
        }
    };
    tokio::join!(business, faults);
    receiver.answer(|_| Answer::Status(200));

    let changes = "SELECT CONCAT(id, ' CONFIRMED') FROM orders UNION SELECT CONCAT(id, ' ', status) FROM orders";
    let changes = BTreeSet::from_iter(site.sql::<String>(changes).await);
    until("none waits", async || {
        // The pauses between retries grow beyond a test's patience.
        site.execute("UPDATE events SET due_at = UTC_TIMESTAMP(6) WHERE attempts > 1 AND state = 'WAITING' AND claim IS NULL AND due_at > UTC_TIMESTAMP(6)").await;
        site.count("events WHERE state != 'DONE'").await == 0
    })
    .await;
    let heard = receiver.taken();
    assert_eq!([heard.len(), changes.len()], [orders * 3 / 2; 2]);
    assert!(heard.iter().all(|event| changes.contains(&format!(
        "{} {}",
        text(&event["data"]["id"]),
        text(&event["data"]["status"])
    ))));
}
