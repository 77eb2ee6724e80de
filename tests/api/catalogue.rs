//! Shops and vouchers: what goes in, what comes out, and what is refused.

use crate::support::{client::sale_input, *};

const SHOP: &str = "query($id: ID!) { shop(id: $id) {
    name address area images openHours rating type { name } location { longitude latitude } averagePrice { amount currency } } }";

fn money(amount: impl Into<Value>, currency: &str) -> Value {
    json!({ "amount": amount.into(), "currency": currency })
}

async fn shop_type(admin: &Client, name: &str, position: i32) -> String {
    let query = "mutation($input: CreateShopTypeInput!) { createShopType(input: $input) { shopType { id } } }";
    text(&admin.ask(query, json!({ "input": { "name": name, "position": position } })).await["shopType"]["id"])
}

/// Follows the cursors, three items at a time.
pub async fn all_pages(client: &Client, list: &str, filter: Value, edge: &str) -> Vec<Value> {
    let kind = list[..1].to_uppercase() + &list[1..list.len() - 1];
    let query = format!(
        "query($filter: {kind}Filter, $after: String) {{
            {list}(filter: $filter, first: 3, after: $after) {{ edges {{ {edge} }} pageInfo {{ hasNextPage endCursor }} }} }}"
    );
    let (mut edges, mut after) = (Vec::new(), Value::Null);
    loop {
        let page = client.ask(&query, json!({ "filter": filter, "after": after })).await;
        edges.extend(page["edges"].as_array().unwrap().clone());
        if page["pageInfo"]["hasNextPage"] == false {
            return edges;
        }
        after = page["pageInfo"]["endCursor"].clone();
    }
}

pub async fn all(client: &Client, list: &str, filter: Value, field: &str) -> Vec<String> {
    all_pages(client, list, filter, &format!("node {{ {field} }}"))
        .await
        .iter()
        .map(|edge| text(&edge["node"][field]))
        .collect()
}

#[tokio::test]
async fn a_shop_round_trips_and_changes_field_by_field() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (admin, reader) = (server.admin(), server.anonymous());
    let (tea, _) = (shop_type(&admin, "茶", 2).await, shop_type(&admin, "Food", 1).await);
    assert_eq!(reader.ask("{ shopTypes { name } }", json!({})).await, json!([{ "name": "Food" }, { "name": "茶" }]));

    let details = json!({
        "name": "西湖茶馆 🍵", "address": "3 <b>Willow</b> Lane'; --", "area": "西湖", "images": ["a,b.png", "\"c\".png"],
        "openHours": "10–22", "rating": 4.7, "location": { "longitude": 120.148_123_456_789, "latitude": -30.25 },
    });
    let id = admin.shop(merged(details.clone(), json!({ "typeId": tea, "averagePrice": money(47.5, "CNY") }))).await;
    let whole = merged(details, json!({ "type": { "name": "茶" }, "averagePrice": money("47.50", "CNY") }));
    assert_eq!(reader.ask(SHOP, json!({ "id": id })).await, whole);

    admin.change("Shop", &id, json!({ "name": "New", "area": null, "typeId": null })).await;
    assert_eq!(
        reader.ask(SHOP, json!({ "id": id })).await,
        merged(whole, json!({ "name": "New", "area": null, "type": null }))
    );
    assert_eq!(user_errors(&admin.update("Shop", &id, json!({ "name": null })).await), ["INVALID input.name"]);
    assert_eq!(user_errors(&admin.update("Shop", "9", json!({})).await), ["NOT_FOUND id"]);

    let voucher = admin.voucher(&id, json!({})).await;
    assert_eq!(user_errors(&admin.delete("Shop", &id).await), ["WRONG_STATE id"]);
    assert_eq!(admin.delete("Voucher", &voucher).await["deletedId"], voucher);
    assert_eq!(admin.delete("Shop", &id).await["deletedId"], id);
    assert_eq!(reader.ask(SHOP, json!({ "id": id })).await, Value::Null);
    assert_eq!(user_errors(&admin.delete("Shop", &id).await), ["NOT_FOUND id"]);
}

