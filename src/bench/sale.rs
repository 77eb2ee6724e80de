//! The workloads in which a crowd buys over HTTP.

use std::time::Duration;

use anyhow::Context;
use tokio::{sync::watch, time::sleep};

use super::{
    crowd::{self, Heard},
    figures::{ANSWER, COMMIT, Figures, Measure, per_second},
    fleet::Fleet,
    ledger::{self, Commits},
    redis_cost::RedisCost,
    requests,
    run::Run,
    workload::Workload,
};
use crate::{app, ledger::Ledger};

const WARM_UP_BUYERS: u64 = 1000;
/// How long into the workload `recovery` the worker is killed.
const KILL_AFTER: Duration = Duration::from_millis(200);
/// A worker counts as busy if it has written at least this share of the orders.
const BUSY_SHARE: f64 = 0.05;
const DELIVERED: &str = r#"flashgate_orders_written_total{carrier="queue"}"#;
pub const SWEPT: &str = r#"flashgate_orders_written_total{carrier="sweeper"}"#;

pub async fn measure(run: &Run<'_>) -> anyhow::Result<Figures> {
    let mut fleet = Fleet::start(&run.settings, run.roles()).await?;
    let (bodies, units) = open_sales(run, &fleet).await?;
    // Nobody wins a voucher that does not exist, but the document and the connections get used.
    fleet
        .crowd(vec![requests::buy("0", run.buyers_wait())])?
        .send(WARM_UP_BUYERS, crowd::Pace { rate: None, ..run.plan.pace })
        .await?;

    let stores = app::connect(&run.settings).await?;
    let redis = stores.redis.clone();
    let ((heard, commits), cost) = RedisCost::of(&redis, sell(run, &mut fleet, bodies, &stores.ledger)).await?;
    let orders = stores.ledger.all_orders().await?;
    ledger::check(&orders, &heard, units)?;
    ledger::audit(&stores, &run.settings).await?;

    let (won, answered) = (heard.count("ACCEPTED"), heard.count("ACCEPTED") + heard.count("SOLD_OUT"));
    let until_last_commit = commits.last().context("no commit was seen")? - heard.began;
    let mut figures = Figures::from([
        (Measure::AnswersPerSecond, per_second(answered, heard.took)),
        (Measure::AcceptedPerSecond, per_second(won, heard.took)),
        (Measure::ConfirmedPerSecond, per_second(won, until_last_commit.max(heard.took))),
        (Measure::UnavailablePercent, (run.buyers() - answered) as f64 * 100.0 / run.buyers() as f64),
    ]);
    figures.extend(heard.latencies.figures(ANSWER));
    figures.extend(cost.into_iter().flat_map(|cost| cost.figures(run.buyers(), won)));
    figures.extend(fleet.peak_mib().map(|peak| (Measure::ServerPeakMib, peak)));
    if run.is_queued() {
        let latencies = commits.latencies(&orders, &stores.clock)?;
        figures.extend(latencies.figures(COMMIT));
        figures.insert(Measure::CommitMaxMs, latencies.ms_at(1.0));
        figures.insert(Measure::SweeperPercent, fleet.metric(SWEPT).await? * 100.0 / won as f64);
    }
    if run.workload == Workload::Workers {
        let shares =
            Vec::from_iter(fleet.metric_of_each(DELIVERED).await?.into_iter().map(|orders| orders / won as f64));
        figures.insert(Measure::BusyWorkers, shares.iter().filter(|share| **share >= BUSY_SHARE).count() as f64);
        figures.insert(Measure::BusiestPercent, shares.into_iter().fold(0.0, f64::max) * 100.0);
    }
    Ok(figures)
}

/// Gives a request for each sale, and how many units the crowd can buy in all.
async fn open_sales(run: &Run<'_>, fleet: &Fleet) -> anyhow::Result<(Vec<bytes::Bytes>, u64)> {
    let (shop, sales) = (fleet.create_shop().await?, run.plan.sales.min(run.buyers()));
    let (mut bodies, mut units) = (Vec::new(), 0);
    for sale in 0..sales {
        let buyers = (run.buyers() - sale).div_ceil(sales);
        let stock = if run.workload == Workload::Stampede { buyers.div_ceil(100) } else { buyers };
        bodies.push(requests::buy(&fleet.create_sale(&shop, stock).await?, run.buyers_wait()));
        units += stock;
    }
    Ok((bodies, units))
}

async fn sell(
    run: &Run<'_>,
    fleet: &mut Fleet,
    bodies: Vec<bytes::Bytes>,
    ledger: &Ledger,
) -> anyhow::Result<(Heard, Commits)> {
    let (crowd, (all_heard, expected)) = (fleet.crowd(bodies)?, watch::channel(None));
    let buying = async {
        let heard = crowd.send(run.buyers(), run.plan.pace).await?;
        all_heard.send_replace(Some(heard.count("ACCEPTED")));
        anyhow::Ok(heard)
    };
    let crash = async {
        if run.workload == Workload::Recovery {
            sleep(KILL_AFTER).await;
            fleet.crash_worker().await?;
        }
        Ok(())
    };
    let (heard, commits, ()) = tokio::try_join!(buying, Commits::watch(ledger, expected), crash)?;
    Ok((heard, commits))
}
