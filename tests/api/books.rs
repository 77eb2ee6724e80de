//! The report, the timeline and the export.

use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::support::{
    client::{money, rush, sale_input},
    *,
};

const REPORT: &str = "query($from: DateTime!, $until: DateTime!, $shop: ID, $first: Int, $after: String) {
  salesReport(from: $from, until: $until, shopId: $shop, first: $first, after: $after) {
    nodes { voucher { id } confirmed paid refunded redeemed paidAmount { amount currency } refundedAmount { amount } }
    pageInfo { endCursor }
  }
}";

/// Each row as its voucher, its four counts, and its amounts.
fn rows(report: &Value) -> Vec<String> {
    let row = |row: &Value| {
        let [paid, refunded] = [&row["paidAmount"], &row["refundedAmount"]];
        let cells = [&row["voucher"]["id"], &row["confirmed"], &row["paid"], &row["refunded"], &row["redeemed"]];
        let cells = cells.into_iter().chain([&paid["amount"], &refunded["amount"], &paid["currency"]]);
        Vec::from_iter(cells.map(Value::to_string)).join(" ").replace('"', "")
    };
    report["nodes"].as_array().unwrap().iter().map(row).collect()
}

#[tokio::test]
async fn the_report_counts_each_thing_when_it_happened_and_is_exact() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let admin = server.admin();
    let now = async || admin.ask("{ serverTime }", json!({})).await;
    let (mut times, mut orders) = (vec![now().await], Vec::new());
    for price in [money("0.10", "EUR"), money("999999999999999.999", "KWD"), money("500", "JPY")] {
        let changes = json!({ "sale": sale_input(9), "price": price, "value": price });
        let voucher = admin.voucher(&admin.shop(json!({})).await, changes).await;
        for buyer in ["ann", "bob", "cat", "dan"] {
            orders.push(server.buyer(buyer).win(&voucher).await);
        }
    }
    times.push(now().await);
    let mut codes = Vec::new();
    for order in orders[..3].iter().chain(&orders[4..7]) {
        codes.push(admin.pay(order, order).await["order"]["code"].take());
    }
    times.push(now().await);
    let refunded_at = admin.act("refund", &[("id", &orders[0])]).await["order"]["updatedAt"].take();
    assert_eq!(
        admin.ask(&format!("{{ order(id: \"{}\") {{ refundedAt }} }}", orders[0]), json!({})).await["refundedAt"],
        refunded_at
    );
    let kept = admin.redeem(&codes[1], "kept").await;
    admin.undo(&orders[2], &admin.redeem(&codes[2], "undone").await["order"]["redeemedAt"]).await;
    times.push(now().await);

    let report = async |from: usize, until: usize, more: Value| {
        admin.raw(REPORT, merged(json!({ "from": times[from], "until": times[until] }), more)).await
    };
    let table = async |from, until, more| rows(&report(from, until, more).await["data"]["salesReport"]);
    assert_eq!(
        table(0, 1, json!({})).await,
        ["3 4 0 0 0 0 0 JPY", "2 4 0 0 0 0.000 0.000 KWD", "1 4 0 0 0 0.00 0.00 EUR"]
    );
    assert_eq!(table(1, 2, json!({})).await, ["2 0 3 0 0 2999999999999999.997 0.000 KWD", "1 0 3 0 0 0.30 0.00 EUR"]);
    assert_eq!(table(2, 3, json!({})).await, ["1 0 0 1 1 0.00 0.10 EUR"]);
    assert_eq!(table(0, 3, json!({ "shop": "1" })).await, ["1 4 3 1 1 0.30 0.10 EUR"]);
    assert_eq!([table(1, 1, json!({})).await, table(0, 3, json!({ "shop": "9" })).await].concat(), [""; 0]);
    let after = &report(0, 3, json!({ "first": 2 })).await["data"]["salesReport"]["pageInfo"]["endCursor"];
    assert_eq!(table(0, 3, json!({ "after": after })).await, ["1 4 3 1 1 0.30 0.10 EUR"]);
    assert_eq!(code(&report(1, 0, json!({})).await), "BAD_REQUEST");

    assert_eq!(user_errors(&admin.undo(&orders[1], &kept["order"]["redeemedAt"]).await), [""; 0]);
    assert_eq!(table(2, 3, json!({})).await, ["1 0 0 1 1 0.00 0.10 EUR"], "a closed period stays as it was");
    assert_eq!(table(3, 3, json!({ "until": now().await })).await, ["1 0 0 0 -1 0.00 0.00 EUR"]);

    let behind = async |filter: Value| {
        let ids = server.listed(&admin, filter).await;
        Vec::from_iter(ids.iter().map(|id| orders.iter().position(|order| order == id).unwrap()))
    };
    assert_eq!(behind(json!({ "until": times[1] })).await.len(), 12);
    assert_eq!(behind(json!({ "from": times[1], "until": times[2] })).await, [6, 5, 4, 2, 1, 0]);
    assert_eq!(behind(json!({ "from": times[1], "until": times[2], "shopId": "2", "buyerId": "bob" })).await, [5]);
    assert_eq!(behind(json!({ "from": times[2], "until": times[3] })).await, [2, 1, 0]);
    assert_eq!(behind(json!({ "from": times[2], "statuses": ["PAID", "REJECTED"] })).await, [2, 1]);
    assert_eq!(behind(json!({ "from": times[3] })).await, [1]);
    assert_eq!(behind(json!({ "from": times[1], "until": times[1] })).await, [0; 0]);
}

