//! Waiting lists: every unit that comes back goes to the head of the line.

use futures_util::future::join_all;

use crate::support::{
    line::{by_ticket, enter},
    redis::Node,
    *,
};

suite!(queued = "queued", direct = "direct", locked = "locked" => [
    every_unit_that_comes_back_goes_to_the_head,
    a_stopped_sale_serves_nobody_and_lost_is_final,
    on_sale_is_said_only_when_a_unit_can_be_bought,
]);

/// Sold out to "first", with these buyers in line.
async fn sold_out(server: &Server, waiting: &[&str]) -> (String, String) {
    let voucher = server.admin().sale_with(1, json!({ "waitingList": true, "paymentWindowSeconds": 600 })).await;
    assert_eq!(server.buyer("early").join(&voucher).await, "ON_SALE");
    let order = server.buyer("first").win(&voucher).await;
    for buyer in waiting {
        assert_eq!(server.buyer(buyer).join(&voucher).await, "JOINED");
    }
    (voucher, order)
}

async fn every_unit_that_comes_back_goes_to_the_head(mode: &str) {
    let site = Site::new().await.with("mode", mode).with("payment_grace_seconds", "0");
    let (one, two) = (site.serve(&[]).await, site.serve(&[]).await);
    let (admin, (voucher, first)) = (one.admin(), sold_out(&one, &["ann", "bob", "cat", "dan", "eve"]).await);
    two.buyer("bob").leave(&voucher).await;
    assert_eq!(two.buyer("bob").join(&voucher).await, "JOINED");
    assert_eq!(
        [&one.buyer("ann").entry(&voucher).await["ahead"], &one.buyer("bob").entry(&voucher).await["ahead"]],
        [0, 4]
    );

    let hammer = join_all((0..4).map(async |_| {
        loop {
            assert_eq!(two.buyer("script").outcome(&voucher).await, "SOLD_OUT");
            assert_eq!(two.anonymous().sale(&voucher).await["state"], "SOLD_OUT");
        }
    }));
    let story = async {
        let order_of = async |buyer| text(&one.buyer(buyer).until_entry_is(&voucher, "WON").await["order"]["id"]);
        admin.act("cancel", &[("id", &first)]).await;
        site.execute(&format!("UPDATE orders SET pay_by = '2020-01-01' WHERE id = {}", order_of("ann").await)).await;
        let paid = order_of("cat").await;
        admin.pay(&paid, "reference").await;
        admin.act("refund", &[("id", &paid)]).await;
        order_of("dan").await;
        admin.change("Sale", &voucher, json!({ "stock": 2 })).await;
        site.until_winners_are(&voucher, &["first", "ann", "cat", "dan", "eve"]).await;
    };
    tokio::select! {
        () = story => {}
        _ = hammer => {}
    }
    assert_eq!(
        [two.buyer("ann").join(&voucher).await, two.buyer("first").join(&voucher).await],
        ["ALREADY_ORDERED"; 2]
    );
    assert_eq!(one.buyer("bob").entry(&voucher).await["ahead"], 0);

    admin.change("Sale", &voucher, json!({ "stock": 4 })).await;
    until("the rest is for everybody", async || two.buyer("script").outcome(&voucher).await == "ACCEPTED").await;
    assert_eq!(one.buyer("bob").entry(&voucher).await["status"], "WON");
    site.check_all(&one).await;
    assert!(!(one.log() + &two.log()).contains("differs"));
}

