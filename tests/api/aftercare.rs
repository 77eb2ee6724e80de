//! What support works with: refused payments, an order's history, more time, and a new code.

use futures_util::future::join_all;

use crate::support::{client::sale_input, *};

#[tokio::test]
async fn a_payment_of_another_sum_is_refused_and_can_be_found() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (bank, support) = (server.with_role("bank", "payments"), server.with_role("sue", "support"));
    let voucher = server.admin().sale_with(9, json!({ "perBuyer": 3 })).await;
    let orders = server.buyer("ann").win_several(&voucher, 3).await;
    let pay = async |order: &str, reference: &str, amount: &str, currency: &str| {
        let amount = format!(r#"{{ amount: "{amount}", currency: "{currency}" }}"#);
        bank.amend(&format!(r#"payOrder(id: "{order}", paymentReference: "{reference}", amount: {amount})"#)).await
    };

    assert_eq!(pay(&orders[0], "short", "9.99", "CNY").await, "INVALID WRONG_AMOUNT");
    assert_eq!(pay(&orders[0], "short", "9.99", "CNY").await, "INVALID WRONG_AMOUNT");
    assert_eq!(pay(&orders[0], "euros", "10", "EUR").await, "INVALID WRONG_AMOUNT");
    assert_eq!(pay(&orders[0], "right", "10", "CNY").await, "PAID 0.00");
    assert_eq!(pay(&orders[0], "twice", "10", "CNY").await, "CONFLICT PAID_UNDER_ANOTHER_REFERENCE");
    let history = [
        "CONFIRMED ann",
        "PAYMENT_REFUSED bank 9.99 short WRONG_AMOUNT",
        "PAYMENT_REFUSED bank 10.00 euros WRONG_AMOUNT",
        "PAID 10.00 right",
        "PAYMENT_REFUSED bank 10.00 twice PAID_UNDER_ANOTHER_REFERENCE",
    ];
    assert_eq!(support.history(&orders[0]).await, history);

    for (reference, amount, errors) in [("half", 10, &["INVALID amount"][..]), ("both", 20, &[])] {
        let arguments = format!(r#"paymentReference: "{reference}", amount: {{ amount: {amount}, currency: "CNY" }}"#);
        let pay = format!(
            "mutation {{ payOrders(ids: {}, {arguments}) {{ userErrors {{ code field }} }} }}",
            json!(orders[1..])
        );
        assert_eq!(user_errors(&bank.ask(&pay, json!({})).await), errors);
    }
    let found = async |reference: &str| server.listed(&support, json!({ "paymentReference": reference })).await;
    assert_eq!([found("short").await, found("right").await], [&orders[..1]; 2]);
    assert_eq!(found("half").await, [&*orders[2], &orders[1]]);
    let stranger = server.with_role("mia", "manager:2");
    assert_eq!(server.listed(&stranger, json!({ "paymentReference": "short" })).await, [""; 0]);

    join_all((0..30).map(async |number| pay(&orders[0], &format!("r{number}"), "1", "CNY").await)).await;
    assert_eq!(support.history(&orders[0]).await.len(), 2 + 20);

    site.execute("INSERT INTO rejected_orders VALUES (5, 1, 'cat', 'OTHER', '2020-01-01')").await;
    assert_eq!(pay("5", "lost", "10", "CNY").await, "WRONG_STATE ORDER_REJECTED");
    assert_eq!(support.history("5").await, ["REJECTED OTHER", "PAYMENT_REFUSED bank 10.00 lost ORDER_REJECTED"]);
    assert_eq!(server.listed(&support, json!({ "paymentReference": "lost", "statuses": ["REJECTED"] })).await, ["5"]);
}

#[tokio::test]
async fn an_order_that_is_bought_paid_and_used_adds_no_row() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (order, code) = server.paid_order(&server.admin().open_sale(1).await, "ann").await;
    server.with_role("tom", "till:1").redeem(&code, "scan").await;
    assert_eq!(
        server.admin().history(&order).await,
        ["CONFIRMED ann", &format!("PAID 10.00 pay-{order}"), "REDEEMED tom"]
    );
    assert_eq!(site.count("order_journal").await, 0);
}

#[tokio::test]
async fn an_extension_revives_a_code_and_never_shortens_one() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (admin, support) = (server.admin(), server.with_role("sue", "support"));
    let terms = json!({ "sale": sale_input(9), "validity": { "days": 1 } });
    let voucher = admin.voucher(&admin.shop(json!({})).await, terms).await;
    let lapse = async |buyer: &str| {
        let (order, code) = server.paid_order(&voucher, buyer).await;
        site.execute(&format!("UPDATE orders SET paid_at = paid_at - INTERVAL 2 DAY WHERE id = {order}")).await;
        (order, code)
    };
    let extend = async |order: &str, until: &str| {
        support.amend(&format!(r#"extendOrder(id: "{order}", until: "{until}", reason: "Ill")"#)).await
    };
    let extend_all = async |until: &str| {
        let call =
            format!(r#"mutation {{ extendOrders(voucherId: 1, until: "{until}") {{ userErrors {{ reason }} }} }}"#);
        admin.ask(&call, json!({})).await["userErrors"][0]["reason"].clone()
    };
    let end = async |order: &str| {
        let mut order = admin.ask(&format!(r#"{{ order(id: "{order}") {{ usable usableUntil }} }}"#), json!({})).await;
        if order["usable"] == true { order["usableUntil"].take() } else { Value::Null }
    };
    let lapsed = async || server.listed(&admin, json!({ "lapsed": true })).await;
    let [past, soon, late] = ["2020", "2090", "2095"].map(|year| format!("{year}-01-01T00:00:00Z"));

    let ((ann, _), (bob, code)) = (lapse("ann").await, lapse("bob").await);
    assert_eq!(extend(&ann, &past).await, "INVALID OUT_OF_RANGE");
    for until in [&late, &late, &soon] {
        assert_eq!(extend(&ann, until).await, "PAID 0.00");
    }
    assert_eq!((end(&ann).await, end(&bob).await, lapsed().await), (json!(late), Value::Null, vec![bob.clone()]));

    let before = admin.order(&bob).await;
    assert_eq!(
        [extend_all(&past).await, extend_all(&soon).await, extend_all(&soon).await],
        [json!("OUT_OF_RANGE"), Value::Null, Value::Null]
    );
    let (cat, _) = lapse("cat").await;
    assert_eq!([end(&ann).await, end(&bob).await, end(&cat).await], [json!(late), json!(soon), Value::Null]);
    assert_eq!((lapsed().await, admin.order(&bob).await), (vec![cat.clone()], before));
    assert_eq!(site.count("voucher_changes WHERE action = 'extendOrders'").await, 1);
    assert!(server.export(&admin, "buyerId=bob").await.text().await.unwrap().contains("2090-01-01"));

    let erase = r#"mutation { eraseBuyer(buyerId: "bob") { userErrors { reason } } }"#;
    assert_eq!(admin.ask(erase, json!({})).await["userErrors"][0]["reason"], "BUYER_HAS_USABLE_ORDER");
    assert_eq!(admin.redeem(&code, "scan").await["order"]["status"], "REDEEMED");
    assert_eq!(extend(&bob, &late).await, "WRONG_STATE ALREADY_REDEEMED");
    assert_eq!(support.history(&bob).await[2..], ["EXTENDED", "REDEEMED operator"]);
    assert_eq!(support.history(&ann).await[2], "EXTENDED sue Ill");

    admin.call_off(&voucher).await;
    assert_eq!(extend(&cat, &late).await, "WRONG_STATE SALE_CALLED_OFF");
    assert_eq!((extend_all(&late).await, lapsed().await), (json!("SALE_CALLED_OFF"), vec![cat, ann]));
}

#[tokio::test]
async fn a_replaced_code_is_unknown_and_support_never_sees_the_new_one() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (admin, ann, support) = (server.admin(), server.buyer("ann"), server.with_role("sue", "support"));
    let (order, first) = server.paid_order(&admin.open_sale(1).await, "ann").await;
    let replace = async |caller: &Client, key: &str| {
        let call =
            format!(r#"mutation {{ replaceCode(id: "{order}", idempotencyKey: "{key}") {{ order {{ code }} }} }}"#);
        caller.ask(&call, json!({})).await["order"]["code"].take()
    };
    let look_up =
        async |code: &Value| support.ask(&format!("{{ orderByCode(code: {code}) {{ code }} }}"), json!({})).await;
    assert_eq!(
        (support.order(&order).await["code"].take(), look_up(&first).await["code"].take()),
        (Value::Null, first.clone())
    );

    let second = replace(&ann, "a").await;
    assert!(second.is_string() && second != first && replace(&ann, "a").await == second);
    assert_eq!(replace(&support, "b").await, Value::Null);
    for old in [first, second] {
        assert_eq!(
            (user_errors(&admin.redeem(&old, "scan").await), look_up(&old).await),
            (vec!["NOT_FOUND code".into()], Value::Null)
        );
    }
    assert_eq!(admin.redeem(&ann.order(&order).await["code"], "scan").await["order"]["status"], "REDEEMED");
    assert_eq!(
        ann.amend(&format!(r#"replaceCode(id: "{order}", idempotencyKey: "c")"#)).await,
        "WRONG_STATE ALREADY_REDEEMED"
    );
    assert_eq!(support.history(&order).await[2..4], ["CODE_REPLACED ann", "CODE_REPLACED sue"]);
}

#[tokio::test]
async fn an_erasure_covers_the_journal() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (admin, ann) = (server.admin(), server.with_role("ann", "manager:1"));
    let (order, _) = server.paid_order(&admin.open_sale(1).await, "ann").await;
    ann.amend(&format!(r#"replaceCode(id: "{order}", idempotencyKey: "ann")"#)).await;
    let scan = ann.redeem(&ann.order(&order).await["code"], "scan").await;
    ann.undo(&order, &scan["order"]["redeemedAt"]).await;
    admin.refund(&order, r#"reason: "A call from ann""#).await;
    let mentions = async || admin.history(&order).await.iter().filter(|step| step.contains("ann")).count();
    assert_eq!(mentions().await, 5);

    admin.ask(r#"mutation { eraseBuyer(buyerId: "ann") { orders } }"#, json!({})).await;
    until("the erasure is finished", async || site.count("erasures").await == 0).await;
    assert_eq!((mentions().await, admin.history(&order).await.len()), (0, 6));
    assert_eq!(site.count("order_journal WHERE reference = 'ann'").await, 0);
}

#[tokio::test]
async fn an_order_can_have_only_so_many_scans_undone() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (admin, voucher) = (server.admin(), server.admin().open_sale(1).await);
    let (order, code) = server.paid_order(&voucher, "ann").await;
    for number in 0..=50 {
        let scan = admin.redeem(&code, &number.to_string()).await;
        let refusals = admin.undo(&order, &scan["order"]["redeemedAt"]).await;
        assert_eq!(user_errors(&refusals), if number < 50 { vec![] } else { vec!["WRONG_STATE id"] });
    }
}
