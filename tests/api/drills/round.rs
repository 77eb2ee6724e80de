//! One sale under load, one fault, the recovery, and the check.

use std::{
    cell::{Cell, RefCell},
    time::{Duration, Instant},
};

use futures_util::future::join_all;
use rand::{RngExt, rngs::StdRng};
use tokio::time::sleep;

use super::history::{Heard, History, Row};
use crate::support::{client::BUY, *};

const CLICKERS_FOR_EACH_SERVER: usize = 8;
/// The crowd grows by one for this many requests, so most ask again, and a sale lasts through its fault.
const REQUESTS_FOR_EACH_BUYER: u64 = 5;
const MOST_STOCK: u32 = 500;
/// One clicker in this many always waits for the commit.
const PATIENT: usize = 3;
const LONGEST_WAIT: Duration = Duration::from_secs(5);
const GIVE_UP: Duration = Duration::from_secs(8);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(20);

#[derive(PartialEq)]
pub enum Data {
    Kept,
    Lost,
}

pub struct Outcome {
    pub voucher: String,
    pub history: History,
    pub recovery: Duration,
}

struct Round<'a> {
    site: &'a Site,
    /// An admin of each API process.
    admins: &'a [Client],
    voucher: String,
    rng: RefCell<&'a mut StdRng>,
    answers: RefCell<Vec<(String, Heard)>>,
    is_over: Cell<bool>,
}

/// `fault` gets the voucher, and returns once it has healed what it broke.
pub async fn play(site: &Site, admins: &[Client], rng: &mut StdRng, fault: impl AsyncFnOnce(&str) -> Data) -> Outcome {
    let (stock, fault_after) = (rng.random_range(200..MOST_STOCK), rng.random_range(100..500));
    let shop = admins[0].shop(json!({})).await;
    let probe = admins[1].voucher(&shop, json!({ "sale": client::sale_input(1_000_000) })).await;
    let voucher = admins[0].voucher(&shop, json!({ "sale": client::sale_input(stock) })).await;
    let round = Round { site, admins, voucher, rng: rng.into(), answers: RefCell::default(), is_over: false.into() };

    let story = async {
        until("the crowd is under way", async || round.requests() >= fault_after).await;
        let data = fault(&round.voucher).await;
        let recovery = round.recover(&probe).await;
        until("the crowd has had its turn", async || round.requests() >= knob("DRILL_REQUESTS", 0)).await;
        round.is_over.set(true);
        (data, recovery)
    };
    let clickers = admins.iter().cycle().take(admins.len() * CLICKERS_FOR_EACH_SERVER).enumerate();
    let clickers = clickers.map(|(number, api)| round.click(api, number % PATIENT == 0));
    let ((data, recovery), _) = tokio::join!(story, join_all(clickers));
    let sold_and_remaining = round.finish_the_sale().await;

    let voucher = round.voucher;
    let history = History {
        stock: stock.into(),
        answers: round.answers.into_inner(),
        lost_data: data == Data::Lost,
        ledger: ledger(site, &voucher).await,
        rejected: site.count(&format!("rejected_orders WHERE voucher_id = {voucher}")).await,
        sold_and_remaining,
    };
    assert_eq!(history.violations(), [], "voucher {voucher}");
    Outcome { voucher, history, recovery }
}

pub async fn ledger(site: &Site, voucher: &str) -> Vec<Row> {
    let query =
        format!("SELECT id, buyer_id, status = 'CONFIRMED' FROM orders WHERE voucher_id = {voucher} ORDER BY id");
    site.sql(&query).await.into_iter().map(|(id, buyer, holds_unit)| Row { id, buyer, holds_unit }).collect()
}

/// Null if there is no answer.
pub async fn try_to(api: &Client, buyer: &str, query: &str, variables: Value) -> Value {
    let buyer = Client { token: Some(sign(json!({ "sub": buyer }))), ..api.clone() };
    let request = buyer.post(&json!({ "query": query, "variables": variables })).timeout(GIVE_UP);
    let reply: Value = async { request.send().await?.json().await }.await.unwrap_or_default();
    assert!(matches!(code(&reply), "none" | "UNAVAILABLE"), "{reply}");
    reply
}

