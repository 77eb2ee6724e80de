//! Promises 7 and 11: orders are paid, scanned and unscanned through outages that outlast their deadlines.

use std::time::Duration;

use futures_util::future::join_all;
use rand::seq::SliceRandom;
use tokio::time::sleep;

use super::{
    rig::{Fault, Part, Rig},
    seeded,
};
use crate::support::{proxy::Link, *};

const ORDERS: usize = 12;
const GRACE_SECONDS: &str = "15";
/// Longer than a gap that goes unnoticed.
const OUTAGE: Duration = Duration::from_secs(5);
const REPORT: &str = "query($from: DateTime!, $until: DateTime!) {
  salesReport(from: $from, until: $until, first: 100) { nodes { voucher { id } confirmed paid redeemed paidAmount { amount } } }
}";

/// Repeats a mutation until it is answered, as a back end would, and gives its order.
async fn insist(admin: &Client, mutation: String) -> Value {
    let (query, mut reply) =
        (format!("mutation {{ it: {mutation} {{ order {{ status code redeemedAt }} }} }}"), json!(null));
    until(&mutation, async || {
        reply = admin.raw(&query, json!({})).await;
        code(&reply) == "none"
    })
    .await;
    reply["data"]["it"]["order"].take()
}

/// Each server fails in one way, and under scripts/drill in all.
#[tokio::test]
async fn no_outage_expires_an_order_or_changes_a_closed_period() {
    let mut redis = [Fault::Kill(Part::Redis), Fault::Freeze(Part::Redis), Fault::RedisLink(Link::Down)];
    let mut mysql = [Fault::Kill(Part::Mysql), Fault::Freeze(Part::Mysql), Fault::MysqlLink(Link::Down)];
    let mut rng = seeded();
    [&mut redis, &mut mysql].into_iter().for_each(|faults| faults.shuffle(&mut rng));
    let faults = redis.into_iter().zip(mysql).take(knob("DRILL_FAULTS", 1) as usize).flat_map(<[Fault; 2]>::from);

    let settings = [("payment_grace_seconds", GRACE_SECONDS)];
    let (rig, site, admins) = Rig::start("stream-group", &settings).await;
    let (admin, mut closed) = (&admins[0], Vec::new());
    let (mut scans, mut from) = (Vec::<(String, Value)>::new(), in_seconds(0));
    for fault in faults {
        println!("the books meet {fault:?}");
        let voucher = admin.sale_with(ORDERS as u32, json!({ "paymentWindowSeconds": 3600 })).await;
        let buyers = (0..ORDERS)
            .map(|number| Client { token: Some(sign(json!({ "sub": format!("b{number}") }))), ..admin.clone() });
        let orders = join_all(buyers.map(async |buyer| buyer.win(&voucher).await)).await;
        // Their grace runs out within the outage, with stamps that are old enough to let them expire.
        site.execute(&format!(
            "UPDATE uptime SET serving_since = serving_since - INTERVAL 1 HOUR;
             UPDATE orders SET pay_by = UTC_TIMESTAMP(6) - INTERVAL {GRACE_SECONDS} - 4 SECOND WHERE voucher_id = {voucher}"
        ))
        .await;

        let undos = join_all(scans.iter().map(async |(id, at)| {
            sleep(OUTAGE / 10).await;
            let undo = format!(r#"undoRedemption(id: "{id}", redeemedAt: {at}, reason: "Wrong table")"#);
            assert_eq!(insist(&admins[1], undo).await["status"], "PAID");
        }));
        let payments = join_all(orders.iter().map(async |id| {
            sleep(OUTAGE).await;
            let paid = insist(admin, format!(r#"payOrder(id: "{id}", paymentReference: "{id}")"#)).await;
            assert_eq!(paid["status"], "PAID", "the outage has cost order {id}");
            let scan = insist(admin, format!(r#"redeemOrder(code: {}, idempotencyKey: "{id}")"#, paid["code"])).await;
            (id.clone(), scan["redeemedAt"].clone())
        }));
        let undone = scans.len() as i64;
        scans = tokio::join!(payments, undos, rig.suffer(fault, OUTAGE, 0, &site, &voucher)).0;

        let until = in_seconds(0);
        let period = json!({ "from": std::mem::replace(&mut from, until.clone()), "until": until });
        let report = admin.ask(REPORT, period.clone()).await;
        let total =
            |kind: &str| report["nodes"].as_array().unwrap().iter().map(|row| row[kind].as_i64().unwrap()).sum::<i64>();
        assert_eq!([total("paid"), total("redeemed")], [ORDERS as i64, ORDERS as i64 - undone]);
        closed.push((period, report));
        for (period, report) in &closed {
            assert_eq!(admins[1].ask(REPORT, period.clone()).await, *report, "the report of {period} has changed");
        }
    }
    until("the audit passes", async || site.audit(&[]).await["ok"] == true).await;
}
