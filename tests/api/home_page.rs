//! Lists of vouchers, as a shop's home page asks for them.

use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};

use crate::support::{client::sale_input, *};

const LIST: &str = "query($filter: VoucherFilter, $order: VoucherOrder, $first: Int, $after: String) {
  vouchers(filter: $filter, orderBy: $order, first: $first, after: $after) {
    totalCount edges { distanceMeters node { id } } pageInfo { hasNextPage endCursor } } }";
const STATES: [&str; 5] = ["UPCOMING", "ENDED", "PAUSED", "SOLD_OUT", "OPEN"];
const METERS_PER_DEGREE: f64 = 111_195.08;

fn ids(page: &Value) -> Vec<i64> {
    page["edges"].as_array().unwrap().iter().map(|edge| text(&edge["node"]["id"]).parse().unwrap()).collect()
}

async fn in_state(client: &Client, state: &str) -> Vec<i64> {
    ids(&client.ask(LIST, json!({ "filter": { "states": [state] } })).await)
}

#[tokio::test]
async fn a_list_has_each_sale_under_the_state_that_it_shows() {
    let site = Site::new().await;
    // Without a worker, MySQL does not hear of the orders.
    let server = site.serve(&[("role", "api")]).await;
    let (admin, later) = (server.admin(), json!({ "beginsAt": in_seconds(600) }));
    let (open, paused, sold_out) = (admin.open_sale(2).await, admin.open_sale(1).await, admin.open_sale(1).await);
    admin.sale_with(1, later.clone()).await;
    admin.call_off(&admin.sale_with(1, later).await).await;
    admin.voucher("1", json!({})).await;
    admin.voucher("1", json!({ "listed": false, "sale": sale_input(1) })).await;
    admin.change("Sale", &paused, json!({ "paused": true })).await;
    for voucher in [&open, &sold_out] {
        assert_eq!(server.buyer("ann").outcome(voucher).await, "ACCEPTED");
    }

    let public = server.anonymous();
    for (state, id) in STATES.into_iter().zip([4, 5, 2, 3, 1]) {
        assert_eq!(in_state(&public, state).await, [id], "{state}");
        until(state, async || public.sale(&id.to_string()).await["state"] == state).await;
    }
    assert_eq!(in_state(&admin, "OPEN").await, [7, 1]);
    admin.change("Sale", &sold_out, json!({ "stock": 2 })).await;
    assert_eq!(in_state(&public, "OPEN").await, [3, 1]);

    let _worker = site.serve(&[("role", "worker")]).await;
    server.buyer("bob").win(&open).await;
    assert_eq!(in_state(&admin, "SOLD_OUT").await, [1]);
}

#[tokio::test]
async fn a_cursor_outlasts_a_change_of_state_and_fits_its_own_order_alone() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (admin, public) = (server.admin(), server.anonymous());
    for minutes in [30, 10, 40, 20] {
        admin.sale_with(1, json!({ "endsAt": in_seconds(minutes * 60) })).await;
    }
    let on_now = json!({ "filter": { "states": ["OPEN"] }, "order": "ENDS_AT", "first": 2 });
    let first = public.ask(LIST, on_now.clone()).await;
    assert_eq!((ids(&first), &first["totalCount"]), (vec![2, 4], &json!(4)));

    admin.change("Sale", "4", json!({ "paused": true })).await;
    let after = json!({ "after": first["pageInfo"]["endCursor"] });
    assert_eq!(ids(&public.ask(LIST, merged(on_now, after.clone())).await), [1, 3]);
    assert_eq!(code(&public.raw(LIST, merged(after, json!({ "order": "BEGINS_AT" }))).await), "BAD_REQUEST");
    assert_eq!(code(&public.raw(LIST, json!({ "order": "DISTANCE" })).await), "BAD_REQUEST");
}

struct Item {
    id: i64,
    shop: i64,
    listed: bool,
    /// Its state, and the hours from now to its beginning and its end.
    sale: Option<(&'static str, i64, i64)>,
}

impl Item {
    /// The hours from now to its next units. Every third sale that is running has a wave, an hour before its end.
    fn next_units(&self) -> Option<i64> {
        match self.sale? {
            ("UPCOMING", begins, _) => Some(begins),
            (state, _, ends) => (state != "ENDED" && self.id % 3 == 0).then_some(ends - 1),
        }
    }

