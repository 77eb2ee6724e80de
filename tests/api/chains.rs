//! A voucher that several shops take.

use crate::support::{
    self,
    client::{ids_of, sale_input},
    *,
};

/// Shops 1 to 4 lie a kilometer apart, from south to north. Voucher 1 is of shop 1, and also at 2 and 3.
async fn chain() -> (Site, Server) {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let admin = server.admin();
    admin.ask(r#"mutation { createShopType(input: { name: "Kiosk" }) { userErrors { code } } }"#, json!({})).await;
    for number in 1..=4 {
        let location = json!({ "longitude": 120, "latitude": f64::from(number) * 0.009 });
        admin
            .shop(
                json!({ "name": format!("No. {number}"), "location": location, "typeId": (number == 3).then_some(1) }),
            )
            .await;
    }
    admin
        .voucher("1", json!({ "alsoAt": [3, 2, 1, 3], "sale": merged(sale_input(9), json!({ "perBuyer": 9 })) }))
        .await;
    (site, server)
}

async fn listed(client: &Client, shop: u32) -> Vec<String> {
    let listed =
        client.ask(&format!("{{ shop(id: {shop}) {{ vouchers {{ totalCount nodes {{ id }} }} }} }}"), json!({})).await;
    let ids = ids_of(&listed["vouchers"]["nodes"]);
    assert_eq!(listed["vouchers"]["totalCount"], ids.len());
    ids
}

async fn voucher_counts(client: &Client) -> [usize; 4] {
    let mut lengths = [0; 4];
    for shop in 1..=4 {
        lengths[shop as usize - 1] = listed(client, shop).await.len();
    }
    lengths
}

#[tokio::test]
async fn it_is_listed_under_each_of_its_shops() {
    let (_site, server) = chain().await;
    let (admin, public) = (server.admin(), server.anonymous());
    assert_eq!(ids_of(&public.ask("{ voucher(id: 1) { alsoAt { id } } }", json!({})).await["alsoAt"]), ["3", "2"]);
    assert_eq!(voucher_counts(&public).await, [1, 1, 1, 0]);
    admin.change("Voucher", "1", json!({ "alsoAt": [4, 2] })).await;
    assert_eq!(voucher_counts(&public).await, [1, 1, 0, 1]);
    assert_eq!(user_errors(&admin.delete("Shop", "4").await), ["WRONG_STATE id"]);

    admin.change("Voucher", "1", json!({ "listed": false })).await;
    assert_eq!([voucher_counts(&public).await, voucher_counts(&server.with_role("m", "manager:2")).await], [[0; 4]; 2]);
    assert_eq!(voucher_counts(&server.with_role("m", "manager:1")).await, [1, 1, 0, 1]);
    admin.change("Voucher", "1", json!({ "listed": true, "alsoAt": null })).await;
    assert_eq!(voucher_counts(&public).await, [1, 0, 0, 0]);
    assert_eq!(admin.delete("Shop", "4").await["deletedId"], "4");
}

#[tokio::test]
async fn it_is_found_once_at_the_nearest_of_them() {
    let (_site, server) = chain().await;
    let admin = server.admin();
    for shop in ["2", "4"] {
        admin.voucher(shop, json!({ "sale": sale_input(1) })).await;
    }
    let query = "query($filter: VoucherFilter, $order: VoucherOrder, $after: String) {
        vouchers(filter: $filter, orderBy: $order, first: 1, after: $after) {
            totalCount edges { distanceMeters node { id } } pageInfo { hasNextPage endCursor }
        }
    }";
    // Each voucher's id, and its distance in kilometers.
    let found = async |filter: Value, order: &str| {
        let (mut all, mut after) = (Vec::new(), Value::Null);
        loop {
            let mut page = admin.ask(query, json!({ "filter": filter, "order": order, "after": after })).await;
            let kilometers = |edge: &Value| (edge["distanceMeters"].as_f64().unwrap_or(0.0) / 1000.0).round();
            all.extend(
                page["edges"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|it| format!("{}@{}", text(&it["node"]["id"]), kilometers(it))),
            );
            after = page["pageInfo"]["endCursor"].take();
            if page["pageInfo"]["hasNextPage"] == false {
                assert_eq!(page["totalCount"], all.len());
                return all.join(" ");
            }
        }
    };
    let near = |meters: u32| json!({ "longitude": 120, "latitude": 0.036, "withinMeters": meters });
    assert_eq!(found(json!({ "near": near(9000) }), "DISTANCE").await, "3@0 1@1 2@2");
    assert_eq!(found(json!({ "near": near(1500), "states": ["OPEN"] }), "NEWEST").await, "3@0 1@1");
    assert_eq!(found(json!({ "near": near(500), "title": "lunch" }), "ENDS_AT").await, "3@0");
    assert_eq!(found(json!({ "shopTypeId": 1, "shopId": 2, "title": "lunch" }), "NEWEST").await, "1@0");
    assert_eq!(found(json!({ "shopId": 2 }), "BEGINS_AT").await, "1@0 2@0");
}