#[tokio::test]
async fn bad_input_names_its_field_and_writes_nothing() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let admin = server.admin();
    let shop = admin.shop(json!({ "name": "🍜".repeat(128) })).await;

    for (change, error) in [
        (json!({ "name": " \t\u{3000}" }), "INVALID input.name"),
        (json!({ "name": "🍜".repeat(129) }), "INVALID input.name"),
        (json!({ "address": "" }), "INVALID input.address"),
        (json!({ "typeId": "x" }), "NOT_FOUND input.typeId"),
        (json!({ "rating": 5.1 }), "INVALID input.rating"),
        (json!({ "images": ["a", ""] }), "INVALID input.images.1"),
        (json!({ "images": vec!["a"; 21] }), "INVALID input.images"),
        (json!({ "location": { "longitude": 0, "latitude": 91 } }), "INVALID input.location.latitude"),
        (json!({ "averagePrice": money(1, "yuan") }), "INVALID input.averagePrice.currency"),
    ] {
        assert_eq!(user_errors(&admin.create_shop(change).await), [error]);
    }
    let sale = |change| json!({ "sale": merged(sale_input(1), change) });
    for (change, error) in [
        (sale(json!({ "stock": 0 })), "INVALID input.sale.stock"),
        (
            sale(json!({ "beginsAt": "2030-01-01T08:00:00+08:00", "endsAt": "2030-01-01T00:00:00Z" })),
            "INVALID input.sale.endsAt",
        ),
        (sale(json!({ "beginsAt": "0001-01-01T00:00:00Z" })), "INVALID input.sale.beginsAt"),
        (sale(json!({ "endsAt": "9999-12-31T23:00:00-02:00" })), "INVALID input.sale.endsAt"),
        (sale(json!({ "paymentWindowSeconds": 0 })), "INVALID input.sale.paymentWindowSeconds"),
        (json!({ "price": money("-0.01", "CNY") }), "INVALID input.price.amount"),
        (json!({ "price": money("1.001", "CNY") }), "INVALID input.price.amount"),
        (json!({ "price": money(1e20, "CNY") }), "INVALID input.price.amount"),
        (json!({ "price": money(1, "JPY"), "value": money(1.5, "JPY") }), "INVALID input.value.amount"),
        (json!({ "value": money(1, "EUR") }), "INVALID input.value.currency"),
        (json!({ "shopId": "404" }), "NOT_FOUND input.shopId"),
        (json!({ "title": "\n" }), "INVALID input.title"),
        (json!({ "rules": "x".repeat(4097) }), "INVALID input.rules"),
    ] {
        assert_eq!(user_errors(&admin.create_voucher(&shop, change).await), [error]);
    }
    let two_mistakes = admin.create_voucher(&shop, merged(sale(json!({ "stock": -1 })), json!({ "title": "" }))).await;
    assert_eq!(user_errors(&two_mistakes), ["INVALID input.title", "INVALID input.sale.stock"]);
    assert_eq!([site.count("shops").await, site.count("vouchers").await, site.count("sales").await], [1, 0, 0]);

    let no_offset =
        r#"mutation { updateSale(voucherId: 1, input: { endsAt: "2030-01-01T00:00:00" }) { voucher { id } } }"#;
    assert_eq!(code(&admin.raw(no_offset, json!({})).await), "BAD_REQUEST");
    assert_eq!(
        code(&server.buyer("ann").raw("mutation { deleteShop(id: 1) { deletedId } }", json!({})).await),
        "FORBIDDEN"
    );
}