#[tokio::test]
async fn the_timeline_has_every_order_in_its_step() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let voucher = server.admin().open_sale(300).await;
    let timeline = async || {
        server.admin().ask("{ voucher(id: 1) { sale { timeline { from until orders } } } }", json!({})).await["sale"]["timeline"].take()
    };
    assert_eq!(timeline().await, json!([]));
    rush(&[&server], &voucher, 0..300).await;
    site.check_promises(&server).await;

    let steps = timeline().await;
    let (steps, mut total) = (steps.as_array().unwrap(), 0);
    assert!(steps.len() <= 120 && steps.windows(2).all(|pair| pair[0]["until"] == pair[1]["from"]));
    for step in steps {
        let [from, until] = ["from", "until"].map(|end| text(&step[end]).replace('Z', ""));
        assert_eq!(
            step["orders"],
            site.count(&format!("orders WHERE created_at >= '{from}' AND created_at < '{until}'")).await
        );
        total += step["orders"].as_u64().unwrap();
    }
    assert_eq!(total, 300);
}

#[tokio::test]
async fn the_export_has_a_row_for_each_order_and_keeps_text_as_text() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (admin, shop) = (server.admin(), server.admin().shop(json!({ "name": "灯笼面馆" })).await);
    let voucher = admin.voucher(&shop, json!({ "title": "Dinner, \"late\"\nfor two", "sale": sale_input(5) })).await;
    let paid = server.buyer("=1+1").win(&voucher).await;
    let order = admin.pay(&paid, "0042").await["order"].take();
    admin.change("Voucher", &voucher, json!({ "title": "@soup;=2+3" })).await;
    let unpaid = server.buyer("bob").win(&voucher).await;
    let elsewhere = server.buyer("bob").win(&admin.open_sale(1).await).await;
    site.execute("INSERT INTO rejected_orders VALUES (5, 77, 'cat', 'OTHER', '2020-01-01')").await;

    let response = server.export(&admin, "shopId=1").await;
    assert_eq!(response.headers()["content-type"], "text/csv; charset=utf-8");
    let bytes = response.bytes().await.unwrap();
    assert!(
        bytes.starts_with("\u{feff}order_id,".as_bytes())
            && !String::from_utf8_lossy(&bytes).replace('-', "").contains(&text(&order["code"]).replace('-', ""))
    );
    let rows: Vec<_> = csv::Reader::from_reader(&bytes[..]).records().map(Result::unwrap).collect();
    let first = [
        &format!("'{paid}"),
        "PAID",
        "'=1+1",
        "1",
        "灯笼面馆",
        "1",
        "Dinner, \"late\"\nfor two",
        "10.00",
        "CNY",
        "'0042",
    ];
    assert_eq!((rows.len(), Vec::from_iter(rows[0].iter().take(10)), &rows[1][6]), (2, first.into(), "'@soup;'=2+3"));
    assert_eq!(rows[0][13].parse::<chrono::DateTime<chrono::Utc>>(), text(&order["paidAt"]).parse());

    let local = server.export(&admin, "shopId=1&timeZone=+asia/kathmandu").await.bytes().await.unwrap();
    let paid_at = csv::Reader::from_reader(&local[..]).records().next().unwrap().unwrap()[13].to_owned();
    assert!(paid_at.ends_with("+05:45") && rows[0][13].ends_with('Z'), "{paid_at}");
    assert_eq!(paid_at.parse::<chrono::DateTime<chrono::Utc>>(), rows[0][13].parse());

    for (zone, ending) in [("%2B08:00", "+08:00"), ("+08:00", "+08:00"), ("-03:30", "-03:30"), ("Etc/Unknown", "Z")] {
        let local = server.export(&admin, &format!("shopId=1&timeZone={zone}")).await.bytes().await.unwrap();
        assert!(
            csv::Reader::from_reader(&local[..]).records().next().unwrap().unwrap()[13].ends_with(ending),
            "{zone}"
        );
    }

    let ids = async |query: &str| {
        let bytes = server.export(&admin, query).await.bytes().await.unwrap();
        Vec::from_iter(csv::Reader::from_reader(&bytes[..]).records().map(|row| row.unwrap()[0][1..].to_owned()))
    };
    assert_eq!(ids("statuses=confirmed,+REJECTED").await, [&unpaid, &elsewhere, "5"]);
    assert_eq!(ids("buyerId=bob&voucherId=2&updatedSince=2020-01-01T00:00:00+08:00").await, [elsewhere]);
    assert_eq!(ids("paymentReference=0042").await, [paid]);
    for (query, cause) in [
        ("shop=1", "shopId"),
        ("buyerId=", "give it a value"),
        ("shopId=1&voucherId=+", "give it a value"),
        ("statuses", "give it a value"),
        ("statuses=PENDING", "PENDING"),
        ("statuses=x", "PAID"),
        ("updatedSince=today", "RFC 3339"),
        ("from=2030-01-02T00:00:00Z&until=2030-01-01T00:00:00Z", "must not be before"),
        ("lapsed=yes", "true or false"),
        ("timeZone=Mars/Olympus", "IANA"),
    ] {
        let response = server.export(&admin, query).await;
        assert_eq!(response.status(), 400);
        assert!(response.text().await.unwrap().contains(cause));
    }
    let status = async |client: Client| server.export(&client, "").await.status();
    assert_eq!([status(server.anonymous()).await, status(server.buyer("bob")).await], [401, 403]);
}