#[tokio::test]
async fn only_staff_of_a_shop_can_make_it_a_branch() {
    let (_site, server) = chain().await;
    let (admin, owner) = (server.admin(), server.with_role("m", "manager:1"));
    let update = |shops: &str| {
        format!("mutation {{ updateVoucher(id: 1, input: {{ alsoAt: {shops} }}) {{ voucher {{ id }} }} }}")
    };
    assert_eq!(code(&owner.raw(&update("[2, 4]"), json!({})).await), "FORBIDDEN");
    assert_eq!(code(&server.with_role("m", "manager:2").raw(&update("[2]"), json!({})).await), "FORBIDDEN");
    owner.change("Voucher", "1", json!({ "alsoAt": [2] })).await;
    let create = r#"mutation($money: MoneyInput!) {
        createVoucher(input: { shopId: 1, alsoAt: [2], title: "Tea", price: $money, value: $money }) { voucher { id } }
    }"#;
    let money = json!({ "money": client::money("1", "EUR") });
    assert_eq!(code(&owner.raw(create, money.clone()).await), "FORBIDDEN");
    server.with_claims(json!({ "sub": "m", "roles": ["manager:1", "manager:2"] })).ask(create, money).await;
    assert_eq!(admin.delete("Voucher", "2").await["deletedId"], "2");

    for (shops, error) in
        [(json!([2, 99]), "NOT_FOUND"), (json!(["two"]), "NOT_FOUND"), ((2..503).collect(), "INVALID")]
    {
        let input = json!({ "alsoAt": shops });
        for refused in [admin.update("Voucher", "1", input.clone()).await, admin.create_voucher("1", input).await] {
            assert_eq!(user_errors(&refused), [format!("{error} input.alsoAt")]);
        }
    }
    assert_eq!(voucher_counts(&admin).await, [1, 1, 0, 0]);
}

const SCAN: &str = "mutation($code: String!, $shop: ID, $key: String) {
    redeemOrder(code: $code, shopId: $shop, idempotencyKey: $key) {
        order { id redeemedAt redeemedBy redeemedIn { id } } userErrors { reason }
    }
}";

/// Of paid orders.
async fn codes(server: &Server, count: usize) -> Vec<Value> {
    let mut paid = server.admin().pay_all(&server.buyer("ann").win_several("1", count).await, "paid").await;
    paid["orders"].as_array_mut().unwrap().iter_mut().map(|order| order["code"].take()).collect()
}

/// The shop that the scan was made in, or why there was none.
async fn scan(till: &Client, code: &Value, more: Value) -> String {
    let reply = till.raw(SCAN, merged(json!({ "code": code }), more)).await;
    let answer = &reply["data"]["redeemOrder"];
    let found = answer["userErrors"][0]["reason"].as_str().or(answer["order"]["redeemedIn"]["id"].as_str());
    found.unwrap_or(support::code(&reply)).into()
}

