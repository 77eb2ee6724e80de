//! What a shop front shows beside a sale: pictures, the next units, and the nearest shop.

use crate::support::{
    client::{ids_of, sale_input},
    *,
};

const LIST: &str = "query($filter: VoucherFilter, $order: VoucherOrder, $first: Int, $after: String) {
  vouchers(filter: $filter, orderBy: $order, first: $first, after: $after) {
    totalCount nodes { id sale { nextUnitsAt } } pageInfo { endCursor } } }";

async fn found(client: &Client, filter: Value, order: &str) -> Vec<String> {
    let page = client.ask(LIST, json!({ "filter": filter, "order": order })).await;
    assert_eq!(page["totalCount"], page["nodes"].as_array().unwrap().len());
    ids_of(&page["nodes"])
}

#[tokio::test]
async fn a_new_picture_needs_an_address_and_an_old_one_stays() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (admin, good) = (server.admin(), json!(["HTTPS://cdn.example/面.png?w=2", "/img/a.png", "img/b.png"]));
    let shop = admin.shop(json!({})).await;
    let voucher = admin.voucher(&shop, json!({ "images": good })).await;
    assert_eq!(server.anonymous().ask("{ voucher(id: 1) { images } }", json!({})).await["images"], good);

    for bad in ["not a url", "javascript:alert(1)", "data:image/png;base64,AA", "C:\\a.png", "https://", "/a\n.png"] {
        let input = json!({ "images": ["/a.png", bad] });
        let icon = format!(
            "mutation {{ createShopType(input: {{ name: \"A\", icon: {} }}) {{ userErrors {{ reason }} }} }}",
            json!(bad)
        );
        for refusal in [
            admin.create_shop(input.clone()).await,
            admin.create_voucher(&shop, input.clone()).await,
            admin.update("Shop", &shop, input.clone()).await,
            admin.update("Voucher", &voucher, input).await,
            admin.ask(&icon, json!({})).await,
        ] {
            assert_eq!(refusal["userErrors"][0]["reason"], "NOT_AN_ADDRESS", "{bad}");
        }
    }

    site.execute(r#"UPDATE shops SET images = '["not a url"]'"#).await;
    admin.change("Shop", &shop, json!({ "name": "Noodle Bar" })).await;
    admin.change("Shop", &shop, json!({ "images": ["/a.png", "not a url"] })).await;
    admin.change("Voucher", &voucher, json!({ "images": null })).await;
    assert_eq!(admin.ask("{ voucher(id: 1) { images } }", json!({})).await["images"], json!([]));
}

#[tokio::test]
async fn a_refusal_gives_the_limit_that_was_passed() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let create =
        "mutation($input: CreateShopInput!) { createShop(input: $input) { userErrors { reason least most } } }";
    let input = json!({ "name": "n".repeat(129), "address": "A", "images": vec!["a"; 21], "rating": 5.5 });
    assert_eq!(
        server.admin().ask(create, json!({ "input": input })).await["userErrors"],
        json!([
            { "reason": "TOO_LONG", "least": null, "most": 128.0 },
            { "reason": "TOO_MANY", "least": null, "most": 20.0 },
            { "reason": "OUT_OF_RANGE", "least": 0.0, "most": 5.0 },
        ])
    );
}

#[tokio::test]
async fn ids_find_what_the_caller_may_see() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (admin, public) = (server.admin(), server.anonymous());
    admin.open_sale(1).await;
    for listed in [true, false, true] {
        admin.voucher("1", json!({ "listed": listed })).await;
    }
    let ids = json!({ "ids": ["1", "3", "4", "4", "99", "no id"] });
    assert_eq!(found(&public, ids.clone(), "NEWEST").await, ["4", "1"]);
    assert_eq!(found(&admin, ids.clone(), "NEWEST").await, ["4", "3", "1"]);
    assert_eq!(found(&public, merged(ids, json!({ "shopId": 1, "current": true })), "ENDS_AT").await, ["1"]);
    assert!(found(&public, json!({ "ids": [], "shopId": 1 }), "NEWEST").await.is_empty());
    assert_eq!(code(&public.raw(LIST, json!({ "filter": { "ids": vec![1; 101] } })).await), "BAD_REQUEST");
}

