//! Promise 10: unless it asks not to wait, a client that hears of a win has a committed order.

use std::time::Duration;

use tokio::{task::JoinHandle, time::timeout};

use crate::support::{proxy::Link, *};

/// One that is compiled, and one that is left to the general executor.
const PRESSES: [&str; 2] = [
    "mutation($id: ID!) { seckill(voucherId: $id) { outcome order { id status } } }",
    "mutation($id: ID!) { seckill(voucherId: $id) { outcome order { id status updatedAt } } }",
];

suite!(queued = "queued", direct = "direct", locked = "locked" => [a_plain_win_is_committed]);

fn press(buyer: Client, voucher: &str, way: usize) -> JoinHandle<Value> {
    let variables = json!({ "id": voucher });
    tokio::spawn(async move { buyer.raw(PRESSES[way % 2], variables).await })
}

async fn heard(press: JoinHandle<Value>) -> String {
    let reply = press.await.unwrap();
    let answer = &reply["data"]["seckill"];
    match answer["outcome"].as_str() {
        Some(outcome) => format!("{outcome} {}", answer["order"]["status"].as_str().unwrap_or("-")),
        None => code(&reply).into(),
    }
}

async fn until_pending(api: &Server, voucher: &str, orders: usize) {
    until("they are admitted", async || api.admin().sale(voucher).await["pending"] == orders).await;
}

/// An API process, and a worker that commits nothing until its link is set up.
async fn with_held_worker(site: &Site) -> (Server, Server, proxy::Proxy) {
    let (api, (_, mysql)) = (site.serve(&[("role", "api")]).await, site.proxies().await);
    let worker = site.serve(&[("role", "worker"), ("database_url", &mysql.url)]).await;
    mysql.set(Link::Down);
    (api, worker, mysql)
}

async fn a_plain_win_is_committed(mode: &str) {
    let site = Site::new().await.with("mode", mode);
    let (both, api) = (site.serve(&[]).await, site.serve(&[("role", "api")]).await);
    let voucher = api.admin().open_sale(20).await;
    for number in 0..20 {
        let buyer = [&both, &api][number / 10].buyer(&number.to_string());
        assert_eq!(heard(press(buyer.clone(), &voucher, number)).await, "ACCEPTED CONFIRMED");
        assert_eq!(site.count("orders").await, number as u64 + 1);
        assert_eq!(heard(press(buyer, &voucher, number)).await, "ALREADY_ORDERED CONFIRMED");
    }
}

#[tokio::test]
async fn an_order_that_vanishes_is_no_win() {
    let site = Site::new().await;
    let api = site.serve(&[("role", "api")]).await;
    let voucher = api.admin().open_sale(5).await;
    let presses = [0, 1].map(|way| press(api.buyer(&way.to_string()), &voucher, way));
    until_pending(&api, &voucher, 2).await;
    site.wipe_redis().await;
    for press in presses {
        assert_eq!(heard(press).await, "UNAVAILABLE");
    }
}

#[tokio::test]
async fn a_rejected_order_gives_the_true_outcome() {
    let site = Site::new().await.with("queue", "list");
    let (api, _worker, mysql) = with_held_worker(&site).await;
    let voucher = api.admin().open_sale(3).await;
    let first = api.buyer("ann").buy(&voucher).await["order"]["id"].clone();
    for name in ["bob", "cy"] {
        assert_eq!(api.buyer(name).outcome(&voucher).await, "ACCEPTED");
    }
    // Redis forgets the three and keeps their messages, so it admits three more.
    site.redis::<()>(&["DEL", &site.key(&voucher, &format!("sale:{voucher}")), &site.key(&voucher, "unsettled")]).await;
    assert_eq!(api.buyer("di").outcome(&voucher).await, "ACCEPTED");
    let [repeat, new, double] = ["di", "ed", "ann"].map(|name| press(api.buyer(name), &voucher, 0));
    until_pending(&api, &voucher, 3).await;
    mysql.set(Link::Up);

    assert_eq!([heard(repeat).await, heard(new).await], ["SOLD_OUT -"; 2]);
    let order = json!({ "id": first, "status": "CONFIRMED" });
    assert_eq!(double.await.unwrap()["data"]["seckill"], json!({ "outcome": "ALREADY_ORDERED", "order": order }));
}