#[tokio::test]
async fn each_branch_takes_its_code_and_no_stranger() {
    let (site, server) = chain().await;
    let (codes, none) = (codes(&server, 7).await, || json!({}));
    let till = |shops: &[u32]| {
        server
            .with_claims(json!({ "sub": "till", "roles": Vec::from_iter(shops.iter().map(|id| format!("till:{id}"))) }))
    };
    let look =
        async |till: Client| till.ask(&format!("{{ orderByCode(code: {}) {{ usable }} }}", codes[0]), none()).await;
    assert_eq!([look(till(&[2])).await, look(till(&[4])).await], [json!({ "usable": true }), json!(null)]);
    assert_eq!(scan(&till(&[4]), &codes[0], none()).await, "NO_SUCH_CODE");
    assert_eq!(scan(&till(&[4, 2]), &codes[0], json!({ "shop": 4 })).await, "NO_SUCH_CODE");
    assert_eq!(scan(&till(&[2]), &codes[0], json!({ "shop": 3 })).await, "FORBIDDEN");

    // Two branches' tills may well count their keys alike.
    for (shop, answer) in [(2, "2"), (2, "2"), (3, "ALREADY_REDEEMED")] {
        assert_eq!(scan(&till(&[shop]), &codes[0], json!({ "key": "scan-1" })).await, answer);
    }
    assert_eq!(scan(&till(&[4, 3]), &codes[1], none()).await, "3");
    let unsure = till(&[2, 3]).act("redeem", &[("code", &text(&codes[2]))]).await;
    assert_eq!(user_errors(&unsure), ["INVALID shopId"]);
    assert_eq!(scan(&till(&[1, 2, 3]), &codes[2], none()).await, "1");
    assert_eq!(scan(&till(&[2, 3]), &codes[3], json!({ "shop": 3 })).await, "3");
    assert_eq!(scan(&server.admin(), &codes[4], none()).await, "1");

    // Another server, so that no cache can have been told.
    site.serve(&[]).await.admin().change("Voucher", "1", json!({ "alsoAt": [4] })).await;
    assert_eq!(scan(&till(&[2]), &codes[5], none()).await, "NO_LONGER_A_BRANCH");
    assert_eq!(scan(&till(&[2]), &codes[0], json!({ "key": "scan-1" })).await, "2");
    assert_eq!(scan(&till(&[5]), &codes[5], none()).await, "NO_SUCH_CODE");
    assert_eq!(scan(&till(&[4]), &codes[5], none()).await, "4");
    assert_eq!(user_errors(&server.admin().delete("Shop", "2").await), ["WRONG_STATE id"]);
}

/// Each row as its shop, its payments, its scans and their worth.
async fn report(client: &Client, arguments: &str) -> Vec<String> {
    let (mut rows, mut after) = (Vec::new(), Value::Null);
    loop {
        let query = format!(
            r#"{{ salesReport(from: "2020-01-01T00:00:00Z", until: "2099-01-01T00:00:00Z", first: 1, after: {after}, {arguments}) {{
                nodes {{ redeemedIn {{ id }} paid redeemed redeemedAmount {{ amount }} }} pageInfo {{ endCursor }}
            }} }}"#
        );
        let mut page = client.ask(&query, json!({})).await;
        let Some(row) = page["nodes"].get(0) else { return rows };
        let (shop, worth) = (row["redeemedIn"]["id"].as_str().unwrap_or("all"), text(&row["redeemedAmount"]["amount"]));
        rows.push(format!("{shop}: {} {} {worth}", row["paid"], row["redeemed"]));
        after = page["pageInfo"]["endCursor"].take();
    }
}

#[tokio::test]
async fn a_branch_sees_its_own_scans_and_nothing_else() {
    let (_site, server) = chain().await;
    let (codes, mut scans) = (codes(&server, 5).await, Vec::new());
    let [owner, second, third] = [1, 2, 3].map(|shop| server.with_role("m", &format!("manager:{shop}")));
    for (manager, code) in [&second, &second, &third, &owner].into_iter().zip(&codes) {
        scans.push(manager.ask(SCAN, json!({ "code": code })).await["order"].take());
    }
    let id = |scan: usize| text(&scans[scan]["id"]);
    let by_shop = ["all: 5 0 0.00", "1: 0 1 10.00", "2: 0 2 20.00", "3: 0 1 10.00"];
    assert_eq!(report(&owner, "shopId: 1, byRedeemingShop: true").await, by_shop);
    assert_eq!(report(&server.with_role("p", "payments"), "byRedeemingShop: true").await, by_shop);
    assert_eq!(report(&owner, "shopId: 1").await, ["all: 5 4 40.00"]);
    assert_eq!(report(&second, "shopId: 2, byRedeemingShop: true").await, ["2: 0 2 20.00"]);

    assert_eq!([second.order(&id(0)).await["id"].take(), second.order(&id(2)).await], [json!(id(0)), json!(null)]);
    assert_eq!(user_errors(&second.undo(&id(2), &scans[2]["redeemedAt"]).await), ["NOT_FOUND id"]);
    for _ in 0..2 {
        let undone = second.undo(&id(1), &scans[1]["redeemedAt"]).await;
        assert_eq!([&undone["order"]["status"], &undone["order"]["code"]], [&json!("PAID"), &json!(null)]);
    }
    for verb in ["refund", "cancel"] {
        assert_eq!(user_errors(&second.act(verb, &[("id", &id(1))]).await), ["NOT_FOUND id"]);
    }
    let anew = third.ask(SCAN, json!({ "code": codes[1] })).await;
    assert_eq!(user_errors(&second.undo(&id(1), &anew["order"]["redeemedAt"]).await), ["NOT_FOUND id"]);
    for field in ["updateSale(voucherId: 1, input: { paused: true })", "cancelSale(voucherId: 1)"] {
        assert_eq!(
            code(&second.raw(&format!("mutation {{ {field} {{ voucher {{ id }} }} }}"), json!({})).await),
            "FORBIDDEN"
        );
    }

    owner.change("Voucher", "1", json!({ "alsoAt": [] })).await;
    assert_eq!(server.listed(&second, json!({})).await, [id(1), id(0)]);
    assert_eq!(server.listed(&third, json!({ "voucherId": "1", "statuses": ["REDEEMED"] })).await, [id(2), id(1)]);
    let since_then = json!({ "from": anew["order"]["redeemedAt"] });
    assert_eq!(
        [server.listed(&second, since_then.clone()).await, server.listed(&third, since_then).await],
        [vec![], vec![id(1)]]
    );
    assert_eq!(server.listed(&owner, json!({})).await.len(), 5);
    let export = server.export(&second, "statuses=REDEEMED,REJECTED").await.text().await.unwrap();
    assert!(export.contains(",2,No. 2,") && export.contains(",3,No. 3,"), "{export}");
    assert_eq!(report(&second, "shopId: 2").await, ["all: 0 1 10.00"]);
}

