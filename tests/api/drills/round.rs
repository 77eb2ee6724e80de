//! One sale under load, one fault, the recovery, and the check.

use std::{
    cell::{Cell, RefCell},
    time::{Duration, Instant},
};

use futures_util::future::join_all;
use rand::{RngExt, rngs::StdRng};
use tokio::time::sleep;

use super::history::{Heard, History, Row};
use crate::support::{client::BUY_SEVERAL, *};

const CLICKERS_FOR_EACH_SERVER: usize = 8;
/// The crowd grows by one for this many requests, so most ask again, and a sale lasts through its fault.
const REQUESTS_FOR_EACH_BUYER: u64 = 5;
const MOST_STOCK: u32 = 500;
/// They come before, during and after the fault.
const WAVES: u64 = 20;
const BETWEEN_WAVES_MICROS: u64 = 250_000;
/// One clicker in this many always waits for the commit.
const PATIENT: usize = 3;
const LONGEST_WAIT: Duration = Duration::from_secs(5);
const GIVE_UP: Duration = Duration::from_secs(8);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(20);

/// What has become of the servers' data.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Data {
    #[default]
    Kept,
    LostByRedis,
    LostByMysql,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Plain,
    /// With several units for a buyer, retries and waves.
    Campaign,
    /// A campaign that meets many faults, so that MySQL may be away whenever Redis loses data.
    Swarmed,
}

fn now_in_micros() -> u64 {
    chrono::Utc::now().timestamp_micros() as u64
}

pub struct Outcome {
    pub voucher: String,
    pub history: History,
    pub requests: u64,
    pub recovery: Duration,
}

struct Round<'a> {
    site: &'a Site,
    /// An admin of each API process.
    admins: &'a [Client],
    voucher: String,
    rng: RefCell<&'a mut StdRng>,
    history: RefCell<History>,
    requests: Cell<u64>,
    is_over: Cell<bool>,
}

/// `fault` gets the voucher, and returns once it has healed what it broke.
pub async fn play(
    site: &Site,
    admins: &[Client],
    kind: Kind,
    rng: &mut StdRng,
    fault: impl AsyncFnOnce(&str) -> Data,
) -> Outcome {
    let (stock, fault_after) = (rng.random_range(200..MOST_STOCK), rng.random_range(100..500));
    let shop = admins[0].shop(json!({})).await;
    let probe = admins[1].voucher(&shop, json!({ "sale": client::sale_input(1_000_000) })).await;
    let mut history = History { stock: stock.into(), per_buyer: 1, ..History::default() };
    history.was_mysql_away = kind == Kind::Swarmed;
    if kind != Kind::Plain {
        (history.per_buyer, history.retries) = (rng.random_range(2..=3), rng.random_range(1..=2));
        let wave = |number| (now_in_micros() + number * BETWEEN_WAVES_MICROS, history.stock / (WAVES + 5));
        history.waves = (1..=WAVES).map(wave).collect();
    }
    let wave =
        |(at, units): &(u64, u64)| json!({ "at": chrono::DateTime::from_timestamp_micros(*at as i64), "units": units });
    let terms = json!({ "perBuyer": history.per_buyer, "retries": history.retries, "waves": Value::from_iter(history.waves.iter().map(wave)) });
    let voucher = admins[0].voucher(&shop, json!({ "sale": merged(client::sale_input(stock), terms) })).await;
    let round = Round {
        site,
        admins,
        voucher,
        rng: rng.into(),
        history: history.into(),
        requests: 0.into(),
        is_over: false.into(),
    };

    let story = async {
        until("the crowd is under way", async || round.requests() >= fault_after).await;
        let data = fault(&round.voucher).await;
        round.history.borrow_mut().data = data;
        let recovery = round.recover(&probe).await;
        until("the crowd has had its turn", async || round.requests() >= knob("DRILL_REQUESTS", 0)).await;
        let last_wave = round.history.borrow().waves.last().map_or(0, |(at, _)| *at);
        until("all waves have come", async || now_in_micros() >= last_wave).await;
        round.is_over.set(true);
        recovery
    };
    let clickers = admins.iter().cycle().take(admins.len() * CLICKERS_FOR_EACH_SERVER).enumerate();
    let clickers = clickers.map(|(number, api)| round.click(api, number % PATIENT == 0));
    let (recovery, _) = tokio::join!(story, join_all(clickers));
    let sold_and_remaining = round.finish_the_sale().await;

    let voucher = round.voucher;
    let history = History {
        ledger: ledger(site, &voucher).await,
        rejected: site.sql(&format!("SELECT id FROM rejected_orders WHERE voucher_id = {voucher}")).await,
        sold_and_remaining,
        ..round.history.into_inner()
    };
    assert_eq!(history.violations(), [], "voucher {voucher}");
    Outcome { voucher, history, requests: round.requests.get(), recovery }
}

