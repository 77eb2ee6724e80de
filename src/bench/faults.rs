//! The workload that does to a queue what happens in life, and counts what the sweeper had to make up for.

use std::time::Duration;

use anyhow::{Context, ensure};
use comfy_table::{Table, presets::ASCII_MARKDOWN};
use serde::Serialize;
use strum::{Display, EnumIter, IntoEnumIterator};
use tempfile::TempDir;
use tokio::time::{Instant, sleep, timeout};

use super::{
    crowd,
    fleet::Fleet,
    ledger,
    plan::{Configuration, Run},
};
use crate::{
    app,
    config::{Queue, Role, Secret, Settings},
    domain::ids::VoucherId,
    local::LocalRedis,
    redis::script::args,
};

const ORDERS: u64 = 1000;
/// For a worker to take what it has been sent, and for Redis to notice that a client is gone.
const MOMENT: Duration = Duration::from_millis(150);
const LOOK_PERIOD: Duration = Duration::from_millis(10);
const LONGEST_RECOVERY: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq, Display, EnumIter, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    #[strum(to_string = "no worker is listening")]
    NoWorker,
    #[strum(to_string = "a worker dies holding a batch")]
    DiesHolding,
    #[strum(to_string = "it dies between commit and acknowledgement")]
    DiesBeforeAck,
    #[strum(to_string = "Redis restarts")]
    RedisRestarts,
}

impl Fault {
    fn explanation(self) -> &'static str {
        match self {
            Self::NoWorker => {
                "a list or a stream keeps a message until it is read, and PubSub only tells whoever is there."
            }
            Self::DiesHolding => {
                "a list or a stream still has what was not acknowledged, and PubSub and memory had it only in that process."
            }
            Self::DiesBeforeAck => {
                "what keeps a message cannot know of the commit and delivers it again, which MySQL's keys make harmless."
            }
            Self::RedisRestarts => {
                "lists and streams come back from its file, and PubSub and memory have handed everything over already."
            }
        }
    }
}

#[derive(Serialize)]
pub struct Outcome {
    fault: Fault,
    configuration: Configuration,
    delivered: u64,
    /// Without the sweeper.
    lost: u64,
    twice: u64,
    /// From the fault's end until the last order is settled.
    seconds: f64,
}

/// It has a Redis of its own, which it pauses and kills.
pub async fn measure(run: &Run<'_>) -> anyhow::Result<Vec<Outcome>> {
    let folder = TempDir::new()?;
    let mut redis = LocalRedis::start(folder.path(), &["--appendfsync", "always"]).await?;
    let settings = Settings { redis_url: Some(Secret(redis.url())), redis_ca_file: None, ..run.settings.clone() };
    let mut outcomes = Vec::new();
    // With `memory`, whoever admits a buyer is also its worker.
    for fault in Fault::iter().filter(|fault| *fault != Fault::NoWorker || settings.queue != Queue::Memory) {
        outcomes.push(suffer(fault, run, &settings, &mut redis).await.with_context(|| format!("when {fault}"))?);
    }
    Ok(outcomes)
}

async fn suffer(fault: Fault, run: &Run<'_>, settings: &Settings, server: &mut LocalRedis) -> anyhow::Result<Outcome> {
    let roles = if settings.queue == Queue::Memory { vec![Role::All] } else { vec![Role::Api, Role::Worker] };
    let mut fleet = Fleet::start(settings, roles).await?;
    let stores = app::connect(settings).await?;
    let redis = stores.redis.clone();
    let (voucher, before) =
        (fleet.create_sale(&fleet.create_shop().await?, ORDERS).await?, stores.ledger.count_committed().await?);
    if fault == Fault::NoWorker {
        fleet.kill_worker()?;
    }

    // While the sale's row is locked, a writer holds what it has taken.
    let catalogue = &stores.catalogue;
    let lock = catalogue.edit_voucher(VoucherId::parse(&voucher), false).await?;
    let heard = fleet
        .crowd(vec![crowd::buy(&voucher, false)])?
        .send(ORDERS, crowd::Pace { rate: None, ..run.plan.pace })
        .await?;
    ensure!(heard.count("ACCEPTED") == ORDERS, "buyers heard {:?}", heard.outcomes);
    sleep(MOMENT).await;
    match fault {
        Fault::NoWorker | Fault::DiesHolding => fleet.kill_worker()?,
        Fault::DiesBeforeAck => {
            redis.command("CLIENT", "", args!["PAUSE", LONGEST_RECOVERY.as_millis(), "WRITE"]).await?
        }
        Fault::RedisRestarts => server.process.restart().await?,
    }
    drop(lock);
    if fault == Fault::DiesBeforeAck {
        until(async || Ok(stores.ledger.count_committed().await? > before)).await?;
        fleet.kill_worker()?;
        sleep(MOMENT).await;
        redis.command::<()>("CLIENT", "", args!["UNPAUSE"]).await?;
    }
    if fault != Fault::RedisRestarts {
        fleet.crash_worker().await?;
    }

    let healed = Instant::now();
    until(async || Ok(stores.gate.backlog().await.is_ok_and(|backlog| backlog.orders == 0))).await?;
    let seconds = healed.elapsed().as_secs_f64();
    ensure!(stores.ledger.count_committed().await? - before == ORDERS as i64, "not all orders have reached MySQL");
    ledger::audit(&stores, settings).await?;
    let lost = fleet.metric(r#"flashgate_orders_written_total{carrier="sweeper"}"#).await? as u64;
    let twice = fleet.metric(r#"flashgate_orders_repeated_total{carrier="queue"}"#).await? as u64;
    Ok(Outcome { fault, configuration: run.configuration, delivered: ORDERS - lost, lost, twice, seconds })
}

async fn until(check: impl AsyncFn() -> anyhow::Result<bool>) -> anyhow::Result<()> {
    let polls = async {
        while !check().await? {
            sleep(LOOK_PERIOD).await;
        }
        Ok(())
    };
    timeout(LONGEST_RECOVERY, polls).await.context("the orders did not reach MySQL")?
}

pub fn as_text(outcomes: &[Outcome]) -> String {
    let mut table = Table::new();
    table.load_style(ASCII_MARKDOWN).set_header([
        "faults",
        "queue",
        "delivered",
        "lost without the sweeper",
        "twice",
        "last s",
    ]);
    for it in Fault::iter().flat_map(|fault| outcomes.iter().filter(move |it| it.fault == fault)) {
        let [delivered, lost, twice] = [it.delivered, it.lost, it.twice].map(|count| count.to_string());
        table.add_row([
            it.fault.to_string(),
            it.configuration.to_string(),
            delivered,
            lost,
            twice,
            format!("{:.1}", it.seconds),
        ]);
    }
    Fault::iter().fold(table.to_string(), |text, fault| format!("{text}\nWhen {fault}: {}", fault.explanation()))
}