#[tokio::test]
async fn the_rows_of_an_export_explain_a_report() {
    let (_site, server) = chain().await;
    let code = codes(&server, 1).await.remove(0);
    let [owner, north, south] = [1, 3, 2].map(|shop| server.with_role("m", &format!("manager:{shop}")));
    let (mut times, mut order) = (Vec::new(), Value::Null);
    for branch in [&north, &south] {
        order = branch.ask(SCAN, json!({ "code": code })).await["order"].take();
        let undone = branch.undo(&text(&order["id"]), &order["redeemedAt"]).await;
        times.push([text(&order["redeemedAt"]), text(&undone["order"]["updatedAt"])]);
    }
    south.ask(SCAN, json!({ "code": code })).await;

    let undone = async |manager: &Client, period: String| {
        let bytes = server.export(manager, &period).await.bytes().await.unwrap();
        let row = csv::Reader::from_reader(&bytes[..]).records().next().unwrap().unwrap();
        assert_eq!(row[0][1..], text(&order["id"]));
        Vec::from_iter(row.iter().skip(21).take(3).map(str::to_owned))
    };
    let [scanned, taken_back] = &times[0];
    for period in [format!("until={taken_back}"), format!("from={taken_back}")] {
        assert_eq!(undone(&north, period).await, [scanned, taken_back, "3"]);
    }
    let both = |column: usize| format!("{} {}", times[0][column], times[1][column]);
    assert_eq!(undone(&owner, String::new()).await, [both(0), both(1), "3 2".into()]);
}

#[tokio::test]
async fn a_branchs_page_shows_an_edit_at_once() {
    let (_site, server) = chain().await;
    let (public, page) = (server.anonymous(), "{ shop(id: 2) { vouchers { nodes { title } } } }");
    for title in ["Tea", "Coffee", "Cocoa", "Milk", "Juice"] {
        public.ask(page, json!({})).await;
        server.admin().change("Voucher", "1", json!({ "title": title })).await;
        assert_eq!(public.ask(page, json!({})).await["vouchers"]["nodes"][0]["title"], title);
    }
}

#[tokio::test]
async fn a_managers_save_cannot_restore_a_branch_that_an_admin_has_just_removed() {
    let (site, server) = chain().await;
    let (_, mysql) = site.proxies().await;
    let slow = site.serve(&[("role", "api"), ("database_url", &mysql.url)]).await;
    let save = "mutation { updateVoucher(id: 1, input: { alsoAt: [3, 2] }) { voucher { id } } }";
    mysql.trap("BEGIN", proxy::Trap::HoldReply);
    let removal = async {
        mysql.until_held().await;
        server.admin().change("Voucher", "1", json!({ "alsoAt": [3] })).await;
        mysql.release();
    };
    let manager = slow.with_role("m", "manager:1");
    assert_eq!(code(&tokio::join!(manager.raw(save, json!({})), removal).0), "FORBIDDEN");
}
