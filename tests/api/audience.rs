//! Sales that admit only tokens with a role.

use crate::support::{client::sale_input, *};

suite!(queued = "queued", direct = "direct", locked = "locked" => [only_members_buy_until_everybody_may]);

async fn only_members_buy_until_everybody_may(mode: &str) {
    let site = Site::new().await.with("mode", mode);
    let (one, two) = (site.serve(&[]).await, site.serve(&[]).await);
    let (admin, role) = (one.admin(), "金卡 \"gold\"");
    let changes =
        json!({ "audience": { "role": format!(" {role} ") }, "beginsAt": in_seconds(600), "waitingList": true });
    let voucher = admin.sale_with(3, changes).await;
    let (ann, bob) = (two.with_role("ann", role), two.with_role("bob", "silver"));
    assert_eq!([ann.outcome(&voucher).await, bob.outcome(&voucher).await], ["NOT_STARTED", "NOT_ELIGIBLE"]);

    admin.change("Sale", &voucher, json!({ "beginsAt": in_seconds(-60) })).await;
    assert_eq!(
        [bob.outcome(&voucher).await, bob.join(&voucher).await, admin.outcome(&voucher).await],
        ["NOT_ELIGIBLE"; 3]
    );
    ann.win(&voucher).await;
    assert_eq!(
        [two.buyer("ann").outcome(&voucher).await, two.buyer("ann").join(&voucher).await],
        ["ALREADY_ORDERED"; 2]
    );
    let shown = one.anonymous().ask("{ voucher(id: 1) { sale { audience { role until } } } }", json!({})).await;
    assert_eq!(shown["sale"]["audience"], json!({ "role": role, "until": null }));

    admin.change("Sale", &voucher, json!({ "audience": { "role": role, "until": in_seconds(600) } })).await;
    assert_eq!(bob.outcome(&voucher).await, "NOT_ELIGIBLE");
    admin.change("Sale", &voucher, json!({ "audience": { "role": role, "until": in_seconds(-1) } })).await;
    bob.win(&voucher).await;
    admin.change("Sale", &voucher, json!({ "audience": { "role": "other" } })).await;
    admin.change("Voucher", &voucher, json!({ "listed": false })).await;
    assert_eq!(two.buyer("cat").outcome(&voucher).await, "NOT_FOUND");
    admin.change("Voucher", &voucher, json!({ "listed": true })).await;
    admin.change("Sale", &voucher, json!({ "audience": null })).await;
    two.buyer("cat").win(&voucher).await;
    assert_eq!(two.buyer("dan").outcome(&voucher).await, "SOLD_OUT");
    site.check_all(&one).await;
}

#[tokio::test]
async fn bad_input_for_a_fair_sale_writes_nothing() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (admin, shop) = (server.admin(), server.admin().shop(json!({})).await);
    for (changes, field) in [
        (json!({ "audience": { "role": " " } }), "audience.role"),
        (json!({ "audience": { "role": "x".repeat(256) } }), "audience.role"),
        (json!({ "draw": {} }), "beginsAt"),
        (json!({ "beginsAt": in_seconds(60), "draw": { "entriesOpenAt": in_seconds(61) } }), "draw.entriesOpenAt"),
    ] {
        let answer = admin.create_voucher(&shop, json!({ "sale": merged(sale_input(1), changes) })).await;
        assert_eq!(user_errors(&answer), [format!("INVALID input.sale.{field}")]);
    }
    assert_eq!(site.count("vouchers").await + site.count("draw_seeds").await, 0);

    let voucher = admin.open_draw(1, json!({ "draw": { "entriesOpenAt": in_seconds(600) } })).await;
    for (changes, field) in [
        (json!({ "audience": { "role": "" } }), "audience.role"),
        (json!({ "beginsAt": in_seconds(-1) }), "beginsAt"),
        (json!({ "beginsAt": in_seconds(300) }), "beginsAt"),
    ] {
        assert_eq!(user_errors(&admin.update("Sale", &voucher, changes).await), [format!("INVALID input.{field}")]);
    }
    assert_eq!(server.buyer("ann").join(&voucher).await, "NO_LINE");
    assert_eq!(admin.delete("Voucher", &voucher).await["userErrors"], json!([]));
    assert_eq!(
        [server.buyer("ann").join(&voucher).await, server.anonymous().join("1").await],
        ["NOT_FOUND", "UNAUTHENTICATED"]
    );
}

#[tokio::test]
async fn an_audience_that_would_restrict_nobody_is_refused() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (admin, noon, one) = (server.admin(), in_seconds(600), in_seconds(1200));
    let members_until = |time: &str| json!({ "role": "member", "until": time });
    let voucher = admin.sale_with(1, json!({ "beginsAt": noon, "audience": members_until(&one) })).await;
    for (change, field) in
        [(json!({ "beginsAt": one }), "beginsAt"), (json!({ "audience": members_until(&noon) }), "audience.until")]
    {
        assert_eq!(user_errors(&admin.update("Sale", &voucher, change).await), [format!("INVALID input.{field}")]);
    }
    admin.change("Sale", &voucher, json!({ "beginsAt": one, "audience": null })).await;

    let sale = merged(sale_input(1), json!({ "beginsAt": noon, "audience": members_until(&noon) }));
    let created = admin.create_voucher("1", json!({ "sale": sale })).await;
    assert_eq!(user_errors(&created), ["INVALID input.sale.audience.until"]);
    // Only members can enter this draw.
    admin.voucher("1", json!({ "sale": merged(sale, json!({ "draw": {} })) })).await;
}
