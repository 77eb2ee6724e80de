//! Promise 13: refunds in parts and after a scan, in the events and in the books.

use futures_util::future::join_all;

use crate::support::{
    client::{money, sale_input},
    receiver::Receiver,
    *,
};

#[tokio::test]
async fn a_part_leaves_the_code_working_and_the_rest_gives_the_unit_back() {
    let (site, receiver) = (Site::new().await, Receiver::start().await);
    let (server, _worker) =
        (site.serve(&[("role", "api")]).await, site.serve(&receiver.settings(&[("role", "worker")])).await);
    until("a worker sends webhooks", async || site.count("webhooks").await > 0).await;
    let (bank, voucher) = (server.with_role("bank", "payments"), server.admin().open_sale(1).await);
    let (order, _) = server.paid_order(&voucher, "ann").await;

    for (arguments, answer) in [
        (r#"amount: "4.00""#, "INVALID BLANK"),
        (r#"amount: 0, reference: "a""#, "INVALID OUT_OF_RANGE"),
        (r#"amount: "0.001", reference: "a""#, "INVALID TOO_MANY_DECIMALS"),
        (r#"amount: "10.01", reference: "a""#, "INVALID MORE_THAN_IS_LEFT"),
        (r#"amount: "4.000", reference: "a", reason: "Cold soup""#, "PAID 4.00"),
        (r#"amount: 4, reference: "a""#, "PAID 4.00"),
        (r#"amount: 5, reference: "a""#, "CONFLICT REFUNDED_ANOTHER_AMOUNT"),
        (r#"reference: "a""#, "CONFLICT REFUNDED_ANOTHER_AMOUNT"),
    ] {
        assert_eq!(bank.refund(&order, arguments).await, answer, "{arguments}");
    }
    assert_eq!(bank.ask(&format!(r#"{{ order(id: "{order}") {{ usable }} }}"#), json!({})).await["usable"], true);
    assert_eq!(server.buyer("bob").outcome(&voucher).await, "SOLD_OUT");

    for (arguments, answer) in [
        (r#"reference: "b""#, "REFUNDED 10.00"),
        (r#"reference: "b""#, "REFUNDED 10.00"),
        (r#"amount: 4, reference: "a""#, "REFUNDED 10.00"),
        ("", "REFUNDED 10.00"),
        (r#"reference: "c""#, "WRONG_STATE ORDER_REFUNDED"),
    ] {
        assert_eq!(bank.refund(&order, arguments).await, answer, "{arguments}");
    }
    server.buyer("bob").win(&voucher).await;
    assert_eq!(bank.history(&order).await[2..], ["MONEY_RETURNED bank 4.00 a Cold soup", "REFUNDED bank 6.00 b"]);
    assert_eq!(site.count("orders WHERE refunded_amount = 10").await, 1);

    let events = receiver.until_taken(5).await;
    for (kind, amount, reference, sum) in [("money_returned", "4.00", "a", "4.00"), ("refunded", "6.00", "b", "10.00")]
    {
        let data = &events.iter().find(|event| event["type"] == format!("order.{kind}")).unwrap()["data"];
        assert_eq!(data["refund"], json!({ "amount": money(amount, "CNY"), "reference": reference }));
        assert_eq!(data["refundedAmount"], money(sum, "CNY"));
    }
    site.check_promises(&server).await;
}

#[tokio::test]
async fn a_used_order_stays_used_and_its_unit_stays_sold() {
    let (site, receiver) = (Site::new().await, Receiver::start().await);
    let server = site.serve(&receiver.settings(&[])).await;
    until("a worker sends webhooks", async || site.count("webhooks").await > 0).await;
    let (admin, voucher) = (server.admin(), server.admin().open_sale(1).await);
    let (order, code) = server.paid_order(&voucher, "ann").await;
    let scanned_at = admin.redeem(&code, "scan").await["order"]["redeemedAt"].take();

    for (arguments, answer) in [
        ("", "WRONG_STATE ALREADY_REDEEMED"),
        ("evenIfUsed: true", "REDEEMED 10.00"),
        ("evenIfUsed: true", "REDEEMED 10.00"),
        (r#"evenIfUsed: true, reference: "a""#, "WRONG_STATE ORDER_REFUNDED"),
    ] {
        assert_eq!(admin.refund(&order, arguments).await, answer, "{arguments}");
    }
    assert_eq!(admin.undo(&order, &scanned_at).await["userErrors"][0]["reason"], "ORDER_REFUNDED");
    assert_eq!(server.buyer("bob").outcome(&voucher).await, "SOLD_OUT");
    let events = receiver.until_taken(4).await;
    let refund = events.iter().find(|event| event["type"] == "order.money_returned").unwrap();
    assert!(refund["data"]["redeemedAt"] == scanned_at && refund["data"]["updatedAt"] != scanned_at);
}

#[tokio::test]
async fn twenty_at_once_on_two_servers_never_exceed_the_price() {
    let site = Site::new().await;
    let servers = [site.serve(&[]).await, site.serve(&[("role", "api")]).await];
    let (order, _) = servers[0].paid_order(&servers[0].admin().open_sale(1).await, "ann").await;
    let refund = async |number: usize| {
        servers[number % 2].admin().refund(&order, &format!(r#"amount: 3, reference: "r{number}""#)).await
    };
    let answers = join_all((0..20).map(refund)).await;
    let count = |start: &str| answers.iter().filter(|answer| answer.starts_with(start)).count();
    assert_eq!([count("PAID"), count("INVALID MORE_THAN_IS_LEFT")], [3, 17]);
    assert_eq!(site.count("orders WHERE refunded_amount = 9").await, 1);
}

#[tokio::test]
async fn partial_refunds_are_bounded_and_the_rest_can_always_be_refunded() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (admin, voucher) = (server.admin(), server.admin().open_sale(2).await);
    let (order, _) = server.paid_order(&voucher, "ann").await;
    server.paid_order(&voucher, "bob").await;
    let cent = async |number: usize| admin.refund(&order, &format!(r#"amount: "0.01", reference: "{number}""#)).await;
    join_all((0..50).map(&cent)).await;
    assert_eq!(cent(50).await, "WRONG_STATE TOO_MANY_CHANGES");

    let owed = async || {
        admin.ask("{ voucher(id: 1) { sale { owedAmount { amount } } } }", json!({})).await["sale"]["owedAmount"].take()
    };
    assert_eq!(owed().await, Value::Null);
    admin.call_off(&voucher).await;
    assert_eq!(owed().await["amount"], "19.50");
    assert_eq!(admin.refund(&order, "").await, "REFUNDED 10.00");
    assert_eq!(owed().await["amount"], "10.00");
}

#[tokio::test]
async fn each_refund_counts_in_its_own_period_and_moves_no_scan() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (admin, branch) = (server.admin(), server.with_role("mia", "manager:2"));
    let [own, other] = [admin.shop(json!({})).await, admin.shop(json!({})).await];
    let voucher = json!({ "sale": sale_input(9), "alsoAt": [other], "value": money("15", "CNY") });
    let voucher = admin.voucher(&own, voucher).await;
    let now = async || text(&admin.ask("{ serverTime }", json!({})).await);

    let mut times = vec![now().await];
    let ((used, code), (unused, _)) =
        (server.paid_order(&voucher, "ann").await, server.paid_order(&voucher, "bob").await);
    times.push(now().await);
    branch.redeem(&code, "scan").await;
    times.push(now().await);
    admin.refund(&used, r#"amount: 1, reference: "a", evenIfUsed: true"#).await;
    admin.refund(&unused, r#"amount: "2.50", reference: "a""#).await;
    times.push(now().await);
    admin.refund(&used, r#"amount: 3, reference: "b", evenIfUsed: true"#).await;
    admin.refund(&unused, "").await;
    times.push(now().await);

    // For each period: the paid, refunded and redeemed amounts, the count of REFUNDED, and the orders behind them.
    let of_owner =
        [([20.0, 0.0, 0.0], 0.0, 2), ([0.0, 0.0, 10.0], 0.0, 1), ([0.0, 3.5, 0.0], 0.0, 2), ([0.0, 10.5, 0.0], 1.0, 2)];
    let of_branch = [([0.0; 3], 0.0, 0), ([0.0, 0.0, 10.0], 0.0, 1), ([0.0; 3], 0.0, 0), ([0.0; 3], 0.0, 0)];
    for (shop, expected) in [(own, of_owner), (other, of_branch)] {
        for (period, (amounts, refunded, orders)) in times.windows(2).zip(expected) {
            let [from, until] = period else { unreachable!() };
            let fields = "refunded paidAmount { amount } refundedAmount { amount } redeemedAmount { amount }";
            let arguments = format!(r#"from: "{from}", until: "{until}", shopId: {shop}, byRedeemingShop: true"#);
            let report =
                admin.ask(&format!("{{ salesReport({arguments}) {{ nodes {{ {fields} }} }} }}"), json!({})).await;
            let rows = report["nodes"].as_array().unwrap();
            let sum =
                |name: &str| rows.iter().map(|row| text(&row[name]["amount"]).parse::<f64>().unwrap()).sum::<f64>();
            assert_eq!(
                (["paidAmount", "refundedAmount", "redeemedAmount"].map(sum), rows.len()),
                (amounts, orders.min(1))
            );
            assert_eq!(rows.iter().flat_map(|row| row["refunded"].as_f64()).sum::<f64>(), refunded);

            let filter = json!({ "shopId": shop, "from": from, "until": until });
            assert_eq!(server.listed(&admin, filter).await.len(), orders);
            let csv =
                server.export(&admin, &format!("shopId={shop}&from={from}&until={until}")).await.bytes().await.unwrap();
            let rows: Vec<std::collections::HashMap<String, String>> =
                csv::Reader::from_reader(&csv[..]).deserialize().map(Result::unwrap).collect();
            let sum = |name: &str| rows.iter().map(|row| row[name].parse::<f64>().unwrap()).sum::<f64>();
            assert_eq!(
                (["paid_in_period", "refunded_in_period", "redeemed_in_period"].map(sum), rows.len()),
                (amounts, orders)
            );
            assert!(
                rows.iter().all(|row| row["value"] == "15.00" && ["4.00", "10.00"].contains(&&*row["refunded_amount"]))
            );
        }
    }
}
