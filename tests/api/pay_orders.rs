//! One payment for several orders.

use futures_util::future::join_all;

use crate::support::{client::ids_of, *};

fn statuses(payload: &Value) -> Vec<String> {
    payload["orders"].as_array().unwrap().iter().map(|order| text(&order["status"])).collect()
}

#[tokio::test]
async fn one_reference_pays_them_all_once() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (admin, ann) = (server.admin(), server.buyer("ann"));
    let voucher = admin.sale_with(9, json!({ "perBuyer": 3 })).await;
    for (payer, buyer) in [(admin.clone(), "ann"), (server.with_role("boss", "manager:1"), "bob")] {
        let three = server.buyer(buyer).win_several(&voucher, 3).await;
        let answers = join_all((0..4).map(|_| payer.pay_all(&three[..2], buyer))).await;
        assert!(answers.iter().all(|answer| *answer == answers[0]) && answers[0]["userErrors"] == json!([]));
        assert_eq!(statuses(&answers[0]), ["PAID", "PAID"]);
        let paid = format!(r#"{{ orders(filter: {{ paymentReference: "{buyer}" }}) {{ nodes {{ id }} }} }}"#);
        assert_eq!(ids_of(&payer.ask(&paid, json!({})).await["nodes"]), [&*three[1], &three[0]]);

        assert_eq!(user_errors(&payer.pay(&three[2], buyer).await), ["CONFLICT paymentReference"]);
        for reference in [buyer, "another"] {
            let refused = payer.pay_all(&three[1..], reference).await;
            assert_eq!(user_errors(&refused), ["CONFLICT paymentReference"]);
            assert_eq!(statuses(&refused), ["PAID", "CONFIRMED"]);
        }
        assert_eq!(payer.act("refund", &[("id", &three[0])]).await["userErrors"], json!([]));
        assert_eq!(statuses(&payer.pay_all(&three[..2], buyer).await), ["REFUNDED", "PAID"]);
    }
    let own = ann.ask("{ voucher(id: 1) { myOrders { code } } }", json!({})).await;
    assert_eq!(admin.redeem(&own["myOrders"][1]["code"], "scan").await["order"]["status"], "REDEEMED");
    site.check_all(&server).await;
}

#[tokio::test]
async fn one_expired_order_makes_it_too_late_for_all() {
    let site = Site::new().await.with("payment_grace_seconds", "0");
    let server = site.serve(&[]).await;
    let voucher = server.admin().sale_with(2, json!({ "perBuyer": 2, "paymentWindowSeconds": 3600 })).await;
    let two = server.buyer("ann").win_several(&voucher, 2).await;
    site.execute(&format!("UPDATE orders SET pay_by = '2020-01-01' WHERE id = {}", two[1])).await;
    until("it expires", async || site.count("orders WHERE status = 'EXPIRED'").await == 1).await;

    let refused = server.admin().pay_all(&two, "late").await;
    assert_eq!(user_errors(&refused), ["TOO_LATE ids"]);
    assert_eq!(statuses(&refused), ["CONFIRMED", "EXPIRED"]);
    assert_eq!(site.count("events WHERE kind = 'order.paid'").await, 0);
    assert_eq!(statuses(&server.admin().pay_all(&two[..1], "late").await), ["PAID"]);
}

#[tokio::test]
async fn two_servers_cannot_give_one_reference_to_two_payments() {
    let site = Site::new().await;
    let servers = [site.serve(&[]).await, site.serve(&[]).await];
    let voucher = servers[0].admin().sale_with(40, json!({ "perBuyer": 2 })).await;
    for round in 0..10 {
        let pay = async |side: usize| {
            let two = servers[side].buyer(&format!("{round}-{side}")).win_several(&voucher, 2).await;
            statuses(&servers[side].admin().pay_all(&two, &round.to_string()).await)
        };
        let mut answers = join_all([0, 1].map(pay)).await;
        answers.sort();
        assert_eq!(answers, [["CONFIRMED"; 2], ["PAID"; 2]]);
    }
}

#[tokio::test]
async fn the_orders_must_belong_together() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (admin, ann) = (server.admin(), server.buyer("ann"));
    let (one, other) = (admin.open_sale(2).await, admin.open_sale(1).await);
    let own = ann.win(&one).await;
    for (ids, error) in [
        (vec![own.clone(), server.buyer("bob").win(&one).await], "INVALID ids"),
        (vec![own.clone(), ann.win(&other).await], "INVALID ids"),
        (vec![own.clone(), "7".into()], "NOT_FOUND ids"),
        (vec![], "INVALID ids"),
        ((1..=21).map(|id| id.to_string()).collect(), "INVALID ids"),
    ] {
        assert_eq!(user_errors(&admin.pay_all(&ids, "paid").await), [error]);
    }
    assert_eq!(site.count("orders WHERE status = 'PAID'").await, 0);
    assert_eq!(statuses(&admin.pay_all(&[own.clone(), own], "paid").await), ["PAID"]);
}
