//! The steps that befall one buyer and their orders.

use rand::{RngExt, seq::IndexedRandom};

use super::{Game, rules::Order};
use crate::support::{client::ids_of, *};

impl Game<'_> {
    /// The place of one of the buyer's orders.
    fn pick(&mut self, buyer: usize) -> Option<usize> {
        let count = self.model.orders[buyer].len();
        (count > 0).then(|| self.rng.random_range(0..count))
    }

    pub async fn buy(&mut self, buyer: usize) {
        let latest = self.model.orders[buyer].len().checked_sub(1);
        let after = *[None, self.pick(buyer), latest, latest].choose(&mut self.rng).unwrap();
        let (quantity, waits) = (self.rng.random_range(1..=self.model.per_buyer + 1), self.rng.random_bool(0.5));
        let quantity = if self.rng.random_bool(0.6) { quantity.min(self.model.per_buyer) } else { quantity };
        let named = json!(after.map(|place| &self.model.orders[buyer][place].id));
        let call = format!(
            "seckill(voucherId: {}, quantity: {quantity}, after: {named}, awaitConfirmation: {waits})",
            self.voucher
        );
        let heard = self.send(self.buyer(buyer), &call, "outcome orders { id }").await;
        let (ids, (outcome, earlier, new)) = (ids_of(&heard["orders"]), self.model.purchase(buyer, quantity, after));
        assert_eq!((&*text(&heard["outcome"]), ids.len()), (outcome, earlier.len() + new), "{}: {call}", self.step);
        let (old, new) = ids.split_at(earlier.len());
        assert!(old.iter().eq(earlier.iter().map(|order| &order.id)), "{}: {call}", self.step);
        self.model.orders[buyer].extend(new.iter().cloned().map(Order::new));
        self.met.insert(outcome.into());
    }

    pub async fn check_allowance(&self, buyer: usize) {
        let (model, own) = (&self.model, &self.model.orders[buyer]);
        let (held, left) = (own.iter().filter(|order| order.holds_a_unit()).count(), model.most_orders() - own.len());
        let (more, after) = ((model.per_buyer - held).min(left), own.last().map(|order| &order.id));
        let expected = json!({ "held": held, "more": more, "ordersLeft": left, "after": after });
        // As an admin, who sees the voucher while it is blocked. A new limit takes a moment to reach the other server.
        let caller = self.server.with_role(&self.name(buyer), "admin");
        let query = format!("{{ voucher(id: {}) {{ allowance {{ held more ordersLeft after }} }} }}", self.voucher);
        until(&self.step, async || caller.ask(&query, json!({})).await["allowance"] == expected).await;
    }

    pub async fn join(&mut self, buyer: usize) {
        self.until_the_ledger_agrees().await;
        let heard = self.send(self.buyer(buyer), &format!("joinLine(voucherId: {})", self.voucher), "outcome").await;
        assert_eq!(heard["outcome"], self.model.join(buyer), "{}", self.step);
        if heard["outcome"] == "JOINED" {
            self.model.line.push_back(buyer);
            (self.model.entries[buyer], self.model.was_lined) = (Some(false), true);
        }
    }

    pub async fn leave(&mut self, buyer: usize) {
        let reason =
            self.model.entries[buyer].map_or(Some("NO_SUCH_ENTRY"), |has_won| has_won.then_some("ENTRY_HAS_WON"));
        self.expect(self.buyer(buyer), &format!("leaveLine(voucherId: {})", self.voucher), "", reason).await;
        self.model.line.retain(|waiting| *waiting != buyer);
    }

    /// Waits until the usher has done what the last step has given it to do.
    pub async fn follow_the_line(&mut self) {
        while let Some(buyer) = self.model.serve() {
            let winner = self.server.with_role(&self.name(buyer), "admin");
            let order = text(&winner.until_entry_is(&self.voucher, "WON").await["order"]["id"]);
            self.model.orders[buyer].push(Order::new(order));
            self.model.entries[buyer] = Some(true);
            self.met.insert("served".into());
        }
        if self.model.line.is_empty() && std::mem::take(&mut self.model.was_lined) && !self.model.is_called_off {
            let lined = format!("sales WHERE voucher_id = {} AND lined", self.voucher);
            until(&self.step, async || self.site.count(&lined).await == 0).await;
            // This is answered only once every server sells by the new terms.
            self.server.admin().change("Sale", &self.voucher, json!({ "stock": self.model.stock })).await;
        }
    }

    pub async fn erase(&mut self, buyer: usize) {
        self.until_the_ledger_agrees().await;
        let (call, obstacle) = (format!(r#"eraseBuyer(buyerId: "{}")"#, self.name(buyer)), self.model.obstacle(buyer));
        let erased = self.expect(self.server.admin(), &call, "orders entries", obstacle).await;
        if obstacle.is_none() {
            let (orders, entry) = (std::mem::take(&mut self.model.orders[buyer]), self.model.entries[buyer].take());
            assert_eq!([&erased["orders"], &erased["entries"]], [orders.len(), entry.iter().len()], "{}", self.step);
            self.met.extend(orders.first().map(|_| "erased".into()));
            self.model.erased.extend(orders.into_iter().enumerate());
        }
    }

    /// Pays all the buyer's unpaid orders, and sometimes one with them that has gone back, which refuses all.
    pub async fn pay_several(&mut self, buyer: usize) {
        let spoils = self.rng.random_bool(0.3);
        let own = self.model.orders[buyer].iter().filter(|order| order.reference.is_none());
        let (unpaid, gone): (Vec<_>, Vec<_>) = own.partition(|order| order.holds_a_unit());
        let spoiler = gone.first().filter(|_| spoils);
        let ids = Vec::from_iter(unpaid.iter().chain(spoiler).map(|order| order.id.clone()));
        let (Some(reference), reason) = (ids.first(), spoiler.and_then(|it| self.model.after("pay", it).1)) else {
            return;
        };
        let call = format!(r#"payOrders(ids: {}, paymentReference: "{reference}")"#, json!(ids));
        let heard = self.expect(self.server.admin(), &call, "orders { id code }", reason).await;
        for paid in heard["orders"].as_array().unwrap().iter().filter(|_| reason.is_none()) {
            let order = self.model.orders[buyer].iter_mut().find(|order| paid["id"] == order.id).unwrap();
            (order.status, order.reference, order.code) = ("PAID", Some(reference.clone()), paid["code"].clone());
        }
    }

    pub async fn act_on_an_order(&mut self, buyer: usize) {
        let Some(place) = self.pick(buyer) else { return };
        let order = self.model.orders[buyer][place].clone();
        let action =
            *["pay", "pay", "cancel", "expire", "refund", "redeem", "redeem", "undo"].choose(&mut self.rng).unwrap();
        let (id, reference) = (&order.id, order.reference.as_ref().unwrap_or(&order.id));
        let (mut caller, mut shop) = (self.server.admin(), self.shop.clone());
        let call = match action {
            "pay" => format!(r#"payOrder(id: "{id}", paymentReference: "{reference}")"#),
            "cancel" => format!(r#"cancelOrder(id: "{id}")"#),
            "refund" => format!(r#"refundOrder(id: "{id}")"#),
            "redeem" if !order.code.is_null() => format!("redeemOrder(code: {})", order.code),
            "undo" if !order.redeemed_at.is_null() => {
                format!(r#"undoRedemption(id: "{id}", redeemedAt: {}, reason: "Wrong table")"#, order.redeemed_at)
            }
            "expire" if order.status == "CONFIRMED" => return self.expire(buyer, place).await,
            _ => return,
        };
        if action == "redeem" && self.rng.random_bool(0.5) {
            // The cashier is one of the buyers, and may be erased later.
            (caller, shop) =
                (self.server.with_role(&self.name(0), &format!("till:{}", self.branch)), self.branch.clone());
            if self.model.has_left_the_chain {
                return drop(self.expect(caller, &call, "", Some("NO_LONGER_A_BRANCH")).await);
            }
        }
        let (status, reason) = self.model.after(action, &order);
        let heard = self.expect(caller, &call, "order { status code redeemedAt redeemedIn { id } }", reason).await;
        let (heard, known) = (&heard["order"], &mut self.model.orders[buyer][place]);
        assert_eq!(heard["status"], status, "{}: {call}", self.step);
        (known.status, known.code) = (status, heard["code"].clone());
        if status == "REFUNDED" {
            known.refunded = 10;
        }
        if reason.is_none() && action == "pay" {
            known.reference = Some(reference.clone());
        }
        if reason.is_none() && action == "redeem" {
            assert_eq!(heard["redeemedIn"]["id"], shop, "{}", self.step);
            known.redeemed_at = heard["redeemedAt"].clone();
            self.met.extend((shop == self.branch).then(|| "scanned at the branch".into()));
        }
    }

    /// Refunds a part of each of the buyer's orders, extends it, or replaces its code. The sale has no validity, so an
    /// extension changes nothing.
    pub async fn look_after_orders(&mut self, buyer: usize, step: usize) {
        for (place, order) in self.model.orders[buyer].clone().into_iter().enumerate() {
            let (id, amount, support) = (&order.id, [5, 5, 3][step % 3], self.server.with_role("sue", "support"));
            let (caller, call, (status, reason)) = match (step + place) % 4 {
                0 => {
                    let call = format!(r#"extendOrder(id: "{id}", until: "2099-01-01T00:00:00Z", reason: "Ill")"#);
                    (support, call, self.model.after("extend", &order))
                }
                1 => {
                    let call = format!(r#"replaceCode(id: "{id}", idempotencyKey: "{step}")"#);
                    (self.buyer(buyer), call, self.model.after("replace", &order))
                }
                _ => {
                    let call =
                        format!(r#"refundOrder(id: "{id}", amount: {amount}, reference: "{step}", evenIfUsed: true)"#);
                    (self.manager(), call, self.model.after_part(amount, &order))
                }
            };
            let heard = self.expect(caller, &call, "order { status code refundedAmount { amount } }", reason).await;
            let (heard, known) = (&heard["order"], &mut self.model.orders[buyer][place]);
            known.status = status;
            if reason.is_none() && call.starts_with("refund") {
                known.refunded += amount;
                self.met.insert(format!("refunded while {}", order.status));
            }
            if reason.is_none() && call.starts_with("replace") {
                assert_ne!(std::mem::replace(&mut known.code, heard["code"].clone()), heard["code"], "{}", self.step);
            }
            let expected = [json!(status), json!(format!("{}.00", known.refunded))];
            assert_eq!(
                [&heard["status"], &heard["refundedAmount"]["amount"]],
                expected.each_ref(),
                "{}: {call}",
                self.step
            );
            self.follow_the_line().await;
        }
    }

    /// An hour passes for this order alone.
    async fn expire(&mut self, buyer: usize, place: usize) {
        self.until_the_ledger_agrees().await;
        let id = self.model.orders[buyer][place].id.clone();
        self.site.execute(&format!("UPDATE orders SET pay_by = '2020-01-01' WHERE id = {id}")).await;
        let expired = format!("orders WHERE id = {id} AND status = 'EXPIRED'");
        until(&self.step, async || self.site.count(&expired).await == 1).await;
        self.model.orders[buyer][place].status = "EXPIRED";
        // This one answers only once the unit is back on sale.
        let late = format!(r#"payOrder(id: "{id}", paymentReference: "late")"#);
        self.expect(self.server.admin(), &late, "", Some("ORDER_EXPIRED")).await;
    }
}