#[tokio::test]
async fn times_and_amounts_stay_exact() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let admin = server.admin();
    let window = json!({ "stock": i32::MAX, "beginsAt": "2040-03-01T00:30:00.123456+05:45", "endsAt": "9999-12-31T23:59:59.999999Z" });
    let input = json!({ "sale": window, "price": money(0.1, "KWD"), "value": money("999999999999999.999", "KWD") });
    let id = admin.voucher(&admin.shop(json!({})).await, input).await;

    let voucher = admin
        .ask("{ voucher(id: 1) { price { amount } value { amount } sale { stock beginsAt endsAt } } }", json!({}))
        .await;
    assert_eq!(voucher["sale"], merged(window, json!({ "beginsAt": "2040-02-29T18:45:00.123456Z" })));
    assert_eq!([&voucher["price"]["amount"], &voucher["value"]["amount"]], ["0.100", "999999999999999.999"]);
    assert_eq!(site.sql::<String>("SELECT CAST(begins_at AS CHAR) FROM sales").await, ["2040-02-29 18:45:00.123456"]);
    assert_eq!(server.buyer("ann").outcome(&id).await, "NOT_STARTED");
}

#[tokio::test]
async fn an_idempotency_key_makes_one_voucher() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let admin = server.admin();
    let (shop, input) = (admin.shop(json!({})).await, json!({ "idempotencyKey": "key", "sale": sale_input(5) }));

    let ids = futures_util::future::join_all((0..8).map(|_| admin.voucher(&shop, input.clone()))).await;
    assert_eq!(ids, ["1"; 8]);
    assert_eq!(admin.voucher(&shop, merged(input.clone(), json!({ "price": money(10, "CNY") }))).await, "1");
    let other_input = admin.create_voucher(&shop, merged(input.clone(), json!({ "title": "Dinner" }))).await;
    assert_eq!(user_errors(&other_input), ["CONFLICT input.idempotencyKey"]);
    assert_eq!(admin.voucher(&shop, merged(input, json!({ "idempotencyKey": "Key" }))).await, "2");
}

#[tokio::test]
async fn a_voucher_can_be_deleted_until_its_sale_has_been_open() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let admin = server.admin();
    let later = json!({ "beginsAt": in_seconds(600) });

    let upcoming = admin.sale_with(5, later.clone()).await;
    let draft = admin.voucher("1", json!({ "listed": false, "sale": sale_input(5) })).await;
    until("both are loaded", async || site.keys("*:sale:*").await.len() == 2).await;
    for id in [upcoming, draft] {
        assert_eq!(admin.delete("Voucher", &id).await["deletedId"], id);
        assert_eq!(server.buyer("ann").outcome(&id).await, "NOT_FOUND");
    }
    until("their keys are gone", async || site.keys("*:sale:*").await.is_empty()).await;

    let once_open = admin.open_sale(5).await;
    admin.change("Sale", &once_open, later).await;
    assert_eq!(user_errors(&admin.delete("Voucher", &once_open).await), ["WRONG_STATE id"]);
}

#[tokio::test]
async fn vouchers_are_filtered_and_paged_newest_first() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (admin, reader) = (server.admin(), server.anonymous());
    let (one, two) = (admin.shop(json!({})).await, admin.shop(json!({})).await);
    let over = json!({ "sale": { "stock": 1, "beginsAt": in_seconds(-20), "endsAt": in_seconds(-10) } });
    let on = json!({ "sale": sale_input(1) });
    for (shop, input) in
        [(&one, &json!({})), (&one, &on), (&two, &on), (&one, &over), (&one, &json!({ "listed": false })), (&one, &on)]
    {
        admin.voucher(shop, input.clone()).await;
    }

    for (client, filter, ids) in [
        (&reader, json!(null), "6 4 3 2 1"),
        (&admin, json!({}), "6 5 4 3 2 1"),
        (&reader, json!({ "shopId": one }), "6 4 2 1"),
        (&admin, json!({ "shopId": one }), "6 5 4 2 1"),
        (&reader, json!({ "shopId": "nowhere" }), ""),
        (&reader, json!({ "hasSale": false }), "1"),
        (&reader, json!({ "current": true, "shopId": one }), "6 2"),
        (&reader, json!({ "current": false }), "4"),
    ] {
        assert_eq!(all(client, "vouchers", filter.clone(), "id").await.join(" "), ids, "{filter}");
    }
    let shop_cursor =
        text(&reader.ask("{ shops { pageInfo { endCursor } } }", json!({})).await["pageInfo"]["endCursor"]);
    for arguments in
        ["first: 101".into(), "first: -1".into(), r#"after: "?""#.into(), format!("after: {shop_cursor:?}")]
    {
        assert_eq!(
            code(&reader.raw(&format!("{{ vouchers({arguments}) {{ nodes {{ id }} }} }}"), json!({})).await),
            "BAD_REQUEST"
        );
    }
}