async fn a_stopped_sale_serves_nobody_and_lost_is_final(mode: &str) {
    let site = Site::new().await.with("mode", mode);
    let server = site.serve(&[]).await;
    let (admin, (voucher, first)) = (server.admin(), sold_out(&server, &["ann", "bob"]).await);
    let (ann, bob) = (server.buyer("ann"), server.buyer("bob"));
    // Once another line has been served, the usher has been past this one too.
    let a_round_passes = async || {
        let (other, order) = sold_out(&server, &["ann"]).await;
        admin.act("cancel", &[("id", &order)]).await;
        ann.until_entry_is(&other, "WON").await;
        assert_eq!(site.winners(&voucher).await, ["first"]);
    };

    admin.change("Sale", &voucher, json!({ "paused": true })).await;
    admin.act("cancel", &[("id", &first)]).await;
    a_round_passes().await;
    admin.change("Voucher", &voucher, json!({ "listed": false })).await;
    admin.change("Sale", &voucher, json!({ "paused": false })).await;
    a_round_passes().await;
    admin.change("Sale", &voucher, json!({ "endsAt": in_seconds(-1) })).await;
    admin.change("Voucher", &voucher, json!({ "listed": true })).await;
    assert_eq!((ann.join(&voucher).await, &ann.entry(&voucher).await["status"]), ("ENDED".into(), &json!("LOST")));

    admin.change("Sale", &voucher, json!({ "endsAt": in_seconds(600) })).await;
    until("it is open", async || server.buyer("cat").outcome(&voucher).await == "ACCEPTED").await;
    assert_eq!((bob.join(&voucher).await, &ann.entry(&voucher).await["status"]), ("JOINED".into(), &json!("LOST")));
    admin.change("Sale", &voucher, json!({ "waitingList": false })).await;
    assert_eq!(
        (bob.join(&voucher).await, &bob.leave(&voucher).await["entry"]["status"]),
        ("NO_LINE".into(), &json!("LOST"))
    );
    assert_eq!(user_errors(&server.buyer("dan").leave(&voucher).await), ["NOT_FOUND voucherId"]);
    site.check_all(&server).await;
}

#[tokio::test]
async fn a_draw_s_losers_stay_in_their_drawn_order() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (admin, voucher) = (server.admin(), server.admin().open_draw(3, json!({ "waitingList": true })).await);
    let entrants = enter(&server, &voucher, 0..1100).await;
    let mut order = by_ticket(&admin.close_draw(&voucher).await["seed"], entrants);
    site.until_winners_are(&voucher, &order[..3]).await;
    let ahead = async |buyer: &str| server.buyer(buyer).entry(&voucher).await["ahead"].take();
    until("all are numbered", async || ahead(&order[1099]).await == 1096).await;
    assert_eq!([ahead(&order[3]).await, ahead(&order[1050]).await], [0, 1047]);

    let leaver = order.remove(4);
    server.buyer(&leaver).leave(&voucher).await;
    assert_eq!(server.buyer(&leaver).join(&voucher).await, "JOINED");
    assert_eq!(
        (ahead(&leaver).await, &server.buyer(&leaver).entry(&voucher).await["ticket"]),
        (json!(1096), &Value::Null)
    );
    order.push(leaver);
    admin.change("Sale", &voucher, json!({ "stock": 1100 })).await;
    site.until_winners_are(&voucher, &order).await;
    site.check_all(&server).await;
}

#[tokio::test]
async fn pending_orders_keep_their_units_from_the_line() {
    let site = Site::new().await;
    let api = site.serve(&[("role", "api")]).await;
    let voucher = api.admin().open_sale(1).await;
    assert_eq!(
        [api.buyer("ann").outcome(&voucher).await, api.buyer("bob").join(&voucher).await],
        ["ACCEPTED", "NO_LINE"]
    );
    api.admin().change("Sale", &voucher, json!({ "waitingList": true })).await;
    assert_eq!(
        [api.buyer("ann").join(&voucher).await, api.buyer("bob").join(&voucher).await],
        ["ALREADY_ORDERED", "JOINED"]
    );

    // Its queue is another, so only the sweeper brings the order, long after the usher has begun.
    let _worker = site.serve(&[("role", "worker"), ("queue", "list")]).await;
    site.check_all(&api).await;
    assert_eq!(site.winners(&voucher).await, ["ann"]);
    api.admin().change("Sale", &voucher, json!({ "endsAt": in_seconds(1) })).await;
    api.buyer("bob").until_entry_is(&voucher, "LOST").await;
}

