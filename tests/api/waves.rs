//! Parts of the stock that go on sale later.

use std::cell::Cell;

use chrono::{DateTime, Utc};
use futures_util::future::join_all;

use crate::support::{
    client::{distant_waves, rush, sale_input},
    line::enter,
    socket::Socket,
    *,
};

suite!(queued = "queued", direct = "direct", locked = "locked" => [
    four_are_sold_before_the_wave_and_six_after,
    a_wave_comes_to_the_instant,
    a_waiting_list_gets_a_wave_first,
    changes_count_what_is_withheld,
]);

const COUNTS: &str = "{ state remaining withheld waves { units } }";

async fn counts(client: &Client, voucher: &str) -> Value {
    client.ask(&format!("{{ voucher(id: {voucher}) {{ sale {COUNTS} }} }}"), json!({})).await["sale"].take()
}

async fn listed_as(client: &Client, state: &str) -> Value {
    let list = format!("{{ vouchers(filter: {{ states: [{state}] }}) {{ totalCount nodes {{ id }} }} }}");
    let mut page = client.ask(&list, json!({})).await;
    assert_eq!(page["nodes"].as_array().map(Vec::len), page["totalCount"].as_u64().map(|count| count as usize));
    page["totalCount"].take()
}

async fn sold_before(site: &Site, time: &str) -> u64 {
    site.count(&format!("orders WHERE created_at < '{}'", time.replace('T', " ").replace('Z', ""))).await
}

async fn four_are_sold_before_the_wave_and_six_after(mode: &str) {
    let site = Site::new().await.with("mode", mode);
    let server = site.serve(&[]).await;
    let admin = server.admin();
    let voucher = admin.sale_with(10, json!({ "waves": distant_waves(&[6]) })).await;
    assert_eq!([listed_as(&admin, "OPEN").await, listed_as(&admin, "SOLD_OUT").await], [1, 0]);
    assert_eq!(rush(&[&server], &voucher, 0..20).await.winners.len(), 4);
    site.check_all(&server).await;
    let between = json!({ "state": "SOLD_OUT", "remaining": 0, "withheld": 6, "waves": [{ "units": 6 }] });
    assert_eq!(counts(&admin, &voucher).await, between);
    assert_eq!([listed_as(&admin, "OPEN").await, listed_as(&admin, "SOLD_OUT").await], [0, 1]);
    assert_eq!(site.audit(&[]).await["sales"][0]["withheld"], 6);

    let watch = format!("subscription {{ saleUpdated(voucherId: {voucher}) {COUNTS} }}");
    let mut watcher = Socket::watching(&server.anonymous(), &watch).await;
    assert_eq!(watcher.event().await, between);
    let at = admin.bring_wave_near(&voucher, 6).await;
    let after = json!({ "state": "OPEN", "remaining": 6, "withheld": 0, "waves": [] });
    assert_eq!(watcher.event_with("state", "OPEN").await, after);
    assert_eq!([listed_as(&admin, "OPEN").await, listed_as(&admin, "SOLD_OUT").await], [1, 0]);
    assert_eq!(rush(&[&server], &voucher, 0..20).await.winners.len(), 6);
    site.check_all(&server).await;
    assert_eq!(sold_before(&site, &at).await, 4);
}

/// The crowd is large enough for a lease, and no worker runs.
async fn a_wave_comes_to_the_instant(mode: &str) {
    let site = Site::new().await.with("mode", mode);
    let api = site.serve(&[("role", "api")]).await;
    let voucher = api.admin().sale_with(1000, json!({ "waves": distant_waves(&[1000]) })).await;
    let at = api.admin().bring_wave_near(&voucher, 1000).await;
    let (time, asked) = (at.parse::<DateTime<Utc>>().unwrap(), Cell::new(0));
    join_all((0..16).map(async |_| {
        loop {
            let (buyer, is_due) = (api.buyer(&asked.replace(asked.get() + 1).to_string()), Utc::now() >= time);
            match &*buyer.outcome(&voucher).await {
                "ACCEPTED" => break,
                outcome => assert_eq!((outcome, is_due), ("SOLD_OUT", false)),
            }
        }
    }))
    .await;
    let _worker = site.serve(&[("role", "worker")]).await;
    site.check_all(&api).await;
    assert_eq!([sold_before(&site, &at).await, site.count("orders").await], [0, 16]);
}

async fn a_waiting_list_gets_a_wave_first(mode: &str) {
    let site = Site::new().await.with("mode", mode);
    let server = site.serve(&[]).await;
    let admin = server.admin();
    let voucher = admin.sale_with(5, json!({ "waitingList": true, "waves": distant_waves(&[4]) })).await;
    server.buyer("ann").win(&voucher).await;
    for number in 0..3 {
        enter(&server, &voucher, number..number + 1).await;
    }
    let at = admin.bring_wave_near(&voucher, 4).await;
    until("the rest is for everybody", async || server.buyer("bob").outcome(&voucher).await == "ACCEPTED").await;
    site.until_winners_are(&voucher, &["ann", "buyer-0", "buyer-1", "buyer-2", "bob"]).await;
    assert_eq!(sold_before(&site, &at).await, 1);
    site.check_all(&server).await;
}

