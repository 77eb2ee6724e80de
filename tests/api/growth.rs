//! Work that must not grow with the whole database. It has servers of its own, since they count for all their clients.

use flashgate::local::LocalMysql;
use tempfile::TempDir;

use crate::support::{client::ids_of, redis::Node, *};

struct Large {
    site: Site,
    redis: Node,
    _mysql: (LocalMysql, TempDir),
}

impl Large {
    /// Shop 1 has the vouchers 1 to 3, with 60,000 orders. Then come copies of a draw that has not closed, and of a sale that
    /// was called off, 5,000 each.
    async fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (mysql, redis) = (LocalMysql::start(folder.path(), &[]).await.unwrap(), Node::start(&[]).await);
        let site = Site::on(&redis.url(), &mysql.url()).await.damaged_on_purpose();
        let server = site.serve(&[]).await;
        let admin = server.admin();
        let shop = admin.shop(json!({})).await;
        for _ in 0..3 {
            admin.voucher(&shop, json!({ "sale": client::sale_input(100_000) })).await;
        }
        let (draw, called_off) = (admin.open_draw(1, json!({})).await, admin.open_sale(1).await);
        server.buyer("bob").join(&draw).await;
        admin.call_off(&called_off).await;
        drop(server);

        let numbers = "WITH RECURSIVE d (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM d WHERE n < 249),
                            numbers (n) AS (SELECT 1 + a.n * 250 + b.n FROM d AS a, d AS b)";
        let columns = site.writable_columns("sales").await;
        let copied = columns.replace("`voucher_id`", "voucher_id * 10000 + n");
        site.execute(&format!(
            "INSERT INTO sales ({columns}) {numbers} SELECT {copied} FROM sales, numbers WHERE voucher_id > 3 AND n <= 5000;
             INSERT INTO orders (id, voucher_id, shop_id, buyer_id, status, created_at, confirmed_at, updated_at) {numbers}
             SELECT n, 1 + n % 3, 1, n, IF(n % 1000 = 0, 'REFUNDED', 'EXPIRED'), '2026-01-01', '2026-01-01',
                    '2026-01-01' + INTERVAL n SECOND
             FROM numbers WHERE n <= 60000;
             INSERT INTO events (kind, size, payload, happened_at, state, asked_at, attempts, due_at) {numbers}
             SELECT 'order.expired', 0, '[]', UTC_TIMESTAMP() - INTERVAL 1 DAY, 'DONE', UTC_TIMESTAMP(), 0, UTC_TIMESTAMP()
             FROM numbers WHERE n <= 30000;
             UPDATE sales SET recorded = 20000, released = 20000, retired = TRUE WHERE voucher_id <= 3;
             UPDATE sales SET touched_at = '2020-01-01';
             ANALYZE TABLE sales, orders, events"
        ))
        .await;
        Self { site, redis, _mysql: (mysql, folder) }
    }
}

/// One after the other, since filling the tables takes longer than any of them.
#[tokio::test]
async fn heavy_no_work_grows_with_the_database() {
    let large = Large::new().await;
    a_page_of_a_shops_orders_reads_few_of_them(&large).await;
    the_reconciler_goes_on_where_its_last_round_stopped(&large).await;
    lines_and_called_off_sales_cost_no_reads_while_they_rest(&large).await;
    an_erasure_reads_only_what_belongs_to_its_buyer(&large).await;
}

async fn lines_and_called_off_sales_cost_no_reads_while_they_rest(large: &Large) {
    let site = &large.site;
    // This mode has no reconciler, which has a test of its own.
    let _server = site.serve(&[("mode", "direct")]).await;
    // It stamps the ledger twice a second, which gives the test a clock that slows down with the machine.
    let after_stamps = async |count| {
        for _ in 0..count {
            let last = site.sql::<String>("SELECT CAST(stamped_at AS CHAR) FROM uptime").await;
            let moved = async || site.sql::<String>("SELECT CAST(stamped_at AS CHAR) FROM uptime").await != last;
            until("the uptime is stamped", moved).await;
        }
        site.rows_read().await
    };
    let (before, after) = (after_stamps(4).await, after_stamps(4).await);
    assert!(after - before < 5000, "{} rows", after - before);
}

async fn the_reconciler_goes_on_where_its_last_round_stopped(large: &Large) {
    let site = &large.site;
    let _worker = site.serve(&[("role", "worker")]).await;
    let rounds_after = async |before: u64| large.redis.calls("scan").await - before;
    until("a round has ended", async || rounds_after(0).await > 0).await;
    let (rows, rounds) = (site.rows_read().await, large.redis.calls("scan").await);
    until("another has", async || rounds_after(rounds).await > 0).await;
    let (read, rounds) = (site.rows_read().await - rows, rounds_after(rounds).await);
    // Each round also loads its 1,000 sales into the gate.
    assert!(read < 30_000 * rounds, "{read} rows in {rounds} rounds");
}

async fn an_erasure_reads_only_what_belongs_to_its_buyer(large: &Large) {
    let site = &large.site;
    let server = site.serve(&[("mode", "direct")]).await;
    let (admin, ann) = (server.admin(), server.with_role("ann", "admin"));
    let order = ann.win(&admin.open_sale(1).await).await;
    ann.redeem(&admin.pay(&order, "paid").await["order"]["code"], "scan").await;

    let (rows, lookups) = (site.rows_read().await, large.redis.calls("hmget").await);
    let erasures = (0..100).map(|number| format!(r#"a{number}: eraseBuyer(buyerId: "nobody-{number}") {{ orders }} "#));
    let all = format!(r#"mutation {{ ann: eraseBuyer(buyerId: "ann") {{ orders }} {} }}"#, String::from_iter(erasures));
    assert_eq!(admin.raw(&all, json!({})).await["data"]["ann"]["orders"], 1);
    until("all are finished", async || site.count("erasures").await == 0).await;
    let (rows, lookups) = (site.rows_read().await - rows, large.redis.calls("hmget").await - lookups);
    assert!(rows < 60_000 && lookups < 100, "{rows} rows and {lookups} lookups");
    assert_eq!(site.count("orders WHERE redeemed_by LIKE 'erased-%'").await, 1);
}

async fn a_page_of_a_shops_orders_reads_few_of_them(large: &Large) {
    let site = &large.site;
    let server = site.serve(&[("role", "api")]).await;
    let manager = server.with_claims(json!({ "sub": "m", "roles": ["manager:1", "manager:9"] }));
    let query = "query($filter: OrderFilter) { orders(filter: $filter, first: 10) { nodes { id } } }";
    for (filter, expected) in [
        (json!({}), "ORDER BY id DESC"),
        (json!({ "statuses": ["EXPIRED"] }), "WHERE status = 'EXPIRED' ORDER BY id DESC"),
        (json!({ "statuses": ["REFUNDED"] }), "WHERE status = 'REFUNDED' ORDER BY id DESC"),
        (json!({ "updatedSince": "2020-01-01T00:00:00Z" }), "ORDER BY updated_at"),
    ] {
        let expected = site.sql::<String>(&format!("SELECT id FROM orders {expected} LIMIT 10")).await;
        for (caller, shop) in [(&server.admin(), json!(1)), (&manager, json!(null))] {
            let (filter, before) = (merged(filter.clone(), json!({ "shopId": shop })), site.rows_read().await);
            assert_eq!(ids_of(&caller.ask(query, json!({ "filter": filter })).await["nodes"]), expected, "{filter}");
            let read = site.rows_read().await - before;
            assert!(read < 8000, "{filter} read {read} rows");
        }
    }
}
