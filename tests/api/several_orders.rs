//! Several units for one buyer, and a second try.

use std::collections::BTreeSet;

use futures_util::future::join_all;

use crate::support::{
    client::{BUY_SEVERAL, ids_of, money, rush, sale_input},
    *,
};

suite!(queued = "queued", direct = "direct", locked = "locked" => [
    a_couple_buys_two,
    a_buyer_tops_up_to_the_limit,
    a_second_try_makes_one_order_and_a_third_none,
    a_try_replaces_only_what_went_back,
    each_place_can_be_tried_again,
    the_allowance_says_how_to_buy_more,
    a_repeated_try_makes_no_order_whatever_has_gone_back_since,
    accepted_lists_no_order_whose_unit_went_back,
    the_limit_can_only_rise_once_the_sale_has_been_open,
]);
suite!(stream_group = "stream-group", stream = "stream", list = "list", pubsub = "pubsub", memory = "memory" => [
    a_crowd_gets_all_or_none,
]);

fn heard(outcome: &str, orders: &[String]) -> (String, Vec<String>) {
    (outcome.into(), orders.into())
}

async fn my_orders(buyer: &Client, voucher: &str) -> Vec<String> {
    let own =
        buyer.ask(&format!("{{ voucher(id: {voucher}) {{ myOrder {{ id }} myOrders {{ id }} }} }}"), json!({})).await;
    assert_eq!(own["myOrder"]["id"], json!(ids_of(&own["myOrders"]).last()));
    ids_of(&own["myOrders"])
}

async fn a_couple_buys_two(mode: &str) {
    let site = Site::new().await.with("mode", mode);
    let server = site.serve(&[]).await;
    let (admin, ann, bob) = (server.admin(), server.buyer("ann"), server.buyer("bob"));
    let sale = merged(sale_input(3), json!({ "perBuyer": 2 }));
    let voucher =
        admin.voucher(&admin.shop(json!({})).await, json!({ "sale": sale, "price": money("0", "CNY") })).await;
    assert_eq!(my_orders(&ann, &voucher).await, [""; 0]);

    let two = ann.win_several(&voucher, 2).await;
    let [first, second] = [ann.order(&two[0]).await, ann.order(&two[1]).await];
    assert!(first["status"] == "CONFIRMED" && text(&first["code"]) != text(&second["code"]));
    for quantity in [2, 1] {
        assert_eq!(ann.ask_for(&voucher, json!({ "quantity": quantity })).await, heard("ALREADY_ORDERED", &two));
    }
    for (quantity, outcome) in [(3, "OVER_LIMIT"), (i32::MAX, "OVER_LIMIT"), (2, "NOT_ENOUGH")] {
        assert_eq!(bob.ask_for(&voucher, json!({ "quantity": quantity })).await, heard(outcome, &[]));
    }
    for quantity in [0, -1] {
        assert_eq!(code(&bob.raw(BUY_SEVERAL, json!({ "id": voucher, "quantity": quantity })).await), "BAD_REQUEST");
    }
    assert_eq!([my_orders(&ann, &voucher).await, my_orders(&bob, &voucher).await], [two.clone(), vec![]]);
    assert_eq!(my_orders(&server.anonymous(), &voucher).await, [""; 0]);

    assert_eq!(admin.redeem(&second["code"], "scan").await["order"]["status"], "REDEEMED");
    assert_eq!(ann.order(&two[0]).await["status"], "CONFIRMED");
    site.wipe_redis().await;
    assert_eq!(ann.ask_for(&voucher, json!({ "quantity": 2 })).await, heard("ALREADY_ORDERED", &two));
    bob.win(&voucher).await;
    site.check_all(&server).await;
}

async fn a_buyer_tops_up_to_the_limit(mode: &str) {
    let site = Site::new().await.with("mode", mode);
    let server = site.serve(&[]).await;
    let (voucher, ann) = (server.admin().sale_with(4, json!({ "perBuyer": 5 })).await, server.buyer("ann"));
    let first = ann.win(&voucher).await;
    let clicks =
        join_all([2, 3, 1, 3, 2, 3].map(|quantity| ann.ask_for(&voucher, json!({ "quantity": quantity })))).await;
    let three = my_orders(&ann, &voucher).await;
    assert!(three.len() == 3 && three[0] == first && clicks.iter().all(|(_, orders)| three.starts_with(orders)));
    assert_eq!(ann.ask_for(&voucher, json!({ "quantity": 5 })).await, heard("NOT_ENOUGH", &three));
    let four = ann.win_several(&voucher, 4).await;
    // A crowd earns the process a lease, under which it must still know her.
    assert_eq!(rush(&[&server], &voucher, 0..300).await.outcomes["SOLD_OUT"], 300);
    assert_eq!(ann.ask_for(&voucher, json!({ "quantity": 5 })).await, heard("SOLD_OUT", &four));
    site.check_all(&server).await;
}