#[tokio::test]
async fn a_redis_from_before_the_line_gives_no_unit_past_it() {
    let mut redis = Node::start(&["--appendonly", "no"]).await;
    let site = Site::on_redis(&redis.url()).await;
    let (api, worker) = (site.serve(&[("role", "api")]).await, site.serve(&[("role", "worker")]).await);
    let voucher = api.admin().sale_with(1, json!({ "waitingList": true })).await;
    redis.ask::<()>(&["SAVE"]).await;
    let first = api.buyer("first").win(&voucher).await;
    assert_eq!(api.buyer("ann").join(&voucher).await, "JOINED");
    drop(worker);
    api.admin().act("cancel", &[("id", &first)]).await;

    redis.process.restart().await.unwrap();
    until("the script is let in", async || api.buyer("script").outcome(&voucher).await == "ACCEPTED").await;
    let _worker = site.serve(&[("role", "worker")]).await;
    site.until_winners_are(&voucher, &["first", "ann"]).await;
    site.check_sales(&api).await;
    assert_eq!(site.count("rejected_orders WHERE reason = 'OTHER'").await, 1);
}

#[tokio::test]
async fn a_draw_keeps_its_line_unless_told_not_to() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let admin = server.admin();
    let voucher = admin.sale_with(1, json!({ "beginsAt": in_seconds(1800), "draw": {} })).await;
    let entrants = enter(&server, &voucher, 0..3).await;
    let order = by_ticket(&admin.close_draw(&voucher).await["seed"], entrants);
    let won = server.buyer(&order[0]).until_entry_is(&voucher, "WON").await;
    admin.act("cancel", &[("id", &text(&won["order"]["id"]))]).await;
    assert_eq!(server.buyer("script").outcome(&voucher).await, "SOLD_OUT");
    site.until_winners_are(&voucher, &order[..2]).await;
    assert_eq!(admin.line(&admin.open_sale(1).await).await["waitingList"], false);
}

async fn on_sale_is_said_only_when_a_unit_can_be_bought(mode: &str) {
    let site = Site::new().await.with("mode", mode);
    let server = site.serve(&[("role", "api")]).await;
    let worker = site.serve(&[("role", "worker")]).await;
    let (admin, (voucher, order)) = (server.admin(), sold_out(&server, &["ann"]).await);
    until("it is written", async || admin.sale(&voucher).await["pending"] == 0).await;
    // No usher is left to notice that the line has emptied.
    drop(worker);
    admin.act("cancel", &[("id", &order)]).await;
    server.buyer("ann").leave(&voucher).await;
    assert_eq!(server.buyer("bob").join(&voucher).await, "ON_SALE");
    assert_eq!(server.buyer("bob").outcome(&voucher).await, "ACCEPTED");

    admin.change("Sale", &voucher, json!({ "paused": true, "stock": 2 })).await;
    assert_eq!(server.buyer("cat").join(&voucher).await, "JOINED");
    let _worker = site.serve(&[("role", "worker")]).await;
    admin.change("Sale", &voucher, json!({ "paused": false })).await;
    site.until_winners_are(&voucher, &["first", "bob", "cat"]).await;
}

#[tokio::test]
async fn those_who_have_left_are_not_ahead() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (voucher, order) = sold_out(&server, &["a", "b", "c", "d", "e", "f", "g"]).await;
    for buyer in ["a", "c", "d"] {
        server.buyer(buyer).leave(&voucher).await;
    }
    assert_eq!(server.buyer("c").join(&voucher).await, "JOINED");
    let places = async || {
        let page = server.admin().ask("{ entries(voucherId: 1) { nodes { buyerId ahead } } }", json!({})).await;
        let waiting = page["nodes"].as_array().unwrap().iter().filter(|it| !it["ahead"].is_null());
        String::from_iter(waiting.map(|it| format!("{}{} ", text(&it["buyerId"]), it["ahead"])))
    };
    assert_eq!(places().await, "b0 e1 f2 g3 c4 ");
    server.admin().act("cancel", &[("id", &order)]).await;
    server.buyer("b").until_entry_is(&voucher, "WON").await;
    assert_eq!(places().await, "e0 f1 g2 c3 ");
}

