//! Promise 9: every committed change of an order is an event, and reaches the merchant.

use crate::support::{
    client::{ERRORS, money, rush, sale_input},
    proxy::Trap,
    receiver::{Answer, Receiver},
    *,
};

suite!(queued = "queued", direct = "direct", locked = "locked" => [every_change_is_one_event]);

/// As if the pause before each retry had passed.
const HURRY: &str = "UPDATE events SET due_at = (SELECT since FROM webhooks) WHERE state = 'WAITING' AND attempts > 0 AND claim IS NULL";

async fn backlog(server: &Server) -> Value {
    server.admin().ask("{ system { webhooks { waiting oldestWaitingSeconds failed lastError } } }", json!({})).await["webhooks"].take()
}

async fn resend(server: &Server, since: &Value, only_failed: bool) -> Value {
    let resend =
        format!("mutation {{ resendWebhooks(since: {since}, onlyFailed: {only_failed}) {{ events {ERRORS} }} }}");
    server.admin().ask(&resend, json!({})).await
}

async fn every_change_is_one_event(mode: &str) {
    let (site, receiver) =
        (Site::new().await.with("mode", mode).with("payment_grace_seconds", "0"), Receiver::start().await);
    let (_, mysql) = site.proxies().await;
    let api = site.serve(&[("role", "api"), ("database_url", &mysql.url)]).await;
    let worker = site.serve(&receiver.settings(&[("role", "worker"), ("log_level", "debug")])).await;
    let (admin, voucher) =
        (api.admin(), api.admin().sale_with(2, json!({ "paymentWindowSeconds": 600, "waitingList": true })).await);
    let (ann, bob) = (api.buyer("ann").win(&voucher).await, api.buyer("bob").win(&voucher).await);
    assert_eq!(
        [api.buyer("cat").outcome(&voucher).await, api.buyer("cat").join(&voucher).await],
        ["SOLD_OUT", "JOINED"]
    );

    mysql.trap("COMMIT$", Trap::CutReply);
    let paid = admin.pay(&ann, "reference").await["order"].take();
    admin.pay(&ann, "reference").await;
    assert_eq!(user_errors(&admin.pay(&bob, "reference").await), ["CONFLICT paymentReference"]);
    admin.undo(&ann, &admin.redeem(&paid["code"], "scan").await["order"]["redeemedAt"]).await;
    admin.act("refund", &[("id", &ann)]).await;
    api.buyer("cat").until_entry_is(&voucher, "WON").await;
    site.execute(&format!("UPDATE orders SET pay_by = '2020-01-01' WHERE id = {bob}")).await;
    until("it expires", async || admin.order(&bob).await["status"] == "EXPIRED").await;
    admin.call_off(&voucher).await;

    let events = receiver.until_taken(9).await;
    let story = |buyer: &str| {
        let own = events.iter().filter(|event| event["data"]["buyerId"] == buyer);
        Vec::from_iter(own.map(|event| format!("{} {}", &text(&event["type"])[6..], text(&event["data"]["status"]))))
            .join(", ")
    };
    assert_eq!(
        story("ann"),
        "confirmed CONFIRMED, paid PAID, redeemed REDEEMED, redemption_undone PAID, refunded REFUNDED"
    );
    assert_eq!(
        [story("bob"), story("cat")],
        ["confirmed CONFIRMED, expired EXPIRED", "confirmed CONFIRMED, cancelled CANCELLED"]
    );
    let mut data = merged(paid.clone(), json!({ "voucherId": voucher, "shopId": "1", "price": money("10.00", "CNY") }));
    data.as_object_mut().unwrap().remove("code");
    assert_eq!(events[2], json!({ "type": "order.paid", "timestamp": paid["updatedAt"], "data": data }));

    until("none waits", async || backlog(&api).await["waiting"] == 0).await;
    assert_eq!((site.sql::<u64>("SELECT CAST(SUM(size) AS SIGNED) FROM events").await[0], receiver.requests()), (9, 9));
    assert!(!worker.log().contains("private-path") && !worker.log().contains("whsec"));
}

