//! Each way in which the gate can differ from the ledger, and its repair. The drills add load.

use crate::support::{client::rush, redis::Node, *};

/// A sale of 20 units, of which `buyer-0` to `buyer-4` have one each, and its key.
async fn sale_under_way() -> (Site, Server, String, String) {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let voucher = server.admin().open_sale(20).await;
    rush(&[&server], &voucher, 0..5).await;
    site.check_promises(&server).await;
    let key = site.key(&voucher, &format!("sale:{voucher}"));
    assert!(site.redis::<bool>(&["HEXISTS", &key, ":buyer-0"]).await);
    (site, server, voucher, key)
}

/// Old winners are known again, and new buyers get exactly what is left.
async fn heals(site: &Site, server: &Server, voucher: &str) {
    until("the audit passes", async || site.audit(&[]).await["ok"] == true).await;
    for (buyer, id) in site.orders(voucher).await {
        assert_eq!(server.buyer(&buyer).buy(voucher).await["order"]["id"], id);
    }
    rush(&[server], voucher, 100..140).await;
    site.check_promises(server).await;
    assert_eq!(server.admin().sale(voucher).await["remaining"], 0);
}

#[tokio::test]
async fn a_gate_from_the_past_catches_up() {
    let (site, server, voucher, key) = sale_under_way().await;
    let backup = format!("{key}:backup");
    site.redis::<()>(&["COPY", &key, &backup]).await;
    rush(&[&server], &voucher, 5..12).await;
    server.admin().change("Sale", &voucher, json!({ "stock": 25 })).await;
    site.check_promises(&server).await;

    site.redis::<()>(&["RENAME", &backup, &key]).await;
    heals(&site, &server, &voucher).await;
    assert_eq!(site.count("orders").await, 25);
}

#[tokio::test]
async fn a_pending_buyer_whose_order_is_lost_gives_the_unit_back() {
    let (site, server, voucher, _) = sale_under_way().await;
    site.add_ghost(&voucher).await;
    heals(&site, &server, &voucher).await;
    assert_eq!(server.buyer("ghost").outcome(&voucher).await, "SOLD_OUT");
}

#[tokio::test]
async fn a_lost_and_an_extra_order_do_not_cancel_out() {
    let (site, server, voucher, key) = sale_under_way().await;
    let swap = "redis.call('HDEL', KEYS[1], ':buyer-0') \
        redis.call('HSET', KEYS[1], ':ghost', redis.call('HGET', KEYS[1], ':buyer-1'), 'checksum', 7)";
    site.redis::<()>(&["EVAL", swap, "1", &key]).await;
    heals(&site, &server, &voucher).await;
    assert_eq!(server.buyer("ghost").outcome(&voucher).await, "SOLD_OUT");
}

#[tokio::test]
async fn a_single_lost_buyer_is_restored() {
    let (site, server, voucher, _) = sale_under_way().await;
    site.forget_buyer(&voucher, "buyer-3").await;
    heals(&site, &server, &voucher).await;
}

/// As the manual has it: stop, load the backup, delete Redis's keys, and start.
#[tokio::test]
async fn a_ledger_restored_from_a_backup_wins() {
    let (site, server, voucher, _) = sale_under_way().await;
    site.copy_mysql().await;
    server.admin().change("Sale", &voucher, json!({ "stock": 30 })).await;
    rush(&[&server], &voucher, 5..12).await;
    site.check_promises(&server).await;

    drop(server);
    site.rewind_mysql().await;
    site.wipe_redis().await;
    heals(&site, &site.serve(&[]).await, &voucher).await;
    assert_eq!((site.count("orders").await, site.count("setbacks").await), (20, 0));
}

#[tokio::test]
async fn a_destroyed_consumer_group_is_made_anew() {
    let (site, server, voucher, _) = sale_under_way().await;
    assert!(site.redis::<bool>(&["XGROUP", "DESTROY", &site.key(&voucher, "queue:stream-group"), "writers"]).await);
    heals(&site, &server, &voucher).await;
    assert_eq!(server.carried_by("sweeper").await, 0.0);
}

#[tokio::test]
async fn a_healthy_sale_is_never_repaired() {
    let site = Site::new().await;
    let (one, two) = (site.serve(&[]).await, site.serve(&[]).await);
    let (voucher, mut buyers) = (one.admin().open_sale(1_000_000).await, 0);
    let (crowd, audits) = tokio::join!(
        async {
            while site.count("sales WHERE paused").await == 0 {
                buyers += rush(&[&one, &two], &voucher, buyers..buyers + 200).await.winners.len();
            }
            buyers
        },
        async {
            let mut audits = Vec::new();
            for _ in 0..12 {
                audits.push(site.audit(&[]).await["violations"].take());
            }
            let stop = site.count("orders").await;
            until("it sells on", async || site.count("orders").await > stop + 2000).await;
            site.execute("UPDATE sales SET paused = TRUE, version = version + 1").await;
            audits
        }
    );
    assert_eq!(audits, vec![json!([]); 12]);
    site.check_promises(&one).await;
    assert_eq!(site.count("orders").await, crowd as u64);
    for server in [one, two] {
        assert_eq!(server.metric("flashgate_repairs_total{fault=\"wrong_buyers\"}").await, 0.0);
    }
}