pub async fn ledger(site: &Site, voucher: &str) -> Vec<Row> {
    let [created, confirmed, updated] = ["created_at", "confirmed_at", "updated_at"]
        .map(|it| format!("TIMESTAMPDIFF(MICROSECOND, '1970-01-01', {it})"));
    let query = format!(
        "SELECT id, buyer_id, {created}, {confirmed}, IF(status = 'CONFIRMED', NULL, {updated})
         FROM orders WHERE voucher_id = {voucher} ORDER BY id"
    );
    let row =
        |(id, buyer, created_at, confirmed_at, released_at)| Row { id, buyer, created_at, confirmed_at, released_at };
    site.sql(&query).await.into_iter().map(row).collect()
}

/// Null if there is no answer.
pub async fn send(api: &Client, claims: Value, query: &str, variables: Value) -> Value {
    let caller = Client { token: Some(sign(claims)), ..api.clone() };
    let request = caller.post(&json!({ "query": query, "variables": variables })).timeout(GIVE_UP);
    async { request.send().await?.json().await }.await.unwrap_or_default()
}

/// The same for a buyer, who may hear no error but UNAVAILABLE.
pub async fn try_to(api: &Client, buyer: &str, query: &str, variables: Value) -> Value {
    let reply = send(api, json!({ "sub": buyer }), query, variables).await;
    assert!(matches!(code(&reply), "none" | "UNAVAILABLE"), "{reply}");
    reply
}

/// Each order in the answer, and last whether it was no win.
async fn buy(api: &Client, buyer: &str, arguments: Value) -> Vec<Heard> {
    let (began, waits, is_a_try) = (Instant::now(), arguments["wait"] == true, !arguments["after"].is_null());
    let reply = send(api, json!({ "sub": buyer }), BUY_SEVERAL, arguments).await;
    let answer = &reply["data"]["seckill"];
    let heard = |order: &Value| {
        let id = text(&order["id"]).parse().unwrap();
        match &*text(&order["status"]) {
            "PENDING" | "REJECTED" if waits && began.elapsed() < LONGEST_WAIT => Heard::Hasty(id),
            "PENDING" | "REJECTED" => Heard::Pending(id),
            _ => Heard::Confirmed(id),
        }
    };
    let last = match answer["outcome"].as_str() {
        None if matches!(code(&reply), "none" | "UNAVAILABLE") => Some(Heard::Unknown),
        None if text(&reply["errors"][0]["message"]).contains("one of your own orders") => Some(Heard::SetBack),
        Some("PAUSED") => Some(Heard::SetBack),
        Some("SOLD_OUT" | "NOT_ENOUGH") => Some(Heard::Refused),
        // It asks for more orders than the buyer has tries left.
        Some("OVER_LIMIT") if is_a_try => Some(Heard::Refused),
        Some("ACCEPTED" | "ALREADY_ORDERED") if answer["orders"][0].is_object() => None,
        _ => panic!("an open sale answered {reply}"),
    };
    answer["orders"].as_array().into_iter().flatten().map(heard).chain(last).collect()
}

