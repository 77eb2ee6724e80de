//! Documents run as the specification says. web/test/specification.test.ts compares many more with graphql-js.

use crate::support::{socket::Socket, *};

async fn shop_front() -> (Site, Server) {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    server.admin().open_sale(5).await;
    (site, server)
}

/// The answer as it was written, since the order of its fields counts.
async fn body(client: &Client, query: &str, variables: Value) -> String {
    client.post(&json!({ "query": query, "variables": variables })).send().await.unwrap().text().await.unwrap()
}

#[tokio::test]
async fn a_mutation_in_two_fragments_runs_once() {
    let (_site, server) = shop_front().await;
    let twice = |field: &str, one: &str, other: &str| {
        format!(
            "mutation {{ ...A ...B }} fragment A on Mutation {{ {field} {{ {one} }} }} fragment B on Mutation {{ {field} {{ {other} }} }}"
        )
    };
    let won = server.buyer("ann").ask(&twice("seckill(voucherId: 1)", "order { id }", "outcome"), json!({})).await;
    assert_eq!(won["outcome"], "ACCEPTED");

    let code = server.admin().pay(&text(&won["order"]["id"]), "pay-1").await["order"]["code"].take();
    let redeem = twice(&format!("redeemOrder(code: {code})"), "order { status }", "userErrors { code }");
    assert_eq!(
        server.admin().ask(&redeem, json!({})).await,
        json!({ "order": { "status": "REDEEMED" }, "userErrors": [] })
    );
}

