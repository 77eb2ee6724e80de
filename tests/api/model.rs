//! Random interleavings of all that can befall a sale, checked against a simple model.

use std::collections::BTreeMap;

use futures_util::future::join_all;
use rand::{RngExt, SeedableRng, rngs::StdRng};

use crate::support::{client::BUY, *};

suite!(queued = "queued", direct = "direct", locked = "locked" => [the_server_agrees_with_the_model]);

#[derive(Default)]
struct Model {
    stock: usize,
    is_called_off: bool,
    orders: BTreeMap<usize, Order>,
}

struct Order {
    id: String,
    status: &'static str,
    code: Option<String>,
    redeemed_at: Value,
}

impl Model {
    fn remaining(&self) -> usize {
        self.stock
            - self.orders.values().filter(|order| matches!(order.status, "CONFIRMED" | "PAID" | "REDEEMED")).count()
    }
}

/// The status after a change, and the user error if it is refused. Payments always use one reference.
fn expected(verb: &str, status: &'static str, is_called_off: bool) -> (&'static str, Option<&'static str>) {
    match (verb, status) {
        ("pay", "CONFIRMED") => ("PAID", None),
        ("cancel", "CONFIRMED") => ("CANCELLED", None),
        ("refund", "PAID") => ("REFUNDED", None),
        ("redeem", "PAID") if !is_called_off => ("REDEEMED", None),
        ("undo", "REDEEMED") => ("PAID", None),
        ("undo", _) => (status, None),
        ("pay", "PAID" | "REDEEMED" | "REFUNDED") | ("cancel", "CANCELLED") | ("refund", "REFUNDED") => (status, None),
        ("pay", _) => (status, Some("TOO_LATE")),
        _ => (status, Some("WRONG_STATE")),
    }
}

async fn the_server_agrees_with_the_model(mode: &str) {
    let site = Site::new().await.with("mode", mode).with("payment_grace_seconds", "0");
    let servers = [site.serve(&[]).await, site.serve(&[]).await];
    join_all((1..=4).map(|seed| play(&site, &servers, seed))).await;
    site.check_promises(&servers[0]).await;
}

async fn play(site: &Site, servers: &[Server], seed: u64) {
    let (mut random, mut model) = (StdRng::seed_from_u64(seed), Model { stock: 3, ..Model::default() });
    let voucher = servers[0].admin().sale_with(3, json!({ "paymentWindowSeconds": 3600 })).await;
    for step in 0..170 {
        let (server, buyer) = (&servers[random.random_range(0..2)], random.random_range(0..model.orders.len() + 2));
        let verb =
            ["buy", "buy", "buy", "pay", "pay", "cancel", "expire", "refund", "redeem", "redeem", "undo", "restock"]
                [random.random_range(0..12)];
        let verb = if step == 110 + seed * 10 { "call off" } else { verb };
        let (admin, place, remaining) =
            (server.admin(), format!("seed {seed}, step {step}: {verb} for buyer {buyer}"), model.remaining());
        match (verb, model.orders.get_mut(&buyer)) {
            ("call off", _) => {
                admin.call_off(&voucher).await;
                model.is_called_off = true;
                model.orders.values_mut().filter(|it| it.status == "CONFIRMED").for_each(|it| it.status = "CANCELLED");
                let cancelled = model.orders.values().filter(|it| it.status == "CANCELLED").count() as u64;
                let rows = format!("orders WHERE voucher_id = {voucher} AND status = 'CANCELLED'");
                until(&place, async || site.count(&rows).await == cancelled).await;
            }
            ("restock", _) if model.is_called_off => {}
            ("restock", _) => {
                model.stock += 1;
                admin.change("Sale", &voucher, json!({ "stock": model.stock })).await;
            }
            ("buy", held) => {
                let answer =
                    server.buyer(&buyer.to_string()).ask(BUY, json!({ "id": voucher, "wait": held.is_some() })).await;
                match held {
                    Some(Order { id, status, .. }) => {
                        assert_eq!(
                            answer,
                            json!({ "outcome": "ALREADY_ORDERED", "order": { "id": id, "status": status } }),
                            "{place}"
                        );
                    }
                    None if model.is_called_off => assert_eq!(answer["outcome"], "ENDED", "{place}"),
                    None if remaining == 0 => assert_eq!(answer["outcome"], "SOLD_OUT", "{place}"),
                    None => {
                        assert_eq!(answer["outcome"], "ACCEPTED", "{place}");
                        model.orders.insert(
                            buyer,
                            Order {
                                id: text(&answer["order"]["id"]),
                                status: "CONFIRMED",
                                code: None,
                                redeemed_at: Value::Null,
                            },
                        );
                    }
                }
            }
            ("expire", Some(order)) if order.status == "CONFIRMED" => {
                // An hour passes for this order alone.
                let is = |status| format!("orders WHERE id = {} AND status = '{status}'", order.id);
                until(&place, async || site.count(&is("CONFIRMED")).await == 1).await;
                site.execute(&format!("UPDATE orders SET pay_by = '2020-01-01' WHERE id = {}", order.id)).await;
                until(&place, async || site.count(&is("EXPIRED")).await == 1).await;
                order.status = "EXPIRED";
                // This one answers only once the unit is back on sale.
                assert_eq!(user_errors(&admin.pay(&order.id, "late").await), ["TOO_LATE id"], "{place}");
            }
            ("expire", _) | (_, None) | ("redeem", Some(Order { code: None, .. })) => {}
            ("undo", Some(Order { redeemed_at: Value::Null, .. })) => {}
            (verb, Some(order)) => {
                let answer = match verb {
                    "pay" => admin.pay(&order.id, &order.id).await,
                    "redeem" => admin.act(verb, &[("code", order.code.as_ref().unwrap())]).await,
                    "undo" => admin.undo(&order.id, &order.redeemed_at).await,
                    _ => admin.act(verb, &[("id", &order.id)]).await,
                };
                let (status, error) = expected(verb, order.status, model.is_called_off);
                assert_eq!(
                    (&answer["order"]["status"], &answer["userErrors"][0]["code"]),
                    (&json!(status), &json!(error)),
                    "{place}"
                );
                (order.status, order.code) = (status, answer["order"]["code"].as_str().map(Into::into));
                if status == "REDEEMED" {
                    order.redeemed_at = answer["order"]["redeemedAt"].clone();
                }
            }
        }
    }
    until("the counts agree", async || servers[1].admin().sale(&voucher).await["remaining"] == model.remaining()).await;
}