    fn is_coming_soon(&self) -> bool {
        self.next_units().is_some() && matches!(self.sale, Some(("UPCOMING" | "SOLD_OUT", ..)))
    }
}

/// Shops lie along the meridian, ever further apart, and a few have the rare type 2.
fn latitude(shop: i64) -> f64 {
    (shop * shop) as f64 / 20_000.0
}

fn shop_type(shop: i64) -> i64 {
    1 + i64::from(shop % 40 == 0)
}

/// More than the longest walk, with the rare states and the old vouchers in clusters.
async fn fill(site: &Site, rng: &mut StdRng) -> Vec<Item> {
    let items = Vec::from_iter((1..=4600).map(|id| {
        let (before, after) = (-rng.random_range(2..40), rng.random_range(2..40));
        let sale = match rng.random_range(0..200) {
            0..20 => None,
            20 => Some(("PAUSED", before, after)),
            21..25 => Some(("SOLD_OUT", before, after)),
            25..100 if id > 4300 => Some(("UPCOMING", after, after + 1)),
            100.. if id > 200 => Some(("OPEN", before, after)),
            _ => Some(("ENDED", before - 50, before)),
        };
        Item { id, shop: rng.random_range(1..=200), listed: rng.random_bool(0.9), sale }
    }));
    let insert = async |table: &str, rows: Vec<String>| {
        site.execute(&format!("INSERT INTO {table} VALUES {}", rows.join(", "))).await
    };
    insert("shop_types (id, name, position)", vec!["(1, 'A', 1), (2, 'B', 2)".into()]).await;
    let shop = |id| format!("({id}, 'A', 'a', 'B', '[]', {}, 0, {})", shop_type(id), latitude(id));
    insert(
        "shops (id, name, search_name, address, images, type_id, longitude, latitude)",
        (1..=200).map(shop).collect(),
    )
    .await;
    let voucher = |Item { id, shop, listed, .. }: &Item| format!("({id}, {shop}, 'A', '{id}', 1, 1, 'CNY', {listed})");
    insert(
        "vouchers (id, shop_id, title, search_name, price, value, currency, listed)",
        items.iter().map(voucher).collect(),
    )
    .await;
    let sale = |Item { id, shop, listed, sale }: &Item| {
        let (state, begins, ends) = (*sale)?;
        let [begins, ends] = [begins, ends].map(|hours| format!("UTC_TIMESTAMP() + INTERVAL {hours} HOUR"));
        let (paused, lined) = (state == "PAUSED", state == "SOLD_OUT");
        Some(format!(
            "({id}, {shop}, {listed}, {begins}, {ends}, {paused}, {lined}, 1, 0, 1, 0, 0, 0, 0, 0, '2020-01-01')"
        ))
    };
    let columns =
        "voucher_id, shop_id, listed, begins_at, ends_at, paused, lined, stock, released, version, recorded, checksum,
        rejected, was_open, retired, changed_at";
    insert(&format!("sales ({columns})"), items.iter().filter_map(sale).collect()).await;
    site.execute(
        "INSERT INTO sale_waves SELECT voucher_id, ends_at - INTERVAL 1 HOUR, begins_at, 0 FROM sales
         WHERE voucher_id % 3 = 0 AND begins_at < UTC_TIMESTAMP()",
    )
    .await;
    items
}

#[tokio::test]
async fn heavy_every_filter_in_every_order_gives_what_sorting_all_vouchers_would() {
    let (site, mut rng) = (Site::new().await.damaged_on_purpose(), StdRng::seed_from_u64(5));
    stdout(&site.run(&["migrate"], &[]).await);
    let items = fill(&site, &mut rng).await;
    let server = site.serve(&[("role", "api"), ("max_cost", "3000")]).await;
    let searches =
        String::from_iter((0..110).map(|alias| format!("v{alias}: vouchers(orderBy: ENDS_AT) {{ __typename }} ")));
    let is_charged = async || code(&server.admin().raw(&format!("{{ {searches} }}"), json!({})).await) == "BAD_REQUEST";
    until("the catalogue is measured, and a list is charged for it", is_charged).await;

    for _ in 0..150 {
        let order = *["NEWEST", "BEGINS_AT", "ENDS_AT", "DISTANCE", "NEXT_UNITS_AT"].choose(&mut rng).unwrap();
        let states = rng.random_bool(0.6).then(|| {
            let count = rng.random_range(1..3);
            Vec::from_iter(STATES.sample(&mut rng, count).copied())
        });
        let [current, has_sale, coming_soon] = [(); 3].map(|()| rng.random_bool(0.15).then(|| rng.random_bool(0.7)));
        let (kind, shop) = (rng.random_bool(0.3).then(|| rng.random_range(1..3)), rng.random_bool(0.1).then_some(7));
        let radius =
            (order == "DISTANCE" || rng.random_bool(0.2)).then(|| *[300, 9000, 900_000].choose(&mut rng).unwrap());
        let (title, is_staff) = (rng.random_bool(0.1).then_some("12"), rng.random_bool(0.2));
        let near = radius.map(|radius| json!({ "longitude": 0, "latitude": 0, "withinMeters": radius }));
        let filter = json!({ "states": states, "current": current, "hasSale": has_sale, "shopTypeId": kind, "shopId": shop,
            "near": near, "title": title, "comingSoon": coming_soon });

        let meters = |item: &Item| latitude(item.shop) * METERS_PER_DEGREE;
        let matching = items.iter().filter(|item| {
            let state = item.sale.map(|sale| sale.0);
            (item.listed || is_staff)
                && states.as_ref().is_none_or(|states| state.is_some_and(|state| states.contains(&state)))
                && current.is_none_or(|current| state.is_some_and(|state| (state != "ENDED") == current))
                && has_sale.is_none_or(|has_sale| state.is_some() == has_sale)
                && coming_soon.is_none_or(|coming_soon| item.is_coming_soon() == coming_soon)
                && kind.is_none_or(|kind| shop_type(item.shop) == kind)
                && shop.is_none_or(|shop| item.shop == shop)
                && radius.is_none_or(|radius| meters(item) <= f64::from(radius))
                && title.is_none_or(|title| item.id.to_string().contains(title))
        });
        let rank = |item: &Item| match order {
            "NEWEST" => Some(-item.id),
            "BEGINS_AT" => item.sale.map(|sale| sale.1),
            "ENDS_AT" => item.sale.map(|sale| sale.2),
            "NEXT_UNITS_AT" => item.next_units(),
            _ => Some(item.shop),
        };
        let mut expected = Vec::from_iter(matching.filter_map(|item| Some((rank(item)?, item.id))));
        expected.sort_unstable();

        let (client, mut after) = (if is_staff { server.admin() } else { server.anonymous() }, Value::Null);
        for (number, expected_page) in
            expected.chunks(40).chain([&[][..]]).take(expected.len().div_ceil(40).clamp(1, 3)).enumerate()
        {
            let mut page =
                client.ask(LIST, json!({ "filter": filter, "order": order, "first": 40, "after": after })).await;
            assert_eq!(ids(&page), Vec::from_iter(expected_page.iter().map(|(_, id)| *id)), "{order} {filter}");
            assert_eq!(page["totalCount"], expected.len(), "{order} {filter}");
            assert_eq!(page["pageInfo"]["hasNextPage"], expected.len() > 40 * (number + 1));
            for (edge, id) in page["edges"].as_array().unwrap().iter().zip(ids(&page)) {
                let error =
                    edge["distanceMeters"].as_f64().map(|shown| (shown - meters(&items[id as usize - 1])).abs());
                assert_eq!(error.map(|error| error < 0.1), radius.map(|_| true));
            }
            after = page["pageInfo"]["endCursor"].take();
        }
    }
    let shops = "{ shops(filter: { typeId: 2 }, first: 1) { totalCount } }";
    assert_eq!(server.anonymous().ask(shops, json!({})).await["totalCount"], 5);
}

#[tokio::test]
async fn a_total_stops_at_ten_thousand() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    site.execute(
        "INSERT INTO shops (id, name, search_name, address, images)
         WITH RECURSIVE d (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM d WHERE n < 101)
         SELECT a.n * 1000 + b.n, 'A', 'a', 'B', '[]' FROM d AS a, d AS b",
    )
    .await;
    assert_eq!(server.anonymous().ask("{ shops { totalCount } }", json!({})).await["totalCount"], 10_000);
}