#[tokio::test]
async fn an_export_that_is_cut_short_is_no_whole_answer() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let voucher = server.admin().open_sale(600).await;
    rush(&[&server], &voucher, 0..600).await;
    site.check_promises(&server).await;
    assert_eq!(server.export(&server.admin(), "").await.text().await.unwrap().lines().count(), 601);

    site.execute("UPDATE orders SET status = 'DAMAGED' ORDER BY id DESC LIMIT 1").await;
    let request = server.http.get(server.url("/orders.csv")).bearer_auth(server.admin().token.unwrap());
    assert!(async { request.send().await?.bytes().await }.await.is_err());

    let mut socket = tokio::net::TcpStream::connect(&server.address).await.unwrap();
    let request =
        format!("GET /orders.csv HTTP/1.0\r\nAuthorization: Bearer {}\r\n\r\n", server.admin().token.unwrap());
    let mut answer = String::new();
    socket.write_all(request.as_bytes()).await.unwrap();
    socket.read_to_string(&mut answer).await.unwrap();
    assert!(answer.contains(" 505 ") && answer.contains("proxy_http_version"), "{answer}");
}

#[tokio::test]
async fn a_rejected_order_whose_voucher_was_deleted_spoils_no_page() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let ann = server.buyer("ann");
    let kept = ann.win(&server.admin().open_sale(1).await).await;
    site.execute("INSERT INTO rejected_orders (id, voucher_id, buyer_id, reason, updated_at) VALUES (7, 77, 'ann', 'OTHER', NOW())")
        .await;
    let ids = async |fields: &str| {
        let query = format!("{{ myOrders(statuses: [CONFIRMED, REJECTED]) {{ nodes {{ id {fields} }} }} }}");
        Vec::from_iter(ann.ask(&query, json!({})).await["nodes"].as_array().unwrap().iter().map(|it| text(&it["id"])))
    };
    assert_eq!(ids("usableFrom usableUntil").await, [&*kept, "7"]);
    assert_eq!([ids("...{ v: voucher { id } }").await, ids("offer { title }").await], [[&*kept]; 2]);
    assert_eq!(code(&ann.raw("{ order(id: 7) { voucher { id } } }", json!({})).await), "NOT_FOUND");
}

