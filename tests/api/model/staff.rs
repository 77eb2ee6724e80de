//! The steps that staff take while the sale runs.

use chrono::{DateTime, Utc};
use rand::RngExt;

use super::Game;
use crate::support::*;

impl Game<'_> {
    pub async fn change_sale(&mut self) {
        let (model, mut wave) = (&mut self.model, None);
        let input = match self.rng.random_range(0..8) {
            _ if model.is_called_off => return,
            choice if choice == 0 || model.is_paused => {
                model.is_paused = !model.is_paused;
                format!("paused: {}", model.is_paused)
            }
            1 if model.withheld > 2 => {
                model.withheld -= 2;
                let (soon, late) = (wave.insert(in_seconds(2)), in_seconds(1800));
                format!(r#"waves: [{{ at: "{soon}", units: 2 }}, {{ at: "{late}", units: {} }}]"#, model.withheld)
            }
            choice => {
                *match choice {
                    2 => &mut model.per_buyer,
                    3 => &mut model.retries,
                    _ => &mut model.stock,
                } += 1;
                format!("stock: {}, perBuyer: {}, retries: {}", model.stock, model.per_buyer, model.retries)
            }
        };
        let call = format!("updateSale(voucherId: {}, input: {{ {input} }})", self.voucher);
        self.expect(self.manager(), &call, "", None).await;
        if let Some(at) = wave {
            until(&self.step, async || Utc::now() > at.parse::<DateTime<Utc>>().unwrap()).await;
        }
    }

    pub async fn change_voucher(&mut self) {
        let (model, mut caller) = (&mut self.model, self.server.admin());
        let input = match self.rng.random_range(0..5) {
            choice if choice == 0 || model.is_blocked => {
                model.is_blocked = !model.is_blocked;
                format!("blocked: {}, listed: {}", model.is_blocked, !model.is_blocked)
            }
            choice if choice == 1 || model.has_left_the_chain => {
                model.has_left_the_chain = !model.has_left_the_chain;
                format!("alsoAt: [{}]", if model.has_left_the_chain { "" } else { &self.branch })
            }
            _ => {
                caller = self.manager();
                format!(r#"title: "{}""#, self.step)
            }
        };
        self.expect(caller, &format!("updateVoucher(id: {}, input: {{ {input} }})", self.voucher), "", None).await;
        let extend = format!(r#"extendOrders(voucherId: {}, until: "2099-01-01T00:00:00Z")"#, self.voucher);
        self.expect(self.manager(), &extend, "", self.model.is_called_off.then_some("SALE_CALLED_OFF")).await;
        let reason = if self.model.is_blocked { "VOUCHER_BLOCKED" } else { "SALE_HAS_BEEN_OPEN" };
        self.expect(self.manager(), &format!("deleteVoucher(id: {})", self.voucher), "", Some(reason)).await;
    }

    pub async fn call_off(&mut self) {
        self.expect(self.manager(), &format!("cancelSale(voucherId: {})", self.voucher), "", None).await;
        self.model.is_called_off = true;
        self.model.line.clear();
        let unpaid = self.model.orders.iter_mut().flatten().filter(|order| order.status == "CONFIRMED");
        unpaid.for_each(|order| order.status = "CANCELLED");
        self.until_the_ledger_agrees().await;
    }

    /// Makes, changes and deletes what lies around the sale, and sends its events again. None of it may touch the sale.
    pub async fn change_the_rest(&mut self) {
        let admin = self.server.admin();
        let made =
            self.expect(admin.clone(), r#"createShopType(input: { name: "Kiosk" })"#, "shopType { id }", None).await;
        let kind = text(&made["shopType"]["id"]);
        let create = format!(r#"createShop(input: {{ name: "Stall", address: "Market", typeId: {kind} }})"#);
        let shop = text(&self.expect(admin.clone(), &create, "shop { id }", None).await["shop"]["id"]);
        let money = r#"{ amount: "1", currency: "EUR" }"#;
        let create = format!(
            r#"createVoucher(input: {{ shopId: {shop}, alsoAt: [{}], title: "Tea", price: {money}, value: {money} }})"#,
            self.shop
        );
        let voucher = text(&self.expect(admin.clone(), &create, "voucher { id }", None).await["voucher"]["id"]);
        for (call, reason) in [
            (format!(r#"updateShopType(id: {kind}, input: {{ name: "Stall" }})"#), None),
            (format!(r#"updateShop(id: {}, input: {{ name: "{}" }})"#, self.shop, self.step), None),
            (format!("deleteShopType(id: {kind})"), Some("SHOP_TYPE_IN_USE")),
            (format!("deleteShop(id: {shop})"), Some("SHOP_HAS_VOUCHERS")),
            (format!("deleteVoucher(id: {voucher})"), None),
            (format!("deleteShop(id: {shop})"), None),
            (format!("deleteShopType(id: {kind})"), None),
            (format!(r#"resendWebhooks(since: "{}", onlyFailed: false)"#, in_seconds(-5)), None),
        ] {
            self.expect(admin.clone(), &call, "", reason).await;
        }
    }
}