#[tokio::test]
async fn a_crowd_waits_too_and_keeps_nobody_out() {
    let site = Site::new().await.with("max_in_flight", "8");
    let (api, _worker, mysql) = with_held_worker(&site).await;
    let (voucher, mut presses) = (api.admin().open_sale(100).await, Vec::new());
    for wave in 0..4 {
        presses.extend((0..6).map(|way| press(api.buyer(&format!("{wave}-{way}")), &voucher, way)));
        until_pending(&api, &voucher, presses.len()).await;
    }
    mysql.set(Link::Up);
    for press in presses {
        assert_eq!(heard(press).await, "ACCEPTED CONFIRMED");
    }
}

#[tokio::test]
async fn nobody_waits_for_a_mysql_that_is_known_to_be_away() {
    let site = Site::new().await;
    let (_, mysql) = site.proxies().await;
    let server = site.serve(&[("database_url", &mysql.url)]).await;
    let voucher = server.admin().open_sale(5).await;
    server.buyer("ann").win(&voucher).await;
    mysql.set(Link::Frozen);
    until("it is known", async || server.server_up("mysql").await == 0.0).await;
    let sooner_than_a_wait = timeout(Duration::from_secs(4), heard(press(server.buyer("bob"), &voucher, 0)));
    assert_eq!(sooner_than_a_wait.await.unwrap(), "ACCEPTED PENDING");
}

#[tokio::test]
async fn a_buyer_who_got_any_new_order_hears_accepted() {
    let site = Site::new().await.with("queue", "list");
    let (api, _worker, mysql) = with_held_worker(&site).await;
    let voucher = api.admin().sale_with(3, json!({ "perBuyer": 3 })).await;
    api.buyer("bob").ask_for(&voucher, json!({ "quantity": 2, "wait": false })).await;
    // Redis forgets Bob's two and keeps their message, so it admits three more, of which one fits.
    site.redis::<()>(&["DEL", &site.key(&voucher, "sale:1"), &site.key(&voucher, "unsettled")]).await;
    let ann = api.buyer("ann");
    let ((outcome, orders), ()) = tokio::join!(ann.ask_for(&voucher, json!({ "quantity": 3 })), async {
        until_pending(&api, &voucher, 3).await;
        mysql.set(Link::Up);
    });
    assert_eq!(outcome, "ACCEPTED");
    assert_eq!(orders, site.sql::<String>("SELECT id FROM orders WHERE buyer_id = 'ann'").await);
    assert_eq!(orders.len(), 1);
}

#[tokio::test]
async fn repeated_presses_that_wait_have_a_bound_and_keep_no_new_buyer_out() {
    let site = Site::new().await.with("max_in_flight", "8");
    let api = site.serve(&[("role", "api")]).await;
    let voucher = api.admin().open_sale(5).await;
    assert_eq!(api.buyer("ann").outcome(&voucher).await, "ACCEPTED");

    // No worker runs, so four repeats wait, which is half of the lane, and the fifth is turned away.
    let repeats = Vec::from_iter((0..5).map(|way| press(api.buyer("ann"), &voucher, way)));
    let (first, _, waiting) = futures_util::future::select_all(repeats).await;
    assert_eq!(code(&first.unwrap()), "UNAVAILABLE");
    assert_eq!(api.buyer("bob").outcome(&voucher).await, "ACCEPTED");
    let _worker = site.serve(&[("role", "worker")]).await;
    for repeat in waiting {
        assert!(heard(repeat).await.starts_with("ALREADY_ORDERED"));
    }
}
