//! Seeded purchases of several units, tries and waves, against one model. In `queued` the gate answers, and the ledger must
//! then confirm all that it has admitted. In the other modes the ledger answers.

use futures_util::future::join_all;
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};

use crate::support::{client::distant_waves, *};

suite!(queued = "queued", direct = "direct", locked = "locked" => [the_gate_and_the_ledger_agree_with_the_model]);

const BUYERS: usize = 7;

struct Model {
    stock: usize,
    withheld: usize,
    per_buyer: usize,
    retries: usize,
    /// Each buyer's, with whether it holds its unit.
    orders: [Vec<(String, bool)>; BUYERS],
}

impl Model {
    fn remaining(&self) -> usize {
        self.stock - self.withheld - self.orders.iter().flatten().filter(|(_, holds)| *holds).count()
    }

    /// The outcome, the earlier orders that count, and how many are new. `after` is a place among the buyer's.
    fn answer(&self, buyer: usize, quantity: usize, after: Option<usize>) -> (&'static str, Vec<String>, usize) {
        let (mut counted, mut tries) = (Vec::new(), self.retries);
        for (place, (id, holds)) in self.orders[buyer].iter().enumerate() {
            if !holds && Some(place) <= after && tries > 0 {
                tries -= 1;
            } else {
                counted.push(id.clone());
            }
        }
        match quantity.saturating_sub(counted.len()) {
            0 => ("ALREADY_ORDERED", counted, 0),
            _ if self.remaining() == 0 => ("SOLD_OUT", counted, 0),
            _ if quantity > self.per_buyer => ("OVER_LIMIT", counted, 0),
            new if new > self.remaining() => ("NOT_ENOUGH", counted, 0),
            new => ("ACCEPTED", counted, new),
        }
    }
}

async fn the_gate_and_the_ledger_agree_with_the_model(mode: &str) {
    let site = Site::new().await.with("mode", mode);
    let servers = [site.serve(&[]).await, site.serve(&[]).await];
    let mut outcomes = join_all((1..=4).map(|seed| play(&site, &servers, seed))).await.concat();
    outcomes.sort();
    outcomes.dedup();
    assert_eq!(outcomes, ["ACCEPTED", "ALREADY_ORDERED", "NOT_ENOUGH", "OVER_LIMIT", "SOLD_OUT"]);
    site.check_all(&servers[0]).await;
}

/// Gives the outcomes that it has met.
async fn play(site: &Site, servers: &[Server], seed: u64) -> Vec<&'static str> {
    let (mut rng, mut outcomes) = (StdRng::seed_from_u64(seed), Vec::new());
    let (per_buyer, retries) = (rng.random_range(1..=3), rng.random_range(0..=2));
    let mut model = Model { stock: 12, withheld: 8, per_buyer, retries, orders: Default::default() };
    let terms = json!({ "perBuyer": per_buyer, "retries": retries, "waves": distant_waves(&[8]) });
    let voucher = servers[0].admin().sale_with(12, terms).await;
    for step in 0..150 {
        let (server, buyer) = (&servers[rng.random_range(0..2)], rng.random_range(0..BUYERS));
        let (admin, place) = (server.admin(), format!("seed {seed}, step {step}, buyer {buyer}"));
        let picked = Some(model.orders[buyer].len()).filter(|count| *count > 0).map(|count| rng.random_range(0..count));
        match rng.random_range(0..30) {
            0 if model.withheld > 2 => {
                let (at, now) = (in_seconds(1), chrono::Utc::now);
                model.withheld -= 2;
                let waves = json!([{ "at": at, "units": 2 }, { "at": in_seconds(1800), "units": model.withheld }]);
                admin.change("Sale", &voucher, json!({ "waves": waves })).await;
                until(&place, async || now() > at.parse::<chrono::DateTime<chrono::Utc>>().unwrap()).await;
            }
            1 => {
                *[&mut model.stock, &mut model.per_buyer, &mut model.retries][step % 3] += 1;
                let raised = json!({ "stock": model.stock, "perBuyer": model.per_buyer, "retries": model.retries });
                admin.change("Sale", &voucher, raised).await;
            }
            // The gate must come to the same from the ledger's rows.
            2 => site.redis(&["DEL", &site.key(&voucher, &format!("sale:{voucher}"))]).await,
            3..9 => {
                if let Some((id, holds)) = picked.map(|place| &mut model.orders[buyer][place]) {
                    *holds = false;
                    assert_eq!(admin.act("cancel", &[("id", id)]).await["order"]["status"], "CANCELLED", "{place}");
                }
            }
            _ => {
                let quantity = rng.random_range(1..=model.per_buyer + 1);
                let after = *[None, picked, model.orders[buyer].len().checked_sub(1)].choose(&mut rng).unwrap();
                let (outcome, counted, new) = model.answer(buyer, quantity, after);
                let after = after.map(|place| &model.orders[buyer][place].0);
                let arguments = json!({ "quantity": quantity, "after": after, "wait": rng.random_bool(0.5) });
                let (heard, orders) = server.buyer(&buyer.to_string()).ask_for(&voucher, arguments).await;
                assert_eq!((&*heard, orders.len()), (outcome, counted.len() + new), "{place}");
                assert_eq!(orders[..counted.len()], counted, "{place}");
                model.orders[buyer].extend(orders[counted.len()..].iter().map(|id| (id.clone(), true)));
                outcomes.push(outcome);
            }
        }
    }

    let mut expected = Vec::from_iter(model.orders.iter().enumerate().flat_map(|(buyer, own)| {
        own.iter().enumerate().map(move |(number, (id, holds))| (buyer, number, id.clone(), *holds))
    }));
    expected.sort();
    let rows = format!(
        "SELECT buyer_id, number, id, status = 'CONFIRMED' FROM orders WHERE voucher_id = {voucher} ORDER BY buyer_id, number"
    );
    until("the ledger has all that the model has", async || {
        site.sql::<(usize, usize, String, bool)>(&rows).await == expected
    })
    .await;
    outcomes
}
