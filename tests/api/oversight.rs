//! An admin's block, and the history of a voucher.

use crate::support::*;

#[tokio::test]
async fn a_block_holds_until_an_admin_lifts_it() {
    let site = Site::new().await;
    let (server, other) = (site.serve(&[]).await, site.serve(&[]).await);
    let (admin, manager) = (server.admin(), other.with_role("mia", "manager:1"));
    let voucher = admin.open_sale(5).await;
    let order = server.buyer("ann").win(&voucher).await;
    admin.change("Voucher", &voucher, json!({ "blocked": true })).await;
    assert_eq!(other.buyer("bob").outcome(&voucher).await, "NOT_FOUND");

    for (client, input) in [
        (&manager, json!({ "listed": true })),
        (&admin, json!({ "listed": true })),
        (&admin, json!({ "listed": true, "blocked": true })),
    ] {
        let refusal = client.update("Voucher", &voucher, input).await;
        assert_eq!(user_errors(&refusal), ["WRONG_STATE input.listed"]);
        assert_eq!(refusal["userErrors"][0]["reason"], "VOUCHER_BLOCKED");
    }
    // Its manager can put right what was wrong with it, and what was sold stands.
    manager.change("Voucher", &voucher, json!({ "title": "Honest lunch" })).await;
    let shown = manager.ask("{ voucher(id: 1) { title listed blocked } }", json!({})).await;
    assert_eq!(shown, json!({ "title": "Honest lunch", "listed": false, "blocked": true }));
    assert_eq!(admin.pay(&order, "one").await["order"]["status"], "PAID");

    admin.change("Voucher", &voucher, json!({ "blocked": false })).await;
    assert_eq!(other.buyer("bob").outcome(&voucher).await, "NOT_FOUND");
    manager.change("Voucher", &voucher, json!({ "listed": true })).await;
    other.buyer("bob").win(&voucher).await;
}