#[tokio::test]
async fn shops_are_found_by_name_and_type() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let admin = server.admin();
    let cafe = shop_type(&admin, "Café", 0).await;
    for name in ["100% Tea", "1000 Teas", "a_b", "axb", "ÉCLAIR", "eclair", "back\\slash", "🍜 bar", "🍵 bar"] {
        admin.shop(json!({ "name": name, "typeId": name.contains("Tea").then_some(&cafe) })).await;
    }

    for (filter, names) in [
        (json!({ "name": "0%" }), &["100% Tea"][..]),
        (json!({ "name": "_" }), &["a_b"]),
        (json!({ "name": "\\" }), &["back\\slash"]),
        (json!({ "name": "écl" }), &["ÉCLAIR", "eclair"]),
        (json!({ "name": "🍵" }), &["🍵 bar"]),
        (json!({ "typeId": cafe }), &["100% Tea", "1000 Teas"]),
        (json!({ "typeId": cafe, "name": "TEAS" }), &["1000 Teas"]),
    ] {
        assert_eq!(all(&admin, "shops", filter, "name").await, names);
    }
    assert_eq!(all(&admin, "shops", json!(null), "id").await.concat(), "123456789");
}

#[tokio::test]
async fn a_search_reads_text_as_people_type_it() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let admin = server.admin();
    for name in ["Mario's Pizza", "To be renamed", &"ﷺ".repeat(128)] {
        admin.shop(json!({ "name": name })).await;
    }
    for typed in ["Mario’s", "pizza ", "ＭＡＲＩＯ", "ma\u{301}rio`s  pízza"] {
        assert_eq!(all(&admin, "shops", json!({ "name": typed }), "id").await, ["1"], "{typed}");
    }

    admin.change("Shop", "2", json!({ "name": "Chez Zoé" })).await;
    assert_eq!(all(&admin, "shops", json!({ "name": "renamed" }), "id").await, [""; 0]);
    assert_eq!(all(&admin, "shops", json!({ "name": "zoe" }), "id").await, ["2"]);
}

#[tokio::test]
async fn shops_are_found_by_distance_anywhere_on_the_globe() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let admin = server.admin();
    let places = [
        ("west", -179.99, -17.0),
        ("east", 179.98, -17.0),
        ("twin", 179.98, -17.0),
        ("triplet", 179.98, -17.0),
        ("far", 179.0, -17.0),
        ("pole", 10.0, 89.99),
        ("beyond", -170.0, 89.98),
    ];
    for (name, longitude, latitude) in places {
        admin.shop(json!({ "name": name, "location": { "longitude": longitude, "latitude": latitude } })).await;
    }
    admin.shop(json!({ "name": "nowhere" })).await;

    let near = async |longitude: f64, latitude: f64, meters: Value| {
        let filter = json!({ "near": { "longitude": longitude, "latitude": latitude, "withinMeters": meters } });
        let edges = all_pages(&admin, "shops", filter, "distanceMeters node { name }").await;
        edges
            .iter()
            .map(|edge| format!("{} {:.0}", text(&edge["node"]["name"]), edge["distanceMeters"].as_f64().unwrap()))
            .collect::<Vec<_>>()
    };
    // A hundredth of a degree is 1,112 m along a meridian, and cos 17° of that along this parallel.
    assert_eq!(near(180.0, -17.0, Value::Null).await, ["west 1063", "east 2127", "twin 2127", "triplet 2127"]);
    assert_eq!(near(-179.99, -17.0, json!(3189)).await, ["west 0"]);
    assert_eq!(near(-179.99, -17.0, json!(3191)).await.len(), 4);
    assert_eq!(near(10.0, 89.99, json!(4000)).await, ["pole 0", "beyond 3336"]);
    assert_eq!(near(0.0, 0.0, json!(i32::MAX)).await.len(), places.len());
}