/// scripts/drill runs it with a million buyers.
#[tokio::test]
async fn a_large_sale_reloads_and_retires() {
    let (buyers, redis) = (knob("DRILL_BUYERS", 12_000), Node::start(&[]).await);
    let site = Site::on_redis(&redis.url()).await;
    let voucher = site.serve(&[]).await.admin().open_sale(buyers as u32 + 1).await;
    let digits = Vec::from_iter((0..1000).map(|digit| format!("SELECT {digit} AS n"))).join(" UNION ALL ");
    site.execute(&format!(
        "CREATE TABLE digits AS {digits};
         INSERT INTO orders (id, voucher_id, buyer_id, status, created_at, confirmed_at, updated_at)
         SELECT (a.n * 1000 + b.n + 1) * 64 + 1, {voucher}, CONCAT('buyer-', a.n * 1000 + b.n), 'CONFIRMED', NOW(), NOW(), NOW()
         FROM digits a, digits b WHERE a.n * 1000 + b.n < {buyers};
         UPDATE sales SET recorded = {buyers}, checksum = (SELECT MOD(SUM(id), 4294967296) FROM orders)"
    ))
    .await;
    redis.ask::<()>(&["FLUSHALL"]).await;

    let server = site.serve(&[]).await;
    let patience = PATIENCE * (1 + buyers as u32 / 250_000);
    within(patience, "it is loaded", async || server.log().contains("sale loaded")).await;
    assert_eq!(server.buyer(&format!("buyer-{}", buyers - 1)).outcome(&voucher).await, "ALREADY_ORDERED");
    server.buyer("ann").win(&voucher).await;
    assert_eq!(server.buyer("bob").outcome(&voucher).await, "SOLD_OUT");
    assert_eq!(site.keys("*:sale:*").await.len(), 1);

    server
        .admin()
        .change("Sale", &voucher, json!({ "beginsAt": in_seconds(-200_000), "endsAt": in_seconds(-90_000) }))
        .await;
    until("it retires", async || {
        site.count("sales WHERE retired").await == 1 && site.keys("*:sale:*").await.is_empty()
    })
    .await;
}

#[tokio::test]
async fn idle_sales_cost_a_share_of_each_round_however_many_workers_run() {
    let redis = Node::start(&[]).await;
    let site = Site::on_redis(&redis.url()).await;
    let api = site.serve(&[("role", "api")]).await;
    let (busy, idle) = (api.admin().open_sale(20).await, 4000);
    // Loading each would take long, so they are copies of the first, in both places.
    site.execute(&format!(
        "INSERT INTO sales (voucher_id, stock, released, begins_at, ends_at, paused, listed, version, recorded, checksum,
           rejected, offer_version, was_open, changed_at, retired, touched_at, details)
         WITH RECURSIVE d (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM d WHERE n < 99)
         SELECT 2 + a.n * 100 + b.n, stock, 0, begins_at, ends_at, 0, 1, 1, 0, 0, 0, 0, 0, changed_at, 0, '2020-01-01', details
         FROM sales, d AS a, d AS b WHERE a.n * 100 < {idle}"
    ))
    .await;
    let copy =
        "for id = 2, ARGV[2] + 1 do redis.call('COPY', KEYS[1], ARGV[1] .. ':{p' .. id % 16 .. '}:sale:' .. id) end";
    site.redis::<()>(&["EVAL", copy, "1", &site.key(&busy, "sale:1"), &site.prefix, &idle.to_string()]).await;

    let (began, worker) = (std::time::Instant::now(), [("role", "worker")]);
    let _workers = tokio::join!(site.serve(&worker), site.serve(&worker), site.serve(&worker));
    // Each round ends with one SCAN.
    let earlier = redis.calls("scan").await;
    let rounds = async || redis.calls("scan").await - earlier;
    until("some rounds have run", async || rounds().await >= 4).await;
    let looks = redis.calls("hmget").await;
    assert!(looks <= 1010 * (rounds().await + 1) && rounds().await <= began.elapsed().as_secs() + 1, "{looks} looks");

    // Every round sees a busy sale, and an idle one is seen in its turn.
    api.buyer("ann").win(&busy).await;
    let (before, lost) = (rounds().await, [site.key(&busy, "sale:1"), site.key("3000", "sale:3000")]);
    assert_eq!(site.redis::<u64>(&["DEL", &lost[0], &lost[1]]).await, 2);
    until("the busy one is back", async || site.redis(&["EXISTS", &lost[0]]).await).await;
    assert!(rounds().await <= before + 3);
    until("the idle one is back", async || site.redis(&["EXISTS", &lost[1]]).await).await;
}