#[tokio::test]
async fn lapsed_orders_are_those_that_no_till_will_ever_take() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (admin, mut orders) = (server.admin(), Vec::new());
    let shop = admin.shop(json!({})).await;
    let mut buy = async |voucher: &str, paid_days_ago: u32| {
        let order = server.buyer(&orders.len().to_string()).win(voucher).await;
        admin.pay(&order, &order).await;
        site.execute(&format!("UPDATE orders SET paid_at = paid_at - INTERVAL {paid_days_ago} DAY WHERE id = {order}"))
            .await;
        orders.push(order);
    };
    let voucher =
        async |validity: Value| admin.voucher(&shop, json!({ "sale": sale_input(9), "validity": validity })).await;

    let edited = voucher(json!({ "days": 2 })).await;
    buy(&edited, 3).await;
    buy(&edited, 1).await;
    admin.change("Voucher", &edited, json!({ "validity": null })).await;
    buy(&edited, 3).await;
    buy(&voucher(json!({ "days": 2, "from": in_seconds(-86_400) })).await, 3).await;
    let (ended, called_off) = (voucher(json!({ "until": in_seconds(7200) })).await, voucher(json!(null)).await);
    for voucher in [&ended, &called_off, &called_off] {
        buy(voucher, 0).await;
    }
    server.buyer("unpaid").win(&ended).await;
    site.execute(&format!("UPDATE vouchers SET usable_until = '2020-01-01' WHERE id = {ended}")).await;
    admin.call_off(&called_off).await;
    admin.act("refund", &[("id", &orders[6])]).await;

    for client in [admin.clone(), server.with_role("m", "manager:1")] {
        assert_eq!(server.listed(&client, json!({ "lapsed": true })).await, [5, 4, 0].map(|at| &*orders[at]));
    }
    assert_eq!(server.listed(&admin, json!({ "lapsed": true, "voucherId": edited })).await, [&*orders[0]]);
    assert_eq!(server.listed(&admin, json!({ "lapsed": true, "statuses": ["REFUNDED"] })).await, [""; 0]);
    assert_eq!(server.listed(&admin, json!({ "lapsed": false })).await.len(), 5);
}

