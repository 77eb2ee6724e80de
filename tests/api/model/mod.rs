//! Seeded runs of every mutation, in random order and on two servers, against a plain model of a sale. In `queued` the gate
//! answers, and the ledger must then confirm all that it has admitted. In the other modes the ledger answers.

mod buyers;
mod rules;
mod staff;

use std::collections::BTreeSet;

use futures_util::future::join_all;
use rand::{RngExt, SeedableRng, rngs::StdRng};

use self::rules::{BUYERS, Model};
use crate::support::{
    client::{distant_waves, sale_input},
    receiver::Receiver,
    *,
};

suite!(queued = "queued", direct = "direct", locked = "locked" => [the_servers_agree_with_the_model]);

/// The mutations that the model does not play, each with the reason.
const EXCUSED: [(&str, &str); 0] = [];
const STEPS: usize = 260;

async fn the_servers_agree_with_the_model(mode: &str) {
    let site = Site::new().await.with("mode", mode).with("payment_grace_seconds", "0");
    let receiver = Receiver::start().await;
    let servers = [site.serve(&receiver.settings(&[])).await, site.serve(&[]).await];
    until("a worker sends webhooks", async || site.count("webhooks").await > 0).await;
    let games = join_all((1..=4).map(|seed| Game::play(&site, &servers, seed))).await;
    let met = BTreeSet::from_iter(games.into_iter().flatten());

    let excused = EXCUSED.map(|(name, _)| name);
    assert_eq!(mutations_but(&met), excused, "play each mutation in the model, or excuse it");
    let rare = [
        "NOT_ENOUGH",
        "OVER_LIMIT",
        "SOLD_OUT",
        "PAUSED",
        "ENDED",
        "served",
        "erased",
        "scanned at the branch",
        "refunded while PAID",
        "refunded while REDEEMED",
    ];
    assert_eq!(Vec::from_iter(rare.into_iter().filter(|it| !met.contains(*it))), [""; 0], "the seeds never met these");
    site.check_all(&servers[0]).await;
}

/// One seed's shop, branch, voucher and buyers. The games of all seeds run side by side.
struct Game<'a> {
    site: &'a Site,
    /// The one that takes the present step.
    server: &'a Server,
    rng: StdRng,
    seed: u64,
    model: Model,
    shop: String,
    branch: String,
    voucher: String,
    /// For the message of a failure.
    step: String,
    /// The mutations that it has called, and what else of note has happened.
    met: BTreeSet<String>,
}

impl<'a> Game<'a> {
    async fn play(site: &'a Site, servers: &'a [Server], seed: u64) -> BTreeSet<String> {
        let (mut rng, server) = (StdRng::seed_from_u64(seed), &servers[0]);
        let model = Model::new(rng.random_range(1..=3), rng.random_range(0..=2), seed.is_multiple_of(2));
        let (shop, branch) = (server.admin().shop(json!({})).await, server.admin().shop(json!({})).await);
        let terms = json!({
            "perBuyer": model.per_buyer,
            "retries": model.retries,
            "waves": distant_waves(&[model.withheld as u32]),
            "waitingList": model.has_line,
            "paymentWindowSeconds": 3600,
        });
        let sale = merged(sale_input(model.stock as u32), terms);
        let voucher = server.admin().voucher(&shop, json!({ "sale": sale, "alsoAt": [branch] })).await;
        let (step, met) = Default::default();
        let mut game = Self { site, server, rng, seed, model, shop, branch, voucher, step, met };

        for step in 0..STEPS {
            game.server = &servers[game.rng.random_range(0..2)];
            let (buyer, choice) = (game.rng.random_range(0..BUYERS), game.rng.random_range(0..100));
            game.step = format!("seed {seed}, step {step}, choice {choice}, buyer {buyer}");
            match choice {
                _ if step == STEPS - 10 * seed as usize - 20 => game.call_off().await,
                0..28 => game.buy(buyer).await,
                28..38 => game.join(buyer).await,
                38..40 => game.leave(buyer).await,
                40..45 => game.erase(buyer).await,
                45..49 => game.pay_several(buyer).await,
                49..82 => game.act_on_an_order(buyer).await,
                82..90 => game.change_sale().await,
                90..95 => game.change_voucher().await,
                95..97 => game.change_the_rest().await,
                // The gate must come to the same from the ledger's rows.
                _ => site.redis(&["DEL", &site.key(&game.voucher, &format!("sale:{}", game.voucher))]).await,
            }
            game.follow_the_line().await;
            if choice % 6 == 0 {
                game.look_after_orders(buyer, step).await;
            }
            game.check_allowance(buyer).await;
        }
        game.until_the_ledger_agrees().await;
        game.met
    }

    fn name(&self, buyer: usize) -> String {
        format!("buyer-{}-{buyer}", self.seed)
    }

    fn buyer(&self, buyer: usize) -> Client {
        self.server.buyer(&self.name(buyer))
    }

    fn manager(&self) -> Client {
        self.server.with_role("manager", &format!("manager:{}", self.shop))
    }

    /// Gives the payload. `call` is a mutation with its arguments.
    async fn send(&mut self, caller: Client, call: &str, fields: &str) -> Value {
        self.met.insert(call.split('(').next().unwrap().into());
        let reply = caller.raw(&format!("mutation {{ it: {call} {{ {fields} }} }}"), json!({})).await;
        assert!(reply["errors"].is_null(), "{}: {call} {reply}", self.step);
        reply["data"]["it"].clone()
    }

    /// The same for a payload with user errors, the first of which must have this reason.
    async fn expect(&mut self, caller: Client, call: &str, fields: &str, reason: Option<&str>) -> Value {
        let payload = self.send(caller, call, &format!("{fields} userErrors {{ reason }}")).await;
        assert_eq!(payload["userErrors"][0]["reason"].as_str(), reason, "{}: {call}", self.step);
        payload
    }

    async fn until_the_ledger_agrees(&self) {
        let own = self.model.orders.iter().enumerate().flat_map(|(buyer, own)| {
            own.iter().enumerate().map(move |(number, order)| (order, self.name(buyer), number))
        });
        let erased = self.model.erased.iter().map(|(number, order)| (order, "erased".into(), *number));
        let expected = BTreeSet::from_iter(
            own.chain(erased).map(|(order, buyer, number)| (order.id.clone(), order.status.to_owned(), buyer, number)),
        );
        let rows = format!(
            "SELECT id, status, IF(buyer_id LIKE 'erased-%', 'erased', buyer_id), number FROM orders WHERE voucher_id = {}",
            self.voucher
        );
        until(&self.step, async || BTreeSet::from_iter(self.site.sql(&rows).await) == expected).await;
    }
}
