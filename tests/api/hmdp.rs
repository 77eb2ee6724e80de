//! `flashgate import hmdp`

use std::process::Output;

use crate::support::{
    client::{money, rush},
    proxy::Trap,
    *,
};

const SNOWFLAKE: &str = "1900000000000000001";

/// With the URL of a user who can only read it.
async fn source() -> (Site, String) {
    let source = Site::empty().await;
    source.execute(include_str!("hmdp.sql")).await;
    let url = source.mysql_user("SELECT").await;
    (source, url)
}

async fn import(site: &Site, url: &str, flags: &[&str]) -> Output {
    site.run(&[&["import", "hmdp", url, "--time-zone", "Asia/Shanghai"], flags].concat(), &[("redis_url", "")]).await
}

async fn checksums(site: &Site) -> Vec<(String, Option<u64>)> {
    site.sql("CHECKSUM TABLE shop_types, shops, vouchers, sales, voucher_changes, imported_items, id_counters").await
}

#[tokio::test]
async fn every_oddity_is_named_and_a_dry_run_says_the_same() {
    let (site, (_source, url)) = (Site::empty().await, source().await);
    let foretold = stdout(&import(&site, &url, &["--dry-run"]).await);
    assert_eq!(site.sql::<String>("SHOW TABLES").await, [""; 0]);
    stdout(&site.run(&["migrate"], &[]).await);
    let empty = checksums(&site).await;
    assert_eq!(stdout(&import(&site, &url, &["--dry-run"]).await), foretold);
    assert_eq!(checksums(&site).await, empty);

    let said = stdout(&import(&site, &url, &[]).await);
    assert_eq!(foretold, format!("{said}That was a dry run: nothing was changed.\n"));
    insta::assert_snapshot!(said, @r#"
    This copy has added columns, which are not read: tb_seckill_voucher.status, tb_shop.owner, tb_voucher.stock. If one marks rows as deleted, they come over too.
    tb_shop_type 2: name is empty, and becomes "Type 2".
    tb_shop_type 2: sort is NULL, so it becomes 0.
    tb_shop 18446744073709551615 is left out: its id is not from 1 to 4611686018427387904.
    tb_shop 300: name is cut to 128 characters.
    tb_shop 300: address is empty, and becomes "-".
    tb_shop 300: type_id is 9, so it has no type: there is no such one.
    tb_shop 300: x is 0 and y is 0, so it has no location.
    tb_shop 300: it keeps 20 of its 21 images: a shop has up to 20, of up to 1024 characters.
    tb_shop 300: avg_price is -1, so it has no average price.
    tb_shop 300: score is 99, so it has no rating.
    tb_voucher 9 is left out: shop_id is 77, and there is no such shop.
    tb_voucher 1900000000000000002 is left out: pay_value is NULL, which is no price.
    tb_voucher 4: begin_time is 1970-01-01 00:00:01, so it is moved into the years 1970 to 9999.
    tb_voucher 5: type is 1, so it needs a row in tb_seckill_voucher, and comes without a sale.
    tb_voucher 6: begin_time is 0000-00-00 00:00:00 and end_time is 2099-01-01 08:00:00, so it comes without its sale, whose stock is 100.
    tb_voucher 7: actual_value is NULL, so it is worth its price.
    tb_voucher 7: stock is -9, so it becomes 0.
    tb_voucher 8: title is empty, and becomes "Voucher 8".
    tb_voucher 8: status is NULL, so it is unlisted.
    tb_voucher 8: type is 0, so its row in tb_seckill_voucher is left out.
    tb_seckill_voucher 55 is left out: there is no such voucher.
    Shop types: 2 new (1 changed), 0 here already, 0 left out
    Shops:      3 new (1 changed), 0 here already, 1 left out
    Vouchers:   9 new (5 changed), 0 here already, 2 left out
    Orders (3) and users (2) stay behind, so earlier buyers can buy again. Each sale has the stock that was left.
    "#);
}

#[tokio::test]
async fn a_running_server_shows_what_has_come_and_sells_it() {
    let (site, (source, url)) = (Site::empty().await, source().await);
    let server = site.serve(&[]).await;
    let (admin, public) = (server.admin(), server.anonymous());
    let shop = "{ shop(id: 1) { name type { id name icon } images area location { longitude latitude } rating
        averagePrice { amount currency } vouchers { nodes { id } } } }";
    let page =
        format!("{{ a: shopTypes {{ id }} b: shop(id: 300) {{ id }} c: voucher(id: \"{SNOWFLAKE}\") {{ id }} }}");
    // It has remembered that there is nothing.
    assert_eq!(public.ask(shop, json!({})).await, Value::Null);
    assert_eq!(public.raw(&page, json!({})).await["data"], json!({ "a": [], "b": null, "c": null }));
    assert_eq!(server.buyer("ann").outcome("2").await, "NOT_FOUND");

    stdout(&import(&site, &url, &[]).await);
    let all = json!({ "a": [{ "id": "2" }, { "id": "1" }], "b": { "id": "300" }, "c": { "id": SNOWFLAKE } });
    within(PATIENCE / 5, "it shows them", async || public.raw(&page, json!({})).await["data"] == all).await;
    assert_eq!(
        public.ask(shop, json!({})).await,
        json!({
            "name": "河边面馆 🍜", "type": { "id": "1", "name": "美食", "icon": "/types/food.png" },
            "images": ["https://img.example/1.jpg", "/imgs/2.jpg"], "area": "运河", "rating": 4.7,
            "location": { "longitude": 120.15, "latitude": 30.32 }, "averagePrice": money("80.00", "CNY"),
            "vouchers": { "nodes": (1..=6).rev().map(|id| json!({ "id": id.to_string() })).collect::<Value>() },
        })
    );
    let voucher = "{ voucher(id: 1) { price { amount currency } sale { id } history { nodes { by action } } } }";
    let history = json!({ "nodes": [{ "by": "hmdp", "action": "import" }] });
    assert_eq!(
        admin.ask(voucher, json!({})).await,
        json!({ "price": money("47.50", "CNY"), "sale": null, "history": history })
    );
    let sale = admin.sale("2").await;
    assert_eq!([&sale["beginsAt"], &sale["endsAt"]], ["2022-01-26T02:00:00Z", "2099-01-01T00:00:00Z"]);

    until("it is loaded", async || server.buyer("1010").outcome("2").await == "ACCEPTED").await;
    assert_eq!(rush(&[&server], "2", 0..20).await.winners.len(), 2);
    server.buyer("ann").win(SNOWFLAKE).await;
    let exported = server.export(&admin, &format!("voucherId={SNOWFLAKE}")).await.text().await.unwrap();
    assert!(exported.contains(",300,") && exported.contains(&format!(",'{SNOWFLAKE},")), "{exported}");
    for (voucher, outcome) in
        [("3", "SOLD_OUT"), ("4", "ENDED"), ("5", "NOT_FOUND"), ("6", "NOT_FOUND"), ("7", "NOT_FOUND")]
    {
        assert_eq!(server.buyer("ann").outcome(voucher).await, outcome);
    }
    for change in [json!({ "paused": true }), json!({ "paused": false, "stock": 1 })] {
        admin.change("Sale", "3", change).await;
    }
    server.buyer("ann").win("3").await;

    // New ids lie above those that were left out, and high ids are not taken for so many rows.
    assert_eq!(admin.voucher(&admin.shop(json!({})).await, json!({})).await, "1900000000000000003");
    assert_eq!(site.count("shops WHERE id = 301").await, 1);
    let sizes = "SELECT own.last_id - gaps.last_id FROM id_counters AS own
        JOIN id_counters AS gaps ON gaps.name = CONCAT('gaps:', own.name) ORDER BY own.name = 'vouchers', 1";
    assert_eq!(site.sql::<u64>(sizes).await, [2, 4, 10]);

    // A row that is mended later comes below ids that the server has seen.
    assert_eq!(public.ask("{ voucher(id: 9) { id } }", json!({})).await, Value::Null);
    source.execute("UPDATE tb_voucher SET shop_id = 1 WHERE id = 9").await;
    stdout(&import(&site, &url, &[]).await);
    within(PATIENCE / 5, "it shows that too", async || {
        public.ask("{ voucher(id: 9) { id } }", json!({})).await["id"] == "9"
            && public.ask(shop, json!({})).await["vouchers"]["nodes"].as_array().unwrap().len() == 7
    })
    .await;
    site.check_all(&server).await;
}