async fn a_second_try_makes_one_order_and_a_third_none(mode: &str) {
    let site = Site::new().await.with("mode", mode);
    let servers = [site.serve(&[]).await, site.serve(&[]).await];
    let (admin, ann) = (servers[0].admin(), servers[0].buyer("ann"));
    let (voucher, other) = (admin.sale_with(9, json!({ "retries": 1 })).await, admin.open_sale(9).await);
    let first = [ann.win(&voucher).await];
    let again = json!({ "after": first[0] });
    assert_eq!(ann.ask_for(&voucher, again.clone()).await, heard("ALREADY_ORDERED", &first));
    ann.act("cancel", &[("id", &first[0])]).await;
    assert_eq!(ann.ask_for(&voucher, json!({})).await, heard("ALREADY_ORDERED", &first));

    let click = async |number: usize| servers[number % 2].buyer("ann").ask_for(&voucher, again.clone()).await;
    let mut clicks = join_all((0..8).map(click)).await;
    clicks.sort();
    let second = clicks[0].1.clone();
    assert!(second.len() == 1 && second != first && clicks[0].0 == "ACCEPTED");
    assert_eq!(clicks[1..], vec![heard("ALREADY_ORDERED", &second); 7]);

    ann.act("cancel", &[("id", &second[0])]).await;
    let both = [first[0].clone(), second[0].clone()];
    for third in [json!({ "after": second[0] }), again] {
        assert_eq!(ann.ask_for(&voucher, third).await, heard("ALREADY_ORDERED", &second));
    }
    assert_eq!(ann.ask_for(&voucher, json!({})).await, heard("ALREADY_ORDERED", &both));
    assert_eq!(my_orders(&ann, &voucher).await, both);

    let elsewhere = ann.win(&other).await;
    for foreign in [servers[0].buyer("bob").win(&voucher).await, elsewhere.clone(), "7".into(), "".into()] {
        let reply = ann.raw(BUY_SEVERAL, json!({ "id": voucher, "after": foreign })).await;
        assert!(code(&reply) == "BAD_REQUEST" && reply.to_string().contains("your own orders"), "{reply}");
    }
    ann.act("cancel", &[("id", &elsewhere)]).await;
    assert_eq!(ann.ask_for(&other, json!({ "after": elsewhere })).await, heard("ALREADY_ORDERED", &[elsewhere]));
    site.check_all(&servers[0]).await;
}

async fn a_try_replaces_only_what_went_back(mode: &str) {
    let site = Site::new().await.with("mode", mode);
    let server = site.serve(&[]).await;
    let (admin, ann) = (server.admin(), server.buyer("ann"));
    let voucher = admin.sale_with(2, json!({ "perBuyer": 2, "retries": 5 })).await;
    let two = ann.win_several(&voucher, 2).await;
    admin.pay(&two[1], "paid").await;
    admin.act("refund", &[("id", &two[1])]).await;
    let after = |order: &str| json!({ "quantity": 2, "after": order });
    assert_eq!(ann.ask_for(&voucher, after(&two[0])).await, heard("ALREADY_ORDERED", &two));

    let taken = server.buyer("bob").win(&voucher).await;
    assert_eq!(ann.ask_for(&voucher, after(&two[1])).await, heard("SOLD_OUT", &two[..1]));
    admin.act("cancel", &[("id", &taken)]).await;
    let (outcome, now) = ann.ask_for(&voucher, after(&two[1])).await;
    assert!(outcome == "ACCEPTED" && now.len() == 2 && now[0] == two[0] && now[1] != two[1]);
    admin.change("Sale", &voucher, json!({ "stock": 9 })).await;
    assert_eq!(ann.ask_for(&voucher, after(&now[1])).await, heard("ALREADY_ORDERED", &now));
    site.check_all(&server).await;
}

async fn cancel_all(buyer: &Client, orders: &[String]) {
    for order in orders {
        assert_eq!(buyer.act("cancel", &[("id", order)]).await["order"]["status"], "CANCELLED");
    }
}

