//! The workload that does to a queue what happens in life, and counts what the sweeper had to make up for.

use std::time::Duration;

use anyhow::{Context, bail, ensure};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter};
use tokio::time::{Instant, sleep, timeout};

use super::{
    crowd,
    figures::{Figures, Measure},
    fleet::Fleet,
    ledger, requests,
    run::Run,
    sale::SWEPT,
    stage::Apart,
    workload::Case,
};
use crate::{app, domain::ids::VoucherId, redis::script::args};

/// A pause in which a worker takes what it has been sent, or Redis notices that a client is gone.
const MOMENT: Duration = Duration::from_millis(150);
const LOOK_PERIOD: Duration = Duration::from_millis(10);
const LONGEST_RECOVERY: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, PartialEq, Display, EnumIter, Serialize, Deserialize)]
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
    pub fn explanation(self) -> &'static str {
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

/// The run has a Redis of its own, which it pauses and kills.
pub async fn measure(run: &Run<'_>, mut apart: Apart) -> anyhow::Result<Figures> {
    let (Some(Case::Fault(fault)), orders) = (run.case, run.buyers()) else { bail!("the run names no fault") };
    let (settings, server) = (&apart.settings, &mut apart.redis);
    let mut fleet = Fleet::start(settings, run.roles()).await?;
    let stores = app::connect(settings).await?;
    let redis = stores.redis.clone();
    let voucher = fleet.create_sale(&fleet.create_shop().await?, orders).await?;
    if fault == Fault::NoWorker {
        fleet.kill_worker()?;
    }

    // While the sale's row is locked, a writer holds what it has taken.
    let catalogue = &stores.catalogue;
    let mut lock = catalogue.edit_voucher(VoucherId::parse(&voucher), false).await?.context("the voucher is gone")?;
    let crowd = fleet.crowd(vec![requests::buy(&voucher, false)])?;
    let mut sending = std::pin::pin!(crowd.send(orders, crowd::Pace { rate: None, ..run.plan.pace }));
    let heard = loop {
        let heard = timeout(MOMENT, &mut sending).await;
        // Any statement will do. MySQL ends a transaction that is silent for 2 s, and the orders would then be written
        // before the fault.
        lock.is_shop_blocked().await.context("the sale's lock was lost")?;
        if let Ok(heard) = heard {
            break heard?;
        }
    };
    ensure!(heard.count("ACCEPTED") == orders, "buyers heard {:?}", heard.outcomes);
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
        until(async || Ok(stores.ledger.count_committed().await? > 0)).await?;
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
    ensure!(stores.ledger.count_committed().await? == orders as i64, "not all orders have reached MySQL");
    ledger::audit(&stores, settings).await?;
    Ok(Figures::from([
        (Measure::LostOrders, fleet.metric(SWEPT).await?),
        (Measure::RepeatedOrders, fleet.metric(r#"flashgate_orders_repeated_total{carrier="queue"}"#).await?),
        (Measure::RecoverySeconds, seconds),
    ]))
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