#[tokio::test]
async fn a_repeat_adds_what_is_new_and_undoes_nothing() {
    let (site, (source, url)) = (Site::empty().await, source().await);
    stdout(&import(&site, &url, &[]).await);
    let server = site.serve(&[]).await;
    let admin = server.admin();
    server.buyer("ann").win("2").await;
    admin.change("Shop", "1", json!({ "name": "Renamed here" })).await;
    for (noun, id) in [("Voucher", "7"), ("Voucher", "8"), ("Shop", "2")] {
        assert_eq!(admin.delete(noun, id).await["deletedId"], id);
    }
    until("the cache has heard", async || site.count("outdated_items").await == 0).await;
    let before = checksums(&site).await;
    source
        .execute("UPDATE tb_voucher SET title = 'Renamed there' WHERE id = 1; UPDATE tb_seckill_voucher SET stock = 50")
        .await;
    let said = stdout(&import(&site, &url, &[]).await);
    for line in [
        "tb_shop 2 is left out: it has been deleted here since its import.",
        "tb_voucher 1 has become \"Renamed there, of shop 1\" since its import, and stays as it is here.",
        "Vouchers:   0 new (0 changed), 7 here already, 4 left out",
    ] {
        assert!(said.contains(line), "{said}");
    }
    assert_eq!(checksums(&site).await, before);

    source.execute("INSERT INTO tb_shop (id, name, address) VALUES (400, 'New', 'There')").await;
    assert!(stdout(&import(&site, &url, &[]).await).contains("Shops:      1 new (0 changed), 2 here already"));
}

