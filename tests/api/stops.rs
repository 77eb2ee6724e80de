//! Promise 6: a stop holds.

use std::time::Duration;

use tokio::time::timeout;

use crate::support::{client::rush, proxy::Link, redis::Node, *};

/// How soon a pause must be answered while MySQL is away.
const PROMPTLY: Duration = Duration::from_secs(3);
const PAUSE: &str = "mutation($id: ID!) { updateSale(voucherId: $id, input: { paused: true }) { voucher { sale { state } } userErrors { code } } }";

suite!(queued = "queued", direct = "direct", locked = "locked" => [no_stop_is_undone_by_a_redis_from_before_it]);

/// It restarts with what it had at the last SAVE.
async fn forgetful_redis() -> Node {
    Node::start(&["--appendonly", "no"]).await
}

async fn rewind(redis: &mut Node, server: &Server) {
    redis.process.restart().await.unwrap();
    until("Redis is back", async || server.buyer("nobody").outcome("999").await == "NOT_FOUND").await;
}

async fn no_stop_is_undone_by_a_redis_from_before_it(mode: &str) {
    let mut redis = forgetful_redis().await;
    let site = Site::on_redis(&redis.url()).await.with("mode", mode);
    // Without a worker nothing repairs the gate, as when MySQL is down too.
    let api = site.serve(&[("role", "api")]).await;
    let (admin, mut sales) = (api.admin(), Vec::new());
    let (pause, unlist, end) = (
        ("Sale", json!({ "paused": true })),
        ("Voucher", json!({ "listed": false })),
        ("Sale", json!({ "endsAt": in_seconds(-1) })),
    );
    let block = ("Voucher", json!({ "blocked": true }));
    let (restock, resume) = (("Sale", json!({ "stock": 6000 })), ("Sale", json!({ "paused": false })));
    for changes in [
        vec![&pause],
        vec![&unlist],
        vec![&block],
        vec![&end],
        vec![&pause, &restock],
        vec![&pause, &end, &resume],
        vec![&pause, &unlist, &resume],
    ] {
        let voucher = admin.open_sale(5000).await;
        sales.push((rush(&[&api], &voucher, 0..20).await.winners, voucher, changes));
    }
    redis.ask::<()>(&["SAVE"]).await;
    for (_, voucher, changes) in &sales {
        for (noun, change) in changes {
            admin.change(noun, voucher, change.clone()).await;
        }
    }

    rewind(&mut redis, &api).await;
    let false_wins = if mode == "queued" { 50 } else { 0 };
    for (_, voucher, _) in &sales {
        assert_eq!(rush(&[&api], voucher, 20..70).await.winners.len(), false_wins);
    }
    let _worker = site.serve(&[("role", "worker")]).await;
    for (winners, voucher, changes) in &sales {
        until("all is decided", async || {
            admin.sale(voucher).await["pending"] == 0 && site.audit(&[]).await["ok"] == true
        })
        .await;
        assert_eq!(&site.orders(voucher).await, winners, "{changes:?}");
        assert_eq!(
            site.count(&format!("rejected_orders WHERE voucher_id = {voucher} AND reason = 'OTHER'")).await,
            false_wins as u64
        );
    }

    admin.change("Sale", &sales[0].1, json!({ "paused": false })).await;
    api.buyer("buyer-20").win(&sales[0].1).await;
}

#[tokio::test]
async fn a_stop_under_load_rejects_nobody_who_was_admitted_before_it() {
    let site = Site::new().await;
    let (one, two) = (site.serve(&[]).await, site.serve(&[]).await);
    let (admin, voucher) = (one.admin(), one.admin().open_sale(100_000).await);
    let toggle = async || {
        for paused in [true, false].repeat(10) {
            two.admin().change("Sale", &voucher, json!({ "paused": paused })).await;
            admin.change("Voucher", &voucher, json!({ "listed": !paused })).await;
        }
    };
    let servers = [&one, &two];
    // On a slow machine a crowd can miss the pauses, or all that lies between them.
    let (mut winners, mut has_met_a_pause, mut buyers) = (rush(&servers, &voucher, 0..1).await.winners, false, 1);
    within(PATIENCE * 3, "a crowd meets both", async || {
        let (crowd, (), ()) = tokio::join!(rush(&servers, &voucher, buyers..buyers + 2000), toggle(), toggle());
        (buyers, has_met_a_pause) = (buyers + 2000, has_met_a_pause || crowd.outcomes.contains_key("PAUSED"));
        winners.extend(crowd.winners);
        has_met_a_pause && winners.len() > 1
    })
    .await;
    site.check_promises(&one).await;
    assert_eq!(site.orders(&voucher).await, winners);
}

#[tokio::test]
async fn the_audit_finds_an_order_from_after_a_stop() {
    let site = Site::new().await.damaged_on_purpose();
    let server = site.serve(&[]).await;
    let voucher = server.admin().open_sale(5).await;
    server.buyer("ann").win(&voucher).await;
    server.admin().change("Sale", &voucher, json!({ "paused": true })).await;
    assert_eq!(site.audit(&[]).await["violations"], json!([]));
    site.execute("UPDATE sales SET cut_off = cut_off - INTERVAL 1 HOUR").await;
    assert_eq!(site.audit(&[]).await["violations"][0]["promise"], 6);
}

