//! The workload in which orders pile up while no worker runs, and then workers drain them.

use anyhow::Context;
use tokio::{sync::watch, time::Instant};

use super::{
    crowd::Turns,
    figures::{Figures, Measure},
    fleet::Fleet,
    ledger::{Commits, audit},
    queue_alone::admit,
    redis_cost::RedisCost,
    run::Run,
    sale::SWEPT,
};
use crate::{
    app,
    config::{Role, Settings},
    services::checkout::Admissions,
};

pub async fn measure(run: &Run<'_>) -> anyhow::Result<Figures> {
    let orders = run.buyers();
    let settings = Settings { backlog_limit: orders as usize, ..run.settings.clone() };
    let api = Fleet::start(&settings, [Role::Api]).await?;
    let shop = api.create_shop().await?;
    // The database is empty, so they get the ids from 1 on, which `admit` asks for.
    for _ in 0..run.plan.sales {
        api.create_sale(&shop, orders).await?;
    }

    // Straight to the gate, since HTTP would only make the filling take longer.
    let stores = app::connect(&settings).await?;
    let queue = app::order_queue(&settings, stores.redis.clone(), "bench".into(), Default::default()).await;
    let (admissions, turns) = (Admissions::new(queue, settings.admit_batch_size), Turns::new(orders, run.pace()));
    let (_, cost) = RedisCost::of(&stores.redis, admit(run, &admissions, &turns)).await?;

    let (workers, began) = (Fleet::start(&settings, run.roles().skip(1)).await?, Instant::now());
    let commits = Commits::watch(&stores.ledger, watch::channel(Some(orders)).1).await?;
    audit(&stores, &settings).await?;
    let mut figures = Figures::from([
        (Measure::DrainSeconds, (commits.last().context("no commit was seen")? - began).as_secs_f64()),
        (Measure::SweeperPercent, workers.metric(SWEPT).await? * 100.0 / orders as f64),
    ]);
    figures.extend(cost.into_iter().flat_map(|cost| cost.figures(orders, orders)));
    figures.extend(workers.peak_mib().map(|peak| (Measure::ServerPeakMib, peak)));
    Ok(figures)
}
