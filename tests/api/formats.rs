//! What a release has stored opens whole. tests/formats/README.md describes the fixtures.

mod campaigns;
mod dump;
mod fixture;
mod platform;
mod recorder;
mod upgrade;

use std::collections::BTreeMap;

use self::fixture::{Exchange, Fixture};
use crate::{
    queues::messages,
    support::{client::rush, *},
};

macro_rules! released {
    ($module:ident, $format:literal) => {
        mod $module {
            use super::*;

            suite!(stream_group = "stream-group", stream = "stream", list = "list" => [opens_with_its_redis]);

            async fn opens_with_its_redis(queue: &str) {
                super::opens_with_its_redis(&Fixture::released($format), queue).await;
            }

            #[tokio::test]
            async fn opens_without_its_redis() {
                super::opens_without_its_redis(&Fixture::released($format)).await;
            }
        }
    };
}

released!(format_1, 1);
released!(format_2, 2);
released!(format_3, 3);

/// scripts/record-format names a release and a folder. Otherwise this keeps the recorder working for the next one.
#[tokio::test]
async fn a_new_recording_opens() {
    let scratch = tempfile::tempdir().unwrap();
    let binary = std::env::var("RECORD_BINARY").unwrap_or_else(|_| BINARY.into());
    let folder = std::env::var("RECORD_FOLDER").map_or_else(|_| scratch.path().into(), std::path::PathBuf::from);
    recorder::record(binary).await.write(&folder);
    opens_with_its_redis(&Fixture::read(&folder), "stream-group").await;
}

async fn opens_with_its_redis(fixture: &Fixture, queue: &str) {
    let (site, answers) = (Site::empty().await.with("queue", queue), &fixture.answers);
    fixture.load_mysql(&site).await;
    fixture.load_redis(&site).await;
    let api = site.serve(&[("role", "api")]).await;
    // The sales are loaded anew, with the buyers of their unsettled orders.
    for order in answers.pending.values().flatten() {
        let again = api.buyer(&text(&order["buyerId"])).buy(&text(&order["voucher"]["id"])).await;
        assert_eq!(again, json!({ "outcome": "ALREADY_ORDERED", "order": { "id": order["id"], "status": "PENDING" } }));
    }
    if !answers.undelivered.is_empty() {
        assert_eq!(api.buyer("ann").outcome(campaigns::PAUSED).await, "PAUSED");
    }
    for exchanges in [&answers.cached, &answers.from_redis, &answers.from_mysql] {
        replay(&api, exchanges).await;
    }

    let worker = site.serve(&[("role", "worker")]).await;
    site.check_sales(&api).await;
    for order in answers.pending.values().flatten() {
        let now = api.buyer(&text(&order["buyerId"])).order(&text(&order["id"])).await;
        assert_eq!([&now["status"], &now["createdAt"]], [&json!("CONFIRMED"), &order["createdAt"]]);
    }
    let (own, all) = (answers.pending[queue].len(), answers.pending.values().flatten().count());
    assert_eq!(
        [worker.carried_by("queue").await, worker.carried_by("sweeper").await],
        [own as f64, (all - own) as f64]
    );
    let voucher = text(&answers.pending[queue][0]["voucher"]["id"]);
    until("the queue is empty", async || messages(&site, queue, &voucher).await == 0).await;
    if !answers.undelivered.is_empty() {
        let paused = format!("sales WHERE paused AND voucher_id = {}", campaigns::PAUSED);
        until("MySQL has the pause that Redis held", async || site.count(&paused).await == 1).await;
    }

    business_goes_on(fixture, &site, &api).await;
}

async fn opens_without_its_redis(fixture: &Fixture) {
    let site = Site::empty().await;
    fixture.load_mysql(&site).await;
    opens_on(&site, fixture).await;
}