async fn each_place_can_be_tried_again(mode: &str) {
    let site = Site::new().await.with("mode", mode);
    let server = site.serve(&[]).await;
    let (admin, ann, bob) = (server.admin(), server.buyer("ann"), server.buyer("bob"));
    let voucher = admin.sale_with(99, json!({ "perBuyer": 2, "retries": 1 })).await;
    let after = |order: &str| json!({ "quantity": 2, "after": order });
    let first = ann.win_several(&voucher, 2).await;
    cancel_all(&ann, &first).await;
    let (outcome, second) = ann.ask_for(&voucher, after(&first[1])).await;
    assert!(outcome == "ACCEPTED" && second.len() == 2 && !second.iter().any(|order| first.contains(order)));
    assert_eq!(admin.pay_all(&second, "both").await["userErrors"], json!([]));

    // Bob has made three of his four orders, so two more are too many, and one more is his last.
    let mut own = bob.win_several(&voucher, 2).await;
    cancel_all(&bob, &own).await;
    own = bob.ask_for(&voucher, json!({ "after": own[1] })).await.1;
    cancel_all(&bob, &own).await;
    assert_eq!(bob.ask_for(&voucher, after(&own[0])).await, heard("OVER_LIMIT", &[]));
    own = bob.ask_for(&voucher, json!({ "after": own[0] })).await.1;
    cancel_all(&bob, &own).await;
    assert_eq!(bob.ask_for(&voucher, after(&own[0])).await, heard("ALREADY_ORDERED", &own));

    // Nobody makes more than 60.
    let (large, mut latest) = (admin.sale_with(20, json!({ "perBuyer": 20, "retries": 10 })).await, None);
    for expected in ["ACCEPTED", "ACCEPTED", "ACCEPTED", "ALREADY_ORDERED"] {
        let (outcome, mut orders) = ann.ask_for(&large, json!({ "quantity": 20, "after": latest })).await;
        assert_eq!(outcome, expected);
        cancel_all(&ann, &orders).await;
        latest = orders.pop();
    }
    assert_eq!(my_orders(&ann, &large).await.len(), 60);
    site.check_all(&server).await;
}

const ALLOWANCE: &str = "{ voucher(id: 1) { allowance { held more ordersLeft after } } }";

async fn the_allowance_says_how_to_buy_more(mode: &str) {
    let site = Site::new().await.with("mode", mode);
    let server = site.serve(&[]).await;
    let (admin, ann) = (server.admin(), server.buyer("ann"));
    let voucher = admin.sale_with(9, json!({ "perBuyer": 3, "retries": 1 })).await;
    let (mut latest, mut held) = (None, Vec::new());
    // Each row is what she gives up, what she is then told, and how many more she buys.
    for (given_up, [holds, more, left], bought) in
        [(0, [0, 3, 6], 2), (1, [1, 2, 4], 2), (3, [0, 2, 2], 2), (1, [1, 0, 0], 0)]
    {
        cancel_all(&ann, &Vec::from_iter(held.drain(..given_up))).await;
        let allowance = ann.ask(ALLOWANCE, json!({})).await["allowance"].take();
        assert_eq!(allowance, json!({ "held": holds, "more": more, "ordersLeft": left, "after": latest }));
        let too_many = json!({ "quantity": holds + more + 1, "after": latest });
        assert_ne!(ann.ask_for(&voucher, too_many).await.0, "ACCEPTED");
        if bought > 0 {
            held = ann.ask_for(&voucher, json!({ "quantity": holds + bought, "after": latest })).await.1;
            assert_eq!(held.len(), holds + bought);
            latest = held.last().cloned();
        }
    }
    admin.voucher("1", json!({})).await;
    assert!(ann.ask(&ALLOWANCE.replace('1', "2"), json!({})).await["allowance"].is_null());
}

#[tokio::test]
async fn buyers_without_orders_share_one_allowance_and_visitors_have_none() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let voucher = server.admin().sale_with(9, json!({ "perBuyer": 2 })).await;
    let order = server.buyer("ann").win(&voucher).await;
    let allowance = async |caller: Client| caller.ask(ALLOWANCE, json!({})).await["allowance"].take();
    let shared = async || server.metric("flashgate_cache_reads_total{level=\"answer\"}").await;
    until("an answer is shared between buyers", async || {
        assert!(allowance(server.anonymous()).await.is_null());
        assert_eq!(
            allowance(server.buyer("bob")).await,
            json!({ "held": 0, "more": 2, "ordersLeft": 2, "after": null })
        );
        let before = shared().await;
        assert_eq!(allowance(server.buyer("cy")).await["more"], 2);
        assert_eq!(allowance(server.buyer("ann")).await["after"], order);
        shared().await > before
    })
    .await;
}