#[tokio::test]
async fn a_page_is_found_behind_a_long_run_of_another_state() {
    let site = Site::new().await.damaged_on_purpose();
    let server = site.serve(&[("role", "api"), ("max_cost", "1000")]).await;
    server.admin().shop(json!({})).await;
    site.execute(
        "INSERT INTO vouchers (id, shop_id, title, search_name, price, value, currency, listed)
         WITH RECURSIVE d (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM d WHERE n < 139)
         SELECT 1 + a.n * 140 + b.n, 1, 'A', 'a', 1, 1, 'CNY', TRUE FROM d AS a, d AS b",
    )
    .await;
    site.execute(
        "INSERT INTO sales (voucher_id, shop_id, listed, begins_at, ends_at, paused, stock, released, version, recorded,
           checksum, rejected, was_open, retired, changed_at)
         SELECT id, 1, TRUE, '2020-01-01' + INTERVAL id SECOND, IF(id > 5000, '2999-01-01', '2021-01-01'), id % 2, 1, 0, 1, 0,
           0, 0, 0, 0, '2020-01-01' FROM vouchers",
    )
    .await;
    let searches =
        String::from_iter((0..9).map(|alias| format!("v{alias}: vouchers(orderBy: ENDS_AT) {{ __typename }} ")));
    let is_charged = async || code(&server.admin().raw(&format!("{{ {searches} }}"), json!({})).await) == "BAD_REQUEST";
    until("the catalogue is measured", is_charged).await;

    for (filter, expected) in
        [(json!({ "current": true }), [5001, 5002]), (json!({ "states": ["OPEN"] }), [5002, 5004])]
    {
        let page = server.anonymous().ask(LIST, json!({ "filter": filter, "order": "BEGINS_AT", "first": 2 })).await;
        assert_eq!(ids(&page), expected);
    }
}
