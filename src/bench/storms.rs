//! The three storms that a cache exists for, in front of a MySQL that is slow.

use std::time::Duration;

use anyhow::ensure;
use tokio::time::Instant;

use super::{
    crowd::Pace,
    figures::{ANSWER, Figures, Measure},
    fleet::Fleet,
    reads::LOADS,
    requests::{self, ABSENT, FOUND},
    run::Run,
    workload::Workload,
};
use crate::{
    app,
    config::{Role, Settings},
};

const PROCESSES: usize = 4;
const SHOPS: u64 = 500;
/// The distance between two shops' ids, so that absent ones lie among them too.
const ID_STEP: u64 = 100;
const TTL_SECONDS: u64 = 2;
/// How long each query of shops is made to take. One that took no time would hide what the strategies are for.
const QUERY_TIME: Duration = Duration::from_millis(100);
const REQUESTS_PER_SECOND: u32 = 2000;
/// Enough connections to keep that rate while readers wait for MySQL.
const CONNECTIONS: u64 = 1000;
const QUERIES: [&str; 2] =
    [r#"flashgate_mysql_lookups_total{of="shops"}"#, r#"flashgate_mysql_lookups_total{of="ids"}"#];

pub async fn measure(run: &Run<'_>) -> anyhow::Result<Figures> {
    let settings = Settings { cache_ttl_seconds: TTL_SECONDS, ..run.settings.clone() };
    let fleet = Fleet::start(&settings, [Role::Api; PROCESSES]).await?;
    let ids = || (1..=SHOPS).map(|number| number * ID_STEP);
    let (mysql_time, then) =
        (app::connect_mysql(&settings).await?.add_slow_shops(ids(), QUERY_TIME).await?, Instant::now());

    let (asked, expected): (Vec<_>, _) = match run.workload {
        // Each id is asked for once, and half of them are above the highest shop's.
        Workload::Absent => {
            let absent = (0..run.buyers()).map(|number| number * 7919 % (2 * SHOPS * ID_STEP));
            (absent.map(|id| id + u64::from(id % ID_STEP == 0)).collect(), ABSENT)
        }
        Workload::Hot => (ids().take(1).collect(), FOUND),
        _ => (ids().collect(), FOUND),
    };
    let bodies = Vec::from_iter(asked.into_iter().map(requests::read_dated_shop));
    if expected == FOUND {
        // The shops are first read all at once, so that they expire together.
        let count = bodies.len().max(PROCESSES);
        fleet.crowd(bodies.clone())?.send(count as u64, Pace { connections: count as u16, rate: None }).await?;
    }

    let counts = async || {
        anyhow::Ok([fleet.metric(QUERIES[0]).await? + fleet.metric(QUERIES[1]).await?, fleet.metric(LOADS).await?])
    };
    let connections = CONNECTIONS.min(run.buyers()) as u16;
    let pace = Pace { connections, rate: run.plan.pace.rate.or(Some(REQUESTS_PER_SECOND)) };
    let (before, heard, after) =
        (counts().await?, fleet.crowd(bodies)?.send(run.buyers(), pace).await?, counts().await?);
    let (answered, refused) = (heard.count(expected), heard.count("UNAVAILABLE"));
    ensure!(answered > 0 && answered + refused == run.buyers(), "readers heard {:?}", heard.outcomes);
    ensure!(heard.readings.len() as u64 == heard.count(FOUND), "an answer does not say when it was read");

    let ages = heard.readings.iter().map(|(asked_at, read_at)| mysql_time + (*asked_at - then).as_secs_f64() - read_at);
    let mut figures = Figures::from([
        (Measure::MysqlQueries, after[0] - before[0]),
        (Measure::MysqlLoads, after[1] - before[1]),
        (Measure::StaleAnswers, ages.filter(|age| *age > TTL_SECONDS as f64).count() as f64),
        (Measure::UnavailablePercent, refused as f64 * 100.0 / run.buyers() as f64),
    ]);
    figures.extend(heard.latencies.figures(ANSWER));
    Ok(figures)
}