async fn a_repeated_try_makes_no_order_whatever_has_gone_back_since(mode: &str) {
    let site = Site::new().await.with("mode", mode);
    let server = site.serve(&[]).await;
    let (voucher, ann) =
        (server.admin().sale_with(9, json!({ "perBuyer": 2, "retries": 3 })).await, server.buyer("ann"));
    let two = ann.win_several(&voucher, 2).await;
    cancel_all(&ann, &two[..1]).await;
    let again = json!({ "quantity": 2, "after": two[1] });
    let (_, now) = ann.ask_for(&voucher, again.clone()).await;
    cancel_all(&ann, &two[1..]).await;
    assert_eq!(ann.ask_for(&voucher, again).await, heard("ALREADY_ORDERED", &now[1..]));
    assert_eq!(my_orders(&ann, &voucher).await.len(), 3);
}

async fn accepted_lists_no_order_whose_unit_went_back(mode: &str) {
    let site = Site::new().await.with("mode", mode);
    let server = site.serve(&[]).await;
    let voucher = server.admin().sale_with(9, json!({ "perBuyer": 2 })).await;
    for waits in [true, false] {
        let buyer = server.buyer(&waits.to_string());
        let first = [buyer.win(&voucher).await];
        cancel_all(&buyer, &first).await;
        let (outcome, orders) = buyer.ask_for(&voucher, json!({ "quantity": 2, "wait": waits })).await;
        assert!(outcome == "ACCEPTED" && orders.len() == 1 && orders != first, "{outcome} {orders:?}");
    }
}

async fn the_limit_can_only_rise_once_the_sale_has_been_open(mode: &str) {
    let site = Site::new().await.with("mode", mode);
    let server = site.serve(&[]).await;
    let (admin, ann) = (server.admin(), server.buyer("ann"));
    let voucher = admin.sale_with(9, json!({ "perBuyer": 3, "retries": 2, "beginsAt": in_seconds(600) })).await;
    let refusal = async |input| user_errors(&admin.update("Sale", &voucher, input).await);
    assert_eq!(
        refusal(json!({ "perBuyer": 21, "retries": -1 })).await,
        ["INVALID input.perBuyer", "INVALID input.retries"]
    );
    admin.change("Sale", &voucher, json!({ "perBuyer": 2, "retries": 1, "beginsAt": in_seconds(-1) })).await;
    assert_eq!(ann.ask_for(&voucher, json!({ "quantity": 3 })).await, heard("OVER_LIMIT", &[]));
    assert_eq!(refusal(json!({ "perBuyer": 1 })).await, ["WRONG_STATE input.perBuyer"]);
    assert_eq!(refusal(json!({ "retries": 0 })).await, ["WRONG_STATE input.retries"]);
    admin.change("Sale", &voucher, json!({ "perBuyer": 3 })).await;
    ann.win_several(&voucher, 3).await;
    let limits = admin.ask("{ voucher(id: 1) { sale { perBuyer retries } } }", json!({})).await;
    assert_eq!(limits["sale"], json!({ "perBuyer": 3, "retries": 1 }));

    let sale = merged(sale_input(1), json!({ "perBuyer": 0, "retries": 11 }));
    let refused = admin.create_voucher("1", json!({ "sale": sale })).await;
    assert_eq!(user_errors(&refused), ["INVALID input.sale.perBuyer", "INVALID input.sale.retries"]);
}

/// One batch asks for more orders than a script can make.
async fn a_crowd_gets_all_or_none(queue: &str) {
    let site = Site::new().await.with("queue", queue).with("admit_batch_size", "1000");
    let server = site.serve(&[]).await;
    let voucher = server.admin().sale_with(5019, json!({ "perBuyer": 20 })).await;
    let click = async |number: usize| {
        let buyer = server.buyer(&format!("#{}:b", number / 2));
        buyer.ask_for(&voucher, json!({ "quantity": 20 })).await
    };
    let answers = join_all((0..520).map(click)).await;
    let count = |outcome: &str, orders| answers.iter().filter(|it| it.0 == outcome && it.1.len() == orders).count();
    assert_eq!([count("ACCEPTED", 20), count("ALREADY_ORDERED", 20), count("NOT_ENOUGH", 0)], [250, 250, 20]);
    site.check_all(&server).await;
    let stored: Vec<String> = site.sql("SELECT id FROM orders").await;
    assert_eq!(BTreeSet::from_iter(&stored), answers.iter().flat_map(|it| &it.1).collect());
}