async fn buy(api: &Client, buyer: &str, voucher: &str, wait: bool) -> Heard {
    let began = Instant::now();
    let answer = &try_to(api, buyer, BUY, json!({ "id": voucher, "wait": wait })).await["data"]["seckill"];
    let id = || text(&answer["order"]["id"]).parse().unwrap();
    match (answer["outcome"].as_str(), answer["order"]["status"].as_str()) {
        (Some("SOLD_OUT"), _) => Heard::Refused,
        (_, Some("PENDING" | "REJECTED")) if wait && began.elapsed() < LONGEST_WAIT => Heard::Hasty(id()),
        (_, Some("PENDING" | "REJECTED")) => Heard::Pending(id()),
        (_, Some(_)) => Heard::Confirmed(id()),
        (None | Some("ACCEPTED" | "ALREADY_ORDERED"), None) => Heard::Unknown,
        _ => panic!("an open sale answered {answer}"),
    }
}

impl Round<'_> {
    fn requests(&self) -> u64 {
        self.answers.borrow().len() as u64
    }

    async fn ask(&self, api: &Client, buyer: &str, wait: bool) -> Heard {
        let heard = buy(api, buyer, &self.voucher, wait).await;
        self.answers.borrow_mut().push((buyer.into(), heard));
        heard
    }

    async fn click(&self, api: &Client, waits: bool) {
        while !self.is_over.get() {
            let number = self.rng.borrow_mut().random_range(0..=self.requests() / REQUESTS_FOR_EACH_BUYER);
            let (buyer, whim) = (format!("buyer-{number}"), self.rng.borrow_mut().random_range(0..200));
            match self.ask(api, &buyer, waits).await {
                Heard::Confirmed(id) if whim == 0 => {
                    let cancel = "mutation($id: ID!) { cancelOrder(id: $id) { order { id } } }";
                    try_to(api, &buyer, cancel, json!({ "id": id.to_string() })).await;
                }
                Heard::Unknown => sleep(PAUSE_AFTER_FAILURE).await,
                _ => {}
            }
        }
    }

    /// Recovered means that every server confirms a new order, that no order from before is still
    /// pending, and that the audit passes.
    async fn recover(&self, probe: &str) -> Duration {
        let (healed, healed_at) = (Instant::now(), chrono::Utc::now());
        for api in self.admins {
            until("a new order is confirmed", async || {
                matches!(buy(api, &rand::random::<u64>().to_string(), probe, true).await, Heard::Confirmed(_))
            })
            .await;
        }
        until("the orders from before are settled", async || {
            let system = self.admins[0].raw("{ system { oldestPendingSeconds } }", json!({})).await;
            let age = system["data"]["system"]["oldestPendingSeconds"].as_f64().unwrap_or(0.0);
            system["errors"].is_null() && age < (chrono::Utc::now() - healed_at).as_seconds_f64()
        })
        .await;
        until("the audit passes", async || self.site.audit(&[]).await["ok"] == true).await;
        healed.elapsed()
    }

    /// New buyers take what is left, until the sale is sold out with nothing pending.
    async fn finish_the_sale(&self) -> (u64, u64) {
        let (api, mut sale) = (&self.admins[0], Value::Null);
        until("the sale comes to rest", async || {
            let late = async || self.ask(api, &format!("late-{}", self.requests()), false).await;
            for _ in 0..MOST_STOCK {
                let Heard::Pending(_) = late().await else { break };
            }
            // A unit that was given back during the fault may still be on its way to the gate.
            let is_in_step = self.site.audit(&[]).await["ok"] == true;
            sale = api.sale(&self.voucher).await;
            let last = late().await;
            let sold =
                self.site.count(&format!("orders WHERE voucher_id = {} AND status = 'CONFIRMED'", self.voucher)).await;
            is_in_step && last == Heard::Refused && sale["pending"] == 0 && sale["sold"] == sold
        })
        .await;
        (sale["sold"].as_u64().unwrap(), sale["remaining"].as_u64().unwrap())
    }
}
