//! Calling a sale off.

use crate::support::{
    client::{money, rush, sale_input},
    line::enter,
    proxy::Trap,
    redis::Node,
    *,
};

suite!(queued = "queued", direct = "direct", locked = "locked" => [a_call_off_is_for_good]);

async fn a_call_off_is_for_good(mode: &str) {
    let site = Site::new().await.with("mode", mode);
    let api = site.serve(&[("role", "api")]).await;
    let worker = site.serve(&[("role", "worker")]).await;
    let (admin, voucher) = (api.admin(), api.admin().sale_with(4, json!({ "waitingList": true })).await);
    let free = admin.voucher("1", json!({ "sale": sale_input(2), "price": money("0", "CNY") })).await;
    let mut ids = Vec::new();
    for (buyer, voucher) in
        [("a", &voucher), ("b", &voucher), ("c", &voucher), ("d", &voucher), ("a", &free), ("b", &free)]
    {
        ids.push(api.buyer(buyer).win(voucher).await);
    }
    let [paid, used, late, _unpaid, _unused, free_used] = &ids[..] else { unreachable!() };
    let paid_code = admin.pay(paid, "1").await["order"]["code"].take();
    admin.redeem(&admin.pay(used, "2").await["order"]["code"], "scan").await;
    let scan = admin.redeem(&admin.order(free_used).await["code"], "scan").await["order"].take();
    assert_eq!(api.buyer("e").join(&voucher).await, "JOINED");
    drop(worker);

    let answer = admin.call_off(&voucher).await;
    assert!(answer["voucher"]["sale"]["state"] == "ENDED" && answer["voucher"]["sale"]["cancelledAt"].is_string());
    assert_eq!(admin.call_off(&voucher).await, answer);
    admin.call_off(&free).await;
    // All of this holds before any worker has run.
    assert_eq!(user_errors(&admin.pay(late, "3").await), ["TOO_LATE id"]);
    assert_eq!(admin.pay(paid, "1").await["userErrors"], json!([]));
    assert_eq!(user_errors(&admin.redeem(&paid_code, "scan").await), ["WRONG_STATE code"]);
    assert_eq!(api.buyer("e").entry(&voucher).await["status"], "LOST");
    assert_eq!([api.buyer("f").outcome(&voucher).await, api.buyer("f").join(&voucher).await], ["ENDED"; 2]);
    let resumed = admin.update("Sale", &voucher, json!({ "paused": false, "stock": 9 })).await;
    assert_eq!(user_errors(&resumed), ["WRONG_STATE voucherId"]);
    admin.undo(free_used, &scan["redeemedAt"]).await;

    let _worker = site.serve(&[("role", "worker")]).await;
    until("the rest is cancelled", async || site.count("orders WHERE status = 'CANCELLED'").await == 4).await;
    let to_refund =
        admin.ask("{ orders(filter: { voucherId: 1, statuses: [PAID] }) { nodes { id } } }", json!({})).await;
    assert_eq!(to_refund["nodes"], json!([{ "id": paid }]));
    assert_eq!(admin.act("refund", &[("id", paid)]).await["order"]["status"], "REFUNDED");
    assert_eq!(api.buyer("f").outcome(&voucher).await, "ENDED");
    assert_eq!(
        admin.ask("{ vouchers(filter: { current: true }) { nodes { id } } }", json!({})).await["nodes"],
        json!([])
    );
    site.check_all(&api).await;
}

#[tokio::test]
async fn a_draw_that_is_called_off_has_no_winners() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let voucher = server.admin().open_draw(2, json!({})).await;
    let entrant = server.buyer(&enter(&server, &voucher, 0..3).await[0]);
    assert_eq!(server.admin().call_off(&voucher).await["voucher"]["sale"]["state"], "ENDED");
    entrant.until_entry_is(&voucher, "LOST").await;
    assert_eq!((entrant.outcome(&voucher).await, site.count("orders").await), ("ENDED".into(), 0));
    site.check_all(&server).await;
}

/// scripts/drill calls off 100,000 orders.
#[tokio::test]
async fn it_finishes_through_a_crash_and_a_rewind_with_pending_orders_too() {
    let (mut redis, orders) = (Node::start(&["--appendonly", "no"]).await, knob("DRILL_CALL_OFF", 2500) as usize);
    let site = Site::on_redis(&redis.url()).await;
    let (api, (_, mysql)) = (site.serve(&[("role", "api")]).await, site.proxies().await);
    let voucher = api.admin().open_sale(1_000_000).await;
    let winners = rush(&[&api], &voucher, 0..orders).await.winners;
    redis.ask::<()>(&["SAVE"]).await;
    api.admin().call_off(&voucher).await;
    redis.process.restart().await.unwrap();
    until("a gate from the past admits", async || api.buyer("late").outcome(&voucher).await == "ACCEPTED").await;

    mysql.trap("UPDATE `orders`", Trap::HoldNextReply);
    let doomed = site.serve(&[("role", "worker"), ("database_url", &mysql.url)]).await;
    mysql.until_held().await;
    drop(doomed);
    mysql.release();
    let _worker = site.serve(&[("role", "worker")]).await;
    until("all are cancelled", async || site.count("orders WHERE status = 'CANCELLED'").await == orders as u64).await;
    site.check_sales(&api).await;
    assert_eq!((site.orders(&voucher).await, &site.audit(&[]).await["violations"]), (winners, &json!([])));
}

#[tokio::test]
async fn a_free_order_whose_scan_is_undone_long_after_the_call_off_is_cancelled() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (admin, ann) = (server.admin(), server.buyer("ann"));
    let free = json!({ "sale": client::sale_input(1), "price": client::money("0", "CNY") });
    let voucher = admin.voucher(&admin.shop(json!({})).await, free).await;
    let order = ann.win(&voucher).await;
    let scanned = admin.redeem(&ann.order(&order).await["code"], "scan").await["order"]["redeemedAt"].take();
    admin.call_off(&voucher).await;
    site.execute("UPDATE sales SET touched_at = '2020-01-01'").await;
    admin.undo(&order, &scanned).await;
    until("it is cancelled", async || ann.order(&order).await["status"] == "CANCELLED").await;
}
