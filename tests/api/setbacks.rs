//! Promise 12: MySQL goes back in time while Redis keeps its data. The drills do it with a real replica.

use chrono::{DateTime, Utc};

use crate::support::{client::rush, receiver::Receiver, *};

/// An API process and a worker.
async fn fleet(site: &Site, worker_settings: &[(&str, &str)]) -> (Server, Server) {
    let worker_settings = [&[("role", "worker")], worker_settings].concat();
    (site.serve(&[("role", "api")]).await, site.serve(&worker_settings).await)
}

/// Rewinds once all orders are settled, and gives what the audit then lists for the voucher.
async fn rewind(site: &Site, api: &Server, voucher: &str) -> Value {
    site.check_promises(api).await;
    site.rewind_mysql().await;
    noticed(site, json!(voucher)).await
}

async fn noticed(site: &Site, voucher: Value) -> Value {
    let mut found = None;
    until("the audit lists the setback", async || {
        let audit = site.audit(&[]).await;
        found = audit["setbacks"]["newest"].as_array().unwrap().iter().find(|it| it["voucher_id"] == voucher).cloned();
        found.is_some() && audit["violations"] == json!([])
    })
    .await;
    found.unwrap()
}

fn counts(setback: &Value) -> [u64; 2] {
    ["restored", "lost"].map(|name| setback[name].as_u64().unwrap())
}

async fn resume(site: &Site, api: &Server, voucher: &str) {
    assert_eq!(api.buyer("latecomer").outcome(voucher).await, "PAUSED");
    assert_eq!(site.audit(&[]).await["ok"], false);
    api.admin().change("Sale", voucher, json!({ "paused": false })).await;
    site.check_sales(api).await;
    assert_eq!(site.audit(&[]).await["ok"], true);
}

fn time(value: &Value) -> DateTime<Utc> {
    text(value).parse().unwrap()
}

