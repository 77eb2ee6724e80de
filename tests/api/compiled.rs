//! A compiled `seckill` answers as the general executor does.

use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};

use crate::support::*;

suite!(queued = "queued", direct = "direct" => [both_ways_give_the_same_bytes]);

/// Some of these fields of `parent`, in any order, with aliases, repeats and fragments.
fn selection(rng: &mut StdRng, parent: &str, fields: &[&str]) -> String {
    let field = |rng: &mut StdRng| {
        let name = *fields.choose(rng).unwrap();
        let alias = if rng.random_bool(0.3) {
            format!("{name}{}: ", rng.random_range(0..2)).replace("__", "")
        } else {
            String::new()
        };
        let inner = ["id", "status", "buyerId", "createdAt", "payBy", "code", "__typename", "usable"];
        let field = format!(
            "{alias}{name}{}",
            if name.starts_with("order") { selection(rng, "Order", &inner) } else { String::new() }
        );
        if rng.random_bool(0.3) { format!("... on {parent} {{ {field} }} ") } else { field + " " }
    };
    format!("{{ {} }}", String::from_iter((0..rng.random_range(1..5)).map(|_| field(rng))))
}

async fn both_ways_give_the_same_bytes(mode: &str) {
    let (site, mut rng) = (Site::new().await.with("mode", mode).with("rate_limit", "off"), StdRng::seed_from_u64(1));
    let server = site.serve(&[]).await;
    let (admin, ann) = (server.admin(), server.buyer("ann"));
    let open = admin.sale_with(1000, json!({ "paymentWindowSeconds": 600 })).await;
    let upcoming = admin.sale_with(1, json!({ "beginsAt": in_seconds(600) })).await;
    ann.win(&open).await;

    for case in 0..300 {
        let variable = ["ID!", "ID = 2"].choose(&mut rng).unwrap();
        let id = [json!(open), json!(open), json!(1), json!(upcoming), json!("9"), json!(null), json!(1.5)]
            .choose(&mut rng)
            .cloned();
        let wait = ["", ", awaitConfirmation: false", ", awaitConfirmation: null"].choose(&mut rng).unwrap();
        let quantity =
            ["", "", ", quantity: 1", ", quantity: null", ", quantity: 2", ", quantity: 0"].choose(&mut rng).unwrap();
        let call = format!("{}seckill(voucherId: $id{wait}{quantity})", ["", "it: "].choose(&mut rng).unwrap());
        let [one, other] =
            [(); 2].map(|()| selection(&mut rng, "SeckillPayload", &["outcome", "order", "orders", "__typename"]));
        let (is_new, has_token) = (rng.random_bool(0.6), rng.random_bool(0.9));

        // A directive, even one that changes nothing, leaves a document to the general executor.
        let mut answers = Vec::new();
        for (way, directive) in ["", "@include(if: true)"].into_iter().enumerate() {
            let query = format!(
                "mutation($id: {variable}) {{ {call} {one} ...More }} fragment More on Mutation {{ {call} {other} __typename {directive} }}"
            );
            let buyer = if is_new { server.buyer(&format!("{case}-{way}")) } else { ann.clone() };
            let client = if has_token { buyer } else { server.anonymous() };
            let bytes = client
                .post(&json!({ "query": query, "variables": { "id": id } }))
                .send()
                .await
                .unwrap()
                .text()
                .await
                .unwrap();
            // Two wins differ, so each true value becomes its field's name, and a wrong one stays.
            let own = "{ voucher(id: 1) { myOrder { id buyerId createdAt payBy } } }";
            let order = client.ask(own, json!({})).await["myOrder"].take();
            let fields = order.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
            answers.push(fields.fold(bytes, |bytes, (name, value)| bytes.replace(&value.to_string(), name)));
        }
        assert_eq!(answers[0], answers[1], "case {case}");
    }
    assert!((80.0..300.0).contains(&server.metric("flashgate_compiled_purchases_total").await));
    assert_eq!(server.metric(r#"flashgate_seckill_total{outcome="ACCEPTED"}"#).await % 2.0, 1.0);
}