async fn opens_on(site: &Site, fixture: &Fixture) {
    let (server, answers) = (site.serve(&[]).await, &fixture.answers);
    site.check_sales(&server).await;
    for exchanges in [&answers.cached, &answers.from_mysql] {
        replay(&server, exchanges).await;
    }
    for order in answers.pending.values().flatten() {
        assert_eq!(server.admin().order(&text(&order["id"])).await, Value::Null);
    }
    let search = async |name| crate::catalogue::all(&server.anonymous(), "shops", json!({ "name": name }), "id").await;
    assert_eq!(search("creme ").await, ["2"]);
    business_goes_on(fixture, site, &server).await;
}

async fn replay(server: &Server, exchanges: &[Exchange]) {
    assert!(!exchanges.is_empty());
    for exchange in exchanges {
        assert_eq!(exchange.ask_again(server).await, exchange.answer, "{}", exchange.query);
    }
}

/// Old buyers are known, old orders reach the till, and new buyers get exactly what is left.
async fn business_goes_on(fixture: &Fixture, site: &Site, server: &Server) {
    let (admin, mut statuses) = (server.admin(), BTreeMap::<String, usize>::new());
    if !fixture.answers.undelivered.is_empty() {
        assert_eq!(campaigns::deliver(site).await, fixture.answers.undelivered);
        campaigns::go_on(site, server).await;
    }
    if site.count("vouchers WHERE blocked").await > 0 {
        platform::go_on(site, server).await;
    }
    let is_plain = format!("voucher_id IN (SELECT id FROM vouchers WHERE shop_id < {})", campaigns::SHOP);
    let rows: Vec<(String, String, String, String)> =
        site.sql(&format!("SELECT id, voucher_id, buyer_id, status FROM orders WHERE {is_plain}")).await;
    for (id, voucher, buyer, status) in rows {
        let again = server.buyer(&buyer).buy(&voucher).await;
        assert_eq!(again, json!({ "outcome": "ALREADY_ORDERED", "order": { "id": id, "status": status } }));
        let mut order = admin.order(&id).await;
        if status == "REFUNDED" {
            // A refund from before there were parts is a whole one.
            let query = format!(r#"{{ order(id: "{id}") {{ offer {{ price {{ amount }} }} }} }}"#);
            let price = text(&admin.ask(&query, json!({})).await["offer"]["price"]["amount"]);
            assert_eq!(admin.refund(&id, "").await, format!("REFUNDED {price}"));
            assert!(admin.history(&id).await.iter().any(|step| step.starts_with("REFUNDED") && step.ends_with(&price)));
        }
        if status == "CONFIRMED" && order["code"].is_null() {
            order = admin.pay(&id, &id).await["order"].take();
        }
        if matches!(&*status, "CONFIRMED" | "PAID") {
            let redeemed = admin.act("redeem", &[("code", &text(&order["code"]))]).await;
            assert_eq!((user_errors(&redeemed), &redeemed["order"]["status"]), (vec![], &json!("REDEEMED")));
        }
        *statuses.entry(status).or_default() += 1;
    }
    assert!(statuses.keys().eq(["CANCELLED", "CONFIRMED", "EXPIRED", "PAID", "REDEEMED", "REFUNDED"]), "{statuses:?}");

    let open = "SELECT voucher_id, stock + released - recorded FROM sales WHERE begins_at < NOW() AND ends_at > NOW()";
    let open: Vec<(String, usize)> = site.sql(&format!("{open} AND {is_plain}")).await;
    assert!(!open.is_empty());
    for (voucher, left) in open {
        let outcomes = rush(&[server], &voucher, 0..left + 1).await.outcomes;
        assert_eq!(json!(outcomes), json!({ "ACCEPTED": left, "SOLD_OUT": 1 }), "voucher {voucher}");
    }
    server.buyer("ann").win(&admin.open_sale(1).await).await;

    site.check_sales(server).await;
    let audit = site.audit(&[]).await;
    assert_eq!(audit["violations"], json!([]));
    for (list, recorded) in &fixture.answers.audit {
        assert_eq!(&audit[list], recorded);
    }
}