#[tokio::test]
async fn it_is_all_or_nothing() {
    let (site, (_source, url)) = (Site::empty().await, source().await);
    stdout(&site.run(&["migrate"], &[]).await);
    let (empty, (_, mysql)) = (checksums(&site).await, site.proxies().await);
    mysql.trap("INSERT INTO `sales`", Trap::CutRequest);
    complaint(&site.run(&["import", "hmdp", &url, "--time-zone", "UTC"], &[("database_url", &mysql.url)]).await);
    assert_eq!(checksums(&site).await, empty);

    // The clash comes last, after the shops.
    site.execute(
        "INSERT INTO shops (id, name, address, images, search_name) VALUES (5, 'Ours', 'Here', '[]', '');
         INSERT INTO vouchers (id, shop_id, title, price, value, currency, listed, search_name) VALUES (4, 5, 'Tea', 1, 1, 'CNY', 1, '')",
    )
    .await;
    let before = checksums(&site).await;
    for flags in [&["--dry-run"][..], &[]] {
        let complaint = complaint(&import(&site, &url, flags).await);
        let clash =
            r#"in the column id of tb_voucher, 4 is "Long over, of shop 1", but here that id means "Tea, of shop 5""#;
        assert!(complaint.contains(clash), "{complaint}");
    }
    assert_eq!(checksums(&site).await, before);
}

#[tokio::test]
async fn another_copy_s_ids_are_refused() {
    let (site, (_first, url), (second, other_url)) = (Site::empty().await, source().await, source().await);
    stdout(&import(&site, &url, &[]).await);
    assert!(stdout(&import(&site, &other_url, &[]).await).contains("Shops:      0 new"));
    second.execute("UPDATE tb_shop SET address = 'Elsewhere' WHERE id = 2").await;
    assert!(complaint(&import(&site, &other_url, &[]).await).contains("id of tb_shop, 2 is"));
}

#[tokio::test]
async fn another_layout_is_refused_by_table_and_column() {
    let (site, (source, url)) = (Site::empty().await, source().await);
    for (change, message) in [
        ("DROP TABLE tb_seckill_voucher", "it has no table tb_seckill_voucher"),
        ("ALTER TABLE tb_voucher MODIFY pay_value DECIMAL(10, 2)", "the column pay_value of tb_voucher is decimal"),
        ("ALTER TABLE tb_shop DROP open_hours", "tb_shop has no column open_hours"),
    ] {
        source.execute(change).await;
        let complaint = complaint(&import(&site, &url, &[]).await);
        assert!(complaint.contains(message), "{complaint}");
    }
    assert_eq!(site.sql::<String>("SHOW TABLES").await, [""; 0]);
}