/// So many that a page walks before it gathers. Order n was made in second n, and every 700th was paid 9,000 s later.
#[tokio::test]
async fn the_pages_of_a_busy_period_hold_all_its_orders() {
    let site = Site::new().await.damaged_on_purpose();
    let server = site.serve(&[("role", "api")]).await;
    server.admin().open_sale(1).await;
    let at = |second: &str| format!("TIMESTAMP '2025-03-08 20:03:16' + INTERVAL {second} SECOND");
    site.execute(&format!(
        "CREATE TEMPORARY TABLE digits AS
             WITH RECURSIVE up (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM up WHERE n < 149) SELECT n FROM up;
         CREATE TEMPORARY TABLE others AS SELECT n AS m FROM digits;
         INSERT INTO orders (id, voucher_id, buyer_id, status, created_at, confirmed_at, updated_at)
         SELECT k << 32 | 1, 1, k, 'CONFIRMED', {0}, {0}, {0} FROM (SELECT n * 150 + m AS k FROM digits, others) AS seconds;
         UPDATE orders SET status = 'PAID', paid_at = created_at + INTERVAL 9000 SECOND, payment_reference = id
         WHERE MOD(id >> 32, 700) = 0",
        at("k")
    ))
    .await;
    let time = |second: i64| {
        chrono::DateTime::from_timestamp(1_741_464_196 + second, 0).unwrap().to_rfc3339().replace("+00:00", "Z")
    };
    let expected = (0..20_100_u64).rev().filter(|n| *n >= 12_000 || (n % 700 == 0 && (3000..11_100).contains(n)));
    let expected = Vec::from_iter(expected.map(|n| (n << 32 | 1).to_string()));
    for voucher in [json!({}), json!({ "voucherId": "1" })] {
        let filter = merged(voucher, json!({ "from": time(12_000), "until": time(20_100) }));
        assert!(server.listed(&server.admin(), filter).await == expected);
    }
}

#[tokio::test]
async fn a_sale_has_sold_out_only_when_no_unit_was_left() {
    for mode in ["queued", "direct"] {
        let site = Site::new().await.with("mode", mode);
        let server = site.serve(&[]).await;
        let (admin, query) = (server.admin(), "{ voucher(id: 1) { sale { soldOutAt timeline { orders released } } } }");
        let voucher = admin.open_sale(2).await;
        let look = async || {
            let mut sale = admin.ask(query, json!({})).await["sale"].take();
            let sum =
                |name: &str| sale["timeline"].as_array().unwrap().iter().flat_map(|it| it[name].as_u64()).sum::<u64>();
            ([sum("orders"), sum("released")], sale["soldOutAt"].take())
        };
        admin.act("cancel", &[("id", &server.buyer("ann").win(&voucher).await)]).await;
        server.buyer("bob").win(&voucher).await;
        assert_eq!(look().await, ([2, 1], Value::Null));
        let last = admin.order(&server.buyer("cat").win(&voucher).await).await;
        admin.change("Sale", &voucher, json!({ "stock": 3 })).await;
        server.buyer("dan").win(&voucher).await;
        assert_eq!(look().await, ([4, 1], last["createdAt"].clone()));
    }
}

#[tokio::test]
async fn sums_and_events_go_by_what_the_orders_cost() {
    let (site, receiver) = (Site::new().await.damaged_on_purpose(), receiver::Receiver::start().await);
    let server = site.serve(&receiver.settings(&[])).await;
    let admin = server.admin();
    let order = server.buyer("ann").win(&admin.open_sale(1).await).await;
    admin.pay(&order, "paid").await;
    site.execute("UPDATE vouchers SET price = 99; UPDATE sales SET amount = 99").await;

    let period = json!({ "from": in_seconds(-600), "until": in_seconds(600) });
    assert_eq!(rows(&admin.ask(REPORT, period).await), ["1 1 1 0 0 10.00 0.00 CNY"]);
    admin.act("refund", &[("id", &order)]).await;
    let events = receiver.until_taken(3).await;
    let refund = events.iter().find(|event| event["data"]["status"] == "REFUNDED").unwrap();
    assert_eq!(refund["data"]["price"], money("10.00", "CNY"));
}