#[tokio::test]
async fn forgotten_wins_are_restored_reported_and_can_be_paid_again() {
    let (site, receiver) = (Site::new().await, Receiver::start().await);
    let (api, worker) = fleet(&site, &receiver.settings(&[])).await;
    let voucher = api.admin().sale_with(100, json!({ "paymentWindowSeconds": 600 })).await;
    let mut winners = rush(&[&api], &voucher, 0..50).await.winners;
    site.check_promises(&api).await;
    site.copy_mysql().await;
    let paid_at = api.admin().pay(&winners["buyer-0"], "first").await["order"]["paidAt"].take();
    winners.extend(rush(&[&api], &voucher, 50..100).await.winners);

    let setback = rewind(&site, &api, &voucher).await;
    assert_eq!((counts(&setback), &setback["awaits_staff"]), ([50, 0], &json!(true)));
    assert!(time(&setback["missing_from"]) <= time(&paid_at));
    assert_eq!(site.orders(&voucher).await, winners);
    assert_eq!(site.count("orders WHERE pay_by IS NULL").await, 50);
    assert_eq!(api.buyer("buyer-99").buy(&voucher).await["order"]["id"], winners["buyer-99"]);

    assert!(worker.log().lines().any(|line| line.contains("ERROR") && line.contains("gone back in time")));
    assert_eq!(worker.metric(r#"flashgate_forgotten_orders_total{outcome="restored"}"#).await, 50.0);
    let printed = String::from_utf8(site.run(&["audit"], &[]).await.stdout).unwrap();
    assert!(printed.contains(&text(&setback["missing_from"])) && !printed.contains("All promises hold"), "{printed}");
    let restored = || receiver.taken().iter().filter(|event| event["data"]["restored"] == true).count();
    until("the receiver hears of them", async || restored() == 50).await;

    for buyer in ["buyer-0", "buyer-99"] {
        assert_eq!(api.admin().pay(&winners[buyer], buyer).await["order"]["status"], "PAID");
    }
    resume(&site, &api, &voucher).await;
    assert_eq!(api.buyer("latecomer").outcome(&voucher).await, "SOLD_OUT");
}

#[tokio::test]
async fn a_forgotten_restock_and_second_try_cost_no_buyer_a_unit() {
    let site = Site::new().await;
    let (api, _worker) = fleet(&site, &[]).await;
    let (voucher, ann) = (api.admin().open_sale(1).await, api.buyer("ann"));
    site.copy_mysql().await;
    api.admin().change("Sale", &voucher, json!({ "stock": 3, "retries": 1 })).await;
    let (first, bobs) = (ann.win(&voucher).await, api.buyer("bob").win(&voucher).await);
    ann.act("cancel", &[("id", &first)]).await;
    let (_, second) = ann.ask_for(&voucher, json!({ "after": first })).await;

    assert_eq!(counts(&rewind(&site, &api, &voucher).await), [2, 1]);
    assert_eq!(json!(site.orders(&voucher).await), json!({ "ann": second[0], "bob": bobs }));
    assert_eq!(ann.order(&first).await["status"], "REJECTED");
    resume(&site, &api, &voucher).await;
    assert_eq!(ann.ask_for(&voucher, json!({})).await, ("ALREADY_ORDERED".into(), second));
    assert_eq!(rush(&[&api], &voucher, 0..5).await.winners.len(), 1);
}

#[tokio::test]
async fn a_win_that_no_longer_fits_is_reported_as_lost() {
    let site = Site::new().await;
    let (api, _worker) = fleet(&site, &[]).await;
    let voucher = api.admin().open_sale(1).await;
    let anns = api.buyer("ann").win(&voucher).await;
    site.copy_mysql().await;
    api.buyer("ann").act("cancel", &[("id", &anns)]).await;
    let bobs = api.buyer("bob").win(&voucher).await;

    assert_eq!(counts(&rewind(&site, &api, &voucher).await), [0, 1]);
    assert_eq!(json!(site.orders(&voucher).await), json!({ "ann": anns }));
    assert_eq!(site.audit(&[]).await["rejected"]["newest"][0]["id"], bobs);
    resume(&site, &api, &voucher).await;
}

#[tokio::test]
async fn a_forgotten_stop_holds_through_later_cancellations() {
    let site = Site::new().await;
    let (api, worker) = fleet(&site, &[]).await;
    let voucher = api.admin().open_sale(5).await;
    let winners = rush(&[&api], &voucher, 0..3).await.winners;
    site.check_promises(&api).await;
    site.copy_mysql().await;
    api.admin().change("Sale", &voucher, json!({ "paused": true })).await;

    drop(worker);
    site.rewind_mysql().await;
    for id in winners.values() {
        api.admin().act("cancel", &[("id", id)]).await;
    }
    assert_eq!(api.buyer("latecomer").outcome(&voucher).await, "PAUSED");
    let _worker = site.serve(&[("role", "worker")]).await;
    assert_eq!(counts(&noticed(&site, json!(voucher)).await), [0, 0]);
    resume(&site, &api, &voucher).await;
    assert_eq!(rush(&[&api], &voucher, 10..20).await.winners.len(), 5);
}

#[tokio::test]
async fn the_wins_of_a_forgotten_voucher_never_join_the_next_with_its_id() {
    let site = Site::new().await;
    let (api, worker) = fleet(&site, &[]).await;
    site.copy_mysql().await;
    let (reused, gone) = (api.admin().open_sale(5).await, api.admin().open_sale(5).await);
    for voucher in [&reused, &gone] {
        rush(&[&api], voucher, 0..3).await;
    }
    site.check_promises(&api).await;
    let sold_at = Utc::now();

    drop(worker);
    site.rewind_mysql().await;
    until("the clocks cannot be blamed", async || (Utc::now() - sold_at).num_milliseconds() > 1100).await;
    assert_eq!(api.admin().open_sale(2).await, reused);
    let _worker = site.serve(&[("role", "worker")]).await;
    for voucher in [&reused, &gone] {
        assert_eq!(counts(&noticed(&site, json!(voucher)).await), [0, 3]);
    }
    resume(&site, &api, &reused).await;
    assert_eq!(rush(&[&api], &reused, 0..5).await.winners.len(), 2);
}

#[tokio::test]
async fn a_line_gives_no_forgotten_unit_to_the_next_in_it() {
    let site = Site::new().await;
    let (api, _worker) = fleet(&site, &[]).await;
    let voucher = api.admin().sale_with(1, json!({ "waitingList": true })).await;
    api.buyer("ann").win(&voucher).await;
    for buyer in ["bob", "cy"] {
        assert_eq!(api.buyer(buyer).join(&voucher).await, "JOINED");
    }
    site.copy_mysql().await;
    api.admin().change("Sale", &voucher, json!({ "stock": 2 })).await;
    let won = api.buyer("bob").until_entry_is(&voucher, "WON").await;

    assert_eq!(counts(&rewind(&site, &api, &voucher).await), [1, 0]);
    resume(&site, &api, &voucher).await;
    api.admin().change("Sale", &voucher, json!({ "stock": 3 })).await;
    site.until_winners_are(&voucher, &["ann", "bob", "cy"]).await;
    assert_eq!(api.buyer("bob").entry(&voucher).await["order"]["id"], won["order"]["id"]);
}

#[tokio::test]
async fn a_loss_of_payments_alone_is_reported_and_pauses_nothing() {
    let site = Site::new().await;
    let (api, _worker) = fleet(&site, &[]).await;
    let voucher = api.admin().open_sale(5).await;
    let order = api.buyer("ann").win(&voucher).await;
    site.copy_mysql().await;
    let paid_at = time(&api.admin().pay(&order, "first").await["order"]["paidAt"]);
    let stamp = async || site.redis::<i64>(&["GET", &site.key("0", "stamp")]).await;
    until("a later stamp is copied", async || stamp().await > paid_at.timestamp_micros()).await;

    site.rewind_mysql().await;
    assert!(time(&noticed(&site, Value::Null).await["missing_from"]) <= paid_at);
    until("it is counted", async || api.metric("flashgate_mysql_setbacks_total").await == 1.0).await;
    api.buyer("bob").win(&voucher).await;
}

#[tokio::test]
async fn a_change_of_mode_restores_the_wins_before_it_empties_the_gate() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let voucher = server.admin().open_sale(5).await;
    site.copy_mysql().await;
    let winners = rush(&[&server], &voucher, 0..3).await.winners;
    site.check_promises(&server).await;

    drop(server);
    site.rewind_mysql().await;
    until("the mode is free", async || site.keys("lock:mode*").await.is_empty()).await;
    let site = site.with("mode", "direct");
    let server = site.serve(&[]).await;
    assert_eq!(site.orders(&voucher).await, winners);
    resume(&site, &server, &voucher).await;
}