#[tokio::test]
async fn a_sale_between_its_waves_is_coming_soon_in_the_order_of_its_next_units() {
    let site = Site::new().await;
    // Without a worker, only the gate knows that a wave has sold out.
    let server = site.serve(&[("role", "api")]).await;
    let (admin, public) = (server.admin(), server.anonymous());
    let at = Vec::from_iter((0..7).map(|step| in_seconds(600 + 60 * step).replace("Z", "001Z")));
    let wave = |step: usize, units: u32| json!({ "at": at[step], "units": units });
    let daily = admin.sale_with(3, json!({ "waves": [wave(3, 1), wave(6, 1)] })).await;
    let open = admin.sale_with(3, json!({ "waves": [wave(1, 1), wave(1, 1)] })).await;
    let upcoming = admin.sale_with(2, json!({ "beginsAt": at[2], "waves": [wave(5, 1)] })).await;
    let all_in_waves = admin.sale_with(2, json!({ "beginsAt": at[0], "waves": [wave(4, 2)] })).await;
    let called_off = admin.sale_with(2, json!({ "beginsAt": at[0], "waves": [wave(1, 1)] })).await;
    admin.call_off(&called_off).await;
    let (plain, saleless) = (admin.open_sale(1).await, admin.voucher("1", json!({})).await);
    for voucher in [&daily, &plain] {
        assert_eq!(server.buyer("ann").outcome(voucher).await, "ACCEPTED");
    }

    let mut after = Value::Null;
    for (id, step) in [(&open, 1), (&upcoming, 2), (&daily, 3), (&all_in_waves, 4)] {
        let mut page = public.ask(LIST, json!({ "order": "NEXT_UNITS_AT", "first": 1, "after": after })).await;
        assert_eq!(page["nodes"], json!([{ "id": id, "sale": { "nextUnitsAt": at[step] } }]));
        assert_eq!(page["totalCount"], 4);
        after = page["pageInfo"]["endCursor"].take();
    }
    let (soon, others) = (json!({ "comingSoon": true }), json!({ "comingSoon": false }));
    assert_eq!(found(&public, soon.clone(), "NEXT_UNITS_AT").await, [&*upcoming, &daily, &all_in_waves]);
    assert_eq!(found(&public, others.clone(), "NEWEST").await, [&*saleless, &plain, &called_off, &open]);
    assert_eq!(found(&public, others, "NEXT_UNITS_AT").await, [&*open]);
    let ended = public.ask(LIST, json!({ "filter": { "ids": [called_off, plain] } })).await;
    assert!(ended["nodes"].as_array().unwrap().iter().all(|it| it["sale"]["nextUnitsAt"].is_null()));

    // More stock gives the beginning units, and a wave that comes puts its sale back on.
    admin.change("Sale", &all_in_waves, json!({ "stock": 3 })).await;
    admin.bring_wave_near(&daily, 2).await;
    let expected = [&*all_in_waves, &upcoming];
    // Not by `found`, since the wave can come between the page and its count.
    let variables = json!({ "filter": soon, "order": "NEXT_UNITS_AT" });
    until("the wave has come", async || ids_of(&admin.ask(LIST, variables.clone()).await["nodes"]) == expected).await;
    assert_eq!(user_errors(&admin.delete("Voucher", &upcoming).await), [""; 0]);
    assert_eq!(site.count(&format!("sale_waves WHERE sale_id = {upcoming}")).await, 0);
}

#[tokio::test]
async fn a_distance_names_the_shop_that_it_is_measured_to() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let admin = server.admin();
    for latitude in [json!(0.3), json!(0.01), Value::Null, json!(0.02)] {
        let location = (!latitude.is_null()).then(|| json!({ "longitude": 0, "latitude": latitude }));
        admin.shop(json!({ "location": location })).await;
    }
    admin.voucher("1", json!({ "alsoAt": [3, 4, 2], "sale": sale_input(1) })).await;
    admin.voucher("4", json!({})).await;
    let list = "query($near: NearInput) { vouchers(filter: { near: $near }) { edges { nearestShop { id } } } }";
    let near = json!({ "near": { "longitude": 0, "latitude": 0 } });
    let edges = |shops: [Value; 2]| json!(shops.map(|shop| json!({ "nearestShop": shop })));
    assert_eq!(server.anonymous().ask(list, near).await["edges"], edges([json!({ "id": "4" }), json!({ "id": "2" })]));
    assert_eq!(server.anonymous().ask(list, json!({})).await["edges"], edges([Value::Null, Value::Null]));
}