#[tokio::test]
async fn merged_fields_follow_skip_and_include() {
    let (_site, server) = shop_front().await;
    let query = "query($a: Boolean!, $b: Boolean = true) {
        shop(id: 1) @include(if: $a) { id } __typename ... @skip(if: $b) { shop(id: 1) { name id } } }";
    for (variables, data) in [
        (json!({ "a": true }), r#"{"shop":{"id":"1"},"__typename":"Query"}"#),
        (json!({ "a": false }), r#"{"__typename":"Query"}"#),
        (json!({ "a": true, "b": false }), r#"{"shop":{"id":"1","name":"Corner Noodles"},"__typename":"Query"}"#),
        (json!({ "a": false, "b": false }), r#"{"__typename":"Query","shop":{"name":"Corner Noodles","id":"1"}}"#),
    ] {
        assert_eq!(body(&server.anonymous(), query, variables).await, format!(r#"{{"data":{data}}}"#));
    }
}

#[tokio::test]
async fn a_faulty_request_is_refused_before_anything_runs() {
    let (site, server) = shop_front().await;
    let after_a_shop = |variables: &str, field: &str| {
        format!(
            r#"mutation{variables} {{ createShop(input: {{ name: "A", address: "B" }}) {{ shop {{ id }} }} {field} {{ userErrors {{ code }} }} }}"#
        )
    };
    for (query, cause) in [
        ("{ shop(id: 1) { id } ...B } fragment B on Query { shop(id: 2) { name } }".into(), "shop"),
        ("{ orders(filter: { statuses: [PAID] }) { __typename } orders(filter: { statuses: [PAID, EXPIRED] }) { __typename } }".into(), "differ"),
        (r#"{ shops(filter: { name: "a", name: "b" }) { __typename } }"#.into(), "given twice"),
        ("subscription { saleUpdated(voucherId: 1) { id } other: saleUpdated(voucherId: 1) { id } }".into(), "exactly one"),
        (after_a_shop("($t: DateTime)", "updateSale(voucherId: 1, input: { endsAt: $t })"), "Variable $t is not a valid DateTime: write"),
        (after_a_shop("($t: String)", "updateSale(voucherId: 1, input: { endsAt: $t })"), "DateTime"),
        (after_a_shop("", r#"updateSale(voucherId: 1, input: { endsAt: "tomorrow" })"#), "RFC 3339"),
        (after_a_shop("($id: ID)", "deleteShop(id: $id)"), "ID!"),
        (after_a_shop("($b: Boolean = true)", "deleteShop(id: $b)"), "ID!"),
    ] {
        let reply = server.admin().raw(&query, json!({ "t": "tomorrow" })).await;
        let names_cause = text(&reply["errors"][0]["message"]).contains(cause);
        assert!(code(&reply) == "BAD_REQUEST" && reply.get("data").is_none() && names_cause, "{query}: {reply}");
    }
    assert_eq!(site.count("shops").await, 1);
}

#[tokio::test]
async fn a_variable_must_have_the_type_of_its_place() {
    let (_site, server) = shop_front().await;
    let (shop, vouchers) = ("shop(id: $id) { id }", "vouchers(filter: { shopId: $id }) { nodes { id } }");
    for (ty, field, error) in [
        ("ID!", shop, "none"),
        ("ID = 1", shop, "none"),
        ("ID", shop, "BAD_REQUEST"),
        ("String!", shop, "BAD_REQUEST"),
        ("ID", vouchers, "none"),
        ("String", vouchers, "BAD_REQUEST"),
    ] {
        let reply = server.anonymous().raw(&format!("query($id: {ty}) {{ {field} }}"), json!({ "id": "1" })).await;
        assert_eq!(code(&reply), error, "{ty} for {field}");
    }
}

#[tokio::test]
async fn a_variable_that_is_left_out_clears_nothing() {
    let (_site, server) = shop_front().await;
    let update = "mutation($area: String) { updateShop(id: 1, input: { area: $area }) { shop { area } } }";
    for (variables, area) in
        [(json!({ "area": "West" }), json!("West")), (json!({}), json!("West")), (json!({ "area": null }), Value::Null)]
    {
        assert_eq!(server.admin().ask(update, variables).await["shop"]["area"], area);
    }
}

#[tokio::test]
async fn every_escape_of_a_string_is_read() {
    let (_site, server) = shop_front().await;
    for literal in [r#""Taco \ud83c\udf2e""#, r#""Taco \u{1F32E}""#, "\"\"\"\n  Taco 🌮\n\"\"\""] {
        let rename = format!("mutation {{ updateShop(id: 1, input: {{ name: {literal} }}) {{ shop {{ name }} }} }}");
        assert_eq!(server.admin().ask(&rename, json!({})).await["shop"]["name"], "Taco 🌮");
    }
    for literal in [r#""\ud83c""#, r#""\udf2e\ud83c""#, r#""\u{110000}""#, r#""\u{}""#, r#""\u12""#] {
        assert_eq!(
            code(&server.admin().raw(&format!("{{ shop(id: {literal}) {{ id }} }}"), json!({})).await),
            "BAD_REQUEST"
        );
    }
}

#[tokio::test]
async fn a_subscription_may_stand_in_fragments() {
    let (_site, server) = shop_front().await;
    let query = "subscription { ... on Subscription { saleUpdated(voucherId: 1) { state } } ...F }
        fragment F on Subscription { saleUpdated(voucherId: 1) { stock } }";
    assert_eq!(
        Socket::watching(&server.anonymous(), query).await.event().await,
        json!({ "state": "OPEN", "stock": 5 })
    );
}

#[tokio::test]
async fn introspection_has_the_fields_of_the_latest_specification() {
    let (_site, server) = shop_front().await;
    let query = r#"{ __type(name: "SaleInput") { isOneOf specifiedByURL } }"#;
    assert_eq!(server.anonymous().ask(query, json!({})).await, json!({ "isOneOf": false, "specifiedByURL": null }));
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn heavy_large_persisted_purchases_pin_little_memory() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let ann = server.buyer("ann");
    let aliases = String::from_iter((0..990).map(|alias| format!("a{alias}:outcome ")));
    let mut before = 0;
    for round in 0..220 {
        let query = format!("mutation M{round} {{ seckill(voucherId: 1) {{ {aliases} }} }}");
        let hash = base16ct::lower::encode_string(&<sha2::Sha256 as sha2::Digest>::digest(&query));
        let persisted = json!({ "extensions": { "persistedQuery": { "version": 1, "sha256Hash": hash } } });
        for body in [merged(persisted.clone(), json!({ "query": query })), persisted] {
            let answer: Value = ann.post(&body).send().await.unwrap().json().await.unwrap();
            assert!(answer["data"]["seckill"]["a989"].is_string(), "{answer}");
        }
        if round == 19 {
            before = server.resident_mib();
        }
    }
    assert!(server.resident_mib() < before + 40, "from {before} to {} MiB", server.resident_mib());
}
