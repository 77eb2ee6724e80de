//! What a till or a form is told, beyond English.

use crate::support::{client::sale_input, *};

fn reasons(payload: &Value) -> Vec<String> {
    payload["userErrors"].as_array().unwrap().iter().map(|error| text(&error["reason"])).collect()
}

#[tokio::test]
async fn usable_foretells_a_scan_and_the_reason_names_its_refusal() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (admin, ann) = (server.admin(), server.buyer("ann"));
    let shop = admin.shop(json!({})).await;
    let usable = async |order: &str| {
        admin.ask(&format!("{{ order(id: \"{order}\") {{ usable }} }}"), json!({})).await["usable"] == true
    };

    for expected in ["ALREADY_REDEEMED", "NOT_YET_USABLE", "NO_LONGER_USABLE", "SALE_CALLED_OFF", "ORDER_REFUNDED"] {
        let validity = json!({ "from": (expected == "NOT_YET_USABLE").then(|| in_seconds(600)), "days": 1 });
        let voucher = admin.voucher(&shop, json!({ "sale": sale_input(1), "validity": validity })).await;
        let order = ann.win(&voucher).await;
        assert!(!usable(&order).await);
        let code = admin.pay(&order, expected).await["order"]["code"].take();
        assert_eq!(usable(&order).await, expected != "NOT_YET_USABLE");
        match expected {
            "ALREADY_REDEEMED" => assert_eq!(admin.redeem(&code, "first").await["userErrors"], json!([])),
            "NO_LONGER_USABLE" => {
                site.execute(&format!("UPDATE orders SET paid_at = paid_at - INTERVAL 2 DAY WHERE id = {order}")).await;
            }
            "SALE_CALLED_OFF" => _ = admin.call_off(&voucher).await,
            "ORDER_REFUNDED" => _ = admin.act("refund", &[("id", &order)]).await,
            _ => {}
        }
        assert!(!usable(&order).await, "{expected}");
        assert_eq!(reasons(&admin.redeem(&code, "second").await), [expected]);
    }
    assert_eq!(reasons(&admin.redeem(&json!("0000-0000-0000"), "third").await), ["NO_SUCH_CODE"]);
}

#[tokio::test]
async fn one_code_has_several_reasons() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (admin, ann) = (server.admin(), server.buyer("ann"));
    let mistaken = admin.create_shop(json!({ "name": " ", "address": "a".repeat(256), "rating": 6 })).await;
    assert_eq!(reasons(&mistaken), ["BLANK", "TOO_LONG", "OUT_OF_RANGE"]);

    let (given_up, called_off) = (admin.open_sale(2).await, admin.open_sale(1).await);
    assert_eq!(reasons(&admin.update("Sale", &given_up, json!({ "stock": 1 })).await), ["SALE_NOT_PAUSED"]);
    let (first, second) = (ann.win(&given_up).await, ann.win(&called_off).await);
    assert_eq!(reasons(&admin.act("refund", &[("id", &first)]).await), ["ORDER_UNPAID"]);
    ann.act("cancel", &[("id", &first)]).await;
    admin.call_off(&called_off).await;
    assert_eq!(reasons(&admin.pay(&first, "1").await), ["ORDER_CANCELLED"]);
    assert_eq!(reasons(&admin.pay(&second, "2").await), ["SALE_CALLED_OFF"]);
}

#[tokio::test]
async fn an_order_keeps_the_time_of_its_commit() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (admin, ann) = (server.admin(), server.buyer("ann"));
    let voucher = admin.open_sale(2).await;
    let hasty = "mutation { seckill(voucherId: 1, awaitConfirmation: false) { order { confirmedAt usable } } }";
    let pending = server.buyer("bob").ask(hasty, json!({})).await;
    assert_eq!(pending["order"], json!({ "confirmedAt": null, "usable": false }));

    let order = ann.win(&voucher).await;
    let committed_at = ann.order(&order).await["updatedAt"].take();
    assert_ne!(admin.pay(&order, "1").await["order"]["updatedAt"], committed_at);
    let mine = ann.ask("{ voucher(id: 1) { myOrder { confirmedAt } } }", json!({})).await;
    assert_eq!(mine["myOrder"]["confirmedAt"], committed_at);
}