impl Round<'_> {
    fn requests(&self) -> u64 {
        self.requests.get()
    }

    /// Gives the last that was heard.
    async fn ask(&self, api: &Client, buyer: &str, quantity: u64, after: Option<u64>, wait: bool) -> Heard {
        let arguments =
            json!({ "id": self.voucher, "quantity": quantity, "after": after.map(|id| id.to_string()), "wait": wait });
        let heard = buy(api, buyer, arguments).await;
        self.requests.update(|count| count + 1);
        let history = &mut *self.history.borrow_mut();
        let most = history.asked_for.entry(buyer.into()).or_default();
        // A try replaces only orders that the buyer has given up, and one is given up before each.
        *most = match after {
            Some(after) if history.tried_after.insert(after) => quantity.max(*most) + 1,
            _ => quantity.max(*most),
        };
        history.answers.extend(heard.iter().map(|heard| (buyer.into(), *heard)));
        heard[heard.len() - 1]
    }

    async fn click(&self, api: &Client, waits: bool) {
        let (per_buyer, retries) = (self.history.borrow().per_buyer, self.history.borrow().retries);
        while !self.is_over.get() {
            let number = self.rng.borrow_mut().random_range(0..=self.requests() / REQUESTS_FOR_EACH_BUYER);
            let (buyer, quantity) = (format!("buyer-{number}"), self.rng.borrow_mut().random_range(1..=per_buyer));
            let gives_up = self.rng.borrow_mut().random_ratio(1, if retries > 0 { 10 } else { 200 });
            match self.ask(api, &buyer, quantity, None, waits).await {
                Heard::Confirmed(id) if gives_up => {
                    let cancel = "mutation($id: ID!) { cancelOrder(id: $id) { order { id } } }";
                    try_to(api, &buyer, cancel, json!({ "id": id.to_string() })).await;
                    join_all(self.admins.iter().map(|api| self.ask(api, &buyer, per_buyer, Some(id), waits))).await;
                }
                Heard::Unknown | Heard::SetBack => sleep(PAUSE_AFTER_FAILURE).await,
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
                let heard = buy(api, &rand::random::<u64>().to_string(), json!({ "id": probe, "wait": true })).await;
                matches!(heard[..], [Heard::Confirmed(_)])
            })
            .await;
        }
        until("the orders from before are settled", async || {
            let system = self.admins[0].raw("{ system { oldestPendingSeconds } }", json!({})).await;
            let age = system["data"]["system"]["oldestPendingSeconds"].as_f64().unwrap_or(0.0);
            system["errors"].is_null() && age < (chrono::Utc::now() - healed_at).as_seconds_f64()
        })
        .await;
        until("the audit passes", async || self.passes_audit().await).await;
        healed.elapsed()
    }

    /// If MySQL has gone back in time, it also resumes the sales that wait for that, as staff would.
    async fn passes_audit(&self) -> bool {
        let (audit, is_set_back) = (self.site.audit(&[]).await, self.history.borrow().data == Data::LostByMysql);
        let setbacks = audit["setbacks"]["newest"].as_array().into_iter().flatten();
        for setback in setbacks.filter(|it| is_set_back && it["awaits_staff"] == true) {
            let resume = "mutation($id: ID!) { updateSale(voucherId: $id, input: { paused: false }) { __typename } }";
            self.admins[0].raw(resume, json!({ "id": setback["voucher_id"] })).await;
        }
        audit["ok"] == true
    }

    /// New buyers take what is left, until the sale is sold out with nothing pending.
    async fn finish_the_sale(&self) -> (u64, u64) {
        let (api, mut sale) = (&self.admins[0], Value::Null);
        until("the sale comes to rest", async || {
            let late = async || self.ask(api, &format!("late-{}", self.requests()), 1, None, false).await;
            for _ in 0..MOST_STOCK {
                let Heard::Pending(_) = late().await else { break };
            }
            // A unit that was given back during the fault may still be on its way to the gate.
            let is_in_step = self.passes_audit().await;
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