#[tokio::test]
async fn a_rejection_is_an_event_and_a_repeated_delivery_is_none() {
    let (site, receiver) = (Site::new().await, Receiver::start().await);
    let (_, mysql) = site.proxies().await;
    let api = site.serve(&[("role", "api")]).await;
    let voucher = api.admin().open_sale(2).await;
    rush(&[&api], &voucher, 0..2).await;
    site.execute("UPDATE sales SET stock = 1, version = version + 1").await;
    // The first sender's moment, from which on events are sent.
    site.execute("INSERT INTO webhooks VALUES (1, '2020-01-01', '2020-01-01', '', NULL)").await;

    mysql.trap("COMMIT$", Trap::CutReply);
    let _writer = site.serve(&[("role", "worker"), ("database_url", &mysql.url)]).await;
    until("both are settled", async || api.admin().sale(&voucher).await["pending"] == 0).await;
    let _sender = site.serve(&receiver.settings(&[("role", "worker")])).await;
    let mut events = Vec::from_iter(
        receiver.until_taken(2).await.iter().map(|it| format!("{} {}", it["type"], it["data"]["rejectionReason"])),
    );
    events.sort();
    assert_eq!(events, [r#""order.confirmed" null"#, r#""order.rejected" "SOLD_OUT""#]);
    assert_eq!(site.sql::<u64>("SELECT CAST(SUM(size) AS SIGNED) FROM events").await, [2]);
}

#[tokio::test]
async fn history_and_other_types_are_sent_only_when_asked_for() {
    let (site, receiver) = (Site::new().await, Receiver::start().await);
    let server = site.serve(&[]).await;
    let (admin, voucher, long_ago) = (server.admin(), server.admin().open_sale(5).await, json!(in_seconds(-60)));
    let old = server.buyer("ann").win(&voucher).await;
    admin.pay(&old, &old).await;
    assert_eq!(backlog(&server).await, Value::Null);
    assert_eq!(user_errors(&resend(&server, &long_ago, false).await), ["WRONG_STATE since"]);

    let _worker =
        site.serve(&receiver.settings(&[("role", "worker"), ("webhook_events", "order.paid, Order.Refunded")])).await;
    let new = server.buyer("bob").win(&voucher).await;
    admin.pay(&new, &new).await;
    let first = receiver.until_taken(1).await.remove(0);
    until("none waits", async || backlog(&server).await["waiting"] == 0).await;
    assert_eq!((receiver.requests(), &first["data"]["id"], &first["type"]), (1, &json!(new), &json!("order.paid")));

    assert_eq!(resend(&server, &long_ago, true).await["events"], 0);
    assert_eq!(resend(&server, &first["timestamp"], false).await["events"], 1);
    until("it comes again", async || receiver.requests() == 2).await;
    assert_eq!(resend(&server, &long_ago, false).await["events"], 2);
    assert_eq!(receiver.until_taken(2).await[0]["data"]["id"], old);
}

#[tokio::test]
async fn events_that_always_fail_hold_up_no_other_and_can_be_sent_again() {
    let (site, receiver) = (Site::new().await, Receiver::start().await);
    receiver.answer(|event| match event["data"]["buyerId"].as_str().unwrap() {
        "buyer-1" => Answer::Status(500),
        "buyer-2" => Answer::Status(307),
        "buyer-3" => Answer::Never,
        "buyer-4" => Answer::Endless,
        _ => Answer::Status(200),
    });
    let server = site.serve(&receiver.settings(&[])).await;
    let voucher = server.admin().open_sale(300).await;
    rush(&[&server], &voucher, 0..300).await;
    assert_eq!(receiver.until_taken(297).await.len(), 297);
    assert!(receiver.was_passed_while_hanging(), "the others have waited for the one that hangs");
    let attempts = |outcome: &str| format!("flashgate_webhook_attempts_total{{outcome=\"{outcome}\"}}");
    until("three wait", async || backlog(&server).await["waiting"] == 3).await;
    until("the one that hangs is given up", async || server.metric_if_any(&attempts("timed_out")).await.is_some())
        .await;
    assert!(server.metric(&attempts("refused")).await >= 2.0);

    receiver.answer(|_| Answer::Status(503));
    until("their time runs out", async || {
        site.execute(&format!("UPDATE events SET asked_at = '2020-01-01' WHERE state = 'WAITING'; {HURRY}")).await;
        server.metric("flashgate_webhook_failed").await == 3.0
    })
    .await;
    let shown = backlog(&server).await;
    assert!(
        shown["waiting"] == 0 && shown["failed"] == 3 && text(&shown["lastError"]).contains("The endpoint"),
        "{shown}"
    );
    receiver.answer(|_| Answer::Status(200));
    assert_eq!(resend(&server, &json!(in_seconds(-600)), true).await["events"], 3);
    assert_eq!(receiver.until_taken(300).await.len(), 300);
}

#[tokio::test]
async fn an_endpoint_that_is_down_is_probed() {
    let (site, receiver) = (Site::new().await, Receiver::start().await);
    receiver.answer(|_| Answer::Status(502));
    let server = site.serve(&receiver.settings(&[])).await;
    let (voucher, began) = (server.admin().open_sale(1500).await, std::time::Instant::now());
    rush(&[&server], &voucher, 0..1500).await;
    until("all wait for a while", async || {
        let shown = backlog(&server).await;
        shown["waiting"] == 1500 && shown["oldestWaitingSeconds"].as_f64() > Some(3.0)
    })
    .await;
    // Those that were under way when it was found to be down, and one for each second since.
    assert!(receiver.requests() as u64 <= 20 + 64 + began.elapsed().as_secs() + 1, "{} requests", receiver.requests());
    assert!(text(&backlog(&server).await["lastError"]).ends_with("answered 502 Bad Gateway."));

    until("even those that were never tried run out", async || {
        site.execute("UPDATE events SET asked_at = '2020-01-01'").await;
        backlog(&server).await["failed"].as_u64() > Some(1000)
    })
    .await;
    receiver.answer(|_| Answer::Status(200));
    until("all arrive", async || {
        resend(&server, &json!(in_seconds(-600)), true).await;
        site.execute(HURRY).await;
        receiver.taken().len() == 1500
    })
    .await;
}

#[tokio::test]
async fn no_number_of_refused_events_delays_a_good_one() {
    for status in [422, 500] {
        let (site, receiver) = (Site::new().await, Receiver::start().await);
        let is_good = |event: &Value| text(&event["data"]["buyerId"]).ends_with("00");
        receiver.answer(move |event| Answer::Status(if is_good(event) { 204 } else { status }));
        let server = site.serve(&receiver.settings(&[])).await;
        let voucher = server.admin().open_sale(3000).await;
        server.buyer("first-00").win(&voucher).await;
        receiver.until_taken(1).await;
        rush(&[&server], &voucher, 1..3000).await;
        assert_eq!(receiver.until_taken(30).await.len(), 30);
    }
}

#[tokio::test]
async fn an_endpoint_that_asks_for_silence_gets_it() {
    let gone = (Answer::Status(410), "until a restart.");
    let far = Answer::Later(503, "Fri, 31 Dec 2100 23:59:59 GMT");
    for (answer, said) in [(Answer::Later(429, "600"), "Too Many Requests."), (far, "Service Unavailable."), gone] {
        let (site, receiver) = (Site::new().await, Receiver::start().await);
        receiver.answer(move |_| answer);
        let server = site.serve(&receiver.settings(&[])).await;
        let voucher = server.admin().open_sale(9).await;
        server.buyer("ann").win(&voucher).await;
        until("it has answered", async || {
            backlog(&server).await["lastError"].as_str().is_some_and(|error| error.ends_with(said))
        })
        .await;

        receiver.answer(|_| Answer::Status(204));
        server.buyer("bob").win(&voucher).await;
        until("both have waited", async || {
            let shown = backlog(&server).await;
            assert_eq!(receiver.requests(), 1);
            shown["waiting"] == 2 && shown["oldestWaitingSeconds"].as_f64() > Some(3.0)
        })
        .await;
        let _fresh = site.serve(&receiver.settings(&[("role", "worker")])).await;
        receiver.until_taken(1).await;
    }
}

#[tokio::test]
async fn a_retry_after_holds_back_its_own_event() {
    let (site, receiver) = (Site::new().await, Receiver::start().await);
    receiver.answer(|it| if it["data"]["buyerId"] == "ann" { Answer::Later(409, "600") } else { Answer::Status(204) });
    let server = site.serve(&receiver.settings(&[])).await;
    let voucher = server.admin().open_sale(9).await;
    server.buyer("ann").win(&voucher).await;
    until("it is put off", async || site.count("events WHERE due_at > asked_at + INTERVAL 600 SECOND").await == 1)
        .await;
    server.buyer("bob").win(&voucher).await;
    assert_eq!(receiver.until_taken(1).await[0]["data"]["buyerId"], "bob");
}

#[tokio::test]
async fn events_are_pruned_seven_days_after_they_happened_or_failed() {
    let site = Site::new().await;
    let api = site.serve(&[("role", "api"), ("mode", "direct")]).await;
    let voucher = api.admin().voucher(&api.admin().shop(json!({})).await, json!({ "sale": sale_input(300) })).await;
    rush(&[&api], &voucher, 0..300).await;
    // Ten were asked for again just now, ten failed 6 days ago, and ten 8 days ago.
    site.execute(
        "UPDATE events SET happened_at = happened_at - INTERVAL IF(id <= 30, 264, IF(id <= 250, 169, 167)) HOUR;
         UPDATE events SET asked_at = happened_at WHERE id > 10;
         UPDATE events SET state = 'FAILED', asked_at = asked_at + INTERVAL IF(id <= 20, 2, 0) DAY
         WHERE id BETWEEN 11 AND 30",
    )
    .await;
    let _worker = site.serve(&[("role", "worker"), ("mode", "direct")]).await;
    until("the old ones are gone", async || site.count("events").await <= 70).await;
    assert_eq!(site.count("events WHERE id <= 20 OR id > 250").await, 70);
}

#[tokio::test]
async fn a_malformed_url_or_secret_stops_start_up_and_is_not_repeated() {
    let (site, receiver) = (Site::new().await, Receiver::start().await);
    for (setting, value, advice) in [
        ("webhook_url", "shop.example/private", "https://"),
        ("webhook_url", "ftp://private", "https://"),
        ("webhook_secret", "whsec_private!", "base64"),
        ("webhook_secret", "whsec_privateAAAAA", "24 or more bytes"),
        ("webhook_secret", "", "needs a webhook_secret"),
        ("webhook_events", "order.won", "order.confirmed"),
    ] {
        let said = site.refusal(&receiver.settings(&[(setting, value)])).await;
        assert!(said.contains(setting) && said.contains(advice) && !said.contains("private"), "{said}");
    }
}

#[tokio::test]
async fn an_event_names_a_later_order_and_a_branch() {
    let (site, receiver) = (Site::new().await, Receiver::start().await);
    let server = site.serve(&receiver.settings(&[])).await;
    let admin = server.admin();
    let (shop, branch) = (admin.shop(json!({})).await, admin.shop(json!({})).await);
    let sale = merged(sale_input(2), json!({ "perBuyer": 2 }));
    let voucher = admin.voucher(&shop, json!({ "alsoAt": [branch], "sale": sale })).await;
    let two = server.buyer("ann").win_several(&voucher, 2).await;
    let paid = admin.pay_all(&two, "both").await;
    admin.redeem(&paid["orders"][0]["code"], "scan").await;
    server.with_role("till", "till:2").redeem(&paid["orders"][1]["code"], "scan").await;

    let facts = |it: &Value| format!("{} {} {}", text(&it["type"]), it["data"]["number"], it["data"]["branchId"]);
    let mut events = Vec::from_iter(receiver.until_taken(6).await.iter().map(facts));
    events.sort();
    let expected = [
        "confirmed 1 null",
        "confirmed null null",
        "paid 1 null",
        "paid null null",
        "redeemed 1 \"2\"",
        "redeemed null null",
    ];
    assert_eq!(events, expected.map(|it| format!("order.{it}")));
}
