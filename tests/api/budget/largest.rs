//! A site with every list as long as the limits allow.

use futures_util::{StreamExt, stream};

use crate::support::{
    client::{distant_waves, money, sale_input},
    *,
};

pub struct Largest {
    pub site: Site,
    pub server: Server,
    /// One of Ann's 20 used orders of voucher 101.
    pub order: String,
    pub code: String,
}

impl Largest {
    /// Voucher 1 is a draw that Ann has entered. Vouchers 2 to 101 have 500 branches and 100 waves each.
    pub async fn build() -> Self {
        let site = Site::new().await;
        stdout(&site.run(&["migrate"], &[]).await);
        site.execute(
            "INSERT INTO shop_types (id, name, icon, position)
             WITH RECURSIVE d (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM d WHERE n < 1000)
             SELECT n, 'Noodles', REPEAT('i', 1024), 0 FROM d;
             INSERT INTO shops (id, type_id, name, search_name, address, images)
             WITH RECURSIVE d (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM d WHERE n < 501)
             SELECT n, 1, 'Corner Noodles', 'corner noodles', '1 Canal Road', '[]' FROM d;
             UPDATE id_counters SET last_id = 1000 WHERE name IN ('shops', 'shop_types')",
        )
        .await;
        let server = site.serve(&[]).await;
        let (admin, ann) = (server.admin(), server.buyer("ann"));
        let shop = json!({ "images": vec!["i".repeat(1024); 20], "location": { "longitude": 0, "latitude": 0 } });
        admin.change("Shop", "1", shop).await;

        let draw = json!({ "beginsAt": in_seconds(1800), "draw": { "entriesOpenAt": in_seconds(-60) } });
        let draw = admin.voucher("1", json!({ "sale": merged(sale_input(1), draw) })).await;
        assert_eq!(ann.join(&draw).await, "JOINED");

        let voucher = json!({
            "images": vec!["i".repeat(1024); 20],
            "rules": "🍜".repeat(4096),
            "price": money("0", "CNY"),
            "alsoAt": Vec::from_iter(2..=501),
            "sale": merged(sale_input(200), json!({ "perBuyer": 20, "waves": distant_waves(&[1; 100]) })),
        });
        stream::iter(0..100).map(|_| admin.voucher("1", voucher.clone())).buffered(2).count().await;
        admin.change("Voucher", "101", json!({ "title": "Dinner", "subtitle": "For two" })).await;

        // Two purchases, so that the timeline has several steps.
        ann.win("101").await;
        let old = "orders WHERE created_at < UTC_TIMESTAMP(6) - INTERVAL 2 SECOND";
        until("the first order has aged", async || site.count(old).await > 0).await;
        let mut orders = ann.win_several("101", 20).await;
        let mut code = Value::Null;
        for order in &orders {
            code = ann.order(order).await["code"].take();
            assert_eq!(admin.redeem(&code, order).await["order"]["status"], "REDEEMED");
        }
        Self { site, server, order: orders.remove(0), code: text(&code) }
    }
}
