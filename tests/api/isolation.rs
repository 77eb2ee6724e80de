//! Whatever else is waiting, buyers get no error, and another sale can be paused.

use futures_util::{StreamExt, future::join_all, stream};

use crate::support::{
    client::rush,
    proxy::{Link, Trap},
    *,
};

const PAGE: &str = "query Page($id: ID!) { serverTime voucher(id: $id) { title sale { state remaining beginsAt } myOrder { id status } } }";
const PAY: &str =
    "mutation($id: ID!, $reference: String!) { payOrder(id: $id, paymentReference: $reference) { order { status } } }";
const SEARCH: &str = r#"shops(filter: { name: "nowhere" }) { nodes { id } }"#;

/// `rush` fails on any error.
async fn business_goes_on(server: &Server, selling: &str, other: &str) {
    for buyer in 1000..1020 {
        assert_eq!(rush(&[server], selling, buyer..buyer + 1).await.winners.len(), 1);
    }
    server.admin().change("Sale", other, json!({ "paused": true })).await;
    assert_eq!(server.buyer("late").outcome(other).await, "PAUSED");
}

async fn two_sales(server: &Server) -> (String, String) {
    (server.admin().open_sale(100_000).await, server.admin().open_sale(5).await)
}

#[tokio::test]
async fn requests_that_wait_for_a_frozen_mysql_keep_nobody_out() {
    let site = Site::new().await.with("max_in_flight", "20");
    let (_, mysql) = site.proxies().await;
    let server = site.serve(&[("database_url", &mysql.url)]).await;
    let (selling, other) = two_sales(&server).await;
    for number in 0..30 {
        server.buyer(&format!("winner-{number}")).win(&selling).await;
    }
    mysql.set(Link::Frozen);

    // Winners poll their page, and staff their list. Each kind is more than there are places.
    let refusals = std::cell::Cell::new(0);
    let poll = async |client: Client, query: &str| {
        loop {
            let reply = client.raw(query, json!({ "id": selling })).await;
            refusals.set(refusals.get() + usize::from(reply.get("data").is_none()));
        }
    };
    let pages = join_all((0..30).map(|number| poll(server.buyer(&format!("winner-{number}")), PAGE)));
    let lists = join_all((0..30).map(|_| poll(server.admin(), "{ orders { nodes { id } } }")));
    let story = async {
        until("the places are taken", async || refusals.get() >= 20).await;
        business_goes_on(&server, &selling, &other).await;
    };
    tokio::select! {
        () = story => {}
        _ = pages => {}
        _ = lists => {}
    }
}

#[tokio::test]
async fn searches_are_charged_by_the_size_of_the_catalogue() {
    let site = Site::new().await.with("rate_limit", "on").with("address_rate", "10");
    let server = site.serve(&[]).await;
    let searches =
        |count| format!("{{ {} }}", String::from_iter((0..count).map(|alias| format!("s{alias}: {SEARCH} "))));
    assert_eq!(code(&server.anonymous().raw(&searches(200), json!({})).await), "none");

    // The highest id stands for the number of shops.
    site.execute("INSERT INTO shops (id, name, search_name, address, images) VALUES (200000, 'A', 'a', 'B', '[]')")
        .await;
    let refusal = async || server.admin().raw(&searches(10), json!({})).await["errors"][0]["message"].clone();
    until("ten are too many", async || refusal().await.as_str().is_some_and(|it| it.contains("fewer searches"))).await;
    assert_eq!(code(&server.admin().raw(&searches(9), json!({})).await), "none");

    let (reader, search) = (server.anonymous(), searches(1));
    let replies = join_all((0..5).map(|_| reader.raw(&search, json!({})))).await;
    assert!(replies.iter().any(|reply| code(reply) == "RATE_LIMITED"), "{replies:?}");
    until("a client that waits as told is served", async || {
        let reply = reader.raw(&search, json!({})).await;
        let wait = reply["errors"][0]["extensions"]["retryAfterMs"].as_u64().unwrap_or(0);
        tokio::time::sleep(std::time::Duration::from_millis(wait)).await;
        code(&reply) == "none"
    })
    .await;
}