#[tokio::test]
async fn searches_among_100_000_shops_read_few_rows() {
    let folder = tempfile::tempdir().unwrap();
    // Its own MySQL, since the count of rows read is the whole server's.
    let mysql = flashgate::local::LocalMysql::start(folder.path(), &[]).await.unwrap();
    let site = Site::on(&site::shared_url("TEST_REDIS_URL"), &mysql.url()).await;
    let server = site.serve(&[]).await;
    let admin = server.admin();
    let (common, rare) = (shop_type(&admin, "Common", 0).await, shop_type(&admin, "Rare", 0).await);
    site.execute(&format!(
        "INSERT INTO shops (id, name, search_name, address, images, type_id, longitude, latitude)
         WITH RECURSIVE d (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM d WHERE n < 399)
         SELECT 1 + y.n * 400 + x.n, 'Shop', 'shop', 'Here', '[]', IF(y.n = 249, {rare}, {common}), 100 + x.n / 20, 20 + y.n / 20
         FROM d AS x, d AS y WHERE y.n < 250 ORDER BY 1;
         ANALYZE TABLE shops"
    ))
    .await;

    let rows_read = async || {
        let counters: Vec<(String, u64)> =
            site.sql("SHOW GLOBAL STATUS WHERE Variable_name IN ('Handler_read_next', 'Handler_read_rnd_next')").await;
        counters.iter().map(|(_, count)| count).sum::<u64>()
    };
    for (filter, found) in [
        (json!({ "typeId": rare }), 20),
        (json!({ "near": { "longitude": 110, "latitude": 25, "withinMeters": 6000 } }), 5),
    ] {
        let before = rows_read().await;
        let page = admin
            .ask("query($filter: ShopFilter) { shops(filter: $filter) { nodes { id } } }", json!({ "filter": filter }))
            .await;
        let read = rows_read().await - before;
        assert_eq!(page["nodes"].as_array().unwrap().len(), found);
        assert!((1..5000).contains(&read), "{filter} read {read} rows");
    }
}

#[tokio::test]
async fn a_nested_list_costs_no_query_for_each_row() {
    let site = Site::new().await.with("cache", "off");
    let (_, mysql) = site.proxies().await;
    let server = site.serve(&[("database_url", &mysql.url), ("role", "api"), ("mode", "direct")]).await;
    let (admin, kind) = (server.admin(), shop_type(&server.admin(), "Food", 0).await);
    for _ in 0..60 {
        admin.voucher(&admin.shop(json!({ "typeId": kind })).await, json!({ "sale": sale_input(1) })).await;
    }

    let queries = mysql.counter("SELECT `");
    let page = "{ shops(first: 60) { nodes { type { name } vouchers { nodes { shop { name } sale { sold } myOrder { id } } } } } }";
    let shops = server.buyer("ann").ask(page, json!({})).await;
    assert_eq!(
        shops["nodes"][59]["vouchers"]["nodes"],
        json!([{ "shop": { "name": "Corner Noodles" }, "sale": { "sold": 0 }, "myOrder": null }])
    );
    // Five kinds of lookup for each of 60 rows would be 300. A kind can split over a few batches.
    assert!((1..40).contains(&queries()), "{} queries", queries());
}

#[tokio::test]
async fn an_empty_cursor_gives_the_first_page() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let shop = server.admin().shop(json!({})).await;
    let page = r#"{ shops(after: "") { nodes { id } pageInfo { hasPreviousPage } } }"#;
    let expected = json!({ "nodes": [{ "id": shop }], "pageInfo": { "hasPreviousPage": false } });
    assert_eq!(server.anonymous().ask(page, json!({})).await, expected);
}
