//! `flashgate prune`

use crate::support::{
    client::{money, rush, sale_input},
    proxy::Trap,
    receiver::{Answer, Receiver},
    *,
};

const EVERYTHING: [&str; 4] = ["prune", "--ended-before", "2099-01-01", "--yes"];

async fn end(server: &Server, voucher: &str) {
    server.admin().change("Sale", voucher, json!({ "endsAt": in_seconds(-1) })).await;
}

/// The tables that still have a row of the voucher.
async fn remains(site: &Site, voucher: &str) -> Vec<String> {
    let tables = "SELECT table_name FROM information_schema.columns WHERE table_schema = DATABASE() AND column_name = 'voucher_id'";
    let mut found = Vec::new();
    for table in site.sql::<String>(tables).await {
        found.extend((site.count(&format!("{table} WHERE voucher_id = {voucher}")).await > 0).then_some(table));
    }
    found
}

#[tokio::test]
async fn it_removes_an_ended_sale_whole_and_names_those_that_must_stay() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let admin = server.admin();
    let [payable, usable, owed, running] =
        [admin.open_sale(2).await, admin.open_sale(1).await, admin.open_sale(1).await, admin.open_sale(1).await];
    let unpaid = server.buyer("ann").win(&payable).await;
    let (unused, _) = server.paid_order(&usable, "ann").await;
    let (debt, _) = server.paid_order(&owed, "ann").await;
    admin.call_off(&owed).await;

    let terms = merged(sale_input(2), json!({ "waitingList": true }));
    let old = admin.voucher("1", json!({ "sale": terms, "alsoAt": ["2"], "idempotencyKey": "old" })).await;
    let ((used, code), (refunded, _)) = (server.paid_order(&old, "eve").await, server.paid_order(&old, "fay").await);
    assert_eq!(server.buyer("gus").join(&old).await, "JOINED");
    admin.change("Voucher", &old, json!({ "title": "Edited" })).await;
    admin.undo(&used, &admin.redeem(&code, "first").await["order"]["redeemedAt"]).await;
    admin.redeem(&code, "second").await;
    for voucher in [&payable, &usable, &old] {
        end(&server, voucher).await;
    }
    admin.refund(&refunded, "").await;
    site.check_promises(&server).await;

    let said = stdout(&site.run(&["prune", "--ended-before", "2099-01-01T00:00:00+08:00", "--dry-run"], &[]).await);
    for line in [
        format!("Voucher {old} will go."),
        format!("Voucher {payable} stays: order {unpaid} can still be paid."),
        format!("Voucher {usable} stays: the code of order {unused} can still be used."),
        format!("Voucher {owed} stays: order {debt} has lapsed, and is owed a refund."),
        "Sales to remove: 1. Orders: 2. Reports and exports will lose those rows".into(),
    ] {
        assert!(said.contains(&line), "{said}");
    }
    assert!(complaint(&site.run(&EVERYTHING[..3], &[]).await).contains("--yes"));
    assert!(complaint(&site.run(&["prune", "--ended-before", "last week"], &[]).await).contains("2030-01-31"));
    assert!(
        stdout(&site.run(&["prune", "--ended-before", "2020-01-01", "--yes"], &[]).await).contains("nothing to remove")
    );
    let named = site.run(&["prune", "--voucher", &running, "--yes"], &[]).await;
    assert!(named.status.code() == Some(1) && String::from_utf8_lossy(&named.stdout).contains("has not ended"));
    assert_eq!(site.count("orders").await, 5);

    assert!(stdout(&site.run(&EVERYTHING, &[]).await).contains(&format!("Voucher {old} is gone (1 of 1).")));
    assert_eq!((remains(&site, &old).await, site.keys(&format!("*:sale:{old}")).await), (vec![], vec![]));
    for (rows, left) in
        [("orders", 3), ("order_journal", 0), ("creation_keys", 0), ("events WHERE payload LIKE '%eve%'", 0)]
    {
        assert_eq!(site.count(rows).await, left, "{rows}");
    }
    until("no cache has it", async || {
        admin.ask(&format!("{{ voucher(id: {old}) {{ id }} }}"), json!({})).await.is_null()
    })
    .await;
    assert_eq!(admin.open_sale(1).await, "6");
    server.buyer("bob").win(&running).await;
    assert!(complaint(&site.run(&["prune", "--voucher", &old], &[]).await).contains("no voucher 5"));
    assert_eq!((site.audit(&[]).await["ok"].take(), site.count("setbacks").await), (json!(true), 0));
}

#[tokio::test]
async fn a_sale_stays_until_its_events_are_delivered() {
    let (site, receiver) = (Site::new().await, Receiver::start().await);
    receiver.answer(|_| Answer::Status(422));
    let server = site.serve(&receiver.settings(&[])).await;
    until("a worker sends webhooks", async || site.count("webhooks").await > 0).await;
    let voucher = server.admin().open_sale(1).await;
    server.admin().refund(&server.paid_order(&voucher, "ann").await.0, "").await;
    end(&server, &voucher).await;
    site.check_promises(&server).await;
    assert!(stdout(&site.run(&EVERYTHING, &[]).await).contains("an event of it has not been delivered"));

    receiver.answer(|_| Answer::Status(200));
    until("all are delivered", async || {
        site.execute("UPDATE events SET due_at = UTC_TIMESTAMP(6) WHERE state = 'WAITING' AND claim IS NULL").await;
        site.count("events WHERE state <> 'DONE'").await == 0
    })
    .await;
    assert!(stdout(&site.run(&EVERYTHING, &[]).await).contains("is gone"));
}

/// To MySQL, a cut link is the same as a killed process.
#[tokio::test]
async fn a_run_that_is_cut_short_breaks_nothing_and_the_next_finishes_it() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (admin, free) = (server.admin(), money("0", "CNY"));
    let voucher = admin.voucher(&admin.shop(json!({})).await, json!({ "sale": sale_input(30), "price": free })).await;
    let order = rush(&[&server], &voucher, 0..30).await.winners.pop_first().unwrap().1;
    admin.call_off(&voucher).await;
    until("all are cancelled", async || site.count("orders WHERE status = 'CANCELLED'").await == 30).await;
    site.check_promises(&server).await;

    let (_, mysql) = site.proxies().await;
    for statement in ["DELETE FROM rejected_orders", "DELETE FROM line_gaps", "draw_seeds"] {
        mysql.trap(statement, Trap::CutRequest);
        assert!(
            complaint(&site.run(&EVERYTHING, &[("database_url", &mysql.url)]).await).contains("run the command again")
        );
        assert_eq!(site.audit(&[]).await["ok"], true, "{statement}");
        assert_eq!(admin.refund(&order, "").await, "NOT_FOUND NO_SUCH_ORDER");
        assert_eq!(user_errors(&admin.update("Voucher", &voucher, json!({ "title": "Back" })).await), ["NOT_FOUND id"]);
    }
    assert!(stdout(&site.run(&["prune", "--ended-before", "2020-01-01", "--yes"], &[]).await).contains("is gone"));
    assert_eq!((remains(&site, &voucher).await, site.count("setbacks").await), (vec![], 0));
}
