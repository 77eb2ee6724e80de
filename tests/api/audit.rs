//! `flashgate audit`. tests/api/reconciler.rs shows that it raises no false alarm.

use crate::support::{client::rush, *};

async fn broken_promises(site: &Site, flags: &[&str]) -> Vec<u64> {
    let report = site.audit(flags).await;
    report["violations"].as_array().unwrap().iter().map(|it| it["promise"].as_u64().unwrap()).collect()
}

/// A sale of 10 with 4 confirmed orders, and only an API process, so that nothing is repaired.
async fn unattended_sale() -> (Site, Server, String) {
    let site = Site::new().await;
    let (api, _worker) = (site.serve(&[("role", "api")]).await, site.serve(&[("role", "worker")]).await);
    let voucher = api.admin().open_sale(10).await;
    rush(&[&api], &voucher, 0..4).await;
    site.check_promises(&api).await;
    (site, api, voucher)
}

#[tokio::test]
async fn it_shows_each_sale_as_a_sum_and_finds_stuck_orders() {
    let (site, api, voucher) = unattended_sale().await;
    rush(&[&api], &voucher, 4..7).await;
    assert_eq!(
        site.audit(&[]).await["sales"],
        json!([{ "voucher_id": voucher, "stock": 10, "sold": 4, "pending": 3, "withheld": 0, "remaining": 3, "in_gate": true }])
    );
    let text = stdout(&site.run(&["audit"], &[]).await);
    assert!(text.contains("10 − 4 − 3 − 0 = 3") && text.ends_with("All promises hold.\n"), "{text}");
    assert_eq!(broken_promises(&site, &["--stuck-after", "0"]).await, [4]);
}

#[tokio::test]
async fn it_finds_a_damaged_ledger() {
    let (site, _api, voucher) = unattended_sale().await;
    let site = site.damaged_on_purpose();
    let copy = |count| {
        format!(
            "INSERT INTO orders (id, voucher_id, buyer_id, status, created_at, confirmed_at, updated_at)
             SELECT id + {count}, voucher_id, buyer_id, status, created_at, confirmed_at, updated_at FROM orders"
        )
    };
    site.execute("DELETE FROM orders LIMIT 1").await;
    assert_eq!(broken_promises(&site, &[]).await, [3]);
    site.execute(&format!("ALTER TABLE orders DROP KEY one_order_per_number; {}; {}", copy(1), copy(2))).await;
    assert_eq!(broken_promises(&site, &[]).await, [1, 2, 3]);

    let output = site.run(&["audit"], &[]).await;
    let verdict = format!("Promise 1 is broken for voucher {voucher}. Its orders hold 12 units of a stock of 10.");
    assert!(output.status.code() == Some(1) && String::from_utf8_lossy(&output.stdout).contains(&verdict));
}

#[tokio::test]
async fn it_finds_a_stranded_unit() {
    let (site, _api, voucher) = unattended_sale().await;
    site.add_ghost(&voucher).await;
    assert_eq!(broken_promises(&site, &[]).await, [5]);
}

#[tokio::test]
async fn it_lists_rejected_orders_and_messages_set_aside() {
    let (site, api, voucher) = unattended_sale().await;
    site.forget_buyer(&voucher, "buyer-1").await;
    let second = api.buyer("buyer-1").buy(&voucher).await;
    site.redis::<()>(&["XADD", &site.key(&voucher, "queue:stream-group"), "*", "orders", "\u{1b}[2Jjunk"]).await;

    let _worker = site.serve(&[("role", "worker")]).await;
    until("both are listed", async || {
        let report = site.audit(&[]).await;
        report["ok"] == true && report["rejected"]["total"] == 1 && report["set_aside"]["total"] == 1
    })
    .await;
    assert_eq!(
        site.audit(&[]).await["rejected"]["newest"],
        json!([{ "id": second["order"]["id"], "voucher_id": voucher, "buyer_id": "buyer-1", "reason": "DUPLICATE" }])
    );
    let text = stdout(&site.run(&["audit"], &[]).await);
    assert!(text.contains("DUPLICATE") && text.contains("not a message") && !text.contains('\u{1b}'), "{text}");
}
