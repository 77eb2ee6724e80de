//! A busy process refuses a crowd by itself, and nobody can tell.

use futures_util::future::join_all;
use tokio::time::timeout;

use crate::support::{client::rush, *};

const LEASED: &str = "flashgate_leased_refusals_total";

/// Five to a request, so that even a slow machine makes a busy crowd. Its buyer has no role, and never wins.
async fn under_pressure(server: &Server, story: impl Future<Output = ()>) {
    let purchases = String::from_iter((0..5).map(|alias| format!("a{alias}: seckill(voucherId: 1) {{ outcome }} ")));
    let (script, query) = (server.buyer("script"), format!("mutation {{ {purchases} }}"));
    let crowd = join_all((0..8).map(async |_| {
        loop {
            script.raw(&query, json!({})).await;
        }
    }));
    tokio::select! {
        ended = timeout(PATIENCE * 3, story) => ended.expect("the story never ended"),
        _ = crowd => {}
    }
}

#[tokio::test]
async fn every_change_holds_on_a_leasing_server_before_it_is_answered() {
    let site = Site::new().await;
    let (quiet, busy) = (site.serve(&[]).await, site.serve(&[("role", "api")]).await);
    let (admin, voucher) = (quiet.admin(), quiet.admin().sale_with(1, json!({ "audience": { "role": "gold" } })).await);
    let (member, mut order) =
        (|name: &str| busy.with_role(name, "gold"), quiet.with_role("first", "gold").win(&voucher).await);
    let until_leased = async || {
        let before = busy.metric(LEASED).await;
        until("the server refuses by itself", async || busy.metric(LEASED).await > before).await;
    };

    let story = async {
        for round in 1..=3 {
            until_leased().await;
            assert_eq!(
                [member("first").outcome(&voucher).await, member("late").outcome(&voucher).await],
                ["ALREADY_ORDERED", "SOLD_OUT"]
            );
            admin.act("cancel", &[("id", &order)]).await;
            order = member(&format!("after a cancellation {round}")).win(&voucher).await;

            until_leased().await;
            admin.change("Sale", &voucher, json!({ "paused": true, "stock": 1 + round })).await;
            assert_eq!(member("late").outcome(&voucher).await, "PAUSED");
            until_leased().await;
            // This buyer gets the unit on the quiet server at the first possible moment, perhaps before the answer.
            let (name, resume) =
                (format!("after a resume {round}"), admin.change("Sale", &voucher, json!({ "paused": false })));
            let eager = async {
                while quiet.with_role(&name, "gold").outcome(&voucher).await != "ACCEPTED" {}
                assert_eq!(member(&name).outcome(&voucher).await, "ALREADY_ORDERED");
            };
            tokio::join!(resume, eager);
        }
    };
    under_pressure(&busy, story).await;
    site.check_all(&quiet).await;
}

#[tokio::test]
async fn a_lease_ends_when_the_sale_begins() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let voucher =
        server.admin().sale_with(1, json!({ "beginsAt": in_seconds(600), "audience": { "role": "gold" } })).await;
    let story = async {
        until("the server refuses by itself", async || server.metric(LEASED).await > 0.0).await;
        let begins_at = in_seconds(1);
        server.admin().change("Sale", &voucher, json!({ "beginsAt": begins_at })).await;
        loop {
            let asked_at = in_seconds(0);
            match &*server.with_role("ann", "gold").outcome(&voucher).await {
                "NOT_STARTED" => assert!(asked_at < begins_at),
                outcome => return assert_eq!(outcome, "ACCEPTED"),
            }
        }
    };
    under_pressure(&server, story).await;
}

#[tokio::test]
async fn losers_cost_redis_nothing() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let voucher = server.admin().open_sale(300).await;
    let winners = rush(&[&server], &voucher, 0..300).await.winners;
    site.check_promises(&server).await;
    let story = async {
        until("the server refuses by itself", async || server.metric(LEASED).await > 0.0).await;
        let again = rush(&[&server], &voucher, 0..600).await.outcomes;
        assert_eq!([again["ALREADY_ORDERED"], again["SOLD_OUT"]], [winners.len(), 300]);
        // Counted over a stretch, since a stall of the machine lets a lease run out.
        let counts = async || (server.metric(LEASED).await, server.metric("flashgate_admission_batch_size_sum").await);
        until("most of the crowd never reaches Redis", async || {
            let (leased, admitted) = counts().await;
            until("more are refused", async || server.metric(LEASED).await > leased + 300.0).await;
            let now = counts().await;
            now.0 - leased > 4.0 * (now.1 - admitted)
        })
        .await;
    };
    under_pressure(&server, story).await;
}

#[tokio::test]
async fn heavy_winners_that_keep_changing_are_not_read_again_and_again() {
    let redis = crate::support::redis::Node::start(&[]).await;
    let site = Site::on_redis(&redis.url()).await;
    let server = site.serve(&[]).await;
    let voucher = server.admin().sale_with(5000, json!({})).await;
    let winners = rush(&[&server], &voucher, 0..5000).await.winners;
    site.check_promises(&server).await;
    rush(&[&server], &voucher, 5000..6000).await;
    let mut next = 20_000;
    until("the winners have been read", async || {
        next += 500;
        rush(&[&server], &voucher, next..next + 500).await;
        redis.calls("hscan").await > 0
    })
    .await;
    let at_first = redis.calls("hscan").await;
    for (order, round) in winners.values().zip(6..12) {
        let (servers, admin) = ([&server], server.admin());
        let crowd = rush(&servers, &voucher, round * 1000..(round + 1) * 1000);
        let cancel = [("id", order.as_str())];
        tokio::join!(crowd, admin.act("cancel", &cancel));
    }
    // Each page has 1,000 winners, and the crowd had 6,000 buyers.
    let pages = redis.calls("hscan").await - at_first;
    assert!(pages <= 7, "{pages} pages of winners were read");
}