#[tokio::test]
async fn asking_again_completes_a_purchase_that_lost_a_part() {
    let site = Site::new().await.with("queue", "list");
    let api = site.serve(&[("role", "api")]).await;
    let (voucher, ann) = (api.admin().sale_with(5, json!({ "perBuyer": 2 })).await, api.buyer("ann"));
    ann.ask_for(&voucher, json!({ "wait": false })).await;
    let (_, pending) = ann.ask_for(&voucher, json!({ "quantity": 2, "wait": false })).await;
    assert_eq!(my_orders(&ann, &voucher).await, pending);
    let queue = site.key(&voucher, "queue:list");
    let second: String = site.redis(&["LPOP", &queue]).await;
    site.wipe_redis().await;
    site.redis::<()>(&["LPUSH", &queue, &second]).await;

    let _worker = site.serve(&[("role", "worker")]).await;
    until("the second is confirmed", async || site.count("orders").await == 1).await;
    site.check_all(&api).await;
    assert_eq!(my_orders(&ann, &voucher).await, pending[1..]);
    assert_eq!(ann.ask_for(&voucher, json!({})).await, heard("ALREADY_ORDERED", &pending[1..]));
    assert_eq!(ann.win_several(&voucher, 2).await[0], pending[1]);
    site.check_all(&api).await;
}

#[tokio::test]
async fn a_purchase_that_is_larger_than_the_backlog_still_gets_in() {
    let site = Site::new().await.with("backlog_limit", "2");
    let api = site.serve(&[("role", "api")]).await;
    let voucher = api.admin().sale_with(9, json!({ "perBuyer": 3 })).await;
    assert_eq!(api.buyer("ann").ask_for(&voucher, json!({ "quantity": 3, "wait": false })).await.0, "ACCEPTED");
    assert_eq!(api.buyer("bob").outcome(&voucher).await, "UNAVAILABLE");
}

#[tokio::test]
async fn a_line_gives_one_order_to_those_who_have_had_none() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (admin, ann, bob) = (server.admin(), server.buyer("ann"), server.buyer("bob"));
    let voucher = admin.sale_with(1, json!({ "perBuyer": 2, "waitingList": true })).await;
    ann.win(&voucher).await;
    assert_eq!([ann.join(&voucher).await, bob.join(&voucher).await], ["ALREADY_ORDERED", "JOINED"]);
    admin.change("Sale", &voucher, json!({ "stock": 5 })).await;
    let given = bob.until_entry_is(&voucher, "WON").await["order"]["id"].take();
    assert_eq!(my_orders(&bob, &voucher).await, [text(&given)]);
    until("he can buy more", async || bob.ask_for(&voucher, json!({ "quantity": 2 })).await.0 == "ACCEPTED").await;
    assert_eq!(bob.entry(&voucher).await["order"]["id"], given);
    site.check_all(&server).await;
}

#[tokio::test]
async fn the_audit_finds_a_buyer_over_the_limit() {
    let site = Site::new().await.with("mode", "direct").damaged_on_purpose();
    let server = site.serve(&[]).await;
    let voucher = server.admin().sale_with(9, json!({ "perBuyer": 3 })).await;
    server.buyer("ann").win_several(&voucher, 3).await;
    assert_eq!(site.audit(&[]).await["ok"], true);
    site.execute("UPDATE sales SET per_buyer = 2, retries = 1").await;
    assert_eq!(site.audit(&[]).await["violations"][0]["promise"], 2);
}

#[tokio::test]
async fn pending_orders_show_while_their_sale_is_being_loaded() {
    let site = Site::new().await;
    let api = site.serve(&[("role", "api")]).await;
    let (voucher, ann) = (api.admin().sale_with(5, json!({ "perBuyer": 2 })).await, api.buyer("ann"));
    let (_, ids) = ann.ask_for(&voucher, json!({ "quantity": 2, "wait": false })).await;
    let (key, page) = (site.key(&voucher, "sale:1"), "{ voucher(id: 1) { myOrders { id } } }");
    for step in [&["HSET", &key, "status", "a-loader's-token"][..], &["HDEL", &key, "terms"]] {
        site.redis::<()>(step).await;
        assert_eq!(api.buyer("bob").ask(page, json!({})).await["myOrders"], json!([]));
        assert_eq!(ids_of(&ann.ask(page, json!({})).await["myOrders"]), ids);
    }
}
