//! Every root field, and every field that is for staff, against every role.

use std::collections::BTreeSet;

use crate::support::{client::sale_input, socket::Socket, *};

/// Each has a letter in the table. All that the table names is of shop 1.
const CALLERS: [(char, &str); 10] = [
    ('-', "no token"),
    ('b', "gold"),
    ('o', "the order's buyer"),
    ('t', "till:1"),
    ('T', "till:2"),
    ('m', "manager:1"),
    ('M', "manager:2"),
    ('p', "payments"),
    ('s', "support"),
    ('a', "admin"),
];
const ALL: &str = "-botTmMpsa";
const TOKENS: &str = "botTmMpsa";

/// The field, who may, a selection, and what only they find in the answer. None of them changes what another finds.
#[rustfmt::skip]
const TABLE: &[(&str, &str, &str, &str)] = &[
    ("Query.shop", ALL, "shop(id: 1) { name }", "Noodles"),
    ("Query.shop", "ma", "shop(id: 1) { vouchers { nodes { title } } }", "Draft"),
    ("Query.shops", ALL, "shops { nodes { name } }", "Noodles"),
    ("Query.shopTypes", ALL, "shopTypes { name }", "[]"),
    ("Query.voucher", ALL, "voucher(id: 1) { title }", "Lunch"),
    ("Query.voucher", "ma", "voucher(id: 2) { title }", "Draft"),
    ("Query.vouchers", "ma", "vouchers { nodes { title } }", "Draft"),
    ("Query.order", "ompsa", "order(id: ORDER) { status }", "REDEEMED"),
    ("Query.orderByCode", "tmsa", "orderByCode(code: CODE) { status }", "REDEEMED"),
    ("Query.myOrders", "o", "myOrders { nodes { status } }", "REDEEMED"),
    ("Query.orders", "mpsa", "orders { nodes { status } }", "REDEEMED"),
    ("Query.orders", "mpsa", "orders(filter: { voucherId: 1 }) { nodes { status } }", "REDEEMED"),
    ("Query.orders", "mpsa", "orders(filter: { shopId: 1 }) { nodes { status } }", "REDEEMED"),
    ("Query.orders", "mpsa", r#"orders(filter: { paymentReference: "paid" }) { nodes { status } }"#, "REDEEMED"),
    ("Query.myEntries", "b", "myEntries { nodes { status } }", "WAITING"),
    ("Query.entries", "ma", "entries(voucherId: 1) { nodes { status } }", "WAITING"),
    ("Query.salesReport", "mpa", "salesReport(PERIOD, shopId: 1) { nodes { paid } }", r#""paid":1"#),
    ("Query.salesReport", "pa", "salesReport(PERIOD) { nodes { paid } }", r#""paid":1"#),
    ("Query.viewer", TOKENS, "viewer { roles }", "roles"),
    ("Query.serverTime", ALL, "serverTime", "Z"),
    ("Query.system", "a", "system { mode }", "queued"),
    ("Query.system", "a", "system { partitions { number } processes { role } }", "number"),
    ("Mutation.seckill", TOKENS, "seckill(voucherId: 9) { outcome }", "NOT_FOUND"),
    ("Mutation.joinLine", TOKENS, "joinLine(voucherId: 9) { outcome }", "NOT_FOUND"),
    ("Mutation.leaveLine", TOKENS, "leaveLine(voucherId: 9) { ERRORS }", "no such entry"),
    ("Mutation.createShopType", "a", r#"createShopType(input: { name: "" }) { ERRORS }"#, "INVALID"),
    ("Mutation.updateShopType", "a", "updateShopType(id: 9, input: {}) { ERRORS }", "no such shop type"),
    ("Mutation.deleteShopType", "a", "deleteShopType(id: 9) { ERRORS }", "no such shop type"),
    ("Mutation.createShop", "a", r#"createShop(input: { name: "", address: "" }) { ERRORS }"#, "INVALID"),
    ("Mutation.updateShop", "ma", r#"updateShop(id: 1, input: { name: "" }) { ERRORS }"#, "INVALID"),
    ("Mutation.updateShop", "a", "updateShop(id: 1, input: { blocked: false }) { shop { name } }", "Noodles"),
    ("Mutation.updateShop", "a", r#"updateShop(id: 1, input: { rating: 6 }) { ERRORS }"#, "INVALID"),
    ("Mutation.deleteShop", "a", "deleteShop(id: 1) { ERRORS }", "WRONG_STATE"),
    ("Mutation.createVoucher", "ma", r#"createVoucher(input: { shopId: 1, title: "", price: MONEY, value: MONEY }) { ERRORS }"#, "INVALID"),
    ("Mutation.updateVoucher", "ma", "updateVoucher(id: 1, input: {}) { voucher { title } }", "Lunch"),
    ("Mutation.updateVoucher", "ma", "updateVoucher(id: 2, input: {}) { voucher { title } }", "Draft"),
    ("Mutation.updateVoucher", "a", "updateVoucher(id: 2, input: { blocked: false }) { voucher { title } }", "Draft"),
    ("Mutation.deleteVoucher", "ma", "deleteVoucher(id: 1) { ERRORS }", "WRONG_STATE"),
    ("Mutation.updateSale", "ma", "updateSale(voucherId: 1, input: { stock: 0 }) { ERRORS }", "INVALID"),
    ("Mutation.cancelSale", "ma", "cancelSale(voucherId: 2) { voucher { title } }", "Draft"),
    ("Mutation.payOrder", "mpa", r#"payOrder(id: ORDER, paymentReference: "paid") { order { status } }"#, "REDEEMED"),
    ("Mutation.payOrders", "mpa", r#"payOrders(ids: [ORDER], paymentReference: "paid") { orders { status } }"#, "REDEEMED"),
    ("Mutation.cancelOrder", "ompa", "cancelOrder(id: ORDER) { order { status } }", "REDEEMED"),
    ("Mutation.refundOrder", "mpa", "refundOrder(id: ORDER) { order { status } }", "REDEEMED"),
    ("Mutation.extendOrder", "msa", r#"extendOrder(id: ORDER, until: "2099-01-01T00:00:00Z", reason: "a") { order { status } }"#, "REDEEMED"),
    ("Mutation.extendOrders", "ma", r#"extendOrders(voucherId: 1, until: "2020-01-01T00:00:00Z") { ERRORS }"#, "INVALID"),
    ("Mutation.replaceCode", "omsa", r#"replaceCode(id: ORDER, idempotencyKey: "a") { order { status } }"#, "REDEEMED"),
    ("Mutation.redeemOrder", "tma", "redeemOrder(code: CODE) { order { status } }", "REDEEMED"),
    ("Mutation.undoRedemption", "ma", r#"undoRedemption(id: ORDER, redeemedAt: "2020-01-01T00:00:00Z", reason: "a") { order { status } }"#, "REDEEMED"),
    ("Mutation.resendWebhooks", "a", r#"resendWebhooks(since: "2020-01-01T00:00:00Z") { ERRORS }"#, "WRONG_STATE"),
    ("Mutation.eraseBuyer", "a", r#"eraseBuyer(buyerId: "b") { ERRORS }"#, "WRONG_STATE"),
    ("Subscription.orderUpdated", "ompsa", "orderUpdated(id: ORDER) { status }", "REDEEMED"),
    ("Subscription.saleUpdated", ALL, "saleUpdated(voucherId: 1) { state }", "SOLD_OUT"),
    ("Subscription.saleUpdated", "ma", "saleUpdated(voucherId: 2) { listed }", "false"),
    ("Subscription.salesUpdated", ALL, "salesUpdated(voucherIds: [1]) { state }", "SOLD_OUT"),
    ("Subscription.entryUpdated", "b", "entryUpdated(voucherId: 1) { status }", "WAITING"),
    ("Voucher.orderOf", "mpsa", r#"voucher(id: 1) { orderOf(buyerId: "o") { status } }"#, "REDEEMED"),
    ("Voucher.history", "ma", "voucher(id: 1) { history { nodes { by } } }", "operator"),
    ("Sale.orderCounts", "ma", "voucher(id: 1) { sale { orderCounts { status } } }", "REDEEMED"),
    ("Sale.timeline", "ma", "voucher(id: 1) { sale { timeline { orders } } }", r#""orders":1"#),
    ("Sale.soldOutAt", "ma", "voucher(id: 1) { sale { soldOutAt } }", "Z"),
    ("Sale.owedAmount", "ma", "voucher(id: 2) { sale { owedAmount { amount } } }", "0.00"),
    ("Order.history", "mpsa", "order(id: ORDER) { history { kind } }", "REDEEMED"),
    ("Order.redeemedBy", "ma", "order(id: ORDER) { redeemedBy }", "operator"),
    ("Order.redeemedBy", "tma", "orderByCode(code: CODE) { redeemedBy }", "operator"),
];

#[tokio::test]
async fn the_table_has_a_row_for_every_field() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let schema = server.anonymous().ask("{ __schema { types { name fields { name description } } } }", json!({})).await;
    let mut fields = BTreeSet::new();
    for parent in schema["types"].as_array().unwrap() {
        let (name, all) = (text(&parent["name"]), parent["fields"].as_array().into_iter().flatten());
        // Such a field's description begins by saying whom it is for.
        let is_for_some = |field: &&Value| field["description"].as_str().is_some_and(|it| it.starts_with("For "));
        let guarded = all.filter(|field| matches!(&*name, "Query" | "Mutation" | "Subscription") || is_for_some(field));
        fields.extend(guarded.map(|field| format!("{name}.{}", text(&field["name"]))));
    }
    assert_eq!(fields, TABLE.iter().map(|row| row.0.to_owned()).collect());
}

#[tokio::test]
async fn each_role_may_do_what_the_table_says_and_no_more() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let admin = server.admin();
    let voucher = admin.sale_with(1, json!({ "waitingList": true })).await;
    admin.voucher("1", json!({ "title": "Draft", "listed": false, "sale": sale_input(1) })).await;
    admin.open_sale(1).await;
    let order = server.buyer("o").win(&voucher).await;
    let secret = admin.pay(&order, "paid").await["order"]["code"].take();
    admin.redeem(&secret, "scan").await;
    server.buyer("b").join(&voucher).await;

    for (letter, role) in CALLERS {
        // Being a manager elsewhere gives no rights over one's own order.
        let role = if letter == 'o' { "manager:2" } else { role };
        let client = if letter == '-' { server.anonymous() } else { server.with_role(&letter.to_string(), role) };
        for (field, allowed, selection, evidence) in TABLE {
            let selection = selection
                .replace("ORDER", &format!("\"{order}\""))
                .replace("CODE", &secret.to_string())
                .replace("ERRORS", "userErrors { code message }")
                .replace("MONEY", r#"{ amount: 1, currency: "EUR" }"#)
                .replace("PERIOD", r#"from: "2020-01-01T00:00:00Z", until: "2099-01-01T00:00:00Z""#);
            let reply = match field.split_once('.').unwrap().0 {
                "Subscription" => {
                    Socket::watching(&client, &format!("subscription {{ {selection} }}")).await.reply().await
                }
                "Mutation" => client.raw(&format!("mutation {{ {selection} }}"), json!({})).await,
                _ => client.raw(&format!("{{ {selection} }}"), json!({})).await,
            };
            assert!(!matches!(code(&reply), "BAD_REQUEST" | "INTERNAL"), "{reply}");
            assert_eq!(
                reply["data"].to_string().contains(evidence),
                allowed.contains(letter),
                "{role}: {selection} gave {reply}"
            );
        }
        let export = server.export(&client, "").await.text().await.unwrap();
        assert_eq!(export.contains(&order), "mpsa".contains(letter), "{role} exported {export}");
    }
}

#[tokio::test]
async fn the_viewer_has_the_roles_that_flashgate_knows() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let roles = ["gold", "manager:2", "manager:sales", "payments", "till:1"];
    let ann = server.with_claims(json!({ "sub": "ann", "roles": roles, "exp": 4_102_444_800_u64 }));
    assert_eq!(
        ann.ask("{ viewer { id roles expiresAt } }", json!({})).await,
        json!({ "id": "ann", "roles": ["manager:2", "payments", "till:1"], "expiresAt": "2100-01-01T00:00:00Z" })
    );
}

#[tokio::test]
async fn a_platform_can_keep_payments_and_refunds_to_itself() {
    let site = Site::new().await.with("managers_take_payments", "off");
    let server = site.serve(&[]).await;
    let (voucher, manager) = (server.admin().open_sale(5).await, server.with_role("mia", "manager:1"));
    let [ann, bob] = [server.buyer("ann").win(&voucher).await, server.buyer("bob").win(&voucher).await];
    assert_eq!(server.with_role("psp", "payments").pay(&ann, "one").await["order"]["status"], "PAID");
    for change in [
        format!(r#"payOrder(id: "{bob}", paymentReference: "two")"#),
        format!(r#"payOrders(ids: ["{bob}"], paymentReference: "two")"#),
        format!(r#"refundOrder(id: "{ann}")"#),
    ] {
        let reply = manager.raw(&format!("mutation {{ {change} {{ __typename }} }}"), json!({})).await;
        assert_eq!(reply["errors"][0]["message"], "This needs the admin or payments role.");
    }
    for (role, takes_payments) in [("manager:1", false), ("till:1", false), ("payments", true), ("admin", true)] {
        let viewer = server.with_role("mia", role).ask("{ viewer { takesPayments } }", json!({})).await;
        assert_eq!(viewer["takesPayments"], takes_payments, "{role}");
    }
    assert_eq!(manager.order(&ann).await["status"], "PAID");
    assert_eq!(manager.act("cancel", &[("id", &bob)]).await["order"]["status"], "CANCELLED");
    assert_eq!(server.admin().act("refund", &[("id", &ann)]).await["order"]["status"], "REFUNDED");
}
