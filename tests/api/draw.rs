//! Draws: being fast gains nothing, and anybody can check the result.

use futures_util::future::join_all;
use sha2::{Digest, Sha256};

use crate::support::{
    client::sale_input,
    line::{JOIN, by_ticket, enter, ticket},
    proxy::Link,
    socket::Socket,
    *,
};

suite!(queued = "queued", direct = "direct", locked = "locked" => [
    the_seed_and_the_buyer_ids_name_the_winners,
    units_left_over_are_sold_as_usual,
]);

async fn the_seed_and_the_buyer_ids_name_the_winners(mode: &str) {
    let site = Site::new().await.with("mode", mode).with("log_level", "debug");
    let (one, two) = (site.serve(&[]).await, site.serve(&[]).await);
    let (admin, ann) = (one.admin(), two.buyer("ann"));
    let voucher = admin.open_draw(20, json!({ "paymentWindowSeconds": 600 })).await;
    let mut entrants = [enter(&one, &voucher, 0..40).await, enter(&two, &voucher, 40..220).await].concat();

    assert_eq!([ann.join(&voucher).await, ann.join(&voucher).await], ["JOINED", "ALREADY_IN_LINE"]);
    assert_eq!(ann.leave(&voucher).await["entry"]["status"], "LEFT");
    assert_eq!([ann.join(&voucher).await, ann.outcome(&voucher).await], ["JOINED", "NOT_STARTED"]);
    one.buyer(&entrants.pop().unwrap()).leave(&voucher).await;
    entrants.push("ann".into());
    admin.change("Sale", &voucher, json!({ "waitingList": false })).await;
    assert_eq!(user_errors(&admin.delete("Voucher", &voucher).await), ["WRONG_STATE id"]);
    let (before, own) = (admin.line(&voucher).await, ann.entry(&voucher).await);
    assert_eq!([&before["draw"]["seed"], &own["ticket"], &own["ahead"]], [&Value::Null; 3]);
    assert_eq!([&before["draw"]["entrants"], &before["waiting"]], [220; 2]);

    // Scripts press all through the close.
    let hammer = join_all((0..8).map(async |script| {
        loop {
            let outcome = two.buyer(&format!("script-{script}")).outcome(&voucher).await;
            assert!(matches!(&*outcome, "NOT_STARTED" | "SOLD_OUT"), "{outcome}");
        }
    }));
    let story = async {
        let draw = admin.close_draw(&voucher).await;
        let order = by_ticket(&draw["seed"], entrants);
        site.until_winners_are(&voucher, &order[..20]).await;
        until("the line is over", async || site.count("sales WHERE lined").await == 0).await;
        (draw, order)
    };
    let (draw, order) = tokio::select! {
        result = story => result,
        _ = hammer => unreachable!(),
    };

    let seed = text(&draw["seed"]);
    let hash = Sha256::digest(base16ct::lower::decode_vec(&seed).unwrap());
    assert_eq!(before["draw"]["seedHash"], base16ct::lower::encode_string(&hash));
    assert_eq!((&draw["entrants"], text(&draw["lastWinningTicket"])), (&json!(220), ticket(&draw["seed"], &order[19])));
    let (winner, loser) = (two.buyer(&order[19]), two.buyer(&order[20]));
    let (won, lost) = (winner.entry(&voucher).await, loser.entry(&voucher).await);
    assert_eq!([&won["status"], &won["order"]["status"], &lost["status"]], ["WON", "CONFIRMED", "LOST"]);
    assert!(won["order"]["payBy"].is_string() && lost["ticket"] == ticket(&draw["seed"], &order[20]));
    until("any lease has run out", async || winner.outcome(&voucher).await == "ALREADY_ORDERED").await;
    assert_eq!(loser.join(&voucher).await, "NO_LINE");
    assert_eq!(user_errors(&winner.leave(&voucher).await), ["WRONG_STATE voucherId"]);
    let moved = admin.update("Sale", &voucher, json!({ "beginsAt": in_seconds(60) })).await;
    assert_eq!(user_errors(&moved), ["WRONG_STATE input.beginsAt"]);

    assert_eq!(one.carried_by("line").await + two.carried_by("line").await, 20.0);
    assert_eq!(one.metric(r#"flashgate_join_line_total{outcome="JOINED"}"#).await, 40.0);
    assert!(!(one.log() + &two.log()).contains(&seed));
    site.check_all(&one).await;
}

async fn units_left_over_are_sold_as_usual(mode: &str) {
    let site = Site::new().await.with("mode", mode);
    let server = site.serve(&[]).await;
    let (admin, voucher) = (server.admin(), server.admin().open_draw(4, json!({})).await);
    let entrants = enter(&server, &voucher, 0..3).await;
    admin.change("Sale", &voucher, json!({ "paused": true })).await;
    let order = by_ticket(&admin.close_draw(&voucher).await["seed"], entrants);

    // The winners are fixed, and wait for the resume.
    assert_eq!(user_errors(&admin.update("Sale", &voucher, json!({ "stock": 2 })).await), ["WRONG_STATE input.stock"]);
    until("it is numbered", async || server.buyer(&order[2]).entry(&voucher).await["ahead"] == 2).await;
    assert_eq!(site.count("orders").await, 0);
    admin.change("Sale", &voucher, json!({ "paused": false })).await;
    site.until_winners_are(&voucher, &order).await;
    until("it is open", async || admin.sale(&voucher).await["state"] == "OPEN").await;
    server.buyer("ann").win(&voucher).await;
    assert_eq!(server.buyer("bob").outcome(&voucher).await, "SOLD_OUT");
    site.check_all(&server).await;
}

#[tokio::test]
async fn an_entry_that_races_the_close_is_in_the_draw_or_is_told() {
    let site = Site::new().await;
    let servers = [site.serve(&[]).await, site.serve(&[]).await];
    let (admin, voucher) = (servers[0].admin(), &servers[0].admin().open_draw(5, json!({})).await);
    let early = enter(&servers[0], voucher, 0..5).await;
    let racers = join_all((0..12).map(async |racer: usize| {
        let mut joined = Vec::new();
        loop {
            let buyer = format!("{racer}-{}", joined.len());
            match &*servers[racer % 2].buyer(&buyer).join(voucher).await {
                "JOINED" => joined.push(buyer),
                outcome => return (assert_eq!(outcome, "NO_LINE"), joined).1,
            }
        }
    }));
    let (joined, draw) = tokio::join!(racers, admin.close_draw(voucher));
    let entrants = [early, joined.concat()].concat();
    assert_eq!([draw["entrants"].as_u64().unwrap(), site.count("entries").await], [entrants.len() as u64; 2]);
    site.until_winners_are(voucher, &by_ticket(&draw["seed"], entrants)[..5]).await;
}

#[tokio::test]
async fn entries_are_listed_by_arrival_and_then_in_the_line_s_order() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (admin, voucher) = (server.admin(), server.admin().open_draw(1, json!({ "waitingList": true })).await);
    let list = async |client: &Client, field: &str, key: &str| {
        let query = format!(
            "query($after: String) {{ {field} first: 2, after: $after) {{ nodes {{ id buyerId }} pageInfo {{ endCursor }} }} }}"
        );
        let (mut all, mut after) = (Vec::new(), Value::Null);
        loop {
            let mut page = client.ask(&query, json!({ "after": after })).await;
            all.extend(page["nodes"].as_array().unwrap().iter().map(|entry| text(&entry[key])));
            after = page["pageInfo"]["endCursor"].take();
            if after.is_null() {
                return all;
            }
        }
    };
    let mut entrants = Vec::new();
    for number in 0..7 {
        entrants.extend(enter(&server, &voucher, number..number + 1).await);
    }
    assert_eq!(list(&admin, "entries(voucherId: 1,", "buyerId").await, entrants);
    let order = by_ticket(&admin.close_draw(&voucher).await["seed"], entrants);
    let late = [enter(&server, &voucher, 7..8).await, enter(&server, &voucher, 8..9).await].concat();
    assert_eq!(list(&admin, "entries(voucherId: 1,", "buyerId").await, [order, late].concat());

    for _ in 0..2 {
        enter(&server, &admin.open_draw(1, json!({})).await, 8..9).await;
    }
    assert_eq!(list(&server.buyer("buyer-8"), "myEntries(", "id").await, ["3-1", "2-1", "1-9"]);
}

#[tokio::test]
async fn watchers_share_their_queries() {
    let site = Site::new().await;
    let (_, mysql) = site.proxies().await;
    let (api, other) = (site.serve(&[("role", "api"), ("database_url", &mysql.url)]).await, site.serve(&[]).await);
    let voucher = other.admin().open_draw(10, json!({})).await;
    let watch = async |buyer: &String| {
        let mut socket =
            Socket::watching(&api.buyer(buyer), "subscription { entryUpdated(voucherId: 1) { status } }").await;
        (assert_eq!(socket.event().await["status"], "WAITING"), socket).1
    };
    let mut sockets = join_all(enter(&other, &voucher, 0..200).await.iter().map(watch)).await;

    let queries = mysql.counter("FROM (`entries`");
    other.admin().close_draw(&voucher).await;
    let events = join_all(sockets.iter_mut().map(Socket::event)).await;
    let count = |status: &str| events.iter().filter(|event| event["status"] == status).count();
    assert_eq!([count("WON"), count("LOST")], [10, 190]);
    assert!((1..20).contains(&queries()), "{} queries", queries());
    let mut stranger = Socket::watching(&api.buyer("ann"), "subscription { entryUpdated(voucherId: 1) { id } }").await;
    assert_eq!(code(&stranger.reply().await), "NOT_FOUND");
}

#[tokio::test]
async fn joining_counts_as_a_purchase_and_needs_mysql() {
    let site = Site::new().await.with("max_purchases", "1");
    let (_, mysql) = site.proxies().await;
    let server = site.serve(&[("database_url", &mysql.url)]).await;
    let (ann, voucher) = (server.buyer("ann"), server.admin().open_draw(1, json!({})).await);
    let two = "mutation { joinLine(voucherId: 1) { outcome } seckill(voucherId: 1) { outcome } }";
    assert_eq!(code(&ann.raw(two, json!({})).await), "BAD_REQUEST");

    // The page outlasts MySQL only if it is cached, and no eviction is still to come.
    until("the evictions are done", async || site.count("outdated_items").await == 0).await;
    ann.line(&voucher).await;
    mysql.set(Link::Down);
    assert_eq!(code(&ann.raw(JOIN, json!({ "id": voucher })).await), "UNAVAILABLE");
    assert_eq!(ann.line(&voucher).await["draw"]["entrants"], 0);
    mysql.set(Link::Up);
    until("she can join", async || ann.join(&voucher).await == "JOINED").await;
}

#[tokio::test]
async fn a_repeat_under_its_key_gives_the_first_draw_even_after_the_close() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (admin, shop) = (server.admin(), server.admin().shop(json!({})).await);
    let sale = merged(sale_input(1), json!({ "beginsAt": in_seconds(5), "draw": {} }));
    let input = json!({ "idempotencyKey": "key", "sale": sale });
    let voucher = admin.voucher(&shop, input.clone()).await;
    until("it closes", async || !admin.line(&voucher).await["draw"]["seed"].is_null()).await;
    assert_eq!(admin.voucher(&shop, input.clone()).await, voucher);
    let other = merged(input, json!({ "sale": merged(sale, json!({ "waitingList": false })) }));
    assert_eq!(user_errors(&admin.create_voucher(&shop, other).await), ["CONFLICT input.idempotencyKey"]);
}