async fn changes_count_what_is_withheld(mode: &str) {
    let site = Site::new().await.with("mode", mode);
    // Without a worker, the gate's orders stay pending.
    let api = site.serve(&[("role", "api")]).await;
    let admin = api.admin();
    let voucher = admin.sale_with(10, json!({ "waves": distant_waves(&[2, 4]) })).await;
    rush(&[&api], &voucher, 0..3).await;
    let refusal = async |input| user_errors(&admin.update("Sale", &voucher, input).await);
    let left = async || {
        let sale = counts(&admin, &voucher).await;
        [sale["remaining"].clone(), sale["withheld"].clone()]
    };

    admin.change("Sale", &voucher, json!({ "stock": 12, "paused": true })).await;
    assert_eq!(left().await, [3, 6]);
    assert_eq!(refusal(json!({ "stock": 8 })).await, ["WRONG_STATE input.stock"]);
    assert_eq!(refusal(json!({ "waves": distant_waves(&[10]) })).await, ["WRONG_STATE input.waves"]);
    assert_eq!(refusal(json!({ "waves": distant_waves(&[13]) })).await, ["INVALID input.waves"]);
    assert_eq!(refusal(json!({ "endsAt": in_seconds(600) })).await, ["INVALID input.endsAt"]);
    assert_eq!(refusal(json!({ "beginsAt": in_seconds(2000) })).await, ["INVALID input.beginsAt"]);
    admin.change("Sale", &voucher, json!({ "stock": 9, "paused": false })).await;
    assert_eq!(left().await, [0, 6]);
    assert_eq!(api.buyer("ann").outcome(&voucher).await, "SOLD_OUT");

    // A late repeat names a wave that has come.
    let waves = json!([{ "at": in_seconds(600), "units": 1 }, { "at": in_seconds(-1), "units": 5 }]);
    admin.change("Sale", &voucher, json!({ "waves": waves })).await;
    assert_eq!(left().await, [5, 1]);
    admin.change("Sale", &voucher, json!({ "waves": [] })).await;
    assert_eq!(left().await, [6, 0]);
    let _worker = site.serve(&[("role", "worker")]).await;
    site.check_all(&api).await;
}

#[tokio::test]
async fn wrong_waves_are_refused_at_their_field() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (admin, sale) = (server.admin(), sale_input(200));
    let shop = admin.shop(json!({})).await;
    for (waves, field) in [
        (json!([{ "at": sale["beginsAt"], "units": 1 }]), ".0.at"),
        (json!([{ "at": in_seconds(60), "units": 1 }, { "at": sale["endsAt"], "units": 1 }]), ".1.at"),
        (distant_waves(&[0]), ".0.units"),
        (distant_waves(&[200, 1]), ""),
        (distant_waves(&[i32::MAX as u32; 2]), ""),
        (distant_waves(&[1; 101]), ""),
    ] {
        let input = json!({ "sale": merged(sale.clone(), json!({ "waves": waves })) });
        assert_eq!(
            user_errors(&admin.create_voucher(&shop, input).await),
            [format!("INVALID input.sale.waves{field}")]
        );
    }
}

#[tokio::test]
async fn a_draw_gives_out_what_is_on_sale_at_its_close() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let voucher = server.admin().open_draw(5, json!({ "waves": [{ "at": in_seconds(3000), "units": 3 }] })).await;
    let entrants = enter(&server, &voucher, 0..6).await;
    let draw = server.admin().close_draw(&voucher).await;
    site.until_winners_are(&voucher, &line::by_ticket(&draw["seed"], entrants)[..2]).await;
    site.check_all(&server).await;
}

#[tokio::test]
async fn the_ledger_judges_an_order_by_its_own_time() {
    let site = Site::new().await.with("queue", "list");
    let api = site.serve(&[("role", "api")]).await;
    let voucher = api.admin().sale_with(6, json!({ "waves": distant_waves(&[5]) })).await;
    assert_eq!(api.buyer("ann").outcome(&voucher).await, "ACCEPTED");
    // A gate that has lost count admits one too many.
    site.forget_buyer(&voucher, "ann").await;
    assert_eq!(api.buyer("bob").outcome(&voucher).await, "ACCEPTED");
    let queue = site.key(&voucher, "queue:list");
    let early: Vec<String> = site.redis(&["RPOP", &queue, "2"]).await;
    let wave = json!([{ "at": Utc::now().timestamp_micros(), "units": 5 }]);
    site.execute(&format!("UPDATE sales SET waves = '{wave}'")).await;
    site.wipe_redis().await;

    let _worker = site.serve(&[("role", "worker")]).await;
    api.buyer("cy").win(&voucher).await;
    site.redis::<()>(&["LPUSH", &queue, &early[0], &early[1]]).await;
    until("both are decided", async || site.count("rejected_orders WHERE reason = 'SOLD_OUT'").await == 1).await;
    assert_eq!(site.winners(&voucher).await, ["ann", "cy"]);
}

#[tokio::test]
async fn the_audit_finds_a_unit_that_was_sold_before_its_wave() {
    let site = Site::new().await.with("mode", "direct").damaged_on_purpose();
    let server = site.serve(&[]).await;
    let voucher = server.admin().open_sale(10).await;
    rush(&[&server], &voucher, 0..5).await;
    let wave = json!([{ "at": Utc::now().timestamp_micros(), "units": 6 }]);
    rush(&[&server], &voucher, 5..8).await;
    site.execute(&format!("UPDATE sales SET waves = '{wave}'")).await;
    let violation = json!({ "promise": 1, "voucher_id": voucher, "message": "1 units were sold before their wave." });
    assert_eq!(site.audit(&[]).await["violations"], json!([violation]));
}