/// A sale that the gate alone has paused, with MySQL's link still broken.
async fn paused_without_mysql(link: Link) -> (Site, Proxy, Server, String) {
    let site = Site::new().await;
    let (_, mysql) = site.proxies().await;
    let settings = [("database_url", &*mysql.url), ("role", "api")];
    let (api, other) = (site.serve(&settings).await, site.serve(&settings).await);
    let voucher = other.admin().open_sale(100).await;
    assert_eq!(api.buyer("ann").outcome(&voucher).await, "ACCEPTED");
    until("the voucher is cached for good", async || {
        site.count("outdated_items").await == 0
            && site.redis(&["HEXISTS", &format!("{}:cache:voucher:1", site.prefix), "value"]).await
    })
    .await;

    mysql.set(link);
    let answer = timeout(PROMPTLY, api.admin().ask(PAUSE, json!({ "id": voucher }))).await.unwrap();
    assert_eq!(answer, json!({ "voucher": { "sale": { "state": "PAUSED" } }, "userErrors": [] }));
    assert_eq!(other.buyer("bob").outcome(&voucher).await, "PAUSED");
    (site, mysql, api, voucher)
}

#[tokio::test]
async fn a_pause_needs_no_mysql_and_holds_when_it_is_back() {
    for link in [Link::Down, Link::Frozen] {
        let (site, mysql, api, voucher) = paused_without_mysql(link).await;
        assert_eq!(code(&api.admin().raw(PAUSE, json!({ "id": "77" })).await), "UNAVAILABLE");
        mysql.set(Link::Up);
        until("MySQL is back", async || {
            code(&api.anonymous().raw("{ shops { __typename } }", json!({})).await) == "none"
        })
        .await;

        // Neither newer terms nor a reload undo it, before any worker has seen it.
        api.admin().change("Sale", &voucher, json!({ "stock": 200 })).await;
        assert_eq!(api.buyer("bob").outcome(&voucher).await, "PAUSED");
        site.redis::<()>(&["DEL", &site.key(&voucher, "sale:1")]).await;
        assert_eq!(api.buyer("bob").outcome(&voucher).await, "PAUSED");
        assert_eq!(site.audit(&[]).await["violations"], json!([]));

        let worker = site.serve(&[("role", "worker")]).await;
        until("MySQL has it", async || site.count("sales WHERE paused AND cut_off IS NOT NULL").await == 1).await;
        site.check_promises(&api).await;
        assert_eq!((site.count("orders").await, worker.metric("flashgate_repairs_total").await), (1, 0.0));
        site.wipe_redis().await;
        assert_eq!(api.buyer("bob").outcome(&voucher).await, "PAUSED");
    }
}

#[tokio::test]
async fn its_own_manager_can_pause_without_mysql_or_a_cached_voucher() {
    let site = Site::new().await;
    let (_, mysql) = site.proxies().await;
    let api = site.serve(&[("database_url", &mysql.url), ("role", "api"), ("cache", "off")]).await;
    let voucher = api.admin().open_sale(100).await;
    mysql.set(Link::Down);
    assert_eq!(code(&api.with_role("max", "manager:2").raw(PAUSE, json!({ "id": voucher })).await), "UNAVAILABLE");
    assert_eq!(api.buyer("ann").outcome(&voucher).await, "ACCEPTED");
    let answer = api.with_role("mia", "manager:1").ask(PAUSE, json!({ "id": voucher })).await;
    assert_eq!(answer["userErrors"], json!([]));
    assert_eq!(api.buyer("bob").outcome(&voucher).await, "PAUSED");
}

#[tokio::test]
async fn a_resume_that_came_later_wins() {
    let (site, mysql, api, voucher) = paused_without_mysql(Link::Down).await;
    let held_at: String = site.redis(&["HGET", &site.key(&voucher, "pauses"), &voucher]).await;
    mysql.set(Link::Up);
    site.serve(&[("role", "api")]).await.admin().change("Sale", &voucher, json!({ "paused": false })).await;
    assert_eq!(api.buyer("bob").outcome(&voucher).await, "ACCEPTED");

    // As if a worker had read the pause just before the resume.
    site.redis::<()>(&["HSET", &site.key(&voucher, "pauses"), &voucher, &held_at]).await;
    let _worker = site.serve(&[("role", "worker")]).await;
    until("the worker has dropped it", async || site.keys("*:pauses").await.is_empty()).await;
    api.buyer("cat").win(&voucher).await;
}

#[tokio::test]
async fn a_held_pause_outlasts_a_change_of_mode() {
    let (site, _mysql, api, voucher) = paused_without_mysql(Link::Down).await;
    drop(api);
    assert_eq!(site.serve(&[("mode", "direct")]).await.buyer("bob").outcome(&voucher).await, "PAUSED");
}

#[tokio::test]
async fn a_deleted_sale_that_comes_back_is_unloaded() {
    let mut redis = forgetful_redis().await;
    let site = Site::on_redis(&redis.url()).await;
    let api = site.serve(&[("role", "api")]).await;
    let upcoming = json!({ "beginsAt": in_seconds(600) });
    let sales = [api.admin().sale_with(5, upcoming.clone()).await, api.admin().sale_with(5, upcoming).await];
    redis.ask::<()>(&["SAVE"]).await;
    for voucher in &sales {
        assert_eq!(api.admin().delete("Voucher", voucher).await["userErrors"], json!([]));
    }
    rewind(&mut redis, &api).await;
    // Time passes for the first.
    let key = site.key("1", "sale:1");
    let terms = serde_json::from_str(&site.redis::<String>(&["HGET", &key, "terms"]).await).unwrap();
    site.redis::<()>(&["HSET", &key, "terms", &merged(terms, json!({ "begins_at": 0 })).to_string()]).await;
    assert_eq!([api.buyer("ann").outcome("1").await, api.buyer("ann").outcome("2").await], ["ACCEPTED", "NOT_STARTED"]);

    let _worker = site.serve(&[("role", "worker")]).await;
    until("both are gone", async || site.keys("*:sale:*").await.is_empty()).await;
    assert_eq!([api.buyer("bob").outcome("1").await, api.buyer("bob").outcome("2").await], ["NOT_FOUND"; 2]);
}