#[tokio::test]
async fn the_audit_finds_a_draw_that_was_tampered_with() {
    let site = Site::new().await.damaged_on_purpose();
    let server = site.serve(&[]).await;
    let voucher = server.admin().open_draw(2, json!({ "waitingList": true })).await;
    let entrants = enter(&server, &voucher, 0..5).await;
    let order = by_ticket(&server.admin().close_draw(&voucher).await["seed"], entrants);
    site.until_winners_are(&voucher, &order[..2]).await;
    let finding = async |damage: &str| {
        site.execute(damage).await;
        let violations = site.audit(&[]).await["violations"].take();
        assert_eq!(violations[0]["promise"], 8);
        text(&violations[0]["message"])
    };
    let (second, last) = (&order[1], &order[4]);
    let swap = format!(
        "UPDATE orders SET buyer_id = '{last}' WHERE buyer_id = '{second}';
         UPDATE entries SET status = IF(status = 'WON', 'WAITING', 'WON') WHERE buyer_id IN ('{second}', '{last}')"
    );
    assert!(finding(&swap).await.contains("out of its turn"));
    assert!(
        finding(&format!("UPDATE entries SET buyer_id = 'x' WHERE buyer_id = '{second}'")).await.contains("a ticket")
    );
    assert!(finding("UPDATE draw_seeds SET seed = REVERSE(seed)").await.contains("hash"));
}

#[tokio::test]
async fn a_draft_whose_draw_time_has_passed_can_be_mended() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let admin = server.admin();
    let sale = merged(client::sale_input(1), json!({ "beginsAt": in_seconds(1800), "draw": {} }));
    let draft = admin.voucher(&admin.shop(json!({})).await, json!({ "listed": false, "sale": sale })).await;
    admin.bring_close_near(&draft).await;
    // Once a later draw has closed, the usher has passed over the draft.
    admin.close_draw(&admin.open_draw(1, json!({})).await).await;

    let listing = admin.update("Voucher", &draft, json!({ "listed": true })).await;
    assert_eq!(user_errors(&listing), ["WRONG_STATE input.listed"]);
    assert_eq!((&admin.line(&draft).await["draw"]["seed"], &site.audit(&[]).await["ok"]), (&Value::Null, &json!(true)));
    admin.change("Sale", &draft, json!({ "beginsAt": in_seconds(1800) })).await;
    admin.change("Voucher", &draft, json!({ "listed": true })).await;
    assert_eq!(server.buyer("ann").join(&draft).await, "JOINED");
    admin.close_draw(&draft).await;
    site.until_winners_are(&draft, &["ann"]).await;
}