#[tokio::test]
async fn an_older_reading_never_takes_a_win_back() {
    let site = Site::new().await;
    let (_, mysql) = site.proxies().await;
    let (server, api) = (site.serve(&[]).await, site.serve(&[("role", "api"), ("database_url", &mysql.url)]).await);
    let (voucher, order) = sold_out(&server, &["waiting-ann"]).await;
    let watch = "subscription { entryUpdated(voucherId: 1) { status } }";
    let mut socket = socket::Socket::open(&api.buyer("waiting-ann")).await;
    socket.subscribe("early", watch).await;
    assert_eq!(socket.reply().await["data"]["entryUpdated"]["status"], "WAITING");

    // Another joins, so that the poller reads her entry. That reading arrives after she has won.
    mysql.trap("waiting-ann", crate::support::proxy::Trap::HoldReply);
    server.buyer("bob").join(&voucher).await;
    mysql.until_held().await;
    server.admin().act("cancel", &[("id", &order)]).await;
    server.buyer("waiting-ann").until_entry_is(&voucher, "WON").await;
    socket.subscribe("late", watch).await;
    let mut hear = async || {
        let next = socket.next().await;
        format!("{} {}", text(&next["id"]), text(&next["payload"]["data"]["entryUpdated"]["status"]))
    };
    // Only with a crowd does a second query overtake the first.
    let (bob, page) = (api.buyer("bob"), "{ voucher(id: 1) { myEntry { status } } }");
    let crowd = futures_util::future::join_all((0..700).map(|_| bob.raw(page, json!({}))));
    let story = async {
        assert_eq!(hear().await, "late WON");
        mysql.release();
        assert_eq!(hear().await, "early WON");
    };
    tokio::join!(crowd, story);
}

const OWN: &str = "query($id: ID!) { voucher(id: $id) { myOrder { id } myEntry { status order { id } } } }";

#[tokio::test]
async fn a_winner_sees_the_order_though_the_worker_died_after_its_commit() {
    let site = Site::new().await;
    let (api, (_, mysql)) = (site.serve(&[("role", "api")]).await, site.proxies().await);
    let worker = site.serve(&[("role", "worker"), ("database_url", &mysql.url)]).await;
    let (voucher, _) = sold_out(&api, &["bob"]).await;
    site.check_promises(&api).await;
    until("the line has stopped the sale", async || site.count("sales WHERE cut_off IS NOT NULL").await == 1).await;

    // The worker never hears that its commit went through, so it does not tell the gate.
    mysql.trap("UPDATE `entries`", proxy::Trap::HoldReply);
    api.admin().change("Sale", &voucher, json!({ "stock": 2 })).await;
    mysql.until_held().await;
    mysql.trap_and_release("COMMIT$", proxy::Trap::HoldReply);
    let bob = api.buyer("bob");
    let order = bob.until_entry_is(&voucher, "WON").await["order"].take();
    drop(worker);

    assert_eq!(bob.ask(OWN, json!({ "id": voucher })).await["myOrder"]["id"], order["id"]);
    assert_eq!(client::rush(&[&api], &voucher, 0..300).await.outcomes["SOLD_OUT"], 300);
    assert_eq!(bob.ask_for(&voucher, json!({})).await, ("ALREADY_ORDERED".into(), vec![text(&order["id"])]));
}

#[tokio::test]
async fn no_page_has_an_entry_that_has_won_without_its_order() {
    let site = Site::new().await;
    let (api, _worker) = (site.serve(&[("role", "api")]).await, site.serve(&[("role", "worker")]).await);
    let names = Vec::from_iter((0..40).map(|number| format!("waiter-{number}")));
    let (voucher, _) = sold_out(&api, &Vec::from_iter(names.iter().map(String::as_str))).await;
    for (served, name) in names.iter().enumerate() {
        api.admin().change("Sale", &voucher, json!({ "stock": served + 2 })).await;
        let (buyer, deadline) = (api.buyer(name), std::time::Instant::now() + PATIENCE);
        let mut page = Value::Null;
        while page["myEntry"]["status"] != "WON" && std::time::Instant::now() < deadline {
            page = buyer.ask(OWN, json!({ "id": voucher })).await;
        }
        assert_eq!(text(&page["myEntry"]["order"]["id"]), text(&page["myOrder"]["id"]));
    }
}