#[tokio::test]
async fn slow_searches_take_no_connection_that_others_need() {
    use mysql_async::prelude::Queryable;

    let site = Site::new().await.with("database_pool_size", "4");
    let server = site.serve(&[]).await;
    let (selling, other) = two_sales(&server).await;
    server.buyer("ann").win(&selling).await;
    // Every search now takes as long as we like.
    let mut blocker = site.connect().await;
    blocker.query_drop("LOCK TABLES shops WRITE").await.unwrap();

    let (reader, search) = (server.anonymous(), format!("{{ {SEARCH} }}"));
    let flood = join_all((0..40).map(async |_| {
        loop {
            reader.raw(&search, json!({})).await;
        }
    }));
    let story = async {
        until("searches wait", async || server.metric(r#"flashgate_mysql_waiters{pool="search"}"#).await > 20.0).await;
        assert_eq!(server.get("/readyz").await.status(), 200);
        let page = server.buyer("ann").raw(PAGE, json!({ "id": selling })).await;
        assert_eq!(page["data"]["voucher"]["myOrder"]["status"], "CONFIRMED", "{page}");
        site.redis::<()>(&["DEL", &site.key(&selling, "sale:1")]).await;
        business_goes_on(&server, &selling, &other).await;
        server.buyer("bob").win(&selling).await;
    };
    tokio::select! {
        () = story => {}
        _ = flood => {}
    }
}

/// scripts/drill sends 10,000.
// On one thread, the payers would keep the proxy from passing on what MySQL says.
#[tokio::test(flavor = "multi_thread")]
async fn a_burst_of_payments_shares_its_commits_and_starves_nobody() {
    let (site, payments) = (Site::new().await.with("database_pool_size", "2"), knob("DRILL_PAYMENTS", 800) as usize);
    let (_, mysql) = site.proxies().await;
    let server = site.serve(&[("database_url", &mysql.url), ("role", "api"), ("max_in_flight", "20000")]).await;
    let (_worker, (selling, other)) = (site.serve(&[("role", "worker")]).await, two_sales(&server).await);
    let winners = rush(&[&server], &selling, 2000..2000 + payments).await.winners;
    site.check_promises(&server).await;

    let (admin, commits) = (server.admin(), mysql.counter("COMMIT$"));
    let pay = |id| admin.ask(PAY, json!({ "id": id, "reference": id }));
    let pay = stream::iter(winners.values()).map(pay).buffer_unordered(payments);
    let (answers, ()) = tokio::join!(pay.collect::<Vec<_>>(), business_goes_on(&server, &selling, &other));
    assert!(answers.iter().all(|answer| answer["order"]["status"] == "PAID"));
    assert!((1..payments / 2).contains(&commits()), "{} commits", commits());
}

#[tokio::test]
async fn a_mutation_whose_client_hangs_up_is_finished_and_logged() {
    let site = Site::new().await.with("role", "api");
    let (_, mysql) = site.proxies().await;
    let server = site.serve(&[("database_url", &mysql.url)]).await;
    let (voucher, admin) = (server.admin().open_sale(5).await, server.admin());

    mysql.trap("COMMIT$", Trap::HoldReply);
    let own_connection =
        Client { http: reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap(), ..admin };
    let open_before = server.metric("flashgate_connections").await;
    tokio::select! {
        () = own_connection.change("Voucher", &voucher, json!({ "listed": false })) => panic!("it was answered"),
        () = mysql.until_held() => {}
    }
    until("the server sees it gone", async || server.metric("flashgate_connections").await <= open_before).await;
    mysql.release();
    until("it is logged", async || server.log().contains("updateVoucher")).await;
    assert_eq!(server.buyer("ann").outcome(&voucher).await, "NOT_FOUND");
}