#[tokio::test]
async fn a_source_without_rows_brings_none() {
    let (site, (source, url)) = (Site::empty().await, source().await);
    source.execute("DROP TABLE tb_user").await;
    for table in source.sql::<String>("SHOW TABLES").await {
        source.execute(&format!("DELETE FROM {table}")).await;
    }
    let said = stdout(&import(&site, &format!(" jdbc:{url}"), &[]).await);
    assert!(said.contains("\nShop types: 0 new") && said.contains("Orders (0) and users stay behind"), "{said}");
}

#[tokio::test]
async fn a_wrong_argument_is_named_and_the_password_is_not() {
    let (site, (_source, url)) = (Site::empty().await, source().await);
    for (url, zone, message) in [
        (url.clone(), "Beijing", "--time-zone must be an IANA name"),
        (url.replace("pass%2Fword", "hunter2"), "UTC", "cannot read the source"),
        (url.replace("pass%2Fword", "hunter2/x"), "UTC", "write / as %2F"),
        (url.replace("pass%2Fword", "hunter2") + "&useSSL=true", "UTC", "write ?require_ssl=true"),
    ] {
        let complaint = complaint(&site.run(&["import", "hmdp", &url, "--time-zone", zone], &[]).await);
        assert!(complaint.contains(message) && !complaint.contains("hunter2"), "{complaint}");
    }
}

#[tokio::test]
async fn the_course_s_own_url_and_rules_are_taken_with_a_currency_and_a_deadline() {
    let (site, (source, _)) = (Site::new().await, source().await);
    let url =
        source.database_url.replace("root@", "").replace("prefer_socket=false", "useSSL=false&serverTimezone=UTC");
    assert!(complaint(&import(&site, &url, &["--currency", "yuan"]).await).contains("ISO 4217"));
    stdout(&import(&site, &format!("jdbc:{url}"), &["--currency", "hkd", "--payment-window", "900"]).await);

    let server = site.serve(&[]).await;
    let voucher = server.anonymous().ask("{ voucher(id: 1) { rules price { amount currency } } }", json!({})).await;
    assert_eq!(voucher, json!({ "rules": "全场通用\n无需预约", "price": money("47.50", "HKD") }));
    assert_eq!(server.admin().sale("2").await["paymentWindowSeconds"], 900);
}

#[tokio::test]
async fn timestamps_that_can_be_read_in_two_ways_need_a_choice() {
    let (source, url) = source().await;
    source
        .execute(
            "DELETE FROM tb_seckill_voucher; ALTER TABLE tb_seckill_voucher MODIFY begin_time TIMESTAMP NULL, MODIFY end_time TIMESTAMP NULL;
             INSERT INTO tb_seckill_voucher (voucher_id, stock, begin_time, end_time) VALUES (2, 3, '2022-01-26 10:00:00', '2022-01-27 10:00:00')",
        )
        .await;
    let [(instant, offset)]: [(i64, String); 1] = source
        .sql("SELECT CAST(UNIX_TIMESTAMP(begin_time) AS SIGNED), TIME_FORMAT(TIMEDIFF(begin_time, CONVERT_TZ(begin_time, @@time_zone, '+00:00')), '%H:%i') FROM tb_seckill_voucher")
        .await
        .try_into()
        .unwrap();
    let instant = chrono::DateTime::from_timestamp(instant, 0).unwrap().naive_utc().to_string();
    // No test runs on a server in this zone.
    let (elsewhere, own) = ("+13:45", if offset.starts_with('-') { offset } else { format!("+{offset}") });
    let begins_at = async |flags: &[&str]| {
        let site = Site::new().await;
        let output = site.run(&[&["import", "hmdp", &url], flags].concat(), &[]).await;
        site.sql::<String>("SELECT DATE_FORMAT(begins_at, '%Y-%m-%d %T') FROM sales")
            .await
            .pop()
            .ok_or_else(|| complaint(&output))
    };

    let question = begins_at(&["--time-zone", elsewhere]).await.unwrap_err();
    assert!(question.contains("(2022-01-25T20:15:00Z) with --times wall-clock"), "{question}");
    assert!(question.contains(&format!("({}Z) with --times instants", instant.replace(' ', "T"))), "{question}");
    assert_eq!(begins_at(&["--time-zone", elsewhere, "--times", "wall-clock"]).await.unwrap(), "2022-01-25 20:15:00");
    assert_eq!(begins_at(&["--time-zone", elsewhere, "--times", "instants"]).await.unwrap(), instant);
    assert_eq!(begins_at(&[&format!("--time-zone={own}")]).await.unwrap(), instant);
}
